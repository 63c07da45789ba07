//! A copy of the points, laid out for vector instructions and shared between fits.

use std::ops::Range;
use std::sync::Arc;

use nalgebra::SMatrix;

use super::lanes::{Lanes, add_outer_product, symmetric_sum};
use super::vector::{GOLDEN_SHARE, Vector};
use crate::error::{Error, Result};
use crate::runtime::parallel_map;
use crate::runtime::simd::*;

/// The eighth power of a length must not overflow.
const MAX_COORDINATE: f64 = 1e30;
/// A fit of this many takes about 9 GB beside its input.
pub const MAX_POINTS: usize = 1 << 28;

/// A pass over more points than this is shared between threads, in parts of this size. A part takes
/// several times as long as waking a thread.
pub const PART: usize = 1 << 17;
/// Sets are copied in tasks of this many. Chosen by hand.
const SETS_PER_TASK: usize = 256;

/// Points in two or three dimensions. A clone shares them.
#[derive(Clone, Debug)]
pub struct Points {
    dimension: usize,
    len: usize,
    /// Eight x, eight y and in space eight z, over and over. The last point fills the last group.
    storage: Arc<Vec<[f64; LANES]>>,
    /// The part of `storage` that holds these points.
    range: Range<usize>,
    /// Whether all are finite and within range. Only a scan, or a fit to one, may have others.
    is_complete: bool,
}

impl Points {
    /// Copies row-major coordinates, of `dimension` 2 or 3, and refuses any that are not finite.
    pub fn from_rows(coordinates: &[f64], dimension: usize) -> Result<Self> {
        Self::from_scan(coordinates, dimension).complete()
    }

    /// The same, but rows may be missing.
    pub fn from_scan<T: Copy + Into<f64> + Sync>(coordinates: &[T], dimension: usize) -> Self {
        let len = coordinates.len() / dimension;
        let (count, mut blocks) = (block_count(len, dimension), Vec::new());
        let is_complete = if len <= PART {
            // `vec!` would call `calloc`, which bypasses the allocator's cache of small blocks.
            blocks.resize(count, [0.0; LANES]);
            copy_rows(coordinates, dimension, &mut blocks)
        } else {
            blocks = vec![[0.0; LANES]; count];
            let rooms = blocks.chunks_mut(block_count(PART, dimension));
            let parts = coordinates.chunks(PART * dimension).zip(rooms);
            parallel_map(parts, |(rows, room)| Ok(copy_rows(rows, dimension, room)))
                .is_ok_and(|complete| !complete.contains(&false))
        };
        Self { is_complete, ..Self::owning(dimension, len, blocks) }
    }

    /// Copies many scans into one allocation, since threads that make thousands of small lasting
    /// ones queue for the kernel's page tables.
    pub fn from_sets(sets: &[&[f64]], dimension: usize) -> Result<Vec<Self>> {
        let size = |rows: &&[f64]| block_count(rows.len() / dimension, dimension);
        let mut blocks = vec![[0.0; LANES]; sets.iter().map(size).sum()];
        let mut free = blocks.as_mut_slice();
        let mut rooms: Vec<_> = sets
            .iter()
            .map(|rows| (rows, free.split_off_mut(..size(rows)).unwrap_or_default()))
            .collect();
        let copied: Vec<Vec<_>> = parallel_map(rooms.chunks_mut(SETS_PER_TASK), |rooms| {
            Ok(rooms.iter_mut().map(|(rows, room)| copy_rows(rows, dimension, room)).collect())
        })?;
        let (storage, mut end) = (Arc::new(blocks), 0);
        let view = |(rows, is_complete): (&&[f64], bool)| {
            let (len, range) = (rows.len() / dimension, end..end + size(rows));
            end = range.end;
            Self { dimension, len, storage: Arc::clone(&storage), range, is_complete }
        };
        Ok(sets.iter().zip(copied.into_iter().flatten()).map(view).collect())
    }

    /// Collects the `len` points that `point` gives for each row.
    pub fn from_fn(dimension: usize, len: usize, point: impl Fn(usize) -> Vector) -> Self {
        let mut blocks = vec![[0.0; LANES]; block_count(len, dimension)];
        gather(&mut blocks, dimension, len, point);
        Self::owning(dimension, len, blocks)
    }

    /// A copy of these rows.
    pub fn subset(&self, rows: &[usize]) -> Self {
        let dimension = self.dimension;
        if rows.len() <= PART {
            return Self::from_fn(dimension, rows.len(), |index| self.get(rows[index]));
        }
        let mut blocks = vec![[0.0; LANES]; block_count(rows.len(), dimension)];
        let parts = rows.chunks(PART).zip(blocks.chunks_mut(block_count(PART, dimension)));
        // Only cancellation fails here, and the caller meets that again at its next checkpoint.
        drop(parallel_map(parts, |(rows, room)| {
            gather(room, dimension, rows.len(), |index| self.get(rows[index]));
            Ok(())
        }));
        Self::owning(dimension, rows.len(), blocks)
    }

