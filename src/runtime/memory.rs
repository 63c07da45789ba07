//! Running out of memory, as a failure of one call and not of the process.
//!
//! Fallible reservations would cover our own buffers, but not those of the libraries that we call.
//! Unwinding from the standard library's hook covers all, and frees what the call held.

use std::panic::resume_unwind;

/// What a call unwinds with when a block of this many bytes is refused.
#[derive(Debug, thiserror::Error)]
#[error("there is not enough memory for another {:.0} MiB", (self.0 as f64 / 1048576.0).ceil())]
pub struct OutOfMemory(usize);

/// Makes every refused allocation of this library unwind with [`OutOfMemory`].
pub fn unwind_when_out_of_memory() {
    std::alloc::set_alloc_error_hook(|block| resume_unwind(Box::new(OutOfMemory(block.size()))));
}
