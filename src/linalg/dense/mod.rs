//! Dense matrices: the only importer of faer.
//!
//! Views of any layout come in and row-major arrays go out. faer always runs serially; a function
//! that is parallel splits its work by the shape alone, and adds the pieces in order.

mod cholesky;
mod product;
pub mod qr;
mod spectral;

use std::hint::black_box;

use faer::{MatMut, MatRef};
use ndarray::{Array2, ArrayView2, ArrayViewMut2};

use crate::error::{Error, Result};

pub use cholesky::{Cholesky, orthonormal_rows, solve_lower_triangular, solve_upper_triangular};
pub use product::{
    add_product, apply, gram, gram_of_blocks, mirror_upper, multiply_into, product,
    product_of_tiles,
};
pub use spectral::{Eigen, Svd, leading_eigen, sign_of_largest, symmetric_eigen, thin_svd};

/// Zeros for a result that may be far larger than its input; an error if memory refuses them.
pub fn try_zeros((rows, columns): (usize, usize)) -> Result<Array2<f64>> {
    const SURELY_GRANTED: usize = 1 << 24;
    let entries = rows.saturating_mul(columns);
    // A failed allocation aborts the process, so ask first. `black_box` keeps the question real.
    if entries > SURELY_GRANTED && black_box(&mut Vec::<f64>::new()).try_reserve(entries).is_err() {
        let problem = format!("needs a result of {rows} by {columns}, which memory cannot hold");
        return Err(Error::invalid("X", problem));
    }
    Ok(Array2::zeros((rows, columns)))
}

fn as_faer(matrix: ArrayView2<'_, f64>) -> MatRef<'_, f64> {
    let ((rows, columns), strides) = (matrix.dim(), matrix.strides());
    // SAFETY: pointer, shape and strides are those of a view that is valid for the same lifetime.
    unsafe { MatRef::from_raw_parts(matrix.as_ptr(), rows, columns, strides[0], strides[1]) }
}

fn as_faer_mut(mut matrix: ArrayViewMut2<'_, f64>) -> MatMut<'_, f64> {
    let ((rows, columns), start) = (matrix.dim(), matrix.as_mut_ptr());
    let strides = matrix.strides();
    // SAFETY: as in `as_faer`; the view was exclusive, and is consumed here.
    unsafe { MatMut::from_raw_parts_mut(start, rows, columns, strides[0], strides[1]) }
}

fn to_array(matrix: MatRef<'_, f64>) -> Array2<f64> {
    Array2::from_shape_fn(matrix.shape(), |index| matrix[index])
}

/// What the tests of linear algebra share.
#[cfg(test)]
pub mod testing {
    use ndarray::Array2;
    use rand::{Rng, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    /// A repeatable matrix with entries uniform in (-1, 1).
    pub fn random_matrix(rows: usize, columns: usize) -> Array2<f64> {
        let mut random = Xoshiro256PlusPlus::seed_from_u64((rows * 1000 + columns) as u64);
        Array2::from_shape_simple_fn((rows, columns), || random.random_range(-1.0..1.0))
    }

    #[track_caller]
    pub fn assert_close(actual: &Array2<f64>, expected: &Array2<f64>) {
        assert_eq!(actual.dim(), expected.dim());
        let close = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-9 * (1.0 + b.abs());
        assert!(actual.iter().zip(expected).all(close), "{actual} is not {expected}");
    }
}
