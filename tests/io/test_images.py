"""Image files."""

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from leastwise.io.images import read_image

GREY = np.add.outer(np.arange(40), np.arange(60)).astype(np.uint8)
DEEP = GREY.astype(np.uint16) * 601


@pytest.mark.parametrize(
    ("suffix", "pixels"),
    [
        ("png", GREY),
        ("bmp", GREY),
        ("tif", GREY),
        ("png", DEEP),
        ("tif", DEEP),
        ("tif", DEEP.astype(">u2")),
        ("tif", GREY / np.float32(7)),
    ],
)
def test_grey_keeps_its_depth(tmp_path, suffix, pixels):
    Image.fromarray(pixels).save(tmp_path / f"a.{suffix}")
    assert_array_equal(read_image(tmp_path / f"a.{suffix}"), pixels)


def test_colour_becomes_grey_and_orientation_is_applied(tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(GREY).convert("RGB").save(tmp_path / "a.jpg", exif=exif, quality=98)
    assert_allclose(read_image(tmp_path / "a.jpg"), np.rot90(GREY, -1).astype(float), atol=2)


def test_what_would_be_misread_is_refused(tmp_path):
    tifffile.imwrite(tmp_path / "colour.tif", np.dstack(3 * [DEEP]), photometric="rgb")
    tifffile.imwrite(tmp_path / "stack.tif", np.stack(2 * [GREY]))
    Image.fromarray(DEEP).save(tmp_path / "cut.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "cut.png").read_bytes()[:90])
    (tmp_path / "text.png").write_text("not an image")
    causes = {
        "colour.tif": "16-bit colour",
        "stack.tif": "pages",
        "cut.png": "truncated",
        "text.png": "not a PNG",
    }
    for name, cause in causes.items():
        with pytest.raises(ValueError, match=cause):
            read_image(tmp_path / name)
