//! Dense samples, centred tile by tile as they are used, so that an offset costs no digits.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut2, Axis, CowArray, Ix2, Order, Zip, s};

use super::{Groups, Summary, inverse_length};
use crate::error::{Error, Result, require_finite};
use crate::linalg::dense::{add_product, gram, gram_of_blocks, product_of_tiles};
use crate::linalg::operator::Operator;
use crate::runtime::parallel_map;
use crate::runtime::simd::*;

/// Columns and entries in one task of the first pass, and the most tasks that share a column.
const TASK_COLUMNS: usize = 2048;
const TASK_ENTRIES: usize = 1 << 19;
const MAX_SHARES: usize = 32;

const ROW_MAJOR: &str = "samples are row-major";

/// `(X - mean) diag(scale)`.
pub struct CenteredDense<'a> {
    values: CowArray<'a, f64, Ix2>,
    /// Of the samples before scaling.
    pub summary: Summary,
    pub scale: Array1<f64>,
}

impl<'a> CenteredDense<'a> {
    /// Centres row-major samples.
    pub fn new(values: ArrayView2<'a, f64>) -> Result<Self> {
        let groups = Groups { labels: &vec![0; values.nrows()], sizes: &[values.nrows()] };
        Ok(Self::with_sums(values.into(), groups)?.0)
    }

    /// Also gives, per column and group, the sum of the centred values.
    pub fn with_sums(
        values: CowArray<'a, f64, Ix2>,
        groups: Groups,
    ) -> Result<(Self, Array2<f64>)> {
        let (rows, columns) = values.dim();
        if values.is_empty() {
            return Err(Error::invalid("X", "must not be empty"));
        }
        let mut table = sums_about_first_row(values.view(), groups)?;
        let mut squares = table.row(groups.sizes.len()).to_owned();
        table.slice_axis_inplace(Axis(0), (..groups.sizes.len()).into());
        let shift = table.sum_axis(Axis(0)) / rows as f64;
        for (mut sums, &size) in table.rows_mut().into_iter().zip(groups.sizes) {
            sums.scaled_add(-(size as f64), &shift);
        }
        if !squares.sum().is_finite() {
            require_finite("X", values.as_slice().expect(ROW_MAJOR), columns)?;
        }
        squares.zip_mut_with(&shift, |squares, shift| *squares -= rows as f64 * shift * shift);
        let summary = Summary { mean: shift + values.row(0), squares };
        summary.require_in_range()?;
        Ok((Self { values, summary, scale: Array1::ones(columns) }, table.reversed_axes()))
    }

    /// Gives every column unit length, but constant ones none.
    pub fn standardized(mut self) -> Self {
        let Summary { mean, squares } = &self.summary;
        let scale = |&squares: &f64, &mean: &f64| inverse_length(squares, mean, self.dim().0);
        self.scale = Zip::from(squares).and(mean).map_collect(scale);
        self
    }

    /// Whether sums of products may be centred afterwards, at the cost of a digit at most.
    fn is_near_origin(&self) -> bool {
        let rows = self.dim().0 as f64;
        let Summary { mean, squares } = &self.summary;
        Zip::from(mean).and(squares).all(|mean, squares| rows * mean * mean <= 9.0 * squares)
    }

    /// A rectangle of the centred matrix.
    pub fn tile(&self, rows: Range<usize>, columns: Range<usize>) -> Array2<f64> {
        let shape = (rows.len(), columns.len());
        Array2::from_shape_vec(shape, vectorized!(simd => self.entries(simd, rows, columns)))
            .expect("a tile has as many entries as its shape says")
    }

    #[simd]
    fn entries<S: Simd>(&self, simd: S, rows: Range<usize>, columns: Range<usize>) -> Vec<f64> {
        let values = self.values.as_slice().expect(ROW_MAJOR);
        let mean = &self.summary.mean.as_slice().expect(ROW_MAJOR)[columns.clone()];
        let scale = &self.scale.as_slice().expect(ROW_MAJOR)[columns.clone()];
        let mut tile = vec![0.0; rows.len() * columns.len()];
        for (row, out) in rows.zip(tile.chunks_exact_mut(columns.len())) {
            let row = &values[row * self.values.ncols()..][columns.clone()];
            let Some(last) = row.len().checked_sub(LANES) else {
                (0..row.len()).for_each(|at| out[at] = (row[at] - mean[at]) * scale[at]);
                continue;
            };
            for at in (0..row.len()).step_by(LANES) {
                // The last vector overlaps the one before it, so short rows need no scalar tail.
                let at = at.min(last);
                let load = |values: &[f64]| f64x8::from_slice(simd, &values[at..at + LANES]);
                ((load(row) - load(mean)) * load(scale)).store_slice(&mut out[at..at + LANES]);
            }
        }
        tile
    }
}

