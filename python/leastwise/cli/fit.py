"""``leastwise fit``: shapes from a file of points."""

from math import degrees
from pathlib import Path
from typing import Any, get_args

import click
import numpy as np

from leastwise import geometry
from leastwise.cli.options import INPUT_FILE, json_option, output_option, plot_option
from leastwise.cli.output import Failure, flatten, picture, print_table, protect_inputs, write_csv
from leastwise.io.points import read_points
from leastwise.io.results import Row, to_json

# How each shape is fitted, the dimensions it may have, and the attributes that describe it.
_SHAPES: dict[str, tuple[Any, tuple[int, ...], tuple[str, ...]]] = {
    "line": (geometry.fit_lines, (2, 3), ("point", "direction", "angle")),
    "circle": (geometry.fit_circles, (2,), ("center", "radius", "diameter")),
    "ellipse": (geometry.fit_ellipses, (2,), ("center", "semi_axes", "angle")),
    "plane": (geometry.fit_planes, (3,), ("point", "normal")),
    "sphere": (geometry.fit_spheres, (3,), ("center", "radius", "diameter")),
}
_MAX_PLOTTED = 24


@click.command()
@click.argument("shape", type=click.Choice(list(_SHAPES)))
@click.argument("points", type=INPUT_FILE)
@click.option("--group", metavar="COLUMN", help="Fit once for each value in this column.")
@click.option(
    "--loss", type=click.Choice(get_args(geometry.Loss)), default="tukey", show_default=True
)
@click.option("--min-scale", type=float, help="Count departures up to about this as real form.")
@json_option
@output_option
@plot_option
def fit(
    shape: str,
    points: Path,
    group: str | None,
    loss: geometry.Loss,
    min_scale: float | None,
    as_json: bool,
    output: Path | None,
    plot: Path | None,
) -> None:
    """Fit a shape to the points in a CSV, text or xlsx file.

    The columns named x, y and z are used, or else the only columns of numbers. Angles are printed
    in degrees.
    """
    protect_inputs([output, plot], [points])
    fit_all, dimensions, attributes = _SHAPES[shape]
    sets = read_points(points, dimensions=dimensions, group=group)
    fits = fit_all(list(sets.values()), loss=loss, min_scale=min_scale)
    errors = fits.errors
    if group is None and errors:
        raise Failure(f"{points}: {errors[0]}")

    rows = []
    for index, name in enumerate(sets):
        found = {"error": errors[index]} if index in errors else _describe(fits[index], attributes)
        # A column called "radius" may well be what the points are grouped by.
        key = "group" if group in (*attributes, "scale", "rms", "error") else group
        rows.append({key: name, **found} if key else found)
    flat = [flatten(row, {"semi_axes": ("major", "minor")}) for row in rows]
    if as_json:
        click.echo(to_json(rows if group else rows[0]))
    else:
        print_table(flat)
    if output:
        write_csv(output, flat)
    if plot:
        names = list(sets)
        fitted = np.flatnonzero(fits.ok)[:_MAX_PLOTTED]
        _draw(
            plot,
            {f"{group} {names[i]}" if group else points.name: fits[i] for i in fitted},
            len(fits),
        )
    if errors:
        raise Failure(f"{len(errors)} of {len(fits)} groups could not be fitted")


def _describe(result: geometry.Fit, attributes: tuple[str, ...]) -> Row:
    row = {name: getattr(result, name) for name in attributes if hasattr(result, name)}
    if "angle" in row:
        row["angle"] = degrees(row["angle"])
    inliers = result.inliers
    counts = {"n_points": len(inliers), "n_outliers": len(inliers) - np.count_nonzero(inliers)}
    return {
        **row,
        "scale": result.scale,
        "rms": result.rms,
        **counts,
        "converged": result.converged,
    }


def _draw(path: Path, results: dict[str, geometry.Fit], total: int) -> None:
    from leastwise import plot
    from leastwise.plot._canvas import literal

    if total == 1 and (only := next(iter(results.values()), None)) and only.points.shape[1] == 2:
        with picture(path, (11, 4.5)) as figure:
            figure.suptitle(literal(*results))
            plot.fit(only, figure.add_subplot(1, 2, 1))
            plot.residuals(only, figure.add_subplot(1, 2, 2))
        return
    columns = max(1, min(3, len(results)))
    rows = max(1, -(-len(results) // columns))
    with picture(path, (1 + 4.2 * columns, 1 + 2.2 * rows)) as figure:
        if len(results) < total:
            figure.suptitle(f"{len(results)} of {total} groups")
        for place, (title, result) in enumerate(results.items(), 1):
            plot.residuals(result, figure.add_subplot(rows, columns, place)).set_title(
                literal(title)
            )
