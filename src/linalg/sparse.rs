//! Compressed sparse matrices.
//!
//! A matrix is a list of *lines*: the rows of SciPy's CSR form, or the columns of its CSC form. The
//! functions here speak of it as if lines were rows.

use std::borrow::Cow;

use ndarray::{Array2, Axis};

use crate::error::{Error, Result, require_at_most};
use crate::runtime::simd::*;
use crate::runtime::{checkpoint, parallel_map};

/// The most rows or columns: indices have 32 bits.
pub const MAX_SIDE: usize = i32::MAX as usize;

/// A sparse matrix whose indices are known to be in range. They may repeat, and then add up.
#[derive(Clone)]
pub struct Sparse<'a> {
    width: usize,
    offsets: Cow<'a, [usize]>,
    indices: Cow<'a, [u32]>,
    values: Cow<'a, [f64]>,
}

/// The stored entries of one line.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub indices: &'a [u32],
    pub values: &'a [f64],
}

impl<'a> Sparse<'a> {
    /// Checks and borrows the three arrays of a compressed matrix.
    pub fn new(
        width: usize,
        offsets: &'a [usize],
        indices: &'a [u32],
        values: &'a [f64],
    ) -> Result<Self> {
        require_at_most("the longer side of a sparse X", width.max(offsets.len()), MAX_SIDE)?;
        let corrupt = |part| Error::invalid("X", format!("is a corrupt sparse matrix: {part}"));
        let stored = offsets.last().copied().unwrap_or(usize::MAX);
        if stored > indices.len().min(values.len()) || offsets[0] != 0 || !offsets.is_sorted() {
            return Err(corrupt("its index pointers do not match its entries"));
        }
        let (indices, values) = (&indices[..stored], &values[..stored]);
        let top = vectorized!(_ => indices.iter().fold(0, |top, &index| top.max(index)));
        if stored > 0 && top as usize >= width {
            return Err(corrupt("an index is out of range"));
        }
        Ok(Self { width, offsets: offsets.into(), indices: indices.into(), values: values.into() })
    }

    /// Builds a matrix line by line.
    pub fn from_lines<Entries: IntoIterator<Item = (usize, f64)>>(
        width: usize,
        lines: impl IntoIterator<Item = Entries>,
    ) -> Self {
        let (mut offsets, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
        for line in lines {
            for (index, value) in line {
                assert!(index < width);
                indices.push(index as u32);
                values.push(value);
            }
            offsets.push(indices.len());
        }
        Self { width, offsets: offsets.into(), indices: indices.into(), values: values.into() }
    }

    /// The number of lines, and their length.
    pub fn dim(&self) -> (usize, usize) {
        (self.offsets.len() - 1, self.width)
    }

    pub fn stored(&self) -> usize {
        self.values.len()
    }

    #[inline(always)]
    pub fn line(&self, index: usize) -> Line<'_> {
        let range = self.offsets[index]..self.offsets[index + 1];
        Line { indices: &self.indices[range.clone()], values: &self.values[range] }
    }

