from typing import Any

from leastwise._types import FloatArray

__all__ = ["unmix"]

def unmix(
    samples: FloatArray, standards: FloatArray, limits: FloatArray, robust: bool
) -> dict[str, Any]: ...
