"""The features of one part as checks use them: measured, constructed, or serving as datums."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from leastwise import geometry
from leastwise._core.inspection import Edge
from leastwise._types import FloatArray
from leastwise.inspection._report import PointFit

# A datum rests on its highest points, so it is smoothed over about this many px: three calipers.
_DATUM_FILTER = 15


@dataclass
class Element:
    """A fit in px, with its edge unless it is constructed."""

    fit: Any
    edge: Edge | None = None

    @property
    def is_line(self) -> bool:
        return type(self.fit) is geometry.LineFit

    @property
    def center(self) -> FloatArray:
        """The centre, or a line's middle."""
        center: FloatArray = self.fit.endpoints.mean(axis=0) if self.is_line else self.fit.center
        return center

    @property
    def surface(self) -> FloatArray:
        """The points without burrs and chips."""
        points: FloatArray = self.edge.surface if self.edge else self.fit.points
        return points

    @cached_property
    def datum_direction(self) -> FloatArray:
        """That of the line which touches it from outside and stays nearest to it (ISO 5459)."""
        direction: FloatArray = self.fit.direction
        if self.edge is None:
            return direction
        touching = geometry.straightness(self._filtered).reference.direction
        return touching if touching.dot(direction) > 0 else -touching

    def contact(self, axis: FloatArray) -> float:
        """Return where along `axis` a square line touches the material, or else the centre."""
        if self.edge is None or not self.is_line:
            return float(self.center.dot(axis))
        places = self._filtered.dot(axis)
        is_outward = self.edge.outward * self.fit.normal.dot(axis) > 0
        return float(places.max() if is_outward else places.min())

    @cached_property
    def _filtered(self) -> FloatArray:
        points = self.surface
        length = np.hypot(*points[-1] - points[0])
        window = min(max(1, round(_DATUM_FILTER * (len(points) - 1) / length)), len(points) - 1)
        sums = np.cumsum(points, axis=0)
        return np.concatenate([points[:1], (sums[window:] - sums[:-window]) / window, points[-1:]])


def coordinates(element: Element, first: Element, second: Element) -> tuple[float, float]:
    """Return its x along the first datum from the second, and its y to the first's left."""
    along = first.datum_direction
    left = np.array([along[1], -along[0]])
    center = element.center
    return center.dot(along) - second.contact(along), center.dot(left) - first.contact(left)


def _intersection(lines: Sequence[Element]) -> PointFit:
    return PointFit(np.asarray(geometry.intersection(*(line.fit for line in lines))))


def _midline(lines: Sequence[Element]) -> geometry.LineFit:
    first, second = (line.fit for line in lines)
    ends = first.endpoints
    # The points that are as far from one line as from the other.
    normal = second.normal * np.sign(second.normal.dot(first.normal))
    across = first.normal + normal
    shares = (second.point - ends).dot(normal) / across.dot(across)
    return geometry.fit_line(ends + shares[:, None] * across, loss="l2")


def _through(fit: Callable[..., Any]) -> Callable[[Sequence[Element]], Any]:
    return lambda elements: fit([element.center for element in elements], loss="l2")


CONSTRUCTIONS: dict[str, Callable[[Sequence[Element]], Any]] = {
    "intersection": _intersection,
    "line_through": _through(geometry.fit_line),
    "midline": _midline,
    "circle_through": _through(geometry.fit_circle),
}
