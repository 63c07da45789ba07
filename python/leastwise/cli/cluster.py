"""``--scheduler``: a dask cluster that says when it waits, and fails when it is gone."""

import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from contextlib import contextmanager, suppress
from typing import Any, cast

import click

from leastwise.cli.output import Failure

# In seconds: how long a job may be silent before the cluster is asked how it is.
_PATIENCE = 2

scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Run on the dask.distributed cluster at this address."
)


@contextmanager
def executor_at(scheduler: str | None) -> Iterator[Executor | None]:
    """Give the executor of the cluster that ``--scheduler`` names, or None for this machine."""
    if scheduler is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise Failure("--scheduler needs dask: install leastwise with its [dask] extra") from None
    # A lost scheduler is reported in one line, in place of the client's tracebacks.
    for name in "distributed", "distributed.client":
        logging.getLogger(name).setLevel(logging.CRITICAL)
    with Client(scheduler, set_as_default=False) as client:
        cluster = _Cluster(client, scheduler)
        cluster.wait_for_workers()
        yield cluster


class _Cluster(Executor):
    """Stands in for dask's own executor, whose futures wait for ever once the scheduler is lost."""

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        with self.connected():
            job = self._client.submit(fn, *args, pure=False, **kwargs)
        return cast(Future[Any], _Job(job, self))

    def wait_for_workers(self) -> None:
        is_announced = False
        while not self._has_workers():
            if not is_announced:
                click.echo(f"Waiting for workers at {self._address}. Stop with Ctrl-C.", err=True)
                is_announced = True
            time.sleep(0.2)

    @contextmanager
    def connected(self) -> Iterator[None]:
        lost = Failure(f"the scheduler at {self._address} is gone")
        if self._client.status != "running":
            raise lost
        try:
            yield
        except (CancelledError, OSError):
            raise lost from None

    def _has_workers(self) -> bool:
        with self.connected():
            return bool(self._client.nthreads())


class _Job:
    """As much of a future as `map_in_order` uses."""

    def __init__(self, future: Any, cluster: _Cluster) -> None:
        self._future, self._cluster, self.done = future, cluster, future.done

    def result(self) -> Any:
        while True:
            with self._cluster.connected(), suppress(TimeoutError):
                return self._future.result(timeout=_PATIENCE)
            self._cluster.wait_for_workers()

    def cancel(self) -> None:
        self._future.release()
