//! Likely axes of a cylinder or cone, by an algebraic fit in each of many directions.
//!
//! About a trial direction, u² + v² is linear in (1, u, v), and for a cone also in (h, h²). All of
//! those are quadratics in the coordinates, so one pass over the points serves every direction.

use nalgebra::{SMatrix, SVector};

use crate::geometry::points::Points;
use crate::geometry::spread::Spread;
use crate::geometry::vector::{Axis, GOLDEN_ANGLE, Vector, tangents};
use crate::runtime::simd::*;

/// The directions are about 12 degrees apart, and those kept at least 14. With these three, the
/// best of the axes leads to the certified answer of each of NIST's pairs that we have.
const DIRECTIONS: usize = 128;
const KEPT: usize = 8;
const DISTINCT_COSINE: f64 = 0.97;

/// The coefficients of 1, x, y, z, xx, yy, zz, xy, xz and yz.
type Quadratic = SVector<f64, 10>;

/// The best few axes and the three principal ones, each with its point level with the centroid.
pub fn likely_axes(points: &Points, weights: &[f64], tapers: bool) -> Vec<Axis> {
    let Some(spread) = Spread::weighted(points, weights) else {
        return Vec::new();
    };
    let (centroid, unit) = (spread.centroid, spread.extent());
    let moments = vectorized!(simd => points.gram(simd, 3, weights, #[inline(always)] |at| {
        let q = at.relative_to(&centroid).times(at.splat(unit.recip()));
        let (x, y, z) = (q.x, q.y, q.z);
        [at.splat(1.0), x, y, z, x * x, y * y, z * z, x * y, x * z, y * z]
    }));
    let about = |direction: Vector| {
        let (error, center) = algebraic_fit(&moments, &direction, tapers)?;
        Some((error, Axis { point: centroid + unit * center, direction }))
    };

    // Laid out in the principal axes, the directions turn with the points.
    let spiral = (0..DIRECTIONS).map(|index| {
        let height = (index as f64 + 0.5) / DIRECTIONS as f64;
        let (sine, cosine) = (index as f64 * GOLDEN_ANGLE).sin_cos();
        let radius = (1.0 - height * height).sqrt();
        spread.axes * Vector::new(height, radius * cosine, radius * sine)
    });
    let mut ranked: Vec<_> = spiral.filter_map(about).collect();
    ranked.sort_by(|first, second| first.0.total_cmp(&second.0));
    let mut axes: Vec<Axis> = Vec::new();
    for (_, axis) in ranked {
        let is_new = |kept: &Axis| kept.direction.dot(&axis.direction).abs() < DISTINCT_COSINE;
        if axes.len() < KEPT && axes.iter().all(is_new) {
            axes.push(axis);
        }
    }
    axes.extend(spread.axes.column_iter().filter_map(|axis| Some(about(axis.into())?.1)));
    axes
}

/// The squared error, about in units of distance, and where the axis passes the origin.
fn algebraic_fit(
    moments: &SMatrix<f64, 10, 10>,
    direction: &Vector,
    tapers: bool,
) -> Option<(f64, Vector)> {
    let linear = |a: &Vector| Quadratic::from([0.0, a.x, a.y, a.z, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
    let square = |a: &Vector| {
        let [xy, xz, yz] = [2.0 * a.x * a.y, 2.0 * a.x * a.z, 2.0 * a.y * a.z];
        Quadratic::from([0.0, 0.0, 0.0, 0.0, a.x * a.x, a.y * a.y, a.z * a.z, xy, xz, yz])
    };
    let ([u, v], h) = (tangents(direction), if tapers { *direction } else { Vector::zeros() });
    let terms = [Quadratic::ith(0, 1.0), linear(&u), linear(&v), linear(&h), square(&h)];
    let (terms, target) = (SMatrix::<f64, 10, 5>::from_columns(&terms), square(&u) + square(&v));
    let weighted = terms.tr_mul(moments);
    // The ridge stands in for terms that are absent, or that two rings of points cannot tell apart.
    let gram = weighted * terms + SMatrix::<f64, 5, 5>::identity() * 1e-12 * moments[0];
    let solution = gram.cholesky()?.solve(&(weighted * target));
    let (miss, center) = (target - terms * solution, 0.5 * (solution[1] * u + solution[2] * v));
    let radius_squared = moments.column(0).dot(&target) / moments[0] + center.norm_squared();
    Some((miss.dot(&(moments * miss)) / radius_squared, center))
}
