from typing import Any

from leastwise._types import FloatArray

__all__ = ["unmix"]

def unmix(
    samples: FloatArray,
    standards: FloatArray,
    whole: FloatArray,
    groups: list[int],
    limits: FloatArray,
    robust: bool,
) -> dict[str, Any]: ...
