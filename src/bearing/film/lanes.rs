//! Columns of the grid as vectors.
//!
//! A column holds the rows of one node around the bearing, eight to a [`Block`] and padded with
//! zeros. Kernels take the number of blocks as a constant, so that a column stays in registers.

use crate::runtime::simd::*;

/// The blocks in a column of `rows`: one of the counts that [`on_columns!`] compiles for.
pub fn blocks_for(rows: usize) -> usize {
    match rows.div_ceil(LANES) {
        blocks @ ..=4 => blocks,
        _ => 8,
    }
}

/// Evaluates a kernel with the best instruction set, and with the block count as a constant.
macro_rules! on_columns {
    ($blocks:expr, |$simd:ident, $count:ident| $kernel:expr) => {
        on_columns!(@each [1 2 3 4 8] $blocks, $simd, $count, $kernel)
    };
    (@each [$($known:literal)*] $blocks:expr, $simd:ident, $count:ident, $kernel:expr) => {
        match $blocks {
            $($known => {
                const $count: usize = $known;
                $crate::vectorized!($simd => $kernel)
            })*
            _ => unreachable!("`blocks_for` gives no other count"),
        }
    };
}
pub(super) use on_columns;

/// The value in one row of a column.
#[inline(always)]
pub fn entry(column: &[Block], row: usize) -> f64 {
    column[row / LANES].0[row % LANES]
}

/// A padded column with `value(row)` in each of its `rows`.
pub fn column_of(rows: usize, value: impl Fn(usize) -> f64) -> Vec<Block> {
    let padded = |row| if row < rows { value(row) } else { 0.0 };
    let block = |block| Block(std::array::from_fn(|lane| padded(block * LANES + lane)));
    (0..blocks_for(rows)).map(block).collect()
}

/// A square matrix of `value(row, column)`, column by column.
pub fn matrix_of(rows: usize, value: impl Fn(usize, usize) -> f64) -> Vec<Block> {
    (0..rows).flat_map(|column| column_of(rows, |row| value(row, column))).collect()
}

/// The row that each lane of a block holds.
#[inline(always)]
pub fn row_numbers<S: Simd>(simd: S, block: usize) -> f64x8<S> {
    f64x8::load_array(simd, [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]) + (block * LANES) as f64
}

/// The product of a square matrix and a column.
#[inline(always)]
pub fn multiply<S: Simd, const B: usize>(
    simd: S,
    matrix: &[[Block; B]],
    column: &[Block; B],
) -> [f64x8<S>; B] {
    let mut product = [f64x8::splat(simd, 0.0); B];
    for (vectors, weights) in matrix.chunks(LANES).zip(column) {
        for (vector, &weight) in vectors.iter().zip(&weights.0) {
            for block in 0..B {
                product[block] = vector[block].load(simd).mul_add(weight, product[block]);
            }
        }
    }
    product
}

/// Inverts an M-matrix in place, by Gauss-Jordan elimination, which then needs no pivoting.
///
/// An infinite diagonal entry gives a zero row and column: that unknown is held at zero.
#[inline(always)]
pub fn invert<S: Simd, const B: usize>(simd: S, matrix: &mut [[Block; B]]) {
    let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
    let rows = matrix.len().min(B * LANES);
    let mut pivot = entry(&matrix[0], 0);
    for step in 0..rows {
        let reciprocal = 1.0 / pivot;
        // Working out the next pivot here lets its division overlap this step's vector work.
        let next = (step + 1).min(rows - 1);
        let coupling = entry(&matrix[next], step) * entry(&matrix[step], next);
        pivot = entry(&matrix[next], next) - coupling * reciprocal;
        let mut is_pivot = [zero.simd_eq(one); B];
        let mut scaled = [zero; B];
        for block in 0..B {
            is_pivot[block] = row_numbers(simd, block).simd_eq(step as f64);
            scaled[block] =
                is_pivot[block].select(one, matrix[step][block].load(simd)) * reciprocal;
        }
        for column in matrix.iter_mut() {
            let factor = entry(column, step);
            for block in 0..B {
                let kept = is_pivot[block].select(zero, column[block].load(simd));
                column[block].store((-scaled[block]).mul_add(factor, kept));
            }
        }
        for block in 0..B {
            matrix[step][block].store(scaled[block]);
        }
    }
}
