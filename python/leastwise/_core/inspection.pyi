from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, Self, TypeVar, final

from numpy.typing import ArrayLike, NDArray

from leastwise._core.camera import Lens
from leastwise._core.geometry import CircleFit, EllipseFit, Fit, LineFit
from leastwise._types import FloatArray

__all__ = ["Calipers", "Edge", "Inspector", "Part", "Track", "find_edges", "grey", "sketch"]

_Fit = TypeVar("_Fit", default=Any)

@final
class Track(Generic[_Fit]):
    @classmethod
    def __class_getitem__(cls, key: Any) -> Any: ...
    @staticmethod
    def line(start: ArrayLike, end: ArrayLike) -> Track[LineFit]: ...
    @staticmethod
    def circle(center: ArrayLike, radius: float, arc: ArrayLike | None) -> Track[CircleFit]: ...
    @staticmethod
    def ellipse(center: ArrayLike, semi_axes: ArrayLike, angle: float) -> Track[EllipseFit]: ...
    @staticmethod
    def rectangle(
        center: Sequence[float], size: Sequence[float], angle: float, corner_radius: float
    ) -> Track[Fit]: ...

@final
class Calipers:
    def __new__(
        cls,
        search: float,
        calipers: int | None,
        width: int,
        smoothing: float,
        select: str,
        min_contrast: float | None,
        polarity: str,
        loss: str,
        scale: float | None,
        min_scale: float | None,
        overlap: float = 1.0,
        edge_offset: float = 0.0,
    ) -> Self: ...
    def resolving(self, track: Track, count: int) -> Calipers: ...
    def find(self, image: ArrayLike, track: Track[_Fit]) -> _Fit: ...

@final
class Edge:
    @property
    def fit(self) -> Fit: ...
    @property
    def is_broken(self) -> bool: ...
    @property
    def outward(self) -> float: ...
    @property
    def peak(self) -> float: ...
    @property
    def surface(self) -> FloatArray: ...
    def diameters(self, x: float, y: float) -> list[float] | None: ...
    def widths(self, other: Edge, x: float, y: float) -> list[float] | None: ...
    def breadths(
        self, center: Sequence[float], normal: Sequence[float], reach: float
    ) -> list[float] | None: ...

@final
class Part:
    @property
    def pose(self) -> list[float] | None: ...
    @property
    def center(self) -> tuple[float, float]: ...
    @property
    def features(self) -> list[Edge | str]: ...
    @property
    def flaws(self) -> list[tuple[str, tuple[float, float], float, float, int | None]]: ...
    @property
    def judged(self) -> float: ...
    @property
    def doubt(self) -> str | None: ...
    @property
    def is_dark(self) -> bool: ...
    @property
    def boundary(self) -> FloatArray: ...

@final
class Inspector:
    def __new__(
        cls,
        table: Mapping[str, Any],
        reference: ArrayLike | None,
        draw: Callable[[float, bool], tuple[ArrayLike, ArrayLike]] | None,
    ) -> Self: ...
    def inspect(self, image: ArrayLike) -> list[Part]: ...
    @property
    def limits(self) -> list[float]: ...
    @property
    def center(self) -> list[float]: ...
    @property
    def no_outline(self) -> str | None: ...
    @property
    def sees_holes(self) -> bool: ...
    @property
    def against_fixture(self) -> list[int]: ...

def find_edges(
    image: ArrayLike,
    start: ArrayLike,
    end: ArrayLike,
    width: int,
    smoothing: float,
    min_contrast: float | None,
    polarity: str,
) -> tuple[FloatArray, FloatArray]: ...
def grey(image: ArrayLike) -> NDArray[Any]: ...
def sketch(
    image: ArrayLike, lens: Lens | None, corners: Sequence[float] | None
) -> list[list[dict[str, Any]]]: ...
