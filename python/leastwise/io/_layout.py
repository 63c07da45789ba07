"""Which rows of a grid are the header and the data, and which are titles, units or comments."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path

from leastwise.io._grids import NumberedRow
from leastwise.io._numerals import looks_numeric

SAMPLE_ROWS = 200
"""How many rows show the layout of a table."""

_UNIT = r"[mcnuµμ]?m|in|inch|px|pixels?|%|[pnuµμm]?g/k?[gl]"
_UNIT_CELL = re.compile(rf"|-|[(\[][^\d.+-].*[)\]]|{_UNIT}", re.I)
_UNIT_SUFFIX = re.compile(rf"\s*[(\[](.*)[)\]]$|[\s_/]+({_UNIT})$", re.I)
# A number with something wrong about it, or a spreadsheet's error: data, and never a name.
_DAMAGED = re.compile(r"[-+(\[]?\.?\d|#[A-Z/0]+[!?]$")
# More rows of numbers than this above a header are data, not a preamble.
_MAX_PREAMBLE = 2


def bare_name(name: str) -> str:
    """Return a column's name in lower case, without its unit."""
    return _UNIT_SUFFIX.sub("", name).lstrip("#").casefold()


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


def _is_comment(row: list[str]) -> bool:
    return row[0] == "#" or row[0].startswith("# ")


def find_header(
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

    def is_data(row: list[str]) -> bool:
        cells = [row[column] for column in numeric if column < len(row)]
        # A table that must have a header may have numbers in it.
        if has_header or _is_comment(row):
            return 2 * numbers_in(row) >= len(numeric)
        is_title = len(row) == 1 < width or (
            delimiter == " " and len(row) != width and not looks_numeric(row[0])
        )
        return (any(map(_DAMAGED.match, cells)) and not is_title) or numbers_in(row) == len(numeric)

    def fits(header: list[str]) -> bool:
        is_wide_enough = len(header) == width or (len(header) > width and delimiter != " ")
        return is_wide_enough and not all(map(_UNIT_CELL.fullmatch, header))

    def is_named(header: list[str]) -> bool:
        return any(bare_name(cell) in names for cell in header)

    # A header that names its columns may follow a few rows of numbers, such as nominal values.
    whole = [index for index, row in enumerate(rows) if numbers_in(row) == len(numeric)] or [
        rows.index(body[0])
    ]
    above = rows[: whole[0] if has_header else whole[: _MAX_PREAMBLE + 1][-1]]
    headers = {
        index: _column_names(row, delimiter) for index, row in enumerate(above) if not is_data(row)
    }
    first_data = next((index for index, row in enumerate(rows) if is_data(row)), whole[0])
    named = [index for index, header in headers.items() if is_named(header)]
    fitting = [index for index, header in headers.items() if fits(header)]
    fitting = [
        index
        for index in fitting
        if index in named or index < (whole[0] if has_header else first_data)
    ]
    if found := [index for index in fitting if index in named][:1] or named or fitting:
        index, header = found[-1], headers[found[-1]]
        below = rows[index + 1]
        has_units = all(map(_UNIT_CELL.fullmatch, below)) and bool("".join(below).strip("-"))
        return header, index + 1 + has_units, len(header)
    if has_header:
        index = next(index for index, row in enumerate(rows) if len(row) >= width)
        return rows[index], index + 1, len(rows[index])
    # Above a table with no header, a lone number is a row cut short, unless it counts the rows.
    for index, row in enumerate(rows[:first_data]):
        if len(row) == 1 and looks_numeric(row[0]):
            count = int(row[0]) if row[0].isdecimal() else 0
            if min(count, SAMPLE_ROWS - first_data) != len(rows) - first_data:
                return None, index, width
    return None, first_data, width


def _column_names(row: list[str], delimiter: str | None) -> list[str]:
    if _is_comment(row):  # As numpy.savetxt writes a header.
        row = [row[0][2:], *row[1:]] if row[0] != "#" or delimiter != " " else row[1:]
    if delimiter == " ":  # The space in "x (mm)" divides no columns.
        row = [cell for cell in row if not _UNIT_CELL.fullmatch(cell)]
    return row


def gather(path: Path, rows: Iterator[NumberedRow], width: int) -> tuple[list[str], list[int]]:
    """Return the cells of the data in one list, `width` to a row, and the line of each row."""
    cells: list[str] = []
    lines = []
    for line, row in rows:
        if len(row) != width or not row[0][:1].isalnum():
            # A label may start like a comment, but then the row has its numbers.
            is_labelled = len(row) == width and any(map(looks_numeric, row[1:]))
            if not "".join(row).strip() or (_is_comment(row) and not is_labelled):
                continue
            if "".join(row[width:]).strip():
                raise ValueError(
                    f"{path}, line {line} has {len(row)} cells where the table has {width} columns"
                )
            row = (row + [""] * width)[:width]
        cells += row
        lines.append(line)
    return cells, lines
