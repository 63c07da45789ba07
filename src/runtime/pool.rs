//! A private Rayon pool that survives `fork`.
//!
//! A forked child inherits a pool without its threads, and perhaps a lock without its holder. So
//! each process has a slot of its own, found without a lock, and never touches its parent's.

use std::num::NonZero;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::{env, process, ptr, thread};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Error, Result, require_at_most};

const MAX_THREADS: usize = 1024;

/// Zero until it is first asked for or set.
static THREAD_COUNT: AtomicUsize = AtomicUsize::new(0);
static SLOT: AtomicPtr<Slot> = AtomicPtr::new(ptr::null_mut());

struct Slot {
    process: u32,
    pool: Mutex<Option<Arc<ThreadPool>>>,
}

/// The number of threads that parallel work uses.
pub fn thread_count() -> usize {
    if THREAD_COUNT.load(Ordering::Relaxed) == 0 {
        THREAD_COUNT.store(default_thread_count(), Ordering::Relaxed);
    }
    THREAD_COUNT.load(Ordering::Relaxed)
}

/// Sets the number of threads for parallel work that starts from now on.
pub fn set_thread_count(count: usize) -> Result<()> {
    if count == 0 {
        return Err(Error::invalid("the number of threads", "must be at least 1"));
    }
    require_at_most("the number of threads", count, MAX_THREADS)?;
    THREAD_COUNT.store(count, Ordering::Relaxed);
    Ok(())
}

/// `OMP_NUM_THREADS` counts because joblib caps it, and not Rayon's variable, in its workers.
fn default_thread_count() -> usize {
    let requested = |variable| env::var(variable).ok()?.split(',').next()?.trim().parse().ok();
    requested("RAYON_NUM_THREADS")
        .or_else(|| requested("OMP_NUM_THREADS"))
        .or_else(|| thread::available_parallelism().ok())
        .map_or(1, NonZero::get)
        .min(MAX_THREADS)
}

/// This process's pool; `None` if one thread is wanted or the system grants no more.
pub(super) fn current() -> Option<Arc<ThreadPool>> {
    let threads = thread_count();
    if threads == 1 {
        return None;
    }
    let mut pool = own_slot().pool.lock().unwrap_or_else(PoisonError::into_inner);
    if pool.as_ref().is_none_or(|pool| pool.current_num_threads() != threads) {
        let builder = ThreadPoolBuilder::new().thread_name(|index| format!("leastwise-{index}"));
        *pool = builder.num_threads(threads).build().ok().map(Arc::new);
    }
    pool.clone()
}

fn own_slot() -> &'static Slot {
    let process = process::id();
    // SAFETY: `SLOT` is null or points to a leaked box, which is never freed or mutably borrowed.
    match unsafe { SLOT.load(Ordering::Acquire).as_ref() } {
        Some(slot) if slot.process == process => slot,
        _ => {
            // Threads that race here each get a working slot, and the last one stays.
            let slot: &Slot = Box::leak(Box::new(Slot { process, pool: Mutex::new(None) }));
            SLOT.store(ptr::from_ref(slot).cast_mut(), Ordering::Release);
            slot
        }
    }
}
