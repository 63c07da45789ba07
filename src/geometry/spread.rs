//! The weighted centroid and principal axes of points: total least squares for lines and planes.

use nalgebra::{Matrix3, Matrix4};

use super::eigen::symmetric_eigen;
use super::points::{PART, Points};
use super::vector::Vector;
use crate::runtime::simd::*;
use crate::solve::order::{median, quantile};

/// Two variances closer than this share of the largest cannot be told apart: 45 roundings.
pub const VARIANCE_RESOLUTION: f64 = 1e-14;

pub struct Spread {
    pub centroid: Vector,
    /// Along each axis, largest first.
    pub variances: Vector,
    /// Unit vectors, as columns.
    pub axes: Matrix3<f64>,
}

impl Spread {
    /// As [`of`](Self::of), for callers outside a vector kernel.
    pub fn weighted(points: &Points, weights: &[f64]) -> Option<Self> {
        vectorized!(simd => match points.dimension() {
            2 => Self::of(simd, points, 2, weights),
            _ => Self::of(simd, points, 3, weights),
        })
    }

    /// Takes two passes, the first to find the centroid.
    #[inline(always)]
    pub fn of<S: Simd>(
        simd: S,
        points: &Points,
        dimension: usize,
        weights: &[f64],
    ) -> Option<Self> {
        let sums = moments(simd, points, dimension, weights, &Vector::zeros());
        let z = if dimension == 3 { sums.m14 } else { 0.0 };
        let centroid = Vector::new(sums.m12, sums.m13, z) / sums.m11;
        Self::about(simd, points, dimension, weights, &centroid)
    }

    /// Takes one pass, given an `origin` among the points that carry weight.
    #[inline(always)]
    pub fn about<S: Simd>(
        simd: S,
        points: &Points,
        dimension: usize,
        weights: &[f64],
        origin: &Vector,
    ) -> Option<Self> {
        let sums = moments(simd, points, dimension, weights, origin);
        if sums.m11 <= 0.0 {
            return None;
        }
        let means = sums * sums.m11.recip();
        let shift = Vector::new(means.m12, means.m13, if dimension == 3 { means.m14 } else { 0.0 });
        let scatter = means.fixed_view::<3, 3>(1, 1) - shift * shift.transpose();
        let (variances, axes) = if dimension == 3 {
            symmetric_eigen(scatter)
        } else {
            let (variances, axes) = symmetric_eigen(scatter.fixed_view::<2, 2>(0, 0).into_owned());
            (variances.push(0.0), axes.to_homogeneous())
        };
        Some(Self { centroid: origin + shift, variances, axes })
    }

    /// Whether the points spread measurably more along `axis` than along the next one.
    pub fn separates(&self, axis: usize) -> bool {
        self.variances[axis] - self.variances[axis + 1] > VARIANCE_RESOLUTION * self.variances[0]
    }

    /// The root-mean-square distance from the centroid along the longest axis.
    pub fn extent(&self) -> f64 {
        self.variances[0].sqrt()
    }
}

/// The Gram matrix of 1 and the coordinates about `origin`.
#[inline(always)]
fn moments<S: Simd>(
    simd: S,
    points: &Points,
    dimension: usize,
    weights: &[f64],
    origin: &Vector,
) -> Matrix4<f64> {
    if points.len() > PART {
        return moments_in_parts(points, weights, origin);
    }
    points.gram(
        simd,
        dimension,
        weights,
        #[inline(always)]
        |at| {
            let at = at.relative_to(origin);
            [at.splat(1.0), at.x, at.y, at.z]
        },
    )
}

#[inline(never)]
fn moments_in_parts(points: &Points, weights: &[f64], origin: &Vector) -> Matrix4<f64> {
    let parts = points.sum_parts(weights, |points, weights| {
        vectorized!(simd => match points.dimension() {
            2 => moments(simd, points, 2, weights, origin),
            _ => moments(simd, points, 3, weights, origin),
        })
    });
    parts.iter().sum()
}

/// The median of each coordinate.
pub fn median_point(points: &Points) -> Vector {
    let middle = |axis: usize| median(&mut points.iter().map(|at| at[axis]).collect::<Vec<_>>());
    Vector::from_fn(|axis, _| middle(axis).unwrap_or(0.0))
}

/// The distance from the median point within which this `share` of the points lies.
pub fn robust_radius(points: &Points, share: f64) -> f64 {
    let center = median_point(points);
    let mut distances: Vec<_> = points.iter().map(|at| (at - center).norm()).collect();
    quantile(&mut distances, share).unwrap_or(0.0)
}
