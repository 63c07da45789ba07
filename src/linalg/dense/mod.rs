//! Dense matrices: the only importer of faer.
//!
//! Views of any layout come in and row-major arrays go out. faer always runs serially; a function
//! that is parallel splits its work by the shape alone, and adds the pieces in order.

mod cholesky;
mod product;
pub mod qr;
mod spectral;
mod storage;

pub use cholesky::{Cholesky, orthonormal_rows, solve_lower_triangular, solve_upper_triangular};
pub use product::{
    add_product, apply, gram, gram_of_blocks, gram_of_single_blocks, mirror_upper, multiply_into,
    product, product_of_tiles,
};
pub use spectral::{Eigen, Svd, leading_eigen, sign_of_largest, symmetric_eigen, thin_svd};
pub use storage::try_zeros;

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
