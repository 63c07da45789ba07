"""Many shapes at once, on all threads."""

from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from leastwise._core import as_float_array
from leastwise._core.geometry import Batch
from leastwise.geometry._batch_results import (
    CircleFits,
    ConeFits,
    CylinderFits,
    EllipseFits,
    LineFits,
    PlaneFits,
    RectangleFits,
    SphereFits,
)
from leastwise.geometry._fits import Loss, NanPolicy

Sets: TypeAlias = ArrayLike | Iterable[ArrayLike]


def fit_lines(
    point_sets: Sets,
    offsets: ArrayLike | None = None,
    *,
    loss: Loss = "tukey",
    weights: Sets | None = None,
    scale: float | None = None,
    min_scale: float | None = None,
    nan_policy: NanPolicy = "raise",
) -> LineFits:
    """Fit a line to each of many sets of points, on all threads.

    A set that cannot be fitted is NaN in the result, and spares its neighbours.

    Parameters
    ----------
    point_sets : list of m arrays, array of shape (m, n, d), or array of shape (total, d)
        The last form needs `offsets`.
    offsets : array_like of int, shape (m + 1,), optional
        Set ``i`` is ``point_sets[offsets[i]:offsets[i + 1]]``.
    loss, scale, min_scale, nan_policy
        As for `fit_line`.
    weights : optional
        One per point, arranged as the points are.

    Returns
    -------
    LineFits

    Examples
    --------
    >>> from leastwise.geometry import fit_lines
    >>> fits = fit_lines([[[0, 0], [1, 0], [2, 0]], [[7, 7]], [[0, 0], [0, 4]]])
    >>> fits.angle.round(4)
    array([0.    ,    nan, 1.5708])
    >>> fits.errors
    {1: 'too few distinct points: a line needs 2, not 1'}
    """
    options = loss, scale, min_scale, None, nan_policy
    return LineFits(_fit_all("line", point_sets, offsets, weights, options))


def fit_circles(
    point_sets: Sets,
    offsets: ArrayLike | None = None,
    *,
    radius: float | None = None,
    loss: Loss = "tukey",
    weights: Sets | None = None,
    scale: float | None = None,
    min_scale: float | None = None,
    nan_policy: NanPolicy = "raise",
) -> CircleFits:
    """Fit a circle to each of many sets of points, on all threads.

    Parameters
    ----------
    point_sets, offsets, loss, weights, scale, min_scale, nan_policy
        As for `fit_lines`, with d = 2 or 3.
    radius : float, optional
        Holds every radius at this value.

    Returns
    -------
    CircleFits

    Examples
    --------
    >>> from leastwise.geometry import fit_circles
    >>> fit_circles([[[1, 0], [0, 1], [-1, 0]], [[2, 0], [0, 2], [-2, 0]]]).radius
    array([1., 2.])
    """
    options = loss, scale, min_scale, radius, nan_policy
    return CircleFits(_fit_all("circle", point_sets, offsets, weights, options))


def fit_ellipses(
    point_sets: Sets,
    offsets: ArrayLike | None = None,
    *,
    loss: Loss = "tukey",
    weights: Sets | None = None,
    scale: float | None = None,
    min_scale: float | None = None,
    nan_policy: NanPolicy = "raise",
) -> EllipseFits:
    """Fit an ellipse to each of many sets of points, on all threads.

    Parameters
    ----------
    point_sets, offsets, loss, weights, scale, min_scale, nan_policy
        As for `fit_lines`, with d = 2.

    Returns
    -------
    EllipseFits

    Examples
    --------
    >>> from leastwise.geometry import fit_ellipses
    >>> points = [[5, 0], [3, 8], [0, 10], [-4, 6], [-5, 0], [0, -10]]
    >>> fit_ellipses([points]).semi_axes
    array([[10.,  5.]])
    """
    options = loss, scale, min_scale, None, nan_policy
    return EllipseFits(_fit_all("ellipse", point_sets, offsets, weights, options))


def fit_planes(
    point_sets: Sets,
    offsets: ArrayLike | None = None,
    *,
    loss: Loss = "tukey",
    weights: Sets | None = None,
    scale: float | None = None,
    min_scale: float | None = None,
    nan_policy: NanPolicy = "raise",
) -> PlaneFits:
    """Fit a plane to each of many sets of points, on all threads.

    Parameters
    ----------
    point_sets, offsets, loss, weights, scale, min_scale, nan_policy
        As for `fit_lines`, with d = 3.

    Returns
    -------
    PlaneFits

    Examples
    --------
    >>> from leastwise.geometry import fit_planes
    >>> fit_planes([[[0, 0, 1], [3, 0, 1], [0, 3, 1]]]).point
    array([[1., 1., 1.]])
    """
    options = loss, scale, min_scale, None, nan_policy
    return PlaneFits(_fit_all("plane", point_sets, offsets, weights, options))


