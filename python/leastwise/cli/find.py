"""``leastwise find``: the shapes in a scene."""

from pathlib import Path

import click

from leastwise import geometry
from leastwise.cli import _points
from leastwise.cli.options import INPUT_FILE, json_option, output_option, plot_option, table_options
from leastwise.cli.output import Failure, flatten, print_table, protect_inputs
from leastwise.cli.pictures import picture
from leastwise.io.points import read_points
from leastwise.io.results import to_json, write_csv
from leastwise.io.tables import Source


@click.command(epilog=f"SHAPE is one or several of {', '.join(_points.SHAPES)}: plane,cylinder.")
@click.argument("shape")
@click.argument("points", type=INPUT_FILE)
@click.option("--count", type=click.IntRange(min=1), default=1, help="The most shapes to find.")
@click.option("--radius", type=float, help="The known radius of a circle, sphere or cylinder.")
@click.option("--radius-range", type=(float, float), metavar="LOW HIGH", help="Limits on a radius.")
@_points.columns_option
@_points.missing_option
@table_options
@json_option
@output_option
@plot_option
def find(
    shape: str,
    points: Path,
    count: int,
    radius: float | None,
    radius_range: tuple[float, float] | None,
    columns: list[str] | None,
    missing: tuple[str, ...],
    encoding: str | None,
    sheet: str | None,
    as_json: bool,
    output: Path | None,
    plot: Path | None,
) -> None:
    """Find shapes that are a minority of the points.

    The file is read as by `leastwise fit`. The best supported shape comes first, and angles are
    printed in degrees. Exits with 2 if there is none.
    """
    protect_inputs([output, plot], [points])
    names = [click.Choice(_points.SHAPES)(name.strip()) for name in shape.split(",")]
    if radius is not None and radius_range:
        raise Failure("give --radius or --radius-range, not both")
    (cloud,) = read_points(
        Source(points, encoding, sheet),
        dimensions=_points.dimensions_of(names),
        columns=columns,
        missing=missing,
        flattens="circle" in names,
    ).values()
    fits = geometry.find_shapes(
        cloud, names, count, radius=radius_range or radius, nan_policy="omit"
    )

    rows = [{"shape": _points.shape_of(fit), **_points.describe(fit, "n_inliers")} for fit in fits]
    flat = [flatten(row, _points.PARTS) for row in rows]
    if as_json:
        click.echo(to_json(rows))
    if not fits:
        raise Failure(f"{points}: no {' or '.join(names)} stands clear of the other points")
    if not as_json:
        print_table(flat)
    if output:
        write_csv(output, flat)
    if plot:
        _draw(plot, points.name, fits)


def _draw(path: Path, title: str, fits: list[geometry.Fit]) -> None:
    from leastwise import plot
    from leastwise.plot._canvas import literal

    with picture(path, (8, 6)) as figure:
        plot.shapes(fits, figure.add_subplot()).set_title(literal(title))
