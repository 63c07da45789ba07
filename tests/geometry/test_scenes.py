"""Shapes that are a minority, and fits that must notice it, or must not."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from leastwise import FitError, geometry
from leastwise.geometry import find_shapes, fit_circle, fit_line, fit_plane
from tests import hard_use
from tests.geometry import edges, solids

TURNS = np.linspace(0, 2 * np.pi, 2000, endpoint=False)
UNIT_CIRCLE = np.column_stack([np.cos(TURNS), np.sin(TURNS)])
X = np.linspace(-100, 100, 100)


def plate(rng):
    """Return the outline of a 60 x 40 plate, with holes of radius 6 and 3."""
    sides = np.vstack([np.c_[0.3 * X, 0 * X + side] for side in (-20, 20)])
    ends = np.vstack([np.c_[0 * X + end, 0.19 * X][::2] for end in (-30, 30)])
    points = np.vstack(
        [sides, ends, [8, -5] + 6 * UNIT_CIRCLE[::25], [-15, 4] + 3 * UNIT_CIRCLE[::50]]
    )
    return points + rng.normal(0, 0.02, points.shape)


@pytest.mark.parametrize("noise", [0.002, 0.005])
@pytest.mark.parametrize("shape", ["plane", "sphere", "cylinder"])
def test_a_twentieth_of_the_points_is_found_nine_times_in_ten(shape, noise):
    rng = np.random.default_rng(0)
    scenes = [solids.in_clutter(rng, shape, noise=noise) for _ in range(20)]
    found = [[solids.is_found(f, s) for f in find_shapes(s.points, shape)] for s in scenes]
    assert found.count([True]) >= 18


@pytest.mark.parametrize(
    ("shape", "dimension"),
    [
        ("line", 2),
        ("circle", 2),
        ("ellipse", 2),
        ("rectangle", 2),
        ("plane", 3),
        ("sphere", 3),
        ("cylinder", 3),
    ],
)
def test_uniform_noise_holds_nothing(shape, dimension):
    rng = np.random.default_rng(1)
    for count in [1, 5, 30, 100, 300, 1000, 3000]:
        assert find_shapes(rng.uniform(0, 1, (count, dimension)), shape) == []
    with pytest.raises(FitError, match="majority"):
        getattr(geometry, f"fit_{shape}")(rng.uniform(0, 1, (3000, dimension)))


@pytest.mark.parametrize(("shape", "dimension"), [("line", 2), ("plane", 3)])
def test_the_dense_middle_of_a_uniform_cloud_is_no_thick_shape(shape, dimension):
    clouds = np.random.default_rng(14).uniform(0, 1, (100, 5000, dimension))
    assert sum(len(find_shapes(cloud, shape)) for cloud in clouds) <= 1


def test_a_curved_surface_holds_no_plane_and_a_flat_one_no_sphere():
    rng = np.random.default_rng(2)
    assert find_shapes(solids.cylinder(rng, 5000).points, "plane") == []
    assert find_shapes(solids.in_clutter(rng, "plane", 0.9).points, "sphere") == []


@pytest.mark.parametrize("factor", [1e-9, 1, 1e9])
def test_several_kinds_share_out_the_points(factor):
    rng = np.random.default_rng(3)
    points = factor * (rng.permutation(plate(rng)) @ edges.rotation(0.4) + 1e4)
    fits = find_shapes(points, ["line", "circle"], count=9)
    radii = sorted(fit.radius / factor for fit in fits if hasattr(fit, "radius"))
    assert len(fits) == 6
    assert_allclose(radii, [3, 6], atol=0.02)
    assert_array_equal(sum(fit.inliers.astype(int) for fit in fits), 1)


def test_a_found_cylinder_or_line_ends_where_its_points_do():
    rng = np.random.default_rng(12)
    for scene in (solids.in_clutter(rng, "cylinder", 0.1) for _ in range(5)):
        assert find_shapes(scene.points, "cylinder")[0].length == pytest.approx(0.6, abs=0.06)
    turn, height = rng.uniform([0, 0], [2 * np.pi, 2], (4000, 2)).T
    pipe = np.c_[0.3 * np.cos(turn), 0.3 * np.sin(turn), height]
    floor = rng.uniform(-1, 1, (3000, 3)) * [1, 1, 0] - [0, 0, 1]
    (found,) = find_shapes(rng.normal([*pipe, *floor], 0.003), "cylinder")
    assert found.length == pytest.approx(2, abs=0.03)
    assert found.inliers[:4000].mean() > 0.99
    assert not found.inliers[4000:].any()
    (line,) = find_shapes(
        [*rng.uniform(-300, 300, (500, 2)), *rng.normal(np.c_[X, X], 0.1)], "line"
    )
    assert_allclose(np.sort(line.endpoints, axis=0), [[-100, -100], [100, 100]], atol=8)


def test_the_tails_of_one_shapes_noise_are_no_second_shape():
    rng = np.random.default_rng(13)
    x, y = rng.uniform(-1, 1, (2, 40_000))
    noise = 1e-3 * rng.standard_t(3, len(x))
    assert len(find_shapes(np.c_[x, y, noise], "plane", count=3)) == 1
    steps = rng.normal(0.012 * (y > 0.4), 1e-3)
    assert len(find_shapes(np.c_[x, 0.5 + y % 0.2, steps], "plane", count=3)) == 2


def test_a_radius_chooses_among_circles():
    points = plate(np.random.default_rng(4))
    for radius in (2, 4), 3:
        (small,) = find_shapes(points, "circle", count=2, radius=radius)
        assert_allclose([*small.center, small.radius], [-15, 4, 3], atol=0.02)
    assert small.radius == pytest.approx(3, abs=1e-12)
    assert_allclose(fit_circle(points, radius=3).center, [-15, 4], atol=0.02)


@pytest.mark.parametrize("shape", ["ellipse", "rectangle", "cone"])
def test_the_other_kinds_are_found_among_twice_their_number(shape):
    rng = np.random.default_rng(5)
    own = getattr(solids, shape, edges.ellipse)(rng, 600).points
    clutter = rng.uniform(own.min(axis=0) - 30, own.max(axis=0) + 30, (1200, own.shape[1]))
    (fit,) = find_shapes(np.vstack([clutter, own]), shape)
    assert np.std(fit.distance(own)) < 1.2 * edges.NOISE


def test_a_plain_fit_returns_the_minority_that_stands_clear():
    rng = np.random.default_rng(6)
    hole = fit_circle(plate(rng))
    assert_allclose([*hole.center, hole.radius], [8, -5, 6], atol=0.02)
    scene = solids.in_clutter(rng, "plane", 0.2)
    assert solids.is_found(fit_plane(scene.points), scene)
    # A floor is a majority that determines no circle.
    ball = np.vstack(
        [np.c_[np.linspace(-60, 60, 500), np.zeros(500)], [3, 40] + 15 * UNIT_CIRCLE[300:700:2]]
    )
    assert fit_circle(ball).radius == pytest.approx(15)
    assert fit_circle(rng.normal(ball, 0.02)).radius == pytest.approx(15, abs=0.1)


@pytest.mark.parametrize("noise", [0, 1e-6, 1e-3])
@pytest.mark.parametrize(("height", "lobes"), [(0.001, 3), (0.02, 3), (0.1, 5), (0.02, 20)])
def test_a_lobed_or_bowed_part_has_a_majority(height, lobes, noise):
    rng = np.random.default_rng(7)
    radii = 1 + height * np.cos(lobes * TURNS) + rng.normal(0, noise, len(TURNS))
    assert fit_circle(radii[:, None] * UNIT_CIRCLE).radius == pytest.approx(1, abs=1e-3)
    x, y = rng.uniform(-1, 1, (2, 3000))
    bowed = height * x**2 + rng.normal(0, noise, 3000)
    for fit in fit_plane(np.c_[x, y, bowed]), fit_line(np.c_[x, bowed]):
        assert abs(fit.normal[0]) < 0.2 * height
        assert fit.inliers.mean() > 0.99


@pytest.mark.parametrize("noise", [0.03, 0.1, 0.3])
def test_wide_noise_is_no_scene(noise):
    rng = np.random.default_rng(8)
    x = rng.uniform(-1, 1, 5000)
    assert fit_line(np.c_[x, rng.normal(0, noise, 5000)]).scale == pytest.approx(noise, rel=0.1)


@pytest.mark.parametrize("decimals", [3, 15])
@pytest.mark.parametrize("slope", [0.008, 1.008, 0.503])
def test_a_turned_staircase_fits_as_the_upright_one(slope, decimals):
    pixels = np.c_[np.arange(200), np.round(0.4 + slope * np.arange(200))]
    upright = fit_line(pixels)
    turned = fit_line((pixels @ edges.rotation(0.3) + 7).round(decimals))
    assert turned.angle - 0.3 == pytest.approx(upright.angle, abs=1e-5)
    assert_allclose(np.diag(turned.covariance), np.diag(upright.covariance), rtol=0.05)


def test_a_depth_image_keeps_its_rows_despite_missing_returns():
    rng = np.random.default_rng(10)
    points = solids.in_clutter(rng, "plane", 0.7, 1200).points
    image = points.reshape(30, 40, 3).astype(np.float32)
    image[:8], image[8:20], image[29, 0, 2] = np.nan, 0, np.inf
    usable = np.r_[800:1160, 1161:1200]
    expected = fit_plane(image.reshape(-1, 3)[usable])
    weights = np.isfinite(image).all(axis=2).ravel()
    for fit in (
        pickle.loads(pickle.dumps(fit_plane(image, nan_policy="omit"))),
        fit_plane(image, weights=weights),
        geometry.fit_planes([image], nan_policy="omit")[0],
        *find_shapes(image, "plane", nan_policy="omit"),
    ):
        assert_allclose(fit.normal, expected.normal, atol=3e-4)
        assert fit.inliers.shape == fit.weights.shape == (1200,)
        assert np.isnan(fit.residuals[:320]).all()
        assert not fit.weights[:800].any()
        assert np.isfinite([fit.rms, *fit.covariance.ravel()]).all()
    for call in fit_plane, lambda points: find_shapes(points, "plane"):
        with pytest.raises(ValueError, match=r"row 0.*nan_policy"):
            call(image)
    with pytest.raises(FitError, match="missing"):
        fit_plane(image[:8], nan_policy="omit")


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"shapes": "blob"}, ValueError, "shape.*cylinder.*blob"),
        ({"shapes": []}, ValueError, "shapes.*empty"),
        ({"shapes": ["line", "plane"]}, ValueError, r"points.*\(n, 3\)"),
        ({"count": 0}, ValueError, "count"),
        ({"count": 1.5}, TypeError, "count"),
        ({"radius": (5, 2)}, ValueError, "radius"),
        ({"radius": np.nan}, ValueError, "radius"),
        ({"shapes": "ellipse", "radius": 2}, ValueError, "radius.*range"),
        ({"nan_policy": "drop"}, ValueError, "nan_policy.*omit"),
        ({"points": []}, ValueError, "points.*empty"),
    ],
)
def test_malformed_input_is_named(arguments, error, message):
    with pytest.raises(error, match=message):
        find_shapes(**{"points": UNIT_CIRCLE, "shapes": "circle", **arguments})


def test_threads_forks_and_ctrl_c():
    rng = np.random.default_rng(11)
    large = solids.in_clutter(rng, "sphere", 0.2, 600_000)
    assert solids.is_found(*find_shapes(large.points, "sphere"), large)
    hard_use.assert_same_on_any_threads(lambda: find_shapes(large.points, "sphere")[0].center)
    hard_use.assert_survives_fork(lambda: find_shapes(large.points[:5000], "sphere")[0].center)
    layers = np.c_[rng.uniform(0, 1, (10**6, 2)), rng.integers(0, 12, 10**6) / 12]
    hard_use.assert_interruptible(lambda: [find_shapes(layers, "cone", 50) for _ in range(99)])