    #[inline(always)]
    pub fn lines(&self) -> impl ExactSizeIterator<Item = Line<'_>> {
        (0..self.dim().0).map(|index| self.line(index))
    }

    pub fn view(&self) -> Sparse<'_> {
        let (offsets, indices, values) = (&*self.offsets, &*self.indices, &*self.values);
        let (offsets, indices, values) = (offsets.into(), indices.into(), values.into());
        Sparse { width: self.width, offsets, indices, values }
    }

    /// Replaces each stored value of a line by a function of its index and itself.
    pub fn update_line(&mut self, line: usize, new: impl Fn(usize, f64) -> f64) {
        let range = self.offsets[line]..self.offsets[line + 1];
        for (value, &index) in
            self.values.to_mut()[range.clone()].iter_mut().zip(&self.indices[range])
        {
            *value = new(index as usize, *value);
        }
    }

    /// The numbers of the lines that have entries. Long runs of empty ones cost next to nothing.
    #[inline(always)]
    pub fn occupied_lines(&self) -> impl Iterator<Item = usize> {
        const RUN: usize = 32;
        let (count, offsets) = (self.dim().0, &*self.offsets);
        let runs = (0..count).step_by(RUN).map(move |first| first..count.min(first + RUN));
        let occupied = runs.filter(|run| offsets[run.start] < offsets[run.end]);
        occupied.flatten().filter(|&line| offsets[line] < offsets[line + 1])
    }

    /// The indices that occur, in ascending order.
    pub fn occupied_indices(&self) -> Vec<usize> {
        let mut bits = vec![0u64; self.width.div_ceil(64)];
        self.indices.iter().for_each(|&index| bits[index as usize / 64] |= 1 << (index % 64));
        let words = bits.into_iter().enumerate().filter(|word| word.1 != 0);
        let ones = |(at, word)| {
            (0..64).filter(move |bit| word >> bit & 1u64 == 1).map(move |bit| 64 * at + bit)
        };
        words.flat_map(ones).collect()
    }

    /// The entries at these ascending indices, which are numbered afresh.
    pub fn select_indices(&self, kept: &[usize]) -> Sparse<'static> {
        // For every 64 indices: which are kept, and how many are kept before them.
        let mut table = Vec::new();
        if self.stored() > kept.len() / 16 {
            table.resize(self.width.div_ceil(64), (0u64, 0));
            for (place, &index) in kept.iter().enumerate().rev() {
                table[index / 64] = (table[index / 64].0 | 1 << (index % 64), place);
            }
        }
        let place = |index: usize| match table.get(index / 64) {
            Some(&(word, before)) => (word >> (index % 64) & 1 == 1)
                .then(|| before + (word & ((1 << (index % 64)) - 1)).count_ones() as usize),
            None => kept.binary_search(&index).ok(),
        };
        let entry = |(index, value)| Some((place(index)?, value));
        Sparse::from_lines(kept.len(), self.lines().map(|line| line.entries().filter_map(entry)))
    }

    /// These lines, in this order.
    pub fn select(&self, lines: &[usize]) -> Sparse<'static> {
        Sparse::from_lines(self.width, lines.iter().map(|&index| self.line(index).entries()))
    }

    /// The transpose, with the indices of each line ascending and distinct.
    pub fn transposed(&self) -> Sparse<'static> {
        let mut offsets = vec![0; self.width + 1];
        for &index in self.indices.iter() {
            offsets[index as usize + 1] += 1;
        }
        for index in 0..self.width {
            offsets[index + 1] += offsets[index];
        }
        let mut next = offsets.clone();
        let (mut indices, mut values) = (vec![0; self.stored()], vec![0.0; self.stored()]);
        for (position, line) in self.lines().enumerate() {
            for (index, value) in line.entries() {
                (indices[next[index]], values[next[index]]) = (position as u32, value);
                next[index] += 1;
            }
        }
        let (width, indices, values) = (self.dim().0, indices.into(), values.into());
        let transposed = Sparse { width, offsets: offsets.into(), indices, values };
        if transposed.is_canonical() { transposed } else { transposed.with_runs_added() }
    }

    /// The same matrix, with the indices of each line ascending and distinct.
    pub fn canonical(self) -> Self {
        if self.is_canonical() { self } else { self.transposed().transposed() }
    }

    fn is_canonical(&self) -> bool {
        let ascends = |all, (index, next): (&u32, &u32)| all & (index < next);
        self.lines().all(|line| {
            line.indices.iter().zip(line.indices.get(1..).unwrap_or(&[])).fold(true, ascends)
        })
    }

    /// Merges neighbouring entries that share an index.
    fn with_runs_added(&self) -> Sparse<'static> {
        let merged = self.lines().map(|Line { indices, mut values }| {
            indices.chunk_by(u32::eq).map(move |run| {
                (run[0] as usize, values.split_off(..run.len()).into_iter().flatten().sum())
            })
        });
        Sparse::from_lines(self.width, merged)
    }

    /// Refuses NaN and infinity, naming the row: a line if `lines_are_rows`, else an index.
    pub fn require_finite(&self, lines_are_rows: bool) -> Result<()> {
        for (position, line) in self.lines().enumerate() {
            if let Some((index, value)) = line.entries().find(|(_, value)| !value.is_finite()) {
                let row = if lines_are_rows { position } else { index };
                let problem = format!("must be finite, but row {row} holds {value}");
                return Err(Error::invalid("X", problem));
            }
        }
        Ok(())
    }

    /// `A A'`, given the canonical transpose.
    pub fn gram(&self, transposed: &Sparse) -> Result<Array2<f64>> {
        const ROWS_PER_TASK: usize = 64;
        /// A Gram matrix of this order stays in cache, so it is best to read the entries only once.
        const CACHED_ORDER: usize = 600;
        let order = self.dim().0;
        let mut gram = Array2::zeros((order, order));
        if order <= CACHED_ORDER {
            let sums = gram.as_slice_mut().expect("a new array is row-major");
            for (count, line) in transposed.lines().enumerate() {
                if count % 4096 == 0 {
                    checkpoint()?;
                }
                for (at, (row, factor)) in line.entries().enumerate() {
                    let later = Line { indices: &line.indices[at..], values: &line.values[at..] };
                    later.add_to(&mut sums[row * order..][..order], factor);
                }
            }
            super::dense::mirror_upper(gram.view_mut());
            return Ok(gram);
        }
        let tasks = gram.axis_chunks_iter_mut(Axis(0), ROWS_PER_TASK).enumerate();
        parallel_map(tasks, |(task, mut rows)| {
            for (row, mut out) in (task * ROWS_PER_TASK..).zip(rows.rows_mut()) {
                for (shared, factor) in self.line(row).entries() {
                    let later = transposed.line(shared).entries().rev();
                    for (column, value) in later.take_while(|&(column, _)| column >= row) {
                        out[column] += factor * value;
                    }
                }
            }
            Ok(())
        })?;
        super::dense::mirror_upper(gram.view_mut());
        Ok(gram)
    }
}

