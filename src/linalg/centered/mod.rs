//! Samples less their mean, without a centred copy.
//!
//! One pass over the samples gives their mean, their spread and the sums over groups of rows. It
//! also finds any value that is not finite, so callers need not look.

mod dense;
mod single;
mod sparse;
mod summary;
mod table;

use std::ops::Range;

use ndarray::{Array1, Array2};

pub use dense::CenteredDense;
pub use sparse::{CenteredSparse, combine_columns, read_ahead};
pub use summary::{Centering, Groups, Summary, inverse_length};
pub use table::{Table, select_rows};

use super::operator::Operator;
use super::sparse::Sparse;
use crate::error::Result;

/// A matrix with a row per sample.
pub enum Samples<'a> {
    Dense(Table<'a>),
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
            Self::Dense(values) => Samples::Dense(Table::Double(values.select_rows(rows).into())),
            Self::Sparse(columns) => {
                Samples::Sparse(columns.transposed().select(rows).transposed())
            }
        }
    }

    pub fn view(&self) -> Samples<'_> {
        match self {
            Self::Dense(values) => Samples::Dense(values.view()),
            Self::Sparse(columns) => Samples::Sparse(columns.view()),
        }
    }

    pub fn weighted(self, centering: Centering<'a>) -> Result<Centered<'a>> {
        let rows = self.dim().0;
        Ok(match self {
            Self::Dense(values) => Centered::Dense(CenteredDense::weighted(values, centering)?),
            Self::Sparse(columns) => {
                let groups = Groups { labels: &vec![0; rows], sizes: &[rows] };
                Centered::Sparse(CenteredSparse::with_sums(columns, groups, centering)?.0)
            }
        })
    }

    /// Centres the samples. Also gives, per column and group, the sum of the centred values.
    pub fn center(self, groups: Groups) -> Result<(Centered<'a>, Array2<f64>)> {
        Ok(match self {
            Self::Dense(values) => {
                let (centered, [sums, _]) =
                    CenteredDense::with_sums(values, groups, Centering::PLAIN)?;
                (Centered::Dense(centered), sums)
            }
            Self::Sparse(columns) => {
                let (centered, sums) =
                    CenteredSparse::with_sums(columns, groups, Centering::PLAIN)?;
                (Centered::Sparse(centered), sums)
            }
        })
    }
}

impl Centered<'_> {
    pub fn summary(&self) -> &Summary {
        match self {
            Self::Dense(dense) => &dense.summary,
            Self::Sparse(sparse) => &sparse.summary,
        }
    }

    /// The same with each column times its entry of `factors`.
    pub fn rescaled(&self, factors: &Array1<f64>) -> Centered<'_> {
        match self {
            Self::Dense(dense) => Centered::Dense(dense.rescaled(factors)),
            Self::Sparse(sparse) => Centered::Sparse(sparse.rescaled(factors)),
        }
    }

    /// These rows, written out, and followed by so many `spare` columns of zeros.
    pub fn rows(&self, rows: Range<usize>, spare: usize) -> Array2<f64> {
        match self {
            Self::Dense(dense) => dense.tile_with_room(rows, 0..dense.dim().1, spare),
            Self::Sparse(sparse) => sparse.rows(rows, spare),
        }
    }

    pub fn operator(&self) -> &dyn Operator {
        match self {
            Self::Dense(dense) => dense,
            Self::Sparse(sparse) => sparse,
        }
    }
}
