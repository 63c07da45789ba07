"""Image files, as cameras and editors write them. Pillow is the peer."""

import io
import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps

from leastwise.io.images import read_image

GREY = np.add.outer(3 * np.arange(40), 2 * np.arange(61)).astype(np.uint8)
DEEP = GREY.astype(np.uint16) * 271
COLOUR = np.dstack([GREY, GREY[::-1], GREY[:, ::-1]])
BT601 = [0.299, 0.587, 0.114]


@pytest.mark.parametrize(
    ("suffix", "pixels"),
    [
        *((suffix, GREY) for suffix in ("png", "bmp", "tif", "pgm")),
        *((suffix, DEEP) for suffix in ("png", "tif", "pgm")),
    ],
)
def test_grey_keeps_its_depth(tmp_path, suffix, pixels):
    Image.fromarray(pixels).save(tmp_path / f"a.{suffix}")
    assert_array_equal(read_image(tmp_path / f"a.{suffix}"), pixels)


@pytest.mark.parametrize(
    ("suffix", "mode", "options"),
    [
        *(("png", mode, {}) for mode in ("1", "P", "LA", "RGB", "RGBA")),
        ("png", "P4", {"bits": 2}),
        *(("bmp", mode, {}) for mode in ("1", "P", "P4", "RGB", "RGBA")),
        *(("ppm", mode, {}) for mode in ("1", "RGB")),
        *(("jpg", mode, {"quality": 95}) for mode in ("L", "RGB", "CMYK")),
        ("jpg", "RGB", {"quality": 95, "progressive": True}),
        *(("tif", mode, {}) for mode in ("1", "P", "LA", "RGB", "RGBA", "CMYK", "YCbCr")),
        *(("tif", "1", {"compression": code}) for code in ("group3", "group4", "tiff_ccitt")),
        *(
            ("tif", mode, {"compression": code})
            for mode in ("L", "RGB")
            for code in ("tiff_lzw", "packbits", "tiff_adobe_deflate", "lzma", "zstd", "jpeg")
        ),
        ("tif", "YCbCr", {"compression": "jpeg"}),
    ],
)
def test_each_kind_of_file_shows_what_pillow_shows(tmp_path, suffix, mode, options):
    colour, path = Image.fromarray(COLOUR), tmp_path / f"a.{suffix}"
    (colour.quantize(4) if mode == "P4" else colour.convert(mode)).save(path, **options)
    with Image.open(path) as peer:
        is_lossy = suffix == "jpg" or mode == "CMYK" or "jpeg" in options.values()
        assert_allclose(read_image(path), np.array(peer.convert("L"), int), atol=2 * is_lossy)


@pytest.mark.parametrize("kind", ["u1", "i1", "u2", "i2", "u4", "i4", "f2", "f4", "f8"])
@pytest.mark.parametrize("order", "<>")
def test_tiff_holds_any_type_either_way_up(tmp_path, kind, order):
    pixels, path = (GREY // 2).astype(kind), tmp_path / "a.tif"
    tifffile.imwrite(path, pixels, byteorder=order, compression="zlib", tile=(16, 16))
    assert_array_equal(read_image(path), pixels)
    tifffile.imwrite(path, pixels, byteorder=order, photometric="miniswhite")
    assert np.ptp(read_image(path).astype(float) + pixels) == 0


@pytest.mark.parametrize("bits", [10, 12, 14])
def test_packed_tiff(tmp_path, bits):
    pixels = DEEP >> (16 - bits)
    rows = np.unpackbits(pixels.astype(">u2").view("u1").reshape(40, 61, 2), axis=2)
    packed = np.packbits(rows[..., 16 - bits :].reshape(40, -1), axis=1).tobytes()
    tags = {
        256: 61,
        257: 40,
        258: bits,
        259: 1,
        262: 1,
        273: 122,
        277: 1,
        278: 40,
        279: len(packed),
    }
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    (tmp_path / "a.tif").write_bytes(b"II*\0\x08\0\0\0\x09\0" + entries + bytes(4) + packed)
    assert_array_equal(read_image(tmp_path / "a.tif"), pixels)


def test_deep_colour_keeps_its_depth(tmp_path):
    deep = COLOUR.astype(np.uint16) * 271
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(deep))
    tifffile.imwrite(tmp_path / "a.tif", deep, photometric="rgb")
    planes = np.moveaxis(deep, 2, 0).astype("f4")
    tifffile.imwrite(
        tmp_path / "b.tif", planes, photometric="rgb", planarconfig="separate", metadata=None
    )
    for name in "a.png", "a.tif", "b.tif":
        assert_allclose(read_image(tmp_path / name), deep @ BT601, atol=1)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_applied(tmp_path, suffix, orientation):
    exif, path, plain = Image.Exif(), tmp_path / f"a.{suffix}", Image.fromarray(GREY)
    exif[274] = plain.getexif()[274] = orientation
    if suffix == "tif":
        tifffile.imwrite(path, GREY, extratags=[(274, "H", 1, orientation)])
    else:
        Image.fromarray(GREY).save(path, exif=exif, quality=98)
    assert_allclose(read_image(path), np.array(ImageOps.exif_transpose(plain), int), atol=2)


