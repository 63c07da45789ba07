from collections.abc import Sequence
from typing import Any, Self, final

from numpy.typing import ArrayLike

from leastwise._types import BoolArray, FloatArray

__all__ = ["Calibration", "Lens", "find_grid"]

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
        decentering: Sequence[float],
    ) -> Self: ...
    def rectify(self, points: ArrayLike) -> FloatArray: ...
    def project(self, points: ArrayLike) -> FloatArray: ...
    def covers(self, points: ArrayLike) -> BoolArray: ...

@final
class Calibration:
    def __new__(cls, pixels: ArrayLike, sites: ArrayLike, size_px: Sequence[int]) -> Self: ...
    def terms(self) -> dict[str, Any]: ...
    @property
    def pitch_px(self) -> float: ...
    @property
    def rms_px(self) -> float: ...
    @property
    def nearness(self) -> float | None: ...
    @property
    def residuals(self) -> FloatArray: ...
    @property
    def inliers(self) -> BoolArray: ...

def find_grid(image: ArrayLike) -> tuple[FloatArray, FloatArray]: ...
