//! One Gauss-Newton step on the weighted squared distances, with a backtracking line search.

use nalgebra::{SMatrix, SVector};

use super::cloud::Cloud;
use super::lanes::{add_outer_product, symmetric_sum};
use super::points::{PART, Points};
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
    Cloud { points, radius }: &Cloud,
    weights: &[f64],
    bend_radius: f64,
) -> Option<F> {
    let (curvature, descent, [cost, total]) = normal_equations(simd, shape, points, weights);
    let mut step = solve(curvature, descent, radius.and(F::RADIUS).zip(Some(0.0)))?;
    if let Some(bound) = shape.bound(&step) {
        step = solve(curvature, descent, Some(bound))?;
    }

    let trusted = TRUSTED_SHARE * bend_radius;
    let fits_closely = cost < total * trusted * trusted;
    for _ in 0..MAX_HALVINGS {
        if let Some(next) = shape.moved(&step, 0)
            && ((fits_closely && shape.movement(&next) < trusted)
                || offset_cost(simd, &next, points, weights) <= cost * (1.0 + 1e-12))
        {
            return Some(next);
        }
        step *= 0.5;
    }
    step.iter().all(|change| change.is_finite()).then_some(*shape)
}

/// JᵀW J and -JᵀW r; then rᵀW r and the total weight.
#[simd]
fn normal_equations<S: Simd, F: Differentiable<K>, const K: usize>(
    simd: S,
    shape: &F,
    points: &Points,
    weights: &[f64],
) -> (SMatrix<f64, K, K>, SVector<f64, K>, [f64; 2]) {
    if points.len() > PART {
        let parts = points
            .sum_parts(weights, |points, weights| normal_equations(simd, shape, points, weights));
        return parts.into_iter().fold(
            (SMatrix::zeros(), SVector::zeros(), [0.0; 2]),
            |sum, part| {
                (sum.0 + part.0, sum.1 + part.1, [sum.2[0] + part.2[0], sum.2[1] + part.2[1]])
            },
        );
    }
    // A copy stays in registers.
    let shape = *shape;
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
    let mut descent = SVector::<f64, K>::zeros();
    for index in 0..K {
        descent[index] = -slope[index].reduce_sum();
    }
    (curvature, descent, [cost.reduce_sum(), total.reduce_sum()])
}

/// Solves the normal equations, with one parameter's change perhaps given. A parameter that moves
/// no point stays as it is.
#[inline(always)]
fn solve<const K: usize>(
    mut curvature: SMatrix<f64, K, K>,
    mut descent: SVector<f64, K>,
    given: Option<(usize, f64)>,
) -> Option<SVector<f64, K>> {
    if let Some((index, change)) = given {
        descent -= curvature.column(index) * change;
        descent[index] = change;
        curvature.fill_row(index, 0.0);
        curvature.fill_column(index, 0.0);
    }
    for index in 0..K {
        if curvature[(index, index)] == 0.0 {
            curvature[(index, index)] = 1.0;
        }
    }
    Some(curvature.cholesky()?.solve(&descent))
}

/// The cost that a step lowers. For a curve in space, that is only side 0's.
#[simd]
fn offset_cost<S: Simd, F: Differentiable<K>, const K: usize>(
    simd: S,
    shape: &F,
    points: &Points,
    weights: &[f64],
) -> f64 {
    let squares = points.gram(
        simd,
        F::DIMENSION,
        weights,
        #[inline(always)]
        |at| [shape.jacobian(at, 0).0],
    );
    squares.x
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
