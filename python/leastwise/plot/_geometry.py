"""Pictures of fits to points."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from leastwise._types import BoolArray, FloatArray
from leastwise.geometry import (
    CircleFit,
    ConeFit,
    CylinderFit,
    EllipseFit,
    Fit,
    LineFit,
    PlaneFit,
    RectangleFit,
    SphereFit,
)
from leastwise.plot._canvas import BLUE, GREY, RED, axes_or_new

_MAX_DRAWN = 40_000


def fit(result: Fit, ax: Axes | None = None) -> Axes:
    """Draw a fit among its points, each joined to the shape by its residual.

    A surface is unrolled into a map of its residuals. A curve in space is drawn by its `residuals`.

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
    if isinstance(result, PlaneFit | SphereFit | CylinderFit | ConeFit):
        return _residual_map(result, axes_or_new(ax))
    if result.points.shape[1] == 3:
        return residuals(result, ax)
    ax = axes_or_new(ax)
    outliers = result.points[_drawn(result) & ~result.inliers]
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
    elif isinstance(result, CircleFit | EllipseFit | RectangleFit | CylinderFit | ConeFit):
        x, y = _local(result).T[:2]
        along, label = np.degrees(np.arctan2(y, x)) % 360, "angle about the centre (degrees)"
    else:
        along, label = np.arange(len(result.points), dtype=float), "point"
    ax.axhline(0, color=GREY, linewidth=0.8)
    _scatter(ax, result, along, result.residuals)
    ax.set(xlabel=label, ylabel="residual")
    ax.legend(loc="best")
    return ax


def shapes(results: Sequence[Fit], ax: Axes | None = None) -> Axes:
    """Draw a scene, with the inliers of each shape in a colour of their own.

    A scene in space is seen along z, or along x or y if that shows the shapes better.

    Parameters
    ----------
    results : list of Fit
        As `find_shapes` returns them; at least one.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from leastwise import geometry, plot
    >>> corner = [[x, 0] for x in range(99)] + [[0, y] for y in range(5, 99)]
    >>> ax = plot.shapes(geometry.find_shapes(corner, "line", count=2))
    """
    if not results:
        raise ValueError("results must hold at least one fit")
    ax, points, drawn = axes_or_new(ax), results[0].points, _drawn(results[0])
    view = [0, 1]
    if points.shape[1] == 3:
        spreads = [np.cov(points[result.inliers].T) for result in results]
        view = max([[0, 1], [0, 2], [1, 2]], key=lambda pair: _seen_area(spreads, pair))
    dots = {"linestyle": "", "marker": ".", "markersize": 3.5 if drawn.sum() < 5000 else 1}
    ax.plot(*points[drawn][:, view].T, color=GREY, **dots)  # type: ignore[arg-type]
    for place, result in enumerate(results):
        label = f"{place + 1}: {type(result).__name__.removesuffix('Fit').lower()}"
        inliers = points[drawn & result.inliers][:, view]
        ax.plot(*inliers.T, color=f"C{place}", label=label, **dots)  # type: ignore[arg-type]
        if points.shape[1] == 2 and not isinstance(result, LineFit):
            ax.plot(*outline(result).T, color=f"C{place}", linewidth=0.6)
    ax.set(xlabel="xyz"[view[0]], ylabel="xyz"[view[1]])
    ax.set_aspect("equal", adjustable="datalim")
    ax.legend(loc="upper right", markerscale=8 / ax.lines[0].get_markersize())
    return ax


def _seen_area(spreads: list[FloatArray], pair: list[int]) -> float:
    """Measure how large the shapes look in two coordinates. The camera's own view is favoured."""
    areas = [np.sqrt(abs(np.linalg.det(spread[np.ix_(pair, pair)]))) for spread in spreads]
    return float(np.sum(areas)) * (1 if 2 in pair else 3)


def _residual_map(result: PlaneFit | SphereFit | CylinderFit | ConeFit, ax: Axes) -> Axes:
    x, y, z = _local(result).T
    labels = "along the plane", "across the plane"
    if isinstance(result, SphereFit):
        x, y = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])
        labels = "longitude (degrees)", "latitude (degrees)"
    elif not isinstance(result, PlaneFit):
        x, y = np.degrees(np.arctan2(y, x)) % 360, z
        labels = "angle about the centre (degrees)", "along the axis"
    drawn, limit = _drawn(result), 3 * result.scale
    inliers, outliers = drawn & result.inliers, drawn & ~result.inliers
    size = np.clip(20_000 / drawn.sum(), 1, 30)
    if outliers.any():
        ax.scatter(x[outliers], y[outliers], size / 2, GREY, linewidths=0, label="outliers")
        ax.legend(loc="upper right")
    colours = result.residuals[inliers]
    dots = ax.scatter(x[inliers], y[inliers], size, colours, cmap="turbo", linewidths=0)
    dots.set_clim(-limit, limit)
    ax.figure.colorbar(dots, ax=ax, label="residual")
    ax.set(xlabel=labels[0], ylabel=labels[1])
    return ax


def _local(result: Any) -> FloatArray:
    """Return the points about the shape's centre, with z along its axis or normal if it has one."""
    offsets: FloatArray = result.points - (
        result.center if hasattr(result, "center") else result.point
    )
    axis = getattr(result, "normal", getattr(result, "direction", None))
    if axis is None:
        return offsets
    first = np.eye(3)[np.abs(axis).argmin()]
    first = (first - axis * (first @ axis)) / np.sqrt(1 - (first @ axis) ** 2)
    turned: FloatArray = offsets @ np.column_stack([first, np.cross(axis, first), axis])
    return turned


def _drawn(result: Fit) -> BoolArray:
    """Choose the points to draw: none that is missing, and no more than the eye can use."""
    present: BoolArray = np.isfinite(result.residuals)
    present &= np.random.default_rng(0).random(len(present)) * present.sum() < _MAX_DRAWN
    return present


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
    step = 1e-6 * np.ptp(result.points[result.inliers], axis=0).max()
    distances = np.asarray(result.distance(points))[:, None]
    beside = np.column_stack([result.distance(points + step * axis) for axis in np.eye(2)])
    feet: FloatArray = points - distances * (beside - distances) / step
    return feet


def _scatter(ax: Axes, result: Fit, x: FloatArray, y: FloatArray) -> None:
    for label, shown, color in (
        ("inliers", _drawn(result) & result.inliers, BLUE),
        ("outliers", _drawn(result) & ~result.inliers, RED),
    ):
        if shown.any():
            ax.plot(x[shown], y[shown], ".", color=color, markersize=3.5, label=label)
