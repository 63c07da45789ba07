"""A sheet of a workbook as a grid of cells."""

from itertools import islice
from pathlib import Path

import numpy as np

from leastwise._core.files import Workbook
from leastwise.io._grids import NumberedRow
from leastwise.io._numerals import StoredNumber, looks_numeric

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

_SAMPLE_ROWS = 40
# Wider runs of empty columns are closed up to this, so that a stray far cell costs nothing.
_WIDEST_GAP = 26
_UNCALCULATED = "#UNCALCULATED!"


class Fault(str):
    """A cell that shows an error, or whose formula was saved without a value."""

    def __new__(cls, error: str | None) -> "Fault":
        return super().__new__(cls, error or _UNCALCULATED)

    @property
    def problem(self) -> str:
        if self == _UNCALCULATED:
            return "its formula has no saved value: open the file in a spreadsheet, and save it"
        return f"the cell shows the error {self}"


def workbook_rows(path: Path, sheet: str | None) -> list[NumberedRow]:
    """Return the filled rows of that sheet, or else of the one visible sheet that holds numbers."""
    try:
        book = Workbook(path)
        is_shown = dict(book.sheets())
        if sheet is not None:
            return _rows(book, _called(sheet, list(is_shown)))
        sheets = {name: _rows(book, name) for name in filter(is_shown.get, is_shown)}
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    # One number, or one row, is a cover page's version or a remark.
    tables = [name for name, rows in sheets.items() if _count_numbers(rows) > 1 and rows[1:]]
    if len(tables) > 1:
        names = ", ".join(map(repr, tables))
        raise ValueError(f"{path} has numbers on several sheets ({names}): choose one with --sheet")
    return sheets[tables[0]] if tables else max(sheets.values(), key=_count_numbers, default=[])


def _called(wanted: str, names: list[str]) -> str:
    for name in names:
        if name.casefold() == wanted.casefold():
            return name
    raise ValueError(f"it has no sheet {wanted!r}, only {', '.join(map(repr, names))}")


def _count_numbers(rows: list[NumberedRow]) -> int:
    return sum(looks_numeric(cell) for _, row in islice(rows, _SAMPLE_ROWS) for cell in row)


def _rows(book: Workbook, name: str) -> list[NumberedRow]:
    lines, columns, values = book.read(name, Fault)
    used, places = np.unique(columns, return_inverse=True)
    steps = np.diff(used, prepend=used[:1]).clip(max=_WIDEST_GAP + 1)
    rows: list[NumberedRow] = []
    row, last = list[str](), -1
    for line, place, value in zip(
        lines.tolist(), steps.cumsum()[places].tolist(), values, strict=True
    ):
        if line != last:
            row, last = [], line
            rows.append((line + 1, row))
        if place > len(row):
            row += [""] * (place - len(row))
        row.append(value if isinstance(value, str) else StoredNumber(str(value).removesuffix(".0")))
    return rows
