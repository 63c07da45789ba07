//! Eight right-hand sides at once.
//!
//! A pass over a sparse matrix costs what its indices and cache misses cost. With a cache line of
//! unknowns behind each index, that one pass serves eight problems.

use std::array;
use std::ops::{Add, Index, IndexMut, Mul, Range, Sub};

use ndarray::{Array2, ArrayView2, ArrayViewMut2, s};

use crate::error::Result;
use crate::runtime::parallel_map;
use crate::runtime::simd::LANES;

/// One row of a matrix with [`LANES`] columns. Arithmetic is lane by lane.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, align(64))]
pub struct Lanes(pub [f64; LANES]);

impl Lanes {
    pub const ZERO: Self = Self([0.0; LANES]);

    #[inline(always)]
    pub fn splat(value: f64) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    pub fn from_fn(lane: impl FnMut(usize) -> f64) -> Self {
        Self(array::from_fn(lane))
    }

    /// The sum of each column.
    #[inline(always)]
    pub fn total(rows: impl IntoIterator<Item = Self>) -> Self {
        let mut total = Self::ZERO;
        for row in rows {
            total = total + row;
        }
        total
    }
}

macro_rules! lane_by_lane {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(mut self, other: Self) -> Self {
                for lane in 0..LANES {
                    self[lane] = self[lane].$method(other[lane]);
                }
                self
            }
        }
    )*};
}
lane_by_lane!(Add add, Sub sub, Mul mul);

impl Index<usize> for Lanes {
    type Output = f64;

    #[inline(always)]
    fn index(&self, lane: usize) -> &f64 {
        &self.0[lane]
    }
}

impl IndexMut<usize> for Lanes {
    #[inline(always)]
    fn index_mut(&mut self, lane: usize) -> &mut f64 {
        &mut self.0[lane]
    }
}

/// Splits `count` columns into runs of at most [`LANES`].
pub fn runs(count: usize) -> impl Iterator<Item = Range<usize>> {
    (0..count).step_by(LANES).map(move |first| first..count.min(first + LANES))
}

/// The rows of a matrix with at most [`LANES`] columns, padded with zeros.
pub fn pack(matrix: ArrayView2<f64>) -> Vec<Lanes> {
    let mut rows = vec![Lanes::ZERO; matrix.nrows()];
    view_mut(&mut rows).slice_mut(s![.., ..matrix.ncols()]).assign(&matrix);
    rows
}

/// The rows as a matrix.
pub fn view(rows: &[Lanes]) -> ArrayView2<'_, f64> {
    // SAFETY: `Lanes` is `repr(C)` and holds `LANES` numbers without padding; the borrow is kept.
    unsafe { ArrayView2::from_shape_ptr((rows.len(), LANES), rows.as_ptr().cast()) }
}

/// The rows as a matrix to write to.
pub fn view_mut(rows: &mut [Lanes]) -> ArrayViewMut2<'_, f64> {
    // SAFETY: as in `view`, and the borrow is exclusive.
    unsafe { ArrayViewMut2::from_shape_ptr((rows.len(), LANES), rows.as_mut_ptr().cast()) }
}

/// Joins what was computed for each of the [`runs`] of a matrix of this shape.
pub fn unpack(shape: (usize, usize), parts: impl IntoIterator<Item = Vec<Lanes>>) -> Array2<f64> {
    let mut matrix = Array2::zeros(shape);
    for (columns, part) in runs(shape.1).zip(parts) {
        // Pages of zeros that are never written take no memory.
        for (row, lanes) in part.iter().enumerate().filter(|(_, lanes)| **lanes != Lanes::ZERO) {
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
    map: impl Fn(&[Lanes], &mut [Lanes]) + Sync,
) -> Result<Array2<f64>> {
    let parts = parallel_map(runs(matrix.ncols()), |columns| {
        let mut part = vec![Lanes::ZERO; rows];
        map(&pack(matrix.slice(s![.., columns])), &mut part);
        Ok(part)
    })?;
    Ok(unpack((rows, matrix.ncols()), parts))
}
