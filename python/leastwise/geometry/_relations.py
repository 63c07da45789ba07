"""Intersections, angles and distances between fits."""

from leastwise._core import geometry as _core
from leastwise._core.geometry import Fit, LineFit
from leastwise._types import FloatArray


def intersection(a: Fit, b: Fit) -> FloatArray | LineFit:
    """Return where two fitted shapes meet.

    Parameters
    ----------
    a, b : Fit
        A line and any shape of its dimension, two circles, or two planes.

    Returns
    -------
    ndarray or LineFit
        A point of shape (d,) where a line meets a line or plane; skew lines meet midway between
        their nearest points. Points of shape (2, d) or (0, d) where a shape is closed. A line
        where two planes meet.

    Raises
    ------
    FitError
        If the shapes are parallel or coincide.

    Examples
    --------
    >>> from leastwise.geometry import fit_line, intersection
    >>> intersection(fit_line([[0, 2], [1, 2]]), fit_line([[5, 0], [5, 1]]))
    array([5., 2.])
    """
    return _core.intersection(a, b)


def angle_between(a: Fit, b: Fit) -> float:
    """Return the angle between two lines, planes or major axes of ellipses.

    Parameters
    ----------
    a, b : LineFit, PlaneFit or EllipseFit

    Returns
    -------
    float
        Radians. In the plane it runs from `a` to `b`, as from +x towards +y, in [0, pi), so 89.8
        and 90.2 degrees differ. In space it is the acute angle.

    Examples
    --------
    >>> from math import degrees
    >>> from leastwise.geometry import angle_between, fit_line
    >>> round(degrees(angle_between(fit_line([[0, 0], [1, 0]]), fit_line([[0, 0], [-1, 1]]))), 9)
    135.0
    """
    return _core.angle_between(a, b)


def distance_between(a: Fit, b: Fit) -> float:
    """Return the distance between two fitted shapes, in the points' unit.

    Parameters
    ----------
    a, b : Fit
        A closed shape stands for its centre. Of two lines or two planes, the distance is from the
        middle of `a` to `b`; of a line and a plane, from the middle of the line.

    Returns
    -------
    float

    Examples
    --------
    >>> from leastwise.geometry import distance_between, fit_circle, fit_line
    >>> hole = fit_circle([[1, 5], [0, 6], [-1, 5]])
    >>> round(distance_between(hole, fit_line([[0, 0], [9, 0]])), 9)
    5.0
    """
    return _core.distance_between(a, b)
