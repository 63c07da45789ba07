"""Numbers as they are written in tables, with either decimal mark."""

import re
from collections.abc import Sequence

import numpy as np

from leastwise._types import FloatArray

_MINUS = "\N{MINUS SIGN}"
_PLAIN_SIGNS = str.maketrans(
    _MINUS + "\uff0d\uff0b\uff0e\uff0c\uff1c\uff1e", "--+.,<>"
)  # And the full-width ones.
_SPACERS = "'\N{RIGHT SINGLE QUOTATION MARK}\\s\udca0"  # The last: cp1252's hard space.
_NUMERIC = re.compile(
    rf"[<>]?\s*[-+]?([.,]?\d[\d.,{_SPACERS}]*(e[-+]?\d+)?|nan|inf|#?n/?a|n\.?d\.?)"
    r"|#[A-Z/0_]+[!?]",  # A spreadsheet's error.
    re.I,
)
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{other}{_SPACERS}]\d{{3}})+([{mark}]\d*)?")
    for mark, other in (".,", ",.")
}


class StoredNumber(str):
    """The text of a number that a workbook stores as one, whatever mark its other cells use."""

    __slots__ = ()


def looks_numeric(cell: str) -> bool:
    """Tell whether a cell stands where a number would, if only as ``<0.5`` or ``NaN``."""
    return _NUMERIC.fullmatch(cell.strip().translate(_PLAIN_SIGNS)) is not None


def read_number(cell: str, mark: str) -> float:
    """Read a cell whose decimal mark is `mark`; NaN if it is no number."""
    if isinstance(cell, StoredNumber):
        return float(cell)
    cell = cell.strip().translate(_PLAIN_SIGNS)
    if _GROUPED[mark].fullmatch(cell):
        cell = re.sub(rf"[^-\d{mark}]", "", cell)
    if "_" in cell or (mark == "," and "." in cell):
        return np.nan
    try:
        return float(cell.replace(mark, "."))
    except ValueError:
        return np.nan


def read_numbers(cells: Sequence[str], mark: str) -> FloatArray:
    """Do as `read_number` for a column, quickly where all of it is plain."""
    text = "\0".join(cells)
    if "_" not in text and (mark == "." or "." not in text):
        plain = cells if mark == "." else text.replace(mark, ".").split("\0")
        try:
            return np.fromiter(map(float, plain), float, len(cells))
        except ValueError:
            pass
    return np.array([read_number(cell, mark) for cell in cells])


def grouping_doubt(text: str) -> str | None:
    """Return a number such as 2.200, if all others could be whole numbers grouped by points too."""
    if re.search(r"\.(?!\d{3}(?!\d))|\d{4}|(?<!\d)0\.", text):
        return None
    grouped = re.search(r"\d+\.\d{3}", text)
    has_whole_numbers = re.search(r"(?<![\d.])\d+(?![\d.])", text)
    return grouped[0] if grouped and has_whole_numbers else None
