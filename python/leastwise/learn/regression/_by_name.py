"""Settings that name their features: data frames, series and mappings."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from leastwise._core import as_float_array
from leastwise._types import FloatArray

Features = Sequence[str] | None


def constraint_system(
    constraints: Any, values: Any, features: Features, count: int
) -> tuple[FloatArray, FloatArray]:
    """Return new arrays ``R`` and ``r``. A feature that no row names has a factor of zero."""
    if constraints is None:
        if values is not None:
            raise ValueError("constraint_values is given, but constraints is not")
        return np.empty((0, count)), np.empty(0)
    if _is_series(values) and hasattr(constraints, "columns") and _labels(values.index):
        if sorted(values.index) != sorted(constraints.index, key=str):
            raise ValueError("constraint_values must have the same row labels as constraints")
        values = values.loc[list(constraints.index)]
    if isinstance(constraints, list | tuple) and any(map(_names, constraints)):
        matrix = np.vstack([_in_order("constraints", row, features) for row in constraints])
    else:
        matrix = _in_order("constraints", constraints, features)
    matrix, given = np.array(matrix, ndmin=2), 0.0 if values is None else values
    right = as_float_array("constraint_values", given)
    return matrix, np.full(len(matrix), right.item()) if np.ndim(given) == 0 else right.copy()


def penalty(alpha: Any, features: Features) -> Any:
    """Return a criterion's name, or a new array. One with names must have every feature's."""
    if isinstance(alpha, str):
        return alpha
    if (names := _names(alpha)) and (missing := [f for f in features or () if f not in names]):
        raise ValueError(f"alpha has no entry for {missing[0]!r}")
    ordered = _in_order("alpha", alpha, features)
    if names and ordered.ndim == 2:
        rows = _labels(getattr(alpha, "index", ())) or names
        ordered = _in_order("alpha", dict(zip(rows, ordered, strict=True)), features).T
    return np.array(ordered).reshape(np.shape(alpha) if not names else ordered.shape)


def _in_order(argument: str, source: Any, features: Features) -> FloatArray:
    """Return the numbers, with a last axis that follows `features` if the source has names."""
    if not (names := _names(source)):
        return as_float_array(argument, source)
    if features is None:
        raise ValueError(f"{argument} names its features, but X does not: fit a data frame")
    places = {feature: place for place, feature in enumerate(features)}
    for name in names:
        if name not in places or names.count(name) > 1:
            problem = "more than once" if name in places else "but X has no such column"
            raise ValueError(f"{argument} names {name!r} {problem}")
    is_mapping = isinstance(source, Mapping)
    given = as_float_array(argument, list(source.values()) if is_mapping else source)
    given = given.T if is_mapping else given
    ordered = np.zeros((*given.shape[:-1], len(places)))
    ordered[..., [places[name] for name in names]] = given
    return ordered


def _is_series(source: Any) -> bool:
    return hasattr(source, "to_numpy") and hasattr(source, "index") and source.ndim == 1


def _names(source: Any) -> list[Any]:
    if isinstance(source, Mapping):
        return list(source)
    return _labels(source.index if _is_series(source) else getattr(source, "columns", ()))


def _labels(axis: Any) -> list[Any]:
    """Return an axis's labels, unless they only number its places."""
    labels = list(axis)
    return [] if labels == list(range(len(labels))) else labels
