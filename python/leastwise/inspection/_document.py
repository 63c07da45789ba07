"""The tables of a recipe file, and how each feature in it is looked for."""

from math import radians
from typing import Annotated, Any, TypeAlias

import msgspec
from numpy.typing import ArrayLike

from leastwise._core.inspection import Measured, Search
from leastwise.geometry import Loss
from leastwise.inspection._features import Polarity, Select
from leastwise.inspection._measures import AnyCheck
from leastwise.inspection._report import Pose
from leastwise.io.documents import Section

VERSION = 1

# A bound also refuses TOML's nan and inf.
Coordinate: TypeAlias = Annotated[float, msgspec.Meta(ge=-1e6, le=1e6)]
Size: TypeAlias = Annotated[float, msgspec.Meta(gt=0, le=1e6)]
Allowance: TypeAlias = Annotated[float, msgspec.Meta(ge=0)]
Point: TypeAlias = tuple[Coordinate, Coordinate]


class _Feature(Section, tag_field="shape", kw_only=True, frozen=True):
    search_px: Size = 10.0
    max_gap_px: Allowance = 0.0
    calipers: Annotated[int, msgspec.Meta(ge=2, le=2**21)] | None = None
    width_px: Annotated[int, msgspec.Meta(ge=1, le=1024)] | None = None
    smoothing_px: Annotated[float, msgspec.Meta(ge=0, le=100)] = 1.0
    select: Select = "strongest"
    polarity: Polarity = "any"
    min_contrast: Annotated[float, msgspec.Meta(ge=0, le=1e30)] | None = None
    loss: Loss = "tukey"
    min_scale_px: Annotated[float, msgspec.Meta(ge=0, le=1e6)] | None = None

    @property
    def shape(self) -> str:
        return str(self.__struct_config__.tag)

    def search(self, edge_offset: float, *, for_defects: bool) -> Search:
        # A burr must fill most of some caliper to be seen, so there they are narrow and overlap.
        width, overlap = (3, 3.0) if for_defects else (5, 1.0)
        reading = (
            self.width_px or width,
            self.smoothing_px,
            self.select,
            self.min_contrast,
            self.polarity,
        )
        fitting = self.loss, None, self.min_scale_px
        return Search(self.search_px, self.calipers, *reading, *fitting, overlap, edge_offset)


class Line(_Feature, tag="line", frozen=True):
    start_px: Point
    end_px: Point

    def __post_init__(self) -> None:
        if self.start_px == self.end_px:
            raise ValueError("start_px and end_px must differ")

    def find(self, search: Search, image: ArrayLike, pose: Pose) -> "Measured[Any]":
        return search.line(image, pose.apply(self.start_px), pose.apply(self.end_px))


class Circle(_Feature, tag="circle", frozen=True):
    center_px: Point
    radius_px: Size
    arc_deg: tuple[Coordinate, Coordinate] | None = None

    def __post_init__(self) -> None:
        if self.arc_deg and not 0 < abs(self.arc_deg[1] - self.arc_deg[0]) <= 360:
            raise ValueError("arc_deg must span more than 0 and at most 360 degrees")

    def find(self, search: Search, image: ArrayLike, pose: Pose) -> "Measured[Any]":
        arc = self.arc_deg and tuple(radians(end) + pose.angle for end in self.arc_deg)
        return search.circle(image, pose.apply(self.center_px), self.radius_px, arc)


class Ellipse(_Feature, tag="ellipse", frozen=True):
    center_px: Point
    semi_axes_px: tuple[Size, Size]
    angle_deg: Coordinate = 0.0

    def find(self, search: Search, image: ArrayLike, pose: Pose) -> "Measured[Any]":
        angle = radians(self.angle_deg) + pose.angle
        return search.ellipse(image, pose.apply(self.center_px), self.semi_axes_px, angle)


Feature: TypeAlias = Line | Circle | Ellipse


class Locate(Section, frozen=True):
    reference: str
    min_score: Annotated[float, msgspec.Meta(gt=0, le=1)] = 0.55
    region_px: tuple[Coordinate, Coordinate, Coordinate, Coordinate] | None = None


class Document(Section, frozen=True):
    """A recipe file."""

    features: dict[str, Feature]
    checks: dict[str, AnyCheck] = msgspec.field(default_factory=dict)
    unit: str = "px"
    pixel_size: Annotated[float, msgspec.Meta(gt=0, le=1e30)] | None = None
    edge_offset_px: Annotated[float, msgspec.Meta(ge=-100, le=100)] = 0.0
    locate: Locate | None = None

    def __post_init__(self) -> None:
        if not self.features:
            raise ValueError("a recipe needs at least one feature")
        if self.pixel_size is None and self.unit != "px":
            raise ValueError(f"a recipe in {self.unit} needs pixel_size")
        shapes = {name: feature.shape for name, feature in self.features.items()}
        for name, check in self.checks.items():
            try:
                check.require(shapes)
            except ValueError as error:
                raise ValueError(f"[checks.{name}]: {error}") from None
