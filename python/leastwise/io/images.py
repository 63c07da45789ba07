"""Image files, as grey arrays at their full depth."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leastwise._core.files import decode_image, luma
from leastwise._types import FilePath

_READ = ".png .apng .tif .tiff .btf .bmp .dib .jpg .jpeg .jpe .jfif .mpo .pgm .ppm .pbm .pnm .pam"
# A part that was saved as one of these must show as not measured, and not go missing from its lot.
_NOT_READ = (
    ".gif .webp .avif .heic .heif .jp2 .j2k .jpx .jxl .jxr .jls .tga .pcx .qoi .psd .exr .hdr .pfm "
    ".fits .dcm .raw .dng .cr2 .cr3 .nef .arw .orf .raf .rw2"
)
SUFFIXES = tuple(f"{_READ} {_NOT_READ}".split())
"""Of the files in a folder that count as images."""

_TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def read_image(path: FilePath) -> NDArray[Any]:
    """Read a PNG, TIFF, BMP, JPEG or PGM file as a grey image.

    The samples keep their depth, and colour becomes its luminance. A transparent ground becomes
    black or white, whichever is further from what stands on it. The image is turned as its
    orientation tag says, so that coordinates agree with a viewer's.

    Parameters
    ----------
    path : path-like

    Returns
    -------
    ndarray of shape (rows, columns)

    Raises
    ------
    ValueError
        If the file is damaged, or has several pages or over 2**29 pixels.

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
    try:
        with open(path, "rb", buffering=0) as stream:  # noqa: PTH123  A Path costs 1% of a verdict.
            file = stream.read()
    except IsADirectoryError:
        raise ValueError(f"{path} is a folder, not an image") from None
    try:
        if file.startswith(_TIFF_MARKS):
            from leastwise.io._tiff import decode_tiff

            pixels, orientation = decode_tiff(file)
        else:
            pixels, orientation = decode_image(file)
    except ValueError as error:
        raise ValueError(f"{path} cannot be read: {error}") from None
    grey = _luminance(pixels)
    if pixels.shape[2] in (2, 4):
        grey = _on_a_ground(grey, pixels[..., -1])
    return np.ascontiguousarray(grey if orientation == 1 else _upright(grey, orientation))


def _luminance(pixels: NDArray[Any]) -> NDArray[Any]:
    if pixels.shape[2] < 3:
        return pixels[..., 0]
    if pixels.dtype in (np.uint8, np.uint16):
        return luma(np.ascontiguousarray(pixels))
    return np.asarray(pixels[..., :3] @ np.array([0.299, 0.587, 0.114], np.float32))


def _on_a_ground(grey: NDArray[Any], alpha: NDArray[Any]) -> NDArray[Any]:
    # Cameras pad their pixels to four bytes with a constant, which may be zero.
    if (alpha == alpha[0, 0]).all():
        return grey
    is_whole = grey.dtype.kind != "f"
    white = np.iinfo(grey.dtype).max if is_whole else 1
    opacity = alpha / np.float32(white)
    ground = white if np.average(grey, weights=opacity) < white / 2 else 0
    blend = opacity * grey + (1 - opacity) * ground
    return np.asarray(blend.round() if is_whole else blend, grey.dtype)


def _upright(grey: NDArray[Any], orientation: int) -> NDArray[Any]:
    """Undo one of Exif's eight orientations."""
    turned = grey.T if orientation in (5, 6, 7, 8) else grey
    down, across = (-1 if orientation in flips else 1 for flips in ((3, 4, 7, 8), (2, 3, 6, 7)))
    return turned[::down, ::across]
