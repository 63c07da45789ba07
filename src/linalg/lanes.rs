//! Eight right-hand sides at once.
//!
//! A pass over a sparse matrix costs what its indices and cache misses cost. With a cache line of
//! unknowns behind each index, that one pass serves eight problems.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, ArrayViewMut2, s};

use crate::error::Result;
use crate::runtime::parallel_map;
use crate::runtime::simd::{Block, LANES};

/// Splits `count` columns into runs of at most [`LANES`].
pub fn runs(count: usize) -> impl Iterator<Item = Range<usize>> {
    (0..count).step_by(LANES).map(move |first| first..count.min(first + LANES))
}

/// The rows of a matrix with at most [`LANES`] columns, padded with zeros.
pub fn pack(matrix: ArrayView2<f64>) -> Vec<Block> {
    let mut rows = vec![Block::ZERO; matrix.nrows()];
    view_mut(&mut rows).slice_mut(s![.., ..matrix.ncols()]).assign(&matrix);
    rows
}

/// The rows as a matrix.
pub fn view(rows: &[Block]) -> ArrayView2<'_, f64> {
    // SAFETY: `Block` is `repr(C)` and holds `LANES` numbers without padding; the borrow is kept.
    unsafe { ArrayView2::from_shape_ptr((rows.len(), LANES), rows.as_ptr().cast()) }
}

/// The rows as a matrix to write to.
pub fn view_mut(rows: &mut [Block]) -> ArrayViewMut2<'_, f64> {
    // SAFETY: as in `view`, and the borrow is exclusive.
    unsafe { ArrayViewMut2::from_shape_ptr((rows.len(), LANES), rows.as_mut_ptr().cast()) }
}

/// Joins what was computed for each of the [`runs`] of a matrix of this shape.
pub fn unpack(shape: (usize, usize), parts: impl IntoIterator<Item = Vec<Block>>) -> Array2<f64> {
    let mut matrix = Array2::zeros(shape);
    for (columns, part) in runs(shape.1).zip(parts) {
        // Pages of zeros that are never written take no memory.
        for (row, lanes) in part.iter().enumerate().filter(|(_, lanes)| **lanes != Block::ZERO) {
            for (column, value) in columns.clone().zip(lanes.0) {
                matrix[[row, column]] = value;
            }
        }
    }
    matrix
}

/// Applies a linear map, which gives `rows` rows, to each block of columns in parallel.
pub fn map_columns(
    matrix: ArrayView2<f64>,
    rows: usize,
    map: impl Fn(&[Block], &mut [Block]) + Sync,
) -> Result<Array2<f64>> {
    let parts = parallel_map(runs(matrix.ncols()), |columns| {
        let mut part = vec![Block::ZERO; rows];
        map(&pack(matrix.slice(s![.., columns])), &mut part);
        Ok(part)
    })?;
    Ok(unpack((rows, matrix.ncols()), parts))
}
