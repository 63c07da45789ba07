"""The one table reader: CSV, text and workbooks, as people really save them.

A table is first a grid of text under its header. `Table.numbers` then reads the cells that a
command needs, with one decimal mark for all of them: no row is dropped and no value is guessed.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import dropwhile, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from leastwise._types import FilePath, FloatArray
from leastwise.io._grids import NumberedRow, find_delimiter, text_rows, workbook_rows
from leastwise.io._layout import SAMPLE_ROWS, bare_name, filled, find_header, gather
from leastwise.io._numerals import grouping_doubt, looks_numeric, read_number, read_numbers
from leastwise.io._plain import SUMMARY, PlainText
from leastwise.io.text import read_text

MAX_FILE_BYTES = 2**29

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_SUMMARY_ROWS = 8


@dataclass(frozen=True)
class Table:
    """The cells of a table, as text."""

    path: Path
    header: list[str] | None
    """The column names, if the file has any."""
    width: int
    decimal_mark: str | None
    """The decimal mark that the file's delimiter implies, if it does."""
    _rows: Callable[[], Iterator[NumberedRow]]
    _plain: PlainText | None

    @cached_property
    def _cells(self) -> tuple[list[str], list[int]]:
        return gather(self.path, self._rows(), self.width)

    @cached_property
    def _first_cells(self) -> list[str]:
        return gather(self.path, islice(self._rows(), SAMPLE_ROWS), self.width)[0]

    @cached_property
    def columns(self) -> list[Sequence[str]]:
        """The cells under the header."""
        return [self._cells[0][column :: self.width] for column in range(self.width)]

    @property
    def lines(self) -> Sequence[int]:
        """The line in the file of each row."""
        return self._cells[1]

    def find(self, name: str) -> int | None:
        """Return the column called `name`, whatever its case or unit: ``X pos (mm)`` is ``x``."""
        names = self.header or []
        spellings = (lambda known: [known.casefold()], lambda known: [bare_name(known)], _words)
        for spell in spellings:
            matches = [
                index for index, known in enumerate(names) if name.casefold() in spell(known)
            ]
            if len(matches) > 1:
                found = " and ".join(repr(names[index]) for index in matches)
                raise ValueError(f"{self.path} has more than one column {name!r}: {found}")
            if matches:
                return matches[0]
        return None

    def holds_numbers(self, column: int) -> bool:
        """Tell whether most of a column's first cells look like numbers."""
        cells = self._first_cells[column :: self.width]
        return 2 * sum(map(looks_numeric, cells)) > len(cells)

    def numbers(
        self, columns: Sequence[int], other: Callable[[str], str] | None = None
    ) -> FloatArray:
        """Read columns as an array of shape (rows, columns).

        A cell that is no finite number is an error. With `other`, each cell first passes through
        that function, which may turn such text as ``<0.05`` into a number, or into ``nan``.
        """
        cells = [self.columns[column] for column in columns]
        if other is not None:
            cells = [[other(cell.strip()) for cell in column] for column in cells]
        mark = self._choose_decimal_mark(cells, columns)
        values = np.column_stack([read_numbers(column, mark) for column in cells])
        for row, index in np.argwhere(~np.isfinite(values)):
            if other is None or cells[index][row] != "nan":
                cell = self.columns[columns[index]][row].strip()
                problem = f"{cell!r} is not a finite number" if cell else "the cell is empty"
                raise ValueError(f"{self.place(row, columns[index])}: {problem}")
        return values

    def labelled_numbers(
        self, columns: Sequence[int], label: int | None
    ) -> tuple[FloatArray, NDArray[np.object_] | None]:
        """Read `numbers`, and the text of the column `label`. A plain file takes a quick path."""
        if self._plain and (quick := self._plain.read(self.width, columns, label)):
            return quick
        for row in range(len(self.lines))[-_SUMMARY_ROWS:]:
            for column in set(range(self.width)) - {label}:
                if SUMMARY.fullmatch(self.columns[column][row].strip()):
                    raise ValueError(f"{self.place(row, column)}: a summary is no data: remove it")
        return self.numbers(columns), None if label is None else np.array(
            self.columns[label], object
        )

    def select(self, is_kept: NDArray[np.bool_]) -> "Table":
        """Return the table with only these rows."""
        lines = set(np.compress(is_kept, self.lines).tolist())
        return replace(self, _rows=lambda: (r for r in self._rows() if r[0] in lines), _plain=None)

    def place(self, row: int, column: int) -> str:
        """Name a cell for a message."""
        name = repr(self.header[column]) if self.header else column + 1
        return f"{self.path}, line {self.lines[row]}, column {name}"

    def _choose_decimal_mark(self, cells: list[Sequence[str]], columns: Sequence[int]) -> str:
        """Find the mark under which the first telling cell is a number.

        Only a cell such as 1,234 is one under both. A point is then taken as the decimal mark, as
        every program writes it, and so is a comma between semicolons.
        """
        text = "\n".join("\n".join(column) for column in cells)
        if "," not in text:
            if self.decimal_mark == "," and (doubt := grouping_doubt(text)):
                raise ValueError(
                    f"{self.path}: {doubt!r} is ambiguous, as its point may mark decimals or "
                    "thousands: save the file without thousands separators, or with commas"
                )
            return "."
        first_doubt = None
        for column, texts in zip(columns, cells, strict=True):
            for row, cell in enumerate(texts):
                marks = [mark for mark in ".," if not np.isnan(read_number(cell, mark))]
                if len(marks) == 1:
                    return marks[0]
                if marks and "," in cell:
                    first_doubt = first_doubt or f"{self.place(row, column)}: {cell.strip()!r}"
        if first_doubt and self.decimal_mark is None:
            raise ValueError(
                f"{first_doubt} is ambiguous, as its comma may mark decimals or thousands: "
                "save the file with decimal points, or with semicolons between the columns"
            )
        return self.decimal_mark or "."


