"""``leastwise teach``: a recipe from images of good parts."""

from collections.abc import Sequence
from pathlib import Path

import click

from leastwise._jobs import with_progress
from leastwise.cli.options import INPUT_FILE, OUTPUT_FILE
from leastwise.cli.output import Failure, print_table, protect_inputs
from leastwise.cli.pictures import picture
from leastwise.cli.sources import list_images
from leastwise.inspection import Camera, Recipe, read_image


@click.command()
@click.argument("images", metavar="GOOD...", nargs=-1, required=True)
@click.option("--output", type=OUTPUT_FILE, required=True, help="The recipe to write.")
@click.option("--pixel-size", type=float, help="In --unit.")
@click.option("--unit", help="Of lengths, such as mm.")
@click.option("--camera", type=INPUT_FILE, help="From `calibrate grid`, in place of a pixel size.")
@click.option("--drawing", type=INPUT_FILE, help="A DXF file to judge the outline against.")
@click.option("--drawing-part", type=int, help="Which of the drawing's parts, from 1.")
@click.option("--drawing-layer", help="The layer that holds the part.")
@click.option("--drawing-unit", help="The drawing's unit, if it names none.")
@click.option(
    "--region",
    type=float,
    nargs=4,
    metavar="LEFT TOP RIGHT BOTTOM",
    help="Where the part lies, in px, if the image shows other things too.",
)
@click.option("--force", is_flag=True, help="Replace a recipe that exists.")
def teach(
    images: Sequence[str],
    output: Path,
    pixel_size: float | None,
    unit: str | None,
    camera: Path | None,
    region: tuple[float, float, float, float] | None,
    force: bool,
    **drawing: Path | int | str | None,
) -> None:
    """Write a recipe from the first image of a GOOD part, with a picture that names its features.

    Further images widen the outline's limits to what good parts show.
    """
    from leastwise import plot

    if output.exists() and not force:
        raise Failure(f"{output} exists, and may hold your tolerances: replace it with --force")
    if pixel_size is not None and unit is None:
        raise Failure("--pixel-size needs --unit")
    images = list_images(images)
    key = output.with_name(f"{output.stem}.features.png")
    protect_inputs([output, key], [*map(Path, images), *filter(None, [camera])])
    outline = {
        name: str(value) if isinstance(value, Path) else value
        for name, value in drawing.items()
        if value is not None
    }
    master = read_image(images[0])
    others = map(read_image, with_progress(images[1:], total=len(images) - 1, unit="image"))
    lens = Camera.load(camera) if camera else None
    recipe = Recipe.teach(master, others, unit or "px", pixel_size, lens, region, outline=outline)
    recipe.save(output)
    with picture(key, (11, 11 * min(1.5, master.shape[0] / master.shape[1]))) as figure:
        plot.overlay(recipe.run(master), master, figure.add_subplot()).set_title("")

    if recipe.checks:
        nominal = f"nominal ({recipe.unit})"
        print_table([{"check": name, nominal: c.nominal} for name, c in recipe.checks.items()])
    limits = ", ".join(f"{kind} {limit:.3g}" for kind, limit in recipe.flaw_limits.items())
    click.echo(
        f"\nWrote {output}, with {len(recipe.features)} features that {key} names."
        f"\nFlaws fail a part from: {limits} {recipe.unit}. Sizes fail once they have a tolerance."
        f"\n  leastwise measure {output} IMAGES"
    )
