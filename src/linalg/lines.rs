//! A tall matrix `Z` stored column by column, for the products that reweighting repeats.
//!
//! Each column is a [`padded`] line, so a vector holds one column of several rows, and a weight for
//! each row costs one multiplication.

use std::array;
use std::ops::Range;

use ndarray::{Array2, ArrayView2};

use super::dense::{gram_of_blocks, mirror_upper};
use crate::error::Result;
use crate::runtime::simd::*;
use crate::runtime::{checkpoint, parallel_map};

/// Rows that stay in cache while each of their columns is read.
pub const RUN_ROWS: usize = 512;
/// A Gram matrix is summed four columns by three: twelve of AVX2's sixteen registers.
const DOWN: usize = 4;
const ACROSS: usize = 3;

#[derive(Clone, Copy)]
pub struct Lines<'a> {
    entries: &'a [f64],
    length: usize,
}

impl<'a> Lines<'a> {
    /// Takes `Z'`, row-major and padded.
    pub fn new(transposed: ArrayView2<'a, f64>) -> Self {
        Self {
            length: transposed.ncols(),
            entries: transposed.to_slice().expect("it is row-major"),
        }
    }

    #[inline(always)]
    pub fn line(self, index: usize, rows: Range<usize>) -> &'a [f64] {
        &self.entries[index * self.length..][rows]
    }

    /// `out += Z coefficients`, for as many rows from `first` on as `out` holds, in whole vectors.
    #[simd]
    pub fn add_combination<S: Simd>(
        self,
        simd: S,
        coefficients: &[f64],
        first: usize,
        out: &mut [f64],
    ) {
        const VECTORS: usize = 4;
        /// The processor reads ahead along only so many lines at once.
        const STREAMS: usize = 8;
        for (first, out) in (first..).step_by(4 * RUN_ROWS).zip(out.chunks_mut(4 * RUN_ROWS)) {
            for (index, coefficients) in coefficients.chunks(STREAMS).enumerate() {
                let lines =
                    Self { entries: &self.entries[index * STREAMS * self.length..], ..self };
                let (groups, rest) = blocks_mut(out).as_chunks_mut::<VECTORS>();
                for (at, group) in groups.iter_mut().enumerate() {
                    lines.add_to_group(simd, coefficients, first + at * VECTORS * LANES, group);
                }
                let first = first + groups.len() * VECTORS * LANES;
                for (at, block) in rest.iter_mut().enumerate() {
                    lines.add_to_group(
                        simd,
                        coefficients,
                        first + at * LANES,
                        array::from_mut(block),
                    );
                }
            }
        }
    }

    /// A few vectors of rows stay in registers while the columns pass.
    #[inline(always)]
    fn add_to_group<S: Simd, const VECTORS: usize>(
        self,
        simd: S,
        coefficients: &[f64],
        first: usize,
        out: &mut [[f64; LANES]; VECTORS],
    ) {
        let mut sums = [f64x8::splat(simd, 0.0); VECTORS];
        for (sum, block) in sums.iter_mut().zip(&*out) {
            *sum = f64x8::load_array_ref(simd, block);
        }
        for (index, &coefficient) in coefficients.iter().enumerate() {
            let line = blocks(self.line(index, first..first + VECTORS * LANES));
            for (sum, block) in sums.iter_mut().zip(line) {
                *sum = f64x8::load_array_ref(simd, block).mul_add(coefficient, *sum);
            }
        }
        for (sum, block) in sums.iter().zip(out) {
            sum.store_array(block);
        }
    }

    /// `Z'W Z`, for padded weights of either sign.
    pub fn gram(self, weights: &[f64]) -> Result<Array2<f64>> {
        const TASK_WORK: usize = 1 << 23;
        const PARTIAL_ENTRIES: usize = 1 << 22;
        /// From here on, a general matrix product repays the copy that it needs.
        const LARGE_ORDER: usize = 128;
        let order = self.entries.len() / self.length;
        if order >= LARGE_ORDER && weights.iter().all(|&weight| weight >= 0.0) {
            return self.gram_of_copies(weights);
        }
        let tasks =
            (self.length * order * order / TASK_WORK).min(PARTIAL_ENTRIES / (order * order));
        let share = self.length.div_ceil(tasks.clamp(1, 32)).next_multiple_of(RUN_ROWS);
        let parts = parallel_map(weights.chunks(share).enumerate(), |(task, weights)| {
            let mut sums = vec![0.0; order * order];
            for (run, weights) in weights.chunks(RUN_ROWS).enumerate() {
                if run > 0 {
                    checkpoint()?;
                }
                let first = task * share + run * RUN_ROWS;
                vectorized!(simd => self.add_upper_gram(simd, first, weights, &mut sums));
            }
            Ok(Array2::from_shape_vec((order, order), sums).expect("it is square"))
        })?;
        let mut gram = parts.into_iter().reduce(|total, part| total + part).unwrap_or_default();
        mirror_upper(gram.view_mut());
        Ok(gram)
    }

    /// The same by a general product, for weights that are not negative.
    fn gram_of_copies(self, weights: &[f64]) -> Result<Array2<f64>> {
        let roots = Vec::from_iter(weights.iter().map(|weight| weight.sqrt()));
        let order = self.entries.len() / self.length;
        gram_of_blocks((roots.len(), order), |run| {
            let mut block = Vec::with_capacity(order * run.len());
            vectorized!(_ => for line in self.entries.chunks_exact(self.length) {
                block.extend(line[run.clone()].iter().zip(&roots[run.clone()]).map(|(value, root)| value * root));
            });
            let block = Array2::from_shape_vec((order, run.len()), block);
            block.expect("every line is whole").reversed_axes().into()
        })
    }

    #[simd]
    fn add_upper_gram<S: Simd>(self, simd: S, first: usize, weights: &[f64], out: &mut [f64]) {
        let (order, count, width) = (self.entries.len() / self.length, weights.len(), S::f64s::LEN);
        let mut scratch = vec![Block::ZERO; DOWN * count / LANES];
        let scratch = super::lanes::view_mut(&mut scratch).into_slice().expect("it is contiguous");
        for top in (0..order).step_by(DOWN) {
            // Past the last column it is repeated, and the sums are dropped.
            let line = |index: usize| self.line(index.min(order - 1), first..first + count);
            for (down, weighted) in scratch.chunks_exact_mut(count).enumerate() {
                for ((out, value), weight) in weighted.iter_mut().zip(line(top + down)).zip(weights)
                {
                    *out = value * weight;
                }
            }
            let own: [&[f64]; DOWN] = array::from_fn(|down| &scratch[down * count..][..count]);
            for left in (top..order).step_by(ACROSS) {
                let others = [line(left), line(left + 1), line(left + 2)];
                let mut sums = [[S::f64s::splat(simd, 0.0); ACROSS]; DOWN];
                for at in 0..count / width {
                    let mut loaded = [S::f64s::splat(simd, 0.0); ACROSS];
                    for across in 0..ACROSS {
                        loaded[across] =
                            S::f64s::from_slice(simd, &others[across][at * width..][..width]);
                    }
                    for down in 0..DOWN {
                        let own = S::f64s::from_slice(simd, &own[down][at * width..][..width]);
                        for across in 0..ACROSS {
                            sums[down][across] = own.mul_add(loaded[across], sums[down][across]);
                        }
                    }
                }
                for down in 0..DOWN {
                    for across in 0..ACROSS {
                        if top + down < order && left + across < order {
                            out[(top + down) * order + left + across] +=
                                sums[down][across].reduce_sum();
                        }
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linalg::dense::testing::{assert_close, random_matrix};

    #[test]
    fn the_weighted_gram_matrix_matches_ndarray() {
        for (order, length) in [(1, 8), (7, 40), (50, 9000), (130, 600)] {
            let (lines, weights) = (random_matrix(order, length), random_matrix(1, length));
            for weights in [weights.abs(), weights] {
                let gram = Lines::new(lines.view()).gram(weights.as_slice().unwrap()).unwrap();
                assert_close(&gram, &(&lines * &weights).dot(&lines.t()));
            }
        }
    }
}
