from typing import Any, Self, TypeAlias, final

from leastwise._types import FloatArray

__all__ = [
    "Factorization",
    "fit_subspaces",
    "parts_discriminant",
    "parts_encoder",
    "smooth_components",
    "smooth_discriminant",
    "smooth_embedding",
    "smooth_regression",
    "subspace_scores",
]

_Forms: TypeAlias = tuple[FloatArray, FloatArray, FloatArray]

def fit_subspaces(
    samples: Any, labels: Any, rule: str, alpha: float | None, rank: int | None, affine: bool | None
) -> dict[str, Any]: ...
def subspace_scores(
    samples: Any, forms: _Forms, hull: FloatArray | None, rule: str, weight: float | None
) -> FloatArray: ...

@final
class Factorization:
    def __new__(cls, samples: Any, codes: Any, parts: Any, local: bool) -> Self: ...
    def advance(self, /, count: int, tolerance: float) -> int | None: ...
    def parts(self, /) -> FloatArray: ...

def parts_encoder(parts: FloatArray) -> FloatArray: ...
def parts_discriminant(
    samples: Any, labels: Any, parts: FloatArray, orthogonalize: bool
) -> dict[str, Any]: ...
def smooth_regression(
    samples: Any, target: Any, shape: list[int], alpha: float | None
) -> dict[str, Any]: ...
def smooth_discriminant(
    samples: Any, labels: Any, shape: list[int], alpha: float | None, components: int | None
) -> dict[str, Any]: ...
def smooth_components(
    samples: Any, shape: list[int], alpha: float | None, components: int | None
) -> dict[str, Any]: ...
def smooth_embedding(
    samples: Any,
    labels: Any,
    graph: tuple[str, int],
    shape: list[int],
    alpha: float | None,
    components: int | None,
) -> dict[str, Any]: ...
