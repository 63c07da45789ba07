//! Vector arithmetic on eight points at a time.

use fearless_simd::mask64x8;
use nalgebra::SMatrix;

use super::vector::Vector;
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

    /// Eight copies of `point`.
    #[inline(always)]
    pub fn all_at(self, point: &Vector) -> Self {
        Self { x: self.splat(point.x), y: self.splat(point.y), z: self.splat(point.z), ..self }
    }

    /// `self` in the `chosen` lanes, and `other` in the rest.
    #[inline(always)]
    pub fn or(self, chosen: mask64x8<S>, other: Self) -> Self {
        let (x, y) = (chosen.select(self.x, other.x), chosen.select(self.y, other.y));
        Self { x, y, z: chosen.select(self.z, other.z), ..self }
    }

    #[inline(always)]
    pub fn minus(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y, z: self.z - other.z, ..self }
    }

    #[inline(always)]
    pub fn times(self, factor: f64x8<S>) -> Self {
        Self { x: self.x * factor, y: self.y * factor, z: self.z * factor, ..self }
    }

    /// `self + length * direction`.
    #[inline(always)]
    pub fn shifted(self, length: f64x8<S>, direction: &Vector) -> Self {
        let (x, y) = (length.mul_add(direction.x, self.x), length.mul_add(direction.y, self.y));
        Self { x, y, z: length.mul_add(direction.z, self.z), ..self }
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

/// Adds `weight` f fᵀ to the upper triangle of `sums`.
#[inline(always)]
pub fn add_outer_product<S: Simd, const N: usize>(
    sums: &mut [[f64x8<S>; N]; N],
    features: &[f64x8<S>; N],
    weight: f64x8<S>,
) {
    // Loops of constant length unroll, which keeps the sums in registers.
    for row in 0..N {
        let weighted = features[row] * weight;
        for column in 0..N {
            if column >= row {
                sums[row][column] = weighted.mul_add(features[column], sums[row][column]);
            }
        }
    }
}

/// The symmetric matrix whose upper triangle is spread over these lanes.
#[inline(always)]
pub fn symmetric_sum<S: Simd, const N: usize>(sums: &[[f64x8<S>; N]; N]) -> SMatrix<f64, N, N> {
    let mut matrix = SMatrix::<f64, N, N>::zeros();
    for row in 0..N {
        for column in 0..N {
            if column >= row {
                matrix[(row, column)] = sums[row][column].reduce_sum();
                matrix[(column, row)] = matrix[(row, column)];
            }
        }
    }
    matrix
}

/// The first `K` values, for a family of shapes whose largest member has `N` parameters.
#[inline(always)]
pub fn leading<T: Copy, const N: usize, const K: usize>(values: [T; N]) -> [T; K] {
    *values.first_chunk().expect("K is at most N")
}
