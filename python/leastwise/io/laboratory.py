"""Laboratory tables: samples in rows, samples in columns, or a row for each result.

A grid does not say which way round it lies. So samples and standards are read together, and the
peaks are on whichever sides share the most names.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from leastwise._types import FilePath, FloatArray
from leastwise.io._reported import Status, is_absent, is_result, read_qualifier, read_results
from leastwise.io.tables import Table, number_names, read_table

# The headings of each kind of column, as `_heading` spells them, the most telling first.
_SAMPLE = (
    *("sampleid", "sample", "samplename", "syssamplecode", "fieldsampleid", "clientsampleid"),
    *("standard", "source", "aroclor", "labsampleid", "name", "id"),
)
_ANALYTE = (
    *("analyte", "analytename", "congener", "peak", "compound", "chemicalname", "chemical"),
    *("parameter", "parametername"),
)
_RESULT = ("result", "resultvalue", "concentration", "conc", "value", "amount", "area")
_QUALIFIER = (
    *("qualifier", "qualifiers", "labqualifier", "labqualifiers", "resultqualifier"),
    *("validatorqualifiers", "qual", "flag", "flags", "q"),
)
_LIMIT = (
    *("limit", "detectionlimit", "lod", "mdl", "edl", "dl", "methoddetectionlimit"),
    *("reportinglimit", "reportingdetectionlimit", "rl", "mrl", "loq", "pql"),
)
_UNIT = ("unit", "units", "resultunit", "resultunits")
_TOTAL = ("total", "totals", "sum", "grandtotal")
_DETECTED = ("detectflag", "detected", "detect")

_QUANTITY = re.compile(r"\s*(>\s*\d|\d*[.,]\d+\s*[^\d\s.,-])")
_MAX_CELLS = 10**8


@dataclass(frozen=True)
class Results:
    """A value for each sample and peak: NaN where not measured, and zero for a non-detect."""

    samples: list[str]
    peaks: list[str]
    values: FloatArray
    limits: FloatArray
    """NaN where none is given."""


def read_samples_and_standards(samples: FilePath, standards: FilePath) -> tuple[Results, Results]:
    """Read both tables. A peak that they spell differently gets the samples' spelling in both."""
    layouts = [_layouts(path) for path in (samples, standards)]
    first, second = max(product(*layouts), key=lambda pair: len(pair[0].keys & pair[1].keys))
    if not (shared := first.keys & second.keys):
        raise ValueError(
            f"{samples} and {standards} name no peak in common: "
            "each needs the peaks' names in its header, or in a column"
        )
    measured, profiles = first.read(shared), second.read(shared)
    spelling = {_peak_key(peak): peak for peak in measured.peaks}
    peaks = [spelling.get(_peak_key(peak), peak) for peak in profiles.peaks]
    for row, column in np.argwhere(~(profiles.values >= 0)):
        raise ValueError(
            f"{standards}: {profiles.samples[row]!r} needs a value of at least 0 for "
            f"{profiles.peaks[column]!r}: write 0 or ND where a standard lacks a peak"
        )
    return measured, replace(profiles, peaks=peaks)


class _Long:
    """A row for each result."""

    def __init__(self, table: Table, analyte: int, result: int) -> None:
        self.table, self.analyte, self.result = table, analyte, result
        self.keys = set(map(_peak_key, set(table.columns[analyte])))

    def read(self, shared: set[str]) -> Results:
        table, sample = self.table, _find(self.table, _SAMPLE)
        names = [table.path.stem] * len(table.lines) if sample is None else _names(table, sample)
        analytes = _names(table, self.analyte)
        samples, rows = number_names(names, _plain)
        peaks, columns = number_names(analytes, _peak_key)
        if len(samples) * len(peaks) > _MAX_CELLS:
            raise ValueError(
                f"{table.path}: samples times peaks is above the limit of {_MAX_CELLS}"
            )
        first_rows = np.unique(rows * len(peaks) + columns, return_index=True)[1]
        for row in np.setdiff1d(np.arange(len(rows)), first_rows, assume_unique=True):
            raise ValueError(
                f"{table.path}, line {table.lines[row]} repeats {analytes[row]!r} for "
                f"{names[row]!r}: keep one result, or name the samples apart"
            )
        _require_one_unit(table, names)

        limit = _find(table, _LIMIT)
        numbers, statuses = read_results(table, [self.result, *([] if limit is None else [limit])])
        status = statuses[:, 0]
        for column in _find_all(table, (*_QUALIFIER, *_DETECTED)):
            status = np.maximum(status, _qualifiers(table, column))
        grids = np.full((2, len(samples), len(peaks)), np.nan)
        limits = np.nan if limit is None else numbers[:, 1]
        grids[:, rows, columns] = _censor(numbers[:, 0], status, limits)
        return Results(samples, peaks, grids[0], grids[1])


