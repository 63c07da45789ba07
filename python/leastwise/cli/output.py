"""What commands print and write: a table for people, JSON for programs, CSV and pictures."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import numpy as np

from leastwise.io.results import Row, csv_rows

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Failure(click.ClickException):
    """Something could not be read or measured."""

    exit_code = 2


def protect_inputs(outputs: Iterable[Path | None], inputs: Iterable[Path]) -> None:
    """Refuse to write a result over a file that the command reads, or over another result."""
    wanted = [path.resolve() for path in outputs if path is not None]
    if len(set(wanted)) < len(wanted):
        raise Failure("two outputs have the same file name")
    if any(path.suffix.lower() in (".xlsx", ".xls") for path in wanted):
        raise Failure("results are written as CSV, not as a workbook: name the file .csv")
    existing = [path for path in wanted if path.exists()]
    for source in inputs if existing else ():
        if source.exists() and any(map(source.samefile, existing)):
            raise Failure(f"{source} is an input, and would be overwritten")


def flatten(row: Row, parts: Mapping[str, Sequence[str]] | None = None) -> dict[str, Any]:
    """Make every value a scalar.

    An array's entries get columns such as ``stiffness_xy``, unless `parts` names them otherwise. A
    mapping's get columns such as ``fractions[sand]``. A list of texts is joined.
    """
    flat = {}
    for name, value in row.items():
        if isinstance(value, np.ndarray):
            axes = (parts or {}).get(name, "xyz")
            for index in np.ndindex(value.shape):
                suffix = "".join(axes[axis] for axis in index)
                flat[f"{name}_{suffix}".removesuffix("_")] = value[index].item()
        elif isinstance(value, Mapping):
            flat |= {f"{name}[{key}]": entry for key, entry in value.items()}
        else:
            flat[name] = "; ".join(value) if isinstance(value, list | tuple) else value
    return flat


def print_table(rows: Sequence[Row]) -> None:
    """Print rows of scalars in aligned columns, numbers to the right."""
    widths = {}
    for name in _column_names(rows):
        values = [row.get(name) for row in rows]
        width = max(len(_readable(value)) for value in [name, *values])
        widths[name] = -width if any(isinstance(value, str) for value in values) else width
    write = streamed_table(widths)
    for row in rows:
        write(row)


def streamed_table(
    widths: Mapping[str, int], echo: Callable[[str], None] = click.echo
) -> Callable[[Row], None]:
    """Print a heading, and give a function that prints a row. A negative width aligns left."""

    def write(row: Row) -> None:
        cells = []
        for name, width in widths.items():
            align = str.ljust if width < 0 else str.rjust
            cells.append(align(_readable(row.get(name)), max(abs(width), len(name))))
        echo("  ".join(cells).rstrip())

    write({name: name for name in widths})
    return write


def write_csv(path: Path, rows: Sequence[Row]) -> None:
    """Write rows of scalars."""
    with csv_rows(path, _column_names(rows)) as write:
        for row in rows:
            write(row)


@contextmanager
def picture(path: Path, size: tuple[float, float] = (7.0, 5.0)) -> Iterator["Figure"]:
    """Give a figure of `size` inches that needs no display, and save it to `path` afterwards."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=size, dpi=130, layout="constrained")
    yield figure
    figure.savefig(path)


def _column_names(rows: Sequence[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def _readable(value: object) -> str:
    if value is None or value != value:
        return "-"
    if isinstance(value, float):
        return f"{value:.7g}"
    # A name from a file must not be able to move the cursor.
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(value))
