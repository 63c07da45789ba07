"""The pictures that commands save, or put into a page."""

import base64
import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from leastwise.io.replacing import replace_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# A photograph keeps this many pixels for each of the picture's, so that its edges stay sharp.
_OVERSAMPLING = 1.5


@contextmanager
def picture(path: Path, size: tuple[float, float] = (7.0, 5.0)) -> Iterator["Figure"]:
    """Give a figure of `size` inches that needs no display, and save it to `path` afterwards."""
    with _figure(figsize=size, dpi=130, layout="constrained") as figure:
        yield figure
        replace_file(path, _encoded(figure, path.suffix[1:].lower()))


def embedded(draw: Callable[["Figure"], object], kind: str, **options: Any) -> str:
    """Draw on a figure of these `options`, and return it as a data address."""
    with _figure(**options) as figure:
        draw(figure)
        return f"data:image/{kind};base64,{base64.b64encode(_encoded(figure, kind)).decode()}"


@contextmanager
def _figure(**options: Any) -> Iterator["Figure"]:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    # Users' names are text, whatever a matplotlibrc says of LaTeX.
    with rc_context({"text.usetex": False}):
        yield Figure(**options)


def _encoded(figure: "Figure", kind: str) -> bytes:
    from leastwise.plot._fonts import with_fonts

    _shrink_photographs(figure)
    file, metadata = io.BytesIO(), {"Software": None} if kind == "png" else None
    with warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", "Glyph")
        with_fonts(figure).savefig(file, format=kind, metadata=metadata)
    lacks_font = "no installed font has all the characters of the names, so some show as boxes"
    notes = (str(warning.message) for warning in caught)
    for note in dict.fromkeys(lacks_font if note.startswith("Glyph") else note for note in notes):
        warnings.warn(note, stacklevel=1)
    return file.getvalue()


def _shrink_photographs(figure: "Figure") -> None:
    """Average blocks of pixels, since Matplotlib takes 48 bytes for each one that it is given."""
    for image in (image for ax in figure.axes for image in ax.images):
        pixels = np.asarray(image.get_array())
        block = int(max(pixels.shape) / (_OVERSAMPLING * max(figure.bbox.size)))
        if 1 < block <= min(pixels.shape) and pixels.ndim == 2:
            rows, columns = (side // block for side in pixels.shape)
            left, right, bottom, top = image.get_extent()
            right = left + (right - left) * columns * block / pixels.shape[1]
            bottom = top + (bottom - top) * rows * block / pixels.shape[0]
            blocks = pixels[: rows * block, : columns * block].reshape(rows, block, columns, block)
            image.set_data(blocks.mean(axis=(1, 3), dtype=np.float32))
            image.set_extent((left, right, bottom, top))
