"""Which rows of a grid are the header and the data, and which are titles, units or comments."""

import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from leastwise.io._grids import NumberedRow
from leastwise.io._numerals import looks_numeric

SAMPLE_ROWS = 200
"""How many rows show the layout of a table."""

# The last of the micro signs is that of Windows-1252, undecoded.
_UNIT = r"[mcnuµμ\udcb5]?m|inch|px|pixels?|%|[pnuµμ\udcb5m]?g/k?[gl]"
_UNIT_CELL = re.compile(rf"|-|[(\[][^\d.+-].*[)\]]|{_UNIT}|in", re.I)
_IN_BRACKETS = r"\s*[(\[](.*)[)\]]$"
_UNIT_SUFFIX = re.compile(rf"{_IN_BRACKETS}|[\s_/]+({_UNIT}|in)$", re.I)
# "in" is left to a name, since it may be what tells x_in from x_out.
_SURE_SUFFIX = re.compile(rf"{_IN_BRACKETS}|[\s_/]+({_UNIT})$", re.I)
# A number with something wrong about it, or a spreadsheet's error: data, and never a name.
_DAMAGED = re.compile(r"[-+(\[]?\.?\d|#[A-Z/0]+[!?]$")
# More rows of numbers than this above a header are data, not a preamble.
_MAX_PREAMBLE = 2


class Layout(NamedTuple):
    """Where a table lies among the filled rows of its file."""

    header: list[str] | None
    units: list[str]
    """The row of units under the header, or nothing."""
    start: int
    """The index of the first row of data."""
    width: int
    body: slice
    """The columns of numbers, and those that adjoin them. Others hold notes."""


def bare_name(name: str) -> str:
    """Return a column's name in lower case, without its unit."""
    return _SURE_SUFFIX.sub("", name).lstrip("#").casefold()


def unit_of(name: str) -> str | None:
    """Return the unit in a column's name, if it has one."""
    found = _UNIT_SUFFIX.search(name)
    return (found[1] or found[2]) if found else None


