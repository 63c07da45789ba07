"""The checks of a recipe. A class says all that is known of its measure."""

from collections.abc import Mapping
from functools import reduce
from math import degrees
from operator import or_
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, TypeAlias

import msgspec
import numpy as np

from leastwise import geometry
from leastwise.geometry import CircleFit, Fit, LineFit
from leastwise.io.documents import Section

# A bound also refuses TOML's nan and inf.
Limit: TypeAlias = Annotated[float, msgspec.Meta(ge=-1e30, le=1e30)]

_LINE, _CIRCLE, _CLOSED = ("line",), ("circle",), ("circle", "ellipse")
_ANY = _LINE + _CLOSED
# An angle held only below this many degrees is a tilt, which may go either way.
_NEARLY_PARALLEL = 45


class Check(Section, tag_field="measure", kw_only=True, frozen=True):
    """A measure of some features, and its limits."""

    of: tuple[str, ...]
    min: Limit | None = None
    max: Limit | None = None

    shapes: ClassVar[tuple[tuple[str, ...], ...]]
    """What each of its features may be."""
    own_unit: ClassVar[str | None] = None
    """None for a length."""
    calibrates: ClassVar[bool] = False
    watches_flaws: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(f"min ({self.min}) is above max ({self.max})")

    @property
    def measure(self) -> str:
        return str(self.__struct_config__.tag)

    def require(self, known: Mapping[str, str]) -> None:
        """Refuse features that are unknown, or of the wrong number or shapes."""
        shapes = self.shapes * (len(self.of) or 1 if self.watches_flaws else 1)
        if len(self.of) != len(shapes) or len(set(self.of)) != len(self.of):
            wanted = "one feature" if len(shapes) == 1 else f"{len(shapes)} different features"
            raise ValueError(f"{self.measure} is of {wanted}, not of {list(self.of)}")
        for name, allowed in zip(self.of, shapes, strict=True):
            if name not in known:
                raise ValueError(f"there is no feature {name!r}, only {list(known)}")
            if known[name] not in allowed:
                needed = " or ".join(allowed)
                raise ValueError(
                    f"{self.measure} needs a {needed}, but {name!r} is a {known[name]}"
                )

    def value(self, fits: Mapping[str, Fit], pixel_size: float) -> float:
        value = float(self._read(*(fits[name] for name in self.of)))
        return value if self.own_unit else value * pixel_size

    def comparable(self, value: float) -> float:
        """Return the value as it stands to the limits."""
        return value

    def admits(self, value: float) -> bool:
        value = self.comparable(value)
        return (self.min is None or value >= self.min) and (self.max is None or value <= self.max)

    def blame(self, fits: Mapping[str, Fit], pixel_size: float) -> list[str]:
        """Return the features on which it failed."""
        return list(self.of)

    def _read(self, *fits: Any, **_: Any) -> float:
        raise NotImplementedError


class Diameter(Check, tag="diameter", frozen=True):
    shapes, calibrates = (_CIRCLE,), True

    def _read(self, circle: CircleFit) -> float:
        return circle.diameter


class Radius(Check, tag="radius", frozen=True):
    shapes, calibrates = (_CIRCLE,), True

    def _read(self, circle: CircleFit) -> float:
        return circle.radius


class Distance(Check, tag="distance", frozen=True):
    shapes, calibrates = (_ANY, _ANY), True

    def _read(self, first: Fit, second: Fit) -> float:
        return geometry.distance_between(first, second)


class Angle(Check, tag="angle", frozen=True):
    shapes, own_unit = (_LINE, _LINE), "degrees"

    def _read(self, first: LineFit, second: LineFit) -> float:
        return degrees(geometry.angle_between(first, second))

    def comparable(self, value: float) -> float:
        if self.max is not None and not self.min and self.max < _NEARLY_PARALLEL:
            return min(value, 180 - value)
        if self.min is None or self.max is None:
            return value
        return value - 180 * float(np.round((value - (self.min + self.max) / 2) / 180))


class Concentricity(Check, tag="concentricity", frozen=True):
    shapes = _CLOSED, _CLOSED

    def _read(self, first: Fit, second: Fit) -> float:
        return 2 * geometry.distance_between(first, second)


class Straightness(Check, tag="straightness", frozen=True):
    shapes = (_LINE,)

    def _read(self, line: LineFit) -> float:
        return geometry.straightness(line.points).value


class Roundness(Check, tag="roundness", frozen=True):
    upr: Annotated[float, msgspec.Meta(ge=1, le=100_000)] | None = None
    shapes = (_CIRCLE,)

    def _read(self, circle: CircleFit) -> float:
        return geometry.roundness(circle.points, upr=self.upr).value


class Parallelism(Check, tag="parallelism", frozen=True):
    shapes = _LINE, _LINE

    def _read(self, edge: LineFit, datum: LineFit) -> float:
        return float(np.ptp(np.einsum("ij,j", edge.points, datum.normal)))


class Perpendicularity(Check, tag="perpendicularity", frozen=True):
    shapes = _LINE, _LINE

    def _read(self, edge: LineFit, datum: LineFit) -> float:
        return float(np.ptp(np.einsum("ij,j", edge.points, datum.direction)))


class DefectHeight(Check, tag="defect_height", frozen=True):
    shapes, watches_flaws = (_ANY,), True

    def _read(self, *fits: Fit) -> float:
        return max(float(abs(fit.residuals).max()) for fit in fits)

    def blame(self, fits: Mapping[str, Fit], pixel_size: float) -> list[str]:
        return [name for name in self.of if not self.admits(pixel_size * self._read(fits[name]))]


if TYPE_CHECKING:
    AnyCheck = Check
else:
    AnyCheck = reduce(or_, Check.__subclasses__())
