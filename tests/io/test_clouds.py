"""Scanners' files give their points in order, or a message that names the file."""

import sys

import laspy
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from leastwise.io.points import read_points
from leastwise.io.tables import Source

POINTS = np.array([[1.5, -2, 3], [4, 5.25, 6], [1.5, -2, 3], [7, 8, -9.125]])
TEXT = "".join(f"{x} {y} {z}\n" for x, y, z in POINTS).encode()
PLY = (
    "ply\nformat {} 1.0\nelement vertex 4\n"
    "property double x\nproperty double y\nproperty double z\nend_header\n"
)
PCD = (
    "VERSION 0.7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\n"
    "WIDTH 2\nHEIGHT 2\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS 4\nDATA {}\n"
)


def write_las(path):
    scan = laspy.create(point_format=0)
    scan.header.scales = [0.125] * 3
    scan.x, scan.y, scan.z = POINTS.T
    scan.write(path)


def writes(content):
    return lambda path: path.write_bytes(content)


FILES = {
    "text.ply": writes(PLY.format("ascii").encode() + TEXT),
    "big.PLY": writes(PLY.format("binary_big_endian").encode() + POINTS.astype(">f8").tobytes()),
    "text.pcd": writes(PCD.format("ascii").encode() + TEXT),
    "binary.pcd": writes(PCD.format("binary").encode() + POINTS.astype("<f4").tobytes()),
    "image.npy": lambda path: np.save(path, POINTS.reshape(2, 2, 3).astype(np.float32)),
    "records.npy": lambda path: np.save(path, np.rec.fromarrays(POINTS.T[::-1], names="z,y,x")),
    "scan.las": write_las,
    "scan.laz": write_las,
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_points_unless_it_is_cut_short(tmp_path, name):
    FILES[name](path := tmp_path / name)
    assert_array_equal(read_points(Source(path), dimensions=(3,))[""], POINTS)
    assert_array_equal(
        read_points(Source(path), dimensions=(2,), columns=["x", "3"])[""], POINTS[:, ::2]
    )
    whole = path.read_bytes()
    for length in 0, 20, len(whole) - (15 if "text" in name else 20 if name == "scan.las" else 36):
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match=name):
            read_points(Source(path), dimensions=(3,))


def test_a_code_for_no_return_is_matched_in_single_precision(tmp_path):
    np.save(path := tmp_path / "profile.npy", np.float32([[1, 2], [3, -99.9999]]))
    assert_array_equal(
        read_points(Source(path), dimensions=(2,), missing=["-99.9999"])[""], [[1, 2], [np.nan] * 2]
    )


def test_a_pickle_is_never_loaded_and_a_missing_reader_is_named(tmp_path, monkeypatch):
    np.save(path := tmp_path / "objects.npy", POINTS.astype(object))
    with pytest.raises(ValueError, match="not a readable NPY"):
        read_points(Source(path), dimensions=(3,))
    monkeypatch.setitem(sys.modules, "laspy", None)
    with pytest.raises(ValueError, match=r"\[clouds\] extra"):
        read_points(Source(tmp_path / "scan.las"), dimensions=(3,))
