"""The one table reader: CSV, text and workbooks, as people really save them.

A table is first a grid of text under its header. `Table.numbers` then reads the cells that a
command needs, with one decimal mark for all of them: no row is dropped and no value is guessed.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import dropwhile, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leastwise._core.files import read_plain
from leastwise._types import FloatArray
from leastwise.io import _workbooks
from leastwise.io._grids import NumberedRow, find_delimiter, lines_of, text_rows
from leastwise.io._layout import (
    SAMPLE_ROWS,
    Layout,
    bare_name,
    filled,
    find_layout,
    gather,
    unit_of,
)
from leastwise.io._numerals import (
    StoredNumber,
    grouping_doubt,
    looks_numeric,
    read_number,
    read_numbers,
)
from leastwise.io.text import is_legible, read_text

MAX_FILE_BYTES = 2**29


class Source(NamedTuple):
    """A file, and what the user has said of it."""

    path: Path
    encoding: str | None = None
    sheet: str | None = None


@dataclass(frozen=True)
class Table:
    """The cells of a table, as text."""

    path: Path
    _layout: Layout
    _delimiter: str | None
    """None in a workbook."""
    _rows: Callable[[], Iterator[NumberedRow]]
    _plain: tuple[str, int] | None
    """For the quick path: the text, and the number of lines above the data."""

    @property
    def header(self) -> list[str] | None:
        """The column names, if the file has any."""
        return self._layout.header

    @property
    def width(self) -> int:
        """The number of columns."""
        return self._layout.width

    @cached_property
    def _cells(self) -> tuple[list[str], list[int]]:
        return gather(self.path, self._rows(), self._layout, is_sheet=not self._delimiter)

    @cached_property
    def _first_cells(self) -> list[str]:
        rows = islice(self._rows(), SAMPLE_ROWS)
        return gather(self.path, rows, self._layout, is_sheet=not self._delimiter)[0]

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
                found = " and ".join(self.quoted(names[index]) for index in matches)
                raise ValueError(f"{self.path} has more than one column {name!r}: {found}")
            if matches:
                return matches[0]
        return None

    def require(self, name: str) -> int:
        """Do as `find`, or take a number from 1; or say which columns there are."""
        if (column := self.find(name)) is not None:
            return column
        if name.isdecimal() and 1 <= int(name) <= self.width:
            if self.header and not self.header[0] and int(name) == 1:
                raise ValueError(f"{self.path}: column 1 has no heading, and names the rows")
            return int(name) - 1
        if self.header is None:
            raise ValueError(
                f"{self.path} has no header: give the column's number, from 1 to {self.width}"
            )
        known = ", ".join(map(self.quoted, self.header))
        raise ValueError(f"{self.path} has no column {name!r}, only {known}")

    def unit(self, column: int) -> str | None:
        """Return the unit in a column's heading, or under it."""
        under = "".join(self._layout.units[column : column + 1]).strip("-()[] ")
        unit = (self.header and unit_of(self.header[column])) or under
        # That byte is the micro sign in every Latin code page.
        return unit.replace("\udcb5", "µ") or None

    def require_legible(self, texts: Iterable[str]) -> None:
        """Stop at a name whose encoding is not known."""
        if not all(map(is_legible, texts)):
            raise ValueError(_not_utf8(self.path))

    def quoted(self, text: str) -> str:
        """Quote a cell for a message, if it is legible."""
        self.require_legible([text])
        return repr(text)

    def labels(self, column: int) -> list[str]:
        """Read a column of names."""
        self.refuse_faults([column])
        labels = [cell.strip() for cell in self.columns[column]]
        if "" in labels:
            raise ValueError(f"{self.place(labels.index(''), column)}: the cell is empty")
        self.require_legible(set(labels))
        return labels

    def refuse_faults(self, columns: Iterable[int]) -> None:
        """Stop at a workbook's error, or at a formula without a value."""
        for column in () if self._delimiter else columns:
            for row, cell in enumerate(self.columns[column]):
                if isinstance(cell, _workbooks.Fault):
                    raise ValueError(f"{self.place(row, column)}: {cell.problem}")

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
        self.refuse_faults(columns)
        cells = [self.columns[column] for column in columns]
        if other is not None:
            cells = [
                [cell if type(cell) is StoredNumber else other(cell.strip()) for cell in column]
                for column in cells
            ]
        mark = self._choose_decimal_mark(cells, columns)
        values = np.column_stack([read_numbers(column, mark) for column in cells])
        for row, index in np.argwhere(~np.isfinite(values)):
            if other is None or cells[index][row] != "nan":
                cell = self.columns[columns[index]][row].strip()
                problem = (
                    f"{self.quoted(cell)} is not a finite number" if cell else "the cell is empty"
                )
                raise ValueError(f"{self.place(row, columns[index])}: {problem}")
        return values

    def labelled_numbers(
        self, columns: Sequence[int], label: int | None, missing: Collection[str] = ()
    ) -> tuple[FloatArray, list[tuple[int, str]]]:
        """Read `numbers`, with NaN for the lower-case texts that are `missing`.

        Also give the row at which each run of the column `label` starts, with its label.
        """
        if self._plain and self._delimiter:
            text, skipped = self._plain
            grid = text.encode(errors="surrogateescape"), skipped, ord(self._delimiter), self.width
            if quick := read_plain(*grid, columns, label, list(missing)):
                return quick[0].reshape(-1, len(columns)), quick[1]

        def blanked(cell: str) -> str:
            # The text "nan" stays an error, unless it was declared missing.
            return "nan" if cell.casefold() in missing else cell.replace("nan", "NaN")

        labels = [] if label is None else self.labels(label)
        runs = [
            (row, name) for row, name in enumerate(labels) if not row or name != labels[row - 1]
        ]
        return self.numbers(columns, blanked if missing else None), runs

    def select(self, is_kept: NDArray[np.bool_]) -> "Table":
        """Return the table with only these rows."""
        lines = set(np.compress(is_kept, self.lines).tolist())
        return replace(self, _rows=lambda: (r for r in self._rows() if r[0] in lines), _plain=None)

    def place(self, row: int, column: int) -> str:
        """Name a cell for a message."""
        heading = self.header[column] if self.header else ""
        name = repr(heading) if heading and is_legible(heading) else column + 1
        return f"{self.path}, line {self.lines[row]}, column {name}"

    def _choose_decimal_mark(self, cells: list[Sequence[str]], columns: Sequence[int]) -> str:
        """Find the mark under which the first telling cell is a number.

        Only a cell such as 1,234 is one under both. A point is then taken as the decimal mark, as
        every program writes it, and so is a comma between semicolons.
        """
        text = "\n".join("\n".join(column) for column in cells)
        if "," not in text:
            if self._delimiter == ";" and (doubt := grouping_doubt(text)):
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
        if first_doubt and self._delimiter != ";":
            raise ValueError(
                f"{first_doubt} is ambiguous, as its comma may mark decimals or thousands: "
                "save the file with decimal points, or with semicolons between the columns"
            )
        return "," if self._delimiter == ";" else "."