    /// Keeps each point with a chance equal to its weight, of which the largest is one.
    pub(super) fn by_weight(&self, weights: Option<&[f64]>) -> Self {
        let Some(weights) = weights else { return self.clone() };
        let is_kept = |&row: &usize| weights[row] > (row as f64 * GOLDEN_SHARE).fract();
        self.subset(&(0..self.len).filter(is_kept).collect::<Vec<_>>())
    }

    fn owning(dimension: usize, len: usize, blocks: Vec<[f64; LANES]>) -> Self {
        Self {
            dimension,
            len,
            range: 0..blocks.len(),
            storage: Arc::new(blocks),
            is_complete: true,
        }
    }

    #[inline(always)]
    fn blocks(&self) -> &[[f64; LANES]] {
        &self.storage[self.range.clone()]
    }

    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// Passes the points through if none is missing.
    pub fn complete(self) -> Result<Self> {
        if !self.is_complete {
            (0..self.len).try_for_each(|row| self.require_in_range(row, ""))?;
        }
        Ok(self)
    }

    /// `remedy` ends the message for a row that is not finite.
    #[inline]
    pub(super) fn require_in_range(&self, row: usize, remedy: &str) -> Result<()> {
        let problem = match self.get(row).iter().find(|c| c.is_nan() || c.abs() > MAX_COORDINATE) {
            None => return Ok(()),
            Some(value) if value.is_finite() => {
                format!("must lie within ±{MAX_COORDINATE:e}, but row {row} does not")
            }
            Some(value) => format!("must be finite, but row {row} holds {value}{remedy}"),
        };
        Err(Error::invalid("points", problem))
    }

    /// Whether two groups of eight points have the same x in some lane.
    #[inline]
    pub(super) fn shares_an_x(&self, first: usize, second: usize) -> bool {
        let [first, second] = [first, second].map(|group| &self.blocks()[group * self.dimension]);
        (0..LANES).fold(false, |any, lane| any | (first[lane] == second[lane]))
    }

