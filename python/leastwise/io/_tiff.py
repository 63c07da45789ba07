"""TIFF, by tifffile. Rust's decoder lacks palettes, fax codes and depths of 10 to 14 bits."""

import io
import logging
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from leastwise._core.files import MAX_PIXELS

_ALPHA = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
_JPEG = (COMPRESSION.JPEG, COMPRESSION.OJPEG)

# What matters is raised. Its remarks on cameras' odd tags would fill a line's standard error.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def decode_tiff(file: bytes) -> tuple[NDArray[Any], int]:
    """Return grey or RGB, with any alpha, as (rows, columns, channels); and the orientation."""
    try:
        with tifffile.TiffFile(io.BytesIO(file)) as tiff:
            page = _only_page(tiff)
            ends = np.add(page.dataoffsets, page.databytecounts)
            if not all(page.databytecounts) or ends.max() > len(file):
                raise ValueError("it is truncated")
            stored = page.asarray(squeeze=False, maxworkers=1)[:, 0]
            pixels = stored[0] if len(stored) == 1 else np.moveaxis(stored[..., 0], 0, -1)
            return _as_shown(pixels, page), page.tags.valueof("Orientation", 1)
    except (ValueError, MemoryError):
        raise
    except Exception as error:  # On a damaged file, the parser and its codecs raise any type.
        raise ValueError(f"it is damaged or truncated: {error}") from None


def _only_page(tiff: Any) -> Any:
    pages = [page.aspage() for page in tiff.pages]
    full = [page for page in pages if not (page.is_reduced or page.is_mask)]
    if not full:
        raise ValueError("it holds no image, or only a thumbnail")
    page = max(full, key=lambda page: page.imagewidth * page.imagelength)
    # Not every camera marks its thumbnail. One that is unmarked must be a small copy of the page.
    others = [other for other in full if other is not page and not _may_preview(other, page)]
    # ImageJ and others write a long stack with a single directory.
    is_stack = page.imagedepth > 1 or any(one.size > page.size for one in tiff.series)
    # By default, tifffile tags a stack of three or four frames as planes of colour.
    is_stack |= page.is_shaped and page.shaped[0] > 1
    if others or is_stack:
        raise ValueError("it has several pages: save each as a file")
    if (pixels := page.imagewidth * page.imagelength) > MAX_PIXELS:
        raise ValueError(f"the number of pixels is {pixels}, above the limit of {MAX_PIXELS}")
    return page


def _may_preview(small: Any, page: Any) -> bool:
    share = small.imagewidth / page.imagewidth
    return bool(share <= 0.5 and abs(small.imagelength - share * page.imagelength) <= 2)


def _as_shown(pixels: NDArray[Any], page: Any) -> NDArray[Any]:
    kind, count = page.photometric, pixels.shape[2] - len(page.extrasamples)
    if pixels.dtype == np.float16:
        pixels = pixels.astype(np.float32)
    elif page.bitspersample in (1, 2, 4) and kind != PHOTOMETRIC.PALETTE:
        pixels = pixels.astype(np.uint8) * np.uint8(255 // (2**page.bitspersample - 1))
    colour = pixels[..., :count]

    if kind == PHOTOMETRIC.PALETTE:
        table = page.colormap.T
        # Some writers fill only the lower byte of each entry.
        table = table >> 8 if table.max() > 255 else table
        colour = table.astype(np.uint8)[colour[..., 0].astype(np.intp)]
    elif kind == PHOTOMETRIC.SEPARATED and count == 4:
        light = _inverted(colour, page)
        colour = light[..., :3] * (light[..., 3:] / _inverted(np.zeros(1, light.dtype), page))
        colour = (colour if light.dtype.kind == "f" else colour.round()).astype(light.dtype)
    elif kind == PHOTOMETRIC.CIELAB or (
        kind == PHOTOMETRIC.YCBCR and page.compression not in _JPEG
    ):
        colour = colour[..., :1]
    elif kind not in (PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR):
        if kind not in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE):
            raise ValueError(
                f"its colours are {getattr(kind, 'name', kind)}: save it as grey or RGB"
            )
        if count > 1 or any(extra not in _ALPHA for extra in page.extrasamples):
            raise ValueError("it has several pages, as its channels: save each as a file")
        colour = _inverted(colour, page) if kind == PHOTOMETRIC.MINISWHITE else colour
    has_alpha = any(extra in _ALPHA for extra in page.extrasamples[:1])
    return np.dstack([colour, pixels[..., count]]) if has_alpha else colour


def _inverted(samples: NDArray[Any], page: Any) -> NDArray[Any]:
    if samples.dtype.kind == "f":
        return np.asarray(1 - samples)
    if samples.dtype.kind == "u" and page.bitspersample > 8:
        return np.asarray(samples.dtype.type(2**page.bitspersample - 1) - samples)
    return ~samples