def number_names(names: Sequence[str], key: Callable[[str], str]) -> tuple[list[str], np.ndarray]:
    """Return the first name with each distinct key, and the place of every name among those."""
    places: dict[str, int] = {}
    place_of = {name: places.setdefault(key(name), len(places)) for name in dict.fromkeys(names)}
    numbers = np.array([place_of[name] for name in names])
    return [names[first] for first in np.unique(numbers, return_index=True)[1]], numbers


def _words(name: str) -> list[str]:
    return re.split(r"[\W_]+", bare_name(name))


def _not_utf8(path: Path) -> str:
    return f"{path} is not UTF-8: name its encoding with --encoding, such as cp1252 or gbk"


def read_table(source: Source, *, names: Collection[str] = (), has_header: bool = False) -> Table:
    """Read a CSV or text file, or a sheet of a workbook.

    Titles above the table, comments, empty rows and a row of units are passed over. A row that has
    one of the lower-case `names` is the header. With `has_header`, so is the first full row of a
    table that shows no header, since its names may be numbers.
    """
    path = source.path
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"{path} is larger than the limit of {MAX_FILE_BYTES // 2**20} MiB")
    rows: Callable[[], Iterator[NumberedRow]]
    if path.suffix.lower() in _workbooks.SUFFIXES:
        text, delimiter, rows = "", None, _workbooks.workbook_rows(path, source.sheet).__iter__
    elif source.sheet is not None:
        raise ValueError(f"{path} is not a workbook, so it has no sheet {source.sheet!r}")
    else:
        text = read_text(path, source.encoding)
        if "\0" in text:  # As in UTF-16 without its mark, where not even the numbers can be read.
            raise ValueError(_not_utf8(path))
        delimiter = find_delimiter(text)
        rows = partial(text_rows, path, text, delimiter)

    top = list(islice(filled(rows()), SAMPLE_ROWS))
    if not any(looks_numeric(cell) for _, row in top for cell in row):
        raise ValueError(
            f"{path} holds no table of numbers" if is_legible(text) else _not_utf8(path)
        )
    typed = dict(enumerate(islice(lines_of(text), top[-1][0]), 1))
    cells, lines = [row for _, row in top], [typed.get(line, "") for line, _ in top]
    layout = find_layout(cells, lines, names, delimiter, has_header=has_header)
    if (start := layout.start) == len(top):
        raise ValueError(f"{path} has no rows under its header")
    skipped = top[start - 1][0] if start else 0
    plain = (text, skipped) if delimiter else None

    def data() -> Iterator[NumberedRow]:
        return dropwhile(lambda numbered: numbered[0] <= skipped, rows())

    return Table(path, layout, delimiter, data, plain)
