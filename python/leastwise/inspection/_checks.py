"""What each check measures, and of which features."""

from collections.abc import Callable, Mapping
from math import degrees
from typing import Any, NamedTuple

import msgspec
import numpy as np

from leastwise import geometry
from leastwise._types import FloatArray
from leastwise.inspection._schema import Check, Feature

_LINE = ("line",)
_CIRCLE = ("circle",)
_CLOSED = ("circle", "ellipse")
_ANY = _LINE + _CLOSED
# An angle held only below this many degrees is a tilt, which may go either way.
_NEARLY_PARALLEL = 45


class _Measure(NamedTuple):
    shapes: tuple[tuple[str, ...], ...]
    """What each of its features may be."""
    value: Callable[..., Any]
    """In px, or in degrees."""


def _width(edge: geometry.Fit, across: FloatArray) -> float:
    return float(np.ptp(np.einsum("ij,j", edge.points, across)))


_MEASURES = {
    "diameter": _Measure((_CIRCLE,), lambda circle: circle.diameter),
    "radius": _Measure((_CIRCLE,), lambda circle: circle.radius),
    "distance": _Measure((_ANY, _ANY), geometry.distance_between),
    "angle": _Measure((_LINE, _LINE), lambda a, b: degrees(geometry.angle_between(a, b))),
    "concentricity": _Measure((_CLOSED, _CLOSED), lambda a, b: 2 * geometry.distance_between(a, b)),
    "straightness": _Measure((_LINE,), lambda line: geometry.straightness(line.points).value),
    "roundness": _Measure((_CIRCLE,), lambda c, **upr: geometry.roundness(c.points, **upr).value),
    "parallelism": _Measure((_LINE, _LINE), lambda edge, datum: _width(edge, datum.normal)),
    "perpendicularity": _Measure((_LINE, _LINE), lambda edge, datum: _width(edge, datum.direction)),
    "defect_height": _Measure((_ANY,), lambda *fits: max(abs(fit.residuals).max() for fit in fits)),
}


def require_features(check: Check, features: Mapping[str, Feature], where: str) -> None:
    """Refuse a check whose features are unknown, or not of the number and shapes it measures."""
    shapes = _MEASURES[check.measure].shapes
    if check.measure == "defect_height":  # It takes the worst of any number of features.
        shapes *= max(1, len(check.of))
    if len(check.of) != len(shapes) or len(set(check.of)) != len(check.of):
        wanted = "one feature" if len(shapes) == 1 else f"{len(shapes)} different features"
        raise ValueError(f"{where}: {check.measure} is of {wanted}, not of {list(check.of)}")
    for name, allowed in zip(check.of, shapes, strict=True):
        if name not in features:
            raise ValueError(f"{where}: there is no feature {name!r}, only {list(features)}")
        if (shape := features[name].shape) not in allowed:
            needed = " or ".join(allowed)
            raise ValueError(
                f"{where}: {check.measure} needs a {needed}, but {name!r} is a {shape}"
            )


def value_of(check: Check, fits: Mapping[str, geometry.Fit], pixel_size: float) -> float:
    """Measure a check on features that were all found."""
    options = {} if check.upr is None else {"upr": check.upr}
    value = float(_MEASURES[check.measure].value(*(fits[name] for name in check.of), **options))
    return value if check.measure == "angle" else value * pixel_size


def nearest_to_limits(check: Check, value: float) -> float:
    """Return the value to compare with the limits: 179.9 degrees is -0.1 if those are around 0."""
    if check.measure != "angle" or check.max is None:
        return value
    if not check.min and check.max < _NEARLY_PARALLEL:
        return min(value, 180 - value)
    if check.min is None:
        return value
    return value - 180 * float(np.round((value - (check.min + check.max) / 2) / 180))


def is_within(check: Check, value: float) -> bool:
    """Tell whether a value meets the check's limits. NaN does not, if there are any."""
    value = nearest_to_limits(check, value)
    return (check.min is None or value >= check.min) and (check.max is None or value <= check.max)


def suspects(check: Check, fits: Mapping[str, geometry.Fit], pixel_size: float) -> list[str]:
    """Return the features to blame for a failed check."""
    if check.measure != "defect_height":
        return list(check.of)
    alone = {name: msgspec.structs.replace(check, of=(name,)) for name in check.of}
    return [
        name for name in check.of if not is_within(check, value_of(alone[name], fits, pixel_size))
    ]
