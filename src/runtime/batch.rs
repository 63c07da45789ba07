//! The one parallel map.

use std::sync::mpsc::{self, RecvTimeoutError};

use rayon::prelude::*;

use super::cancel::{Job, POLL_INTERVAL, checkpoint};
use super::pool;
use crate::error::{Error, Result};

/// Applies `work` to every item on all threads, and returns the results in order.
///
/// The error, if any, is that of the first item to fail in input order. Calls may nest. Waking the
/// pool costs tens of microseconds, so give small jobs as one item, and tiny items in blocks.
pub fn parallel_map<Item: Send, Output: Send>(
    items: impl IntoIterator<Item = Item>,
    work: impl Fn(Item) -> Result<Output> + Sync,
) -> Result<Vec<Output>> {
    let items: Vec<Item> = items.into_iter().collect();
    let checked = |item| checkpoint().and_then(|()| work(item));
    let Some(pool) = (items.len() > 1).then(pool::current).flatten() else {
        return items.into_iter().map(checked).collect();
    };

    let job = Job::for_workers();
    let map = || -> Result<Vec<Output>> {
        let items = items.into_par_iter().with_max_len(1);
        let results: Vec<_> = items.map(|item| job.clone().run(|| checked(item))).collect();
        results.into_iter().collect()
    };
    if rayon::current_thread_index().is_some() {
        return map();
    }
    pool.in_place_scope(|scope| {
        let (sender, receiver) = mpsc::sync_channel(1);
        scope.spawn(move |_| drop(sender.send(map())));
        loop {
            match receiver.recv_timeout(POLL_INTERVAL) {
                Ok(results) => return results,
                // Polling raises the flag; the workers then report the cancellation themselves.
                Err(RecvTimeoutError::Timeout) => drop(checkpoint()),
                // A worker panicked, and the scope passes that on as it closes.
                Err(RecvTimeoutError::Disconnected) => return Err(Error::Cancelled),
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::cancellable;

    #[test]
    fn nested_maps_keep_their_order() {
        let table = parallel_map(0..9, |row| parallel_map(0..9, |column| Ok(9 * row + column)));
        assert_eq!(table.unwrap().concat(), (0..81).collect::<Vec<_>>());
    }

    #[test]
    fn the_first_failure_in_input_order_wins() {
        let fail_from_forty = |item: u32| match item {
            ..40 => Ok(item),
            _ => Err(Error::undetermined(item.to_string())),
        };
        assert_eq!(parallel_map(0..100, fail_from_forty), Err(Error::undetermined("40")));
    }

    #[test]
    fn cancellation_reaches_endless_workers() {
        let endless = |_| -> Result<()> {
            loop {
                checkpoint()?;
            }
        };
        assert_eq!(cancellable(|| true, || parallel_map(0..4, endless)), Err(Error::Cancelled));
        assert_eq!(checkpoint(), Ok(()));
    }
}
