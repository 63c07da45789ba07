from typing import Any, Literal, Self, final, overload

from numpy.typing import ArrayLike
from typing_extensions import disjoint_base

from leastwise._types import BoolArray, FloatArray

__all__ = [
    "Batch",
    "CircleFit",
    "Defect",
    "EllipseFit",
    "Fit",
    "LineFit",
    "PlaneFit",
    "SphereFit",
    "angle_between",
    "distance_between",
    "fit",
    "form",
    "intersection",
]

@final
class Defect:
    def __new__(cls, position: ArrayLike, length: float, height: float) -> Self: ...
    @property
    def position(self) -> FloatArray: ...
    @property
    def length(self) -> float: ...
    @property
    def height(self) -> float: ...

@disjoint_base
class Fit:
    @property
    def points(self) -> FloatArray: ...
    @property
    def residuals(self) -> FloatArray: ...
    @property
    def weights(self) -> FloatArray: ...
    @property
    def inliers(self) -> BoolArray: ...
    @property
    def covariance(self) -> FloatArray: ...
    @property
    def scale(self) -> float: ...
    @property
    def rms(self) -> float: ...
    @property
    def n_iter(self) -> int: ...
    @property
    def converged(self) -> bool: ...
    @property
    def coverage(self) -> float: ...
    @property
    def gaps(self) -> list[Defect]: ...
    def distance(self, points: ArrayLike) -> FloatArray: ...
    def defects(self) -> list[Defect]: ...

@final
class LineFit(Fit):
    @property
    def point(self) -> FloatArray: ...
    @property
    def direction(self) -> FloatArray: ...
    @property
    def endpoints(self) -> FloatArray: ...
    @property
    def normal(self) -> FloatArray: ...
    @property
    def angle(self) -> float: ...
    @property
    def coefficients(self) -> FloatArray: ...

@final
class CircleFit(Fit):
    @property
    def center(self) -> FloatArray: ...
    @property
    def radius(self) -> float: ...
    @property
    def diameter(self) -> float: ...

@final
class EllipseFit(Fit):
    @property
    def center(self) -> FloatArray: ...
    @property
    def semi_axes(self) -> FloatArray: ...
    @property
    def angle(self) -> float: ...

@final
class PlaneFit(Fit):
    @property
    def point(self) -> FloatArray: ...
    @property
    def normal(self) -> FloatArray: ...

@final
class SphereFit(Fit):
    @property
    def center(self) -> FloatArray: ...
    @property
    def radius(self) -> float: ...
    @property
    def diameter(self) -> float: ...

@final
class Batch:
    def __new__(
        cls,
        kind: str,
        points: object,
        offsets: object,
        weights: object,
        options: tuple[str, float | None, float | None],
    ) -> Self: ...
    @property
    def dimension(self) -> int: ...
    def __len__(self) -> int: ...
    def item(self, index: int) -> Any: ...
    def ok(self) -> BoolArray: ...
    def errors(self) -> dict[int, str]: ...
    def stack(self, name: str, shape: list[int]) -> FloatArray: ...
    @staticmethod
    def restore(dimension: int, items: list[Fit | str]) -> Batch: ...

@overload
def fit(
    kind: Literal["line"],
    points: ArrayLike,
    loss: str,
    weights: ArrayLike | None,
    scale: float | None,
    min_scale: float | None,
) -> LineFit: ...
@overload
def fit(
    kind: Literal["circle"],
    points: ArrayLike,
    loss: str,
    weights: ArrayLike | None,
    scale: float | None,
    min_scale: float | None,
) -> CircleFit: ...
@overload
def fit(
    kind: Literal["ellipse"],
    points: ArrayLike,
    loss: str,
    weights: ArrayLike | None,
    scale: float | None,
    min_scale: float | None,
) -> EllipseFit: ...
@overload
def fit(
    kind: Literal["plane"],
    points: ArrayLike,
    loss: str,
    weights: ArrayLike | None,
    scale: float | None,
    min_scale: float | None,
) -> PlaneFit: ...
@overload
def fit(
    kind: Literal["sphere"],
    points: ArrayLike,
    loss: str,
    weights: ArrayLike | None,
    scale: float | None,
    min_scale: float | None,
) -> SphereFit: ...
def form(kind: str, points: ArrayLike, reference: str, upr: float | None) -> tuple[float, Any]: ...
def intersection(a: Fit, b: Fit) -> FloatArray | LineFit: ...
def angle_between(a: Fit, b: Fit) -> float: ...
def distance_between(a: Fit, b: Fit) -> float: ...
