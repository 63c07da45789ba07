"""What commands print, how they fail, and what they must not write over."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import click
import numpy as np

from leastwise.io.results import Row, column_names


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
    flat: dict[str, Any] = {}
    for name, value in row.items():
        if isinstance(value, np.ndarray):
            names = _entry_names(name, tuple((parts or {}).get(name, "xyz")), value.shape)
            flat.update(zip(names, value.ravel().tolist(), strict=True))
        elif isinstance(value, float | int | str):
            flat[name] = value
        elif isinstance(value, Mapping):
            flat |= {f"{name}[{key}]": entry for key, entry in value.items()}
        else:
            flat[name] = "; ".join(value) if isinstance(value, list | tuple) else value
    return flat


@cache
def _entry_names(name: str, axes: tuple[str, ...], shape: tuple[int, ...]) -> list[str]:
    suffixes = ("".join(axes[axis] for axis in index) for index in np.ndindex(shape))
    return [f"{name}_{suffix}".removesuffix("_") for suffix in suffixes]


def print_table(rows: Sequence[Row]) -> None:
    """Print rows of scalars in aligned columns, numbers to the right."""
    columns, widths = [], []
    for name in column_names(rows):
        values = [row.get(name) for row in rows]
        columns.append(list(map(_readable, [name, *values])))
        width = max(map(len, columns[-1]))
        widths.append(-width if any(isinstance(value, str) for value in values) else width)
    click.echo("\n".join(_aligned(cells, widths) for cells in zip(*columns, strict=True)))


def streamed_table(widths: Mapping[str, int], echo: Callable[[str], None]) -> Callable[[Row], None]:
    """Print a heading, and give a function that prints a row. A negative width aligns left."""
    room = [
        min(width, -len(name)) if width < 0 else max(width, len(name))
        for name, width in widths.items()
    ]

    def write(row: Row) -> None:
        echo(_aligned([_readable(row.get(name)) for name in widths], room))

    write({name: name for name in widths})
    return write


def _aligned(cells: Sequence[str], widths: Sequence[int]) -> str:
    pairs = zip(cells, widths, strict=True)
    padded = (cell.ljust(-width) if width < 0 else cell.rjust(width) for cell, width in pairs)
    return "  ".join(padded).rstrip()


def _readable(value: object) -> str:
    if value is None or value != value:
        return "-"
    if isinstance(value, float):
        return f"{value:.7g}"
    # A name from a file must not be able to move the cursor.
    text = str(value)
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
