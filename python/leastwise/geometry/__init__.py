"""Outlier-proof shapes from points, with no threshold to choose.

Lengths are in the points' own unit, and angles in radians.
"""

from leastwise._core.geometry import (
    CircleFit,
    Defect,
    EllipseFit,
    Fit,
    LineFit,
    PlaneFit,
    SphereFit,
)
from leastwise.geometry._batch_results import (
    CircleFits,
    EllipseFits,
    Fits,
    LineFits,
    PlaneFits,
    SphereFits,
)
from leastwise.geometry._batches import (
    fit_circles,
    fit_ellipses,
    fit_lines,
    fit_planes,
    fit_spheres,
)
from leastwise.geometry._fits import Loss, fit_circle, fit_ellipse, fit_line, fit_plane, fit_sphere
from leastwise.geometry._form import Form, flatness, roundness, straightness
from leastwise.geometry._relations import angle_between, distance_between, intersection

__all__ = [
    "CircleFit",
    "CircleFits",
    "Defect",
    "EllipseFit",
    "EllipseFits",
    "Fit",
    "Fits",
    "Form",
    "LineFit",
    "LineFits",
    "Loss",
    "PlaneFit",
    "PlaneFits",
    "SphereFit",
    "SphereFits",
    "angle_between",
    "distance_between",
    "fit_circle",
    "fit_circles",
    "fit_ellipse",
    "fit_ellipses",
    "fit_line",
    "fit_lines",
    "fit_plane",
    "fit_planes",
    "fit_sphere",
    "fit_spheres",
    "flatness",
    "intersection",
    "roundness",
    "straightness",
]
