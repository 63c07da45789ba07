//! Sparse samples, centred by a correction of rank one: `X - 1 m'`.
//!
//! That subtraction would cancel for a column far from zero. But such a column has no zeros, so it
//! is centred in place at no cost in memory, and its entry of `m` is zero.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView2, Zip};

use super::summary::{Centering, Groups, Summary};
use crate::error::{Error, Result};
use crate::linalg::dense::apply;
use crate::linalg::lanes::map_columns;
use crate::linalg::operator::Operator;
use crate::linalg::sparse::Sparse;
use crate::runtime::simd::*;

pub struct CenteredSparse<'a> {
    /// A canonical line per column of `X`.
    pub columns: Sparse<'a>,
    /// `m`.
    pub implicit_mean: Vec<f64>,
    /// The root of each row's weight, if there are weights. It takes the place of the ones.
    roots: Option<Vec<f64>>,
    /// The weight of all rows; `None` if no mean was removed.
    total_weight: Option<f64>,
    pub summary: Summary,
}

impl<'a> CenteredSparse<'a> {
    /// Also gives, per column and group, the sum of the centred values.
    pub fn with_sums(
        mut columns: Sparse<'a>,
        groups: Groups,
        centering: Centering,
    ) -> Result<(Self, Array2<f64>)> {
        let (count, rows) = columns.dim();
        if count == 0 || rows == 0 {
            return Err(Error::invalid("X", "must not be empty"));
        }
        let mut summary = Summary { mean: Array1::zeros(count), squares: Array1::zeros(count) };
        let mut implicit_mean = vec![0.0; count];
        let mut table = Array2::zeros((count, groups.sizes.len()));
        let sizes: Array1<f64> = groups.sizes.iter().map(|&size| size as f64).collect();

        let total = centering.total(rows);
        let heaviest = (0..rows).find(|&row| centering.weight(row) == 1.0).unwrap_or(0);
        for (column, mut sums) in table.outer_iter_mut().enumerate() {
            let line = columns.line(column);
            let sum = |term: &dyn Fn(f64) -> f64| -> f64 {
                line.entries().map(|(row, value)| centering.weight(row) * term(value)).sum()
            };
            let is_full = line.values.len() == rows;
            let origin = if is_full { line.values[heaviest] } else { 0.0 };
            let mean = origin + sum(&|value| value - origin) / total;
            if !mean.is_finite() {
                columns.require_finite(false)?;
            }
            let mean = if centering.removes_mean { mean } else { 0.0 };
            let unstored = if is_full { 0.0 } else { (total - sum(&|_| 1.0)).max(0.0) };
            summary.mean[column] = mean;
            summary.squares[column] = sum(&|value| (value - mean).powi(2)) + unstored * mean * mean;
            if is_full {
                columns.update_line(column, |_, value| value - mean);
            } else {
                implicit_mean[column] = mean;
                Zip::from(&mut sums).and(&sizes).for_each(|sum, size| *sum = -mean * size);
            }
            for (row, value) in columns.line(column).entries() {
                sums[groups.labels[row]] += value;
            }
        }
        summary.require_in_range()?;
        let roots = centering.weights.map(|all| Vec::from_iter(all.iter().map(|w| w.sqrt())));
        if let Some(roots) = &roots {
            (0..count).for_each(|column| columns.update_line(column, |row, x| x * roots[row]));
        }
        let total_weight = centering.removes_mean.then_some(total);
        Ok((Self { columns, implicit_mean, roots, total_weight, summary }, table))
    }

