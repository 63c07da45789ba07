from typing import Any

from numpy.typing import ArrayLike

from leastwise._types import FloatArray

__all__ = ["fit_ridge", "fit_robust"]

def fit_ridge(
    samples: FloatArray,
    target: FloatArray,
    weights: FloatArray | None,
    alpha: ArrayLike,
    constraints: FloatArray,
    constraint_values: FloatArray,
    fit_intercept: bool,
) -> dict[str, Any]: ...
def fit_robust(
    samples: FloatArray,
    target: FloatArray,
    loss: str,
    fit_intercept: bool,
    max_steps: int,
    tolerance: float,
) -> dict[str, Any]: ...