    pub fn dimension(&self) -> usize {
        self.dimension
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> Vector {
        let (group, lane) = (self.range.start + row / LANES * self.dimension, row % LANES);
        let z = if self.dimension == 3 { self.storage[group + 2][lane] } else { 0.0 };
        Vector::new(self.storage[group][lane], self.storage[group + 1][lane], z)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Vector> + ExactSizeIterator + Clone {
        (0..self.len).map(|row| self.get(row))
    }

    /// The points whose weight is not zero; all of them if there are no weights.
    pub fn weighing(
        &self,
        weights: Option<&[f64]>,
    ) -> impl DoubleEndedIterator<Item = Vector> + Clone {
        let counts = move |&row: &usize| weights.is_none_or(|weights| weights[row] > 0.0);
        (0..self.len).filter(counts).map(|row| self.get(row))
    }

    /// The coordinates, row by row.
    pub fn to_rows(&self) -> Vec<f64> {
        let mut rows = vec![0.0; self.blocks().len() * LANES];
        let groups = self.blocks().chunks_exact(self.dimension);
        for (group, rows) in groups.zip(rows.chunks_exact_mut(LANES * self.dimension)) {
            for (axis, block) in group.iter().enumerate() {
                (0..LANES).for_each(|lane| rows[lane * self.dimension + axis] = block[lane]);
            }
        }
        rows.truncate(self.len * self.dimension);
        rows
    }

    /// The points, eight at a time. The caller repeats `dimension` so that it is a constant.
    #[inline(always)]
    pub(super) fn lanes<S: Simd>(
        &self,
        simd: S,
        dimension: usize,
    ) -> impl Iterator<Item = Lanes<S>> {
        debug_assert_eq!(dimension, self.dimension);
        self.blocks().chunks_exact(dimension).map(
            #[inline(always)]
            move |group| Lanes::load(simd, group, dimension),
        )
    }

    /// Runs of [`PART`] points, which share these.
    pub(super) fn parts(&self) -> impl Iterator<Item = Self> {
        (0..self.len).step_by(PART).map(|first| {
            let (len, start) =
                (PART.min(self.len - first), self.range.start + block_count(first, self.dimension));
            Self { len, range: start..start + block_count(len, self.dimension), ..self.clone() }
        })
    }

    /// What `sum` gives for each of the [`parts`](Self::parts) and its weights, on all threads.
    /// It is empty if the work was cancelled, which the caller's next checkpoint reports.
    pub(super) fn sum_parts<T: Send>(
        &self,
        weights: &[f64],
        sum: impl Fn(&Self, &[f64]) -> T + Sync,
    ) -> Vec<T> {
        let parts = self.parts().zip(weights.chunks(PART));
        parallel_map(parts, |(points, weights)| Ok(sum(&points, weights))).unwrap_or_default()
    }

    /// The rows that `choose` lists for each of the parts, given its first row; on all threads.
    pub(super) fn rows_by_part(
        &self,
        choose: impl Fn(usize, &Self) -> Result<Vec<usize>> + Sync,
    ) -> Result<Vec<usize>> {
        let parts = self.parts().enumerate();
        Ok(parallel_map(parts, |(index, part)| choose(index * PART, &part))?.concat())
    }

    /// The `image` of each point.
    #[inline(always)]
    pub(super) fn map<S: Simd>(&self, simd: S, image: impl Fn(Lanes<S>) -> Lanes<S>) -> Self {
        let mut blocks = Vec::with_capacity(self.range.len());
        for at in self.lanes(simd, self.dimension) {
            let Lanes { x, y, z, .. } = image(at);
            blocks.extend_from_slice(&[*x, *y, *z][..self.dimension]);
        }
        Self::owning(self.dimension, self.len, blocks)
    }

    /// The Gram matrix: the sum of w f fᵀ over all points, for a vector f of their `features`.
    #[inline(always)]
    pub(super) fn gram<S: Simd, const N: usize>(
        &self,
        simd: S,
        dimension: usize,
        weights: &[f64],
        features: impl Fn(Lanes<S>) -> [f64x8<S>; N],
    ) -> SMatrix<f64, N, N> {
        let mut sums = [[f64x8::splat(simd, 0.0); N]; N];
        for (at, weight) in self.lanes(simd, dimension).zip(blocks(weights)) {
            add_outer_product(&mut sums, &features(at), f64x8::load_array_ref(simd, weight));
        }
        symmetric_sum(&sums)
    }
}

/// Zeros, of which `write` changes each part, given its first row; on all threads.
pub(super) fn weights_by_part(
    len: usize,
    write: impl Fn(usize, &mut [f64]) + Sync,
) -> Result<Vec<f64>> {
    let mut weights = vec![0.0; len];
    parallel_map(weights.chunks_mut(PART).enumerate(), |(index, part)| {
        write(index * PART, part);
        Ok(())
    })?;
    Ok(weights)
}

#[inline]
fn gather(
    blocks: &mut [[f64; LANES]],
    dimension: usize,
    len: usize,
    point: impl Fn(usize) -> Vector,
) {
    for (index, group) in blocks.chunks_exact_mut(dimension).enumerate() {
        for lane in 0..LANES {
            let point = point((index * LANES + lane).min(len - 1));
            group.iter_mut().zip(&point).for_each(|(block, &value)| block[lane] = value);
        }
    }
}

fn block_count(len: usize, dimension: usize) -> usize {
    len.div_ceil(LANES) * dimension
}

#[inline]
fn copy_rows<T: Copy + Into<f64>>(
    rows: &[T],
    dimension: usize,
    blocks: &mut [[f64; LANES]],
) -> bool {
    vectorized!(simd => match dimension {
        2 => transpose::<_, T, 2>(simd, rows.as_chunks().0, blocks.as_chunks_mut().0),
        _ => transpose::<_, T, 3>(simd, rows.as_chunks().0, blocks.as_chunks_mut().0),
    })
}

/// Regroups rows into blocks, and tells whether every coordinate is within range.
#[inline(always)]
fn transpose<S: Simd, T: Copy + Into<f64>, const D: usize>(
    simd: S,
    rows: &[[T; D]],
    groups: &mut [[[f64; LANES]; D]],
) -> bool {
    let (whole, rest) = rows.as_chunks::<LANES>();
    let last = rest.last().map(|last| std::array::from_fn(|lane| *rest.get(lane).unwrap_or(last)));
    let (first_groups, last_group) = groups.split_at_mut(whole.len());
    let mut in_range = u64::MAX;
    for (part, groups) in [(whole, first_groups), (last.as_slice(), last_group)] {
        for (rows, group) in part.iter().zip(groups) {
            for (axis, block) in group.iter_mut().enumerate() {
                let coordinates = f64x8::from_fn(simd, |lane| rows[lane][axis].into());
                in_range &= coordinates.abs().simd_le(MAX_COORDINATE).to_bitmask();
                *block = *coordinates;
            }
        }
    }
    in_range.trailing_ones() as usize >= LANES
}
