"""The series of measured values that a study takes."""

import numpy as np
from numpy.typing import ArrayLike

from leastwise._core import as_float_array
from leastwise._types import FloatArray


def readings(values: ArrayLike) -> FloatArray:
    """Return a read-only copy of one finite number for each measurement."""
    if hasattr(values, "m_as"):
        raise TypeError("values must be plain numbers, in the unit of the limits")
    data = as_float_array("values", values).copy()
    if data.ndim != 1:
        raise ValueError(f"values must be 1-dimensional, but its shape is {data.shape}")
    if (bad := np.flatnonzero(~np.isfinite(data))).size:
        raise ValueError(f"values must be finite, but row {bad[0]} holds {data[bad[0]]}")
    data.flags.writeable = False
    return data
