//! Matrix products and Gram matrices.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::traits::{ComplexField, math_utils::one};
use faer::{Accum, Par};
use ndarray::{
    Array1, Array2, ArrayView1, ArrayView2, ArrayViewMut2, Axis, CowArray, Ix2, Order, s,
};

use super::storage::{as_faer, as_faer_mut, try_zeros};
use crate::error::Result;
use crate::runtime::{checkpoint, parallel_map};

/// Multiplications that repay waking another thread.
const TASK_WORK: usize = 1 << 22;
/// The fewest rows or columns with which a product still runs at full speed.
const PANEL: usize = 256;
/// Entries of a block that stays in cache between being made and being used.
const BLOCK_ENTRIES: usize = 1 << 14;
/// Entries, over all partial sums of a Gram matrix, and the most such sums.
const PARTIAL_ENTRIES: usize = 1 << 22;
const MAX_PARTIAL_SUMS: usize = 32;

/// `out = left right`, on this thread.
pub fn multiply_into<T: ComplexField>(
    out: ArrayViewMut2<T>,
    left: ArrayView2<T>,
    right: ArrayView2<T>,
) {
    matmul(as_faer_mut(out), Accum::Replace, as_faer(left), as_faer(right), one::<T>(), Par::Seq);
}

/// `out += factor left right`, on this thread.
pub fn add_product(
    out: ArrayViewMut2<f64>,
    factor: f64,
    left: ArrayView2<f64>,
    right: ArrayView2<f64>,
) {
    matmul(as_faer_mut(out), Accum::Add, as_faer(left), as_faer(right), factor, Par::Seq);
}

/// `matrix vector`, on this thread.
pub fn apply(matrix: ArrayView2<f64>, vector: ArrayView1<f64>) -> Array1<f64> {
    let mut out = Array1::zeros(matrix.nrows());
    multiply_into(out.view_mut().insert_axis(Axis(1)), matrix, vector.insert_axis(Axis(1)));
    out
}

/// `left right`, in parallel over the longer side of the result.
pub fn product(left: ArrayView2<f64>, right: ArrayView2<f64>) -> Result<Array2<f64>> {
    let mut out = Array2::zeros((left.nrows(), right.ncols()));
    let (mut tall, left, right) = if out.nrows() >= out.ncols() {
        (out.view_mut(), left.view(), right.view())
    } else {
        (out.view_mut().reversed_axes(), right.t(), left.t())
    };
    let height = PANEL.max(TASK_WORK / right.len().max(1));
    let panels = tall.axis_chunks_iter_mut(Axis(0), height);
    parallel_map(panels.zip(left.axis_chunks_iter(Axis(0), height)), |(out, left)| {
        multiply_into(out, left, right);
        Ok(())
    })?;
    Ok(out)
}

/// `A right` for an `A` of this shape that is never held whole: `tile` supplies any rectangle.
///
/// Tiles are long in the direction in which `A` is contiguous, as its `order` says.
pub fn product_of_tiles<'a>(
    (rows, columns): (usize, usize),
    order: Order,
    tile: impl Fn(Range<usize>, Range<usize>) -> CowArray<'a, f64, Ix2> + Sync,
    right: ArrayView2<f64>,
) -> Result<Array2<f64>> {
    let longest = if order.is_row_major() { BLOCK_ENTRIES / 4 } else { 16 };
    // A thin product is bound by memory, and a thick one by how often its operands are packed.
    let width = columns.clamp(1, if rows == 1 || right.ncols() == 1 { longest } else { PANEL });
    let height = (BLOCK_ENTRIES / width).max((4 * right.ncols()).min(PANEL));
    let tiles_per_task = TASK_WORK.div_ceil(height * columns.max(1) * right.ncols().max(8));
    let share = height * tiles_per_task;

    let mut out = try_zeros((rows, right.ncols()))?;
    parallel_map(out.axis_chunks_iter_mut(Axis(0), share).enumerate(), |(task, mut out)| {
        let panels = out.axis_chunks_iter_mut(Axis(0), height);
        for (top, mut out) in (task * share..).step_by(height).zip(panels) {
            for (left, right) in (0..).step_by(width).zip(right.axis_chunks_iter(Axis(0), width)) {
                let tile = tile(top..top + out.nrows(), left..left + right.nrows());
                add_product(out.view_mut(), 1.0, tile.view(), right);
            }
        }
        Ok(())
    })?;
    Ok(out)
}

/// `A'A`, in parallel. For `AA'`, pass the transposed view.
pub fn gram(matrix: ArrayView2<f64>) -> Result<Array2<f64>> {
    gram_of_blocks(matrix.dim(), |rows| matrix.slice(s![rows, ..]).into())
}

