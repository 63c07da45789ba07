//! Telling an edge's own form from its burrs: a two-step M-estimate with Hampel's ramp.
//!
//! Calipers are far more precise than parts are made. A fit that took its scale from the noise
//! would shed a part's ovality as outliers, and which half it shed would depend on the start.
//! So a smooth form is fitted first, to differences along the edge, in which a long burr shows only
//! by its ends. Points that leave that form are moved back onto it, and the shape is then fitted by
//! plain least squares. The result is continuous in the points, and where nothing stands out it is
//! least squares exactly.
//!
//! The constants were set on real rings, washers and O-rings, and on rendered discs.

use nalgebra::{SMatrix, SVector};

use super::plane::span;
use crate::runtime::simd::*;
use crate::solve::order::median;

/// The terms of a form. A row holds them, and then the edge's offset.
pub const TERMS: usize = LANES - 1;
/// In pixels: just under half of the lowest burr to be shed. At 1, a long flat one of 2 px creeps
/// back into the form.
pub const LEAST_TOLERANCE: f64 = 0.9;
/// Differences span this share of the edge. From 1/24 to 1/40 do alike.
const LAG: f64 = 1.0 / 32.0;
/// Four passes lose a small disc's form under a burr; fifteen let the start show in the size.
const PASSES: usize = 6;
/// No stretch of edge counts as smoother than this, in pixels.
const SMOOTHEST: f64 = 0.1;
/// The tolerance in median misfits: the least at which a ragged ring still repeats.
const ROUGHNESS: f64 = 5.0;
/// A burr's feet, within this many pixels of it, go with it. They would cost 0.5 px of size.
const FOOT: f64 = 5.0;
/// One refit leaves a ragged ring's size scattering half as much again as by least squares.
const REFITS: usize = 2;

type Coefficients = SVector<f64, TERMS>;

/// How an edge leaves its own form.
pub struct Departures {
    pub heights: Vec<f64>,
    /// One for a sound point, falling to zero from one tolerance to two.
    pub weights: Vec<f64>,
    pub tolerance: f64,
}

/// The `rows` lie in order along the edge, `spacing` apart. Their first term must be one.
pub fn departures(rows: &[Block], spacing: f64, is_closed: bool, floor: f64) -> Departures {
    let [low, high] = span(rows.iter().map(|row| row[TERMS]));
    // Nothing can stand out from an edge as even as this, and most edges are.
    if high - low <= floor || rows.len() < 4 {
        let heights = rows.iter().map(|row| row[TERMS] - low.midpoint(high)).collect();
        return Departures { heights, weights: vec![1.0; rows.len()], tolerance: floor };
    }
    vectorized!(simd => {
        let (mut form, roughness) = fit_differences(simd, rows, is_closed);
        let tolerance = floor.max(ROUGHNESS * roughness);
        form[0] = median(&mut misfits(simd, rows, &form)).unwrap_or(0.0);
        let foot = (FOOT / spacing).round() as usize;
        let weigh = |heights: &[f64]| -> Vec<f64> {
            let sizes = heights.iter().map(|height| height.abs()).collect();
            let largest = dilated(sizes, foot, is_closed);
            largest.iter().map(|size| (2.0 - size / tolerance).clamp(0.0, 1.0)).collect()
        };
        for _ in 0..REFITS {
            form = refit(simd, rows, &weigh(&misfits(simd, rows, &form)), &form);
        }
        let heights = misfits(simd, rows, &form);
        Departures { weights: weigh(&heights), heights, tolerance }
    })
}

/// The form but for its level, and the median misfit of a difference.
#[simd]
fn fit_differences<S: Simd>(simd: S, rows: &[Block], is_closed: bool) -> (Coefficients, f64) {
    let lag = ((LAG * rows.len() as f64).round() as usize).max(1);
    let ahead = rows[lag..].iter().chain(if is_closed { &rows[..lag] } else { &[] });
    let differences: Vec<Block> = ahead.zip(rows).map(|(ahead, here)| *ahead - *here).collect();
    let mut form = refit(simd, &differences, &vec![1.0; differences.len()], &Coefficients::zeros());
    for _ in 0..PASSES {
        let squares = misfits(simd, &differences, &form).into_iter().map(|misfit| misfit * misfit);
        let mut weights = moving_mean(&squares.collect::<Vec<_>>(), lag / 2, is_closed);
        weights.iter_mut().for_each(|mean| *mean = (*mean + SMOOTHEST * SMOOTHEST).recip());
        form = refit(simd, &differences, &weights, &form);
    }
    let mut sizes = misfits(simd, &differences, &form);
    sizes.iter_mut().for_each(|size| *size = size.abs());
    (form, median(&mut sizes).unwrap_or(0.0))
}

