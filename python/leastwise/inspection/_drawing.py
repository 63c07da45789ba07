"""A drawing as a camera would show it, to serve as a master.

Blur rounds a sharp corner by a pixel or more. Compared with the vectors, every corner of a good
part would read as missing material.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from leastwise._types import FloatArray

_MARGIN = 32
_MAX_PIXELS = 2**27
# Each row of pixels is cut by this many scan lines. Along them, coverage is exact.
_LINES = 32


def render(loops: Sequence[FloatArray], blur: float) -> NDArray[np.float32]:
    """Return the part as 0 on a ground of 1, from loops in px with y up, the outer one first."""
    flipped = [loop * (1, -1) for loop in loops]
    corner = flipped[0].min(axis=0) - _MARGIN
    width, height = np.ceil(flipped[0].max(axis=0) + _MARGIN - corner).astype(int).tolist()
    if width * height > _MAX_PIXELS:
        raise ValueError(
            f"the drawing is {width} x {height} px at this pixel size: are its units right?"
        )
    # Each crossing of a scan line changes the coverage of all that lies to its right.
    changes = np.zeros((height, width + 1), np.float32)
    for index, loop in enumerate(flipped):
        (x, y), (next_x, next_y) = (loop - corner).T, np.roll(loop - corner, -1, axis=0).T
        sense = np.sign(np.sum(x * next_y - next_x * y)) * (1 if index else -1)
        first, last = (np.ceil(_LINES * at - 0.5).astype(int) for at in (y, next_y))
        counts = abs(last - first)
        side = np.repeat(np.arange(len(x)), counts)
        lines = (
            np.minimum(first, last)[side] + np.arange(len(side)) - (counts.cumsum() - counts)[side]
        )
        along = ((lines + 0.5) / _LINES - y[side]) / (next_y - y)[side]
        columns, part = np.divmod(x[side] + along * (next_x - x)[side], 1)
        step = sense * np.sign(last - first)[side] / _LINES
        for offset, share in (0, 1 - part), (1, part):
            np.add.at(changes, (lines // _LINES, columns.astype(int) + offset), step * share)
    # A pixel's own width and the reading of the blur account for a quarter of a square pixel.
    optics = np.sqrt(max(blur**2 - 0.25, 0))
    return np.asarray(1 - gaussian_filter(changes.cumsum(axis=1)[:, :-1], optics), np.float32)