class _Grid:
    """A row for each sample, or for each peak."""

    def __init__(self, table: Table, *, peaks_in_rows: bool) -> None:
        self.table, self.peaks_in_rows = table, peaks_in_rows
        self.header = table.header or []
        labels = _find(table, _ANALYTE if peaks_in_rows else _SAMPLE)
        self.labels = 0 if labels is None else labels
        if not self.header[self.labels] and self._is_row_count(0) and self._holds_names(1):
            self.labels = 1
        names = table.columns[self.labels] if peaks_in_rows else self.header
        self.keys = set(map(_peak_key, names)) - {"", *_SAMPLE, *_ANALYTE}

    def read(self, shared: set[str]) -> Results:
        """Read the grid, in which the `shared` keys are known to be peaks."""
        table = self.table
        qualifiers = _find_all(table, _QUALIFIER)
        is_unlabelled = not self.peaks_in_rows and _peak_key(self.header[self.labels]) in shared
        beside = {*qualifiers, *_find_all(table, _UNIT), None if is_unlabelled else self.labels}
        columns = [
            at for at in range(table.width) if at not in beside and self._is_data(at, shared)
        ]
        if not columns:
            raise ValueError(f"{table.path} has no column of results")
        numbers, statuses = read_results(table, columns)
        for column in qualifiers:
            if column - 1 not in columns:
                raise ValueError(f"{table.place(0, column)}: qualifiers must follow their results")
            owner = statuses[:, columns.index(column - 1)]
            np.maximum(owner, _qualifiers(table, column), out=owner)

        peaks = [self.header[column] for column in columns]
        if is_unlabelled:
            samples = [f"line {line}" for line in table.lines]
        else:
            samples = _names(table, self.labels)
        if self.peaks_in_rows:
            _require_one_unit(table, ["every sample"] * len(samples))
            samples, peaks, numbers, statuses = peaks, samples, numbers.T, statuses.T
        for key, count in Counter(map(_peak_key, peaks)).items():
            if count > 1:
                name = next(peak for peak in peaks if _peak_key(peak) == key)
                raise ValueError(f"{table.path} has the peak {name!r} more than once")

        # A "sample" with a name such as LOD holds the limit of each peak.
        kinds = list(map(_heading, samples))
        if len(kinds) > 1 and kinds[-1] in _TOTAL:
            raise ValueError(f"{table.path} ends with {samples[-1]!r}: remove totals, or rename it")
        given = [kinds.index(kind) for kind in _LIMIT if kind in kinds]
        if len(given) < sum(kind in _LIMIT for kind in kinds):
            raise ValueError(f"{table.path} repeats a heading for limits: write each as <0.05")
        kept = [row for row, kind in enumerate(kinds) if kind not in _LIMIT]
        limits = numbers[given[0]] if given else np.nan
        values, limits = _censor(numbers[kept], statuses[kept], limits)
        return Results([samples[row] for row in kept], peaks, values, limits)

    def _holds_names(self, column: int) -> bool:
        return column < self.table.width and not any(map(is_result, self.table.columns[column]))

    def _is_row_count(self, column: int) -> bool:
        cells = [cell.strip() for cell in self.table.columns[column]]
        return any(cells == list(map(str, range(first, first + len(cells)))) for first in (0, 1))

    def _is_data(self, column: int, shared: set[str]) -> bool:
        """Pass over blank columns, counts of rows, and text such as sites or dates."""
        name, cells = self.header[column], self.table.columns[column]
        if not name:
            if any(map(is_result, cells)) and not self._is_row_count(column):
                raise ValueError(f"{self.table.path}: column {column + 1} has results, but no name")
            return False
        if not self.peaks_in_rows:
            return _peak_key(name) in shared or any(map(is_result, cells))
        # A sample must fail aloud, even if none of its cells can be read.
        is_blank = all(map(is_absent, cells))
        return is_blank or any(is_result(cell) or _QUANTITY.match(cell) for cell in cells)


