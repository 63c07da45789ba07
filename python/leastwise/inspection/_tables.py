"""The tables of a recipe that say where things are: features, locating and the outline."""

from math import radians
from typing import Annotated, ClassVar, Literal, TypeAlias

import msgspec

from leastwise._core.inspection import Track
from leastwise.geometry import Loss
from leastwise.inspection._features import Polarity, Select
from leastwise.io.documents import Section

# A bound also refuses TOML's nan and inf.
Coordinate: TypeAlias = Annotated[float, msgspec.Meta(ge=-1e6, le=1e6)]
Size: TypeAlias = Annotated[float, msgspec.Meta(gt=0, le=1e6)]
Positive: TypeAlias = Annotated[float, msgspec.Meta(gt=0, le=1e30)]
Point: TypeAlias = tuple[Coordinate, Coordinate]
Box: TypeAlias = tuple[Coordinate, Coordinate, Coordinate, Coordinate]

LINE, CIRCLE = ("line",), ("circle",)
OBLONG = ("slot", "rectangle", "ellipse")
CENTRED = ("circle", *OBLONG, "point")


class _Table(Section, tag_field="shape", kw_only=True, frozen=True):
    @property
    def shape(self) -> str:
        return str(self.__struct_config__.tag)


class Measured(_Table, kw_only=True, frozen=True):
    """A feature that calipers find."""

    search_px: Size = 10.0
    max_gap_px: Annotated[float, msgspec.Meta(ge=0)] = 0.0
    watch: bool = True
    calipers: Annotated[int, msgspec.Meta(ge=2, le=2**21)] | None = None
    width_px: Annotated[int, msgspec.Meta(ge=1, le=1024)] | None = None
    smoothing_px: Annotated[float, msgspec.Meta(ge=0, le=100)] = 1.0
    select: Select = "strongest"
    polarity: Polarity = "any"
    min_contrast: Annotated[float, msgspec.Meta(ge=0, le=1e30)] | None = None
    loss: Loss = "tukey"
    min_scale_px: Annotated[float, msgspec.Meta(ge=0, le=1e6)] | None = None

    def track(self) -> Track:
        raise NotImplementedError


class Line(Measured, tag="line", frozen=True):
    start_px: Point
    end_px: Point

    def __post_init__(self) -> None:
        if self.start_px == self.end_px:
            raise ValueError("start_px and end_px must differ")

    def track(self) -> Track:
        return Track.line(self.start_px, self.end_px)


class Circle(Measured, tag="circle", frozen=True):
    center_px: Point
    radius_px: Size
    arc_deg: tuple[Coordinate, Coordinate] | None = None

    def __post_init__(self) -> None:
        if self.arc_deg and not 0 < abs(self.arc_deg[1] - self.arc_deg[0]) <= 360:
            raise ValueError("arc_deg must span more than 0 and at most 360 degrees")

    def track(self) -> Track:
        arc = self.arc_deg and tuple(map(radians, self.arc_deg))
        return Track.circle(self.center_px, self.radius_px, arc)


class Ellipse(Measured, tag="ellipse", frozen=True):
    center_px: Point
    semi_axes_px: tuple[Size, Size]
    angle_deg: Coordinate = 0.0

    def track(self) -> Track:
        return Track.ellipse(self.center_px, self.semi_axes_px, radians(self.angle_deg))


class Slot(Measured, tag="slot", frozen=True):
    center_px: Point
    size_px: tuple[Size, Size]
    angle_deg: Coordinate = 0.0

    def track(self) -> Track:
        return Track.rectangle(self.center_px, self.size_px, radians(self.angle_deg), float("inf"))


class Rectangle(Measured, tag="rectangle", frozen=True):
    center_px: Point
    size_px: tuple[Size, Size]
    angle_deg: Coordinate = 0.0
    corner_radius_px: Annotated[float, msgspec.Meta(ge=0, le=1e6)] = 0.0

    def track(self) -> Track:
        angle = radians(self.angle_deg)
        return Track.rectangle(self.center_px, self.size_px, angle, self.corner_radius_px)


class Constructed(_Table, tag="constructed", frozen=True):
    """A feature that is made from others. In a file it needs no ``shape``."""

    construct: Literal["intersection", "line_through", "midline", "circle_through"]
    of: tuple[str, ...]

    # What it is, what it is made from, and from at least and at most how many.
    _RULES: ClassVar = {
        "intersection": ("point", LINE, 2, 2),
        "line_through": ("line", CENTRED, 2, None),
        "midline": ("line", LINE, 2, 2),
        "circle_through": ("circle", CENTRED, 3, None),
    }

    def __post_init__(self) -> None:
        *_, least, most = self._RULES[self.construct]
        if not least <= len(set(self.of)) == len(self.of) <= (most or len(self.of)):
            wanted = f"{'' if most else 'at least '}{least} different features"
            raise ValueError(f"{self.construct} is of {wanted}, not of {list(self.of)}")

    @property
    def shape(self) -> str:
        return str(self._RULES[self.construct][0])

    @property
    def made_from(self) -> tuple[str, ...]:
        return tuple(self._RULES[self.construct][1])


Feature: TypeAlias = Line | Circle | Ellipse | Slot | Rectangle | Constructed


class Locate(Section, frozen=True):
    reference: str
    min_score: Annotated[float, msgspec.Meta(gt=0, le=1)] = 0.5
    region_px: Box | None = None
    ignore_px: tuple[Box, ...] = ()
    ignore_frame_px: tuple[Box, ...] = ()
    angle_deg: tuple[Coordinate, Coordinate] = (-180.0, 180.0)
    count: Annotated[int, msgspec.Meta(ge=1)] | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.angle_deg[1] - self.angle_deg[0] <= 360:
            raise ValueError("angle_deg must rise, by at most 360 degrees")


class Outline(Section, frozen=True):
    watch: bool = True
    max_missing: Positive | None = None
    max_excess: Positive | None = None
    max_form: Positive | None = None
    flexible: bool = False
    material: Literal["dark", "light"] | None = None
    drawing: str | None = None
    drawing_part: Annotated[int, msgspec.Meta(ge=1)] | None = None
    drawing_layer: str | None = None
    drawing_unit: str | None = None
