//! Quantisation: how finely the coordinates were recorded, by a real greatest common divisor.
//!
//! Most points of a pixel contour can lie exactly on one step of a staircase, and the median
//! residual is then zero. Rounding to a lattice is noise of deviation pitch / sqrt(12) all the same,
//! and no noise level may be estimated below it. The test is strict, to rounding error: evenly
//! spaced readings of a fine instrument must not pass for pixels.

use std::hint::select_unpredictable;

use super::points::Points;
use super::vector::Vector;

/// The pitch is guessed from this many points, and then checked against up to twice the next.
/// All three counts were chosen by hand.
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
    // Most data are on no lattice, and their first points show it.
    let mut first = Vec::with_capacity(GUESSING_POINTS + 1);
    for point in points.clone() {
        if first.len() > GUESSING_POINTS {
            break;
        } else if first.last() != Some(&point) {
            first.push(point);
        }
    }
    any_pitch(&first)
        .and_then(|_| any_pitch(&points.clone().collect::<Vec<_>>()))
        .filter(|_| !is_exact_but_for_one(points, dimension))
        .map_or(0.0, |pitch| pitch / 12f64.sqrt())
}

/// The pitch, to the precision of single floats, of printed decimals, or of double floats.
fn any_pitch(points: &[Vector]) -> Option<f64> {
    let (rounding, all) = (256.0 * f64::EPSILON, points.iter().copied());
    let single = || is_single(all.clone()).then(|| pitch(points, f32::EPSILON.into(), 0.0))?;
    let printed = || pitch(points, rounding, last_decimal(all.clone())?);
    single().or_else(printed).or_else(|| pitch(points, rounding, 0.0))
}

/// The step of the last decimal, if the coordinates were printed with three to seven.
fn last_decimal(points: impl Iterator<Item = Vector> + Clone) -> Option<f64> {
    let is_whole = |value: f64| (value.abs() - (value.abs() + 0.5) as i64 as f64).abs() < 1e-3;
    let suffices =
        |&factor: &f64| points.clone().all(|point| (point * factor).iter().copied().all(is_whole));
    let fewest = [1e7, 1e6, 1e5, 1e4, 1e3, 1e2].into_iter().take_while(suffices).last()?;
    (fewest > 1e2).then(|| fewest.recip())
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

/// The step of which all differences are multiples, given their relative and absolute error.
fn pitch(points: &[Vector], epsilon: f64, slack: f64) -> Option<f64> {
    let steps = points.iter().zip(points.iter().skip(1));
    let steps = steps.map(|(from, to)| {
        ((to - from).abs(), slack + epsilon * largest(&from.abs().sup(&to.abs())))
    });
    // The pitch, and its own error.
    let (mut pitch, mut doubt) = (f64::INFINITY, 0.0);
    for (step, error) in steps.clone().filter(|(step, _)| largest(step) > 0.0).take(GUESSING_POINTS)
    {
        let shortest = step.fold(pitch, |least, length| {
            select_unpredictable((length > error) & (length < least), length, least)
        });
        (pitch, doubt) = (shortest, select_unpredictable(shortest < pitch, error, doubt));
    }
    for _ in 0..=REFINEMENTS {
        if pitch.is_infinite() || pitch < 16.0 * doubt {
            break;
        }
        let per_pitch = pitch.recip();
        // A step of many pitches has so large an error that it fits any lattice, and shows nothing.
        let (mut telling, mut all) = (0, 0);
        let remainder = steps.clone().find_map(|(step, error)| {
            all += 1;
            telling +=
                usize::from(8.0 * (error + largest(&step) * per_pitch * doubt) <= 1.01 * pitch);
            step.iter().find_map(|&length| {
                let multiple = (length * per_pitch + 0.5) as i64 as f64;
                let (remainder, error) =
                    ((length - multiple * pitch).abs(), error + multiple * doubt);
                (remainder > error).then_some((remainder, error))
            })
        });
        match remainder {
            Some(finer) => (pitch, doubt) = finer,
            None => return (3 * telling >= all).then_some(pitch),
        }
    }
    None
}

/// The largest component, without the care for NaN that makes `amax` slow.
fn largest(sizes: &Vector) -> f64 {
    sizes.fold(0.0, |most, size| if size > most { size } else { most })
}

/// Whether all points but one lie on a line or share a coordinate: an outlier, not a staircase.
fn is_exact_but_for_one(points: impl Iterator<Item = Vector> + Clone, dimension: usize) -> bool {
    let all_but_one = |holds: &dyn Fn(Vector) -> bool| {
        points.clone().filter(|&at| !holds(at)).take(2).count() == 1
    };
    // One of the first two points is sound, and so is one of the first two pairs.
    let first: Vec<Vector> = points.clone().take(4).collect();
    let is_level =
        |sound: &Vector| (0..dimension).any(|axis| all_but_one(&|at| at[axis] == sound[axis]));
    let is_straight = |[from, to]: &[Vector; 2]| {
        let along = (to - from).normalize();
        all_but_one(&|at| (at - from).cross(&along).norm() <= 1e-9 * (at - from).norm())
    };
    first.iter().take(2).any(is_level) || first.as_chunks().0.iter().any(is_straight)
}
