//! Sparse samples, centred by a correction of rank one: `X - 1 m'`.
//!
//! That subtraction would cancel for a column far from zero. But such a column has no zeros, so it
//! is centred in place at no cost in memory, and its entry of `m` is zero.

use ndarray::{Array1, Array2, ArrayView2, Axis, Zip};

use super::summary::{Groups, Summary};
use crate::error::{Error, Result};
use crate::linalg::lanes::map_columns;
use crate::linalg::operator::Operator;
use crate::linalg::sparse::Sparse;
use crate::runtime::simd::*;

pub struct CenteredSparse<'a> {
    /// A canonical line per column of `X`.
    pub columns: Sparse<'a>,
    /// `m`.
    pub implicit_mean: Vec<f64>,
    pub summary: Summary,
}

impl<'a> CenteredSparse<'a> {
    /// Also gives, per column and group, the sum of the centred values.
    pub fn with_sums(mut columns: Sparse<'a>, groups: Groups) -> Result<(Self, Array2<f64>)> {
        let (count, rows) = columns.dim();
        if count == 0 || rows == 0 {
            return Err(Error::invalid("X", "must not be empty"));
        }
        let mut summary = Summary { mean: Array1::zeros(count), squares: Array1::zeros(count) };
        let mut implicit_mean = vec![0.0; count];
        let mut table = Array2::zeros((count, groups.sizes.len()));
        let sizes: Array1<f64> = groups.sizes.iter().map(|&size| size as f64).collect();

        for (column, mut sums) in table.outer_iter_mut().enumerate() {
            let values = columns.line(column).values;
            let zeros = rows - values.len();
            let origin = if zeros == 0 { values[0] } else { 0.0 };
            let mean =
                origin + values.iter().map(|value| value - origin).sum::<f64>() / rows as f64;
            let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
            if !mean.is_finite() {
                columns.require_finite(false)?;
            }
            summary.mean[column] = mean;
            summary.squares[column] = squares + zeros as f64 * mean * mean;
            if zeros == 0 {
                columns.values_mut(column).iter_mut().for_each(|value| *value -= mean);
            } else {
                implicit_mean[column] = mean;
                Zip::from(&mut sums).and(&sizes).for_each(|sum, size| *sum = -mean * size);
            }
            for (row, value) in columns.line(column).entries() {
                sums[groups.labels[row]] += value;
            }
        }
        summary.require_in_range()?;
        Ok((Self { columns, implicit_mean, summary }, table))
    }

    /// Writes `(X - 1 m') weights`.
    pub fn times_lanes(&self, weights: &[Block], out: &mut [Block]) {
        let (columns, mean) = (&self.columns, &self.implicit_mean);
        vectorized!(simd => combine_columns(simd, columns, mean, weights, out));
    }

    /// Writes `(X - 1 m')' rows`.
    pub fn transposed_times_lanes(&self, rows: &[Block], out: &mut [Block]) {
        vectorized!(simd => self.correlate(simd, rows, out));
    }

    #[simd]
    fn correlate<S: Simd>(&self, simd: S, rows: &[Block], out: &mut [Block]) {
        let total = Block::total(rows.iter().copied());
        for ((out, column), &mean) in
            out.iter_mut().zip(self.columns.lines()).zip(&self.implicit_mean)
        {
            *out = column.dot_lanes(simd, rows) - total * Block::splat(mean);
        }
    }
}

/// Writes `(X - 1 mean') weights`, skipping the columns that have no weight.
#[simd]
pub fn combine_columns<S: Simd>(
    simd: S,
    columns: &Sparse,
    mean: &[f64],
    weights: &[Block],
    out: &mut [Block],
) {
    out.fill(Block::ZERO);
    let mut shift = Block::ZERO;
    for (column, (&weights, &mean)) in weights.iter().zip(mean).enumerate() {
        if weights != Block::ZERO {
            columns.line(column).add_to_lanes(simd, out, weights);
            shift = shift + weights * Block::splat(mean);
        }
    }
    for out in out {
        *out = *out - shift;
    }
}

impl Operator for CenteredSparse<'_> {
    fn dim(&self) -> (usize, usize) {
        (self.columns.dim().1, self.columns.dim().0)
    }

    fn times(&self, right: ArrayView2<f64>) -> Result<Array2<f64>> {
        map_columns(right, self.dim().0, |right, out| self.times_lanes(right, out))
    }

    fn transposed_times(&self, right: ArrayView2<f64>) -> Result<Array2<f64>> {
        map_columns(right, self.dim().1, |right, out| self.transposed_times_lanes(right, out))
    }

    fn unchecked_gram(&self) -> Result<Array2<f64>> {
        let (rows, count) = (self.columns.transposed(), self.dim().0 as f64);
        if self.is_tall() {
            let mut gram = self.columns.gram(&rows)?;
            let mean = ndarray::aview1(&self.implicit_mean);
            for (mut row, own) in gram.outer_iter_mut().zip(mean) {
                row.zip_mut_with(&mean, |entry, other| *entry -= count * (own * other));
            }
            return Ok(gram);
        }
        let mut gram = rows.gram(&self.columns)?;
        let means = gram.sum_axis(Axis(0)) / count;
        let overall = means.sum() / count;
        for (mut row, own) in gram.outer_iter_mut().zip(&means) {
            row.zip_mut_with(&means, |entry, other| *entry += overall - (own + other));
        }
        Ok(gram)
    }

    fn removed_means(&self) -> Option<Vec<f64>> {
        Some(self.summary.mean.to_vec())
    }
}
