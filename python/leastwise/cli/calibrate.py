"""``leastwise calibrate``: a camera from a grid, or a recipe's scale from master parts."""

from pathlib import Path

import click
import numpy as np

from leastwise import FitError
from leastwise.cli.options import INPUT_FILE, OUTPUT_FILE, json_option, plot_option
from leastwise.cli.output import Failure, picture, print_table, protect_inputs
from leastwise.inspection import Camera, read_image
from leastwise.io.results import to_json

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