def fit_spheres(
    point_sets: Sets,
    offsets: ArrayLike | None = None,
    *,
    radius: float | None = None,
    loss: Loss = "tukey",
    weights: Sets | None = None,
    scale: float | None = None,
    min_scale: float | None = None,
    nan_policy: NanPolicy = "raise",
) -> SphereFits:
    """Fit a sphere to each of many sets of points, on all threads.

    Parameters
    ----------
    point_sets, offsets, loss, weights, scale, min_scale, nan_policy
        As for `fit_lines`, with d = 3.
    radius : float, optional
        Holds every radius at this value.

    Returns
    -------
    SphereFits

    Examples
    --------
    >>> from leastwise.geometry import fit_spheres
    >>> fit_spheres([[[2, 0, 0], [0, 2, 0], [0, 0, 2], [-2, 0, 0]]]).radius
    array([2.])
    """
    options = loss, scale, min_scale, radius, nan_policy
    return SphereFits(_fit_all("sphere", point_sets, offsets, weights, options))


def fit_rectangles(
    point_sets: Sets,
    offsets: ArrayLike | None = None,
    *,
    loss: Loss = "tukey",
    weights: Sets | None = None,
    scale: float | None = None,
    min_scale: float | None = None,
    nan_policy: NanPolicy = "raise",
) -> RectangleFits:
    """Fit a rectangle to each of many sets of points, on all threads.

    Parameters
    ----------
    point_sets, offsets, loss, weights, scale, min_scale, nan_policy
        As for `fit_lines`, with d = 2.

    Returns
    -------
    RectangleFits

    Examples
    --------
    >>> from leastwise.geometry import fit_rectangles
    >>> outline = [[x, y] for x in range(9) for y in range(5) if x in (0, 8) or y in (0, 4)]
    >>> fit_rectangles([outline]).size.round(3)
    array([[8., 4.]])
    """
    options = loss, scale, min_scale, None, nan_policy
    return RectangleFits(_fit_all("rectangle", point_sets, offsets, weights, options))


def fit_cylinders(
    point_sets: Sets,
    offsets: ArrayLike | None = None,
    *,
    radius: float | None = None,
    loss: Loss = "tukey",
    weights: Sets | None = None,
    scale: float | None = None,
    min_scale: float | None = None,
    nan_policy: NanPolicy = "raise",
) -> CylinderFits:
    """Fit a cylinder to each of many sets of points, on all threads.

    Parameters
    ----------
    point_sets, offsets, loss, weights, scale, min_scale, nan_policy
        As for `fit_lines`, with d = 3.
    radius : float, optional
        Holds every radius at this value.

    Returns
    -------
    CylinderFits

    Examples
    --------
    >>> from leastwise.geometry import fit_cylinders
    >>> ring = [[5, 0], [3, 4], [0, 5], [-4, 3], [-3, -4]]
    >>> fit_cylinders([[[x, y, z] for x, y in ring for z in (0, 3, 6)]]).radius
    array([5.])
    """
    options = loss, scale, min_scale, radius, nan_policy
    return CylinderFits(_fit_all("cylinder", point_sets, offsets, weights, options))


def fit_cones(
    point_sets: Sets,
    offsets: ArrayLike | None = None,
    *,
    loss: Loss = "tukey",
    weights: Sets | None = None,
    scale: float | None = None,
    min_scale: float | None = None,
    nan_policy: NanPolicy = "raise",
) -> ConeFits:
    """Fit a cone to each of many sets of points, on all threads.

    Parameters
    ----------
    point_sets, offsets, loss, weights, scale, min_scale, nan_policy
        As for `fit_lines`, with d = 3.

    Returns
    -------
    ConeFits

    Examples
    --------
    >>> from leastwise.geometry import fit_cones
    >>> ring = [[5, 0], [3, 4], [0, 5], [-4, 3], [-3, -4]]
    >>> fit_cones([[[z * x, z * y, z] for x, y in ring for z in (1, 2, 3)]]).radius
    array([10.])
    """
    options = loss, scale, min_scale, None, nan_policy
    return ConeFits(_fit_all("cone", point_sets, offsets, weights, options))


def _fit_all(
    kind: str,
    point_sets: Sets,
    offsets: ArrayLike | None,
    weights: Sets | None,
    options: tuple[Loss, float | None, float | None, float | None, NanPolicy],
) -> Batch:
    if offsets is not None:
        offsets = as_float_array("offsets", offsets)
        if not (np.isfinite(offsets) & (offsets == offsets.round())).all():
            raise ValueError("offsets must be whole numbers")
        offsets = offsets.clip(-1, 2**53)
    elif isinstance(point_sets, np.ndarray) and point_sets.dtype != object:
        shape = point_sets.shape
        if len(shape) < 3:
            raise ValueError(f"point_sets of shape {shape} needs offsets, or an axis of sets")
        offsets = np.arange(shape[0] + 1) * shape[1]
        point_sets = point_sets.reshape(shape[0] * shape[1], *shape[2:])
        if weights is not None:
            weights = as_float_array("weights", weights)
            if weights.shape != shape[:2]:
                raise ValueError(f"weights must have shape {shape[:2]}, not {weights.shape}")
            weights = weights.ravel()
    return Batch(kind, point_sets, offsets, weights, options)
