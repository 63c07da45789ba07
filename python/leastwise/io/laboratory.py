"""Laboratory tables: samples in rows, samples in columns, or a row for each result.

A grid does not say which way round it lies. So samples and standards are read together, and the
peaks are on whichever sides share the most names.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from leastwise.io import _headings as headings
from leastwise.io._congeners import congeners, is_other_analyte, peak_name
from leastwise.io._headings import find, find_all, find_qualifiers, heading
from leastwise.io._qualifiers import Status
from leastwise.io._reported import is_absent, is_result, read_results
from leastwise.io._results import (
    Results,
    censor,
    join_coelutions,
    read_leaders,
    read_statuses,
    refuse_stray_qualifiers,
)
from leastwise.io.tables import Source, Table, number_names, read_table

# Surrogates, spikes and internal standards; blanks, controls and the laboratory's duplicates.
_QUALITY_CONTROL = {
    *("sur", "surr", "surrogate", "sc", "spike", "is", "lb", "mb", "lcs", "lcsd", "ms", "msd"),
    *("bs", "bsd", "srm", "crm", "l", "lr", "ld"),
}
_QUANTITY = re.compile(r"\s*(>\s*\d|\d*[.,]\d+\s*[^\d\s.,-])")
_MAX_CELLS = 10**8
# Subtracting a blank may leave a standard below zero by up to this share of its largest peak.
_BLANK_SHARE = 0.01

# What peaks are compared by: each congener's number, or else the peak's key.
Parts = set[int | str]


def read_samples_and_standards(
    samples: Path,
    standards: Path,
    groups: str | None = None,
    *,
    encoding: str | None = None,
    sheets: tuple[str | None, str | None] = (None, None),
) -> tuple[Results, Results]:
    """Read both tables. A peak that they spell differently gets the samples' spelling in both.

    `groups` is the heading under which the standards' table names the source of each.
    """
    layouts = [
        _layouts(Source(samples, encoding, sheets[0]), None),
        _layouts(Source(standards, encoding, sheets[1]), groups),
    ]
    first, second = max(product(*layouts), key=lambda pair: _overlap(pair[0].names, pair[1].names))
    if not (shared := _parts(first.names) & _parts(second.names)):
        for layout in first, second:
            layout.table.require_legible(layout.table.header or ())
        raise ValueError(
            f"{samples} and {standards} name no peak in common: "
            "each needs the peaks' names in its header, or in a column"
        )
    profiles = second.read(shared)
    has_pcbs = any(map(congeners, [*first.names, *profiles.peaks]))
    only_pcbs = has_pcbs and all(congeners(peak, bare=True) for peak in profiles.peaks)
    measured = first.read(shared, only_pcbs=only_pcbs)
    for layout, results in (first, measured), (second, profiles):
        layout.table.require_legible([*results.samples, *results.peaks])
    spelling = {_peak_key(peak): peak for peak in measured.peaks}
    peaks = [spelling.get(_peak_key(peak), peak) for peak in profiles.peaks]
    largest = np.fmax.reduce(profiles.values, axis=1, keepdims=True, initial=0.0)
    for row, column in np.argwhere(~(profiles.values >= -_BLANK_SHARE * largest)):
        raise ValueError(
            f"{standards}: {profiles.samples[row]!r} needs a value of at least 0 for "
            f"{profiles.peaks[column]!r}: write 0 or ND where a standard lacks a peak"
        )
    return measured, replace(profiles, peaks=peaks, values=profiles.values.clip(min=0))


class _Long:
    """A row for each result."""

    def __init__(self, table: Table, analyte: int, result: int, groups: str | None) -> None:
        self.table, self.analyte, self.result, self.groups = table, analyte, result, groups
        self.names = set(table.columns[analyte])

    def read(self, shared: Parts, *, only_pcbs: bool = False) -> Results:
        table, notes = self._field_results(only_pcbs)
        group = _group_column(table, self.groups)
        sample = next((at for at in find_all(table, headings.SAMPLE) if at != group), None)
        names = [table.path.stem] * len(table.lines) if sample is None else _names(table, sample)
        analytes = _names(table, self.analyte)
        samples, rows = number_names(names, _plain)
        peaks, columns = number_names(analytes, _peak_key)
        if len(samples) * len(peaks) > _MAX_CELLS:
            raise ValueError(
                f"{table.path}: samples times peaks is above the limit of {_MAX_CELLS}"
            )
        limit, qualifiers = find(table, headings.LIMIT), find_qualifiers(table)
        known = {
            sample,
            group,
            self.analyte,
            self.result,
            *qualifiers,
            *find_all(table, headings.LIMIT),
        }
        for column in sorted(set(range(table.width)) - known):
            # "U" there is "unfiltered".
            if "filter" not in heading((table.header or [])[column]):
                refuse_stray_qualifiers(table, column)

        numbers, statuses = read_results(table, [self.result, *([] if limit is None else [limit])])
        status = np.max([statuses[:, 0], *(read_statuses(table, at) for at in qualifiers)], axis=0)
        # A rejected result, such as one that a rerun replaces, repeats nothing.
        kept = np.flatnonzero(status != Status.REJECTED)
        places = rows[kept], columns[kept]
        first_rows = np.unique(places[0] * len(peaks) + places[1], return_index=True)[1]
        for row in np.delete(kept, first_rows).tolist():
            raise ValueError(
                f"{table.path}, line {table.lines[row]} repeats {analytes[row]!r} for "
                f"{names[row]!r}: keep one result, or name the samples apart"
            )
        _require_one_unit(table, names)

        grids, leaders = (
            np.full((2, len(samples), len(peaks)), np.nan),
            np.zeros((len(samples), len(peaks)), int),
        )
        cells = censor(numbers[:, 0], status, np.nan if limit is None else numbers[:, 1])
        grids[:, *places] = np.array(cells)[:, kept]
        leaders[places] = read_leaders(table, [self.result, *qualifiers])[kept]
        firsts = np.unique(rows, return_index=True)[1]
        sources = None if group is None else np.array(_names(table, group))[firsts].tolist()
        return join_coelutions(
            Results(samples, peaks, grids[0], grids[1], sources, notes), leaders, table
        )

    def _field_results(self, only_pcbs: bool) -> tuple[Table, tuple[str, ...]]:
        """Leave out the laboratory's own checks, and other analytes; and say so."""
        table, notes = self.table, []
        is_kept = np.ones(len(table.lines), bool)
        for column in find_all(table, headings.QUALITY_CONTROL):
            is_kept &= [
                cell.strip().casefold() not in _QUALITY_CONTROL for cell in table.columns[column]
            ]
        if checks := len(is_kept) - is_kept.sum():
            notes.append(f"{checks} row(s) of the laboratory's quality control")
        others = set(filter(is_other_analyte, self.names))
        if only_pcbs and others:
            is_kept &= [name not in others for name in table.columns[self.analyte]]
            shown = ", ".join(repr(name.strip()) for name in sorted(others)[:3])
            notes.append(f"{len(others)} analyte(s) that are no PCB congeners, such as {shown}")
        if not is_kept.any():
            raise ValueError(f"{table.path} holds nothing but {' and '.join(notes)}")
        return table if is_kept.all() else table.select(is_kept), tuple(notes)


