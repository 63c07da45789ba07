"""Recipes, reports and images in the forms that the page shows."""

import io
from collections.abc import Sequence
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from leastwise._core import FitError
from leastwise._core.inspection import sketch
from leastwise.editor._edits import decimals
from leastwise.editor._workbench import Tables, Workbench
from leastwise.inspection import PointFit, Recipe, Report
from leastwise.inspection._measures import AnyCheck
from leastwise.inspection._tables import Constructed
from leastwise.io.results import legible_name
from leastwise.plot._inspection import measured_curve

_THUMBNAIL_PX = 240, 160


def opening(bench: Workbench) -> dict[str, Any]:
    """Return all that the page starts from."""
    return {
        "name": legible_name(bench.path.name),
        "stamp": bench.stamp,
        "tables": bench.recipe.to_dict(),
        "schema": Recipe.schema(),
        "measures": {
            kind.__struct_config__.tag: {
                "shapes": kind.shapes,
                "unit": kind.own_unit,
                "isZone": kind.is_zone,
                "takesMany": kind.judges_flaws,
                "calibrates": kind.calibrates,
            }
            for kind in get_args(AnyCheck)
        },
        "constructions": {
            name: dict(zip(("shape", "from", "least", "most"), rule, strict=True))
            for name, rule in Constructed._RULES.items()
        },
        "pictures": [
            {"name": legible_name(name), "size": pixels.shape[::-1]}
            for name, pixels in bench.pictures
        ],
        "unreadable": list(map(legible_name, bench.unreadable)),
        "edges": _edges(bench.recipe, bench.pictures[0].pixels),
    }


def results(recipe: Recipe, reports: Sequence[Report], shown: int) -> dict[str, Any]:
    """Return the verdicts on all pictures, and what was found in the one that is `shown`."""
    return {
        "unit": recipe.unit,
        "decimals": decimals(recipe.pixel_size),
        "flawLimits": recipe.flaw_limits,
        "notes": recipe.unwatched,
        "limits": {name: check.limits for name, check in recipe.checks.items()},
        "frames": [
            {
                "status": frame.status,
                "causes": frame.causes,
                "parts": [_part(recipe, part) for part in frame.parts],
            }
            for frame in reports
        ],
        "shown": shown,
        "curves": [
            {"name": name, "points": _curve(recipe, fit), "fails": name in part.suspects}
            for part in reports[shown].parts
            for name, fit in part.features.items()
        ],
    }


def png(pixels: NDArray[Any], *, is_thumbnail: bool) -> bytes:
    """Encode an image for the screen. One of more than 8 bits is stretched over its own range."""
    if pixels.dtype != np.uint8:
        levels = np.ma.masked_invalid(pixels.astype(np.float32))
        stretched = 255 * (levels - levels.min()) / ((levels.max() - levels.min()) or 1)
        pixels = stretched.filled(0).astype(np.uint8)
    image, buffer = Image.fromarray(pixels), io.BytesIO()
    if is_thumbnail:
        image.thumbnail(_THUMBNAIL_PX)
    image.save(buffer, "PNG", compress_level=0)  # It only crosses the loopback.
    return buffer.getvalue()


def _edges(recipe: Recipe, master: NDArray[Any]) -> list[Tables]:
    """Return the features that a click can add: the pieces of the master's outline."""
    region = recipe.to_dict().get("locate", {}).get("region_px")
    try:
        loops = sketch(master, recipe.camera._lens if recipe.camera else None, region)
    except FitError:
        return []  # The part has no clear outline, so features must be drawn.
    return [table for loop in loops for table in loop]


def _part(recipe: Recipe, part: Report) -> dict[str, Any]:
    return {
        "status": part.status,
        "center": part.center,
        "values": {name: recipe.checks[name].comparable(x) for name, x in part.values.items()},
        "ranges": part.ranges,
        "failed": part.out_of_tolerance,
        "errors": part.errors,
        "gaps": part.broken,
        "flaws": part.flaws,
    }


def _curve(recipe: Recipe, fit: Any) -> NDArray[Any]:
    points = fit.center[None] if isinstance(fit, PointFit) else measured_curve(fit)
    if recipe.camera:
        points = recipe.camera.to_image(points * recipe.pixel_size)
    return np.round(points, 2)
