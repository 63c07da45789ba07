//! The features that a good part's outline offers, for a recipe to be written from.

use super::image::Image;
use super::outline::{Hints, Silhouette, segment};
use super::plane::Region;
use super::track::Track;
use super::view::View;
use crate::error::Result;

/// The lines, arcs, circles and slots of each loop, the outer one first, as drawn on the image.
pub fn sketch(image: Image, view: View, region: Option<Region>) -> Result<Vec<Vec<Track>>> {
    view.require_size(image.size())?;
    let loops =
        Silhouette::find(image, Hints { region, ignored: &[], edges: &[] })?.rectified(view);
    let tracks = |points: &Vec<_>| {
        Ok(segment(points)?.iter().map(|track| track.mapped(|at| view.project(at))).collect())
    };
    loops.iter().map(tracks).collect()
}