class _Grid:
    """A row for each sample, or for each peak."""

    def __init__(self, table: Table, groups: str | None, *, peaks_in_rows: bool) -> None:
        self.table, self.groups, self.peaks_in_rows = table, groups, peaks_in_rows
        self.header = table.header or []
        labels = find_all(table, headings.ANALYTE if peaks_in_rows else headings.SAMPLE)
        self.labels = next(
            (at for at in labels if heading(self.header[at]) != heading(groups or "")), 0
        )
        if not self.header[self.labels] and self._is_row_count(0) and self._holds_names(1):
            self.labels = 1
        names = table.columns[self.labels] if peaks_in_rows else self.header
        self.names = {
            n for n in names if _peak_key(n) not in {"", *headings.SAMPLE, *headings.ANALYTE}
        }

    def read(self, shared: Parts, *, only_pcbs: bool = False) -> Results:
        """Read the grid, in which the `shared` parts are known to be peaks."""
        if self.peaks_in_rows and self.groups is not None:
            raise ValueError(
                f"{self.table.path} needs a row for each standard, to have a column of groups"
            )
        table, group = self.table, _group_column(self.table, self.groups)
        qualifiers = find_qualifiers(table)
        is_unlabelled = not self.peaks_in_rows and bool(_parts([self.header[self.labels]]) & shared)
        beside = {
            *qualifiers,
            *find_all(table, headings.UNIT),
            group,
            None if is_unlabelled else self.labels,
        }
        columns = [
            at for at in range(table.width) if at not in beside and self._is_data(at, shared)
        ]
        if not columns:
            raise ValueError(f"{table.path} has no column of results")
        numbers, statuses = read_results(table, columns)
        leaders = np.column_stack([read_leaders(table, [column]) for column in columns])
        for column in qualifiers:
            if column - 1 not in columns:
                raise ValueError(f"{table.place(0, column)}: qualifiers must follow their results")
            owner = columns.index(column - 1)
            statuses[:, owner] = np.maximum(statuses[:, owner], read_statuses(table, column))
            leaders[:, owner] = read_leaders(table, [column - 1, column])

        peaks = [self.header[column] for column in columns]
        if is_unlabelled:
            samples = [f"line {line}" for line in table.lines]
        else:
            samples = _names(table, self.labels)
        if self.peaks_in_rows:
            _require_one_unit(table, ["every sample"] * len(samples))
            samples, peaks = peaks, samples
            numbers, statuses, leaders = numbers.T, statuses.T, leaders.T
        for key, count in Counter(map(_peak_key, peaks)).items():
            if count > 1:
                name = next(peak for peak in peaks if _peak_key(peak) == key)
                raise ValueError(f"{table.path} has the peak {name!r} more than once")

        # A "sample" with a name such as LOD holds the limit of each peak.
        kinds = list(map(heading, samples))
        if len(kinds) > 1 and kinds[-1] in headings.TOTAL:
            raise ValueError(f"{table.path} ends with {samples[-1]!r}: remove totals, or rename it")
        given = [kinds.index(kind) for kind in headings.LIMIT if kind in kinds]
        if len(given) < sum(kind in headings.LIMIT for kind in kinds):
            raise ValueError(f"{table.path} repeats a heading for limits: write each as <0.05")
        kept = [row for row, kind in enumerate(kinds) if kind not in headings.LIMIT]
        limits = numbers[given[0]] if given else np.nan
        values, limits = censor(numbers[kept], statuses[kept], limits)
        sources = None if group is None else np.array(_names(table, group))[kept].tolist()
        notes = tuple(f"{samples[row]!r}, which is read as detection limits" for row in given)
        results = Results([samples[row] for row in kept], peaks, values, limits, sources, notes)
        return join_coelutions(results, leaders[kept], table)

    def _holds_names(self, column: int) -> bool:
        return column < self.table.width and not any(map(is_result, self.table.columns[column]))

    def _is_row_count(self, column: int) -> bool:
        cells = [cell.strip() for cell in self.table.columns[column]]
        return any(cells == list(map(str, range(first, first + len(cells)))) for first in (0, 1))

    def _is_data(self, column: int, shared: Parts) -> bool:
        """Pass over blank columns, counts of rows, and text such as sites or dates."""
        name, cells = self.header[column], self.table.columns[column]
        if not name:
            if any(map(is_result, cells)) and not self._is_row_count(column):
                raise ValueError(f"{self.table.path}: column {column + 1} has results, but no name")
            return False
        if not self.peaks_in_rows:
            return bool(_parts([name]) & shared) or any(map(is_result, cells))
        # A sample must fail aloud, even if none of its cells can be read.
        is_blank = all(map(is_absent, cells))
        return is_blank or any(is_result(cell) or _QUANTITY.match(cell) for cell in cells)


