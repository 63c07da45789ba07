//! Vector instructions, chosen at run time.
//!
//! A kernel is written once, generic over [`Simd`], and entered through [`vectorized!`], which
//! compiles it for each instruction set and picks the best that the processor has. Whatever the
//! kernel calls must be marked `#[simd]` or `#[inline(always)]`, or it falls back to the baseline.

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
