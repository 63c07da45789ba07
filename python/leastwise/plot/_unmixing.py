"""Pictures for leastwise.unmixing."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from leastwise.plot._canvas import BLUE, GREEN, GREY, RED, axes_or_new, literal
from leastwise.plot._fonts import with_fonts

if TYPE_CHECKING:
    from leastwise.unmixing import Unmixing

__all__ = ["unmixed_sample"]

_NAMED_FLAGS = 6
_NAMED_TICKS = 40


def unmixed_sample(result: "Unmixing", ax: Axes | None = None) -> Axes:
    """Draw a sample's measured peaks against the fitted ones, with the flagged peaks marked.

    Parameters
    ----------
    result : leastwise.unmixing.Unmixing
        Of one sample: take ``result[i]`` from several.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from leastwise import plot, unmixing
    >>> result = unmixing.unmix([4, 3, 2, 1, 5], [[4, 3, 2, 1, 0]])
    >>> plot.unmixed_sample(result).get_ylabel()
    'amount'
    """
    if result.amounts.ndim != 1:
        raise ValueError("result must be that of one sample: take result[i]")
    ax = axes_or_new(ax)
    places, fitted = np.arange(len(result.measured)), result.fitted
    measured = np.where(result.non_detects, 0.0, result.measured)
    names = [literal(name) for name in result.peaks or places]
    bars = (
        ("measured", GREY, ~(result.interferents | result.depleted)),
        ("interferent", RED, result.interferents),
    )
    for label, color, chosen in bars:
        if chosen.any():
            ax.bar(places[chosen], measured[chosen], color=color, alpha=0.75, label=label)
    if result.depleted.any():
        low = result.depleted
        ax.bar(places[low], measured[low], color=GREEN, alpha=0.75)
        ax.plot(places[low], measured[low], "v", color=GREEN, ms=5, label="depleted")
    ax.plot(places, fitted, "o", color=BLUE, ms=2.5, label="fitted")

    flagged = np.flatnonzero(result.interferents | result.depleted)
    for peak in flagged[np.argsort(-np.abs(measured - fitted)[flagged])][:_NAMED_FLAGS]:
        ax.annotate(
            names[peak],
            (peak, max(measured[peak], fitted[peak])),
            xytext=(0, 4),
            textcoords="offset points",
            ha="center",
            fontsize="x-small",
            color=RED if result.interferents[peak] else GREEN,
        )
    step = -(-len(places) // _NAMED_TICKS)
    ticks = [name if len(name) <= 12 else f"{name[:10]}..." for name in names[::step]]
    ax.set_xticks(places[::step], ticks, rotation=90, size="x-small")
    ax.set(ylabel="amount", xlim=(-1, len(places)), title=_title(result))
    ax.margins(y=0.12)
    ax.legend(frameon=False, fontsize="small")
    return with_fonts(ax)


def _title(result: "Unmixing") -> str:
    name = f"{literal(result.samples[0])}: " if result.samples else ""
    if not result.fits_standards:
        return name + (result.errors.get(0) or "the standards do not explain this sample")
    sources = result.sources or [f"source {index}" for index in range(len(result.amounts))]
    largest = [index for index in np.argsort(-result.fractions) if result.fractions[index] >= 0.005]
    shares = (f"{result.fractions[index]:.0%} {literal(sources[index])}" for index in largest[:4])
    return name + ", ".join(shares)
