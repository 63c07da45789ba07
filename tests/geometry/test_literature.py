"""Least-squares fits against published answers."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

from leastwise.geometry import fit_circle, fit_ellipse, fit_line


def nist_pairs(data, kind, count):
    """Yield the points, the varying axes and the certified numbers of each NIST pair."""
    paths = sorted((data / "geometry" / "nist" / kind).glob("*.ds"))
    assert len(paths) == count
    for path in paths:
        points = np.loadtxt(path, skiprows=1)
        yield points, np.ptp(points, axis=0) > 0, np.loadtxt(path.with_suffix(".fit"))


def test_nist_circles(data):
    for points, varying, certified in nist_pairs(data, "Circle2d", 30):
        fit = fit_circle(points[:, varying], loss="l2")
        assert fit.converged
        assert_allclose(fit.center, certified[:3][varying], rtol=0, atol=1e-9)
        assert fit.diameter == pytest.approx(certified[6], rel=0, abs=1e-9)


def test_nist_lines_in_the_plane_and_in_space(data):
    for points, varying, certified in nist_pairs(data, "Line2d", 3):
        for axes in varying, slice(None):
            fit, direction = fit_line(points[:, axes], loss="l2"), certified[3:][axes]
            assert_allclose(fit.point, certified[:3][axes], rtol=0, atol=1e-10)
            assert_allclose(
                fit.direction * np.sign(fit.direction @ direction), direction, atol=1e-10
            )


def test_gander_golub_strebel_and_pearson(data):
    published = json.loads((data / "geometry" / "published.json").read_text())
    circle = fit_circle(published["ggs_circle"]["points"], loss="l2")
    assert (
        np.round([*circle.center, circle.radius], 4).tolist() == published["ggs_circle"]["cx_cy_r"]
    )

    ellipse = fit_ellipse(published["ggs_ellipse"]["points"], loss="l2")
    found = np.round([*ellipse.center, *ellipse.semi_axes, ellipse.angle], 4)
    assert ellipse.converged
    assert found.tolist() == published["ggs_ellipse"]["cx_cy_a_b_angle"]

    pearson = published["pearson"]
    a, b, c = fit_line(np.column_stack([pearson["x"], pearson["y"]]), loss="l2").coefficients
    assert_allclose([-c / b, -a / b], pearson["intercept_slope"], rtol=1e-13)
