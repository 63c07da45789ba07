//! Dense samples, centred tile by tile as they are used, so that an offset costs no digits.

use std::iter::once;
use std::ops::Range;
use std::slice::ChunksExactMut;

use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut2, Axis, CowArray, Ix2, Order, Zip, s};

use super::single;
use super::summary::{Centering, Groups, Summary, inverse_length};
use super::table::Table;
use crate::error::{Error, Result};
use crate::linalg::dense::{add_product, gram_of_blocks, product_of_tiles};
use crate::linalg::operator::Operator;
use crate::runtime::parallel_map;
use crate::runtime::simd::*;

/// Columns and entries in one task of the first pass, and the most tasks that share a column.
const TASK_COLUMNS: usize = 2048;
const TASK_ENTRIES: usize = 1 << 19;
const MAX_SHARES: usize = 32;

const ROW_MAJOR: &str = "samples are row-major";

/// `diag(weights)^1/2 (X - mean) diag(scale)`.
pub struct CenteredDense<'a> {
    values: Table<'a>,
    centering: Centering<'a>,
    /// Of the samples before scaling.
    pub summary: Summary,
    pub scale: Array1<f64>,
}

impl<'a> CenteredDense<'a> {
    pub fn new(values: impl Into<Table<'a>>) -> Result<Self> {
        Self::weighted(values.into(), Centering::PLAIN)
    }

    pub fn weighted(values: Table<'a>, centering: Centering<'a>) -> Result<Self> {
        let rows = values.dim().0;
        let groups = Groups { labels: &vec![0; rows], sizes: &[rows] };
        Ok(Self::with_sums(values, groups, centering)?.0)
    }

    /// Also gives, per column and group, the weighted sum of the centred values, and that of their
    /// squares about the group's own mean.
    pub fn with_sums(
        values: Table<'a>,
        groups: Groups,
        centering: Centering<'a>,
    ) -> Result<(Self, [Array2<f64>; 2])> {
        let (rows, columns) = values.dim();
        if rows == 0 || columns == 0 {
            return Err(Error::invalid("X", "must not be empty"));
        }
        // Measuring from a sample makes a constant column exactly zero, and keeps offsets out.
        let heaviest = (0..rows).find(|&row| centering.weight(row) == 1.0).unwrap_or(0);
        let origin = &values.select_rows(&[heaviest]).row(0) * f64::from(centering.removes_mean);
        let table = sums_about(&origin, &values, groups, centering)?;
        let (sums, within) = table.view().split_at(Axis(0), groups.sizes.len());
        let (mut table, mut within) = (sums.to_owned(), within.to_owned());
        let mut squares = within.sum_axis(Axis(0));
        if !squares.sum().is_finite() {
            values.require_finite()?;
        }
        let total = centering.total(rows);
        let shift = table.sum_axis(Axis(0)) * f64::from(centering.removes_mean) / total;
        let lines = table.outer_iter_mut().zip(within.outer_iter_mut());
        for ((mut sums, mut within), weight) in lines.zip(centering.totals(groups)) {
            within.zip_mut_with(&sums, |squares, sum| *squares -= sum * (sum / weight));
            sums.scaled_add(-weight, &shift);
        }
        squares.zip_mut_with(&shift, |squares, shift| *squares -= total * shift * shift);
        let summary = Summary { mean: shift + origin, squares };
        summary.require_in_range()?;
        let scale = Array1::ones(columns);
        Ok((
            Self { values, centering, summary, scale },
            [table.reversed_axes(), within.reversed_axes()],
        ))
    }

    /// One over each column's length, or zero for a constant column.
    pub fn inverse_lengths(&self) -> Array1<f64> {
        let total = self.centering.total(self.dim().0);
        let scale = |&squares: &f64, &mean: &f64| inverse_length(squares, mean, total);
        Zip::from(&self.summary.squares).and(&self.summary.mean).map_collect(scale)
    }

    /// Gives every column unit length, but constant ones none.
    pub fn standardized(self) -> Self {
        Self { scale: self.inverse_lengths(), ..self }
    }

