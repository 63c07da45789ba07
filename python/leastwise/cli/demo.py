"""``leastwise demo``: a small batch of rendered parts, measured end to end."""

from importlib.resources import files
from itertools import count
from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from leastwise._jobs import with_progress
from leastwise._types import FloatArray
from leastwise.cli.measure import present
from leastwise.inspection import Recipe

_IMAGES = 16
_FAULTS = {
    3: "burr",
    7: "oversize bore",
    11: "chip",
    14: "missing hole",
    15: "crack where no feature is",
    16: "chip on one of three parts",
}
_TRAY = (-440 - 170j, 30 + 200j, 450 - 150j)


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
    Image.fromarray(_photograph(random, _bracket(_pixels(800, 600), random, vary=0), vary=0)).save(
        folder / "master.png"
    )
    paths = [str(folder / "images" / f"part_{number:02}.png") for number in range(1, _IMAGES + 1)]
    for number, path in enumerate(with_progress(paths, total=_IMAGES, unit="image"), 1):
        Image.fromarray(_photograph(random, _scene(random, number))).save(path, compress_level=1)

    loaded, page = Recipe.load(recipe), folder / "report.html"
    present(loaded, loaded.run_files(paths), paths, output=folder / "results.csv", page=page)
    planted = ", ".join(f"{fault} ({number})" for number, fault in _FAULTS.items())
    click.echo(f"\nThe faults that were drawn: {planted}.\nOpen {page}, or measure again with:")
    click.echo(f"  leastwise measure {recipe} {folder / 'images'} --report {page}")


def _unused(folder: Path) -> Path:
    """Find a folder that holds nothing: an earlier demo may have become a real recipe."""
    choices = (folder if n == 1 else Path(f"{folder.resolve()}-{n}") for n in count(1))
    return next(path for path in choices if not path.exists() or not any(path.iterdir()))


def _scene(random: np.random.Generator, number: int) -> FloatArray:
    """Return each pixel's distance outside the metal: of one bracket, or of three in the last."""

    def turn() -> complex:
        return complex(np.exp(2j * np.pi * random.random()))

    if number == _IMAGES:
        faults, pixels = (None, "chip", None), _pixels(1400, 900)
        parts = zip(_TRAY, faults, strict=True)
        return np.asarray(
            np.min([_bracket((pixels - at) * turn(), random, f) for at, f in parts], 0)
        )
    shift = complex(random.uniform(-140, 140), random.uniform(-60, 60))
    return _bracket((_pixels(800, 600) - shift) * turn(), random, _FAULTS.get(number))


def _pixels(width: int, height: int) -> NDArray[np.complex128]:
    rows, columns = np.ogrid[-height // 2 : height // 2, -width // 2 : width // 2]
    return np.asarray(columns + 1j * rows, np.complex128)


def _bracket(
    at: NDArray[np.complex128], random: np.random.Generator, fault: str | None = None, vary: int = 1
) -> FloatArray:
    x, y = at.real, at.imag
    plate = np.maximum.reduce([abs(x) - 180, abs(y) - 110, (x - y - 190) / np.sqrt(2)])
    bore = 60 + vary * random.normal(0, 0.06) + (fault == "oversize bore") - abs(at + 90)
    pin_hole = 24 - abs(at - (110 + 40j) - vary * random.normal(0, 0.15))
    outside: FloatArray = np.maximum(plate, bore)
    if fault != "missing hole":
        outside = np.maximum(outside, pin_hole)
    if fault == "burr":
        outside = np.minimum(outside, abs(at + 90 - 66j) - 10)
    if fault == "chip":
        outside = np.maximum(outside, 22 - abs(at - (20 + 112j)))
    if fault == "crack where no feature is":
        outside = np.maximum(outside, np.minimum(1 - abs(x + 20 + (y + 110) / 3), -85 - y))
    return outside


def _photograph(
    random: np.random.Generator, outside: FloatArray, vary: int = 1
) -> NDArray[np.uint8]:
    """Light it from behind, more or less brightly."""
    grey = (125 + 95 * np.tanh(0.85 * outside)) * (1 - vary * random.uniform(0, 0.4))
    return np.asarray(random.normal(grey, 1.5).round(), np.uint8)
