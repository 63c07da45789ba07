"""Pictures of fits to points."""

import numpy as np
from matplotlib.axes import Axes

from leastwise._types import FloatArray
from leastwise.geometry import CircleFit, EllipseFit, Fit, LineFit, RectangleFit
from leastwise.plot._canvas import BLUE, GREY, RED, axes_or_new


def fit(result: Fit, ax: Axes | None = None) -> Axes:
    """Draw a fit among its points, each joined to the shape by its residual.

    A shape in space is drawn by its `residuals` alone.

    Parameters
    ----------
    result : Fit
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from leastwise import geometry, plot
    >>> ax = plot.fit(geometry.fit_line([[0, 0], [1, 0], [2, 7], [3, 0], [4, 0]]))
    """
    if result.points.shape[1] == 3:
        return residuals(result, ax)
    ax = axes_or_new(ax)
    outliers = result.points[~result.inliers]
    feet = _feet(result, outliers)
    breaks = np.full_like(feet, np.nan)
    ax.plot(*np.stack([outliers, feet, breaks], axis=1).reshape(-1, 2).T, color=RED, linewidth=0.4)
    _scatter(ax, result, *result.points.T)
    ax.plot(*outline(result).T, color="black", linewidth=1, label="fit")
    ax.set(xlabel="x", ylabel="y")
    ax.set_aspect("equal", adjustable="datalim")
    ax.legend(loc="best")
    return ax


def residuals(result: Fit, ax: Axes | None = None) -> Axes:
    """Draw a fit's residuals along its shape, where burrs and form errors are plain to see.

    Parameters
    ----------
    result : Fit
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from leastwise import geometry, plot
    >>> ax = plot.residuals(geometry.fit_line([[0, 0], [1, 0], [2, 7], [3, 0], [4, 0]]))
    """
    ax = axes_or_new(ax)
    if isinstance(result, LineFit):
        along = (result.points - result.endpoints[0]) @ result.direction
        label = "distance along the line"
    elif isinstance(result, CircleFit | EllipseFit | RectangleFit) and len(result.center) == 2:
        x, y = (result.points - result.center).T
        along, label = np.degrees(np.arctan2(y, x)) % 360, "angle about the centre (degrees)"
    else:
        along, label = np.arange(len(result.points), dtype=float), "point"
    ax.axhline(0, color=GREY, linewidth=0.8)
    _scatter(ax, result, along, result.residuals)
    ax.set(xlabel=label, ylabel="residual")
    ax.legend(loc="best")
    return ax


def outline(result: Fit, count: int = 721) -> FloatArray:
    """Return points along a shape in the plane."""
    if isinstance(result, LineFit):
        return result.endpoints
    if isinstance(result, RectangleFit):
        core, quarters = result.size / 2 - result.corner_radius, np.arange(4)[:, None]
        corners = core[0] * np.array([1, -1, -1, 1]) + 1j * core[1] * np.array([1, 1, -1, -1])
        arcs = result.corner_radius * 1j ** (quarters + np.linspace(0, 1, count // 4))
        curve = np.exp(1j * result.angle) * np.resize(corners[:, None] + arcs, arcs.size + 1)
        return np.column_stack([curve.real + result.center[0], curve.imag + result.center[1]])
    if isinstance(result, CircleFit):
        major = minor = result.radius
        turn = 1 + 0j
    elif isinstance(result, EllipseFit):
        (major, minor), turn = result.semi_axes, np.exp(1j * result.angle)
    else:
        raise TypeError(f"a {type(result).__name__} has no outline in the plane")
    phases = np.linspace(0, 2 * np.pi, count)
    curve = turn * (major * np.cos(phases) + 1j * minor * np.sin(phases))
    return result.center + np.column_stack([curve.real, curve.imag])


def _feet(result: Fit, points: FloatArray) -> FloatArray:
    """Step from each point down the gradient of its distance."""
    step = 1e-6 * np.ptp(result.points, axis=0).max()
    distances = np.asarray(result.distance(points))[:, None]
    beside = np.column_stack([result.distance(points + step * axis) for axis in np.eye(2)])
    feet: FloatArray = points - distances * (beside - distances) / step
    return feet


def _scatter(ax: Axes, result: Fit, x: FloatArray, y: FloatArray) -> None:
    for label, shown, color in (
        ("inliers", result.inliers, BLUE),
        ("outliers", ~result.inliers, RED),
    ):
        if shown.any():
            ax.plot(x[shown], y[shown], ".", color=color, markersize=3.5, label=label)
