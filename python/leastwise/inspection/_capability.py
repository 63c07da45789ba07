"""Process capability and performance, as in ISO 22514."""

import builtins
from dataclasses import dataclass
from math import isfinite, nan, sqrt

import numpy as np
from numpy.typing import ArrayLike

from leastwise._core import FitError
from leastwise._scalars import count, flag, real
from leastwise._types import FloatArray
from leastwise.inspection._ranges import range_constants
from leastwise.inspection._readings import readings

# The shares of a normal distribution below -3, 0 and 3 sigmas.
_QUANTILES = (0.00135, 0.5, 0.99865)


@dataclass(frozen=True)
class Capability:
    """How a process fits its limits. An index is NaN if it lacks a limit or a spread.

    Attributes
    ----------
    cp, cpk : float
        From the spread within subgroups: what the process could do without drift. `cp` compares
        the spread with the whole tolerance, and `cpk` with the distance to the nearer limit.
    pp, ppk : float
        The same from the spread of all values: what it did.
    mean : float
    within, overall : float
        The two standard deviations.
    """

    cp: float
    cpk: float
    pp: float
    ppk: float
    mean: float
    within: float
    overall: float


def capability(
    values: ArrayLike,
    min: float | None = None,
    max: float | None = None,
    subgroup: int = 1,
    *,
    non_negative: bool = False,
) -> Capability:
    """Compute Cp, Cpk, Pp and Ppk.

    Parameters
    ----------
    values : array_like of shape (n,)
        In the order in which the parts were made.
    min, max : float, optional
        The limits, in the unit of `values`.
    subgroup : int, default 1
        How many values in a row form a sample. The deviation within samples is their mean range
        over d2; for 1, that of each two neighbours.
    non_negative : bool, default False
        Set it for a measure that cannot be negative, such as form, position or concentricity.
        Quantiles of a fitted chi distribution then take the place of the mean and of three
        deviations each way, and a `min` of 0 is no limit.

    Returns
    -------
    Capability

    Raises
    ------
    FitError
        If there are fewer than two values.

    Examples
    --------
    >>> from leastwise.inspection import capability
    >>> drifting = [9.97, 9.98, 9.98, 10.00, 10.01, 10.00, 10.02, 10.03]
    >>> result = capability(drifting, min=9.9, max=10.1)
    >>> print(f"Cpk {result.cpk:.2f}, Ppk {result.ppk:.2f}")
    Cpk 3.25, Ppk 1.57
    """
    data, size = readings(values), count("subgroup", subgroup)
    low, high = _limit("min", min), _limit("max", max)
    if low > high:
        raise ValueError(f"min must not be above max, but {low} is above {high}")
    if len(data) < 2:
        raise FitError(f"capability needs at least two values, not {len(data)}")
    if len(data) % size:
        raise ValueError(f"subgroup is {size}, which does not divide the {len(data)} values")

    mean, overall = float(data.mean()), float((data - data[0]).std(ddof=1))
    ranges = np.ptp(_samples(data, size), axis=1)
    within = float(ranges.mean()) / range_constants(builtins.max(size, 2))[0]
    if flag("non_negative", non_negative):
        if (negative := np.flatnonzero(data < 0)).size:
            row = negative[0]
            raise ValueError(f"values must not be negative, but row {row} holds {data[row]}")
        low, spans = low if low > 0 else nan, _chi_spans(data, size)
    else:
        spans = [(mean - 3 * sigma, mean, mean + 3 * sigma) for sigma in (within, overall)]
    (cp, cpk), (pp, ppk) = (_indices(span, low, high) for span in spans)
    return Capability(cp, cpk, pp, ppk, mean, within, overall)


def _limit(name: str, value: float | None) -> float:
    """Return NaN for a limit that is absent."""
    if value is None:
        return nan
    if not isfinite(limit := real(name, value)):
        raise ValueError(f"{name} must be finite or None, not {limit}")
    return limit


def _samples(data: FloatArray, size: int) -> FloatArray:
    return data.reshape(-1, size) if size > 1 else np.column_stack([data[:-1], data[1:]])


def _chi_spans(data: FloatArray, size: int) -> list[tuple[float, float, float]]:
    """Return the quantiles within samples and overall, by Patnaik's fit of a gamma to the squares.

    It is exact for the half-normal and Rayleigh distributions, and tends to the normal one far from
    zero. The squares are skewed, so their spread within samples is pooled, not read from ranges.
    """
    from scipy.special import gammaincinv

    if not np.ptp(data):
        return [(nan, nan, nan)] * 2
    squares = (data / data.max()) ** 2
    spans = []
    for variance in _samples(squares, size).var(axis=1, ddof=1).mean(), squares.var(ddof=1):
        shape = squares.mean() ** 2 / variance if variance else nan
        lower, median, upper = np.sqrt(gammaincinv(shape, _QUANTILES) / shape).tolist()
        rms = float(data.max()) * sqrt(squares.mean())
        spans.append((rms * lower, rms * median, rms * upper))
    return spans


def _indices(span: tuple[float, float, float], low: float, high: float) -> tuple[float, float]:
    def ratio(room: float, spread: float) -> float:
        return room / spread if spread > 0 else nan

    lower, median, upper = span
    sides = ratio(median - low, median - lower), ratio(high - median, upper - median)
    return ratio(high - low, upper - lower), float(np.fmin(*sides))
