"""A laboratory's results as numbers: non-detects with their limits, co-elutions as one peak."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from leastwise._types import FloatArray
from leastwise.io import _headings as headings
from leastwise.io._congeners import congeners, peak_name
from leastwise.io._qualifiers import Status, coeluting_with, read_qualifier
from leastwise.io.tables import Table

_YES, _NO = ("y", "yes", "true", "1"), ("n", "no", "false", "0")


@dataclass(frozen=True)
class Results:
    """A value for each sample and peak: NaN where not measured, and zero for a non-detect."""

    samples: list[str]
    peaks: list[str]
    values: FloatArray
    limits: FloatArray
    """NaN where none is given."""
    groups: list[str] | None = None
    """The source of each sample, if a column of them was asked for."""
    notes: tuple[str, ...] = ()
    """What was passed over."""


def censor(
    numbers: FloatArray, statuses: np.ndarray, limits: FloatArray | float
) -> tuple[FloatArray, FloatArray]:
    """Return values and limits. A non-detect's own number is a limit, and so is the stated one."""
    is_censored = statuses == Status.NOT_DETECTED
    values = np.where(statuses == Status.REJECTED, np.nan, np.where(is_censored, 0.0, numbers))
    # An estimate below the limit is still a detection, so the limit must not hide it.
    detected_limits = np.where(values > 0, np.minimum(limits, values), limits)
    return values, np.where(is_censored, np.fmax(numbers, limits), detected_limits)


def read_statuses(table: Table, column: int) -> np.ndarray:
    """Return the `Status` that each cell of a column of qualifiers gives its result."""
    cells, name = table.columns[column], headings.heading((table.header or [])[column])
    answers = {"": Status.MEASURED}
    for names, yes, no in (
        (headings.DETECTED, Status.MEASURED, Status.NOT_DETECTED),
        (headings.CENSORED, Status.NOT_DETECTED, Status.MEASURED),
        (headings.REPORTABLE, Status.MEASURED, Status.REJECTED),
    ):
        if name in names:
            answers |= dict.fromkeys(_YES, yes) | dict.fromkeys(_NO, no)
    meanings = {
        cell: answers.get(cell.strip().casefold()) if len(answers) > 1 else read_qualifier(cell)
        for cell in dict.fromkeys(cells)
    }
    for cell, meaning in meanings.items():
        if meaning is None:
            place = table.place(cells.index(cell), column)
            raise ValueError(f"{place}: {cell.strip()!r} is not a known qualifier")
    return np.array([meanings[cell] for cell in cells], np.int8)


def refuse_stray_qualifiers(table: Table, column: int) -> None:
    """Stop at a column that is not read, but whose cells would change results if it were."""
    cells = table.columns[column]
    meanings = {cell: read_qualifier(cell) for cell in dict.fromkeys(cells)}
    telling = [cell for cell, meaning in meanings.items() if meaning]
    # One stray word must not hide a column of codes, nor one code condemn a column of sites.
    if telling and 2 * sum(meanings[cell] is None for cell in cells) < len(cells):
        raise ValueError(
            f"{table.place(cells.index(telling[0]), column)}: {telling[0].strip()!r} may be a "
            'qualifier: call the column "qualifier" if it is, and remove it if not'
        )


def read_leaders(table: Table, columns: Sequence[int]) -> np.ndarray:
    """Return the congener under which each row is reported, by any of these columns; or zero."""
    leaders = np.zeros(len(table.lines), int)
    for cells in (table.columns[column] for column in columns):
        if "C" in "".join(cells).upper():
            np.maximum(leaders, list(map(coeluting_with, cells)), out=leaders)
    return leaders


def join_coelutions(results: Results, leaders: np.ndarray, table: Table) -> Results:
    """Give each group of congeners that a sample reports under one of them a peak of its own."""
    if not leaders.any():
        return results
    numbers = [congeners(peak, bare=True) for peak in results.peaks]
    cells = np.array([results.values, results.limits])
    joined: dict[frozenset[int], FloatArray] = {}
    for row, sample in enumerate(results.samples):
        for leader in set(leaders[row].tolist()) - {0}:
            heads = [at for at, own in enumerate(numbers) if own and min(own) == leader]
            if not heads:
                problem = f"reports congeners under PCB {leader}, but has no result for that"
                raise ValueError(f"{table.path}: {sample!r} {problem}")
            head = min(heads, key=lambda at: np.isnan(cells[0, row, at]))
            members = [head, *np.flatnonzero(leaders[row] == leader)]
            group = frozenset().union(*(numbers[at] for at in members))
            peak = joined.setdefault(group, np.full(cells.shape[:2], np.nan))
            peak[:, row], cells[:, row, members] = cells[:, row, head], np.nan
    grouped = frozenset().union(*joined)
    is_spent = np.isnan(cells[0]).all(axis=0) & [bool(own & grouped) for own in numbers]
    peaks = [*np.array(results.peaks)[~is_spent].tolist(), *map(peak_name, joined)]
    cells = np.dstack([cells[..., ~is_spent], *joined.values()])
    # A new peak may have the name of one that other samples report under that name.
    for at in reversed(range(len(peaks) - len(joined), len(peaks))):
        if (first := peaks.index(peaks[at])) < at:
            cells[..., first] = np.fmax(cells[..., first], cells[..., at])
            cells, peaks = np.delete(cells, at, axis=2), peaks[:at] + peaks[at + 1 :]
    return replace(results, peaks=peaks, values=cells[0], limits=cells[1])
