"""The pictures of the HTML report, as data addresses."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from leastwise import plot
from leastwise._types import FloatArray
from leastwise.cli.pictures import embedded
from leastwise.inspection import Report, read_image
from leastwise.plot._canvas import BLUE, RED, literal

# Beyond this many parts, a line through their values would be a blot.
_MAX_JOINED = 200
_DPI = 180


def run_chart(
    values: FloatArray, failing: Sequence[int], limits: Sequence[float | None], unit: str
) -> str:
    """Draw the values in their order, NaN where not measured, with their histogram beside them."""
    draw = partial(_draw_run, values, failing, limits, unit)
    return embedded(draw, "png", figsize=(6, 2.2), dpi=_DPI)


def _draw_run(
    values: FloatArray,
    failing: Sequence[int],
    limits: Sequence[float | None],
    unit: str,
    figure: Figure,
) -> None:
    run = figure.add_axes((0.14, 0.22, 0.71, 0.74))
    spread = figure.add_axes((0.86, 0.22, 0.13, 0.74), sharey=run)
    numbers, is_short = np.arange(1, len(values) + 1), len(values) <= _MAX_JOINED
    size = 3.5 if is_short else 1.2
    run.plot(numbers, values, "o-" if is_short else "o", color=BLUE, markersize=size, linewidth=0.8)
    run.plot(numbers[list(failing)], values[list(failing)], "X", color=RED, markersize=size + 3.5)

    given = [limit for limit in limits if limit is not None]
    for limit in given:
        run.axhline(limit, color=RED, linestyle="--", linewidth=1)
    measured = values[np.isfinite(values)]
    low, high = min([measured.min(), *given]), max([measured.max(), *given])
    margin = 0.08 * (high - low) + 1e-6 * max(abs(low), abs(high)) or 1.0
    counts, edges = np.histogram(measured, 30, (low - margin, high + margin))
    spread.stairs(counts, edges, fill=True, orientation="horizontal", color=BLUE, alpha=0.45)
    spread.set_axis_off()
    run.set(xlabel="part", ylabel=literal(unit), ylim=edges[[0, -1]])
    run.locator_params(axis="x", nbins=8, integer=True, min_n_ticks=1)
    run.locator_params(axis="y", nbins=4)
    run.ticklabel_format(useOffset=False)
    run.spines[["top", "right"]].set_visible(False)


def overlay(report: Report, path: Path) -> str | None:
    """Draw what was measured over the image at `path`, if that can be read."""
    try:
        image = read_image(path)
    except (OSError, ValueError):
        return None
    return embedded(
        lambda figure: plot.overlay(report, image, figure.add_axes((0, 0, 1, 1))).set_title(""),
        "jpeg",
        figsize=(4.5, 4.5 * np.clip(image.shape[0] / image.shape[1], 0.2, 2)),
        dpi=_DPI,
    )
