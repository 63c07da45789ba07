"""Every edge along one caliper, and the bars and gaps between them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from leastwise._core import inspection as _core
from leastwise._types import FloatArray
from leastwise.inspection._features import Polarity

_OPENING_SIGNS = {"any": 0, "dark_to_light": 1, "light_to_dark": -1}


@dataclass(frozen=True, eq=False)
class Edges:
    """The result of `find_edges`, in order from the caliper's start.

    Attributes
    ----------
    points : ndarray of shape (k, 2)
        (x, y) in px.
    contrast : ndarray of shape (k,)
        The step in grey level, positive from dark to light.
    """

    points: FloatArray
    contrast: FloatArray

    def __len__(self) -> int:
        return len(self.points)

    def __repr__(self) -> str:
        return f"Edges({len(self)} edges)"


@dataclass(frozen=True, eq=False)
class EdgePairs:
    """The result of `find_edge_pairs`, in order from the caliper's start.

    Attributes
    ----------
    points : ndarray of shape (k, 2, 2)
        The (x, y) of each pair's first and second edge, in px.
    contrast : ndarray of shape (k, 2)
        Their steps in grey level. The first is positive for a light bar.
    """

    points: FloatArray
    contrast: FloatArray

    @property
    def widths(self) -> FloatArray:
        """The distance within each pair along the caliper, in px, with shape (k,)."""
        x, y = (self.points[:, 1] - self.points[:, 0]).T
        widths: FloatArray = np.hypot(x, y)
        return widths

    def __len__(self) -> int:
        return len(self.points)

    def __repr__(self) -> str:
        return f"EdgePairs({len(self)} pairs)"


def find_edges(
    image: ArrayLike,
    start: ArrayLike,
    end: ArrayLike,
    *,
    width: int = 5,
    smoothing: float = 1.0,
    min_contrast: float | None = None,
    polarity: Polarity = "any",
) -> Edges:
    """Find every edge that crosses the caliper from `start` to `end`.

    Parameters
    ----------
    image : array_like of shape (rows, columns)
    start, end : array_like of shape (2,)
        (x, y) in px, within the frame.
    width, smoothing, polarity
        As for `find_line`, looking from `start` to `end`.
    min_contrast : float, optional
        The least step in grey level. By default an edge must stand clear of the noise, and be a
        tenth as steep as the steepest.

    Returns
    -------
    Edges
        Empty if there are none.

    Examples
    --------
    >>> import numpy as np
    >>> from leastwise.inspection import find_edges
    >>> image = np.zeros((20, 60), np.uint8)
    >>> image[:, 20:32] = 150
    >>> edges = find_edges(image, (0, 10), (59, 10))
    >>> edges.points[:, 0].round(3), edges.contrast.round()
    (array([19.5, 31.5]), array([ 150., -150.]))
    """
    return Edges(*_core.find_edges(image, start, end, width, smoothing, min_contrast, polarity))


def find_edge_pairs(
    image: ArrayLike,
    start: ArrayLike,
    end: ArrayLike,
    *,
    width: int = 5,
    smoothing: float = 1.0,
    min_contrast: float | None = None,
    polarity: Polarity = "any",
) -> EdgePairs:
    """Find the bars or gaps along a caliper: neighbouring edges of opposite polarity.

    Parameters
    ----------
    image, start, end, width, smoothing, min_contrast
        As for `find_edges`.
    polarity : {"any", "dark_to_light", "light_to_dark"}
        That of each pair's first edge: ``"dark_to_light"`` gives the light bars. ``"any"`` takes
        the polarity of the first edge found, and so gives whatever differs from the background at
        `start`.

    Returns
    -------
    EdgePairs

    Examples
    --------
    >>> import numpy as np
    >>> from leastwise.inspection import find_edge_pairs
    >>> image = np.zeros((20, 80), np.uint8)
    >>> image[:, 10:22] = image[:, 40:60] = 150
    >>> find_edge_pairs(image, (0, 10), (79, 10)).widths.round(3)
    array([12., 20.])
    """
    if polarity not in _OPENING_SIGNS:
        raise ValueError(f"polarity must be one of {list(_OPENING_SIGNS)}, not {polarity!r}")
    points, contrast = _core.find_edges(image, start, end, width, smoothing, min_contrast, "any")
    signs = np.sign(contrast)
    opening = _OPENING_SIGNS[polarity] or signs[:1]
    pairs = np.flatnonzero((signs[:-1] == opening) & (signs[1:] != opening))[:, None] + np.arange(2)
    points, contrast = points[pairs], contrast[pairs]
    points.flags.writeable = contrast.flags.writeable = False
    return EdgePairs(points, contrast)
