"""Image files, as grey arrays at their full depth."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from leastwise._types import FilePath

if TYPE_CHECKING:
    from PIL.ImageFile import ImageFile

SUFFIXES = (".png", ".tif", ".tiff", ".bmp", ".jpg", ".jpeg", ".jfif")

_FORMATS = ("PNG", "TIFF", "BMP", "JPEG")
_GREY_MODES = ("L", "I;16", "I;16L", "I;16B", "I", "F")
_BITS_PER_SAMPLE, _PHOTOMETRIC, _SAMPLE_FORMAT = 258, 262, 339  # TIFF tags.
_UNSIGNED, _SIGNED = (1,), (2,)


def read_image(path: FilePath) -> NDArray[Any]:
    """Read a PNG, TIFF, BMP or JPEG file as a grey image.

    Sixteen-bit and float grey keep their depth, and colour becomes its luminance. The image is
    turned as its orientation tag says, so that coordinates agree with a viewer's.

    Parameters
    ----------
    path : path-like

    Returns
    -------
    ndarray of shape (rows, columns)

    Raises
    ------
    ValueError
        If the file is damaged, has over 178 million pixels or several pages, or has 16-bit colour.

    Examples
    --------
    >>> import tempfile
    >>> from PIL import Image
    >>> from leastwise.inspection import read_image
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     Image.new("RGB", (3, 2), "white").save(f"{folder}/white.png")
    ...     read_image(f"{folder}/white.png")
    array([[255, 255, 255],
           [255, 255, 255]], dtype=uint8)
    """
    from PIL import Image, ImageOps, UnidentifiedImageError

    if Path(path).is_dir():
        raise ValueError(f"{path} is a folder, not an image")
    with Path(path).open("rb") as file:
        try:
            image = Image.open(file, formats=_FORMATS)
            _require_one_whole_frame(image)
            tags = dict(getattr(image, "tag_v2", {}))
            ImageOps.exif_transpose(image, in_place=True)
            return _as_tagged(_grey_pixels(image), tags)
        except UnidentifiedImageError:
            raise ValueError(
                f"{path} is not a PNG, TIFF, BMP or JPEG image of a known depth"
            ) from None
        except Exception as error:  # On a damaged file, Pillow's decoders raise almost any type.
            raise ValueError(f"{path} cannot be read: {error}") from error


def _require_one_whole_frame(image: "ImageFile") -> None:
    is_deep = any(";16B" in str(tile[3]) for tile in image.tile) if image.format == "PNG" else False
    is_deep |= 16 in getattr(image, "tag_v2", {}).get(_BITS_PER_SAMPLE, ())
    if is_deep and image.mode not in _GREY_MODES:
        raise ValueError("its 16-bit colour would be cut to 8 bits: save it as 16-bit grey")
    if image.format == "TIFF" and getattr(image, "is_animated", False):
        size = image.size
        image.seek(1)
        if image.size == size:  # A smaller page is only a thumbnail.
            raise ValueError("it has several pages: save each as a file")
        image.seek(0)


def _grey_pixels(image: "ImageFile") -> NDArray[Any]:
    pixels = np.asarray(image if image.mode in _GREY_MODES else image.convert("L"))
    return pixels.astype(pixels.dtype.newbyteorder("="))


def _as_tagged(pixels: NDArray[Any], tags: dict[int, Any]) -> NDArray[Any]:
    """Apply the TIFF tags that Pillow passes over."""
    signedness = tags.get(_SAMPLE_FORMAT, _UNSIGNED)
    if tags and pixels.dtype == np.int32 and signedness == _UNSIGNED:
        return pixels.view(np.uint32)
    if pixels.dtype == np.uint8 and signedness == _SIGNED:
        return pixels.view(np.int8)
    is_inverted = tags.get(_PHOTOMETRIC) == 0 and pixels.dtype.itemsize == 2
    return ~pixels if is_inverted else pixels
