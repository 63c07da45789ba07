"""Batches: their three forms, their failures, and threads, forks and Ctrl-C."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from leastwise import FitError
from leastwise.geometry import fit_circle, fit_circles, fit_ellipses, fit_lines
from tests import hard_use
from tests.geometry import edges

RNG = np.random.default_rng(0)
STACK = np.array([edges.circle(RNG, 100, 0.2).points for _ in range(200)])
WEIGHTS = RNG.uniform(0, 1, (200, 100))


def test_every_form_of_batch_equals_the_single_fits():
    expected = [fit_circle(p, weights=w).center for p, w in zip(STACK, WEIGHTS, strict=True)]
    for fits in (
        fit_circles(STACK, weights=WEIGHTS),
        fit_circles(list(STACK), weights=list(WEIGHTS)),
        fit_circles(STACK.reshape(-1, 2), np.arange(201) * 100, weights=WEIGHTS.ravel()),
    ):
        assert_array_equal(fits.center, expected)
        assert_array_equal(fits[-1].center, expected[-1])


def test_a_failed_set_spares_its_neighbours():
    sets = [STACK[0], [], np.full((5, 2), np.nan), np.outer(range(9), [1, 2]), STACK[1, :30]]
    fits = pickle.loads(pickle.dumps(fit_circles(sets)))
    assert fits.ok.tolist() == [True, False, False, False, True]
    assert_array_equal(np.isnan(fits.radius), ~fits.ok)
    assert fits.radius[4] == fit_circle(sets[4]).radius
    assert fits.rms[4] == fits[4].rms == fit_circle(sets[4]).rms
    assert "collinear" in fits.errors[3]
    with pytest.raises(FitError, match=r"set 2.*finite"):
        fits[2]
    assert [fit and fit.radius for fit in fits] == [
        fits.radius[0],
        None,
        None,
        None,
        fits.radius[4],
    ]
    assert_array_equal(fits[::-2].radius, fits.radius[::-2])
    assert (type(fits[3:]), list(fits[3:].errors)) == (type(fits), [0])


def test_empty_batches_and_lines_in_space_have_their_shapes():
    assert fit_circles([]).center.shape == (0, 2)
    assert fit_lines(RNG.normal(size=(4, 9, 3))).endpoints.shape == (4, 2, 3)


@pytest.mark.parametrize(
    "offsets", [[0, 50], [1, 100], [0, 60, 40, 100], [0, 1.5, 100], [], [0, 1e30]]
)
def test_offsets_must_cut_the_points_into_sets(offsets):
    with pytest.raises(ValueError, match="offsets"):
        fit_circles(STACK[0], offsets)


def test_a_malformed_set_is_named():
    with pytest.raises(ValueError, match=r"set 1.*\(n, 2\)"):
        fit_lines([STACK[0], np.ones((5, 3))])


def test_threads_and_forks_change_nothing():
    hard_use.assert_same_on_any_threads(lambda: fit_circles(STACK).center)
    hard_use.assert_survives_fork(lambda: fit_circles(STACK).center)


def test_ctrl_c_stops_a_batch():
    cloud = RNG.normal(size=(40, 2))
    hard_use.assert_interruptible(lambda: fit_ellipses(300_000 * [cloud]))
