"""Results as CSV and JSON."""

import csv
import os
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
def csv_rows(path: Path, columns: Sequence[str], keep: int = 0) -> Iterator[Callable[[Row], None]]:
    """Give a function that writes a row of scalars at once, so that it survives an interruption.

    The rows follow the first `keep` bytes of the file, as `written_rows` counts them.
    """
    if keep:
        os.truncate(path, keep)
    with path.open("a" if keep else "w", newline="", encoding="utf-8") as stream:
        writer = csv.writer(stream)
        if not keep:
            writer.writerow(map(_cell, columns))
            stream.flush()

        def write(row: Row) -> None:
            writer.writerow(_cell(row.get(column)) for column in columns)
            stream.flush()

        yield write


def written_rows(path: Path, columns: Sequence[str]) -> Iterator[tuple[dict[str, str], int]]:
    """Yield the rows that `csv_rows` wrote, each with the offset at which it ends.

    A last row that an interruption cut short is left out.
    """
    with path.open("rb") as stream:
        reader = csv.reader((line.decode("utf-8-sig", "replace") for line in stream), strict=True)
        rows = (list(map(uncell, cells)) for cells in reader if any(map(str.strip, cells)))
        try:
            if (header := next(rows, None)) not in (None, list(map(uncell, columns))):
                raise ValueError(f"{path} has the columns {header}, not {list(columns)}")
            for cells in rows:
                stream.seek(-1, os.SEEK_CUR)
                if stream.read(1) != b"\n":
                    return
                if len(cells) != len(columns):
                    raise csv.Error(f"{len(cells)} cells, not {len(columns)}")
                yield dict(zip(columns, cells, strict=True)), stream.tell()
        except csv.Error as error:
            if str(error) != "unexpected end of data":  # Cut short inside quotes.
                raise ValueError(f"{path}, line {reader.line_num}: {error}") from None


def uncell(text: str) -> str:
    """Take off the apostrophe that keeps a spreadsheet from running `text`."""
    return text[1:] if _cell(text[1:]) == text else text


def _cell(value: object) -> object:
    if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS):
        return f"'{value}"  # A spreadsheet would otherwise run it.
    return None if value != value else value
