"""``leastwise demo``: a small batch of rendered parts, measured end to end."""

from importlib.resources import files
from itertools import count
from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from leastwise._jobs import with_progress
from leastwise.cli.measure import present
from leastwise.inspection import Recipe

_PARTS = 16
_FAULTS = {3: "burr", 7: "oversize bore", 11: "chip", 14: "missing hole"}


@click.command()
@click.argument("folder", type=click.Path(path_type=Path), default="leastwise-demo")
def demo(folder: Path) -> None:
    """Render a batch of brackets, some faulty, and measure them.

    The images, the recipe and the report stay in a new FOLDER, as a template for your own parts.
    """
    folder = _unused(folder)
    (folder / "images").mkdir(parents=True)
    recipe = folder / "bracket.toml"
    recipe.write_bytes(files("leastwise.cli").joinpath("demo.toml").read_bytes())

    random = np.random.default_rng(0)
    Image.fromarray(_photograph(random, is_master=True)).save(folder / "master.png")
    paths = [str(folder / "images" / f"part_{number:02}.png") for number in range(1, _PARTS + 1)]
    for number, path in enumerate(with_progress(paths, total=_PARTS, unit="image"), 1):
        Image.fromarray(_photograph(random, _FAULTS.get(number))).save(path, compress_level=1)

    loaded, page = Recipe.load(recipe), folder / "report.html"
    present(loaded, loaded.run_files(paths), paths, output=folder / "results.csv", page=page)
    planted = ", ".join(f"{fault} ({number})" for number, fault in _FAULTS.items())
    click.echo(f"\nThe faults that were drawn: {planted}.\nOpen {page}, or measure again with:")
    click.echo(f"  leastwise measure {recipe} {folder / 'images'} --report {page}")


def _unused(folder: Path) -> Path:
    """Find a folder that holds nothing: an earlier demo may have become a real recipe."""
    choices = (folder if n == 1 else Path(f"{folder.resolve()}-{n}") for n in count(1))
    return next(path for path in choices if not path.exists() or not any(path.iterdir()))


def _photograph(
    random: np.random.Generator, fault: str | None = None, *, is_master: bool = False
) -> NDArray[np.uint8]:
    """Render a backlit bracket, anywhere near the middle of the frame and at any angle."""
    vary = 0.0 if is_master else 1.0
    rows, columns = np.ogrid[-300:300, -400:400]
    shift = vary * complex(random.uniform(-140, 140), random.uniform(-60, 60))
    at = (columns + 1j * rows - shift) * np.exp(1j * vary * random.uniform(0, 2 * np.pi))
    x, y = at.real, at.imag

    # The distance outside the metal, in px.
    plate = np.maximum.reduce([abs(x) - 180, abs(y) - 110, (x - y - 190) / np.sqrt(2)])
    bore = 60 + vary * random.normal(0, 0.06) + (fault == "oversize bore") - abs(at + 90)
    pin_hole = 24 - abs(at - (110 + 40j) - vary * random.normal(0, 0.15))
    outside = np.maximum(plate, bore)
    if fault != "missing hole":
        outside = np.maximum(outside, pin_hole)
    if fault == "burr":
        outside = np.minimum(outside, abs(at + 90 - 66j) - 10)
    if fault == "chip":
        outside = np.maximum(outside, 22 - abs(at - (20 + 112j)))

    grey = (125 + 95 * np.tanh(0.85 * outside)) * (1 - vary * random.uniform(0, 0.4))
    return np.asarray(random.normal(grey, 1.5).round(), np.uint8)
