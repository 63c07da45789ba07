//! Pulling a pose onto the edges of one level: point-to-line ICP, with Cauchy's weights.

use super::pyramid::Level;
use crate::inspection::align::{Alignment, Pivot};
use crate::inspection::plane::{Point, Pose, across};
use crate::solve::order::quantile;

/// An edge is looked for this far to each side, in pixels of the level, as are the next two.
const REACH: usize = 3;
/// A point this far from its edge no longer counts as found.
const TOLERANCE: f64 = 2.0;
/// Edges are read again after a step larger than this.
const SETTLED: f64 = 0.4;
const MAX_READINGS: usize = 3;
/// An edge must be this steep, as a share of what the lighting leads one to expect.
const LEAST_STEEPNESS: f64 = 0.3;
/// The tangent of the 30 degrees by which an edge may be turned from the master's.
const MOST_SKEW: f64 = 0.58;

/// A point of the master's edges, in the plane.
#[derive(Clone, Copy)]
pub struct ModelPoint {
    pub point: Point,
    /// From dark to light.
    pub normal: Point,
    pub steepness: f64,
}

#[derive(Clone, Copy)]
pub struct Candidate {
    pub pose: Pose,
    /// The share of the model that was found there.
    pub score: f64,
    /// The contrast of its edges, as a multiple of that in the reference.
    pub lighting: f64,
}

pub struct Sighting {
    /// Along the normal, in pixels of the level.
    pub distance: f64,
    pub steepness: f64,
    /// Whether it runs as the model's edge does.
    pub is_aligned: bool,
}

/// The edge from dark to light along `step`, near a pixel of the level.
#[inline]
pub fn sight(level: &Level, pixel: &Point, step: &Point) -> Option<Sighting> {
    const SAMPLES: usize = 2 * REACH + 3;
    let greys: [f64; SAMPLES] = level.image.sample_line(&(pixel - step * (REACH + 1) as f64), step);
    let slope = |place: usize| greys[place + 1] - greys[place];
    let distance = |place: usize| place as f64 - (REACH as f64 + 0.5);
    let (mut best, mut merit) = (0, 0.0);
    for place in 1..SAMPLES - 2 {
        let is_peak = (slope(place) > slope(place - 1)) & (slope(place) >= slope(place + 1));
        let weighted = slope(place) / (1.0 + 0.1 * distance(place).powi(2));
        if is_peak & (weighted > merit) {
            (best, merit) = (place, weighted);
        }
    }
    let [before, top, after] = [best.checked_sub(1)?, best, best + 1].map(slope);
    let distance = distance(best) + 0.5 * (before - after) / (before - 2.0 * top + after);
    // Over two pixels, as the change along the edge is, and so steady at any phase.
    let steepness = 0.5 * (top + before.max(after).max(0.0));
    let aside = across(step);
    let [left, right] = level.image.sample_line(&(pixel + distance * step - aside), &(2.0 * aside));
    Some(Sighting {
        distance,
        steepness,
        is_aligned: 0.5 * (right - left).abs() < MOST_SKEW * steepness,
    })
}

pub fn refine(level: &Level, model: &[ModelPoint], pivot: &Pivot, mut pose: Pose) -> Candidate {
    let (mut score, mut lighting) = (0.0, 0.0);
    let mut matches = Vec::with_capacity(model.len());
    for _ in 0..MAX_READINGS {
        matches.clear();
        let mut visible = 0;
        for edge in model {
            let (pixel, step) =
                level.view.project_step(&pose.apply(&edge.point), &pose.turn(&edge.normal));
            let pixel = level.place(&pixel);
            if level.image.contains(&pixel) {
                visible += 1;
                matches.extend(sight(level, &pixel, &step).map(|seen| (edge, seen)));
            }
        }
        // The upper part of the gains: where half of the part is absent, the median is noise.
        let mut gains: Vec<f64> =
            matches.iter().map(|(edge, seen)| seen.steepness / edge.steepness).collect();
        lighting = quantile(&mut gains, 0.75).unwrap_or(0.0);
        matches
            .retain(|(edge, seen)| seen.steepness >= LEAST_STEEPNESS * lighting * edge.steepness);

        let mut alignment = Alignment::new(*pivot);
        for (edge, seen) in &matches {
            let weight = (1.0 + (seen.distance / TOLERANCE).powi(2)).recip();
            alignment.add(&edge.point, &edge.normal, seen.distance * level.pitch, weight);
        }
        let step = alignment.solve();
        pose = pivot.moved(&pose, &step);
        let closeness = |(edge, seen): &(&ModelPoint, Sighting)| {
            let left = seen.distance - pivot.motion(&step, &edge.point, &edge.normal) / level.pitch;
            if seen.is_aligned { (1.0 - (left / TOLERANCE).powi(2)).max(0.0) } else { 0.0 }
        };
        // A little of a part may leave the frame without costing it anything.
        score = matches.iter().map(closeness).sum::<f64>()
            / f64::from(visible).max(0.8 * model.len() as f64);
        if step.size() < SETTLED * level.pitch {
            break;
        }
    }
    Candidate { pose, score, lighting }
}
