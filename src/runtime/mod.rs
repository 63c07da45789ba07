//! Threads, cancellation, memory and vector instructions.
//!
//! All parallel work goes through [`parallel_map`], over items or blocks whose size does not depend
//! on the thread count, and is reduced in order. So no result depends on the thread count either.

mod batch;
mod cancel;
#[cfg(target_os = "linux")]
mod memory;
mod pool;
pub mod simd;

pub use batch::parallel_map;
pub use cancel::{cancellable, checkpoint};
pub use pool::{set_thread_count, thread_count};
