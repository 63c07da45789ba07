"""Text files as grids of cells, before anything is known of their meaning."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TypeAlias

from leastwise.io.text import UNDECODED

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
    # Importing the sniffer takes longer than reading a million rows.
    if sample and all("," in line and not re.search(r"[;\s]", line) for line in sample):
        return ","
    from clevercsv import Sniffer

    # It cannot take undecoded bytes, which are letters here like any others.
    letters = UNDECODED.sub("a", "\n".join(sample))
    dialect = Sniffer().sniff(letters + "\n", delimiters=",; \t")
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
