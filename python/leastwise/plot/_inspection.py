"""Pictures of measured parts."""

from math import floor, log10

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from matplotlib.projections.polar import PolarAxes
from numpy.typing import ArrayLike

from leastwise._types import FloatArray
from leastwise.geometry import CircleFit, Fit, Form
from leastwise.inspection import Report
from leastwise.plot._canvas import BLUE, GREEN, GREY, ORANGE, RED, axes_or_new, literal
from leastwise.plot._geometry import outline

_MAX_LABELS = 5
_HALO = [withStroke(linewidth=2.5, foreground="white")]


def overlay(result: Report | Fit, image: ArrayLike, ax: Axes | None = None) -> Axes:
    """Draw what was measured over its image, with defects and gaps ringed.

    Parameters
    ----------
    result : Report or Fit
        From `Recipe.run`, or from `find_line`, `find_circle` or `find_ellipse`.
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
    ax.imshow(image, cmap="gray")
    ax.set_autoscale_on(False)
    ax.set_axis_off()
    if not isinstance(result, Report):
        _draw_feature(ax, "", result, GREEN)
        return ax
    for name, fit in result.features.items():
        _draw_feature(ax, name, fit, RED if name in result.suspects else GREEN)
    ax.set_title(
        literal("\n".join([result.status, *result.causes[:_MAX_LABELS]])), fontsize="medium"
    )
    return ax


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


def _draw_feature(ax: Axes, name: str, fit: Fit, color: str) -> None:
    curve = outline(fit)
    ax.plot(*curve.T, color=color, linewidth=1.3)
    ax.plot(*fit.points[~fit.inliers].T, ".", color=RED, markersize=2)
    before = (len(curve) - 1) * 5 // 8
    x, y = curve[before : before + 2].mean(axis=0)
    ax.text(x, y, literal(name), color=color, fontsize=8, path_effects=_HALO, clip_on=True)

    gaps = sorted(getattr(fit, "gaps", []), key=lambda gap: -gap.length)
    defects = sorted(fit.defects(), key=lambda defect: -abs(defect.height))
    flaws = [(gap.position, f"gap {gap.length:.0f} px") for gap in gaps]
    flaws += [(defect.position, f"{defect.height:+.1f} px") for defect in defects]
    room = 0.08 * np.ptp(ax.get_xlim())
    ringed: list[FloatArray] = []
    for place, label in flaws:
        if len(ringed) < _MAX_LABELS and all(np.hypot(*place - other) > room for other in ringed):
            ringed.append(place)
            ax.plot(*place, "o", markersize=16, markerfacecolor="none", markeredgecolor=RED)
            x, y = place
            ax.annotate(
                label, (x, y), (10, -14), textcoords="offset points", color=RED, path_effects=_HALO
            )
