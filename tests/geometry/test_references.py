"""Fits against slow, plain versions of the same mathematics."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import least_squares

from leastwise.geometry import fit_circle, fit_ellipse, fit_line, fit_plane, fit_sphere
from tests.geometry import edges


def reweighted_line(points, weigh):
    weights = np.ones(len(points))
    for _ in range(1000):
        centroid = np.average(points, axis=0, weights=weights)
        offsets = points - centroid
        normal = np.linalg.eigh((weights * offsets.T) @ offsets)[1][:, 0]
        weights = weigh(np.abs(offsets @ normal))
    return centroid, normal, weights


@pytest.mark.parametrize("share", [0.0, 0.1, 0.3])
@pytest.mark.parametrize(
    ("loss", "weigh"),
    [
        ("huber_squared", lambda d: np.minimum(1, 2 * np.median(d) / 0.6745 / d) ** 2),
        ("huber", lambda d: np.minimum(1, 1.345 * np.median(d) * 1.482602218505602 / d)),
    ],
)
def test_huber_losses_equal_the_plain_loop(loss, weigh, share):
    points = edges.line(np.random.default_rng(3), 100, share).points
    centroid, normal, weights = reweighted_line(points, weigh)
    fit = fit_line(points, loss=loss)
    assert_allclose(fit.point, centroid, rtol=0, atol=1e-6)
    assert_allclose(fit.normal * np.sign(fit.normal @ normal), normal, atol=1e-9)
    assert_allclose(fit.weights, weights, atol=1e-6)


def test_weighted_sphere_equals_scipy():
    rng = np.random.default_rng(4)
    directions = rng.normal([0, 0, 1], 0.5, (60, 3))
    points = 5 * directions / np.linalg.norm(directions, axis=1)[:, None] + rng.normal(
        7, 0.2, (60, 3)
    )
    weights = rng.uniform(0, 3, 60)

    def residuals(sphere):
        return np.sqrt(weights) * (np.linalg.norm(points - sphere[:3], axis=1) - sphere[3])

    expected = least_squares(residuals, [7, 7, 7, 5], xtol=1e-15, ftol=1e-15, gtol=1e-15).x
    fit = fit_sphere(points, loss="l2", weights=weights)
    assert_allclose([*fit.center, fit.radius], expected, atol=1e-6)


def test_plane_equals_the_singular_value_decomposition():
    points = np.random.default_rng(5).normal(size=(50, 3)) @ [[3, 1, 0], [0, 2, 1], [0, 0, 0.1]]
    normal = np.linalg.svd(points - points.mean(axis=0))[2][-1]
    fit = fit_plane(points, loss="l2")
    assert_allclose(fit.normal, normal * np.sign(normal[np.abs(normal).argmax()]), atol=1e-12)
    assert_allclose(fit.residuals, (points - points.mean(axis=0)) @ fit.normal, atol=1e-12)


@pytest.mark.parametrize("semi_axes", [(5, 5), (5, 3), (5, 0.1)])
def test_ellipse_distance_is_geometric_everywhere(semi_axes):
    turns = np.linspace(0, 2 * np.pi, 200_000, endpoint=False)
    outline = np.column_stack([np.cos(turns), np.sin(turns)]) * semi_axes
    fit = fit_ellipse(outline[::5000])
    probes = np.random.default_rng(6).normal(0, 4, (40, 2))
    probes = np.vstack([probes, [[0, 0], [1, 0], [3.2, 0], [0, 1], [9, 0], [-3e4, 1e4]]])
    nearest = np.array([np.hypot(*(outline - probe).T).min() for probe in probes])
    outside = np.hypot(*(probes / semi_axes).T) > 1
    assert_allclose(fit.distance(probes), np.where(outside, nearest, -nearest), atol=1e-6)


def test_a_nearly_straight_arc_keeps_its_radius():
    x = np.linspace(-50, 50, 60)
    fit = fit_circle(np.column_stack([x, x**2 / (1e7 + np.sqrt(1e14 - x**2))]))
    assert fit.radius == pytest.approx(1e7, rel=1e-6)


def test_covariance_with_a_known_scale_is_the_textbook_one():
    turns = np.linspace(0, 2, 40)
    unit = np.column_stack([np.cos(turns), np.sin(turns)])
    # Alternating errors show no positive correlation.
    points = unit * (10 + 0.01 * (-1) ** np.arange(40))[:, None]
    jacobian = np.column_stack([unit, np.ones(40)])
    expected = 0.01**2 * np.linalg.inv(jacobian.T @ jacobian)
    assert_allclose(fit_circle(points, loss="l2", scale=0.01).covariance, expected, rtol=2e-3)
