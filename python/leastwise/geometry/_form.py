"""Form errors by minimum zone (ISO 1101)."""

from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from numpy.typing import ArrayLike

from leastwise._core import geometry as _core
from leastwise._core.geometry import CircleFit, CylinderFit, Fit, LineFit, PlaneFit

Shape = TypeVar("Shape", bound=Fit, covariant=True)


@dataclass(frozen=True, eq=False)
class Form(Generic[Shape]):
    """A form error, from `straightness`, `flatness`, `roundness` or `cylindricity`.

    Attributes
    ----------
    value : float
        The width of the zone, in the points' unit.
    reference : LineFit, PlaneFit, CircleFit or CylinderFit
        The shape along the middle of the zone, or the reference circle that was asked for. Its
        ``points`` and ``residuals`` are the profile that was assessed.

    Examples
    --------
    >>> from leastwise.geometry import straightness
    >>> straightness([[0, 0], [5, 1], [10, 0]]).reference.residuals
    array([-0.5,  0.5, -0.5])
    """

    value: float
    reference: Shape


def straightness(points: ArrayLike, *, drop_outliers: bool = False) -> Form[LineFit]:
    """Return the least distance between two parallel lines that enclose the points.

    In space it is the diameter of the thinnest cylinder that does.

    Parameters
    ----------
    points : array_like of shape (n, 2) or (n, 3)
    drop_outliers : bool
        Leave out what the default fit finds to be outliers, such as dust.

    Returns
    -------
    Form

    Examples
    --------
    >>> from leastwise.geometry import straightness
    >>> round(straightness([[0, 0], [1, 0], [2, 0.5], [3, 0], [9, 0]]).value, 9)
    0.5
    """
    return _assess("line", points, drop_outliers)


def flatness(points: ArrayLike, *, drop_outliers: bool = False) -> Form[PlaneFit]:
    """Return the least distance between two parallel planes that enclose the points.

    Parameters
    ----------
    points : array_like of shape (n, 3)
    drop_outliers : bool
        As for `straightness`.

    Returns
    -------
    Form

    Examples
    --------
    >>> from leastwise.geometry import flatness
    >>> round(flatness([[0, 0, 0], [9, 0, 0], [0, 9, 0], [9, 9, 0], [2, 3, 0.2]]).value, 9)
    0.2
    """
    return _assess("plane", points, drop_outliers)


def roundness(
    points: ArrayLike,
    *,
    reference: Literal[
        "minimum_zone", "least_squares", "inscribed", "circumscribed"
    ] = "minimum_zone",
    upr: float | None = None,
    drop_outliers: bool = False,
) -> Form[CircleFit]:
    """Return the radial distance between two concentric circles that enclose the points.

    Parameters
    ----------
    points : array_like of shape (n, 2)
    reference : {"minimum_zone", "least_squares", "inscribed", "circumscribed"}
        Which circle gives the centre. The minimum zone's gives the least value.
    upr : float, optional
        First smooth the profile with a Gaussian filter that halves a wave of this many undulations
        per revolution. Usual values are 15, 50, 150 and 500.
    drop_outliers : bool
        As for `straightness`.

    Returns
    -------
    Form

    Examples
    --------
    >>> import numpy as np
    >>> from leastwise.geometry import roundness
    >>> turn = np.radians(np.arange(360))
    >>> points = (10 + 0.01 * np.cos(15 * turn))[:, None] * np.c_[np.cos(turn), np.sin(turn)]
    >>> round(roundness(points).value, 6), round(roundness(points, upr=15).value, 6)
    (0.02, 0.01)
    """
    return _assess("circle", points, drop_outliers, reference, upr)


def cylindricity(points: ArrayLike, *, drop_outliers: bool = False) -> Form[CylinderFit]:
    """Return the least radial distance between two coaxial cylinders that enclose the points.

    Parameters
    ----------
    points : array_like of shape (n, 3)
    drop_outliers : bool
        As for `straightness`.

    Returns
    -------
    Form

    Examples
    --------
    >>> import numpy as np
    >>> from leastwise.geometry import cylindricity
    >>> turn, z = np.radians(np.arange(0, 1080, 10)), np.arange(108) // 36
    >>> radius = 10 + 0.01 * np.cos(3 * turn)
    >>> round(cylindricity(np.c_[radius * np.cos(turn), radius * np.sin(turn), 9 * z]).value, 6)
    0.02
    """
    return _assess("cylinder", points, drop_outliers)


def enclosing_circle(points: ArrayLike) -> CircleFit:
    """Return the smallest circle that holds all points.

    Parameters
    ----------
    points : array_like of shape (n, 2)
        At least two distinct points, in any arrangement.

    Returns
    -------
    CircleFit
        No residual is positive. Its `covariance` has no meaning.

    Examples
    --------
    >>> from leastwise.geometry import enclosing_circle
    >>> enclosing_circle([[2, 1], [5, 2], [9, 1]])
    CircleFit(center=(5.5, 1.0), radius=3.5, 3 points)
    """
    return _core.enclosing_circle(points)


def _assess(
    kind: str,
    points: ArrayLike,
    drop_outliers: bool,
    reference: str = "minimum_zone",
    upr: float | None = None,
) -> Form[Any]:
    if drop_outliers:
        robust: Fit = _core.fit(kind, points, "tukey", None, None, None, None, "raise")
        points = robust.points[robust.inliers]
    return Form(*_core.form(kind, points, reference, upr))