def number_names(names: Sequence[str], key: Callable[[str], str]) -> tuple[list[str], np.ndarray]:
    """Return the first name with each distinct key, and the place of every name among those."""
    places: dict[str, int] = {}
    place_of = {name: places.setdefault(key(name), len(places)) for name in dict.fromkeys(names)}
    numbers = np.array([place_of[name] for name in names])
    return [names[first] for first in np.unique(numbers, return_index=True)[1]], numbers


def _words(name: str) -> list[str]:
    return re.split(r"[\W_]+", bare_name(name))


def read_table(path: FilePath, *, names: Collection[str] = (), has_header: bool = False) -> Table:
    """Read a CSV or text file, or the one sheet of a workbook that holds numbers.

    Titles above the table, comments, empty rows and a row of units are passed over. A row that has
    one of the lower-case `names` is the header. With `has_header`, so is the first full row of a
    table that shows no header, since its names may be numbers.
    """
    path = Path(path)
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"{path} is larger than the limit of {MAX_FILE_BYTES // 2**20} MiB")
    rows: Callable[[], Iterator[NumberedRow]]
    if path.suffix.lower() in _WORKBOOKS:
        text, delimiter, rows = "", None, list(workbook_rows(path)).__iter__
    else:
        text = read_text(path)
        delimiter = find_delimiter(text)
        rows = partial(text_rows, path, text, delimiter)

    top = list(islice(filled(rows()), SAMPLE_ROWS))
    if not any(looks_numeric(cell) for _, row in top for cell in row):
        raise ValueError(f"{path} holds no table of numbers")
    header, start, width = find_header([row for _, row in top], names, has_header, delimiter)
    if start == len(top):
        raise ValueError(f"{path} has no rows under its header")
    skipped = top[start - 1][0] if start else 0
    plain = PlainText(text, delimiter, skipped) if delimiter else None

    def data() -> Iterator[NumberedRow]:
        return dropwhile(lambda numbered: numbered[0] <= skipped, rows())

    return Table(path, header, width, "," if delimiter == ";" else None, data, plain)
