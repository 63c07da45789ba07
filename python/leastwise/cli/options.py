"""Options that several commands share."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from pathlib import Path

import click

from leastwise.cli.output import Failure

INPUT_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT_FILE = click.Path(dir_okay=False, writable=True, path_type=Path)

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, not a table.")
output_option = click.option("--output", type=OUTPUT_FILE, help="Also write the results as CSV.")
plot_option = click.option("--plot", type=OUTPUT_FILE, help="Save a picture (PNG, SVG or PDF).")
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
    with Client(scheduler, set_as_default=False) as client:
        yield client.get_executor(pure=False)
