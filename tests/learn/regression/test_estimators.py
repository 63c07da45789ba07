"""What both estimators owe: scikit-learn's contract, hard use, and old pickles."""

import pickle
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose
from scipy import sparse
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


def repeated_rows(estimator):
    """Weights are inverse variances. Only under a given penalty are those the same as repeats."""
    names = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]
    is_given = getattr(estimator, "alpha", None) == 1.0
    return {} if is_given else dict.fromkeys(names, "weights are inverse variances")


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks(CHECKED, expected_failed_checks=repeated_rows)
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


def one_hot(seed, rows=400):
    """A full set of dummies, a year, a sparse count and an empty column."""
    random = np.random.default_rng(seed)
    counts = random.poisson(0.3, rows)
    X = np.c_[
        np.eye(9)[random.integers(9, size=rows)], random.normal(2020, 5, rows), counts, 0 * counts
    ]
    return X, X @ random.normal(size=12) + random.normal(size=rows), random.uniform(0.3, 3, rows)


@pytest.mark.filterwarnings("ignore:X has 12 features")
@pytest.mark.parametrize("estimator", [*CHECKED, ALL[-1]], ids=repr)
@pytest.mark.parametrize("has_intercept", [True, False])
def test_sparse_samples_equal_dense_ones(estimator, has_intercept):
    X, y, weights = one_hot(5)
    estimator = clone(estimator).set_params(fit_intercept=has_intercept)
    dense, stored = (clone(estimator).fit(x, y, weights) for x in (X, sparse.csr_array(X)))
    assert_allclose(stored.coef_, dense.coef_, rtol=1e-4, atol=1e-4)
    assert_allclose(stored.standard_errors_, dense.standard_errors_, rtol=1e-3, atol=1e-8)
    assert_allclose(stored.predict_interval(sparse.csc_array(X)), dense.predict_interval(X), 1e-5)


@pytest.mark.parametrize("estimator", [e for e in ALL if e is not CHECKED[2]], ids=repr)
def test_weights_are_inverse_variances_up_to_any_factor(estimator):
    X, y, _ = regression(6, noise=3)
    weights = 1.0 + np.arange(60) % 4
    model, scaled = (clone(estimator).fit(X, y, weights * factor) for factor in (1, 1e-7 * np.pi))
    assert_allclose(scaled.coef_, model.coef_, rtol=1e-6)
    assert_allclose(scaled.standard_errors_, model.standard_errors_, rtol=1e-6)
    assert_allclose(scaled.predict_interval(X), model.predict_interval(X), rtol=1e-6)
    padded = clone(estimator).fit(np.r_[X, 1e9 * X], np.r_[y, y], np.r_[weights, 0 * weights])
    assert_allclose(padded.coef_, model.coef_, rtol=1e-6)
    assert_allclose(padded.scale_, model.scale_, rtol=1e-6)


@pytest.mark.parametrize("estimator", [ConstrainedRidge(), RobustRegression()], ids=repr)
@pytest.mark.parametrize("kind", ["normal", "heavy", "proportional", "weighted"])
@pytest.mark.parametrize("shape", [(15, 2), (50, 15), (200, 2)])
def test_prediction_intervals_cover(estimator, kind, shape):
    (rows, features), covered = shape, []
    for seed in range(40):
        random = np.random.default_rng(seed)
        X = random.uniform(1, 9, (rows + 200, features))
        noise = random.standard_t(3 if kind == "heavy" else 1e6, len(X))
        y = X.sum(axis=1) + noise * (X[:, 0] if kind in ("proportional", "weighted") else 1)
        weights = X[:, 0] ** -2 if kind == "weighted" else np.ones(len(X))
        model = clone(estimator).fit(X[:rows], y[:rows], weights[:rows])
        low, high = model.predict_interval(X[rows:], sample_weight=weights[rows:]).T
        covered.append((low <= y[rows:]) & (y[rows:] <= high))
    assert 0.9 <= np.mean(covered) <= 0.985


@pytest.mark.parametrize("estimator", [ConstrainedRidge(), RobustRegression()], ids=repr)
def test_nan_is_refused_with_its_row_and_the_last_model_stays(estimator):
    X, y, _ = regression(7)
    model = clone(estimator).fit(X, y)
    before, is_bad = model.standard_errors_, np.arange(60) == 41
    spoilt = np.where(is_bad[:, None], np.nan, X)[:, :3]
    for samples in (spoilt, pd.DataFrame(spoilt).add_prefix("x"), sparse.csr_array(spoilt)):
        with pytest.raises(ValueError, match="X must be finite, but row 41 holds NaN"):
            model.fit(samples, y)
    with pytest.raises(ValueError, match="y must be finite, but row 41 holds NaN"):
        model.fit(X, pd.Series(y).mask(is_bad))
    assert model.n_features_in_ == 6
    assert_allclose(model.standard_errors_, before)
    assert_allclose(model.fit(X, 2 * y).standard_errors_, 2 * before, rtol=1e-6)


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
        assert_allclose(model.predict(X), predictions)
        assert_allclose(model.covariance_, covariance)
        assert_allclose(model.standard_errors_**2, covariance.diagonal())
        if path.name.startswith("0.1.0"):
            with pytest.raises(ValueError, match="earlier release"):
                model.predict_interval(X)
        else:
            assert np.isfinite(model.predict_interval(X)).all()
