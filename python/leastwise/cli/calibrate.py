"""``leastwise calibrate``: a camera from a grid, or a recipe's scale from master parts."""

from pathlib import Path

import click
import numpy as np

from leastwise import FitError
from leastwise._jobs import with_progress
from leastwise.cli.options import INPUT_FILE, OUTPUT_FILE, json_option, plot_option, table_options
from leastwise.cli.output import Failure, print_table, protect_inputs
from leastwise.cli.pictures import picture
from leastwise.inspection import Camera, Recipe, _calibration, read_image
from leastwise.io._numerals import looks_numeric
from leastwise.io.results import to_json
from leastwise.io.tables import Source, read_table

# The calibrated share of a frame is counted at this many places each way.
_SAMPLES = 200


@click.group()
def calibrate() -> None:
    """Turn pixels into lengths."""


@calibrate.command()
@click.argument("image", type=INPUT_FILE)
@click.option("--pitch", type=float, required=True, help="A square's side, or the dots' spacing.")
@click.option("--unit", default="mm", show_default=True, help="Of the pitch and of all lengths.")
@click.option("--height", type=float, default=0.0, help="Of the measured face above the grid.")
@click.option("--distance", type=float, help="From the lens to the grid's plane, for --height.")
@click.option("--output", type=OUTPUT_FILE, required=True, help="The camera file to write (TOML).")
@json_option
@plot_option
def grid(
    image: Path,
    pitch: float,
    unit: str,
    height: float,
    distance: float | None,
    output: Path,
    as_json: bool,
    plot: Path | None,
) -> None:
    """Find the lens, tilt and scale from one image of a chessboard or a grid of dots.

    Lay the grid flat where the parts will lie. It may overfill the frame, and is best if it does.
    """
    protect_inputs([output, plot], [image])
    pixels = read_image(image)
    try:
        camera = Camera.from_grid(pixels, pitch, unit, height=height, distance=distance)
    except FitError as error:
        raise Failure(f"{image}: {error}") from None
    camera.save(output)

    assert camera.marks is not None
    misses = np.hypot(*camera.marks.residuals[camera.marks.inliers].T)
    places = np.meshgrid(*(np.linspace(0, side - 1, _SAMPLES) for side in camera.size_px))
    summary = {
        "pixel_size": camera.pixel_size,
        "unit": camera.unit,
        "marks": len(misses),
        "left_out": len(camera.marks.points) - len(misses),
        "rms_px": round(camera.rms_px, 4),
        "worst_px": round(misses.max(), 4),
        "percent_of_frame": round(100 * camera.covers(np.stack(places, axis=-1)).mean(), 1),
    }
    if as_json:
        click.echo(to_json(summary))
    else:
        print_table([summary])
    if plot:
        from leastwise.plot import camera_residuals

        with picture(plot, (8, 7)) as figure:
            camera_residuals(camera, pixels, figure.add_subplot())


@calibrate.command()
@click.argument("recipe_file", metavar="RECIPE", type=INPUT_FILE)
@click.argument("known", type=INPUT_FILE)
@click.option("--output", type=OUTPUT_FILE, required=True, help="The recipe to write (TOML).")
@table_options
@json_option
def parts(
    recipe_file: Path,
    known: Path,
    output: Path,
    encoding: str | None,
    sheet: str | None,
    as_json: bool,
) -> None:
    """Fit a recipe's pixel size and edge offset to master parts of known size.

    KNOWN is a table with a row for each master: a column `path` with its image, relative to the
    table, and a column for each check whose true value is known. Cells may be empty.
    """
    recipe = Recipe.load(recipe_file)
    if recipe.unit == "px":
        raise Failure(f"{recipe_file} is in px: give it a unit and a rough pixel_size first")
    rows = _read_known(Source(known, encoding, sheet), recipe)
    images = [known.parent / name for name, _ in rows]
    protect_inputs([output], [recipe_file, known, *recipe.files, *images])
    masters = (
        _calibration.Master(name, read_image(image), values)
        for image, (name, values) in zip(images, rows, strict=True)
    )
    calibrated, residuals = _calibration.calibrate(
        recipe, with_progress(masters, total=len(rows), unit="master")
    )
    calibrated.save(output)

    table = [{**row._asdict(), "residual": row.measured - row.known} for row in residuals]
    rms = float(np.sqrt(np.mean([row["residual"] ** 2 for row in table])))
    summary = {
        "pixel_size": calibrated.pixel_size,
        "unit": calibrated.unit,
        "edge_offset_px": calibrated.edge_offset_px,
        "rms": rms,
    }
    if as_json:
        click.echo(to_json({**summary, "residuals": table}))
        return
    # A thousandth of a pixel is past all meaning.
    digits = 3 - int(np.floor(np.log10(calibrated.pixel_size)))
    print_table(
        [
            row | {key: round(row[key], digits) + 0 for key in ("measured", "residual")}
            for row in table
        ]
    )
    click.echo()
    print_table([summary | {"rms": round(rms, digits)}])
    if calibrated.edge_offset_px == recipe.edge_offset_px:
        click.echo("The edge offset is unchanged: it takes both an outer and an inner size.")


def _read_known(source: Source, recipe: Recipe) -> list[tuple[str, dict[str, float]]]:
    """Return each master's image and known values."""
    path, table = source.path, read_table(source, names=["path"], has_header=True)
    sizes = [name for name, check in recipe.checks.items() if check.calibrates]
    # Whole names only: a column "bore (inch)" must not pass for one in the recipe's unit.
    spelt = {name.casefold(): name for name in [*sizes, "path"]}
    header = [
        name if name in sizes else spelt.get(name.casefold(), name) for name in table.header or ()
    ]
    # A column of notes is passed over, but one with a number in it may be a misspelt check.
    columns = zip(header, table.columns, strict=False)
    checks = [
        name
        for name, cells in columns
        if name in sizes or (name and any(map(looks_numeric, cells)))
    ]
    if (
        header.count("path") != 1
        or not checks
        or sorted(checks) != sorted(set(checks) & set(sizes))
    ):
        raise Failure(
            f"{path} must have the column 'path' and some of {sizes}, each once, but has "
            f"{', '.join(map(table.quoted, header))}"
        )
    values = table.numbers(list(map(header.index, checks)), lambda cell: cell or "nan")
    rows, images = [], header.index("path")
    for row, name in enumerate(table.labels(images)):
        if not (path.parent / name).is_file():
            raise Failure(f"{table.place(row, images)}: there is no file {name!r} beside the table")
        rows.append(
            (name, {c: v for c, v in zip(checks, values[row].tolist(), strict=True) if v == v})
        )
    return rows
