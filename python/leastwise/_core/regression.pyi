from typing import TypeAlias

from numpy.typing import ArrayLike

from leastwise._types import BoolArray, FloatArray

__all__ = ["fit_ridge", "fit_robust"]

_Estimate: TypeAlias = tuple[FloatArray, float, FloatArray, FloatArray, float, float]

def fit_ridge(
    samples: FloatArray,
    target: FloatArray,
    weights: FloatArray | None,
    alpha: ArrayLike,
    constraints: FloatArray,
    constraint_values: FloatArray,
    fit_intercept: bool,
) -> tuple[_Estimate, FloatArray | None]: ...
def fit_robust(
    samples: FloatArray,
    target: FloatArray,
    loss: str,
    fit_intercept: bool,
    max_steps: int,
    tolerance: float,
) -> tuple[_Estimate, tuple[FloatArray, BoolArray, int, int, bool]]: ...
