//! Samples less their mean, without a centred copy.
//!
//! One pass over the samples gives their mean, their spread and the sums over groups of rows. It
//! also finds any value that is not finite, so callers need not look.

mod dense;
mod sparse;
mod summary;

use ndarray::{Array2, ArrayView2, CowArray, Ix2};

pub use dense::CenteredDense;
pub use sparse::{CenteredSparse, combine_columns};
pub use summary::{Centering, Groups, Summary, inverse_length};

use super::operator::Operator;
use super::sparse::Sparse;
use crate::error::Result;

/// A matrix with a row per sample.
pub enum Samples<'a> {
    /// In row-major order.
    Dense(CowArray<'a, f64, Ix2>),
    /// A canonical line per column.
    Sparse(Sparse<'a>),
}

/// [`Samples`] less their mean.
pub enum Centered<'a> {
    Dense(CenteredDense<'a>),
    Sparse(CenteredSparse<'a>),
}

impl<'a> Samples<'a> {
    pub fn dim(&self) -> (usize, usize) {
        match self {
            Self::Dense(values) => values.dim(),
            Self::Sparse(columns) => (columns.dim().1, columns.dim().0),
        }
    }

    /// These rows, which must exist.
    pub fn select_rows(&self, rows: &[usize]) -> Samples<'static> {
        match self {
            Self::Dense(values) => Samples::Dense(select_rows(values.view(), rows).into()),
            Self::Sparse(columns) => {
                Samples::Sparse(columns.transposed().select(rows).transposed())
            }
        }
    }

    /// Centres the samples. Also gives, per column and group, the sum of the centred values.
    pub fn center(self, groups: Groups) -> Result<(Centered<'a>, Array2<f64>)> {
        Ok(match self {
            Self::Dense(values) => {
                let (centered, sums) = CenteredDense::with_sums(values, groups)?;
                (Centered::Dense(centered), sums)
            }
            Self::Sparse(columns) => {
                let (centered, sums) = CenteredSparse::with_sums(columns, groups)?;
                (Centered::Sparse(centered), sums)
            }
        })
    }

    /// Drops the empty columns of sparse samples that have little else, as hashed features do, and
    /// says which are left.
    pub fn without_empty_columns(self) -> (Self, Option<Vec<usize>>) {
        let Self::Sparse(columns) = &self else { return (self, None) };
        let count = columns.dim().0;
        let kept: Vec<_> = columns.occupied_lines().collect();
        if kept.is_empty() || 2 * kept.len() > count {
            return (self, None);
        }
        (Self::Sparse(columns.select(&kept)), Some(kept))
    }
}

/// These rows of a matrix, in row-major order.
pub fn select_rows(matrix: ArrayView2<f64>, rows: &[usize]) -> Array2<f64> {
    let mut selected = Vec::with_capacity(rows.len() * matrix.ncols());
    for row in rows.iter().map(|&row| matrix.row(row)) {
        match row.as_slice() {
            Some(row) => selected.extend_from_slice(row),
            None => selected.extend(row),
        }
    }
    Array2::from_shape_vec((rows.len(), matrix.ncols()), selected).expect("every row is whole")
}

impl Centered<'_> {
    pub fn summary(&self) -> &Summary {
        match self {
            Self::Dense(dense) => &dense.summary,
            Self::Sparse(sparse) => &sparse.summary,
        }
    }

    pub fn operator(&self) -> &dyn Operator {
        match self {
            Self::Dense(dense) => dense,
            Self::Sparse(sparse) => sparse,
        }
    }
}
