//! One Gauss-Newton step on the weighted squared distances, with a backtracking line search.

use nalgebra::{SMatrix, SVector};

use super::lanes::{add_outer_product, symmetric_sum};
use super::points::Points;
use super::shape::{Differentiable, Shape};
use crate::runtime::simd::*;

/// Steps and residuals within this share of the bend radius leave the linearisation sound, so the
/// cost is not checked. Chosen by hand.
const TRUSTED_SHARE: f64 = 0.05;
/// By then a step is below a billionth of its first length.
const MAX_HALVINGS: usize = 30;

/// Takes the step, halved until the cost falls. The shape bends over no less than `bend_radius`.
#[inline(always)]
pub fn improve<S: Simd, F: Differentiable<K>, const K: usize>(
    simd: S,
    shape: &F,
    points: &Points,
    weights: &[f64],
    bend_radius: f64,
) -> Option<F> {
    let zero = f64x8::splat(simd, 0.0);
    let (mut curvature, mut slope, mut cost, mut total) = ([[zero; K]; K], [zero; K], zero, zero);
    for (at, weight) in points.lanes(simd, F::DIMENSION).zip(blocks(weights)) {
        let (weight, (offset, row)) = (f64x8::load_array_ref(simd, weight), shape.jacobian(at, 0));
        add_outer_product(&mut curvature, &row, weight);
        let weighted = offset * weight;
        for index in 0..K {
            slope[index] = weighted.mul_add(row[index], slope[index]);
        }
        (cost, total) = (weighted.mul_add(offset, cost), total + weight);
    }
    let curvature: SMatrix<f64, K, K> = symmetric_sum(&curvature);
    let mut step = SVector::<f64, K>::zeros();
    for index in 0..K {
        step[index] = -slope[index].reduce_sum();
    }
    curvature.cholesky()?.solve_mut(&mut step);

    let (cost, trusted) = (cost.reduce_sum(), TRUSTED_SHARE * bend_radius);
    let fits_closely = cost < total.reduce_sum() * trusted * trusted;
    for _ in 0..MAX_HALVINGS {
        if let Some(next) = shape.moved(&step, 0)
            && ((fits_closely && shape.movement(&next) < trusted)
                || cost_of(simd, &next, points, weights) <= cost * (1.0 + 1e-12))
        {
            return Some(next);
        }
        step *= 0.5;
    }
    step.iter().all(|change| change.is_finite()).then_some(*shape)
}

/// The weighted sum of squared distances.
#[simd]
pub fn cost_of<S: Simd, F: Shape>(simd: S, shape: &F, points: &Points, weights: &[f64]) -> f64 {
    let squares = points.gram(
        simd,
        F::DIMENSION,
        weights,
        #[inline(always)]
        |at| [shape.distance(at)],
    );
    squares.x
}
