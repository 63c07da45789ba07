//! The columns of `X`, as coordinate descent wants them.

use ndarray::{Array2, ArrayView2};

use crate::linalg::centered::CenteredSparse;
use crate::linalg::dense::multiply_into;
use crate::linalg::lanes;
use crate::linalg::vector::{add_scaled, dot, squared_norm};
use crate::runtime::simd::*;

/// A matrix `X = stored - 1 mean'`. Only [`Columns::dot`] and [`Columns::add_to`] omit the mean.
pub trait Columns: Sync {
    /// The squared length of each column.
    fn squares(&self) -> &[f64];
    fn mean(&self, column: usize) -> f64;
    /// Writes `X' rows`.
    fn correlate(&self, rows: &[Block], out: &mut [Block]);
    fn dot<S: Simd>(&self, simd: S, column: usize, vector: &[f64]) -> f64;
    /// `vector += factor column`.
    fn add_to<S: Simd>(&self, simd: S, column: usize, vector: &mut [f64], factor: f64);
}

impl Columns for CenteredSparse<'_> {
    #[inline(always)]
    fn squares(&self) -> &[f64] {
        self.summary.squares.as_slice().expect("an owned vector is contiguous")
    }

    #[inline(always)]
    fn mean(&self, column: usize) -> f64 {
        self.implicit_mean[column]
    }

    fn correlate(&self, rows: &[Block], out: &mut [Block]) {
        self.transposed_times_lanes(rows, out);
    }

    #[inline(always)]
    fn dot<S: Simd>(&self, _: S, column: usize, vector: &[f64]) -> f64 {
        self.columns.line(column).dot(vector)
    }

    #[inline(always)]
    fn add_to<S: Simd>(&self, _: S, column: usize, vector: &mut [f64], factor: f64) {
        self.columns.line(column).add_to(vector, factor);
    }
}

/// A dense matrix, stored column by column.
pub struct DenseColumns {
    rows: usize,
    entries: Vec<f64>,
    squares: Vec<f64>,
}

impl DenseColumns {
    /// Takes the matrix in panels of whole columns, each of `rows` rows.
    pub fn new((rows, count): (usize, usize), panels: impl Iterator<Item = Array2<f64>>) -> Self {
        let (mut entries, mut squares) = (Vec::with_capacity(rows * count), Vec::new());
        for panel in panels {
            for column in panel.columns() {
                entries.extend((0..rows).map(|row| column[row]));
                squares.push(squared_norm(&entries[entries.len() - rows..]));
            }
        }
        Self { rows, entries, squares }
    }

    #[inline(always)]
    fn column(&self, column: usize) -> &[f64] {
        &self.entries[column * self.rows..][..self.rows]
    }
}

impl Columns for DenseColumns {
    #[inline(always)]
    fn squares(&self) -> &[f64] {
        &self.squares
    }

    #[inline(always)]
    fn mean(&self, _: usize) -> f64 {
        0.0
    }

    fn correlate(&self, rows: &[Block], out: &mut [Block]) {
        let transposed = ArrayView2::from_shape((self.squares.len(), self.rows), &self.entries)
            .expect("every column has the same length");
        multiply_into(lanes::view_mut(out), transposed, lanes::view(rows));
    }

    #[inline(always)]
    fn dot<S: Simd>(&self, simd: S, column: usize, vector: &[f64]) -> f64 {
        dot(simd, self.column(column), vector)
    }

    #[inline(always)]
    fn add_to<S: Simd>(&self, simd: S, column: usize, vector: &mut [f64], factor: f64) {
        add_scaled(simd, vector, factor, self.column(column));
    }
}
