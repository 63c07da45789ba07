"""Minimum zones against linear programming, exhaustive search and closed forms."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog, minimize
from scipy.spatial import ConvexHull

from leastwise import FitError
from leastwise.geometry import (
    cylindricity,
    enclosing_circle,
    fit_circle,
    fit_line,
    fit_plane,
    flatness,
    roundness,
    straightness,
)
from tests.geometry import edges, solids

SEEDS = st.integers(0, 2**32)
TURNS = np.radians(np.arange(0, 360, 0.5))


def profile(radii, turns=TURNS):
    return np.column_stack([np.cos(turns), np.sin(turns)]) * np.reshape(radii, (-1, 1))


def ring_by_linear_programming(points):
    center = fit_circle(points, loss="l2").center
    for _ in range(8):
        radii = np.hypot(*(points - center).T)
        slopes, ones = (center - points) / radii[:, None], np.ones((len(points), 1))
        above, below = np.hstack([slopes, -ones, 0 * ones]), np.hstack([-slopes, 0 * ones, ones])
        heights = (radii - radii.mean()) / np.ptp(radii)
        best = linprog(
            [0, 0, 1, -1], np.vstack([above, below]), np.r_[-heights, heights], bounds=(None, None)
        )
        center = center + np.ptp(radii) * best.x[:2]
    return np.ptp(np.hypot(*(points - center).T))


def width_by_exhaustion(points):
    """The narrowest slab is parallel to one edge of the hull in the plane, or to two in space."""
    hull = ConvexHull(points)
    corners, normals = points[hull.vertices], hull.equations[:, :-1]
    if points.shape[1] == 3:
        sides = np.array(
            [points[a] - points[b] for face in hull.simplices for a, b in combinations(face, 2)]
        )
        normals = np.cross(sides[:, None], sides).reshape(-1, 3)
        normals = normals[np.linalg.norm(normals, axis=1) > 1e-9]
    return (np.ptp(corners @ normals.T, axis=0) / np.linalg.norm(normals, axis=1)).min()


@given(
    SEEDS,
    st.sampled_from([8, 60, 400]),
    st.sampled_from([1.0, 3.0, 2 * np.pi]),
    st.sampled_from([0, 0.2]),
)
def test_roundness_equals_linear_programming(seed, count, arc, share):
    points = edges.circle(np.random.default_rng(seed), count, share * (arc > 6), arc=arc).points
    form = roundness(points)
    assert form.value == pytest.approx(ring_by_linear_programming(points), rel=1e-8)
    assert form.reference.residuals.max() == pytest.approx(form.value / 2)
    for reference in ["least_squares", "circumscribed"][: 1 + (arc > 6)]:
        assert form.value <= roundness(points, reference=reference).value * (1 + 1e-12)


@given(SEEDS, st.sampled_from([2, 3]), st.sampled_from([1e-5, 1e-2, 0.2, 1.0]), st.integers(5, 40))
def test_straightness_and_flatness_are_the_width_of_the_hull(seed, dimension, thickness, count):
    rng = np.random.default_rng(seed)
    points = rng.uniform(-1, 1, (count, dimension)) * [thickness, 1, 1][:dimension]
    points = points @ np.linalg.qr(rng.normal(size=(dimension, dimension)))[0] + 100
    assess, fit = (straightness, fit_line) if dimension == 2 else (flatness, fit_plane)
    form = assess(points)
    assert form.value == pytest.approx(width_by_exhaustion(points), rel=1e-7)
    assert form.value <= np.ptp(fit(points, loss="l2").residuals) * (1 + 1e-9)
    assert form.reference.residuals.min() == pytest.approx(-form.value / 2, rel=1e-6)


def test_ties_and_exact_data_do_not_stall():
    pixels = np.column_stack([np.arange(300), np.round(0.013 * np.arange(300))])
    assert straightness(pixels).value == pytest.approx(width_by_exhaustion(pixels), rel=1e-9)
    contour = np.unique(profile(80).round(), axis=0)
    assert roundness(contour).value == pytest.approx(ring_by_linear_programming(contour), rel=1e-8)
    assert straightness([[0, 0], [1, 1]]).value < 1e-15
    assert roundness(profile(5)).value < 1e-13


def test_straightness_in_space_is_the_thinnest_cylinder():
    points = np.random.default_rng(0).normal(0, 0.01, (30, 3)) + np.outer(np.arange(30), [0, 0, 1])

    def margins(x):
        direction = np.array([x[2], x[3], 15]) / np.linalg.norm([x[2], x[3], 15])
        return x[4] - np.linalg.norm(np.cross(points - [x[0], x[1], 15], direction), axis=1)

    best = minimize(
        lambda x: x[4], [0, 0, 0, 0, 0.1], constraints={"type": "ineq", "fun": margins}, tol=1e-14
    )
    assert straightness(points).value == pytest.approx(2 * best.fun, rel=1e-6)


@given(SEEDS)
def test_inscribed_and_circumscribed_circles_equal_exhaustive_search(seed):
    points = profile(np.random.default_rng(seed).normal(10, 0.2, 12), TURNS[::60]) + 50
    centers = [fit_circle(triple).center for triple in combinations(points, 3)]
    centers = np.array(centers + [(a + b) / 2 for a, b in combinations(points, 2)])
    radii = np.linalg.norm(points - centers[np.hypot(*(centers - 50).T) < 3, None], axis=2)
    assert roundness(points, reference="inscribed").reference.radius == pytest.approx(
        radii.min(1).max(), rel=1e-9
    )
    assert roundness(points, reference="circumscribed").reference.radius == pytest.approx(
        radii.max(1).min(), rel=1e-9
    )


def test_an_oval_is_circumscribed_about_its_long_axis():
    form = roundness(profile(10 + 0.1 * np.cos(2 * TURNS)) + 7, reference="circumscribed")
    assert (form.value, form.reference.radius) == pytest.approx((0.2, 10.1), rel=1e-5)
    with pytest.raises(FitError, match="all sides"):
        roundness(profile(10)[:200], reference="inscribed")


@pytest.mark.parametrize("waves", [3, 15, 30])
def test_the_filter_is_gaussian_at_any_spacing(waves):
    kept = 0.02 * 2 ** -((waves / 15) ** 2)
    assert roundness(profile(10 + 0.01 * np.cos(waves * TURNS)), upr=15).value == pytest.approx(
        kept, rel=1e-5
    )
    uneven = np.random.default_rng(1).permutation(TURNS + 0.5 * np.sin(TURNS))
    assert roundness(
        profile(10 + 0.01 * np.cos(waves * uneven), uneven), upr=15
    ).value == pytest.approx(kept, rel=0.02)


def test_outliers_count_unless_dropped():
    points = edges.circle(np.random.default_rng(2), 200, 0.02).points
    assert roundness(points, drop_outliers=True).value < 0.7 < 2 < roundness(points).value


@pytest.mark.parametrize("seed", range(4))
def test_cylindricity_equals_a_constrained_minimiser(seed):
    surface = solids.cylinder(np.random.default_rng(seed), 40)
    form = cylindricity(surface.points)
    point, direction = surface.truth[:3], surface.truth[3:6]
    across = np.linalg.svd([direction])[2][1:]

    def margins(x):
        axis = direction + x[2:4] @ across / 50
        radii = np.linalg.norm(np.cross(surface.points - point - x[:2] @ across, axis), axis=1)
        radii /= np.linalg.norm(axis)
        return np.r_[radii - x[4], x[5] - radii]

    constraint = {"type": "ineq", "fun": margins}
    expected = minimize(
        lambda x: x[5] - x[4], [0, 0, 0, 0, 49, 51], constraints=constraint, tol=1e-13
    )
    assert form.reference.converged
    assert form.value == pytest.approx(expected.fun, abs=1e-7)
    assert np.abs(form.reference.residuals).max() == pytest.approx(form.value / 2)


@pytest.mark.parametrize("count", [2, 3, 5, 12])
def test_the_enclosing_circle_is_the_least_through_two_or_three_points(count):
    rng = np.random.default_rng(count)
    for points in rng.normal(size=(40, count, 2)) * [3, 1]:
        centers = [(a + b) / 2 for a, b in combinations(points, 2)]
        for a, *others in combinations(points, 3):
            chords = np.subtract(others, a)
            centers.append(a + np.linalg.solve(2 * chords, (chords**2).sum(axis=1)))
        radius, center = min((np.hypot(*(points - c).T).max(), tuple(c)) for c in centers)
        found = enclosing_circle(points + 1e4)
        assert [*found.center - 1e4, found.radius] == pytest.approx([*center, radius], abs=1e-9)
