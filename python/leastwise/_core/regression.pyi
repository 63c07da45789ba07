from typing import Any, TypeAlias

from leastwise._types import FloatArray

__all__ = ["fit_ridge", "fit_robust", "ridge_uncertainty"]

_Data: TypeAlias = tuple[Any, ...]
_Constraints: TypeAlias = tuple[FloatArray, FloatArray]

def fit_ridge(data: _Data, alpha: Any, constraints: _Constraints) -> dict[str, Any]: ...
def ridge_uncertainty(
    data: _Data, free_rows: int, alpha: Any, constraints: _Constraints
) -> dict[str, Any]: ...
def fit_robust(data: _Data, loss: str, max_steps: int, tolerance: float) -> dict[str, Any]: ...
