//! Cooperative cancellation.
//!
//! Python sees Ctrl-C on its calling thread only. That thread therefore polls, and raises a flag
//! that its workers share. Long loops call [`checkpoint`] and need to know nothing else.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::error::{Error, Result};

/// Long enough that polling is free, short enough that a person sees no delay.
pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(40);

thread_local! {
    static CURRENT: RefCell<Job> = RefCell::default();
}

/// What a thread knows of the call that it is working for.
#[derive(Clone, Default)]
pub(super) struct Job {
    cancelled: Option<Arc<AtomicBool>>,
    poll: Option<Poll>,
}

#[derive(Clone, Copy)]
struct Poll {
    should_stop: fn() -> bool,
    due: Instant,
}

impl Job {
    /// The current job as a worker sees it: with the flag, without the duty to poll.
    pub(super) fn for_workers() -> Self {
        CURRENT.with_borrow(|job| Self { cancelled: job.cancelled.clone(), poll: None })
    }

    /// Runs `work` as part of this job.
    pub(super) fn run<T>(self, work: impl FnOnce() -> T) -> T {
        struct Restore(Job);
        impl Drop for Restore {
            fn drop(&mut self) {
                CURRENT.set(std::mem::take(&mut self.0));
            }
        }
        let _outer = Restore(CURRENT.replace(self));
        work()
    }

    fn is_cancelled(&self) -> bool {
        self.cancelled.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed))
    }
}

/// Runs `work`, whose checkpoints fail once `should_stop` has returned true on this thread.
pub fn cancellable<T>(should_stop: fn() -> bool, work: impl FnOnce() -> T) -> T {
    let poll = Poll { should_stop, due: Instant::now() + POLL_INTERVAL };
    Job { cancelled: Some(Arc::default()), poll: Some(poll) }.run(work)
}

/// Fails if the call has been cancelled. It costs about as much as reading the clock.
pub fn checkpoint() -> Result<()> {
    let (cancelled, poll) = CURRENT.with_borrow(|job| (job.is_cancelled(), job.poll));
    if cancelled {
        return Err(Error::Cancelled);
    }
    let Some(poll) = poll.filter(|poll| Instant::now() >= poll.due) else { return Ok(()) };
    // No borrow is held here: a signal handler may call back into this crate.
    let stop = (poll.should_stop)();
    CURRENT.with_borrow_mut(|job| {
        job.poll = Some(Poll { due: Instant::now() + POLL_INTERVAL, ..poll });
        if let Some(flag) = &job.cancelled {
            flag.store(stop, Ordering::Relaxed);
        }
    });
    if stop { Err(Error::Cancelled) } else { Ok(()) }
}
