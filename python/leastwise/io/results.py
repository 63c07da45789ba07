"""Results as CSV and JSON."""

import csv
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO, TypeAlias

import msgspec

Row: TypeAlias = Mapping[str, Any]

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def to_json(value: object) -> str:
    """Encode results, NumPy values among them. NaN and infinity become ``null``."""
    return msgspec.json.encode(value, enc_hook=lambda array: array.tolist()).decode()


@contextmanager
def json_rows(stream: TextIO) -> Iterator[Callable[[Row], None]]:
    """Give a function that writes a row at once. The array is closed even on an interruption."""
    separator = "\n"

    def write(row: Row) -> None:
        nonlocal separator
        print(separator + to_json(row), end="", file=stream, flush=True)
        separator = ",\n"

    stream.write("[")
    try:
        yield write
    finally:
        print("\n]", file=stream, flush=True)


@contextmanager
def csv_rows(path: Path, columns: Sequence[str]) -> Iterator[Callable[[Row], None]]:
    """Give a function that writes a row of scalars at once, so that it survives an interruption."""
    with path.open("w", newline="", encoding="utf-8") as stream:
        writer = csv.writer(stream)
        writer.writerow(map(_cell, columns))

        def write(row: Row) -> None:
            writer.writerow(_cell(row.get(column)) for column in columns)
            stream.flush()

        yield write


def _cell(value: object) -> object:
    if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS):
        return f"'{value}"  # A spreadsheet would otherwise run it.
    return None if value != value else value
