"""Invariances, and good manners on arbitrary input."""

import contextlib

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from leastwise import geometry
from tests.geometry import edges, solids

LOSSES = st.sampled_from(["tukey", "huber", "huber_squared", "l2"])
SHAPES = [("line", 2), ("circle", 2), ("ellipse", 2), ("line", 3), ("plane", 3), ("sphere", 3)]
SHAPES += [("rectangle", 2), ("circle", 3), ("cylinder", 3), ("cone", 3)]


def sample(shape, dimension, rng):
    if hasattr(solids, shape):
        return getattr(solids, shape)(rng, 100, 0.1).points
    if (shape, dimension) == ("circle", 3):
        return np.column_stack([edges.circle(rng, 60, 0.1).points, rng.normal(0, 0.1, 60)])
    if dimension == 2:
        return getattr(edges, shape)(rng, 60, 0.1).points
    points = rng.normal(0, 50, (60, 3))
    if shape == "sphere":
        points *= 50 / np.linalg.norm(points, axis=1)[:, None]
    else:
        points[:, 1 if shape == "line" else 2 :] = 0
    return points + rng.normal(0, 0.1, (60, 3)) + 4 * (np.arange(60) < 6)[:, None]


@settings(max_examples=150)
@given(
    st.sampled_from(SHAPES), LOSSES, st.integers(0, 2**32), st.integers(-9, 9), st.floats(-1e6, 1e6)
)
def test_a_fit_follows_shift_rotation_and_scale(kind, loss, seed, decades, shift):
    (shape, dimension), rng, factor = kind, np.random.default_rng(seed), 10.0**decades
    fit, points = getattr(geometry, f"fit_{shape}"), sample(shape, dimension, rng)
    turn = (
        edges.rotation(seed)
        if dimension == 2
        else Rotation.from_rotvec(rng.normal(size=3)).as_matrix()
    )
    before, after = fit(points, loss=loss), fit((points @ turn + shift) * factor, loss=loss)
    assert_allclose(np.abs(after.residuals) / factor, np.abs(before.residuals), atol=1e-4)
    assert_allclose(after.scale / factor, before.scale, rtol=1e-3)


@settings(max_examples=400)
@given(st.sampled_from(SHAPES), LOSSES, st.data())
def test_any_points_give_a_finite_fit_or_a_value_error(kind, loss, data):
    shape, dimension = kind
    count = data.draw(st.integers(0, 14))
    values = data.draw(st.sampled_from([st.floats(), st.floats(-1e30, 1e30), st.integers(-2, 2)]))
    points = data.draw(arrays(float, (count, dimension), elements=values))
    weights = data.draw(st.none() | arrays(float, count, elements=st.floats(0, 1e300)))
    with contextlib.suppress(ValueError):
        fit = getattr(geometry, f"fit_{shape}")(points, loss=loss, weights=weights)
        assert np.isfinite([*fit.residuals, *fit.weights, fit.scale]).all()
        assert fit.covariance.ndim == 2
        assert all(defect.length >= 0 for defect in fit.defects())
