"""One shape from one set of points."""

from typing import Literal, TypeAlias

from numpy.typing import ArrayLike

from leastwise._core.geometry import (
    CircleFit,
    ConeFit,
    CylinderFit,
    EllipseFit,
    LineFit,
    PlaneFit,
    RectangleFit,
    SphereFit,
    fit,
)

Loss: TypeAlias = Literal["tukey", "huber", "huber_squared", "l2"]
NanPolicy: TypeAlias = Literal["raise", "omit"]


def fit_line(
    points: ArrayLike,
    *,
    loss: Loss = "tukey",
    weights: ArrayLike | None = None,
    scale: float | None = None,
    min_scale: float | None = None,
    nan_policy: NanPolicy = "raise",
) -> LineFit:
    """Fit a line to points in the plane or in space, of which almost half may be outliers.

    Parameters
    ----------
    points : array_like of shape (n, 2) or (n, 3)
        Of any real type. Lists, data frames, OpenCV's (n, 1, 2) contours and a depth camera's
        (h, w, 3) arrays serve too; the result's arrays then run over their points row by row.
    loss : {"tukey", "huber", "huber_squared", "l2"}
        ``"tukey"`` finds the majority and gives outliers no weight. The Huber losses start from
        least squares and only lessen their pull. ``"l2"`` is total least squares.
    weights : array_like of shape (n,), optional
        How much each point counts. A point of weight zero is left out.
    scale : float, optional
        The noise level, as a standard deviation in the points' unit. By default it is estimated.
    min_scale : float, optional
        A floor for that estimate. Set it where the part's real form departs from the ideal shape
        by more than the noise, and should count rather than be discarded.
    nan_policy : {"raise", "omit"}
        What becomes of rows that are not finite. Omitted rows stay in the result, with no weight.

    Returns
    -------
    LineFit

    Raises
    ------
    FitError
        If the points determine no line.

    Examples
    --------
    >>> from leastwise.geometry import fit_line
    >>> fit_line([[0, 1], [1, 1], [2, 1], [3, 9], [4, 1], [5, 1], [8, 1]])
    LineFit(point=(3.33333, 1.0), direction=(1.0, 0.0), 7 points)
    """
    return fit("line", points, loss, weights, scale, min_scale, None, nan_policy)


def fit_circle(
    points: ArrayLike,
    *,
    radius: float | None = None,
    loss: Loss = "tukey",
    weights: ArrayLike | None = None,
    scale: float | None = None,
    min_scale: float | None = None,
    nan_policy: NanPolicy = "raise",
) -> CircleFit:
    """Fit a circle to points on all or part of it, by geometric distance and despite outliers.

    Parameters
    ----------
    points : array_like of shape (n, 2) or (n, 3)
        At least three distinct points. In space, the circle lies in their plane of best fit.
    loss, weights, scale, min_scale, nan_policy
        As for `fit_line`.
    radius : float, optional
        Holds the radius at this value, which steadies a fit to a small part of the shape.

    Returns
    -------
    CircleFit

    Raises
    ------
    FitError
        If the points are too few or collinear.

    Examples
    --------
    >>> from leastwise.geometry import fit_circle
    >>> fit = fit_circle([[5, 0], [3, 4], [0, 5], [-4, 3], [-5, 0], [0, -5], [9, 9]])
    >>> round(fit.radius, 9), fit.defects()
    (5.0, [Defect(position=(9.0, 9.0), ...height=7.72792)])
    """
    return fit("circle", points, loss, weights, scale, min_scale, radius, nan_policy)


def fit_ellipse(
    points: ArrayLike,
    *,
    loss: Loss = "tukey",
    weights: ArrayLike | None = None,
    scale: float | None = None,
    min_scale: float | None = None,
    nan_policy: NanPolicy = "raise",
) -> EllipseFit:
    """Fit an ellipse to points on all or part of it, by geometric distance and despite outliers.

    Parameters
    ----------
    points : array_like of shape (n, 2)
        At least five distinct points.
    loss, weights, scale, min_scale, nan_policy
        As for `fit_line`.

    Returns
    -------
    EllipseFit

    Raises
    ------
    FitError
        If the points are too few or collinear, or their arc is too short.

    Examples
    --------
    >>> import numpy as np
    >>> from leastwise.geometry import fit_ellipse
    >>> turn = np.linspace(0, 6, 40)
    >>> fit_ellipse(np.column_stack([3 * np.cos(turn), 2 * np.sin(turn)])).semi_axes
    array([3., 2.])
    """
    return fit("ellipse", points, loss, weights, scale, min_scale, None, nan_policy)


def fit_plane(
    points: ArrayLike,
    *,
    loss: Loss = "tukey",
    weights: ArrayLike | None = None,
    scale: float | None = None,
    min_scale: float | None = None,
    nan_policy: NanPolicy = "raise",
) -> PlaneFit:
    """Fit a plane to points in space, by geometric distance and despite outliers.

    Parameters
    ----------
    points : array_like of shape (n, 3)
        At least three distinct points.
    loss, weights, scale, min_scale, nan_policy
        As for `fit_line`.

    Returns
    -------
    PlaneFit

    Raises
    ------
    FitError
        If the points are too few or collinear.

    Examples
    --------
    >>> from leastwise.geometry import fit_plane
    >>> grid = [[x, y, 2] for x in range(4) for y in range(4)]
    >>> fit_plane([*grid, [1, 1, 30]]).point
    array([1.5, 1.5, 2. ])
    """
    return fit("plane", points, loss, weights, scale, min_scale, None, nan_policy)


