"""Labels that keep clear of each other, by greedy placement around their anchors."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from leastwise._types import FloatArray
from leastwise.plot._canvas import literal

# In points, as are all sizes here. A letter is about this wide.
_FONT, _LETTER = 8, 5.0
_PLATE = {"boxstyle": "round,pad=0.2", "facecolor": "white", "linewidth": 0, "alpha": 0.9}
_DIRECTIONS = np.exp(2j * np.pi * np.array([0, 6, 3, 9, 1, 11, 5, 7, 2, 10, 4, 8]) / 12)
_DISTANCES = (4, 14, 28, 46, 70, 100)


class Labels:
    def __init__(self, ax: Axes) -> None:
        self.ax = ax
        self._wanted: list[tuple[FloatArray, str, str, float]] = []

    def add(self, anchor: ArrayLike, text: str, color: str, clearance: float = 0) -> None:
        self._wanted.append((np.asarray(anchor, float), text, color, clearance))

    def place(self) -> None:
        """Draw each label at the nearest free place, with a line to its anchor."""
        self.ax.apply_aspect()
        per_pixel = 72 / self.ax.figure.dpi
        frame = self.ax.get_window_extent().get_points() * per_pixel
        anchors = [self.ax.transData.transform(at) * per_pixel for at, *_ in self._wanted]
        middles = np.reshape(anchors, (-1, 2))
        halves = np.array([[2 + clear] * 2 for *_, clear in self._wanted]).reshape(-1, 2)
        ways = np.column_stack([_DIRECTIONS.real, _DIRECTIONS.imag])
        for (at, text, color, clearance), anchor in zip(self._wanted, anchors, strict=True):
            half = np.array([_LETTER * len(text) + 3, _FONT + 4]) / 2
            to_box = 1 / (abs(ways) / half).max(axis=1, keepdims=True)
            offsets = np.concatenate([ways * (to_box + clearance + far) for far in _DISTANCES])
            places = anchor + offsets
            overlaps = np.maximum(0, half + halves - abs(places[:, None] - middles)).prod(axis=2)
            is_outside = ((places - half < frame[0]) | (places + half > frame[1])).any(axis=1)
            best = np.argmin(overlaps.sum(axis=1) + 1e6 * is_outside)
            middles, halves = np.vstack([middles, places[best]]), np.vstack([halves, half])
            self.ax.annotate(
                literal(text),
                (at[0], at[1]),
                tuple(offsets[best]),
                textcoords="offset points",
                ha="center",
                va="center",
                color=color,
                fontsize=_FONT,
                bbox=_PLATE,
                arrowprops={
                    "arrowstyle": "-",
                    "color": color,
                    "linewidth": 0.6,
                    "shrinkA": 0,
                    "shrinkB": clearance,
                },
            )
