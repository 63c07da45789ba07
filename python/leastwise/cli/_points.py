"""What ``leastwise fit`` and ``leastwise find`` share: reading points, and describing a fit."""

from collections.abc import Sequence
from math import degrees

import click
import numpy as np

from leastwise._core.geometry import shapes
from leastwise.geometry import Fit
from leastwise.io.results import Row

_ATTRIBUTES = shapes()
SHAPES = list(dict.fromkeys(name for name, _ in _ATTRIBUTES))
PARTS = {name: parts for row in _ATTRIBUTES.values() for name, parts, _ in row}
"""The names of each attribute's components. The last shapes lie in space, and have all three."""

columns_option = click.option(
    "--columns",
    metavar="X,Y[,Z]",
    callback=lambda _context, _option, text: text and [name.strip() for name in text.split(",")],
    help="The columns of the coordinates, by name or by number from 1.",
)
missing_option = click.option(
    "--missing",
    metavar="VALUE",
    multiple=True,
    help="Leave out rows with a coordinate of this value, such as -99.9999, nan or ''. Repeatable.",
)


def dimensions_of(names: Sequence[str]) -> list[int]:
    """Return the dimensions in which all these shapes exist."""
    common = [size for size in (2, 3) if all((name, size) in _ATTRIBUTES for name in names)]
    if not common:
        raise ValueError(f"{' and '.join(names)} do not lie in the same number of dimensions")
    return common


def shape_of(result: Fit) -> str:
    """Return the name of a fit's shape."""
    return type(result).__name__.removesuffix("Fit").lower()


def describe(result: Fit, counted: str = "n_outliers") -> Row:
    """Return the attributes of a fit, with angles in degrees, and the `counted` points."""
    row = {
        name: degrees(getattr(result, name)) if is_angle else getattr(result, name)
        for name, _, is_angle in _ATTRIBUTES[shape_of(result), result.points.shape[1]]
    }
    present, inliers = (
        int(np.count_nonzero(mask)) for mask in (np.isfinite(result.residuals), result.inliers)
    )
    row |= {"scale": result.scale, "rms": result.rms, "n_points": present}
    row[counted] = inliers if counted == "n_inliers" else present - inliers
    row["converged"] = result.converged
    if missing := len(result.points) - present:
        row["n_missing"] = missing
    return row
