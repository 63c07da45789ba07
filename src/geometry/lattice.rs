//! How finely the coordinates were recorded.
//!
//! Most points of a pixel contour can lie exactly on one step of a staircase, and the median
//! residual is then zero. Rounding to a lattice is noise of deviation pitch / sqrt(12) all the same,
//! and no noise level may be estimated below it. The test is strict, to rounding error: evenly
//! spaced readings of a fine instrument must not pass for pixels.

use super::points::{Points, Vector};

/// The pitch is guessed from this many points, and then checked against up to twice the next.
const GUESSING_POINTS: usize = 16;
const CHECKED_POINTS: usize = 256;
/// How often the guess may give way to a remainder, as in Euclid's algorithm.
const REFINEMENTS: usize = 3;

/// The least noise level that the points of any weight can have.
pub fn quantisation_noise(points: &Points, weights: Option<&[f64]>) -> f64 {
    // The first points show the smallest steps, and the others whether the lattice holds throughout.
    let head = points.len().min(CHECKED_POINTS);
    let rows = (0..head).chain((head..points.len()).step_by(1 + points.len() / CHECKED_POINTS));
    let counted = rows.filter(|&row| weights.is_none_or(|weights| weights[row] > 0.0));
    let (dimension, points) = (points.dimension(), counted.map(|row| points.get(row)));
    let in_single = is_single(points.clone()).then(|| pitch(points.clone(), f32::EPSILON.into()));
    let pitch = in_single.flatten().or_else(|| pitch(points.clone(), 256.0 * f64::EPSILON));
    pitch
        .filter(|_| !is_level_but_for_one(points, dimension))
        .map_or(0.0, |pitch| pitch / 12f64.sqrt())
}

/// The relative rounding error of the coordinates.
pub fn epsilon(mut points: impl Iterator<Item = Vector> + Clone) -> f64 {
    let is_whole = |point: Vector| point.iter().all(|value| value.fract() == 0.0);
    let is_rounded = is_single(points.clone()) && !points.all(is_whole);
    if is_rounded { f32::EPSILON.into() } else { f64::EPSILON }
}

fn is_single(mut points: impl Iterator<Item = Vector>) -> bool {
    points.all(|point| point.iter().all(|&value| f64::from(value as f32) == value))
}

/// The step of which all differences are multiples, given the coordinates' relative error.
fn pitch(points: impl Iterator<Item = Vector> + Clone, epsilon: f64) -> Option<f64> {
    let steps = points.clone().zip(points.skip(1));
    let steps = steps.map(|(from, to)| ((to - from).abs(), epsilon * from.amax().max(to.amax())));
    // The pitch, and its own error.
    let (mut pitch, mut doubt) = (f64::INFINITY, 0.0);
    for (step, error) in steps.clone().filter(|(step, _)| step.amax() > 0.0).take(GUESSING_POINTS) {
        for &length in step.iter().filter(|&&length| length > error) {
            if length < pitch {
                (pitch, doubt) = (length, error);
            }
        }
    }
    for _ in 0..=REFINEMENTS {
        if pitch.is_infinite() || pitch < 16.0 * doubt {
            break;
        }
        let per_pitch = pitch.recip();
        let remainder = steps.clone().find_map(|(step, error)| {
            step.iter().find_map(|&length| {
                let multiple = (length * per_pitch + 0.5) as i64 as f64;
                let (remainder, error) =
                    ((length - multiple * pitch).abs(), error + multiple * doubt);
                (remainder > error).then_some((remainder, error))
            })
        });
        match remainder {
            Some(finer) => (pitch, doubt) = finer,
            None => return Some(pitch),
        }
    }
    None
}

/// Whether all points but one share a coordinate: that is an outlier, not a staircase.
fn is_level_but_for_one(points: impl Iterator<Item = Vector> + Clone, dimension: usize) -> bool {
    (0..dimension).any(|axis| {
        let values = points.clone().map(move |point| point[axis]);
        values
            .clone()
            .take(2)
            .any(|level| values.clone().filter(|&v| v != level).take(2).count() == 1)
    })
}
