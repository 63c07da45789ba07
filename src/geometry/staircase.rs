//! Quantisation in a pixel contour that has been turned, by a greatest common divisor among
//! Gaussian integers. The upright case is in `lattice`.

use nalgebra::Complex;

use super::points::Points;
use super::shapes::AnyShape;
use super::vector::Vector;
use crate::solve::loss::OUTLIER_SCALES;

/// A noise level below this share of the points' spacing may be one step's; and a point may miss its node by
/// this many pitches. Both allow for pixels printed to three decimals.
const COLLAPSED: f64 = 0.02;
const OFF_NODE: f64 = 0.01;

/// The least noise level that the points can have, if a fit has collapsed onto one of their steps.
///
/// The shortest chord of that step is a small Gaussian integer times the lattice's own generator.
pub fn quantisation_noise(points: &Points, shape: &AnyShape, scale: f64) -> Option<f64> {
    if points.dimension() != 2 || scale * points.len() as f64 > COLLAPSED * shape.extent() {
        return None;
    }
    let as_complex = |at: Vector| Complex::new(at.x, at.y);
    let (mut on_step, mut off_step) = (Vec::new(), Vec::new());
    for (at, distance) in points.iter().zip(shape.distances(points)) {
        match distance.abs() < OUTLIER_SCALES * scale {
            true => on_step.push(as_complex(at)),
            false => off_step.push(distance.abs()),
        }
    }
    let origin = *on_step.get(on_step.len() / 2).filter(|_| off_step.len() > 1)?;
    let by_length = |a: &Complex<f64>, b: &Complex<f64>| a.norm_sqr().total_cmp(&b.norm_sqr());
    let chords = on_step.iter().map(|at| at - origin);
    let chord = chords.filter(|chord| chord.norm_sqr() > 0.0).min_by(by_length)?;
    // Evenly spaced readings lie on one row of a lattice. A staircase also lies on the next.
    let rows_per_chord =
        chord.norm_sqr().sqrt() / off_step.iter().copied().fold(f64::MAX, f64::min);
    let is_step = |(x, y): &(f64, f64)| (rows_per_chord / (x * x + y * y) - 1.0).abs() < 0.05;
    let steps = [(1.0, 0.0), (1.0, 1.0), (2.0, 1.0), (2.0, -1.0)].into_iter().filter(is_step);
    steps.clone().next()?;
    let mut offsets: Vec<_> = points.iter().map(|at| as_complex(at) - origin).collect();
    // Nearest first, so that each point sharpens the generator for the next.
    offsets.sort_unstable_by(by_length);
    let generator = |(x, y): (f64, f64)| {
        offsets.iter().try_fold(chord / Complex::new(x, y), |generator, offset| {
            let place = offset / generator;
            let node = Complex::new(place.re.round(), place.im.round());
            let sharper = if node.norm_sqr() > 0.0 { offset / node } else { generator };
            ((place - node).norm_sqr() < OFF_NODE * OFF_NODE).then_some(sharper)
        })
    };
    Some((steps.clone().find_map(generator)?.norm_sqr() / 12.0).sqrt())
}
