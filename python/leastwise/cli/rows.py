"""A part's verdict as a row of CSV and as an object of JSON."""

import hashlib
from collections.abc import Iterator
from typing import Any

import msgspec

from leastwise.inspection import Recipe, Report
from leastwise.io.results import Row, legible_name

_BEFORE = ("path", "status")
_AFTER = ("failed", "errors", "part", "x_px", "y_px", "flaws", "out_of_tolerance", "rows", "recipe")


def fingerprint(recipe: Recipe) -> str:
    """Identify the recipe's settings and the files that it names, but not its comments."""
    digest = hashlib.sha256(msgspec.json.encode(recipe._document, order="sorted"))
    for path in recipe.files:
        digest.update(path.read_bytes())
    return f"sha256:{digest.hexdigest()[:12]}"


def column_of(check: str) -> str:
    """Name a check's column so that it is none of the others."""
    return f"values.{check}" if check in (*_BEFORE, *_AFTER, "cause") else check


def columns(recipe: Recipe) -> list[str]:
    """Return the header of the CSV file."""
    return [*_BEFORE, *map(column_of, recipe.checks), *_AFTER]


def flat_rows(frame: Report, recipe_id: str) -> Iterator[tuple[Report, Row]]:
    """Yield each verdict on a frame, with its row."""
    verdicts = frame.verdicts()
    for report in verdicts:
        yield report, _flat(report) | {"rows": len(verdicts), "recipe": recipe_id}


def nested(report: Report) -> Row:
    """Return the object that ``--json`` prints."""
    return {
        "path": legible_name(report.path or ""),
        "status": report.status,
        "passed": report.passed,
        "values": report.values,
        "failed": report.failed,
        "errors": {name: legible_name(text) for name, text in report.errors.items()},
        "part": report.number,
        "center": report.center,
        "ranges": report.ranges,
        "flaws": report.flaws,
    }


def _flat(report: Report) -> dict[str, Any]:
    errors = "; ".join(f"{name}: {text}" for name, text in report.errors.items())
    x, y = report.center or (None, None)
    return {
        "path": legible_name(report.path or ""),
        "status": report.status,
        **{column_of(name): value for name, value in report.values.items()},
        "failed": "; ".join(report.failed),
        "errors": legible_name(errors),
        "part": report.number,
        "x_px": x and round(x, 1),
        "y_px": y and round(y, 1),
        "flaws": "; ".join(str(flaw) for flaw in report.flaws if flaw.fails),
        "out_of_tolerance": "; ".join(report.out_of_tolerance),
    }
