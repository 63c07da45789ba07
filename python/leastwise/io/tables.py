"""The one table reader: CSV, text and workbooks, as people really save them.

A table is first a grid of text under its header. `Table.numbers` then reads the cells that a
command needs, with one decimal mark for all of them: no row is dropped and no value is guessed.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np

from leastwise._types import FilePath, FloatArray
from leastwise.io._grids import NumberedRow, find_delimiter, text_rows, workbook_rows
from leastwise.io._numerals import looks_numeric, read_number, read_numbers
from leastwise.io.text import read_text

MAX_FILE_BYTES = 2**29

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_SAMPLE_ROWS = 200
_UNIT = r"[mcnuµμ]?m|in|inch|px|pixels?|%|[pnuµμm]?g/k?[gl]"
_UNIT_CELL = re.compile(rf"|-|[(\[].*[)\]]|{_UNIT}", re.I)
_UNIT_SUFFIX = re.compile(rf"\s*[(\[].*[)\]]$|[\s_/]+({_UNIT})$", re.I)


@dataclass(frozen=True)
class Table:
    """The cells of a table, as text."""

    path: Path
    header: list[str] | None
    """The column names, if the file has any."""
    columns: list[Sequence[str]]
    lines: Sequence[int]
    """The line in the file of each row."""
    decimal_mark: str | None
    """The decimal mark that the file's delimiter implies, if it does."""

    def find(self, name: str) -> int | None:
        """Return the column called `name`, whatever its case or unit: ``X (mm)`` is ``x``."""
        names = self.header or []
        for key in (str.casefold, _bare_name):
            matches = [index for index, known in enumerate(names) if key(known) == name.casefold()]
            if len(matches) > 1:
                found = " and ".join(repr(names[index]) for index in matches)
                raise ValueError(f"{self.path} has more than one column {name!r}: {found}")
            if matches:
                return matches[0]
        return None

    def holds_numbers(self, column: int) -> bool:
        """Tell whether most of a column's first cells look like numbers."""
        cells = self.columns[column][:_SAMPLE_ROWS]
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

    def place(self, row: int, column: int) -> str:
        """Name a cell for a message."""
        name = repr(self.header[column]) if self.header else column + 1
        return f"{self.path}, line {self.lines[row]}, column {name}"

    def _choose_decimal_mark(self, cells: list[Sequence[str]], columns: Sequence[int]) -> str:
        """Find the mark under which the first telling cell is a number.

        Only a cell such as 1,234 is one under both. A point is then taken as the decimal mark, as
        every program writes it, and so is a comma between semicolons.
        """
        if not any("," in "".join(column) for column in cells):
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


def read_table(path: FilePath, *, names: Collection[str] = (), has_header: bool = False) -> Table:
    """Read a CSV or text file, or the one sheet of a workbook that holds numbers.

    Titles above the table, comments, empty rows and a row of units are passed over. A row that has
    one of the lower-case `names` is the header. With `has_header`, so is the first full row of a
    table that shows no header, since its names may be numbers.
    """
    path = Path(path)
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"{path} is larger than the limit of {MAX_FILE_BYTES // 2**20} MiB")
    if path.suffix.lower() in _WORKBOOKS:
        delimiter, rows = None, workbook_rows(path)
    else:
        lines = read_text(path).replace("\r\n", "\n").replace("\r", "\n").split("\n")
        delimiter = find_delimiter(lines)
        rows = text_rows(path, lines, delimiter)

    top = list(islice(_filled(rows), _SAMPLE_ROWS))
    if not any(looks_numeric(cell) for _, row in top for cell in row):
        raise ValueError(f"{path} holds no table of numbers")
    header, start, width = _find_header([row for _, row in top], names, has_header, delimiter)
    cells, line_numbers = _gather(path, chain(top[start:], rows), width)
    if not line_numbers:
        raise ValueError(f"{path} has no rows under its header")
    columns: list[Sequence[str]] = [cells[column::width] for column in range(width)]
    return Table(path, header, columns, line_numbers, "," if delimiter == ";" else None)


def _bare_name(name: str) -> str:
    return _UNIT_SUFFIX.sub("", name).casefold()


def _filled(rows: Iterator[NumberedRow]) -> Iterator[NumberedRow]:
    """Yield the rows that hold anything, without blanks around their cells or at their end."""
    for line, row in rows:
        cells = [cell.strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield line, cells


def _is_comment(row: list[str]) -> bool:
    return row[0] == "#" or row[0].startswith("# ")


def _find_header(
    rows: list[list[str]], names: Collection[str], has_header: bool, delimiter: str | None
) -> tuple[list[str] | None, int, int]:
    """Return the header, the index of the first row of data, and the number of columns."""
    # The lower half of the sample shows what data look like.
    with_numbers = [row for row in rows if any(map(looks_numeric, row))]
    body = with_numbers[len(with_numbers) // 2 :]
    width = Counter(map(len, body)).most_common(1)[0][0]
    tally = Counter(i for row in body for i, cell in enumerate(row) if looks_numeric(cell))
    numeric = [column for column, count in tally.items() if 2 * count > len(body)] or list(tally)

    def numbers_in(row: list[str]) -> int:
        cells = [] if _is_comment(row) else row
        return sum(column < len(cells) and looks_numeric(cells[column]) for column in numeric)

    first_data = max(range(len(rows)), key=lambda index: numbers_in(rows[index]))
    candidates = {
        index: _column_names(row, delimiter)
        for index, row in enumerate(rows[:first_data])
        if 2 * numbers_in(row) < len(numeric)
    }
    named = [i for i, row in candidates.items() if any(_bare_name(cell) in names for cell in row)]
    fitting = [
        index
        for index, row in candidates.items()
        if (len(row) == width or (len(row) > width and delimiter != " "))
        and not all(map(_UNIT_CELL.fullmatch, row))
    ]
    if found := [index for index in fitting if index in named] or named or fitting:
        index, header = found[-1], candidates[found[-1]]
        units = all(map(_UNIT_CELL.fullmatch, rows[index + 1]))
        return header, index + 1 + units, len(header)
    if has_header:
        index = next(index for index, row in enumerate(rows) if len(row) >= width)
        return rows[index], index + 1, len(rows[index])
    # A lone whole number above the table is a count of its rows.
    is_data = (numbers_in(row) > (len(row) == 1 < width and row[0].isdigit()) for row in rows)
    return None, next(index for index, data in enumerate(is_data) if data), width


def _column_names(row: list[str], delimiter: str | None) -> list[str]:
    if _is_comment(row):  # As numpy.savetxt writes a header.
        row = [row[0][2:], *row[1:]] if row[0] != "#" or delimiter != " " else row[1:]
    if delimiter == " ":  # The space in "x (mm)" divides no columns.
        row = [cell for cell in row if not _UNIT_CELL.fullmatch(cell)]
    return row


def _gather(path: Path, rows: Iterator[NumberedRow], width: int) -> tuple[list[str], list[int]]:
    """Return the cells of the data in one list, `width` to a row, and the line of each row."""
    cells: list[str] = []
    lines = []
    for line, row in rows:
        if len(row) != width or row[0] < "$":  # Blank cells and comments sort before digits.
            if not "".join(row).strip() or _is_comment(row):
                continue
            if "".join(row[width:]).strip():
                raise ValueError(
                    f"{path}, line {line} has {len(row)} cells where the table has {width} columns"
                )
            row = (row + [""] * width)[:width]
        cells += row
        lines.append(line)
    return cells, lines
