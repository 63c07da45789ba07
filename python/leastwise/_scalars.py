"""Checks of scalar arguments. Each returns the value as the extension wants it."""

from math import inf, isfinite
from numbers import Integral, Real
from typing import Any

import numpy as np

from leastwise._core import as_float_array

_MAX_COUNT = 2**31 - 1


def real(name: str, value: object) -> float:
    """Accept one real number, of any sign or size."""
    if type(value) is float:
        return value
    if hasattr(value, "units"):
        raise TypeError(f"{name} must be a plain number in SI units, not {value!r}")
    array = as_float_array(name, value)
    if array.ndim:
        raise TypeError(f"{name} must be one number, but its shape is {array.shape}")
    return float(array)


def whole(name: str, value: object) -> int:
    """Accept a whole number from zero. A huge one is cut to a size that the core can refuse."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if (checked := int(value)) < 0:
        raise ValueError(f"{name} must not be negative, but is {checked}")
    return min(checked, 2**63 - 1)


def number(name: str, value: Any, *, high: float = inf, positive: bool = False) -> float:
    """Accept a finite number from zero (or above it, if `positive`) up to `high`."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    checked = float(value)
    if not (isfinite(checked) and 0 <= checked <= high) or (positive and checked == 0):
        span = f"{'(' if positive else '['}0, {high:g}{')' if high == inf else ']'}"
        raise ValueError(f"{name} must be in {span}, not {value!r}")
    return checked


def number_or_auto(name: str, value: Any) -> float | None:
    """Accept a number of at least zero, or "auto", which becomes None."""
    if not isinstance(value, str):
        return number(name, value)
    if value != "auto":
        raise ValueError(f'{name} must be a number or "auto", not {value!r}')
    return None


def count(name: str, value: Any, *, high: int = _MAX_COUNT) -> int:
    """Accept a whole number from one up to `high`."""
    if not 1 <= whole(name, value) <= high:
        raise ValueError(f"{name} must be from 1 to {high}, not {value!r}")
    return int(value)


def count_or_none(name: str, value: Any, *, high: int = _MAX_COUNT) -> int | None:
    """Accept a `count`, or None."""
    return None if value is None else count(name, value, high=high)


def flag(name: str, value: Any) -> bool:
    """Accept True or False."""
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)
