"""The checks of a recipe. One class says all that is known of its measure."""

from collections.abc import Iterator, Mapping
from functools import reduce
from math import ceil, cos, degrees, dist, sin, tau
from operator import or_
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, NamedTuple, TypeAlias

import msgspec
import numpy as np

from leastwise import geometry
from leastwise._core import FitError
from leastwise._core.inspection import Part
from leastwise._types import FloatArray
from leastwise.inspection._elements import Element, coordinates
from leastwise.inspection._tables import CENTRED, CIRCLE, LINE, OBLONG, Feature, Measured
from leastwise.io.documents import Section

# A bound also refuses TOML's nan and inf.
Limit: TypeAlias = Annotated[float, msgspec.Meta(ge=-1e30, le=1e30)]
Range: TypeAlias = tuple[float, float]

_ANY = LINE + CENTRED
# ISO 12181-2 asks for this many points to an undulation at the filter's cutoff.
_POINTS_PER_UNDULATION = 7


class Workpiece(NamedTuple):
    """One part, as far as it was found."""

    elements: dict[str, Element]
    found: Part
    checks: Mapping[str, "Check"]
    pixel_size: float
    edge_offset: float


class Reading(NamedTuple):
    value: float
    local: Range | None = None
    """The least and greatest two-point size."""
    bonus: float = 0.0
    """What the upper limit gains on this part."""


def require_shape(
    features: Mapping[str, Feature], name: str, allowed: tuple[str, ...], user: str
) -> None:
    if name not in features:
        raise ValueError(f"there is no feature {name!r}, only {list(features)}")
    if (shape := features[name].shape) not in allowed:
        raise ValueError(f"{user} needs a {' or '.join(allowed)}, but {name!r} is a {shape}")


