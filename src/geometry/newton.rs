//! One guarded Gauss-Newton step on the weighted squared distances from a curved shape.

use nalgebra::{Matrix6, SVector};

use super::figure::Figure;
use super::lanes::gram;
use super::points::Points;
use crate::runtime::simd::*;

/// Steps and residuals within this share of the shape's size leave the linearisation sound.
const TRUSTED_SHARE: f64 = 0.05;
const MAX_HALVINGS: usize = 30;

/// Takes the step, halved until the cost falls.
///
/// `sums` is the weighted Gram matrix of the `K` derivatives of the distance, then the distance.
/// `moved` gives the shape after a step, and `size` is the length over which it bends.
#[inline(always)]
pub fn improve<S: Simd, F: Figure, const K: usize>(
    simd: S,
    figure: &F,
    (points, weights): (&Points, &[f64]),
    sums: &Matrix6<f64>,
    (size, total_weight): (f64, f64),
    moved: impl Fn(&SVector<f64, K>) -> Option<F>,
) -> Option<F> {
    let curvature = sums.fixed_view::<K, K>(0, 0).into_owned().cholesky()?;
    let mut step = -curvature.solve(&sums.fixed_view::<K, 1>(0, K).into_owned());
    let (cost, trusted) = (sums[(K, K)], TRUSTED_SHARE * size);
    let fits_closely = cost < total_weight * trusted * trusted;
    for _ in 0..MAX_HALVINGS {
        if let Some(next) = moved(&step)
            && ((fits_closely && figure.movement(&next) < trusted)
                || cost_of(simd, &next, points, weights) <= cost * (1.0 + 1e-12))
        {
            return Some(next);
        }
        step *= 0.5;
    }
    step.iter().all(|change| change.is_finite()).then_some(*figure)
}

#[simd]
fn cost_of<S: Simd, F: Figure>(simd: S, figure: &F, points: &Points, weights: &[f64]) -> f64 {
    gram(
        simd,
        points,
        F::DIMENSION,
        weights,
        #[inline(always)]
        |at| [figure.distance(at)],
    )
    .m11
}