def _layouts(path: FilePath) -> list[_Long | _Grid]:
    table = read_table(path, names=("sample", "standard", *_ANALYTE), has_header=True)
    analyte, result = _find(table, _ANALYTE), _find(table, _RESULT)
    if analyte is not None and result is not None:
        return [_Long(table, analyte, result)]
    return [_Grid(table, peaks_in_rows=False), _Grid(table, peaks_in_rows=True)]


def _censor(
    numbers: FloatArray, statuses: np.ndarray, limits: FloatArray | float
) -> tuple[FloatArray, FloatArray]:
    """Return values and limits. A non-detect's own number is a limit, and so is the stated one."""
    is_censored = statuses == Status.NOT_DETECTED
    values = np.where(statuses == Status.REJECTED, np.nan, np.where(is_censored, 0.0, numbers))
    # An estimate below the limit is still a detection, so the limit must not hide it.
    detected_limits = np.where(values > 0, np.minimum(limits, values), limits)
    return values, np.where(is_censored, np.fmax(numbers, limits), detected_limits)


def _qualifiers(table: Table, column: int) -> np.ndarray:
    cells = table.columns[column]
    if table.header and _heading(table.header[column]) in _DETECTED:
        answers = dict.fromkeys(("", "y", "yes", "true", "1"), Status.MEASURED)
        answers |= dict.fromkeys(("n", "no", "false", "0"), Status.NOT_DETECTED)
        meanings = {cell: answers.get(cell.strip().casefold()) for cell in dict.fromkeys(cells)}
    else:
        meanings = {cell: read_qualifier(cell) for cell in dict.fromkeys(cells)}
    for cell, meaning in meanings.items():
        if meaning is None:
            place = table.place(cells.index(cell), column)
            raise ValueError(f"{place}: {cell.strip()!r} is not a known qualifier")
    return np.array([meanings[cell] for cell in cells], np.int8)


def _require_one_unit(table: Table, samples: Sequence[str]) -> None:
    column, units = _find(table, _UNIT), dict[str, str]()
    if column is None:
        return
    for row, (sample, cell) in enumerate(zip(samples, table.columns[column], strict=True)):
        unit = cell.strip().casefold()
        if unit and units.setdefault(sample, unit) != unit:
            raise ValueError(
                f"{table.place(row, column)}: {unit!r} differs from {units[sample]!r} above; "
                "all peaks of a sample need one unit"
            )


def _names(table: Table, column: int) -> list[str]:
    names = [unicodedata.normalize("NFC", cell.strip()) for cell in table.columns[column]]
    if "" in names:
        raise ValueError(f"{table.place(names.index(''), column)}: the name is missing")
    return names


def _plain(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _heading(name: str) -> str:
    return re.sub(r"[(\[].*[)\]]\s*$|[\W_]", "", name).casefold()


def _peak_key(name: str) -> str:
    """Make ``PCB-11``, ``pcb 11`` and ``PCB11`` the same, but not ``1-2`` and ``12``."""
    name = re.sub(r"\s*([+/,])\s*", r"\1", _plain(name))
    return re.sub(r"(?<=[^\W\d_])[ _-]+(?=\w)", "", name)


def _find_all(table: Table, headings: Sequence[str]) -> list[int]:
    known = list(map(_heading, table.header or []))
    found = [column for column, heading in enumerate(known) if heading in headings]
    return sorted(found, key=lambda column: headings.index(known[column]))


def _find(table: Table, headings: Sequence[str]) -> int | None:
    return next(iter(_find_all(table, headings)), None)
