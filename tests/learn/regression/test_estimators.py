"""What both estimators owe: scikit-learn's contract, hard use, and old pickles."""

import pickle
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

from leastwise.learn import ConstrainedRidge, RobustRegression
from tests import hard_use
from tests.learn.regression.references import regression

CHECKED = [ConstrainedRidge(), ConstrainedRidge(alpha="loo"), ConstrainedRidge(alpha=1.0)]
CHECKED += [RobustRegression(), RobustRegression(loss="huber")]
ALL = [*CHECKED, ConstrainedRidge(alpha=0), ConstrainedRidge(alpha="per_direction")]


def fitted(estimator, X, y):
    model = clone(estimator).fit(X, y)
    return model.coef_, model.intercept_, model.standard_errors_


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks(CHECKED)
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", [ConstrainedRidge(), RobustRegression()], ids=repr)
def test_any_layout_gives_the_same_fit_and_masks_are_refused(estimator):
    X, y, _ = regression(1)
    targets = hard_use.awkward_copies(y)
    for name, samples in hard_use.awkward_copies(X).items():
        np.testing.assert_equal(fitted(estimator, samples, targets[name]), fitted(estimator, X, y))
    with pytest.raises(ValueError, match="masked"):
        fitted(estimator, np.ma.masked_greater(X, 2), y)


@pytest.mark.parametrize("estimator", ALL, ids=repr)
def test_threads_do_not_matter(estimator):
    X, y, _ = regression(2, 30_000, 20, noise=1e-4)
    hard_use.assert_same_on_any_threads(lambda: fitted(estimator, X, y))


def test_fork():
    X, y, _ = regression(3, 30_000, 20)
    hard_use.assert_survives_fork(lambda: [fitted(estimator, X, y) for estimator in ALL[::3]])


def test_ctrl_c():
    X, y, _ = regression(4, 4000, 900)
    hard_use.assert_interruptible(lambda: RobustRegression(tol=0).fit(X, y))


CELLS = st.sampled_from([0, 1, -1, 0.1, 1e-300, 1e300, -1e308]) | st.floats(-1e3, 1e3)


@pytest.mark.parametrize("estimator", ALL, ids=repr)
@given(arrays(float, array_shapes(min_dims=2, max_dims=2, min_side=2, max_side=9), elements=CELLS))
def test_anything_gets_a_finite_fit_or_a_refusal(estimator, table):
    with suppress(ValueError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        assert np.isfinite(fitted(estimator, table[:, 1:], table[:, 0])[0]).all()


@pytest.mark.parametrize(
    "path",
    sorted(Path(__file__).parents[1].glob("released/*.regression.pickle")),
    ids=lambda path: path.stem,
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_released_models_predict_as_they_did(path):
    for model, X, predictions, covariance in pickle.loads(path.read_bytes()):
        np.testing.assert_allclose(model.predict(X), predictions)
        np.testing.assert_allclose(model.covariance_, covariance)
