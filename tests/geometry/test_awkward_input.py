"""Input that is legal but hard, and input that must be refused."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from leastwise import FitError
from leastwise.geometry import fit_circle, fit_ellipse, fit_line, fit_plane, fit_sphere
from tests.geometry import edges
from tests.hard_use import awkward_copies

LOSSES = ["tukey", "huber", "huber_squared", "l2"]
STEPS = np.arange(20.0)
TURNS = np.linspace(0, 2 * np.pi, 30, endpoint=False)
UNIT_CIRCLE = np.column_stack([np.cos(TURNS), np.sin(TURNS)])
BURRED = edges.circle(np.random.default_rng(0), 50, 0.2).points


@pytest.mark.parametrize("loss", LOSSES)
def test_far_from_the_origin(loss):
    line = fit_line(1e5 + np.column_stack([STEPS, 2 * STEPS]) / 7, loss=loss)
    assert np.tan(line.angle) == pytest.approx(2, rel=1e-10)
    ellipse = fit_ellipse(UNIT_CIRCLE * [3, 2] + [4e5, 5e6], loss=loss)
    assert_allclose([*ellipse.center - [4e5, 5e6], *ellipse.semi_axes], [0, 0, 3, 2], atol=1e-8)
    assert ellipse.converged
    assert ellipse.inliers.all()


@pytest.mark.parametrize("gross", [50, 1e6, 1e25])
@pytest.mark.parametrize(
    ("fit", "exact"),
    [
        (fit_line, np.column_stack([0 * STEPS + 3, STEPS])),
        (fit_line, np.column_stack([50 * STEPS, 0 * STEPS])),
        (fit_line, np.column_stack([STEPS, 2 * STEPS + 1])[:5]),
        (fit_line, np.outer(STEPS, [1, 2, 3]) / 3),
        (fit_circle, 4 * UNIT_CIRCLE),
        (fit_ellipse, UNIT_CIRCLE * [3, 2]),
        (fit_plane, np.column_stack([UNIT_CIRCLE, UNIT_CIRCLE @ [1, 2]])),
        (fit_sphere, np.vstack([np.insert(UNIT_CIRCLE, axis, 0, axis=1) for axis in range(3)])),
    ],
)
def test_exact_data_with_one_gross_outlier(fit, exact, gross):
    for loss in LOSSES:
        assert_allclose(fit(exact, loss=loss).residuals, 0, atol=1e-12)
        assert np.isfinite(fit(exact, loss=loss).weights).all()
    found = fit(np.vstack([exact[0] + gross, exact]))
    assert_allclose(found.residuals[1:], 0, atol=1e-12)
    assert found.weights[0] == 0
    assert found.inliers[1:].all()


@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize(
    "recorded",
    [
        lambda pixels: pixels.astype(np.int16),
        lambda pixels: pixels.astype(np.int32)[:, None],
        lambda pixels: pixels.astype(np.float32),
        lambda pixels: pixels * 0.0174 + 3.3,
        lambda pixels: (pixels * 0.017412).round(5),
        lambda pixels: pixels.astype(np.float32) * np.float32(0.0174),
    ],
)
def test_a_pixel_staircase_keeps_its_slope(recorded, shuffle):
    x = np.arange(200)
    pixels = np.column_stack([1500 + x, np.round(900.4 + 0.008 * x)])
    if shuffle:
        pixels = np.random.default_rng(1).permutation(pixels)
    fit, plain = fit_line(recorded(pixels)), fit_line(pixels, loss="l2")
    assert fit.inliers.all()
    assert np.tan(fit.angle) == pytest.approx(np.tan(plain.angle), abs=1e-3)


def test_evenly_spaced_fine_readings_are_not_taken_for_pixels():
    heights = np.random.default_rng(2).normal(0, 1e-5, 100) + 1e-3 * (np.arange(100) < 20)
    points = np.column_stack([np.arange(100.0), heights]) @ edges.rotation(np.pi / 4)
    assert_array_equal(fit_line(points).inliers, np.arange(100) >= 20)


def test_readings_printed_to_a_micron_are_not_taken_for_pixels():
    rng = np.random.default_rng(6)
    for count in range(40, 400, 7):
        edge = edges.circle(rng, count, 0.1)
        points = (edge.points - edge.truth[:2]) / np.hypot(*(edge.points - edge.truth[:2]).T)[
            :, None
        ]
        fit = fit_circle(
            (points * (10 + 0.02 * edge.burr + rng.normal(0, 5e-4, count))[:, None]).round(3)
        )
        assert not fit.inliers[edge.burr].any()


@pytest.mark.parametrize("count", [101, 2049, 20_001])
def test_every_other_point_from_a_second_edge(count):
    rng = np.random.default_rng(count)
    rows = np.arange(count)
    for _ in range(10):
        points = np.column_stack([np.linspace(0, 200, count), rng.normal(5.0 * (rows % 2), 0.1)])
        assert abs(fit_line(points).point[1]) < 0.1


@pytest.mark.parametrize("light", [0.0, 1e-6])
@pytest.mark.parametrize("count", [100, 5000])
def test_the_majority_is_that_of_the_weight(count, light):
    rng = np.random.default_rng(3)
    heavy = rng.random(count) < 0.2
    points = np.column_stack([np.linspace(0, 200, count), rng.normal(np.where(heavy, 0, 9), 0.1)])
    fit = fit_line(points, weights=np.where(heavy, 1, light))
    assert abs(fit.point[1]) < 0.1
    assert_array_equal(fit.inliers, heavy)


def test_one_very_heavy_point_pins_the_fit_without_collapsing_it():
    edge = edges.line(np.random.default_rng(4))
    fit = fit_line(edge.points, weights=[1e6] + 99 * [1])
    assert abs(fit.residuals[0]) < 1e-3
    assert fit.inliers.all()


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(
    ("fit", "points", "cause"),
    [
        (fit_line, [[1, 2]], "too few distinct"),
        (fit_line, 50 * [[0.1, 0.7]], "too few distinct"),
        (fit_circle, 9 * [[0, 0], [1, 1]], "too few distinct"),
        (fit_ellipse, np.tile(UNIT_CIRCLE[:4], (5, 1)), "too few distinct"),
        (fit_plane, np.outer(STEPS, [1, 2, 3]) / 7, "collinear"),
        (fit_sphere, np.column_stack([UNIT_CIRCLE, UNIT_CIRCLE @ [1, 2]]), "coplanar"),
        *[
            (fit, points, "collinear")
            for fit in (fit_circle, fit_ellipse)
            for points in (
                np.outer(STEPS, [1, 0]),
                np.outer(STEPS, [0.3, 0.7]) + 1e5,
                (np.outer(STEPS, [0.31, 0.73]) + 900).astype(np.float32),
            )
        ],
    ],
)
def test_points_that_determine_nothing(fit, points, cause, loss):
    with pytest.raises(FitError, match=cause):
        fit(points, loss=loss)


@pytest.mark.parametrize("copies", [20, 40, 400])
def test_a_block_of_one_repeated_point_counts_once(copies):
    points = np.vstack([np.zeros((copies, 2)), BURRED])
    for order in np.arange(len(points)), np.random.default_rng(0).permutation(len(points)):
        fit = fit_circle(points[order])
        assert_allclose(fit.center, fit_circle(BURRED).center, atol=0.01)
        assert not fit.inliers[order < copies].any()


@pytest.mark.parametrize("loss", LOSSES)
def test_a_short_arc_gives_an_ellipse_through_it_or_an_error(loss):
    rng = np.random.default_rng(5)
    worst = []
    for _ in range(40):
        try:
            fit = fit_ellipse(edges.ellipse(rng, arc=np.pi / 3).points, loss=loss)
        except FitError:
            continue
        worst.append(np.abs(fit.residuals).max())
    assert len(worst) > 20
    assert max(worst) < 0.6


def spoilt(value, dtype=float):
    points = BURRED.astype(dtype)
    points[7, 1] = value
    return points


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"points": spoilt(np.nan)}, ValueError, "points.*row 7"),
        ({"points": spoilt(-np.inf)}, ValueError, "points.*row 7"),
        ({"points": spoilt(1e200)}, ValueError, "points.*row 7"),
        ({"points": spoilt("1.5", object).tolist()}, TypeError, "points.*row 7"),
        ({"points": spoilt(None, object)}, TypeError, "points.*row 7"),
        ({"points": BURRED + 1j}, TypeError, "points.*complex"),
        ({"points": np.ma.masked_invalid(spoilt(np.nan))}, ValueError, "points.*masked"),
        ({"points": []}, ValueError, "points.*empty"),
        ({"points": BURRED.T}, ValueError, r"points.*\(n, 2\).*\(2, 50\)"),
        ({"points": [[1, 2], [3]]}, ValueError, "points.*rectangular"),
        ({"weights": np.arange(50) - 1}, ValueError, "weights.*negative.*row 0"),
        ({"weights": np.zeros(50)}, ValueError, "weights.*all zero"),
        ({"weights": np.ones(49)}, ValueError, "weights.*50"),
        ({"loss": "Tuckey"}, ValueError, "loss.*tukey.*Tuckey"),
        ({"scale": 0}, ValueError, "scale"),
        ({"min_scale": np.nan}, ValueError, "min_scale"),
        ({"los": "l2"}, TypeError, "los"),
    ],
)
def test_malformed_input_is_named(arguments, error, message):
    with pytest.raises(error, match=message) as raised:
        fit_circle(**{"points": BURRED, **arguments})
    assert not isinstance(raised.value, FitError)


def test_any_layout_gives_the_same_fit_and_is_left_untouched(tmp_path):
    np.save(tmp_path / "points.npy", BURRED)
    layouts = awkward_copies(BURRED) | {
        "mapped": np.load(tmp_path / "points.npy", mmap_mode="r"),
        "list": BURRED.tolist(),
        "frame": pd.DataFrame(BURRED),
        "nullable": pd.DataFrame(BURRED).astype("Float64"),
        "unmasked": np.ma.array(BURRED),
    }
    for points in layouts.values():
        assert_array_equal(fit_circle(points).center, fit_circle(BURRED).center)
        assert_array_equal(np.asarray(points, float), BURRED)


def test_reusing_the_buffers_changes_nothing():
    points, weights = BURRED.copy(), np.linspace(1, 2, 50)
    fit, expected = fit_circle(points, weights=weights), fit_circle(BURRED, weights=weights)
    expected_weights = expected.weights
    points[:], weights[:] = 0, 0
    assert_array_equal(fit.points, BURRED)
    assert_array_equal(fit.weights, expected_weights)