@pytest.mark.parametrize("shade", [0, 255])
def test_a_part_stands_out_from_a_transparent_ground(tmp_path, shade):
    Image.fromarray(np.dstack([np.full_like(GREY, shade), GREY])).save(tmp_path / "a.png")
    assert_array_equal(read_image(tmp_path / "a.png"), GREY if shade else 255 - GREY)
    Image.fromarray(np.dstack([GREY, 0 * GREY])).save(tmp_path / "padded.png")
    assert_array_equal(read_image(tmp_path / "padded.png"), GREY)


def pages(path, *images):
    with tifffile.TiffWriter(path) as file:
        for pixels, is_marked in images:
            file.write(pixels, subfiletype=int(is_marked), metadata=None)
    return path


@pytest.mark.parametrize("is_marked", [True, False])
@pytest.mark.parametrize("step", [1, -1])
def test_a_thumbnail_is_passed_over(tmp_path, is_marked, step):
    both = [(GREY, False), (GREY[::4, ::4], is_marked)][::step]
    assert_array_equal(read_image(pages(tmp_path / "a.tif", *both)), GREY)


def test_a_stack_is_refused(tmp_path):
    pages(tmp_path / "two.tif", (GREY, False), (GREY[::4, ::4], True), (GREY, False))
    pages(tmp_path / "sizes.tif", (GREY, False), (GREY[2:, 2:], False))
    tifffile.imwrite(tmp_path / "imagej.tif", np.stack(2 * [GREY]), imagej=True, truncate=True)
    frames = [Image.fromarray(GREY), Image.fromarray(GREY[::-1])]
    frames[0].save(tmp_path / "a.png", save_all=True, append_images=frames[1:])
    frames[0].save(tmp_path / "a.mpo", save_all=True, append_images=frames[1:])
    three = {"photometric": "rgb", "planarconfig": "separate"}  # Its default for this shape.
    tifffile.imwrite(tmp_path / "three.tif", np.stack(3 * [GREY]), **three)
    (tmp_path / "a.pgm").write_bytes(2 * (b"P5 61 40 255\n" + GREY.tobytes()))
    for path in tmp_path.iterdir():
        with pytest.raises(ValueError, match="several pages"):
            read_image(path)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "BMP", "PPM", "TIFF"])
def test_a_file_that_is_cut_short_is_refused(tmp_path, kind):
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (40, 60), "u1")).save(
        file := io.BytesIO(), kind
    )
    for share in np.linspace(0, 0.97, 30):
        (tmp_path / "cut").write_bytes(file.getvalue()[: int(share * file.tell())])
        with pytest.raises(ValueError, match="cannot be read"):
            read_image(tmp_path / "cut")


def test_a_flipped_bit_never_changes_a_png_unnoticed(tmp_path):
    Image.fromarray(GREY).save(file := io.BytesIO(), "PNG")
    for at in range(8, file.tell() - 12):
        damaged = bytearray(file.getvalue())
        damaged[at] ^= 1 << at % 8
        (tmp_path / "a.png").write_bytes(damaged)
        with pytest.raises(ValueError, match="cannot be read"):
            read_image(tmp_path / "a.png")


def test_a_huge_image_is_refused_by_its_header(tmp_path):
    header = b"IHDR" + struct.pack(">IIBBBBB", 40_000, 40_000, 8, 0, 0, 0, 0)
    chunk = struct.pack(">I", 13) + header + struct.pack(">I", zlib.crc32(header))
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + chunk)
    with pytest.raises(ValueError, match="above the limit"):
        read_image(tmp_path / "a.png")
