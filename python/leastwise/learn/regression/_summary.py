"""The text of a regression's summary."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import stdtr

from leastwise._types import FloatArray


class Summary(str):
    """Text that shows as itself at a prompt."""

    def __repr__(self) -> str:
        return str(self)


def inference(
    estimates: FloatArray, errors: FloatArray, freedom: float, level: float, factor: float
) -> dict[str, FloatArray]:
    """Return the columns of Student's t-test, for intervals of `factor` errors to each side."""
    with np.errstate(divide="ignore", invalid="ignore"):
        chances = 2 * stdtr(freedom, -np.abs(estimates) / errors)
    return {
        "std. error": errors,
        f"{50 * (1 - level):.4g}%": estimates - factor * errors,
        f"{50 * (1 + level):.4g}%": estimates + factor * errors,
        "p-value": np.where(errors > 0, chances, np.nan),
    }


def table(names: Sequence[str], columns: Mapping[str, FloatArray], *, first: int) -> str:
    """Align a row for each name from the `first` on. NaN shows as a dash."""
    cells = [["", *map(str, names[first:])]]
    for heading, values in columns.items():
        digits = 2 if heading == "p-value" else 5
        cells.append(
            [heading, *("-" if np.isnan(v) else f"{v:.{digits}g}" for v in values[first:])]
        )
    widths = [max(map(len, column)) for column in cells]
    return "\n".join(
        "  ".join([name.ljust(widths[0]), *map(str.rjust, row, widths[1:])])
        for name, *row in zip(*cells, strict=True)
    )
