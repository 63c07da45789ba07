"""Which rows of a grid are the header and the data, and which are titles, units or comments."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path

from leastwise.io._grids import NumberedRow
from leastwise.io._numerals import looks_numeric

_UNIT = r"[mcnuµμ]?m|in|inch|px|pixels?|%|[pnuµμm]?g/k?[gl]"
_UNIT_CELL = re.compile(rf"|-|[(\[].*[)\]]|{_UNIT}", re.I)
_UNIT_SUFFIX = re.compile(rf"\s*[(\[].*[)\]]$|[\s_/]+({_UNIT})$", re.I)


def bare_name(name: str) -> str:
    """Return a column's name in lower case, without its unit."""
    return _UNIT_SUFFIX.sub("", name).casefold()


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

    first_data = max(range(len(rows)), key=lambda index: numbers_in(rows[index]))
    candidates = {
        index: _column_names(row, delimiter)
        for index, row in enumerate(rows[:first_data])
        if 2 * numbers_in(row) < len(numeric)
    }
    named = [i for i, row in candidates.items() if any(bare_name(cell) in names for cell in row)]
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


def gather(path: Path, rows: Iterator[NumberedRow], width: int) -> tuple[list[str], list[int]]:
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
