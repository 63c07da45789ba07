"""Results as CSV and JSON."""

import codecs
import csv
import io
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TextIO, TypeAlias

import msgspec
import numpy as np

from leastwise._types import FloatArray
from leastwise.io.replacing import naming, replace_file
from leastwise.io.text import UNDECODED

Row: TypeAlias = Mapping[str, Any]

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_BLOCK = 256
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")


class NumberRows(Sequence[Row]):
    """Rows that are held as one array of numbers, which is far quicker to write."""

    def __init__(self, names: Sequence[str], values: FloatArray) -> None:
        self.names, self.values = names, values

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, index: Any) -> Any:
        return dict(zip(self.names, self.values[index].tolist(), strict=True))


def legible_name(name: str) -> str:
    r"""Spell the bytes of a file's name that are no text as ``\xc1``, so that names stay apart."""
    return UNDECODED.sub(lambda byte: f"\\x{ord(byte[0]) & 255:x}", name)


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


def column_names(rows: Sequence[Row]) -> Sequence[str]:
    """Return every name that some row has, in the order of first use."""
    if isinstance(rows, NumberRows):
        return rows.names
    return list(dict.fromkeys(name for row in rows for name in row))


def write_csv(path: Path, rows: Sequence[Row]) -> None:
    """Write rows of scalars, and replace an older file only with all of them."""
    columns = column_names(rows)
    if isinstance(rows, NumberRows) and np.isfinite(rows.values).all():
        blocks = (rows.values[at : at + _BLOCK].tolist() for at in range(0, len(rows), _BLOCK))
        # A JSON array of arrays is CSV but for its brackets.
        lines = (msgspec.json.encode(block)[2:-2].replace(b"],[", b"\r\n") for block in blocks)
        text = _lines([columns]) + b"\r\n".join([*lines, b""])
    else:
        text = _lines([columns, *([row.get(column) for column in columns] for row in rows)])
    replace_file(path, text if text.isascii() else codecs.BOM_UTF8 + text)


@contextmanager
def csv_rows(path: Path, columns: Sequence[str], keep: int = 0) -> Iterator[Callable[[Row], None]]:
    """Give a function that writes a row of scalars at once, so that it survives an interruption.

    The rows follow the first `keep` bytes of the file, as `written_rows` counts them.
    """
    with ExitStack() as stack:
        with naming(path):
            if keep:
                os.truncate(path, keep)
            stream = stack.enter_context(path.open("ab" if keep else "wb", buffering=0))
        lacks_mark = path.is_file()

        def write(cells: Iterable[object]) -> None:
            nonlocal stream, lacks_mark
            line = _lines([cells])
            with naming(path):
                # Excel needs the mark for all but ASCII, which other programs read better without.
                if lacks_mark and not line.isascii():
                    stream.close()
                    so_far = path.read_bytes().removeprefix(codecs.BOM_UTF8)
                    replace_file(path, codecs.BOM_UTF8 + so_far)
                    stream, lacks_mark = stack.enter_context(path.open("ab", buffering=0)), False
                while line:
                    line = line[stream.write(line) :]

        if not keep:
            write(columns)
        yield lambda row: write(map(row.get, columns))


def _lines(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, cells) for cells in rows)
    return text.getvalue().encode(errors="backslashreplace")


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
        # A spreadsheet would otherwise run it.
        return value if _NUMBER.fullmatch(value) else f"'{value}"
    return None if value != value else value
