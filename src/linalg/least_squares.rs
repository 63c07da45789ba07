//! Dense least squares, through a triangle `T` with `T'T = A'A`.
//!
//! Cholesky on the Gram matrix finds `T` fastest, but squares the condition number. So it is kept
//! only where the columns prove independent enough, and QR does the work otherwise.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView2, Axis, CowArray, Ix2};

use super::dense::qr::triangle_of_blocks;
use super::dense::{Cholesky, gram_of_blocks, solve_lower_triangular, solve_upper_triangular};
use super::spectrum::Spectrum;
use crate::error::Result;

/// With this much independence, a Gram matrix keeps about nine digits.
const MIN_INDEPENDENCE: f64 = 1e-6;

/// The factor of a Gram matrix, if its columns are independent enough for it to be trusted.
pub fn trusted_factor(gram: Array2<f64>) -> Option<Cholesky> {
    Cholesky::new(gram).filter(|factor| factor.independence() >= MIN_INDEPENDENCE)
}

/// The upper triangle `T` of an `A` of this shape: `block` supplies any run of its rows.
pub fn triangle<'a>(
    shape: (usize, usize),
    block: impl Fn(Range<usize>) -> CowArray<'a, f64, Ix2> + Sync,
) -> Result<Array2<f64>> {
    match trusted_factor(gram_of_blocks(shape, &block)?) {
        Some(factor) => Ok(factor.into_upper()),
        None => triangle_of_blocks(shape, block),
    }
}

/// `F = T^-1`, so that `F F' = (A'A)^-1` and `A F` is orthonormal. Not finite if `T` is singular.
pub fn inverse_triangle(triangle: ArrayView2<f64>) -> Array2<f64> {
    let mut inverse = Array2::eye(triangle.nrows());
    solve_upper_triangular(triangle, inverse.view_mut());
    inverse
}

/// `(T'T)^-1 right`.
pub fn solve_normal(triangle: ArrayView2<f64>, mut right: Array1<f64>) -> Array1<f64> {
    solve_lower_triangular(triangle.t(), right.view_mut().insert_axis(Axis(1)));
    solve_upper_triangular(triangle, right.view_mut().insert_axis(Axis(1)));
    right
}

/// How much of each column of `null` to take from `solutions` to leave the minimum-norm ones.
pub fn null_part(null: ArrayView2<f64>, solutions: &Array2<f64>) -> Result<Array2<f64>> {
    Spectrum::of(&null)?.solve(solutions, 0.0)
}

/// The largest power of two within a positive `size`. Dividing by it is exact.
pub fn power_of_two_within(size: f64) -> f64 {
    size.log2().floor().clamp(-1000.0, 1000.0).exp2()
}

#[cfg(test)]
mod tests {
    use ndarray::s;

    use super::*;
    use crate::linalg::dense::testing::random_matrix;

    #[test]
    fn nearly_dependent_columns_are_still_whitened() {
        let mut matrix = random_matrix(200, 3);
        let close = &matrix.column(0) + &matrix.column(1) * 1e-8;
        matrix.column_mut(1).assign(&close);
        let upper = triangle(matrix.dim(), |rows| matrix.slice(s![rows, ..]).into()).unwrap();
        let white = matrix.dot(&inverse_triangle(upper.view()));
        assert!((white.t().dot(&white) - Array2::<f64>::eye(3)).iter().all(|e| e.abs() < 1e-6));
    }
}