def fit_sphere(
    points: ArrayLike,
    *,
    radius: float | None = None,
    loss: Loss = "tukey",
    weights: ArrayLike | None = None,
    scale: float | None = None,
    min_scale: float | None = None,
    nan_policy: NanPolicy = "raise",
) -> SphereFit:
    """Fit a sphere to points on all or part of it, by geometric distance and despite outliers.

    Parameters
    ----------
    points : array_like of shape (n, 3)
        At least four distinct points.
    loss, weights, scale, min_scale, nan_policy
        As for `fit_line`.
    radius : float, optional
        Holds the radius at this value, which steadies a fit to a small part of the shape.

    Returns
    -------
    SphereFit

    Raises
    ------
    FitError
        If the points are too few or coplanar.

    Examples
    --------
    >>> from leastwise.geometry import fit_sphere
    >>> corners = [[x, y, z] for x in (-1, 1) for y in (-2, 2) for z in (-2, 2)]
    >>> round(fit_sphere(corners).radius, 9)
    3.0
    """
    return fit("sphere", points, loss, weights, scale, min_scale, radius, nan_policy)


def fit_rectangle(
    points: ArrayLike,
    *,
    loss: Loss = "tukey",
    weights: ArrayLike | None = None,
    scale: float | None = None,
    min_scale: float | None = None,
    nan_policy: NanPolicy = "raise",
) -> RectangleFit:
    """Fit a rectangle with sharp or rounded corners, or a slot, despite outliers.

    Parameters
    ----------
    points : array_like of shape (n, 2)
        At least six distinct points, of which most on each side are sound.
    loss, weights, scale, min_scale, nan_policy
        As for `fit_line`.

    Returns
    -------
    RectangleFit

    Raises
    ------
    FitError
        If the points are too few or collinear, or a side has none.

    Examples
    --------
    >>> from leastwise.geometry import fit_rectangle
    >>> outline = [[x, y] for x in range(9) for y in range(5) if x in (0, 8) or y in (0, 4)]
    >>> fit = fit_rectangle([*outline, [30, 2]])
    >>> fit.size.round(3), round(fit.corner_radius, 3)
    (array([8., 4.]), 0.0)
    """
    return fit("rectangle", points, loss, weights, scale, min_scale, None, nan_policy)


def fit_cylinder(
    points: ArrayLike,
    *,
    radius: float | None = None,
    loss: Loss = "tukey",
    weights: ArrayLike | None = None,
    scale: float | None = None,
    min_scale: float | None = None,
    nan_policy: NanPolicy = "raise",
) -> CylinderFit:
    """Fit a cylinder to points on all or part of it, by geometric distance and despite outliers.

    Parameters
    ----------
    points : array_like of shape (n, 3)
        At least five distinct points. They need no normals and no order.
    loss, weights, scale, min_scale, nan_policy
        As for `fit_line`.
    radius : float, optional
        Holds the radius at this value, which steadies a fit to a small part of the shape.

    Returns
    -------
    CylinderFit

    Raises
    ------
    FitError
        If the points are too few or coplanar.

    Examples
    --------
    >>> import numpy as np
    >>> from leastwise.geometry import fit_cylinder
    >>> turn, z = np.arange(30.0), np.arange(30) % 3
    >>> round(fit_cylinder(np.c_[4 * np.cos(turn), 4 * np.sin(turn), z]).diameter, 9)
    8.0
    """
    return fit("cylinder", points, loss, weights, scale, min_scale, radius, nan_policy)


def fit_cone(
    points: ArrayLike,
    *,
    loss: Loss = "tukey",
    weights: ArrayLike | None = None,
    scale: float | None = None,
    min_scale: float | None = None,
    nan_policy: NanPolicy = "raise",
) -> ConeFit:
    """Fit a cone to points on all or part of it, by geometric distance and despite outliers.

    Parameters
    ----------
    points : array_like of shape (n, 3)
        At least six distinct points. They need no normals and no order.
    loss, weights, scale, min_scale, nan_policy
        As for `fit_line`.

    Returns
    -------
    ConeFit

    Raises
    ------
    FitError
        If the points are too few or coplanar.

    Examples
    --------
    >>> import numpy as np
    >>> from leastwise.geometry import fit_cone
    >>> turn, z = np.arange(30.0), np.arange(30) % 3
    >>> fit = fit_cone(np.c_[(4 + z) * np.cos(turn), (4 + z) * np.sin(turn), z])
    >>> np.degrees([fit.half_angle]).round(6), round(fit.radius, 4)
    (array([45.]), 5.0)
    """
    return fit("cone", points, loss, weights, scale, min_scale, None, nan_policy)
