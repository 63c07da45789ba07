from leastwise._types import BoolArray, FloatArray

__all__ = ["unmix"]

def unmix(
    samples: FloatArray, standards: FloatArray, limits: FloatArray, robust: bool
) -> tuple[
    tuple[FloatArray, FloatArray, FloatArray],
    tuple[BoolArray, BoolArray],
    tuple[FloatArray, FloatArray, BoolArray],
    list[tuple[int, str]],
]: ...
