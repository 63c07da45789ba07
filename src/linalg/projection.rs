//! `X W - offset`: what every linear transformer and predictor does to new samples.
//!
//! The samples are read once, as they are. A value that is not finite spoils its row of the result,
//! so only a spoilt result calls for a search.

use ndarray::{Array2, ArrayView2, Axis, CowArray, Ix2, Order, Zip, s};

use super::centered::Table;
use super::dense::{multiply_into, product_of_tiles, try_zeros};
use super::sparse::{Line, Sparse};
use super::vector::{add_scaled, dot, squared_norm};
use crate::error::{Result, require_finite};
use crate::runtime::parallel_map;
use crate::runtime::simd::*;

const ROW_MAJOR: &str = "weights and results are row-major";

/// A type in which samples may come.
trait Sample: Copy + Into<f64> + Sync {
    fn widen(tile: ArrayView2<'_, Self>) -> CowArray<'_, f64, Ix2>;
}

impl Sample for f64 {
    fn widen(tile: ArrayView2<'_, f64>) -> CowArray<'_, f64, Ix2> {
        if tile.strides().contains(&1) {
            tile.into()
        } else {
            Zip::from(tile).map_collect(|&value| value).into()
        }
    }
}

impl Sample for f32 {
    fn widen(tile: ArrayView2<'_, f32>) -> CowArray<'_, f64, Ix2> {
        if tile.strides()[0] == 1 && tile.strides()[1] != 1 {
            return Self::widen(tile.reversed_axes()).reversed_axes();
        }
        let mut wide = Array2::zeros(tile.dim());
        if let Some(narrow) = tile.as_slice() {
            widen_run(narrow, wide.as_slice_mut().expect(ROW_MAJOR));
            return wide.into();
        }
        for (narrow, mut wide) in tile.outer_iter().zip(wide.outer_iter_mut()) {
            match narrow.as_slice() {
                Some(narrow) => widen_run(narrow, wide.as_slice_mut().expect(ROW_MAJOR)),
                None => wide.zip_mut_with(&narrow, |wide, &narrow| *wide = narrow.into()),
            }
        }
        wide.into()
    }
}

fn widen_run(narrow: &[f32], wide: &mut [f64]) {
    vectorized!(_ => for (wide, &narrow) in wide.iter_mut().zip(narrow) {
        *wide = narrow.into();
    });
}

/// Projects dense samples of either precision and any layout.
pub fn project_table(
    samples: &Table,
    weights: ArrayView2<f64>,
    offset: &[f64],
) -> Result<Array2<f64>> {
    match samples {
        Table::Double(samples) => project_dense(samples.view(), weights, offset),
        Table::Single(samples) => project_single(samples.view(), weights, offset)?
            .map_or_else(|| project_dense(samples.view(), weights, offset), Ok),
    }
}

/// Multiplies a large batch in single precision, if that keeps five digits on a few of its rows.
fn project_single(
    samples: ArrayView2<f32>,
    weights: ArrayView2<f64>,
    offset: &[f64],
) -> Result<Option<Array2<f64>>> {
    const MIN_WORK: usize = 1 << 24;
    const TRIAL_ROWS: usize = 16;
    const TOLERANCE: f64 = 1e-5;
    const BLOCK_ROWS: usize = 256;
    let (rows, width) = (samples.nrows(), weights.ncols());
    if width == 1 || rows < BLOCK_ROWS || rows * weights.len() < MIN_WORK {
        return Ok(None);
    }
    let narrow_weights = weights.mapv(|weight| weight as f32);
    let project = |samples: ArrayView2<f32>| {
        let mut out = try_zeros((samples.nrows(), width))?;
        let height = BLOCK_ROWS * MIN_WORK.div_ceil(BLOCK_ROWS * weights.len());
        let tasks = out
            .axis_chunks_iter_mut(Axis(0), height)
            .zip(samples.axis_chunks_iter(Axis(0), height));
        parallel_map(tasks, |(out, samples)| {
            let runs = out.into_slice().expect(ROW_MAJOR).chunks_mut(BLOCK_ROWS * width);
            for (out, block) in runs.zip(samples.axis_chunks_iter(Axis(0), BLOCK_ROWS)) {
                let mut narrow = Array2::zeros((block.nrows(), width));
                multiply_into(narrow.view_mut(), block, narrow_weights.view());
                widen_run(narrow.as_slice().expect(ROW_MAJOR), out);
            }
            Ok(())
        })?;
        Ok(subtract(&mut out, offset).then_some(out))
    };
    let trial = samples.select(Axis(0), &Vec::from_iter((0..rows).step_by(rows / TRIAL_ROWS)));
    let Some(rough): Option<Array2<f64>> = project(trial.view())? else { return Ok(None) };
    let exact = project_dense(trial.view(), weights, offset)?;
    let errors = (rough - &exact).pow2().sum_axis(Axis(0)) / exact.nrows() as f64;
    let is_small = |error: &f64, variance: &f64| *error <= TOLERANCE * TOLERANCE * variance;
    if Zip::from(&errors).and(&exact.var_axis(Axis(0), 0.0)).all(is_small) {
        project(samples)
    } else {
        Ok(None)
    }
}

fn project_dense<T: Sample>(
    samples: ArrayView2<T>,
    weights: ArrayView2<f64>,
    offset: &[f64],
) -> Result<Array2<f64>> {
    let order = if samples.strides()[0] == 1 && samples.nrows() > 1 {
        Order::ColumnMajor
    } else {
        Order::RowMajor
    };
    let tile = |rows, columns| T::widen(samples.slice_move(s![rows, columns]));
    let mut out = match (samples.as_slice(), weights.as_slice()) {
        (Some(rows), Some(direction)) if weights.ncols() == 1 && !direction.is_empty() => {
            along(rows, direction)?
        }
        _ => product_of_tiles(samples.dim(), order, tile, weights)?,
    };
    if !subtract(&mut out, offset) {
        require_finite("X", &samples.iter().copied().collect::<Vec<_>>(), samples.ncols())?;
    }
    Ok(out)
}

/// Projects row-major samples onto one direction. Widening them first would cost more than that.
fn along<T: Sample>(samples: &[T], direction: &[f64]) -> Result<Array2<f64>> {
    const ENTRIES_PER_TASK: usize = 1 << 19;
    let (width, height) = (direction.len(), ENTRIES_PER_TASK.div_ceil(direction.len()));
    let mut out = try_zeros((samples.len() / width, 1))?;
    let tasks = out.as_slice_mut().expect(ROW_MAJOR).chunks_mut(height);
    parallel_map(tasks.zip(samples.chunks(height * width)), |(out, rows)| {
        vectorized!(simd => for (out, row) in out.iter_mut().zip(rows.chunks_exact(width)) {
            *out = dot(simd, row, direction);
        });
        Ok(())
    })?;
    Ok(out)
}

/// Projects sparse samples, given by rows, with row-major weights.
pub fn project_sparse(
    rows: &Sparse,
    weights: ArrayView2<f64>,
    offset: &[f64],
) -> Result<Array2<f64>> {
    const ROWS_PER_TASK: usize = 512;
    let width = weights.ncols();
    let weights = weights.to_slice().expect(ROW_MAJOR);
    let mut out = try_zeros((rows.dim().0, width))?;
    parallel_map(out.axis_chunks_iter_mut(Axis(0), ROWS_PER_TASK).enumerate(), |(task, out)| {
        let out = out.into_slice().expect(ROW_MAJOR).chunks_exact_mut(width);
        vectorized!(_ => for (row, out) in (task * ROWS_PER_TASK..).zip(out) {
            let (line, (whole, rest)) = (rows.line(row), out.as_chunks_mut::<LANES>());
            for (at, out) in whole.iter_mut().enumerate() {
                *out = combine_rows(line, &weights[at * LANES..], width);
            }
            let weights = &weights[width - rest.len()..];
            macro_rules! by_length {
                ($($length:literal)*) => {match rest.len() {
                    $($length => rest.copy_from_slice(&combine_rows::<$length>(line, weights, width)),)*
                    _ => {}
                }};
            }
            by_length!(1 2 3 4 5 6 7);
        });
        Ok(())
    })?;
    if !subtract(&mut out, offset) {
        rows.require_finite(true)?;
    }
    Ok(out)
}

/// `line` times the first columns of a matrix with this `stride`. The sums stay in registers.
#[inline(always)]
fn combine_rows<const WIDTH: usize>(line: Line, matrix: &[f64], stride: usize) -> [f64; WIDTH] {
    let mut sums = [0.0; WIDTH];
    for (row, value) in line.entries() {
        let weights = &matrix[row * stride..][..WIDTH];
        for column in 0..WIDTH {
            sums[column] += value * weights[column];
        }
    }
    sums
}

/// Projects sparse samples, given by columns, with row-major weights.
pub fn project_sparse_columns(
    columns: &Sparse,
    weights: ArrayView2<f64>,
    offset: &[f64],
) -> Result<Array2<f64>> {
    let width = weights.ncols();
    let mut out = try_zeros((columns.dim().1, width))?;
    let sums = out.as_slice_mut().expect(ROW_MAJOR);
    let weights = weights.to_slice().expect(ROW_MAJOR);
    vectorized!(simd => for column in columns.occupied_lines() {
        let weights = &weights[column * width..][..width];
        for (row, value) in columns.line(column).entries() {
            add_scaled(simd, &mut sums[row * width..][..width], value, weights);
        }
    });
    if !subtract(&mut out, offset) {
        columns.require_finite(false)?;
    }
    Ok(out)
}

/// Takes `offset` from every row, and says whether the result is surely finite.
fn subtract(out: &mut Array2<f64>, offset: &[f64]) -> bool {
    let out = out.as_slice_mut().expect(ROW_MAJOR);
    match *offset {
        [offset] => out.iter_mut().for_each(|value| *value -= offset),
        _ => vectorized!(simd => for row in out.chunks_exact_mut(offset.len()) {
            add_scaled(simd, row, -1.0, offset);
        }),
    }
    squared_norm(out).is_finite()
}
