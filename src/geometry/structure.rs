//! Whether a fit's residuals are just noise, by a sign test in a few neighbourhoods.
//!
//! Form, a fading burr and a compromise between two shapes all put neighbours on the same side.
//! The test takes two short passes, needs no order, and spares most fits a closer look.

use super::points::Points;
use super::shape::Shape;
use super::vector::Vector;
use crate::runtime::simd::*;
use crate::solve::loss::OUTLIER_SCALES;

/// Points within this many noise levels take part, so that a burr's flanks do.
pub const BAND: f64 = 2.0 * OUTLIER_SCALES;
/// The test looks at this many vectors of points. A shape with more parameters leaves finer structure,
/// so each parameter adds this many neighbourhoods, and divides their squared radius, which starts
/// from this share of the points' variance: a third of a line, or a sixth of a circle.
const VECTORS: usize = 16;
const PROBES: usize = 4;
const REACH: f64 = 0.7;
/// The signs' squared sums must exceed those of tossed coins by this many standard errors. All were
/// set by simulating burrs, so that a few clean edges in a hundred are looked at again.
const SURPLUS: f64 = 1.7;

#[inline(always)]
pub fn is_structured<S: Simd, F: Shape>(simd: S, shape: &F, points: &Points, scale: f64) -> bool {
    let (probes, reach) = (PROBES * F::MINIMAL, REACH / F::MINIMAL as f64);
    let (zero, stride) = (f64x8::splat(simd, 0.0), points.len().div_ceil(VECTORS * LANES));
    let (origin, mut signs) = (points.get(points.len() / 2), [zero; VECTORS]);
    let (mut rows, mut count, mut squares) = (f64x8::from_fn(simd, |lane| lane as f64), zero, zero);
    let mut sums = [zero; 3];
    for (at, sign) in points.lanes(simd, F::DIMENSION).step_by(stride).zip(&mut signs) {
        let (distance, offset) = (shape.distance(at), at.relative_to(&origin));
        let counts = distance.abs().simd_lt(BAND * scale) & rows.simd_lt(points.len() as f64);
        let (one, offset) = (counts.select(zero + 1.0, zero), offset.or(counts, at.minus(at)));
        (*sign, count, squares) =
            (one.copysign(distance), count + one, squares + offset.norm_squared());
        sums = [sums[0] + offset.x, sums[1] + offset.y, sums[2] + offset.z];
        rows += (stride * LANES) as f64;
    }
    let per_point = count.reduce_sum().recip();
    let mean =
        Vector::from_fn(|axis, _| if axis < F::DIMENSION { sums[axis].reduce_sum() } else { 0.0 })
            * per_point;
    let sharpness = -(reach * (squares.reduce_sum() * per_point - mean.norm_squared())).recip();

    let (mut observed, mut expected) = (0.0, zero);
    for probe in 0..probes {
        let (center, mut sum) = (points.get((2 * probe + 1) * points.len() / (2 * probes)), zero);
        for (at, &sign) in points.lanes(simd, F::DIMENSION).step_by(stride).zip(&signs) {
            let vote =
                at.relative_to(&center).norm_squared().mul_add(sharpness, 1.0).max(0.0) * sign;
            (sum, expected) = (sum + vote, vote.mul_add(vote, expected));
        }
        observed += sum.reduce_sum().powi(2);
    }
    observed > (1.0 + SURPLUS * (2.0 / probes as f64).sqrt()) * expected.reduce_sum()
}
