"""The charts of a gauge study."""

from collections.abc import Callable, Hashable, Sequence
from typing import Literal

import numpy as np
from matplotlib.axes import Axes

from leastwise._types import FloatArray
from leastwise.inspection import GaugeStudy
from leastwise.inspection._ranges import range_constants
from leastwise.inspection._studies import STUDY_SIGMAS
from leastwise.plot._canvas import BLUE, GREEN, GREY, ORANGE, RED, axes_or_new, literal
from leastwise.plot._fonts import with_fonts

Chart = Literal["components", "parts", "ranges", "operators", "means", "interaction"]

_MAX_TICKS = 25
_COLOURS = (BLUE, ORANGE, GREEN, RED, GREY)


def gauge_chart(study: GaugeStudy, chart: Chart = "components", ax: Axes | None = None) -> Axes:
    """Draw one of the six usual charts of a gauge study.

    Parameters
    ----------
    study : GaugeStudy
    chart : {"components", "parts", "ranges", "operators", "means", "interaction"}
        The shares of the variation; the values by part; the range chart, whose points should lie
        within its limits; the values by operator; the chart of means, whose points should mostly
        lie outside its limits; or each operator's means by part, which should run parallel.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from leastwise import inspection, plot
    >>> study = inspection.gauge_study([5.01, 5.02, 5.11, 5.10, 4.95, 4.95], [1, 1, 2, 2, 3, 3])
    >>> ax = plot.gauge_chart(study, "ranges")
    """
    if chart not in _CHARTS:
        raise ValueError(f"chart must be one of {', '.join(map(repr, _CHARTS))}, not {chart!r}")
    ax = axes_or_new(ax)
    title, draw = _CHARTS[chart]
    draw(ax, study)
    ax.set_title(title)
    ax.ticklabel_format(axis="y", useOffset=False)
    ax.spines[["top", "right"]].set_visible(False)
    return with_fonts(ax)


def charts_of(study: GaugeStudy) -> list[Chart]:
    """List the charts that say something of this study."""
    needless = ("operators", "interaction") if len(study.operators) == 1 else ()
    return [chart for chart in _CHARTS if chart not in needless]


def _components(ax: Axes, study: GaugeStudy) -> None:
    names = [name for name in study.components if name not in ("operator", "interaction", "total")]
    deviations = np.array([study.components[name] for name in names])
    shares = deviations / study.total_variation
    bars = {"of variance": shares**2, "of study variation": shares}
    if study.tolerance is not None:
        bars["of tolerance"] = STUDY_SIGMAS * deviations / study.tolerance
    width = 0.8 / len(bars)
    for index, (label, heights) in enumerate(bars.items()):
        places = np.arange(len(names)) + (index + 0.5) * width - 0.4
        ax.bar(places, 100 * heights, width, color=_COLOURS[index], label=label)
    ax.set_xticks(range(len(names)), names)
    ax.set_ylabel("percent")
    ax.legend(frameon=False)


def _parts(ax: Axes, study: GaugeStudy) -> None:
    values = study.trials.reshape(len(study.parts), -1)
    places = np.repeat(np.arange(len(values)), values.shape[1])
    ax.plot(places, values.ravel(), ".", color=GREY, alpha=0.6)
    ax.plot(np.nanmean(values, axis=1), "o-", color=BLUE, markersize=4)
    _name_ticks(ax, "part", study.parts)


def _operators(ax: Axes, study: GaugeStudy) -> None:
    values = [column[np.isfinite(column)] for column in study.trials.swapaxes(0, 1)]
    ax.boxplot(values, positions=range(len(values)), medianprops={"color": GREY})
    ax.plot([column.mean() for column in values], "o-", color=BLUE, markersize=4)
    _name_ticks(ax, "operator", study.operators)


def _interaction(ax: Axes, study: GaugeStudy) -> None:
    lines = [
        ax.plot(means, "os^D"[index % 4] + "-", color=_COLOURS[index % 5], markersize=4)[0]
        for index, means in enumerate(np.nanmean(study.trials, axis=2).T)
    ]
    ax.legend(lines[:_MAX_TICKS], map(literal, study.operators[:_MAX_TICKS]), frameon=False)
    _name_ticks(ax, "part", study.parts)


def _spread(study: GaugeStudy) -> tuple[FloatArray, FloatArray, FloatArray, float]:
    """Return each cell's range, d2 and d3, and the deviation that the ranges give."""
    ranges = np.nanmax(study.trials, axis=2) - np.nanmin(study.trials, axis=2)
    d2, d3 = np.vectorize(range_constants)(np.isfinite(study.trials).sum(axis=2))
    return ranges, d2, d3, float((ranges / d2).mean())


def _ranges(ax: Axes, study: GaugeStudy) -> None:
    ranges, d2, d3, sigma = _spread(study)
    limits = np.maximum(0, d2 - 3 * d3) * sigma, (d2 + 3 * d3) * sigma
    _control_chart(ax, study, ranges, d2 * sigma, limits)


def _means(ax: Axes, study: GaugeStudy) -> None:
    means = np.nanmean(study.trials, axis=2)
    center = np.full(means.shape, np.nanmean(study.trials))
    reach = 3 * _spread(study)[3] / np.sqrt(np.isfinite(study.trials).sum(axis=2))
    _control_chart(ax, study, means, center, (center - reach, center + reach))


def _control_chart(
    ax: Axes,
    study: GaugeStudy,
    values: FloatArray,
    center: FloatArray,
    limits: Sequence[FloatArray],
) -> None:
    """Draw arrays of shape (parts, operators), one operator after another."""
    places = np.arange(values.size).reshape(values.shape, order="F")
    ax.plot(places, values, "o-", color=BLUE, markersize=3, linewidth=1)
    edges = np.arange(values.size + 1) - 0.5
    ax.stairs(center.ravel("F"), edges, baseline=None, color=GREEN)
    for limit in limits:
        ax.stairs(limit.ravel("F"), edges, baseline=None, color=RED, linestyle="--")
    if len(study.operators) == 1:
        _name_ticks(ax, "part", study.parts)
        return
    for start in places[0, 1:]:
        ax.axvline(start - 0.5, color=GREY, linewidth=0.5)
    ax.set_xticks(places.mean(axis=0), map(literal, study.operators))
    ax.set_xlabel("parts, by operator")


def _name_ticks(ax: Axes, label: str, names: Sequence[Hashable]) -> None:
    places = range(0, len(names), -(-len(names) // _MAX_TICKS))
    texts = [literal(names[place]) for place in places]
    is_crowded = len(texts) * max(map(len, texts)) > 40
    ax.set_xticks(places, texts, rotation=90 * is_crowded)
    ax.set_xlabel(label)


_CHARTS: dict[Chart, tuple[str, Callable[[Axes, GaugeStudy], None]]] = {
    "components": ("Components of variation", _components),
    "parts": ("Values by part", _parts),
    "ranges": ("Range chart", _ranges),
    "means": ("Chart of means", _means),
    "operators": ("Values by operator", _operators),
    "interaction": ("Means by part and operator", _interaction),
}
