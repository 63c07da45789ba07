"""``leastwise fit``: shapes from a file of points."""

from collections.abc import Sequence
from pathlib import Path
from typing import get_args

import click
import numpy as np

from leastwise import geometry
from leastwise.cli import _points
from leastwise.cli.options import INPUT_FILE, json_option, output_option, plot_option, table_options
from leastwise.cli.output import Failure, flatten, print_table, protect_inputs
from leastwise.cli.pictures import picture
from leastwise.io.points import read_points
from leastwise.io.results import Row, to_json, write_csv
from leastwise.io.tables import Source

_MAX_PLOTTED = 24


@click.command()
@click.argument("shape", type=click.Choice(_points.SHAPES))
@click.argument("points", type=INPUT_FILE)
@click.option("--group", metavar="COLUMN", help="Fit once for each value in this column.")
@click.option(
    "--loss", type=click.Choice(get_args(geometry.Loss)), default="tukey", show_default=True
)
@click.option("--min-scale", type=float, help="Count departures up to about this as real form.")
@click.option("--radius", type=float, help="Hold a circle, sphere or cylinder at this radius.")
@_points.columns_option
@_points.missing_option
@table_options
@json_option
@output_option
@plot_option
def fit(
    shape: str,
    points: Path,
    group: str | None,
    loss: geometry.Loss,
    min_scale: float | None,
    radius: float | None,
    columns: list[str] | None,
    missing: tuple[str, ...],
    encoding: str | None,
    sheet: str | None,
    as_json: bool,
    output: Path | None,
    plot: Path | None,
) -> None:
    """Fit a shape to the points in a table or a scan.

    The file is CSV, text, xlsx, NPY, PLY, PCD, LAS or LAZ. Of a table, the columns named x, y and z
    are used, or with no header the only columns of numbers. Angles are printed in degrees.
    """
    protect_inputs([output, plot], [points])
    if radius is not None and shape not in ("circle", "sphere", "cylinder"):
        raise Failure(f"--radius is for a circle, sphere or cylinder, and not for the {shape}")
    sets = read_points(
        Source(points, encoding, sheet),
        dimensions=_points.dimensions_of([shape]),
        group=group,
        columns=columns,
        missing=missing,
        flattens=shape == "circle",
        is_curved=shape not in ("line", "plane"),
    )
    known = {} if radius is None else {"radius": radius}
    fit_all = getattr(geometry, f"fit_{shape}s")
    fits = fit_all(list(sets.values()), loss=loss, min_scale=min_scale, nan_policy="omit", **known)
    errors = fits.errors
    if group is None and errors:
        raise Failure(f"{points}: {errors[0]}")

    rows: Sequence[Row] = [
        {"error": errors[index]} if index in errors else _points.describe(fits[index])
        for index in range(len(sets))
    ]
    flat: Sequence[Row] = [flatten(row, _points.PARTS) for row in rows]
    if group is not None:
        # A column called "radius" may well be what the points are grouped by.
        key = "group" if any(group in row for row in (*rows, *flat, ["error"])) else group
        rows, flat = (
            [{key: name, **row} for name, row in zip(sets, table, strict=True)]
            for table in (rows, flat)
        )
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


def _draw(path: Path, results: dict[str, geometry.Fit], total: int) -> None:
    from leastwise import plot
    from leastwise.plot._canvas import literal

    if total == 1 and (only := next(iter(results.values()), None)):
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