    pub fn rescaled(&self, factors: &Array1<f64>) -> CenteredDense<'_> {
        let (values, summary) = (self.values.view(), self.summary.clone());
        CenteredDense { values, centering: self.centering, summary, scale: &self.scale * factors }
    }

    /// The Gram matrix of these columns and some `extra` ones, if single precision serves for it.
    pub fn single_gram(&self, extra: ArrayView2<f64>) -> Result<Option<Array2<f64>>> {
        let frame = [&self.summary.mean, &self.scale, &self.inverse_lengths()];
        single::gram(&self.values, self.centering, frame, extra)
    }

    /// Whether sums of products may be centred afterwards, at the cost of a digit at most.
    fn is_near_origin(&self) -> bool {
        let rows = self.dim().0 as f64;
        let Summary { mean, squares } = &self.summary;
        let is_near = |mean: &f64, squares: &f64| rows * mean * mean <= 9.0 * squares;
        self.centering.weights.is_none() && Zip::from(mean).and(squares).all(is_near)
    }

    /// These rows of the centred matrix, without their weights.
    pub fn select_rows(&self, rows: &[usize]) -> Array2<f64> {
        (self.values.select_rows(rows) - &self.summary.mean) * &self.scale
    }

    /// A rectangle of the centred matrix.
    pub fn tile(&self, rows: Range<usize>, columns: Range<usize>) -> Array2<f64> {
        self.tile_with_room(rows, columns, 0)
    }

    /// The same, followed by so many `spare` columns of zeros.
    pub fn tile_with_room(
        &self,
        rows: Range<usize>,
        columns: Range<usize>,
        spare: usize,
    ) -> Array2<f64> {
        let mut tile = Array2::zeros((rows.len(), columns.len() + spare));
        let lines = tile.as_slice_mut().expect(ROW_MAJOR).chunks_exact_mut(columns.len() + spare);
        vectorized!(simd => self.fill(simd, rows, columns, lines));
        tile
    }

    #[simd]
    fn fill<S: Simd>(
        &self,
        simd: S,
        rows: Range<usize>,
        columns: Range<usize>,
        lines: ChunksExactMut<f64>,
    ) {
        let values = self.values.tile(rows.clone(), columns.clone());
        let mean = &self.summary.mean.as_slice().expect(ROW_MAJOR)[columns.clone()];
        let scale = &self.scale.as_slice().expect(ROW_MAJOR)[columns.clone()];
        // Some rows down: the processor does not read ahead from one row of a tile to the next.
        let ahead = values.strides()[0].unsigned_abs() * (512 / columns.len().max(1)).max(1);
        for ((row, values), out) in rows.zip(values.outer_iter()).zip(lines) {
            let root = self.centering.weights.map_or(1.0, |weights| weights[row].sqrt());
            let row = values.to_slice().expect(ROW_MAJOR);
            let Some(last) = row.len().checked_sub(LANES) else {
                (0..row.len()).for_each(|at| out[at] = (row[at] - mean[at]) * root * scale[at]);
                continue;
            };
            let load = f64x8::load_array_ref;
            let frames = blocks(mean).iter().zip(blocks(scale));
            for ((out, row), (mean, scale)) in
                blocks_mut(out).iter_mut().zip(blocks(row)).zip(frames)
            {
                prefetch(row.as_ptr().wrapping_add(ahead));
                ((load(simd, row) - load(simd, mean)) * root * load(simd, scale)).store_array(out);
            }
            // The last vector overlaps the one before it, so short rows need no scalar tail.
            let load = |values: &[f64]| f64x8::from_slice(simd, &values[last..last + LANES]);
            ((load(row) - load(mean)) * root * load(scale))
                .store_slice(&mut out[last..last + LANES]);
        }
    }
}

/// A row of sums per group, then as many of sums of squares.
fn sums_about(
    origin: &Array1<f64>,
    values: &Table,
    groups: Groups,
    centering: Centering,
) -> Result<Array2<f64>> {
    let ((rows, columns), lines) = (values.dim(), 2 * groups.sizes.len());
    let shares = (rows * columns.min(TASK_COLUMNS) / TASK_ENTRIES).min(rows / (16 * lines));
    let share = rows.div_ceil(shares.clamp(1, MAX_SHARES));
    let tables = parallel_map((0..rows).step_by(share), |top| {
        let rows = top..rows.min(top + share);
        let mut table = Array2::zeros((lines, columns));
        let width = TASK_COLUMNS.max(TASK_ENTRIES / rows.len());
        let panels = (0..columns).step_by(width).zip(table.axis_chunks_iter_mut(Axis(1), width));
        parallel_map(panels, |(left, table)| {
            let run = left..left + table.ncols();
            let origin = &origin.as_slice().expect(ROW_MAJOR)[run.clone()];
            let kinds = (groups, centering);
            match values {
                Table::Single(values) if values.strides()[1] == 1 => {
                    let tiles = once((top, values.slice(s![rows.clone(), run]).into()));
                    vectorized!(simd => accumulate(simd, tiles, origin, kinds, table));
                }
                _ => {
                    vectorized!(simd => accumulate(simd, values.tiles(rows.clone(), run), origin, kinds, table))
                }
            }
            Ok(())
        })?;
        Ok(table)
    })?;
    Ok(tables.into_iter().reduce(|total, table| total + table).unwrap_or_default())
}

