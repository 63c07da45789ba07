from typing import Any, TypeAlias

from leastwise._types import FloatArray

__all__ = [
    "THRESHOLD_RULES",
    "default_alphas",
    "fit_fisher",
    "fit_least_squares",
    "fit_side_information",
    "fit_uncorrelated",
    "fit_wide_folds",
    "held_out_errors",
    "project",
    "require_gram_order",
]

_Settings: TypeAlias = tuple[float, float, int]

THRESHOLD_RULES: list[str]

def require_gram_order(shape: tuple[int, int]) -> None: ...
def project(
    samples: Any, weights: FloatArray, offset: FloatArray, columns: Any = None
) -> FloatArray: ...
def fit_fisher(
    samples: Any, labels: Any, scoring: str, sweep: bool, shrinkage: float | None
) -> dict[str, Any]: ...
def fit_uncorrelated(
    samples: Any, labels: Any, components: int | None, tolerance: float, max_iterations: int
) -> dict[str, Any]: ...
def fit_least_squares(
    samples: Any, labels: Any, alpha: float | None, settings: _Settings
) -> dict[str, Any]: ...
def default_alphas(samples: Any, labels: Any, l1_ratio: float, count: int) -> FloatArray: ...
def fit_wide_folds(
    samples: Any,
    labels: Any,
    folds: list[tuple[Any, Any]],
    alphas: tuple[list[float] | None, int],
    settings: _Settings,
) -> dict[str, Any] | None: ...
def held_out_errors(
    samples: Any,
    labels: Any,
    folds: list[tuple[Any, Any]],
    alphas: list[float],
    settings: _Settings,
) -> list[tuple[FloatArray, bool]]: ...
def fit_side_information(
    samples: Any, known: Any, settings: tuple[int | None, bool, float, float]
) -> dict[str, Any]: ...
