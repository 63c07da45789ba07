"""Rows of means and the like under a table's points, known by their values in any language."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from leastwise._types import FloatArray
from leastwise.io.tables import Table

_LAST_ROWS = 8
# A probing pattern may end at its centre, but it then has at most eight points around it.
_FEWEST_UNLABELLED = 9
# To rule out chance, a row must be this near a statistic, as a share of the points' spread.
_LABELLED_SHARE, _UNLABELLED_SHARE = 0.02, 1e-4
# The median is sought only in what a spreadsheet would be used for.
_MOST_SORTED = 10_000


def refuse_summaries(
    table: Table, points: FloatArray, rows: NDArray[np.intp], used: Collection[int | None]
) -> None:
    """Stop at a last point that is a statistic of those above. `rows` places them in the table."""
    first = max(2, len(points) - _LAST_ROWS)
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
        spread = max(high - low)
        is_mean = count >= _FEWEST_UNLABELLED and misses[0] < _UNLABELLED_SHARE * spread
        is_near = misses < _LABELLED_SHARE * spread
        # Where all points have names, the last may be a corner, and so a minimum or a maximum.
        if is_mean or (
            is_near.any()
            and _has_own_label(table, rows[count], used)
            and (is_near[0] or not _has_own_label(table, rows[0], used))
        ):
            raise ValueError(
                f"{table.path}, line {table.lines[rows[count]]} is a summary of the rows above it, "
                "and no point: remove it"
            )
        squares = squares + (point - mean) ** 2 * count / (count + 1)
        total, low, high = total + point, np.minimum(low, point), np.maximum(high, point)


def _rounding(point: FloatArray) -> float:
    """Return a unit of the last decimal: both the row and those above it were rounded."""
    decimals = max(len(np.format_float_positional(x).partition(".")[2]) for x in point)
    return float(max(10.0**-decimals, 1e-12 * abs(point).max()))


def _has_own_label(table: Table, row: int, used: Collection[int | None]) -> bool:
    """Tell whether the row is named by a word of its own, unlike the points ``P7`` and ``G``."""
    labels = (table.columns[at] for at in range(table.width) if at not in used)
    return any(_is_word(cells[row]) and cells.count(cells[row]) == 1 for cells in labels)


def _is_word(label: str) -> bool:
    label = label.strip()
    return (len(label) > 1 or not label.isascii()) and not any(map(str.isdigit, label))
