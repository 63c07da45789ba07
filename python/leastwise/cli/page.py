"""The HTML report of a batch: yield, capability, and pictures of what failed."""

import base64
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import click
import jinja2
import numpy as np
from matplotlib.figure import Figure

from leastwise import __version__, plot
from leastwise._types import FloatArray
from leastwise.inspection import Recipe, Report, read_image
from leastwise.inspection._measures import Check
from leastwise.inspection._statistics import Tally, capability
from leastwise.plot._canvas import BLUE, RED, literal

# Caps that keep memory and the page small. The CSV has every part.
_MAX_PICTURES = 24
_MAX_LISTED = 500


@dataclass
class _Batch:
    recipe: Recipe
    tally: Tally
    images: int = 0
    listed: list[tuple[str, str, list[str]]] = field(default_factory=list)
    pictured: list[Report] = field(default_factory=list)

    def add(self, report: Report) -> None:
        self.tally.add(report)
        self.images += report.number == 1 or (report.number is None and not report.miscount)
        if report.passed:
            return
        if len(self.listed) < _MAX_LISTED:
            self.listed.append((report.path or "", report.status, report.causes))
        # Parts that were not measured get at most a third of the pictures.
        unmeasured_too_often = report.errors and self.tally.verdicts["error"] > _MAX_PICTURES // 3
        if len(self.pictured) < _MAX_PICTURES and not unmeasured_too_often:
            self.pictured.append(report)


@contextmanager
def batch_page(path: Path, recipe: Recipe, expected: int) -> Iterator[Callable[[Report], None]]:
    """Give a function that takes each report. The page is written even after an interruption."""
    batch = _Batch(recipe, Tally(recipe.checks))
    with path.open("w", encoding="utf-8", errors="replace") as file:
        try:
            yield batch.add
        finally:
            file.write(_render(batch, expected))


def _render(batch: _Batch, expected: int) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("leastwise.cli", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters["number"] = lambda x, style=".6g": (
        "\N{EN DASH}" if x is None or x != x else format(x, style)
    )
    templates.filters["filename"] = click.format_filename
    return templates.get_template("page.html").render(
        batch=batch,
        images=batch.images,
        total=batch.tally.verdicts.total(),
        expected=expected,
        checks=[_summary(batch, name, check) for name, check in batch.recipe.checks.items()],
        pictures=[(report, picture) for report in batch.pictured if (picture := _overlay(report))],
        version=__version__,
    )


def _summary(batch: _Batch, name: str, check: Check) -> dict[str, Any]:
    values = np.array(batch.tally.values[name])
    values = values[np.isfinite(values)]
    unit = check.own_unit or batch.recipe.unit
    cp, cpk = capability(values, *check.limits)
    return {
        "name": name,
        "check": check,
        "unit": unit,
        "count": len(values),
        "mean": values.mean() if len(values) else None,
        "deviation": values.std(ddof=1) if len(values) > 1 else None,
        "cp": cp,
        "cpk": cpk,
        "histogram": _histogram(values, check, unit) if len(values) else None,
    }


def _histogram(values: FloatArray, check: Check, unit: str) -> str:
    figure = Figure(figsize=(4, 2.2))
    ax = figure.add_axes((0.13, 0.23, 0.82, 0.72))
    limits = [limit for limit in check.limits if limit is not None]
    low, high = min([values.min(), *limits]), max([values.max(), *limits])
    margin = 0.05 * (high - low) + 1e-6 * max(abs(low), abs(high)) or 1.0
    counts, edges = np.histogram(values, 40, (low - margin, high + margin))
    ax.stairs(counts, edges, fill=True, color=BLUE)
    for limit in limits:
        ax.axvline(limit, color=RED, linestyle="--", linewidth=1)
    ax.set(xlabel=literal(unit), ylabel="parts")
    ax.locator_params(axis="x", nbins=4)
    ax.locator_params(axis="y", nbins=4, integer=True)
    ax.ticklabel_format(useOffset=False)
    ax.spines[["top", "right"]].set_visible(False)
    return _embedded(figure, "png")


def _overlay(report: Report) -> str | None:
    try:
        image = read_image(report.path or "")
    except (OSError, ValueError):
        return None
    figure = Figure(figsize=(6, 6 * np.clip(image.shape[0] / image.shape[1], 0.2, 2)))
    plot.overlay(report, image, figure.add_axes((0, 0, 1, 1))).set_title("")
    return _embedded(figure, "jpeg")


def _embedded(figure: Figure, kind: str) -> str:
    buffer = io.BytesIO()
    figure.savefig(
        buffer, format=kind, dpi=150, metadata={"Software": None} if kind == "png" else None
    )
    return f"data:image/{kind};base64,{base64.b64encode(buffer.getvalue()).decode()}"
