//! The system allocator, with two rules for large blocks on Linux.
//!
//! They get huge pages, as in NumPy: without them, touching a fresh array costs more than the
//! arithmetic that fills it. And one that the machine cannot hold is refused: Linux would grant it,
//! and kill the process once it is filled.

use std::alloc::{GlobalAlloc, Layout, System};
use std::fs::File;
use std::io::Read;
use std::ptr::null_mut;

const HUGE_PAGE: usize = 2 << 20;
/// Asking what is free takes some 20 µs, a thousandth of the time to fill a block of this size.
const LEAST_CHECKED: usize = 64 << 20;

struct LargeBlocks;

#[global_allocator]
static ALLOCATOR: LargeBlocks = LargeBlocks;

// SAFETY: every call either fails with null or goes to the system allocator unchanged. The advice
// alters no contents, and nothing here allocates or unwinds.
unsafe impl GlobalAlloc for LargeBlocks {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller upholds the same contract.
        grant(0, layout.size(), || unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller upholds the same contract.
        grant(0, layout.size(), || unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller upholds the same contract.
        grant(layout.size(), size, || unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller upholds the same contract.
        unsafe { System.dealloc(block, layout) }
    }
}

/// Gives a block of `size` bytes, of which the caller has `held` already.
#[inline]
fn grant(held: usize, size: usize, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
    let growth = size.saturating_sub(held);
    if growth >= LEAST_CHECKED && available().is_some_and(|bytes| growth > bytes) {
        return null_mut();
    }
    let block = allocate();
    if size >= 2 * HUGE_PAGE && !block.is_null() {
        let skipped = block.addr().next_multiple_of(HUGE_PAGE) - block.addr();
        // SAFETY: the range lies within the block. If the advice is refused, nothing changes.
        unsafe { libc::madvise(block.add(skipped).cast(), size - skipped, libc::MADV_HUGEPAGE) };
    }
    block
}

/// The bytes of memory and swap that the kernel could give now.
#[cold]
fn available() -> Option<usize> {
    let mut buffer = [0; 4096];
    let length = File::open("/proc/meminfo").ok()?.read(&mut buffer).ok()?;
    let text = str::from_utf8(buffer.get(..length)?).ok()?;
    let kib = |name| text.split_once(name)?.1.split_whitespace().next()?.parse::<usize>().ok();
    kib("MemAvailable:")?.checked_add(kib("SwapFree:")?)?.checked_mul(1024)
}