    pub fn rescaled(&self, factors: &Array1<f64>) -> CenteredSparse<'_> {
        let mut columns = self.columns.view();
        for (column, factor) in factors.iter().enumerate() {
            columns.update_line(column, |_, value| value * factor);
        }
        let Summary { mean, squares } = &self.summary;
        CenteredSparse {
            columns,
            implicit_mean: self.implicit_mean.iter().zip(factors).map(|(m, f)| m * f).collect(),
            roots: self.roots.clone(),
            total_weight: self.total_weight,
            summary: Summary { mean: mean * factors, squares: squares * factors * factors },
        }
    }

    /// These rows, written out, and followed by so many `spare` columns of zeros.
    pub fn rows(&self, rows: Range<usize>, spare: usize) -> Array2<f64> {
        let shift = |(row, column): (usize, usize)| {
            self.implicit_mean.get(column).map_or(0.0, |mean| -mean * self.root(rows.start + row))
        };
        let mut block = Array2::from_shape_fn((rows.len(), self.dim().1 + spare), shift);
        for (column, line) in self.columns.lines().enumerate() {
            let skipped = line.indices.partition_point(|&row| (row as usize) < rows.start);
            for (row, value) in line.entries().skip(skipped).take_while(|entry| entry.0 < rows.end)
            {
                block[[row - rows.start, column]] += value;
            }
        }
        block
    }

    #[inline(always)]
    fn root(&self, row: usize) -> f64 {
        self.roots.as_ref().map_or(1.0, |roots| roots[row])
    }

    /// Writes `(X - 1 m') weights`.
    pub fn times_lanes(&self, weights: &[Block], out: &mut [Block]) {
        let (columns, mean, roots) = (&self.columns, &self.implicit_mean, self.roots.as_deref());
        vectorized!(simd => combine_columns(simd, columns, (mean, roots), weights, out));
    }

    /// Writes `(X - 1 m')' rows`.
    pub fn transposed_times_lanes(&self, rows: &[Block], out: &mut [Block]) {
        vectorized!(simd => self.correlate(simd, rows, out));
    }

    #[simd]
    fn correlate<S: Simd>(&self, simd: S, rows: &[Block], out: &mut [Block]) {
        let total = Block::total(
            rows.iter().enumerate().map(|(at, &row)| row * Block::splat(self.root(at))),
        );
        for ((out, column), &mean) in
            out.iter_mut().zip(self.columns.lines()).zip(&self.implicit_mean)
        {
            *out = column.dot_lanes(simd, rows) - total * Block::splat(mean);
        }
    }
}

/// Writes `(X - roots mean') weights`, skipping the columns that have no weight.
#[simd]
pub fn combine_columns<S: Simd>(
    simd: S,
    columns: &Sparse,
    (mean, roots): (&[f64], Option<&[f64]>),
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
    for (row, out) in out.iter_mut().enumerate() {
        *out = *out - shift * Block::splat(roots.map_or(1.0, |roots| roots[row]));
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
        let (rows, total) = (self.columns.transposed(), self.total_weight.unwrap_or(0.0));
        if self.is_tall() {
            let mut gram = self.columns.gram(&rows)?;
            let mean = ndarray::aview1(&self.implicit_mean);
            for (mut row, own) in gram.outer_iter_mut().zip(mean) {
                row.zip_mut_with(&mean, |entry, other| *entry -= total * (own * other));
            }
            return Ok(gram);
        }
        // Centring projects out the roots of the weights, here from both sides.
        let mut gram = rows.gram(&self.columns)?;
        if total > 0.0 {
            let unit = Array1::from_shape_fn(gram.nrows(), |row| self.root(row) / total.sqrt());
            let mut along = apply(gram.view(), unit.view());
            along -= &(&unit * along.dot(&unit) / 2.0);
            for (at, mut row) in gram.outer_iter_mut().enumerate() {
                row.scaled_add(-unit[at], &along);
                row.scaled_add(-along[at], &unit);
            }
        }
        Ok(gram)
    }

    fn removed_means(&self) -> Option<Vec<f64>> {
        self.total_weight.map(|_| self.summary.mean.to_vec())
    }

    fn annulled(&self) -> Option<Array1<f64>> {
        self.total_weight.map(|_| Array1::from_shape_fn(self.dim().0, |row| self.root(row)))
    }
}