def _layouts(source: Source, groups: str | None) -> list[_Long | _Grid]:
    table = read_table(source, names=("sample", "standard", *headings.ANALYTE), has_header=True)
    table.refuse_faults(at for at, name in enumerate(table.header or ()) if name or not at)
    analyte, result = find(table, headings.ANALYTE), find(table, headings.RESULT)
    if analyte is not None and result is not None:
        return [_Long(table, analyte, result, groups)]
    return [_Grid(table, groups, peaks_in_rows=turned) for turned in (False, True)]


def _parts(names: Collection[str], *, bare: bool = True) -> Parts:
    """Take bare numbers for congeners only where most of the names could be."""
    bare = bare and 2 * sum(bool(congeners(name, bare=True)) for name in names) > len(names)
    return {part for name in names for part in congeners(name, bare=bare) or [_peak_key(name)]}


def _overlap(first: set[str], second: set[str]) -> tuple[int, int]:
    """Count what two lists of names share: first without bare numbers, which may count samples."""
    shared = _parts(first) & _parts(second)
    return len(shared & _parts(first | second, bare=False)), len(shared)


def _group_column(table: Table, groups: str | None) -> int | None:
    column = None if groups is None else find(table, [heading(groups)])
    if groups is not None and column is None:
        raise ValueError(f"{table.path} has no column {groups!r}")
    return column


def _require_one_unit(table: Table, samples: Sequence[str]) -> None:
    column, units = find(table, headings.UNIT), dict[str, str]()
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
    return [unicodedata.normalize("NFC", name) for name in table.labels(column)]


def _plain(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _peak_key(name: str) -> str:
    """Make ``PCB-11``, ``pcb 11`` and ``PCB11`` the same, but not ``1-2`` and ``12``."""
    if numbers := congeners(name):
        return peak_name(numbers)
    name = re.sub(r"\s*([+/,])\s*", r"\1", _plain(name))
    return re.sub(r"(?<=[^\W\d_])[ _-]+(?=\w)", "", name)
