"""Rows of means and the like among a table's points, known by their values in any language."""

import re
from collections.abc import Collection, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from leastwise._types import FloatArray
from leastwise.io.tables import Table

_LAST_ROWS = 8
# To rule out chance, a row must be this near a statistic, as a share of the points' spread: the
# first if it stands apart from the others, and the second if it does not.
_APART_SHARE, _ALIKE_SHARE = 0.02, 0.002
# The median is sought only in what a spreadsheet would be used for.
_MOST_SORTED = 10_000


def refuse_summaries(
    table: Table,
    points: FloatArray,
    rows: NDArray[np.intp],
    starts: NDArray[np.intp],
    *,
    used: Collection[int | None],
    is_curved: bool,
) -> None:
    """Stop at a point that is a statistic of the others in its set.

    The sets begin at `starts`, and `rows` places each point in the table. The mean of a line or a
    plane lies on it, and may well be probed: there, a summary must also stand apart.
    """
    last, suspects = starts[-1], list(_own_means(points, starts))
    for index, is_central in _last_statistics(points[last:]):
        if is_central and is_curved:
            raise _refusal(table, rows[last + index], "remove it")
        suspects.append((last + index, last))
    for index, start in suspects:
        others = [row for row in rows[start : start + 3].tolist() if row != rows[index]]
        if len(others) > 1 and _stands_apart(table, rows[index], others, used):
            raise _refusal(table, rows[index], "remove it or, if it is a point, write it like them")


def _refusal(table: Table, row: int, remedy: str) -> ValueError:
    return ValueError(
        f"{table.path}, line {table.lines[row]} is a summary of the other rows: {remedy}"
    )


def _own_means(points: FloatArray, starts: NDArray[np.intp]) -> Iterator[tuple[int, int]]:
    """Yield each point that is the mean of its set, and so of the rest of it, with that start."""
    sizes = np.diff(starts, append=len(points))
    misses = np.zeros(len(points))
    for column in points.T:
        means = np.add.reduceat(column, starts) / sizes
        np.maximum(misses, abs(column - means.repeat(sizes)), out=misses)
    least, most = np.minimum.reduceat(misses, starts), np.maximum.reduceat(misses, starts)
    nearest = np.where(least < 2 * _APART_SHARE * most, least, -1).repeat(sizes)
    for index in np.flatnonzero(misses == nearest).tolist():
        if misses[index] <= _rounding(points[index]):
            yield index, int(starts[np.searchsorted(starts, index, "right") - 1])


def _last_statistics(points: FloatArray) -> Iterator[tuple[int, bool]]:
    """Yield each last point that is a statistic of those above, and if it is surely the mean."""
    first = max(3, len(points) - _LAST_ROWS)
    if first >= len(points):
        return
    head = points[:first].T.copy()
    total, low, high = head.sum(axis=1), head.min(axis=1), head.max(axis=1)
    squares = head.var(axis=1) * first
    for count in range(first, len(points)):
        point, mean = points[count], total / count
        statistics = [mean, total, low, high, high - low, np.sqrt(squares / (count - 1))]
        if count <= _MOST_SORTED:
            statistics.append(np.median(points[:count], axis=0))
        misses = abs(point - statistics).max(axis=1)
        misses[misses > _rounding(point)] = np.inf
        if misses.min() < _APART_SHARE * max(high - low):
            yield count, misses[0] < _ALIKE_SHARE * max(high - low)
        squares = squares + (point - mean) ** 2 * count / (count + 1)
        total, low, high = total + point, np.minimum(low, point), np.maximum(high, point)


def _rounding(point: FloatArray) -> float:
    """Return a unit of the last decimal: both the row and the others were rounded."""
    decimals = max(len(np.format_float_positional(x).partition(".")[2]) for x in point)
    return float(max(10.0**-decimals, 1e-12 * abs(point).max()))


def _stands_apart(
    table: Table, row: int, others: Sequence[int], used: Collection[int | None]
) -> bool:
    """Tell whether the row's label breaks the pattern of the others', as a word does P1, P2, P3."""
    for cells in (table.columns[at] for at in range(table.width) if at not in used):
        own, usual = _pattern(cells[row]), {_pattern(cells[other]) for other in others}
        starts_a_run = row + 1 < len(cells) and cells[row + 1] == cells[row]
        if len(usual) == 1 and own not in usual and not starts_a_run:
            return True
    return False


def _pattern(label: str) -> str:
    return re.sub(r"[-+\d.,]+|^[A-Za-z]$", "#", label.strip())
