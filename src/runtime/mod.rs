//! Threads, cancellation, memory and vector instructions.
//!
//! All parallel work goes through [`parallel_map`], over items or blocks whose size does not depend
//! on the thread count, and is reduced in order. So no result depends on the thread count either.

#[cfg(target_os = "linux")]
mod allocator;
mod batch;
mod cancel;
mod memory;
mod pool;
pub mod simd;

pub use batch::parallel_map;
pub use cancel::{cancellable, checkpoint};
pub use memory::{OutOfMemory, unwind_when_out_of_memory};
pub use pool::{set_thread_count, thread_count};
