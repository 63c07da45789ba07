//! The coarse pass of a coarse-to-fine search: where its edge really runs, and how strong it is.
//!
//! The calipers are then laid on that curve. There they are square to the edge and leave none of it
//! unseen, though each still searches only the zone that the caller gave.

use super::acceptance::{above_noise, least_steepness, texture};
use super::caliper::{Edge, Reader, Rule};
use super::edge_fit::fit_floored;
use super::profile::Select;
use super::settings::Settings;
use super::track::{Track, stays_near};
use crate::error::Result;
use crate::geometry::Points;
use crate::solve::irls::Options;
use crate::solve::order::median;

const CALIPERS: usize = 32;
/// Spreads the calipers unevenly, so that they cannot fall in step with a dashed edge.
const GOLDEN_RATIO: f64 = 0.618_033_988_749_895;

pub struct Coarse {
    pub rule: Rule,
    /// The track, moved onto the edge.
    pub found: Track,
    pub contrast: f64,
}

pub fn coarse_pass(reader: &mut Reader, track: &Track, settings: &Settings) -> Result<Coarse> {
    let share = |index: f64| (index + (index * GOLDEN_RATIO + 0.5).fract()) / CALIPERS as f64;
    let stations = track.stations((0..CALIPERS).map(|index| share(index as f64)));
    let calipers = track.lay(&stations, settings.search);
    let choice = (settings.polarity, Select::Strongest);
    let mut rule =
        above_noise(&reader.image, &settings.gauge, &calipers, choice, settings.min_contrast);
    let mut edges = reader.read_all(&calipers, &rule, Reader::read)?;
    if settings.min_contrast.is_none()
        && let Some(typical) = typical(&edges, |edge| edge.steepness)
    {
        let least = least_steepness(typical, texture(reader, &calipers), settings.select)?;
        rule.steepness = rule.steepness.max(least);
    }
    if settings.select != rule.select {
        rule.select = settings.select;
        edges = reader.read_all(&calipers, &rule, Reader::read)?;
    }

    let contrast = typical(&edges, |edge| edge.contrast.abs()).unwrap_or(0.0);
    let edges: Vec<_> =
        edges.iter().flatten().filter(|edge| edge.steepness > rule.steepness).collect();
    let points = Points::from_fn(2, edges.len(), |row| edges[row].point.push(0.0));
    let shape = fit_floored(track.kind(), points, Options::default(), None).map(|fit| fit.shape);
    let nearby = shape.ok().filter(|shape| stays_near(shape, &stations, settings.search));
    Ok(Coarse { rule, found: nearby.map_or(*track, |shape| track.moved_onto(&shape)), contrast })
}

fn typical(edges: &[Option<Edge>], measure: fn(&Edge) -> f64) -> Option<f64> {
    median(&mut edges.iter().flatten().map(measure).collect::<Vec<_>>())
}
