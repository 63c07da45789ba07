"""Results as laboratories report them: ``1.2``, ``ND``, ``<0.05``, ``0.05 U``, ``1.2 J``."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from leastwise.io._qualifiers import NOT_DETECTED, Status, coeluting_with, read_qualifier
from leastwise.io.tables import Table

_ABSENT = re.compile(r"|-+|[\u2013\u2014]|#?n[./]?[amrs]\.?|nan|not (analy[sz]ed|measured)", re.I)
_NUMBER = r"[-+\u2212]?[.,]?\d[\d.,'\s]*?(?:e[-+]?\d+)?"
_CODE = r"[A-Z]{1,4}\d{0,3}"
_CELL = re.compile(
    rf"(?P<before>(?:{NOT_DETECTED})?\s*[(\[]?\s*(?:<=?|\u2264)?)\s*(?P<number>{_NUMBER})?"
    rf"\s*[)\]]?\s*(?P<after>(?-i:{_CODE}(?:[ ,]+{_CODE}){{0,3}}|[uj]{{1,2}})[-+*]?)?",
    re.I,
)


@lru_cache(maxsize=4096)
def _read_cell(cell: str) -> tuple[str, Status]:
    """Split a cell into its number and its status. One that makes no sense stays whole."""
    cell = "".join(map(_narrow, cell.strip()))
    if is_absent(cell):
        return "nan", Status.MEASURED
    parts = _CELL.fullmatch(cell)
    status = read_qualifier(parts["after"] or "") if parts else None
    if parts is None or status is None or parts["before"].strip() in ("(", "["):
        return cell, Status.MEASURED
    if parts["before"]:
        status = max(status, Status.NOT_DETECTED)
    return parts["number"] or ("nan" if status or coeluting_with(cell) else cell), status


def _narrow(character: str) -> str:
    """Turn the full-width forms of East Asian keyboards into ASCII."""
    is_wide = unicodedata.east_asian_width(character) == "F"
    return unicodedata.normalize("NFKC", character) if is_wide else character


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
