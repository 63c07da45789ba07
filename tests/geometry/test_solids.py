"""Rectangles, cylinders, cones, circles in space, and a known radius."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.ndimage import gaussian_filter
from scipy.optimize import least_squares

from leastwise import FitError, geometry
from leastwise.geometry import fit_circle, fit_cone, fit_cylinder, fit_rectangle, fit_sphere
from tests.geometry import edges, solids

SURFACES = [(solids.cylinder, fit_cylinder), (solids.cone, fit_cone)]


def rectangle_error(fit, edge):
    found = np.array([*fit.center, *fit.size, fit.angle, fit.corner_radius]) - edge.truth
    found[4] = (found[4] + 1) % np.pi - 1
    return found


@pytest.mark.parametrize("share", [0, 0.35])
@pytest.mark.parametrize(
    ("size", "radius"), [((120, 50), 0), ((120, 50), 10), ((120, 50), 25), ((200, 10), 5)]
)
def test_a_rectangle_or_slot_sheds_its_burr_and_dust(size, radius, share):
    rng = np.random.default_rng(0)
    for _ in range(20):
        edge = solids.rectangle(rng, 400, share, size, radius)
        fit = fit_rectangle(np.vstack([edge.points, rng.uniform(0, 1000, (20, 2))]))
        errors = np.abs(rectangle_error(fit, edge))
        assert np.all(errors < [0.2, 0.2, 0.3, 0.1, 0.002, 1.5])
        assert not fit.inliers[:400][edge.burr].any()


def test_three_sides_are_no_rectangle():
    x = np.linspace(0, 40, 50)
    sides = [np.c_[x, 0 * x], np.c_[x, 0 * x + 20], np.c_[0 * x, x / 2]]
    with pytest.raises(FitError, match="side"):
        fit_rectangle(np.vstack(sides) + np.random.default_rng(1).normal(0, 0.05, (150, 2)))


@pytest.mark.parametrize("name", ["cyl3", "cyl4", "con3", "con4", "pla6", "sph7"])
def test_nist_pairs_in_space(data, name):
    path = data / "clouds" / "nist_pairs" / name
    points, certified = np.loadtxt(f"{path}.ds", skiprows=1), np.loadtxt(f"{path}.fit")
    fit = {"cyl": fit_cylinder, "con": fit_cone, "pla": geometry.fit_plane, "sph": fit_sphere}
    found = fit[name[:3]](points, loss="l2")
    if name == "sph7":
        numbers = [*found.center, found.diameter]
    else:
        axis = found.normal if name == "pla6" else found.direction
        numbers = [*found.point, *axis * np.sign(axis @ certified[3:6])]
        if name.startswith("con"):
            numbers += [found.radius * np.cos(found.half_angle), 2 * np.degrees(found.half_angle)]
        numbers += [found.diameter] if name.startswith("cyl") else []
    assert found.converged
    assert_allclose(numbers, certified, rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    "options",
    [
        {"count": 12},
        {"count": 100, "arc": 0.8},
        {"count": 100, "length": 5},
        {"count": 50, "share": 0.3},
        {"count": 1000, "share": 0.3},
        {"count": 1000, "share": 0.3, "burr_along": True},
        {"count": 200, "share": 0.3, "burr_along": True, "arc": 3},
    ],
)
@pytest.mark.parametrize(("make", "fit"), SURFACES)
def test_cylinders_and_cones_are_right_19_times_in_20(make, fit, options):
    rng = np.random.default_rng(2)
    surfaces = [make(rng, **options) for _ in range(60)]
    assert np.mean([solids.surface_error(fit(one.points), one) < 0.5 for one in surfaces]) >= 0.95


def test_a_cones_attributes_agree_and_survive_pickling():
    surface = solids.cone(np.random.default_rng(3))
    fit = pickle.loads(pickle.dumps(fit_cone(surface.points)))
    point, direction = surface.truth[:3], surface.truth[3:6]
    assert_allclose(fit.direction, direction, atol=1e-3)
    assert_allclose(fit.apex, point - 50 / np.tan(0.3) * direction, atol=0.2)
    assert_allclose(fit.radius, np.linalg.norm(fit.point - fit.apex) * np.tan(fit.half_angle))
    assert fit.length == pytest.approx(100, abs=1)


def test_a_cylinder_stands_for_its_axis_in_relations():
    surface = solids.cylinder(np.random.default_rng(4))
    point, direction = surface.truth[:3], surface.truth[3:6]
    across = np.linalg.svd([direction])[2][1:]
    face = geometry.fit_plane(point + 70 * direction + [*across, -across[0]])
    fit = fit_cylinder(surface.points)
    assert_allclose(geometry.intersection(fit, face), point + 70 * direction, atol=0.1)
    assert geometry.angle_between(fit, face) == pytest.approx(np.pi / 2, abs=1e-3)


def test_a_circle_in_space_is_the_circle_in_its_plane():
    rng = np.random.default_rng(5)
    edge, frame = edges.circle(rng, 100, 0.25, arc=3), solids.random_frame(rng)
    for loss in "l2", "tukey":
        flat, fit = (fit_circle(p, loss=loss) for p in (edge.points, edge.points @ frame[:2]))
        assert_allclose(fit.center, flat.center @ frame[:2], atol=1e-4)
        assert_allclose([abs(fit.normal @ frame[2]), fit.radius], [1, flat.radius], atol=1e-4)
    with pytest.raises(AttributeError, match="in the plane"):
        _ = flat.normal


@pytest.mark.parametrize("dimension", [2, 3])
def test_a_known_radius_equals_scipy_on_a_small_cap(dimension):
    rng = np.random.default_rng(6)
    directions = rng.normal(np.eye(dimension)[0], 0.05, (60, dimension))
    points = (
        rng.normal(25, 0.02, (60, 1)) * directions / np.linalg.norm(directions, axis=1)[:, None]
    )
    expected = least_squares(
        lambda center: np.linalg.norm(points - center, axis=1) - 25,
        np.zeros(dimension),
        jac=lambda center: (center - points) / np.linalg.norm(points - center, axis=1)[:, None],
        **dict.fromkeys(["xtol", "ftol", "gtol"], 1e-15),
    )
    fit = fit_circle if dimension == 2 else fit_sphere
    found = fit(points, radius=25, loss="l2", scale=0.02)
    assert_allclose([*found.center, found.radius], [*expected.x, 25], atol=1e-7)
    assert_allclose(fit(points, radius=25).center, expected.x, atol=0.05)
    textbook = np.diag(0.02**2 * np.linalg.inv(expected.jac.T @ expected.jac))
    assert_allclose(np.diag(found.covariance), [*textbook, 0], rtol=0.3)


def test_a_known_radius_holds_in_space_and_in_batches():
    rng = np.random.default_rng(7)
    strip = solids.cylinder(rng, 300, 0.2, arc=0.5)
    fit = geometry.fit_cylinders([strip.points], radius=50)[0]
    assert (fit.radius, fit.covariance[6, 6]) == (50, 0)
    assert solids.surface_error(fit, strip) < 0.1
    arc = edges.circle(rng, arc=0.5)
    tilted = fit_circle(arc.points @ (frame := solids.random_frame(rng)[:2]), radius=100)
    assert_allclose([*tilted.center, tilted.radius], [*arc.truth[:2] @ frame, 100], atol=0.3)
    with pytest.raises(ValueError, match="radius"):
        fit_circle(arc.points, radius=-1)


@pytest.mark.parametrize(("smoothing", "turn"), [(0, 0.2), (1.5, 0.2), (3, 0.1)])
@pytest.mark.parametrize("shape", ["plane", "cylinder", "cone"])
def test_a_surfaces_intervals_cover_in_any_order(shape, smoothing, turn):
    rng, fit = np.random.default_rng(9), getattr(geometry, f"fit_{shape}")
    u, v = np.indices((30, 30)).reshape(2, -1) - 14.5
    covered = []
    for _ in range(250):
        noise = gaussian_filter(rng.normal(size=(50, 50)), smoothing)[10:40, 10:40].ravel() / 30
        radius = 10 + noise + (0.2 * v if shape == "cone" else 0)
        rolled = np.c_[radius * np.cos(turn * u), radius * np.sin(turn * u), v]
        points = np.c_[u, v, noise] if shape == "plane" else rolled
        found = fit(rng.permutation(points))
        if shape == "plane":
            errors, rows = [found.point[2], *found.normal[:2]], [2, 3, 4]
        else:
            true_radius = 10 + 0.2 * found.point[2] * (shape == "cone")
            errors = [*found.point[:2], *found.direction[:2], found.radius - true_radius]
            rows = [0, 1, 3, 4, 6]
        covered.append(np.abs(errors) < 1.96 * np.sqrt(np.diag(found.covariance)[rows]))
    assert 0.9 <= np.mean(covered) <= 0.98
    assert_allclose(
        np.diag(fit(points).covariance), np.diag(found.covariance), rtol=0.02, atol=1e-12
    )


def test_a_rectangles_intervals_cover():
    rng = np.random.default_rng(8)
    covered = []
    for edge in (solids.rectangle(rng, share=0.2) for _ in range(400)):
        fit = fit_rectangle(rng.permutation(edge.points))
        covered.append(np.abs(rectangle_error(fit, edge)) < 1.96 * np.sqrt(np.diag(fit.covariance)))
    assert np.all((np.mean(covered, axis=0) >= 0.9) & (np.mean(covered, axis=0) <= 0.98))


@pytest.mark.parametrize("radius", [0, 4, 8])
def test_corners_without_points_have_a_radius_that_is_unknown(radius):
    rng = np.random.default_rng(10)
    x, y = np.linspace(-50, 50, 60), np.linspace(-15, 15, 20)
    sides = [np.c_[x, 0 * x + side] for side in (-25, 25)]
    ends = [np.c_[0 * y + end, y] for end in (-60, 60)]
    fits = [fit_rectangle(rng.normal(np.vstack(sides + ends), 0.05)) for _ in range(100)]
    margins = 1.96 * np.sqrt([fit.covariance[5, 5] for fit in fits])
    assert np.mean(np.abs([fit.corner_radius - radius for fit in fits]) <= margins) >= 0.9
    assert np.median(margins) == pytest.approx(10, abs=1)
    assert max(np.diag(fit.covariance)[:4].max() for fit in fits) < 0.05**2