def filled(rows: Iterator[NumberedRow]) -> Iterator[NumberedRow]:
    """Yield the rows that hold anything, without blanks around their cells or at their end."""
    for line, row in rows:
        cells = [cell.strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield line, cells


def _is_units(row: list[str]) -> bool:
    """Tell a row of units in any language: its cells are known units, or one word repeated."""
    words = [cell for cell in row if not _UNIT_CELL.fullmatch(cell)]
    is_repeated = len(words) > 1 and len(set(words)) == 1
    return not words or (is_repeated and not (looks_numeric(words[0]) or _DAMAGED.match(words[0])))


def _is_comment(row: list[str]) -> bool:
    return row[0] == "#" or row[0].startswith("# ")


class _Pattern:
    """What the rows of data look like, judged by the lower half of a sample."""

    def __init__(self, rows: list[list[str]], delimiter: str | None) -> None:
        with_numbers = [row for row in rows if any(map(looks_numeric, row))]
        body = with_numbers[len(with_numbers) // 2 :]
        tally = Counter(i for row in body for i, cell in enumerate(row) if looks_numeric(cell))
        self.numeric = [column for column, count in tally.items() if 2 * count > len(body)] or list(
            tally
        )
        self.width = Counter(map(len, body)).most_common(1)[0][0]
        self.is_spaced = delimiter == " "
        whole = [index for index, row in enumerate(rows) if self.numeric_share(row) == 1]
        self.whole_rows = whole or [rows.index(body[0])]

    def numeric_share(self, row: list[str]) -> float:
        return sum(map(looks_numeric, self._numeric_cells(row))) / len(self.numeric)

    def may_be_data(self, row: list[str]) -> bool:
        """Tell a row of data, however damaged, from a title or a header."""
        is_sentence = self.is_spaced and len(row) != self.width and not looks_numeric(row[0])
        is_title = is_sentence or len(row) == 1 < self.width
        is_damaged = not is_title and any(map(_DAMAGED.match, self._numeric_cells(row)))
        return is_damaged or self.numeric_share(row) == 1

    def fits(self, header: list[str]) -> bool:
        # Columns that are mostly empty can make a header longer than its rows.
        is_wide_enough = len(header) == self.width or (
            len(header) > self.width and not self.is_spaced
        )
        return is_wide_enough and not _is_units(header)

    def _numeric_cells(self, row: list[str]) -> list[str]:
        return [] if _is_comment(row) else [row[i] for i in self.numeric if i < len(row)]


def find_layout(
    rows: list[list[str]],
    lines: list[str],
    names: Collection[str],
    delimiter: str | None,
    *,
    has_header: bool,
) -> Layout:
    """Find the header, if there is one, and the data under it. `lines` are the rows as typed."""
    pattern = _Pattern(rows, delimiter)
    if _has_row_names(rows, lines, names, delimiter, pattern.width):
        header, units, start = ["", *rows[0]], list[str](), 1
    else:
        rows = [_resplit(*both, names, pattern) for both in zip(rows, lines, strict=True)]
        header, units, start = _find_header(rows, pattern, names, delimiter, has_header)
    width = len(header) if header else pattern.width
    typical = rows[pattern.whole_rows[-1]]
    taken = {at for row in (header, typical) for at, cell in enumerate(row) if cell}
    first, end = min(pattern.numeric), max(pattern.numeric) + 1
    while first - 1 in taken:
        first -= 1
    while end in taken:
        end += 1
    return Layout(header or None, units, start, width, slice(first, end))


def _has_row_names(
    rows: list[list[str]],
    lines: list[str],
    names: Collection[str],
    delimiter: str | None,
    width: int,
) -> bool:
    """Tell R's layout, which gives the rows' names no heading, from a forgotten heading."""
    if len(rows[0]) + 1 != width or not rows[1:]:
        return False
    if lines[0][:1] == lines[-1][:1] == '"':
        # No other program quotes numbers in the first column alone, or quotes between spaces.
        return delimiter == " " or (rows[-1][0].isdecimal() and lines[-1].count('"') < 2 * width)
    counts = all(row[0] == str(number) for number, row in enumerate(rows[1:], 1))
    return counts and delimiter in (" ", "\t") and bare_name(rows[0][0]) in names


def _resplit(row: list[str], line: str, names: Collection[str], pattern: _Pattern) -> list[str]:
    """Split a header that is spaced otherwise than its data, if that makes it fit them."""
    if len(row) == pattern.width or any(map(looks_numeric, row)):
        return row
    words, phrases = line.lstrip("# ").split(), re.split(r"\s{2,}|\t", line.strip("# \n"))
    if pattern.is_spaced and len(phrases) == pattern.width:
        return phrases
    is_named = len(row) == 1 and all(bare_name(word) in names for word in words)
    return words if is_named and len(words) == pattern.width else row


def _find_header(
    rows: list[list[str]],
    pattern: _Pattern,
    names: Collection[str],
    delimiter: str | None,
    has_header: bool,
) -> tuple[list[str], list[str], int]:
    """Return the header, the row of units, and the index of the first row of data."""
    first_data = end = pattern.whole_rows[0]
    if has_header:  # Such a header may have numbers among its names.
        wordy = [index for index in range(end) if pattern.numeric_share(rows[index]) < 0.5]
    elif rows[0] == ["", *map(str, range(pattern.width - 1))]:  # A data frame without names.
        return rows[0], [], 1
    else:  # One with known names may follow a few rows of numbers, such as nominal values.
        end = pattern.whole_rows[: _MAX_PREAMBLE + 1][-1]
        wordy = [index for index in range(end) if not pattern.may_be_data(rows[index])]
        first_data = min(set(range(first_data + 1)) - set(wordy))

    headers = {index: _column_names(rows[index], delimiter) for index in wordy}
    named = [index for index in wordy if _is_named(headers[index], names)]
    named_and_fitting = [index for index in named if pattern.fits(headers[index])]
    fitting = [index for index in wordy if index < first_data and pattern.fits(headers[index])]
    # Words in several cells just above the data head them, even if some column has none.
    above = headers.get(first_data - 1, [])
    is_short = not (has_header or pattern.is_spaced) and len(above) > 1 and not _is_units(above)
    short = [first_data - 1] if is_short and not any(map(looks_numeric, above)) else []
    if found := named_and_fitting[:1] or named[-1:] or fitting[-1:] or short:
        (index,) = found
        units = rows[index + 1] if _is_units(rows[index + 1]) else []
        if not all(map(_UNIT_CELL.fullmatch, units)):
            warnings.warn(f"{units[-1]!r} under the header is taken as a unit", stacklevel=1)
        return headers[index], units, index + 1 + bool(units)
    if has_header:
        index = next(index for index, row in enumerate(rows) if len(row) >= pattern.width)
        return rows[index], [], index + 1
    return [], [], _start_without_header(rows, first_data)


def _is_named(header: list[str], names: Collection[str]) -> bool:
    """Tell whether a row has a known name or, where axes are sought, a pair such as PosX, PosY."""
    bare = set(map(bare_name, header))
    twins = {name.replace("x", "y") for name in bare if "x" in name and "x" in names}
    return not bare.isdisjoint([*names, *twins])


def _start_without_header(rows: list[list[str]], first_data: int) -> int:
    """Count a lone number above the data as a row cut short, unless it is the number of rows."""
    for index, row in enumerate(rows[:first_data]):
        if len(row) == 1 and looks_numeric(row[0]):
            count = int(row[0]) if row[0].isdecimal() else 0
            if min(count, SAMPLE_ROWS - first_data) != len(rows) - first_data:
                return index
    return first_data


def _column_names(row: list[str], delimiter: str | None) -> list[str]:
    if _is_comment(row):  # As numpy.savetxt writes a header.
        row = [row[0][2:], *row[1:]] if row[0] != "#" or delimiter != " " else row[1:]
    if delimiter == " ":  # The space in "x (mm)" divides no columns.
        row = [cell for cell in row if not _UNIT_CELL.fullmatch(cell)]
    return row


def gather(
    path: Path, rows: Iterator[NumberedRow], layout: Layout, *, is_sheet: bool
) -> tuple[list[str], list[int]]:
    """Return the cells of the data in one list, `width` to a row, and the line of each row."""
    cells: list[str] = []
    lines, width = [], layout.width
    for line, row in rows:
        if len(row) != width or not row[0][:1].isalnum():
            # A note stands apart. In text, a cell that does not may come of a stray delimiter.
            beside = row[width].strip() if len(row) > width else ""
            if not beside or (is_sheet and not looks_numeric(beside)):
                row = row[:width]
            # A label may start like a comment, but then the row has its numbers.
            is_labelled = len(row) == width and any(map(looks_numeric, row[1:]))
            is_note = not "".join(row[layout.body]).strip() and not any(
                map(looks_numeric, row[:width])
            )
            if is_note or (_is_comment(row) and not is_labelled):
                continue
            if len(row) > width:
                raise ValueError(
                    f"{path}, line {line} has {len(row)} cells where the table has {width} columns"
                )
            row = row + [""] * (width - len(row))
        cells += row
        lines.append(line)
    return cells, lines
