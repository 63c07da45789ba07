"""Pictures of measured parts."""

from collections.abc import Sequence
from math import floor, log10
from typing import TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.projections.polar import PolarAxes
from numpy.typing import ArrayLike

from leastwise._core.inspection import grey
from leastwise._types import FloatArray
from leastwise.geometry import CircleFit, Fit, Form, LineFit
from leastwise.inspection import Camera, PointFit, Report
from leastwise.plot._canvas import BLUE, GREEN, GREY, ORANGE, RED, axes_or_new, literal
from leastwise.plot._fonts import with_fonts
from leastwise.plot._geometry import outline
from leastwise.plot._labels import Labels

_MAX_RINGS = 8
_Mark: TypeAlias = tuple[ArrayLike, str, str]


def overlay(result: Report | Fit, image: ArrayLike, ax: Axes | None = None) -> Axes:
    """Draw what was measured over its image, with the features named and the flaws ringed.

    Parameters
    ----------
    result : Report or Fit
        A frame or a part from `Recipe.run`, or a fit from `find_line` and its like.
    image : array_like of shape (rows, columns)
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import numpy as np
    >>> from leastwise import inspection, plot
    >>> image = np.tanh(np.hypot(*np.mgrid[-50:50, -50:50]) - 30)
    >>> ax = plot.overlay(inspection.find_circle(image, (50, 50), 30), image)
    """
    ax = axes_or_new(ax)
    ax.imshow(grey(image), cmap="gray")
    ax.set_autoscale_on(False)
    ax.set_axis_off()
    labels = Labels(ax)
    if not isinstance(result, Report):
        _draw_feature(labels, "", result, GREEN, None)
        marks = [(defect.position, f"{defect.height:+.1f} px", RED) for defect in result.defects()]
        _ring(labels, [*_gaps(result, None), *marks])
    else:
        for part in result.parts or [result]:
            _draw_part(labels, part, is_named=len(result.parts) < 2)
        ax.set_title(
            literal("\n".join([result.status, *result.causes[:_MAX_RINGS]])), fontsize="medium"
        )
    labels.place()
    return with_fonts(ax)


def roundness(result: Form[CircleFit], ax: Axes | None = None) -> Axes:
    """Draw the polar chart of a roundness result, its departures magnified to fill the zone.

    Parameters
    ----------
    result : Form
        From `leastwise.geometry.roundness`.
    ax : matplotlib.projections.polar.PolarAxes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from leastwise import geometry, plot
    >>> ax = plot.roundness(geometry.roundness([[9, 0], [7, 7], [0, 10], [-9, 0], [0, -10]]))
    """
    ax = axes_or_new(ax, "polar")
    if not isinstance(ax, PolarAxes):
        raise TypeError('ax must have projection="polar"')
    circle = result.reference
    x, y = (circle.points - circle.center).T
    angles = np.arctan2(y, x)
    order = np.argsort(angles)[np.r_[0 : len(angles), 0]]
    low, high = circle.residuals.min(), circle.residuals.max()
    around = np.linspace(0, 2 * np.pi, 361)
    ax.fill_between(around, low, high, color=GREY, alpha=0.15, linewidth=0, label="zone")
    ax.plot(around, 0 * around, color=ORANGE, linewidth=1, label="reference circle")
    ax.plot(angles[order], circle.residuals[order], color=BLUE, linewidth=1, label="profile")
    width = result.value or 1e-9 * circle.radius
    ax.set_ylim(low - 1.2 * width, high + 0.2 * width)
    digits = max(0, 2 - floor(log10(width)))
    ax.set_yticks([low, high], [f"{limit:+.{digits}f}" for limit in (low, high)])
    ax.set_title(f"roundness {result.value:.4g}")
    ax.legend(loc="center", fontsize="small")
    return ax


def _draw_part(labels: Labels, part: Report, *, is_named: bool) -> None:
    marks: list[_Mark] = [
        (flaw.position, f"{flaw.kind} {flaw.height:.2g}", RED if flaw.fails else ORANGE)
        for flaw in part.flaws
        if flaw.fails or flaw.kind != "form"
    ]
    for name, fit in part.features.items():
        color = RED if name in part.suspects else GREEN
        _draw_feature(labels, name if is_named or color == RED else "", fit, color, part.camera)
        if name in part.broken:
            marks += _gaps(fit, part.camera)
    _ring(labels, marks)
    if not is_named and part.center:
        labels.add(part.center, f"{part.number}: {part.status}", GREEN if part.passed else RED)


def _in_image(points: FloatArray, camera: Camera | None) -> FloatArray:
    return camera.to_image(points * camera.pixel_size) if camera else points


def _gaps(fit: Fit, camera: Camera | None) -> list[_Mark]:
    gaps = sorted(getattr(fit, "gaps", []), key=lambda gap: -gap.length)
    return [(_in_image(gap.position, camera), f"gap {gap.length:.0f} px", RED) for gap in gaps]


def _draw_feature(
    labels: Labels, name: str, fit: Fit | PointFit, color: str, camera: Camera | None
) -> None:
    if isinstance(fit, PointFit):
        anchor = _in_image(fit.center, camera)
        labels.ax.plot(*anchor, "+", color=color)
    else:
        curve = _in_image(measured_curve(fit), camera)
        is_measured = hasattr(fit, "coverage")
        labels.ax.plot(*curve.T, "-" if is_measured else "--", color=color, linewidth=1.3)
        anchor = curve[len(curve) // 2]
    if name:
        labels.add(anchor, name, color)


def measured_curve(fit: Fit) -> FloatArray:
    """Return points along as much of the shape as was measured."""
    if isinstance(fit, LineFit):
        return np.asarray(np.linspace(fit.endpoints[0], fit.endpoints[1], 33), float)
    if isinstance(fit, CircleFit) and hasattr(fit, "coverage"):
        turns = np.unwrap(np.angle((fit.points - fit.center) @ [1, 1j]))
        step = (turns[-1] - turns[0]) / (len(turns) - 1)
        angles = np.linspace(turns[0] - step / 2, turns[-1] + step / 2, 181)
        curve: FloatArray = fit.center + fit.radius * np.column_stack(
            [np.cos(angles), np.sin(angles)]
        )
        return curve
    return outline(fit)


def _ring(labels: Labels, marks: Sequence[_Mark]) -> None:
    """Ring the first few places that lie apart."""
    room = 0.03 * np.ptp(labels.ax.get_xlim())
    ringed: list[FloatArray] = []
    for position, text, color in marks:
        place = np.asarray(position)
        if len(ringed) < _MAX_RINGS and all(np.hypot(*place - other) > room for other in ringed):
            ringed.append(place)
            labels.ax.plot(
                *place, "o", markersize=14, markerfacecolor="none", markeredgecolor=color
            )
            labels.add(place, text, color, clearance=9)
