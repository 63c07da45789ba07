"""The edits that need a measurement of the master."""

from math import dist, floor, isfinite, log10
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leastwise.editor._workbench import Tables
from leastwise.inspection import Recipe, Report
from leastwise.inspection._report import FLAW_KINDS

_LIMITS = ("nominal", "tolerance", "min", "max", "at")


def decimals(pixel_size: float) -> int:
    """Return how many show a hundredth of a pixel."""
    return max(0, 2 - floor(log10(pixel_size)))


def from_master(recipe: Recipe, master: NDArray[Any], check: Tables) -> Tables:
    """Return the `check` with the master's own size as its nominal, or its own place as ``at``."""
    probe = {key: value for key, value in check.items() if key not in (*_LIMITS, "bonus_from")}
    is_position = check.get("measure") == "position"
    probes = {axis: probe | {"measure": axis} for axis in "xy"} if is_position else {"check": probe}
    probing = recipe.edited(recipe.to_dict() | {"checks": probes})
    frame = probing.run(master)
    part = min(frame.parts, key=_displacement, default=frame)
    if not all(map(isfinite, part.values.values())):
        raise ValueError(f"the master cannot be measured so: {'; '.join(part.causes)}")
    values = [
        round(value, 2 if probing.checks[name].own_unit else decimals(recipe.pixel_size))
        for name, value in part.values.items()
    ]
    return check | ({"at": values} if is_position else {"nominal": values[0]})


def rescaled(recipe: Recipe, unit: str, pixel_size: float) -> Tables:
    """Return the tables at another scale.

    A new unit converts every limit. In the same unit they are the drawing's, and stay.
    """
    tables: Tables = recipe.to_dict() | {"unit": unit, "pixel_size": pixel_size}
    if not pixel_size > 0:
        raise ValueError(f"the pixel size must be positive, not {pixel_size}")
    if unit == recipe.unit:
        return tables
    if unit == "px":
        del tables["pixel_size"]
        pixel_size = 1.0
    checks = [tables["checks"][name] for name, c in recipe.checks.items() if not c.own_unit]
    for table in (*checks, tables.get("outline", {})):
        for key in table.keys() & {*_LIMITS, *(f"max_{kind}" for kind in FLAW_KINDS)}:
            converted = np.multiply(table[key], pixel_size / recipe.pixel_size)
            table[key] = converted.round(decimals(pixel_size)).tolist()
    return tables


def _displacement(part: Report) -> float:
    """Of several parts in the master, the features are drawn on the one that has not moved."""
    return dist(part.pose.apply(part.center), part.center) if part.pose and part.center else 0.0