/// `A'A` for an `A` of this shape that is never held whole: `block` supplies any run of its rows.
///
/// This is how to centre, scale or weight the data without copying it.
pub fn gram_of_blocks<'a>(
    (rows, columns): (usize, usize),
    block: impl Fn(Range<usize>) -> CowArray<'a, f64, Ix2> + Sync,
) -> Result<Array2<f64>> {
    let height = PANEL.max(BLOCK_ENTRIES / columns.max(1));
    summed_gram((rows, columns), height, |sum, run| add_upper_gram(sum, block(run).view()))
}

/// The same in single precision over each 2,048 rows, and in double precision beyond.
pub fn gram_of_single_blocks(
    shape: (usize, usize),
    block: impl Fn(Range<usize>) -> Array2<f32> + Sync,
) -> Result<Array2<f64>> {
    summed_gram(shape, 8 * PANEL, |mut sum, run| {
        let mut part = Array2::zeros(sum.dim());
        for start in run.clone().step_by(PANEL) {
            add_upper_gram(part.view_mut(), block(start..run.end.min(start + PANEL)).view())?;
        }
        sum.zip_mut_with(&part, |sum, &part| *sum += f64::from(part));
        Ok(())
    })
}

/// `add` puts the share of a run of rows, at most `height`, onto the upper triangle of a sum.
fn summed_gram(
    (rows, columns): (usize, usize),
    height: usize,
    add: impl Fn(ArrayViewMut2<f64>, Range<usize>) -> Result<()> + Sync,
) -> Result<Array2<f64>> {
    let entries = (columns * columns).max(1);
    let partial_sums = (rows.saturating_mul(entries) / (2 * TASK_WORK))
        .min(PARTIAL_ENTRIES / entries)
        .min(rows / (4 * PANEL))
        .clamp(1, MAX_PARTIAL_SUMS);
    let share = rows.div_ceil(partial_sums).max(1);

    let sums = parallel_map((0..rows.max(1)).step_by(share), |first| {
        let mut sum = Array2::zeros((columns, columns));
        let last = rows.min(first + share);
        for start in (first..last).step_by(height) {
            add(sum.view_mut(), start..last.min(start + height))?;
        }
        Ok(sum)
    })?;
    let mut total = sums.into_iter().reduce(|total, sum| total + sum).unwrap_or_default();
    mirror_upper(total.view_mut());
    Ok(total)
}

/// Adds `A'A` to the upper triangle of `sum`; a large one in parallel, by panels of its rows.
fn add_upper_gram<T: ComplexField>(mut sum: ArrayViewMut2<T>, block: ArrayView2<T>) -> Result<()> {
    let add_panel = |first: usize, panel: ArrayViewMut2<T>| {
        let last = first + panel.nrows();
        let (own, later) = (block.slice(s![.., first..last]), block.slice(s![.., last..]));
        let (diagonal, beyond) = panel.slice_move(s![.., first..]).split_at(Axis(1), last - first);
        triangular::matmul(
            as_faer_mut(diagonal.reversed_axes()),
            BlockStructure::TriangularLower,
            Accum::Add,
            as_faer(own.t()),
            BlockStructure::Rectangular,
            as_faer(own),
            BlockStructure::Rectangular,
            one::<T>(),
            Par::Seq,
        );
        matmul(
            as_faer_mut(beyond),
            Accum::Add,
            as_faer(own.t()),
            as_faer(later),
            one::<T>(),
            Par::Seq,
        );
    };
    if sum.nrows() <= 2 * PANEL {
        add_panel(0, sum);
        return checkpoint();
    }
    parallel_map(sum.axis_chunks_iter_mut(Axis(0), PANEL).enumerate(), |(index, panel)| {
        add_panel(index * PANEL, panel);
        Ok(())
    })
    .map(drop)
}

/// Copies the upper triangle onto the lower, in tiles that stay in cache.
pub fn mirror_upper(mut matrix: ArrayViewMut2<f64>) {
    const TILE: usize = 16;
    let order = matrix.nrows();
    for first in (0..order).step_by(TILE) {
        for row in first..order {
            for column in first..row.min(first + TILE) {
                matrix[[row, column]] = matrix[[column, row]];
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linalg::dense::testing::{assert_close, random_matrix};

    #[test]
    fn products_match_ndarray_in_any_layout() {
        for (rows, inner, columns) in [(3, 4, 5), (700, 130, 140), (1, 9, 1), (0, 2, 3), (2, 0, 3)]
        {
            let (left, right) = (random_matrix(rows, inner), random_matrix(columns, inner));
            let reversed = left.slice(s![..;-1, ..]);
            assert_close(&product(reversed, right.t()).unwrap(), &reversed.dot(&right.t()));
            assert_close(&product(right.view(), left.t()).unwrap(), &right.dot(&left.t()));
        }
    }

    #[test]
    fn gram_matrices_match_ndarray_however_they_are_split() {
        for (rows, columns) in [(5, 3), (9000, 50), (20, 600), (0, 2)] {
            let matrix = random_matrix(rows, columns);
            assert_close(&gram(matrix.view()).unwrap(), &matrix.t().dot(&matrix));
        }
    }
}
