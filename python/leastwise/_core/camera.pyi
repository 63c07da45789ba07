from collections.abc import Sequence
from typing import Self, final

from numpy.typing import ArrayLike

from leastwise._types import BoolArray, FloatArray

__all__ = ["Lens"]

@final
class Lens:
    def __new__(
        cls,
        size_px: Sequence[int],
        center_px: Sequence[float],
        aspect: float,
        radial: Sequence[float],
        homography: Sequence[Sequence[float]],
        area_px: Sequence[Sequence[float]],
    ) -> Self: ...
    def rectify(self, points: ArrayLike) -> FloatArray: ...
    def project(self, points: ArrayLike) -> FloatArray: ...
    def covers(self, points: ArrayLike) -> BoolArray: ...
