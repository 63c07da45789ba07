//! What the direct solvers ask of a matrix, however it is stored.

use ndarray::{Array1, Array2, ArrayView2};

use super::dense::{gram, product};
use crate::error::{Result, require_at_most};

/// The largest Gram matrix: it takes 2 GB, and its factorisations a few times that.
pub const MAX_GRAM_ORDER: usize = 16_384;

/// A matrix `X` with a row per sample.
pub trait Operator: Sync {
    fn dim(&self) -> (usize, usize);

    /// `X right`.
    fn times(&self, right: ArrayView2<f64>) -> Result<Array2<f64>>;

    /// `X' right`.
    fn transposed_times(&self, right: ArrayView2<f64>) -> Result<Array2<f64>>;

    /// `X'X` if the matrix is tall, else `XX'`. Call [`Operator::gram`] instead.
    fn unchecked_gram(&self) -> Result<Array2<f64>>;

    /// The entries, if the matrix is stored densely.
    fn to_dense(&self) -> Option<Array2<f64>> {
        None
    }

    /// The mean that was taken from each column, if the columns were centred.
    fn removed_means(&self) -> Option<Vec<f64>> {
        None
    }

    /// The vector to which centring has made every column orthogonal: ones, if nothing is weighted.
    fn annulled(&self) -> Option<Array1<f64>> {
        None
    }

    fn is_tall(&self) -> bool {
        self.dim().0 > self.dim().1
    }

    /// The smaller of the two Gram matrices, if it is within the limit.
    fn gram(&self) -> Result<Array2<f64>> {
        require_gram_order(self.dim())?;
        self.unchecked_gram()
    }
}

/// Refuses a matrix of this shape if even its smaller Gram matrix is too large.
pub fn require_gram_order((rows, columns): (usize, usize)) -> Result<()> {
    let quantity = "the smaller of the numbers of samples and features";
    require_at_most(quantity, rows.min(columns), MAX_GRAM_ORDER).map(drop)
}

/// Refuses a table with more entries than the largest Gram matrix.
pub fn require_table(quantity: &'static str, rows: usize, columns: usize) -> Result<()> {
    require_at_most(quantity, rows.saturating_mul(columns), MAX_GRAM_ORDER.pow(2)).map(drop)
}

impl Operator for ArrayView2<'_, f64> {
    fn dim(&self) -> (usize, usize) {
        (self.nrows(), self.ncols())
    }

    fn times(&self, right: ArrayView2<f64>) -> Result<Array2<f64>> {
        product(self.view(), right)
    }

    fn transposed_times(&self, right: ArrayView2<f64>) -> Result<Array2<f64>> {
        product(self.t(), right)
    }

    fn unchecked_gram(&self) -> Result<Array2<f64>> {
        gram(if self.is_tall() { self.view() } else { self.t() })
    }

    fn to_dense(&self) -> Option<Array2<f64>> {
        Some(self.to_owned())
    }
}

/// The right-hand sides `Y` of a regression, which may have a cheaper form than their entries.
pub trait Targets: Sync {
    /// `Y`.
    fn values(&self) -> Array2<f64>;

    /// `X'Y`.
    fn moments(&self, samples: &dyn Operator) -> Result<Array2<f64>> {
        samples.transposed_times(self.values().view())
    }
}

impl Targets for Array2<f64> {
    fn values(&self) -> Array2<f64> {
        self.clone()
    }
}
