//! The coarse pass of a coarse-to-fine search: where its edge really runs, and how strong it is.
//!
//! The calipers are then laid on that curve. There they are square to the edge and leave none of it
//! unseen, though each still searches only the zone that the caller gave.

use super::acceptance::{above_noise, is_near_texture, least_steepness, require_enough, texture};
use super::caliper::{Criteria, Edge, Reader};
use super::profile::{Polarity, Select};
use super::settings::Settings;
use super::track::{Track, farthest};
use super::view::View;
use crate::error::Result;
use crate::geometry::{Points, fit};
use crate::solve::irls::Options;
use crate::solve::order::median;

const CALIPERS: usize = 32;
/// In pixels. Under a lower floor the fit would shed a real part's form.
const LEAST_SCALE: f64 = 0.6;
/// Spreads the calipers unevenly, so that they cannot fall in step with a dashed edge.
const GOLDEN_RATIO: f64 = 0.618_033_988_749_895;

pub struct Coarse {
    pub criteria: Criteria,
    /// The track, moved onto the edge.
    pub found: Track,
    /// Whether noise or texture comes near enough to the edge to mislead a narrow caliper.
    pub is_faint: bool,
}

/// Searches the zone of `track` from along `guide`, and favours edges near that if it `follows`.
pub fn coarse_pass(
    reader: &mut Reader,
    view: View,
    [track, guide]: [&Track; 2],
    follows: bool,
    settings: &Settings,
    polarity: Polarity,
) -> Result<Coarse> {
    let share = |index: f64| (index + (index * GOLDEN_RATIO + 0.5).fract()) / CALIPERS as f64;
    let stations = guide.stations((0..CALIPERS).map(|index| share(index as f64)));
    require_enough(stations.len(), CALIPERS, false)?;
    let calipers = track.lay(&stations, settings.search, view);
    let choice = (polarity, Select::Strongest);
    let mut criteria =
        above_noise(&reader.image, &settings.filter, &calipers, choice, settings.min_contrast);
    criteria.follows = follows;
    let mut edges = reader.read_all(&calipers, &criteria, Reader::read)?;
    let mut is_faint = false;
    if let Some(typical) = typical(&edges, |edge| edge.steepness) {
        let texture = texture(reader, &calipers);
        is_faint = is_near_texture(typical, texture);
        if settings.min_contrast.is_none() {
            criteria.steepness =
                criteria.steepness.max(least_steepness(typical, texture, settings.select)?);
        }
    }
    if settings.select != criteria.select {
        criteria.select = settings.select;
        edges = reader.read_all(&calipers, &criteria, Reader::read)?;
    }

    let edges: Vec<_> =
        edges.iter().flatten().filter(|edge| edge.steepness > criteria.steepness).collect();
    let points = Points::from_fn(2, edges.len(), |row| view.rectify(&edges[row].point).push(0.0));
    let options = Options { min_scale: LEAST_SCALE, ..Options::default() };
    let shape = fit(track.kind(), points, None, options).map(|fit| fit.shape);
    let nearby = shape.ok().filter(|shape| farthest(shape, &stations) <= 2.0 * settings.search);
    criteria.follows = nearby.is_some();
    Ok(Coarse {
        criteria,
        is_faint,
        found: nearby.map_or(*guide, |shape| guide.moved_onto(&shape)),
    })
}

fn typical(edges: &[Option<Edge>], measure: fn(&Edge) -> f64) -> Option<f64> {
    median(&mut edges.iter().flatten().map(measure).collect::<Vec<_>>())
}
