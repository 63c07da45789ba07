//! The triangle `R` of a tall-skinny QR (TSQR): `R'R = A'A`, without squaring the condition number.

use std::ops::Range;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::qr::no_pivoting::factor::{
    qr_in_place, qr_in_place_scratch, recommended_block_size,
};
use faer::{Mat, Par};
use ndarray::{Array2, ArrayView2, CowArray, Ix2, ShapeBuilder, s};

use super::storage::as_faer_mut;
use crate::error::Result;
use crate::runtime::{checkpoint, parallel_map};

/// The fewest rows in a block; a block also has several rows for each column.
const BLOCK_ROWS: usize = 1024;
const BLOCKS_PER_TASK: usize = 8;
const MAX_TASKS: usize = 32;

/// The square `R` of an `A` of this shape, in parallel: `block` supplies any run of its rows.
///
/// A column within about 1e-12 of the span of those before it leaves a zero on the diagonal.
pub fn triangle_of_blocks<'a>(
    (rows, columns): (usize, usize),
    block: impl Fn(Range<usize>) -> CowArray<'a, f64, Ix2> + Sync,
) -> Result<Array2<f64>> {
    let height = BLOCK_ROWS.max(4 * columns);
    let share = (BLOCKS_PER_TASK * height).max(rows.div_ceil(MAX_TASKS));
    let triangles = parallel_map((0..rows).step_by(share), |first| {
        let (mut triangle, last) = (Array2::zeros((0, columns)), rows.min(first + share));
        for start in (first..last).step_by(height) {
            triangle = absorb(triangle.view(), block(start..last.min(start + height)).view())?;
        }
        Ok(triangle)
    })?;
    let mut triangles = triangles.into_iter();
    let first = triangles.next().unwrap_or_else(|| Array2::zeros((columns, columns)));
    triangles.try_fold(first, |total, next| absorb(total.view(), next.view()))
}

/// The `R` of one matrix on top of another.
fn absorb(top: ArrayView2<f64>, bottom: ArrayView2<f64>) -> Result<Array2<f64>> {
    checkpoint()?;
    let (filled, columns) = (top.nrows() + bottom.nrows(), top.ncols());
    let rows = filled.max(columns);
    let mut stack = Array2::zeros((rows, columns).f());
    stack.slice_mut(s![..top.nrows(), ..]).assign(&top);
    stack.slice_mut(s![top.nrows()..filled, ..]).assign(&bottom);

    let (serial, defaults) = (Par::Seq, Default::default());
    let width = recommended_block_size::<f64>(rows, columns).min(columns.div_ceil(4)).max(1);
    let mut reflections = Mat::zeros(width, columns);
    let mut scratch =
        MemBuffer::new(qr_in_place_scratch::<f64>(rows, columns, width, serial, defaults));
    let (factor, scratch) = (as_faer_mut(stack.view_mut()), MemStack::new(&mut scratch));
    qr_in_place(factor, reflections.as_mut(), serial, scratch, defaults);
    let upper = |(row, column)| if row <= column { stack[[row, column]] } else { 0.0 };
    Ok(Array2::from_shape_fn((columns, columns), upper))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linalg::dense::testing::{assert_close, random_matrix};

    #[test]
    fn the_triangle_keeps_the_gram_matrix_even_of_dependent_columns() {
        for (rows, columns) in [(9000, 6), (50, 40), (3, 7)] {
            let mut matrix = random_matrix(rows, columns);
            let first = matrix.column(0).to_owned();
            matrix.column_mut(2).assign(&first);
            matrix.column_mut(4).fill(0.0);
            let block = |rows| matrix.slice(s![rows, ..]).into();
            let triangle = triangle_of_blocks(matrix.dim(), block).unwrap();
            assert_close(&triangle.t().dot(&triangle), &matrix.t().dot(&matrix));
        }
    }
}