class Check(Section, tag_field="measure", kw_only=True, frozen=True):
    """A measure of some features, and its limits."""

    of: tuple[str, ...]
    nominal: Limit | None = None
    # A bounded float beside a tuple in one union crashes msgspec 0.23.
    tolerance: float | tuple[Limit, Limit] | None = None
    min: Limit | None = None
    max: Limit | None = None

    shapes: ClassVar[tuple[tuple[str, ...], ...]]
    """What each of its features may be."""
    own_unit: ClassVar[str | None] = None
    """None for a length."""
    calibrates: ClassVar[bool] = False
    is_zone: ClassVar[bool] = False
    """Whether it is the width of a tolerance zone, and so never negative."""
    needs_edge: ClassVar[bool] = False
    needs_outline: ClassVar[bool] = False
    judges_flaws: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if self.tolerance is not None and self.nominal is None:
            raise ValueError("tolerance needs nominal; for a one-sided limit, give max")
        if self.tolerance is not None and (self.min, self.max) != (None, None):
            raise ValueError("give tolerance, or min and max, not both")
        if isinstance(self.tolerance, float) and not 0 <= self.tolerance <= 1e30:
            raise ValueError(f"tolerance must be finite and not negative, not {self.tolerance}")
        low, high = self.limits
        if low is not None and high is not None and low > high:
            raise ValueError(f"min ({low}) is above max ({high})")

    @property
    def measure(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def limits(self) -> tuple[float | None, float | None]:
        """The least and the greatest value that pass."""
        if self.tolerance is None or self.nominal is None:
            return self.min, self.max
        spread = self.tolerance
        below, above = spread if isinstance(spread, tuple) else (-spread, spread)
        return self.nominal + below, self.nominal + above

    @property
    def is_non_negative(self) -> bool:
        """Whether zero bounds its values, so that they cannot be normal."""
        return self.is_zone

    @property
    def uses(self) -> tuple[str, ...]:
        """All features without which it cannot be measured."""
        return self.of

    def require(self, features: Mapping[str, Feature], checks: Mapping[str, "Check"]) -> None:
        """Refuse features that are unknown, or of the wrong number or shapes."""
        shapes = self.shapes * (len(self.of) or 1 if self.judges_flaws else 1)
        if len(self.of) != len(shapes) or len(set(self.of)) != len(self.of):
            wanted = "one feature" if len(shapes) == 1 else f"{len(shapes)} different features"
            raise ValueError(f"{self.measure} is of {wanted}, not of {list(self.of)}")
        for name, allowed in zip(self.of, shapes, strict=True):
            require_shape(features, name, allowed, self.measure)
        for name in self.of[: None if self.judges_flaws else 1] if self.needs_edge else ():
            if not isinstance(features[name], Measured):
                raise ValueError(f"{self.measure} needs an edge, but {name!r} is constructed")

    def least_calipers(self) -> int:
        """Return how many points each of its features must have, if more than usual."""
        return 0

    def read(self, part: Workpiece) -> Reading:
        value = float(self._value(*[part.elements[name] for name in self.of]))
        return Reading(value if self.own_unit else value * part.pixel_size)

    def comparable(self, value: float) -> float:
        """Return the value as it stands to the limits."""
        return value

    def admits(self, reading: Reading) -> bool:
        (low, high), value = self.limits, self.comparable(reading.value)
        least, most = reading.local or (value, value)
        return (low is None or min(value, least) >= low) and (
            high is None or max(value, most) <= high + reading.bonus
        )

    def blame(self, part: Workpiece) -> list[str]:
        """Return the features on which it failed."""
        return list(self.of)

    def _value(self, *elements: Any, **_: Any) -> Any:
        """Measure it in px, or in its own unit."""
        raise NotImplementedError


class _Size(Check, kw_only=True, frozen=True):
    """A size between opposite surfaces, with ISO 14405's choice of what that means."""

    size: Literal["two_point", "least_squares", "inscribed", "circumscribed"] = "two_point"
    calibrates = True

    def read(self, part: Workpiece) -> Reading:
        elements, unit = [part.elements[name] for name in self.of], part.pixel_size
        if self.size in ("inscribed", "circumscribed"):
            return Reading(unit * self._envelope(self.size == "inscribed", *elements))
        local = self._local(*elements) if self.size == "two_point" else None
        return Reading(unit * self._value(*elements), local and (unit * local[0], unit * local[1]))

    def _local(self, *elements: Any, **_: Any) -> Any:
        """Return the least and greatest two-point size, or None if no points lie opposite."""

    def _envelope(self, is_inner: bool, *elements: Any, **_: Any) -> float:
        return float(self._value(*elements))


class Diameter(_Size, tag="diameter", frozen=True):
    shapes = (CIRCLE,)

    def _value(self, circle: Element) -> Any:
        return circle.fit.diameter

    def _local(self, circle: Element) -> Any:
        return circle.edge and circle.edge.diameters(*circle.fit.center.tolist())

    def _envelope(self, is_inner: bool, circle: Element) -> float:
        form = geometry.roundness(
            circle.surface, reference="inscribed" if is_inner else "circumscribed"
        )
        return form.reference.diameter


class Distance(_Size, tag="distance", frozen=True):
    shapes = _ANY, _ANY

    def _value(self, first: Element, second: Element) -> Any:
        if first.is_line and second.is_line:
            return geometry.distance_between(first.fit, second.fit)
        point, other = (second, first) if first.is_line else (first, second)
        if other.is_line:
            return abs(other.fit.distance(point.center))
        return dist(point.center.tolist(), other.center.tolist())

    def _local(self, first: Element, second: Element) -> Any:
        if first.edge and second.edge and first.is_line and second.is_line:
            return first.edge.widths(second.edge, *second.fit.normal.tolist())
        return None

    def _envelope(self, is_inner: bool, first: Element, second: Element) -> float:
        if not (first.is_line and second.is_line):
            return float(self._value(first, second))
        one, other = first.fit.normal, second.fit.normal
        normal = one + other * np.sign(one.dot(other))
        normal /= np.hypot(*normal)
        near, far = sorted((line.surface.dot(normal) for line in (first, second)), key=np.mean)
        return float(far.min() - near.max() if is_inner else far.max() - near.min())


class _Side(_Size, frozen=True):
    shapes = (OBLONG,)
    _axis: ClassVar[int]

    def _value(self, oblong: Element) -> Any:
        fit = oblong.fit
        return (2 * fit.semi_axes if hasattr(fit, "semi_axes") else fit.size)[self._axis]

    def _normal(self, oblong: Element) -> tuple[float, float]:
        angle = oblong.fit.angle + self._axis * tau / 4
        return cos(angle), sin(angle)

    def _local(self, oblong: Element) -> Any:
        fit = oblong.fit
        if oblong.edge is None or hasattr(fit, "semi_axes"):
            return None
        straight = fit.size[1 - self._axis] / 2 - fit.corner_radius
        return oblong.edge.breadths(fit.center.tolist(), self._normal(oblong), straight)

    def _envelope(self, is_inner: bool, oblong: Element) -> float:
        normal = self._normal(oblong)
        places = (oblong.surface - oblong.center).dot(normal)
        misfits = oblong.fit.distance(oblong.surface)
        # Each side is moved to the innermost or outermost of the points that face along the axis.
        faces = abs(abs(places) - self._value(oblong) / 2 - misfits) < 0.5
        sides = [misfits[faces & (side * places > 0)] for side in (-1, 1)]
        pick = np.min if is_inner else np.max
        return float(self._value(oblong) + sum(pick(side) for side in sides if side.size))


class Length(_Side, tag="length", frozen=True):
    _axis = 0


class Width(_Side, tag="width", frozen=True):
    _axis = 1


class Radius(Check, tag="radius", frozen=True):
    shapes, calibrates = (("circle", "slot", "rectangle"),), True

    def _value(self, curve: Element) -> Any:
        return curve.fit.radius if hasattr(curve.fit, "radius") else curve.fit.corner_radius


class Extent(Check, tag="extent", frozen=True):
    shapes, calibrates, needs_outline = (LINE + CIRCLE,), True, True

    def read(self, part: Workpiece) -> Reading:
        guide, boundary = part.elements[self.of[0]], part.found.boundary
        if not len(boundary):
            raise FitError("the outline was not found")
        if guide.is_line:
            along, across = boundary.dot(guide.fit.direction), boundary.dot(guide.fit.normal)
            extent = _summit(along, across) + _summit(-along, across)
        else:
            x, y = (boundary - guide.center).T
            radii = np.hypot(x, y)
            extent = 2 * _summit(radii, radii.max() * np.arctan2(y, x))
        # The offset moves edges towards their dark side.
        shift = 2 * part.edge_offset * (-1 if part.found.is_dark else 1)
        return Reading(float(extent + shift) * part.pixel_size)


def _summit(heights: FloatArray, places: FloatArray) -> float:
    """Return the height of the highest tip or flat. Its highest single point is mostly noise."""
    near = np.flatnonzero(heights > heights.max() - 1)
    near = near[np.argsort(places[near])]
    tips = np.split(heights[near], np.flatnonzero(np.diff(places[near]) > 2) + 1)
    # A quarter of what lies within 1 px of the top: that rounds any tip by 0.02 px.
    windows = [np.ones(len(tip) // 4 + 1) for tip in tips]
    means = (np.convolve(tip, w / len(w), "valid") for tip, w in zip(tips, windows, strict=True))
    return float(max(map(np.max, means)))


class Angle(Check, tag="angle", frozen=True):
    shapes, own_unit = (LINE + OBLONG, LINE + OBLONG), "degrees"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min is None and self.max is not None and self.max >= 90:
            raise ValueError("max alone bounds the acute angle, which is at most 90: give min too")

    @property
    def is_non_negative(self) -> bool:
        return self.limits[0] is None

    def _value(self, first: Element, second: Element) -> Any:
        return degrees(geometry.angle_between(first.fit, second.fit))

    def comparable(self, value: float) -> float:
        # Lines have no sense, so 179.9 degrees is also -0.1.
        low, high = self.limits
        if high is None:
            return value
        if low is None:
            return min(value, 180 - value)
        return value - 180 * float(np.round((value - (low + high) / 2) / 180))


class _Zone(Check, frozen=True):
    is_zone = True


class Concentricity(_Zone, tag="concentricity", frozen=True):
    shapes = CENTRED, CENTRED

    def _value(self, first: Element, second: Element) -> Any:
        return 2 * dist(first.center.tolist(), second.center.tolist())


class Straightness(_Zone, tag="straightness", frozen=True):
    shapes = (LINE,)

    def _value(self, line: Element) -> Any:
        return geometry.straightness(line.fit.points).value


class Roundness(_Zone, tag="roundness", frozen=True):
    upr: Annotated[float, msgspec.Meta(ge=1, le=100_000)] | None = None
    shapes = (CIRCLE,)

    def least_calipers(self) -> int:
        return ceil(_POINTS_PER_UNDULATION * (self.upr or 0))

    def _value(self, circle: Element) -> Any:
        # Calipers closer than a pixel see nothing new.
        if self.least_calipers() > tau * circle.fit.radius:
            most = tau * circle.fit.radius / _POINTS_PER_UNDULATION
            raise FitError(f"the image resolves a upr of at most {most:.0f} here, not {self.upr:g}")
        return geometry.roundness(circle.fit.points, upr=self.upr).value


class Parallelism(_Zone, tag="parallelism", frozen=True):
    shapes = LINE, LINE

    def _value(self, edge: Element, datum: Element) -> Any:
        x, y = datum.datum_direction
        return np.ptp(edge.fit.points.dot((-y, x)))


class Perpendicularity(_Zone, tag="perpendicularity", frozen=True):
    shapes = LINE, LINE

    def _value(self, edge: Element, datum: Element) -> Any:
        return np.ptp(edge.fit.points.dot(datum.datum_direction))


class DefectHeight(_Zone, tag="defect_height", frozen=True):
    shapes, needs_edge, judges_flaws = (_ANY,), True, True

    def _value(self, *elements: Element) -> Any:
        return max(element.edge.peak for element in elements if element.edge)

    def blame(self, part: Workpiece) -> list[str]:
        heights = {name: part.pixel_size * self._value(part.elements[name]) for name in self.of}
        return [name for name, height in heights.items() if not self.admits(Reading(height))]


class _Located(Check, kw_only=True, frozen=True):
    """A measure in the axes of two datums."""

    datums: tuple[str, str]

    @property
    def uses(self) -> tuple[str, ...]:
        return self.of + self.datums

    def require(self, features: Mapping[str, Feature], checks: Mapping[str, Check]) -> None:
        super().require(features, checks)
        require_shape(features, self.datums[0], LINE, "the first datum")
        require_shape(features, self.datums[1], _ANY, "the second datum")
        if self.datums[0] == self.datums[1]:
            raise ValueError("the two datums must differ")

    def _place(self, part: Workpiece) -> tuple[float, float]:
        x, y = coordinates(*(part.elements[name] for name in self.uses))
        return float(x) * part.pixel_size, float(y) * part.pixel_size


class X(_Located, tag="x", frozen=True):
    shapes = (_ANY,)

    def read(self, part: Workpiece) -> Reading:
        return Reading(self._place(part)[0])


class Y(_Located, tag="y", frozen=True):
    shapes = (_ANY,)

    def read(self, part: Workpiece) -> Reading:
        return Reading(self._place(part)[1])


class Position(_Located, tag="position", kw_only=True, frozen=True):
    at: tuple[Limit, Limit]
    bonus_from: str | None = None
    shapes, is_zone = (CENTRED,), True

    def require(self, features: Mapping[str, Feature], checks: Mapping[str, Check]) -> None:
        super().require(features, checks)
        if self.bonus_from is None:
            return
        size = checks.get(self.bonus_from)
        if not (isinstance(size, _Size) and size.of == self.of and None not in size.limits):
            raise ValueError(
                f"bonus_from must name a size check of {self.of[0]!r} with both limits"
            )
        if not isinstance(features[self.of[0]], Measured):
            raise ValueError(f"a bonus needs an edge, but {self.of[0]!r} is constructed")

    def read(self, part: Workpiece) -> Reading:
        return Reading(2 * dist(self._place(part), self.at), bonus=self._bonus(part))

    def _bonus(self, part: Workpiece) -> float:
        """Return how far the feature is from its maximum-material size (ISO 2692)."""
        edge = part.elements[self.of[0]].edge
        if self.bonus_from is None or edge is None:
            return 0.0
        size = part.checks[self.bonus_from]
        reading, (low, high) = size.read(part), (limit or 0.0 for limit in size.limits)
        least, most = reading.local or (reading.value, reading.value)
        spare = high - most if edge.outward > 0 else least - low
        return min(max(spare, 0.0), high - low)


def _measures(kind: type[Check]) -> Iterator[type[Check]]:
    for child in kind.__subclasses__():
        yield from _measures(child) if child.__name__.startswith("_") else [child]


if TYPE_CHECKING:
    AnyCheck = Check
else:
    AnyCheck = reduce(or_, _measures(Check))
