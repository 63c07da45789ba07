from collections.abc import Sequence
from typing import Generic, Self, TypeVar, final

from numpy.typing import ArrayLike

from leastwise._core.geometry import CircleFit, EllipseFit, LineFit
from leastwise._types import FloatArray

__all__ = ["Locator", "Measured", "Search", "find_edges"]

_Fit = TypeVar("_Fit")

@final
class Measured(Generic[_Fit]):
    @property
    def fit(self) -> _Fit: ...
    @property
    def contrast(self) -> float: ...
    def accept(self, max_gap: float, contrast: float) -> bool: ...

@final
class Search:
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
    def line(self, image: ArrayLike, start: ArrayLike, end: ArrayLike) -> Measured[LineFit]: ...
    def circle(
        self, image: ArrayLike, center: ArrayLike, radius: float, arc: ArrayLike | None
    ) -> Measured[CircleFit]: ...
    def ellipse(
        self, image: ArrayLike, center: ArrayLike, semi_axes: ArrayLike, angle: float
    ) -> Measured[EllipseFit]: ...

@final
class Locator:
    def __new__(
        cls, center: Sequence[float], is_round: bool, levels: list[list[Sequence[float]]]
    ) -> Self: ...
    @staticmethod
    def teach(
        reference: ArrayLike,
        features: Sequence[ArrayLike],
        region: Sequence[float] | None,
        concentric: bool,
    ) -> Locator: ...
    def locate(self, image: ArrayLike, min_score: float) -> tuple[list[float], float]: ...

def find_edges(
    image: ArrayLike,
    start: ArrayLike,
    end: ArrayLike,
    width: int,
    smoothing: float,
    min_contrast: float | None,
    polarity: str,
) -> tuple[FloatArray, FloatArray]: ...
