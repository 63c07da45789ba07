//! Vector instructions, chosen at run time.
//!
//! A kernel is written once, generic over [`Simd`], and entered through [`vectorized!`], which
//! compiles it for each instruction set and picks the best that the processor has. Whatever the
//! kernel calls must be marked `#[simd]` or `#[inline(always)]`, or it falls back to the baseline.

use std::array;
use std::ops::{Add, Index, IndexMut, Mul, Sub};

pub use fearless_simd::f64x8;
pub use fearless_simd::prelude::*;
pub use fearless_simd_macros::simd;

/// Evaluates an expression with the best instruction set: `vectorized!(simd => sum(simd, values))`.
#[macro_export]
macro_rules! vectorized {
    ($simd:pat => $kernel:expr) => {
        fearless_simd::dispatch!(fearless_simd::Level::new(), $simd => $kernel)
    };
}
pub use vectorized;

/// The lanes of an [`f64x8`], which is one register or several, as the processor allows.
pub const LANES: usize = 8;

/// A vector's worth of numbers in memory: one aligned cache line. Arithmetic is lane by lane.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, align(64))]
pub struct Block(pub [f64; LANES]);

impl Block {
    pub const ZERO: Self = Self([0.0; LANES]);

    #[inline(always)]
    pub fn splat(value: f64) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    pub fn from_fn(lane: impl FnMut(usize) -> f64) -> Self {
        Self(array::from_fn(lane))
    }

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> f64x8<S> {
        f64x8::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, values: f64x8<S>) {
        values.store_array(&mut self.0);
    }

    /// The sum of each lane.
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
        impl $operator for Block {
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

impl Index<usize> for Block {
    type Output = f64;

    #[inline(always)]
    fn index(&self, lane: usize) -> &f64 {
        &self.0[lane]
    }
}

impl IndexMut<usize> for Block {
    #[inline(always)]
    fn index_mut(&mut self, lane: usize) -> &mut f64 {
        &mut self.0[lane]
    }
}

/// `len` rounded up to whole vectors.
pub const fn padded(len: usize) -> usize {
    len.next_multiple_of(LANES)
}

/// A [`padded`] slice, a vector's worth at a time.
#[inline(always)]
pub fn blocks(values: &[f64]) -> &[[f64; LANES]] {
    values.as_chunks().0
}

/// As [`blocks`], for writing.
#[inline(always)]
pub fn blocks_mut(values: &mut [f64]) -> &mut [[f64; LANES]] {
    values.as_chunks_mut().0
}

/// Asks for the cache line at `address` without waiting for it. Any address will do.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and every x86-64 processor has the instruction.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
