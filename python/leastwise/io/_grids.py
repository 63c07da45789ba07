"""Text files and workbooks as grids of cells, before anything is known of their meaning."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TypeAlias

from leastwise.io._numerals import looks_numeric

NumberedRow: TypeAlias = tuple[int, list[str]]

_SAMPLE_LINES = 40
_WHOLE_LINES = re.compile(r"(?s:.{1,65536})[^\n]*\n?")
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+([eE][-+]?\d+)?")


def lines_of(text: str) -> Iterator[str]:
    """Yield the lines, however they end, without splitting more of the text than is read."""
    blocks = (block[0] for block in _WHOLE_LINES.finditer(text))
    return chain.from_iterable(io.StringIO(block, newline=None) for block in blocks)


def find_delimiter(text: str) -> str:
    """Return the character between the cells; a space stands for any run of blanks."""
    # The sniffer is slow, and titles mislead it: show it the end of a short sample.
    lines = (line.rstrip("\n") for line in lines_of(text))
    with_digits = (line for line in lines if re.search(r"\d", line) and not line.startswith("# "))
    sample = list(islice(with_digits, _SAMPLE_LINES))
    sample = [line[:2000].strip(" ") for line in sample[len(sample) // 2 :]]
    if sample and all(",\t" in line for line in sample):
        return ","
    # These never occur inside a number, as a comma or a space may.
    for delimiter in ";|\t":
        if sample and all(delimiter in line.strip() for line in sample):
            return delimiter
    rows = [line.split() for line in sample]
    with_commas = [cell for row in rows for cell in row if "," in cell]
    if all(len(row) > 1 for row in rows) and all(map(_DECIMAL_COMMA.fullmatch, with_commas)):
        return " "
    from clevercsv import Sniffer

    dialect = Sniffer().sniff("\n".join(sample) + "\n", delimiters=",; \t")
    return dialect.delimiter if dialect and dialect.delimiter else " "


def text_rows(path: Path, text: str, delimiter: str) -> Iterator[NumberedRow]:
    """Yield each row with the line on which it ends."""
    lines = lines_of(text)
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            yield reader.line_num, row
    except csv.Error as error:
        raise ValueError(f"{path}, line {reader.line_num}: bad quoting ({error})") from None


def workbook_rows(path: Path) -> Iterator[NumberedRow]:
    """Yield the rows of the one sheet that holds a table of numbers."""
    from python_calamine import CalamineError, CalamineWorkbook

    tables = {}
    try:
        with CalamineWorkbook.from_path(path) as book:
            for name in book.sheet_names:
                sheet = book.get_sheet_by_name(name, load_merged_cells=False)
                rows = [list(map(_as_text, row)) for row in sheet.to_python()]
                numeric = sum(any(map(looks_numeric, row)) for row in rows[:_SAMPLE_LINES])
                if sheet.start and (numeric > 1 or len(book.sheet_names) == 1):
                    tables[name] = enumerate(rows, sheet.start[0] + 1)
    except CalamineError as error:
        raise ValueError(f"{path} is not a readable workbook: {error}") from None
    if len(tables) > 1:
        names = ", ".join(map(repr, tables))
        raise ValueError(f"{path} has numbers on several sheets ({names}): keep only one")
    return next(iter(tables.values()), iter(()))


def _as_text(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
