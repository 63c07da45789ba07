"""What a fit offers: its attributes, defects and relations to other fits."""

import contextlib
import mmap
import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from leastwise import FitError
from leastwise.geometry import (
    angle_between,
    distance_between,
    fit_circle,
    fit_ellipse,
    fit_line,
    fit_plane,
    intersection,
)
from tests.geometry import edges


def ring(center, semi_axes, turns=None):
    turns = np.linspace(0, 2 * np.pi, 360, endpoint=False) if turns is None else turns
    return center + np.column_stack([np.cos(turns), np.sin(turns)]) * semi_axes


def test_a_line_runs_from_its_first_point_to_its_last():
    fit = fit_line([[9, 2], [7, 2], [8, 2], [5, -1], [3, 2], [1, 2]])
    assert_allclose(fit.endpoints, [[9, 2], [1, 2]])
    assert fit.angle == np.pi
    assert_allclose(fit.coefficients, [0, -1, 2])
    assert_allclose(fit.residuals, [0, 0, 0, 3, 0, 0])
    assert fit.distance([0, 5]) == -3


def test_scale_can_be_fixed_or_bounded():
    points = edges.line(np.random.default_rng(0), 2000).points
    for loss in "tukey", "l2":
        assert fit_line(points, loss=loss).scale == pytest.approx(0.1, rel=0.1)
        assert fit_line(points, loss=loss).rms == pytest.approx(0.1, rel=0.1)
        assert fit_line(points, loss=loss, min_scale=0.4).scale == 0.4
        assert fit_line(points, loss=loss, scale=0.05).scale == 0.05
    with pytest.raises(FitError, match="scale"):
        fit_line(points, scale=1e-12)


def test_results_are_immutable_and_survive_pickling():
    fit = fit_ellipse(edges.ellipse(np.random.default_rng(1), 50, 0.2).points, weights=range(50))
    copy = pickle.loads(pickle.dumps(fit))
    for name in "center", "semi_axes", "points", "residuals", "weights", "inliers", "covariance":
        assert_array_equal(getattr(copy, name), getattr(fit, name))
        assert not getattr(fit, name).flags.writeable
    assert repr(pickle.loads(pickle.dumps(fit.defects()))) == repr(fit.defects())
    with pytest.raises(AttributeError):
        fit.angle = 0


@pytest.mark.parametrize("fit", [fit_circle, fit_ellipse])
def test_defects_are_found_across_the_seam_in_any_order(fit):
    rng = np.random.default_rng(2)
    radii = rng.normal(100, 0.05, 360)
    radii[np.r_[355:360, 0:6]] += 3
    radii[178:183] -= 2
    chip, burr = sorted(
        fit(rng.permutation(ring(0, radii[:, None]))).defects(), key=lambda d: d.height
    )
    assert_allclose([*burr.position, burr.length, burr.height], [103, 0, 19.2, 3], atol=0.2)
    assert_allclose([*chip.position, chip.length, chip.height], [-98, 0, 8.7, -2], atol=0.2)


def test_the_ends_of_an_arc_are_separate_defects():
    radii = np.random.default_rng(3).normal(100, 0.05, 100)
    radii[[0, 1, -2, -1]] += 3
    assert len(fit_circle(ring(0, radii[:, None], np.linspace(-1, 1, 100))).defects()) == 2


def test_relations_in_the_plane():
    level, slanted = fit_line([[0, 3], [10, 3]]), fit_line([[0, 0], [1, 1]])
    circle, other = fit_circle(ring([0, 0], 5)), fit_circle(ring([8, 0], 5))
    assert_allclose(intersection(level, slanted), [3, 3])
    assert_allclose(intersection(circle, level), [[-4, 3], [4, 3]])
    assert_allclose(intersection(level, fit_ellipse(ring([0, 0], [10, 5]))), [[-8, 3], [8, 3]])
    assert_allclose(intersection(circle, other), [[4, -3], [4, 3]])
    assert intersection(level, fit_circle(ring([0, 0], 1))).shape == (0, 2)
    assert_allclose(
        [angle_between(level, slanted), angle_between(slanted, level)], [np.pi / 4, 0.75 * np.pi]
    )
    assert distance_between(circle, other) == pytest.approx(8)
    assert distance_between(level, other) == distance_between(other, level) == pytest.approx(3)
    assert distance_between(level, slanted) == pytest.approx(np.sqrt(2))
    with pytest.raises(FitError, match="parallel"):
        intersection(level, level)
    with pytest.raises(ValueError, match="circle and line"):
        angle_between(circle, level)


def test_relations_in_space():
    floor = fit_plane([[0, 0, 1], [1, 0, 1], [0, 1, 1]])
    wall = fit_plane([[2, 0, 0], [2, 1, 0], [2, 0, 1]])
    rising, skew = fit_line([[0, 0, 0], [4, 0, 4]]), fit_line([[0, 2, 3], [1, 2, 3]])
    assert_allclose(intersection(rising, floor), [1, 0, 1], atol=1e-15)
    assert_allclose(intersection(rising, skew), [3, 1, 3])
    assert_allclose(intersection(floor, wall).distance([[2, -7, 1], [2, 9, 1]]), 0, atol=1e-14)
    assert_allclose(
        [angle_between(floor, skew), angle_between(floor, wall)], [0, np.pi / 2], atol=1e-15
    )
    assert distance_between(floor, skew) == pytest.approx(2)
    with pytest.raises(ValueError, match="both"):
        distance_between(floor, fit_line([[0, 0], [1, 1]]))


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_million_fits_leak_nothing():
    points = edges.line(np.random.default_rng(4), 12, 0.2).points

    def resident_after(count):
        for index in range(count):
            fit = fit_line(points)
            if index % 10 == 0:
                assert fit.residuals.size + fit.point.size + len(fit.defects()) > 14
                with contextlib.suppress(FitError):
                    fit_line(points[:1])
        return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE

    before, references = resident_after(10_000), sys.getrefcount(points)
    # The smallest allocation, leaked by every tenth fit, would be 1.6 MB.
    assert resident_after(1_000_000) - before < 1e6
    assert sys.getrefcount(points) == references
