"""The HTML report of a batch: yield, what failed, and each check's run chart and capability."""

import shutil
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from math import nan
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from leastwise import __version__
from leastwise.cli import page_pictures, rows
from leastwise.cli.templates import render
from leastwise.inspection import Recipe, Report, capability
from leastwise.io.replacing import replace_file
from leastwise.io.results import Row

# Caps by status, which keep memory and the page small. The CSV has every part.
_MAX_PICTURES = {"fail": 16, "error": 8, "pass": 1}
_MAX_LISTED = {"fail": 400, "error": 100, "pass": 0}


class Batch:
    """What the verdicts add up to.

    Attributes
    ----------
    awaited : int
        The images that are still to come.
    """

    def __init__(self, recipe: Recipe, awaited: int, scratch: Path) -> None:
        self.recipe, self.awaited, self._scratch = recipe, awaited, scratch
        self.started = datetime.now().astimezone()
        self.recipe_id = rows.fingerprint(recipe)
        self.verdicts: Counter[str] = Counter()
        self.carried_over = 0
        self.values = {name: array("d") for name in recipe.checks}
        self.failing: dict[str, array[int]] = {name: array("q") for name in recipe.checks}
        self.listed: dict[str, list[Row]] = defaultdict(list)
        self.pictured: dict[str, list[tuple[Report, Path]]] = defaultdict(list)

    def add(self, row: Row, report: Report | None = None) -> None:
        """Count a row of the CSV file. One from an earlier run has no `report`, and no picture."""
        status, failed = row["status"], f"; {row['out_of_tolerance']}; "
        for name, check in self.recipe.checks.items():
            value = row[rows.column_of(name)]
            self.values[name].append(nan if value == "" else check.comparable(float(value)))
            if f"; {name}; " in failed:
                self.failing[name].append(self.verdicts.total())
        self.verdicts[status] += 1
        self.carried_over += report is None
        if len(self.listed[status]) < _MAX_LISTED[status]:
            causes = report.causes if report else [row["errors"], row["failed"], row["flaws"]]
            self.listed[status].append({**row, "causes": list(filter(None, causes))})
        is_drawable = report and not report.miscount and "image" not in report.errors
        if report and is_drawable and len(self.pictured[status]) < _MAX_PICTURES[status]:
            # A copy, since a camera may overwrite the file long before the page is written.
            with suppress(OSError):
                copy = self._scratch / str(self.verdicts.total())
                self.pictured[status].append((report, shutil.copyfile(report.path or "", copy)))


@contextmanager
def batch_page(path: Path, recipe: Recipe, expected: int) -> Iterator[Batch]:
    """Give a batch of `expected` images to fill. The page is written even after an interruption.

    An older page stays until the new one is whole, and for good if no part was judged.
    """
    with TemporaryDirectory() as folder:
        batch = Batch(recipe, expected, Path(folder))
        try:
            yield batch
        finally:
            if batch.verdicts or not path.exists():
                replace_file(path, _render(batch, expected))


def _render(batch: Batch, expected: int) -> bytes:
    checks = [_summary(batch, name) for name in batch.recipe.checks]
    return render(
        "page.html",
        batch=batch,
        ended=datetime.now().astimezone(),
        recipe_name=batch.recipe._path.name,
        recipe_text=batch.recipe._text,
        total=batch.verdicts.total(),
        expected=expected,
        checks=sorted(checks, key=lambda check: -check["failed"]),
        pictures={
            status: [
                (report, picture)
                for report, path in batch.pictured[status]
                if (picture := page_pictures.overlay(report, path))
            ]
            for status in _MAX_PICTURES
        },
        version=__version__,
    )


def _summary(batch: Batch, name: str) -> dict[str, Any]:
    check, series = batch.recipe.checks[name], np.array(batch.values[name])
    values, failing = series[np.isfinite(series)], batch.failing[name]
    unit = check.own_unit or batch.recipe.unit
    return {
        "name": name,
        "limits": check.limits,
        "unit": unit,
        "count": len(values),
        "failed": len(failing),
        "mean": values.mean() if len(values) else None,
        "capability": len(values) > 1
        and capability(values, *check.limits, non_negative=check.is_non_negative),
        "chart": len(values) and page_pictures.run_chart(series, failing, check.limits, unit),
    }