#[inline(always)]
fn misfits<S: Simd>(simd: S, rows: &[Block], form: &Coefficients) -> Vec<f64> {
    let signed = Block::from_fn(|term| form.get(term).map_or(1.0, |value| -value)).load(simd);
    let mut misfits = vec![0.0; rows.len()];
    for (misfit, row) in misfits.iter_mut().zip(rows) {
        *misfit = (row.load(simd) * signed).reduce_sum();
    }
    misfits
}

/// Weighted least squares. A term that the rows do not determine stays as it `was`.
#[inline(always)]
fn refit<S: Simd>(simd: S, rows: &[Block], weights: &[f64], was: &Coefficients) -> Coefficients {
    let mut sums = [f64x8::splat(simd, 0.0); TERMS];
    for (row, &weight) in rows.iter().zip(weights) {
        let weighted = row.load(simd) * weight;
        for (term, sum) in sums.iter_mut().enumerate() {
            *sum = weighted.mul_add(row[term], *sum);
        }
    }
    let gram = SMatrix::<f64, TERMS, TERMS>::from_fn(|row, column| sums[row][column]);
    let ridge = 1e-10 * gram.trace();
    let right = Coefficients::from_fn(|term, _| sums[term][TERMS] + ridge * was[term]);
    (gram + SMatrix::identity() * ridge).cholesky().map_or(*was, |factor| factor.solve(&right))
}

fn moving_mean(values: &[f64], radius: usize, is_closed: bool) -> Vec<f64> {
    let count = values.len();
    let mut sums = vec![0.0; count + 1];
    for (index, value) in values.iter().enumerate() {
        sums[index + 1] = sums[index] + value;
    }
    let mean = |index: usize| {
        let (from, to) = (index.saturating_sub(radius), (index + radius + 1).min(count));
        if !is_closed {
            return (sums[to] - sums[from]) / (to - from) as f64;
        }
        let before = sums[count] - sums[count - (from + radius - index)];
        let after = sums[index + radius + 1 - to];
        (before + sums[to] - sums[from] + after) / (2 * radius + 1) as f64
    };
    (0..count).map(mean).collect()
}

/// The largest value within `radius` places of each, by doubling.
pub fn dilated(mut values: Vec<f64>, radius: usize, is_closed: bool) -> Vec<f64> {
    let (count, mut reached) = (values.len(), 0);
    while reached < radius.min(count) {
        let step = (reached + 1).min(radius - reached).min(count);
        let (start, end) = (&values[..step], &values[count - step..]);
        let [before, after] = if is_closed { [end, start] } else { [start, end] };
        let wide = [before, &values, after].concat();
        for ((value, before), after) in values.iter_mut().zip(&wide).zip(&wide[2 * step..]) {
            *value = value.max(*before).max(*after);
        }
        reached += step;
    }
    values
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_equal_their_definitions() {
        let values: Vec<f64> = (0..23).map(|index| f64::from(index * 37 % 19)).collect();
        for (radius, is_closed) in (0..11).flat_map(|radius| [(radius, true), (radius, false)]) {
            let largest = dilated(values.clone(), radius, is_closed);
            let means = moving_mean(&values, radius, is_closed);
            for index in 0..23usize {
                let is_near = |other: &usize| {
                    let apart = index.abs_diff(*other);
                    apart <= radius || (is_closed && 23 - apart <= radius)
                };
                let window: Vec<f64> = (0..23).filter(is_near).map(|other| values[other]).collect();
                assert_eq!(largest[index], span(window.clone())[1]);
                assert_eq!(means[index], window.iter().sum::<f64>() / window.len() as f64);
            }
        }
    }
}
