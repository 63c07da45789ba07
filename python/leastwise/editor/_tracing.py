"""From a click near any edge to the line or circle that it follows, by region growing.

A line and a circle each grow from the click, one caliper at a time, for as long as the edge stays
where the fit so far puts it. This only places a feature: the recipe's own calipers measure it.
"""

from collections import deque
from math import tau
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leastwise import geometry
from leastwise._core import FitError
from leastwise.editor._workbench import Tables
from leastwise.inspection import find_edges

# In px, and chosen rather than tuned: the calipers' pitch, and how far an edge may leave the fit.
_STEP, _SLACK = 3.0, 1.5
# A long edge has a form of its own, so the slack grows by this share of the length so far.
_FORM = 0.01
# Half a caliper's length. It needs some ground on both sides of the edge.
_SEARCH = 8.0
# An end stops after this many calipers in a row have missed.
_MISSES = 3
# Fewer points do not tell an edge from texture.
_LEAST_POINTS = 6
# A circle can follow any line, so it must run this many times as far to be preferred.
_CIRCLE_GAIN = 1.3
_DIRECTIONS = 12


def trace(image: NDArray[Any], near: complex, reach: float) -> Tables | None:
    """Return the table of a feature on the strongest edge within `reach` px, if there is one."""
    crossings = [
        (abs(contrast), point)
        for across in np.exp(0.5j * tau * np.arange(_DIRECTIONS) / _DIRECTIONS)
        for point, contrast in _crossings(image, near, across, reach + _SEARCH)
        if abs(point - near) <= reach
    ]
    if not crossings:
        return None
    seed = max(crossings, key=lambda crossing: crossing[0])[1]
    rows, columns = np.gradient(_patch(image, seed))
    if not (gradient := complex(columns.sum(), rows.sum())):
        return None
    line, arc = (_grow(image, seed, gradient / abs(gradient), bends) for bends in (False, True))
    if len(arc) > max(_CIRCLE_GAIN * len(line), _LEAST_POINTS):
        return _circle(arc)
    return _line(line) if len(line) >= _LEAST_POINTS else None


def _patch(image: NDArray[Any], at: complex) -> NDArray[np.float64]:
    top, left = (max(0, round(place) - 3) for place in (at.imag, at.real))
    return image[top : top + 7, left : left + 7].astype(float)


def _crossings(
    image: NDArray[Any], at: complex, across: complex, reach: float
) -> list[tuple[complex, float]]:
    try:
        edges = find_edges(image, _xy(at - reach * across), _xy(at + reach * across))
    except ValueError:
        return []  # The caliper leaves the frame.
    return list(zip((edges.points @ [1, 1j]).tolist(), edges.contrast.tolist(), strict=True))


def _grow(image: NDArray[Any], seed: complex, to_light: complex, bends: bool) -> deque[complex]:
    """Return the edge's points in order, with the light side to their right as seen."""
    points, ends = deque([seed]), [0, -1]
    while ends and len(points) * _STEP < 2 * sum(image.shape):  # No convex edge is longer.
        slack = min(_SLACK + _FORM * _STEP * len(points), _SEARCH / 2)
        for end in list(ends):
            for steps in range(1, _MISSES + 1):
                ahead = steps * _STEP * (1 if end else -1)
                at, across = _predict(points, end, ahead, to_light, bends)
                found = [
                    p for p, contrast in _crossings(image, at, across, _SEARCH) if contrast > 0
                ]
                if (point := next((p for p in found if abs(p - at) < slack), None)) is not None:
                    (points.append if end else points.appendleft)(point)
                    break
            else:
                ends.remove(end)
            if _is_closed(points):
                return points
    return points


def _predict(
    points: deque[complex], end: int, ahead: float, to_light: complex, bends: bool
) -> tuple[complex, complex]:
    """Return the place that lies `ahead` px on from an end, and the way to the light there."""
    last = points[end]
    if len(points) < 3:
        return last - 1j * ahead * to_light, to_light
    if bends:
        try:
            center, radius, sense = _fitted_circle(points)
        except FitError:
            pass  # Straight so far.
        else:
            outward = np.exp(1j * (np.angle(last - center) + sense * ahead / radius))
            return center + radius * outward, -sense * outward
    start, stop = _fitted_line(points)
    along = (stop - start) / abs(stop - start)
    return (stop if end else start) + ahead * along, 1j * along


def _fitted_line(points: deque[complex]) -> tuple[complex, complex]:
    ends = geometry.fit_line(list(map(_xy, points)), loss="l2").endpoints @ [1, 1j]
    start, stop = sorted(ends.tolist(), key=lambda end: abs(end - points[0]))
    return start, stop


def _fitted_circle(points: deque[complex]) -> tuple[complex, float, float]:
    """Return the centre, the radius, and 1 if the points run from +x towards +y or else -1."""
    fit = geometry.fit_circle(list(map(_xy, points)), loss="l2")
    center = complex(*fit.center)
    return center, fit.radius, float(np.sign(((points[1] - center) / (points[0] - center)).imag))


def _is_closed(points: deque[complex]) -> bool:
    return len(points) > _LEAST_POINTS and abs(points[-1] - points[0]) <= _MISSES * _STEP


def _line(points: deque[complex]) -> Tables:
    start, stop = _fitted_line(points)
    # Short of the corners, or of the curves into which it runs.
    trim = (stop - start) * (0.05 + _STEP / abs(stop - start))
    ends = {"start_px": _xy(start + trim), "end_px": _xy(stop - trim)}
    return {"shape": "line", **ends, "polarity": "dark_to_light"}


def _circle(points: deque[complex]) -> Tables:
    center, radius, sense = _fitted_circle(points)
    table = {"shape": "circle", "center_px": _xy(center), "radius_px": radius}
    table["polarity"] = "dark_to_light" if sense < 0 else "light_to_dark"
    turns = np.unwrap(np.angle(np.array(points) - center))
    arc = np.sort(np.degrees(turns[[1, -2]]))
    arc -= 360 * np.round(arc[0] / 360)
    return table if _is_closed(points) else table | {"arc_deg": arc.tolist()}


def _xy(point: complex) -> tuple[float, float]:
    return point.real, point.imag
