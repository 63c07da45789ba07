"""Long lists of independent jobs, on this machine's threads or on any executor."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from functools import cache
from threading import RLock
from typing import Any, TypeVar

from leastwise._core import get_num_threads

Item = TypeVar("Item")
Result = TypeVar("Result")

# An executor does not tell its size, so keep enough in flight for a large cluster.
_CLUSTER_BACKLOG = 512


def map_in_order(
    work: Callable[[Item], Result], items: Iterable[Item], executor: Executor | None = None
) -> Iterator[Result]:
    """Yield ``work(item)`` in order, with a bounded number of jobs in flight.

    Without an executor the jobs run on threads, so `work` should release the interpreter lock.
    """
    if executor is not None:
        yield from _submit_ahead(work, items, executor, _CLUSTER_BACKLOG)
    elif (threads := get_num_threads()) == 1:
        yield from map(work, items)
    else:
        with ThreadPoolExecutor(threads) as pool:
            yield from _submit_ahead(work, items, pool, 4 * threads)


def _submit_ahead(
    work: Callable[[Item], Result], items: Iterable[Item], executor: Executor, backlog: int
) -> Iterator[Result]:
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(executor.submit(work, item))
            while pending and (len(pending) >= backlog or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def is_watched() -> bool:
    """Tell whether standard error is a terminal, where progress is shown."""
    return sys.stderr is not None and sys.stderr.isatty()


def with_progress(items: Iterable[Item], *, total: int, unit: str) -> Iterable[Item]:
    """Show a bar on a terminal's standard error once the work has taken half a second."""
    if not is_watched():
        return items  # Even a disabled bar takes a lock, which a forked child could inherit held.
    bar: Iterable[Item] = _bar()(items, total=total, unit=unit, delay=0.5, leave=False)
    return bar


def print_above_progress(line: str) -> None:
    """Print a line at once, for whoever waits at the end of a pipe."""
    (_bar().write if is_watched() else print)(line)
    sys.stdout.flush()


@cache
def _bar() -> Any:
    from tqdm import tqdm

    # tqdm's own lock comes from multiprocessing, whose start method it would thereby fix.
    return type("Bar", (tqdm,), {"_lock": RLock()})
