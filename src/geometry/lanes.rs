//! Eight points at a time, and the two loops over them that every shape uses.

use nalgebra::Matrix6;

use super::points::{Points, Vector};
use crate::runtime::simd::*;

/// Eight points or vectors, one register per axis.
#[derive(Clone, Copy)]
pub struct Lanes<S: Simd> {
    pub x: f64x8<S>,
    pub y: f64x8<S>,
    pub z: f64x8<S>,
    /// A constant once inlined, so the plane pays nothing for z.
    in_space: bool,
}

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    pub fn load(simd: S, group: &[[f64; LANES]], dimension: usize) -> Self {
        let in_space = dimension == 3;
        Self {
            x: f64x8::load_array_ref(simd, &group[0]),
            y: f64x8::load_array_ref(simd, &group[1]),
            z: f64x8::load_array_ref(simd, if in_space { &group[2] } else { &[0.0; LANES] }),
            in_space,
        }
    }

    #[inline(always)]
    pub fn splat(self, value: f64) -> f64x8<S> {
        f64x8::splat(self.x.token(), value)
    }

    #[inline(always)]
    pub fn relative_to(self, origin: &Vector) -> Self {
        Self { x: self.x - origin.x, y: self.y - origin.y, z: self.z - origin.z, ..self }
    }

    /// `self * factor + shift`.
    #[inline(always)]
    pub fn mul_add(self, factor: f64, shift: &Vector) -> Self {
        let (x, y) = (self.x.mul_add(factor, shift.x), self.y.mul_add(factor, shift.y));
        Self { x, y, z: self.z.mul_add(factor, shift.z), ..self }
    }

    #[inline(always)]
    pub fn dot(self, other: &Vector) -> f64x8<S> {
        let planar = self.x.mul_add(other.x, self.y * other.y);
        if self.in_space { self.z.mul_add(other.z, planar) } else { planar }
    }

    #[inline(always)]
    pub fn cross(self, other: &Vector) -> Self {
        let x = self.y * other.z - self.z * other.y;
        let y = self.z * other.x - self.x * other.z;
        Self { x, y, z: self.x * other.y - self.y * other.x, ..self }
    }

    #[inline(always)]
    pub fn norm_squared(self) -> f64x8<S> {
        let planar = self.x.mul_add(self.x, self.y * self.y);
        if self.in_space { self.z.mul_add(self.z, planar) } else { planar }
    }
}

/// Writes `value` of each point to the padded slice `out`.
#[inline(always)]
pub fn map<S: Simd>(
    simd: S,
    points: &Points,
    dimension: usize,
    out: &mut [f64],
    value: impl Fn(Lanes<S>) -> f64x8<S>,
) {
    for (lanes, out) in points.lanes(simd, dimension).zip(blocks_mut(out)) {
        *out = *value(lanes);
    }
}

/// The sum of w f fᵀ over all points, for a vector f of `N <= 6` features; zero beyond `N`.
#[inline(always)]
pub fn gram<S: Simd, const N: usize>(
    simd: S,
    points: &Points,
    dimension: usize,
    weights: &[f64],
    features: impl Fn(Lanes<S>) -> [f64x8<S>; N],
) -> Matrix6<f64> {
    let mut sums = [[f64x8::splat(simd, 0.0); N]; N];
    for (lanes, weight) in points.lanes(simd, dimension).zip(blocks(weights)) {
        let features = features(lanes);
        for row in 0..N {
            let weighted = features[row] * f64x8::load_array_ref(simd, weight);
            for column in 0..N {
                if column >= row {
                    sums[row][column] = weighted.mul_add(features[column], sums[row][column]);
                }
            }
        }
    }
    let mut gram = Matrix6::zeros();
    for row in 0..N {
        for column in 0..N {
            if column >= row {
                gram[(row, column)] = sums[row][column].reduce_sum();
                gram[(column, row)] = gram[(row, column)];
            }
        }
    }
    gram
}
