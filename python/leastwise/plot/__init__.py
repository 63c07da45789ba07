"""One function per picture. Each takes a result and an optional ``ax``, and returns the axes."""

from leastwise.plot._bearing import (
    coefficients,
    damping,
    orbit,
    pressure_map,
    probe_trace,
    stability_curve,
    tolerance_study,
)
from leastwise.plot._camera import camera_residuals
from leastwise.plot._geometry import fit, residuals, shapes
from leastwise.plot._inspection import overlay, roundness
from leastwise.plot._learn import basis_images, thresholds
from leastwise.plot._studies import gauge_chart
from leastwise.plot._unmixing import unmixed_sample

__all__ = [
    "basis_images",
    "camera_residuals",
    "coefficients",
    "damping",
    "fit",
    "gauge_chart",
    "orbit",
    "overlay",
    "pressure_map",
    "probe_trace",
    "residuals",
    "roundness",
    "shapes",
    "stability_curve",
    "thresholds",
    "tolerance_study",
    "unmixed_sample",
]
