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
use crate::linalg::sparse::{Line, Sparse};
use crate::runtime::simd::*;

/// A pass reorders the columns only within runs of so many. It affects only the time.
const COLUMN_RUN: usize = 128;

pub struct CenteredSparse<'a> {
    /// A canonical line per column of `X`.
    pub columns: Sparse<'a>,
    /// The order in which a pass takes the columns.
    order: Vec<u32>,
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
            let is_full = line.values.len() == rows;
            let origin = if is_full { line.values[heaviest] } else { 0.0 };
            let mean = origin + weighted_sum(line, centering, |value| value - origin) / total;
            if !mean.is_finite() {
                columns.require_finite(false)?;
            }
            let mean = if centering.removes_mean { mean } else { 0.0 };
            let unstored = if is_full {
                0.0
            } else {
                (total - weighted_sum(line, centering, |_| 1.0)).max(0.0)
            };
            summary.mean[column] = mean;
            summary.squares[column] = weighted_sum(line, centering, |value| (value - mean).powi(2))
                + unstored * mean * mean;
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
        Ok((
            Self {
                order: by_length(&columns),
                columns,
                implicit_mean,
                roots,
                total_weight,
                summary,
            },
            table,
        ))
    }

    pub fn rescaled(&self, factors: &Array1<f64>) -> CenteredSparse<'_> {
        let mut columns = self.columns.view();
        for (column, factor) in factors.iter().enumerate() {
            columns.update_line(column, |_, value| value * factor);
        }
        let Summary { mean, squares } = &self.summary;
        CenteredSparse {
            columns,
            order: self.order.clone(),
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
        vectorized!(simd => self.combine(simd, #[inline(always)] |column| {
read_ahead([weights], column);
weights[column].load(simd)
}, out));
    }

    /// Writes `(X - 1 m')' rows`.
    pub fn transposed_times_lanes(&self, rows: &[Block], out: &mut [Block]) {
        vectorized!(simd => self.correlate(simd, rows, #[inline(always)] |column, sums| {
        read_ahead([out], column);
        out[column].store(sums);
        }));
    }

    /// [`Self::times_lanes`], which asks for each column's `weights` once, in an order of its own.
    #[inline(always)]
    pub fn combine<S: Simd>(
        &self,
        simd: S,
        weights: impl FnMut(usize) -> f64x8<S>,
        out: &mut [Block],
    ) {
        let order = self.order.iter().map(|&column| column as usize);
        let centering = (&*self.implicit_mean, self.roots.as_deref());
        combine_columns(simd, &self.columns, order, centering, weights, out);
    }

    /// [`Self::transposed_times_lanes`], which hands each column's sums to `take`.
    #[inline(always)]
    pub fn correlate<S: Simd>(
        &self,
        simd: S,
        rows: &[Block],
        mut take: impl FnMut(usize, f64x8<S>),
    ) {
        let mut total = f64x8::splat(simd, 0.0);
        for (at, row) in rows.iter().enumerate() {
            total = row.load(simd).mul_add(self.root(at), total);
        }
        for &column in &self.order {
            let column = column as usize;
            let sums = self.columns.line(column).dot_lanes(simd, rows).load(simd);
            take(column, total.mul_add(-self.implicit_mean[column], sums));
        }
    }
}

#[inline(always)]
fn weighted_sum(line: Line, centering: Centering, term: impl Fn(f64) -> f64) -> f64 {
    line.entries().map(|(row, value)| centering.weight(row) * term(value)).sum()
}

/// The columns by length within each run. Most columns of text are short, and a loop
/// whose end the processor cannot foresee then costs more than its entries.
fn by_length(columns: &Sparse) -> Vec<u32> {
    const LONG: usize = 64;
    let mut order = Vec::from_iter(0..columns.dim().0 as u32);
    for run in order.chunks_mut(COLUMN_RUN) {
        run.sort_by_cached_key(|&column| {
            columns.line(column as usize).values.len().min(LONG) as u8
        });
    }
    order
}

/// A pass takes each run of columns out of order, so the processor cannot foresee the next run.
#[inline(always)]
pub fn read_ahead<const COUNT: usize>(vectors: [&[Block]; COUNT], column: usize) {
    for vector in vectors {
        prefetch(vector.as_ptr().wrapping_add(column + COLUMN_RUN));
    }
}

/// Writes `(X - roots mean') weights`, skipping the columns that have no weight.
#[inline(always)]
pub fn combine_columns<S: Simd>(
    simd: S,
    columns: &Sparse,
    order: impl Iterator<Item = usize>,
    (mean, roots): (&[f64], Option<&[f64]>),
    mut weights: impl FnMut(usize) -> f64x8<S>,
    out: &mut [Block],
) {
    out.fill(Block::ZERO);
    let mut shift = f64x8::splat(simd, 0.0);
    for column in order {
        let weights = weights(column);
        if weights.simd_ne(0.0).any_true() {
            columns.line(column).add_to_lanes(simd, out, Block(weights.to_array()));
            shift = weights.mul_add(mean[column], shift);
        }
    }
    for (row, out) in out.iter_mut().enumerate() {
        out.store(shift.mul_add(-roots.map_or(1.0, |roots| roots[row]), out.load(simd)));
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
