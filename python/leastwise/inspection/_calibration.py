"""The pixel size and edge offset that make a master part measure as it is known to."""

import numpy as np

from leastwise._core import FitError
from leastwise._types import FloatArray

# The offset is fitted only if an error of 1 px in a length moves it by less than this.
_MAX_OFFSET_GAIN = 4.0
# Saturation and gamma shift an edge by about a pixel. Far more means that a known value is wrong.
_MAX_OFFSET_PX = 5.0
_MAX_MISFIT_PX = 3.0


def solve(
    known: FloatArray, lengths: FloatArray, rates: FloatArray, offset: float
) -> tuple[float, float]:
    """Fit ``known = pixel_size * (lengths + rates * change of offset)``.

    `lengths` are in px at the present `offset`, which stays if they cannot tell it from the size.
    """
    unexplained = rates - lengths * (lengths @ rates) / (lengths @ lengths)
    if np.linalg.norm(unexplained) * _MAX_OFFSET_GAIN < 1:
        size, shift = known @ lengths / (lengths @ lengths), 0.0
    else:
        size, shift = np.linalg.lstsq(np.column_stack([lengths, rates]), known, rcond=None)[0]
    misfit = np.abs(known - size * lengths - shift * rates).max()
    if size <= 0 or abs(shift) > _MAX_OFFSET_PX * size or misfit > _MAX_MISFIT_PX * size:
        raise FitError(
            f"the known values {known.tolist()} disagree with the image, "
            f"where they measure {lengths.round(2).tolist()} px"
        )
    return float(size), float(offset + shift / size)
