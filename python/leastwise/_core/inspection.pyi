from collections.abc import Sequence
from typing import Self, final

from numpy.typing import ArrayLike

from leastwise._core.geometry import CircleFit, EllipseFit, LineFit
from leastwise._types import FloatArray

__all__ = ["Locator", "Search", "find_edges"]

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
    def line(
        self, image: ArrayLike, start: ArrayLike, end: ArrayLike
    ) -> tuple[LineFit, bool, float]: ...
    def circle(
        self, image: ArrayLike, center: ArrayLike, radius: float, arc: ArrayLike | None
    ) -> tuple[CircleFit, bool, float]: ...
    def ellipse(
        self, image: ArrayLike, center: ArrayLike, semi_axes: ArrayLike, angle: float
    ) -> tuple[EllipseFit, bool, float]: ...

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
