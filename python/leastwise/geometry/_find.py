"""Shapes that are a minority of the points."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from leastwise import _scalars
from leastwise._core import as_float_array
from leastwise._core.geometry import find
from leastwise.geometry._fits import NanPolicy


def find_shapes(
    points: ArrayLike,
    shapes: str | Iterable[str],
    count: int = 1,
    *,
    radius: float | tuple[float, float] | None = None,
    nan_policy: NanPolicy = "raise",
) -> list[Any]:
    """Find the best supported shapes in a scene, down to 5% of its points, with no threshold.

    Parameters
    ----------
    points : array_like of shape (n, 2), (n, 3) or (h, w, 3)
    shapes : str or list of str
        The kinds that compete: "line", "circle", "ellipse" and "rectangle" in the plane; "line",
        "circle", "plane", "sphere", "cylinder" and "cone" in space.
    count : int
        The most shapes to return.
    radius : (float, float) or float, optional
        The least and the greatest radius, in the points' unit; or the known radius of a circle,
        sphere or cylinder. Of an ellipse or rectangle, half its width counts. By default a radius
        is at most about the scene's diameter.
    nan_policy : {"raise", "omit"}
        As for `fit_line`.

    Returns
    -------
    list of Fit
        Best first, and empty if nothing stands clear of the clutter. The arrays of each fit cover
        all the points, and no point is an inlier of two fits. A line, cylinder or cone gives no
        weight to what lies beyond its ends.

    Examples
    --------
    >>> import numpy as np
    >>> from leastwise.geometry import find_shapes
    >>> rng = np.random.default_rng(0)
    >>> turn = rng.uniform(0, 2 * np.pi, 100)
    >>> ring = rng.normal(20, 0.05, (100, 1)) * np.c_[np.cos(turn), np.sin(turn)]
    >>> clutter = rng.uniform(-50, 50, (900, 2))
    >>> (circle,) = find_shapes(np.vstack([ring, clutter]), ["line", "circle"], count=3)
    >>> round(circle.radius, 1), find_shapes(clutter, "circle")
    (20.0, [])
    """
    names = [shapes] if isinstance(shapes, str) else list(dict.fromkeys(shapes))
    return find(names, points, _scalars.count("count", count), _limits(radius, names), nan_policy)


def _limits(radius: ArrayLike | None, names: list[str]) -> tuple[float, float] | None:
    if radius is None:
        return None
    limits = as_float_array("radius", radius)
    if limits.shape not in ((), (2,)):
        raise ValueError(f"radius must be a number or (low, high), not {radius!r}")
    low, high = np.broadcast_to(limits, 2).tolist()
    if not (0 <= low <= high and high > 0 and low < np.inf):
        raise ValueError(f"radius must be positive, with low <= high, not {radius!r}")
    if low == high and (other := {"ellipse", "rectangle", "cone"}.intersection(names)):
        raise ValueError(f"radius must be a range (low, high) for the shape {min(other)!r}")
    return low, high
