//! Operations on single vectors. The kernels are to be inlined into a vectorised caller.

use ndarray::{Array2, ArrayView2};

use crate::runtime::simd::*;

/// The inner product of two slices of one length.
#[inline(always)]
pub fn dot<S: Simd, T: Copy + Into<f64>>(simd: S, left: &[T], right: &[f64]) -> f64 {
    let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<LANES>(), right.as_chunks());
    let (load, zero) = (f64x8::load_array_ref, f64x8::splat(simd, 0.0));
    // Two sums in turn hide the latency of the addition.
    let (mut even, mut odd) = (zero, zero);
    for (left, right) in left.iter().zip(right) {
        let mut wide = [0.0; LANES];
        for lane in 0..LANES {
            wide[lane] = left[lane].into();
        }
        (even, odd) = (odd, load(simd, &wide).mul_add(load(simd, right), even));
    }
    let rest: f64 =
        left_rest.iter().zip(right_rest).map(|(&left, right)| left.into() * right).sum();
    (even + odd).reduce_sum() + rest
}

/// `sum += factor values`.
#[inline(always)]
pub fn add_scaled<S: Simd>(simd: S, sum: &mut [f64], factor: f64, values: &[f64]) {
    // Whole vectors, one at a time: left to itself the compiler vectorises only far longer runs.
    let ((sums, sums_rest), (values, rest)) =
        (sum.as_chunks_mut::<LANES>(), values.as_chunks::<LANES>());
    for (sum, values) in sums.iter_mut().zip(values) {
        f64x8::load_array_ref(simd, values)
            .mul_add(factor, f64x8::load_array_ref(simd, sum))
            .store_array(sum);
    }
    for (sum, value) in sums_rest.iter_mut().zip(rest) {
        *sum += factor * value;
    }
}

/// The squared length of a slice.
pub fn squared_norm(values: &[f64]) -> f64 {
    vectorized!(simd => dot(simd, values, values))
}

/// The rows at unit length, in row-major order. Those of no length stay as they are.
pub fn unit_rows(matrix: ArrayView2<f64>) -> Array2<f64> {
    let mut units = matrix.as_standard_layout().into_owned();
    for mut row in units.outer_iter_mut() {
        row *= row.as_slice().map_or(1.0, squared_norm).sqrt().max(f64::MIN_POSITIVE).recip();
    }
    units
}