#[simd]
fn accumulate<'t, S: Simd, T: Copy + Into<f64> + 't>(
    simd: S,
    tiles: impl Iterator<Item = (usize, CowArray<'t, T, Ix2>)>,
    origin: &[f64],
    (groups, centering): (Groups, Centering),
    mut table: ArrayViewMut2<f64>,
) {
    let mut lines: Vec<_> = table.outer_iter_mut().filter_map(|line| line.into_slice()).collect();
    let (sums, squares) = lines.split_at_mut(groups.sizes.len());
    for (top, tile) in tiles {
        for (index, row) in (top..).zip(tile.outer_iter()) {
            let (row, label) = (row.to_slice().expect(ROW_MAJOR), groups.labels[index]);
            let (sums, squares) = (&mut *sums[label], &mut *squares[label]);
            let weight = centering.weight(index);
            let whole = row.as_chunks::<LANES>().0.iter().zip(blocks(origin));
            for ((values, origin), (sums, squares)) in
                whole.zip(blocks_mut(sums).iter_mut().zip(blocks_mut(squares)))
            {
                let load = f64x8::load_array_ref;
                let mut wide = [0.0; LANES];
                for lane in 0..LANES {
                    wide[lane] = values[lane].into();
                }
                let offsets = load(simd, &wide) - load(simd, origin);
                let weighted = offsets * weight;
                (weighted + load(simd, sums)).store_array(sums);
                weighted.mul_add(offsets, load(simd, squares)).store_array(squares);
            }
            for at in row.len() / LANES * LANES..row.len() {
                let offset = row[at].into() - origin[at];
                sums[at] += weight * offset;
                squares[at] += weight * offset * offset;
            }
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
        let shape = (self.dim().1, self.dim().0);
        if !self.is_near_origin() {
            let tile = |columns, rows| self.tile(rows, columns).reversed_axes().into();
            return product_of_tiles(shape, Order::ColumnMajor, tile, right);
        }
        let tile = |columns, rows| self.values.tile(rows, columns).reversed_axes();
        let mut out = product_of_tiles(shape, Order::ColumnMajor, tile, right)?;
        let [mean, scale] =
            [&self.summary.mean, &self.scale].map(|all| all.view().insert_axis(Axis(1)));
        add_product(
            out.view_mut(),
            -1.0,
            mean,
            right.sum_axis(Axis(0)).insert_axis(Axis(0)).view(),
        );
        Ok(out * scale)
    }

    fn unchecked_gram(&self) -> Result<Array2<f64>> {
        let (rows, columns) = self.dim();
        if let Some(gram) = self.single_gram(Array2::zeros((rows, 0)).view())? {
            Ok(gram)
        } else if self.is_tall() && self.is_near_origin() {
            let mean = self.summary.mean.view().insert_axis(Axis(0));
            let mut gram =
                gram_of_blocks((rows, columns), |rows| self.values.tile(rows, 0..columns))?;
            add_product(gram.view_mut(), -(rows as f64), mean.t(), mean);
            Ok(gram * &self.scale * self.scale.view().insert_axis(Axis(1)))
        } else if self.is_tall() {
            gram_of_blocks((rows, columns), |rows| self.tile(rows, 0..columns).into())
        } else if self.scale.iter().all(|&scale| scale == self.scale[0]) && self.is_near_origin() {
            let mut gram = gram_of_blocks((columns, rows), |run| {
                self.values.tile(0..rows, run).reversed_axes()
            })?;
            if self.centering.removes_mean {
                let mut shifts = gram.sum_axis(Axis(0)) / rows as f64;
                shifts -= shifts.sum() / (2 * rows) as f64;
                gram.indexed_iter_mut().for_each(|((i, j), entry)| *entry -= shifts[i] + shifts[j]);
            }
            Ok(gram * self.scale[0] * self.scale[0])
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

    fn annulled(&self) -> Option<Array1<f64>> {
        let root = |row| self.centering.weight(row).sqrt();
        self.centering.removes_mean.then(|| Array1::from_shape_fn(self.dim().0, root))
    }
}
