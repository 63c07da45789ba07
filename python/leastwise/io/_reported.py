"""Results as laboratories report them: ``1.2``, ``ND``, ``<0.05``, ``0.05 U``, ``1.2 J``."""

import re
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from leastwise.io.tables import Table


class Status(IntEnum):
    """What a cell says besides its number. The greater of two outranks the other."""

    MEASURED = 0
    NOT_DETECTED = 1
    REJECTED = 2


_ABSENT = re.compile(r"|-+|[\u2013\u2014]|#?n[./]?[amrs]\.?|nan|not (analy[sz]ed|measured)", re.I)
_LIMIT = r"(lod|loq|[em]?dl|m?rl|pql)"
_NOT_DETECTED = rf"n[./]?d\.?|b[dr]l|not[ -]detected|non[ -]?detect|<\s*{_LIMIT}"
_NUMBER = r"[-+\u2212]?[.,]?\d[\d.,'\s]*?(?:e[-+]?\d+)?"
_CELL = re.compile(
    rf"(?P<before>(?:{_NOT_DETECTED})?\s*[(\[]?\s*(?:<=?|\u2264)?)\s*(?P<number>{_NUMBER})?"
    r"\s*[)\]]?\s*(?P<after>(?-i:[A-Z]{1,3}|[uj]{1,2})[-+*]?)?",
    re.I,
)
# The letters of the US EPA's contract laboratory qualifiers, and of its method 1668 for PCBs.
_CODES = re.compile(r"([UJBCDEHIKLMNPQRSTVXYZ]|[-+*=,;/\s\d])*")


def read_qualifier(text: str) -> Status | None:
    """Tell what a qualifier such as ``U``, ``J`` or ``ND`` means; None if it is not known."""
    text = text.strip()
    if text == "<" or re.fullmatch(_NOT_DETECTED, text, re.I):
        return Status.NOT_DETECTED
    if re.fullmatch(r"n/?a|nan|none", text, re.I):
        return Status.MEASURED
    codes = text.upper().replace("EMPC", "K")
    if not _CODES.fullmatch(codes):
        return None
    if "R" in codes:
        return Status.REJECTED
    return Status.NOT_DETECTED if "U" in codes else Status.MEASURED


@lru_cache(maxsize=4096)
def _read_cell(cell: str) -> tuple[str, Status]:
    """Split a cell into its number and its status. One that makes no sense stays whole."""
    cell = cell.strip()
    if is_absent(cell):
        return "nan", Status.MEASURED
    parts = _CELL.fullmatch(cell)
    status = read_qualifier(parts["after"] or "") if parts else None
    if parts is None or status is None or parts["before"].strip() in ("(", "["):
        return cell, Status.MEASURED
    if parts["before"]:
        status = max(status, Status.NOT_DETECTED)
    return parts["number"] or ("nan" if status else cell), status


def is_absent(cell: str) -> bool:
    """Tell whether a cell says that nothing was measured."""
    return _ABSENT.fullmatch(cell.strip()) is not None


def is_result(cell: str) -> bool:
    """Tell whether a cell holds a number or a non-detect."""
    number, status = _read_cell(cell)
    return status != Status.MEASURED or re.fullmatch(_NUMBER, number, re.I) is not None


def read_results(
    table: Table, columns: Sequence[int]
) -> tuple[NDArray[np.float64], NDArray[np.int8]]:
    """Return the number in each cell, NaN where it has none, and each cell's `Status`."""
    statuses = np.zeros((len(table.lines), len(columns)), np.int8)
    for index, column in enumerate(columns):
        cells = table.columns[column]
        if not _is_plain("".join(cells)):
            statuses[:, index] = [0 if _is_plain(cell) else _read_cell(cell)[1] for cell in cells]
    try:
        return table.numbers(columns, other=_number_in), statuses
    except ValueError as error:
        text = "".join(cell for column in columns for cell in table.columns[column])
        if re.search(r"\d\.\d", text) and re.search(r"\d,\d", text):
            raise ValueError(f"{error}; the table mixes decimal points and commas") from None
        raise


def _number_in(cell: str) -> str:
    return cell if cell and _is_plain(cell) else _read_cell(cell)[0]


def _is_plain(text: str) -> bool:
    return not text.strip("0123456789.,")