impl<'a> Line<'a> {
    #[inline(always)]
    pub fn entries(self) -> impl DoubleEndedIterator<Item = (usize, f64)> + 'a {
        self.indices.iter().zip(self.values).map(|(&index, &value)| (index as usize, value))
    }

    /// The inner product with a dense vector.
    #[inline(always)]
    pub fn dot(self, vector: &[f64]) -> f64 {
        let (indices, last_indices) = self.indices.as_chunks::<4>();
        let (values, last_values) = self.values.as_chunks::<4>();
        let mut sums = [0.0; 4];
        for (indices, values) in indices.iter().zip(values) {
            for turn in 0..4 {
                sums[turn] += values[turn] * vector[indices[turn] as usize];
            }
        }
        for (index, value) in (Line { indices: last_indices, values: last_values }).entries() {
            sums[0] += value * vector[index];
        }
        (sums[0] + sums[1]) + (sums[2] + sums[3])
    }

    /// `vector += factor line`.
    #[inline(always)]
    pub fn add_to(self, vector: &mut [f64], factor: f64) {
        for (index, value) in self.entries() {
            vector[index] += factor * value;
        }
    }

    /// [`Line::dot`] for eight vectors.
    #[inline(always)]
    pub fn dot_lanes<S: Simd>(self, simd: S, rows: &[Block]) -> Block {
        let (mut even, mut odd) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 0.0));
        for (index, value) in self.entries() {
            (even, odd) = (odd, f64x8::load_array_ref(simd, &rows[index].0).mul_add(value, even));
        }
        Block((even + odd).to_array())
    }

    /// [`Line::add_to`] for eight vectors.
    #[inline(always)]
    pub fn add_to_lanes<S: Simd>(self, simd: S, rows: &mut [Block], factors: Block) {
        let factors = f64x8::load_array(simd, factors.0);
        for (index, value) in self.entries() {
            let row = &mut rows[index].0;
            factors.mul_add(value, f64x8::load_array_ref(simd, row)).store_array(row);
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn unsorted_and_repeated_entries_add_up() {
        let matrix = Sparse::new(3, &[0, 3, 4], &[2, 0, 2, 2], &[1.0, 2.0, 3.0, 5.0]).unwrap();
        let matrix = matrix.canonical();
        assert_eq!(matrix.line(0).entries().collect::<Vec<_>>(), [(0, 2.0), (2, 4.0)]);
        assert_eq!(matrix.gram(&matrix.transposed()).unwrap(), array![[20.0, 20.0], [20.0, 25.0]]);
    }

    #[test]
    fn corrupt_structure_is_refused() {
        assert!(Sparse::new(2, &[0, 1], &[2], &[1.0]).is_err());
        assert!(Sparse::new(2, &[0, 2], &[1], &[1.0]).is_err());
        assert!(Sparse::new(2, &[0, 2, 1], &[1, 0], &[1.0, 1.0]).is_err());
        assert!(Sparse::new(2, &[], &[], &[]).is_err());
    }
}
