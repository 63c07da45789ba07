"""Accuracy under burrs, efficiency on clean data, and the coverage of intervals."""

import numpy as np
import pytest

from leastwise.geometry import fit_circle, fit_ellipse, fit_line, fit_plane, fit_sphere
from tests.geometry import edges

CURVES = [(edges.line, fit_line), (edges.circle, fit_circle), (edges.ellipse, fit_ellipse)]


def deviation(fit, edge):
    """Return the fitted parameters less the true ones, in the order of the covariance."""
    if edge.truth.ndim == 2:
        x, y = (edge.truth[1] - edge.truth[0]) / 200
        found = np.array([(fit.point - edge.truth[0]) @ [-y, x], fit.angle - np.arctan2(y, x)])
    elif len(edge.truth) == 3:
        return np.array([*fit.center, fit.radius]) - edge.truth
    else:
        found = np.array([*fit.center, *fit.semi_axes, fit.angle]) - edge.truth
    found[-1] = (found[-1] + 1) % np.pi - 1
    return found


@pytest.mark.parametrize(
    ("make", "fit", "burr", "limit"),
    [
        *[
            (edges.line, fit_line, {"share": share, "at_end": at_end}, 0.05)
            for share in (0.1, 0.3, 0.45)
            for at_end in (False, True)
        ],
        (edges.circle, fit_circle, {"share": 0.3}, 0.08),
        (edges.ellipse, fit_ellipse, {"share": 0.3}, 0.08),
    ],
)
def test_a_burr_does_not_move_the_fit(make, fit, burr, limit):
    rng = np.random.default_rng(0)
    errors = [
        edges.error(fit(edge.points), edge) for edge in (make(rng, **burr) for _ in range(500))
    ]
    assert np.median(errors) <= limit
    assert np.mean(np.greater(errors, 0.5)) <= 0.02


@pytest.mark.parametrize(("make", "fit"), CURVES)
def test_clean_data_lose_little_against_least_squares(make, fit):
    rng = np.random.default_rng(1)
    clean = [make(rng) for _ in range(3000)]
    robust, plain = (
        np.var([deviation(fit(edge.points, loss=loss), edge) for edge in clean], axis=0)
        for loss in ("tukey", "l2")
    )
    assert np.mean(plain / robust) >= 0.93


@pytest.mark.parametrize("correlation", [0.0, 0.8])
@pytest.mark.parametrize(("make", "fit"), CURVES)
def test_intervals_cover_whatever_the_correlation_and_order(make, fit, correlation):
    rng = np.random.default_rng(2)
    covered = []
    for _ in range(1500):
        edge = make(rng, correlation=correlation)
        found = fit(rng.permutation(edge.points))
        if edge.truth.ndim == 2 and found.direction @ (edge.truth[1] - edge.truth[0]) < 0:
            edge = edges.Edge(edge.points, edge.truth[::-1], edge.burr)
        covered.append(np.abs(deviation(found, edge)) < 1.96 * np.sqrt(np.diag(found.covariance)))
    assert np.all(np.mean(covered, axis=0) >= 0.90)
    assert np.all(np.mean(covered, axis=0) <= 0.98)


def in_space(rng, shape):
    """Return 100 noisy points, a third of them outliers, of a shape about the origin."""
    points = rng.uniform(-50, 50, (100, 3))
    if shape is fit_sphere:
        points *= 50 / np.linalg.norm(points, axis=1)[:, None]
    else:
        points[:, 1 if shape is fit_line else 2 :] = 0
    points[:33] *= 1.1
    points[:33, 2] += rng.uniform(3, 6, 33) * (shape is not fit_sphere)
    return points + rng.normal(0, 0.1, (100, 3))


@pytest.mark.parametrize(
    ("fit", "parameters", "truth", "checked"),
    [
        (fit_line, lambda f: [*f.point, *f.direction], 0, [1, 2, 4, 5]),
        (fit_plane, lambda f: [*f.point, *f.normal], 0, [2, 3, 4]),
        (fit_sphere, lambda f: [*f.center, f.radius], [0, 0, 0, 50], [0, 1, 2, 3]),
    ],
)
def test_shapes_in_space_resist_outliers_and_know_their_error(fit, parameters, truth, checked):
    rng = np.random.default_rng(3)
    fits = [fit(in_space(rng, fit)) for _ in range(600)]
    errors = np.array([np.subtract(parameters(found), truth) for found in fits])[:, checked]
    deviations = np.sqrt([np.diag(found.covariance)[checked] for found in fits])
    assert np.abs(errors).max() < 0.15
    assert 0.92 <= np.mean(np.abs(errors) < 1.96 * deviations) <= 0.98