/// A row of sums per group, then a row of sums of squares.
///
/// Measuring from a sample makes a constant column exactly zero, and keeps offsets out of the sums.
fn sums_about_first_row(values: ArrayView2<f64>, groups: Groups) -> Result<Array2<f64>> {
    let ((rows, columns), lines) = (values.dim(), groups.sizes.len() + 1);
    let shares = (rows * columns.min(TASK_COLUMNS) / TASK_ENTRIES).min(rows / (16 * lines));
    let share = rows.div_ceil(shares.clamp(1, MAX_SHARES));
    let tables = parallel_map((0..rows).step_by(share), |top| {
        let rows = top..rows.min(top + share);
        let mut table = Array2::zeros((lines, columns));
        let width = TASK_COLUMNS.max(TASK_ENTRIES / rows.len());
        let panels = values.axis_chunks_iter(Axis(1), width);
        parallel_map(panels.zip(table.axis_chunks_iter_mut(Axis(1), width)), |(panel, table)| {
            let (part, labels) = (panel.slice(s![rows.clone(), ..]), &groups.labels[rows.clone()]);
            let origin = panel.row(0).to_slice().expect(ROW_MAJOR);
            vectorized!(simd => accumulate(simd, part, origin, labels, table));
            Ok(())
        })?;
        Ok(table)
    })?;
    Ok(tables.into_iter().reduce(|total, table| total + table).unwrap_or_default())
}

#[simd]
fn accumulate<S: Simd>(
    simd: S,
    values: ArrayView2<f64>,
    origin: &[f64],
    labels: &[usize],
    mut table: ArrayViewMut2<f64>,
) {
    let mut sums: Vec<_> = table.outer_iter_mut().filter_map(|line| line.into_slice()).collect();
    let squares = sums.pop().expect(ROW_MAJOR);
    for (row, &label) in values.outer_iter().zip(labels) {
        let (row, sums) = (row.to_slice().expect(ROW_MAJOR), &mut *sums[label]);
        let whole = blocks(row).iter().zip(blocks(origin));
        for ((values, origin), (sums, squares)) in
            whole.zip(blocks_mut(sums).iter_mut().zip(blocks_mut(squares)))
        {
            let load = f64x8::load_array_ref;
            let offsets = load(simd, values) - load(simd, origin);
            (offsets + load(simd, sums)).store_array(sums);
            offsets.mul_add(offsets, load(simd, squares)).store_array(squares);
        }
        for at in row.len() / LANES * LANES..row.len() {
            let offset = row[at] - origin[at];
            sums[at] += offset;
            squares[at] += offset * offset;
        }
    }
}

impl Operator for CenteredDense<'_> {
    fn dim(&self) -> (usize, usize) {
        self.values.dim()
    }

    fn times(&self, right: ArrayView2<f64>) -> Result<Array2<f64>> {
        let tile = |rows, columns| self.tile(rows, columns).into();
        product_of_tiles(self.dim(), Order::RowMajor, tile, right)
    }

    fn transposed_times(&self, right: ArrayView2<f64>) -> Result<Array2<f64>> {
        let tile = |columns, rows| self.tile(rows, columns).reversed_axes().into();
        product_of_tiles(self.values.t().dim(), Order::ColumnMajor, tile, right)
    }

    fn unchecked_gram(&self) -> Result<Array2<f64>> {
        let (rows, columns) = self.dim();
        if self.is_tall() && self.is_near_origin() {
            let mean = self.summary.mean.view().insert_axis(Axis(0));
            let mut gram = gram(self.values.view())?;
            add_product(gram.view_mut(), -(rows as f64), mean.t(), mean);
            Ok(gram * &self.scale * self.scale.view().insert_axis(Axis(1)))
        } else if self.is_tall() {
            gram_of_blocks((rows, columns), |rows| self.tile(rows, 0..columns).into())
        } else {
            gram_of_blocks((columns, rows), |run| self.tile(0..rows, run).reversed_axes().into())
        }
    }

    fn to_dense(&self) -> Option<Array2<f64>> {
        Some(self.tile(0..self.dim().0, 0..self.dim().1))
    }

    fn removed_means(&self) -> Option<Vec<f64>> {
        Some((&self.summary.mean * &self.scale).to_vec())
    }
}
