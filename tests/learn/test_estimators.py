"""What every estimator owes its users."""

import pickle
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import parametrize_with_checks

from leastwise import FitError, learn
from tests import hard_use
from tests.learn.catalogue import (
    CLASSIFIERS,
    DISCRIMINANTS,
    ESTIMATORS,
    SMOOTH,
    fitted,
    output,
)
from tests.learn.datasets import blobs, documents, pictures

DEFAULTS = [kind() for kind in dict.fromkeys(map(type, ESTIMATORS))]
FISHER = CLASSIFIERS[0]
seeds, lengths = st.integers(0, 2**32 - 1), st.sampled_from([5, 60])


def each(estimators):
    return pytest.mark.parametrize("estimator", estimators, ids=repr)


def assert_same_shape(actual, expected, tolerance=1e-5):
    """Two outputs agree, but for one overall factor and the signs of their columns."""
    actual, expected = (np.abs(values) / np.abs(values).max() for values in (actual, expected))
    assert_allclose(actual, expected, atol=tolerance)


def self_output(estimator, X, y):
    """The output of a model, fitted to most of the samples, for all of them."""
    return output(fitted(estimator, X[5:], y[5:]), X)


@parametrize_with_checks([*DEFAULTS, *(e for e in ESTIMATORS if not repr(e).endswith("()"))])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@each(ESTIMATORS)
@settings(max_examples=8)
@given(seeds, lengths, st.sampled_from([1e-9, 1e-6, 255.0, 1e9]))
def test_units_do_not_matter(estimator, seed, length, factor):
    X, y = pictures((length,), per_class=7, seed=seed)
    assert_same_shape(self_output(estimator, X * factor, y), self_output(estimator, X, y), 1e-3)


# The affinities of supervised LPP are cosines, which an offset changes.
@each([FISHER, *DISCRIMINANTS, *(e for e in SMOOTH if repr(e) != "SmoothLPP()")])
@settings(max_examples=8)
@given(seeds, lengths, st.sampled_from([-3.0, 1e5]))
def test_the_origin_does_not_matter(estimator, seed, length, shift):
    X, y = pictures((length,), per_class=7, seed=seed)
    assert_same_shape(self_output(estimator, X + shift, y), self_output(estimator, X, y), 1e-3)


@each([*CLASSIFIERS, *(e for e in DISCRIMINANTS if not getattr(e, "l1_ratio", 0))])
@settings(max_examples=8)
@given(seeds, lengths)
def test_rotation_does_not_matter(estimator, seed, length):
    # Shrinkage and affine hulls standardise the columns. So does Fisher's discriminant without
    # either, which shows only when it is underdetermined.
    plain = {"shrinkage": 0, "affine": False}.items()
    estimator = clone(estimator).set_params(**{k: v for k, v in plain if hasattr(estimator, k)})
    length = 5 if isinstance(estimator, learn.FisherDiscriminant) else length
    X, y = pictures((length,), per_class=7, seed=seed)
    rotation = np.linalg.qr(np.random.default_rng(seed).normal(size=(length, length)))[0]
    assert_same_shape(self_output(estimator, X @ rotation, y), self_output(estimator, X, y))


@pytest.mark.filterwarnings("ignore::UserWarning")
@each(ESTIMATORS)
@settings(max_examples=60)
@given(st.data())
def test_any_samples_give_numbers_or_a_plain_refusal(estimator, data):
    entries = st.sampled_from([0.0, 1.0, 2.0, 0.1, 1e-160, 1e-30, 1e30, 1e200]) | st.floats(0, 9)
    X = data.draw(arrays(float, array_shapes(min_dims=2, max_dims=2, max_side=8), elements=entries))
    y = data.draw(arrays(int, len(X), elements=st.integers(0, 3), fill=st.nothing()))
    if get_tags(estimator).input_tags.sparse and data.draw(st.booleans()):
        X = sparse.csr_matrix(X)
    with suppress(ValueError):
        assert np.isfinite(output(fitted(estimator, X, y), X)).all()


@each(ESTIMATORS)
def test_memory_layout_and_dtype_do_not_matter(estimator):
    X, y = pictures((12,))
    X = (40 * X).round()
    model = fitted(estimator, X, y)
    expected = output(model, X)
    others = {"uint8": X.astype("u1"), "list": X.tolist(), "unmasked": np.ma.array(X)}
    for copy in (hard_use.awkward_copies(X) | others).values():
        assert_allclose(output(fitted(estimator, copy, y), copy), expected, atol=1e-9)
        assert_array_equal(copy, X)
    for copy in hard_use.awkward_copies(X.astype("f4")).values():
        assert_allclose(output(model, copy), expected, atol=1e-9)


@each(ESTIMATORS)
def test_a_model_keeps_no_view_of_its_input(estimator):
    X, y = pictures((12,))
    model, new = fitted(estimator, X, y), X.copy()
    expected = output(model, new)
    X[:], y[:] = 0, 0
    assert_array_equal(output(model, new), expected)


@each(ESTIMATORS)
def test_bad_samples_are_refused(estimator):
    X, y = pictures((12,))
    model, spoilt = fitted(estimator, X, y), np.arange(X.size).reshape(X.shape) == 40
    for bad, message in [
        (np.ma.array(X, mask=spoilt), "masked"),
        (np.where(spoilt, np.nan, X), "row 3 holds NaN"),
        (np.where(spoilt, np.nan, X).tolist(), "row 3 holds NaN"),
        (np.where(spoilt, np.inf, X), "inf"),
        (X + 1j, "Complex"),
        (X.astype(str), "text"),
    ]:
        with pytest.raises(ValueError, match=message):
            fitted(estimator, bad, y)
        with pytest.raises(ValueError, match=message):
            output(model, bad)


@each(ESTIMATORS)
def test_a_refused_refit_leaves_the_model_as_it_was(estimator):
    X, y = pictures((12,), classes=2)
    model = fitted(estimator, X, y)
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match="NaN"):
        model.fit(np.full((len(y), 5), np.nan), y + 7)
    assert pickle.dumps(model) == before


@each(DEFAULTS)
def test_a_bad_parameter_is_refused_by_name(estimator):
    X, y = pictures((12,))
    for name in estimator.get_params().keys() - {"random_state"}:
        for value in ("atuo", -1):
            with pytest.raises((ValueError, TypeError), match=f"{name}|n_splits"):
                fitted(clone(estimator).set_params(**{name: value}), X, y)


@each([e for e in ESTIMATORS if not isinstance(e, learn.SmoothRegression)])
@pytest.mark.filterwarnings("ignore:The least populated class")
def test_lone_samples_constants_duplicates_and_text_labels_fit(estimator):
    X, y = pictures((30,), classes=2)
    X[:, 3], X[2] = 1.0, X[0]
    labels = np.where(np.arange(8) == 7, "lone", "" if estimator is FISHER else y.astype(str))
    model = clone(estimator).fit(X, labels)
    assert np.isfinite(output(model, X)).all()
    if estimator in CLASSIFIERS:
        assert_array_equal(model.predict(X), labels)


@pytest.mark.parametrize(
    "classes", [[-1, 1], [False, True], [0.0, 3.0], [5, 10**12], np.int8([-128, 127]), ["a", "b"]]
)
def test_labels_of_any_kind_come_back_as_they_went_in(classes):
    y = np.array(classes)[np.arange(200) % 2]
    X = (np.arange(200.0) % 2)[:, None]
    assert_array_equal(learn.FisherDiscriminant().fit(X, y).predict(X), y, strict=True)


@each([*DISCRIMINANTS, learn.SmoothLDA(), learn.LocalNMFLDA(random_state=0)])
@pytest.mark.parametrize("noise_columns", [0, 4])
def test_a_separating_column_gives_a_perfect_split(estimator, noise_columns):
    y = np.arange(300) % 2
    X = np.column_stack([y, np.random.default_rng(0).random((300, noise_columns))])
    assert (
        make_pipeline(clone(estimator), KNeighborsClassifier(1)).fit(X[:60], y[:60]).score(X, y)
        == 1
    )


@each([FISHER, *DISCRIMINANTS, learn.SmoothLDA(), learn.SmoothPCA(), learn.SmoothNPE()])
def test_identical_samples_determine_nothing(estimator):
    with pytest.raises(FitError, match="coincide"):
        fitted(estimator, np.full((8, 3), 0.1), np.arange(8) % 2)


def test_frames_pipelines_and_grid_searches():
    X, y = pictures((4, 5), per_class=6)
    frame = pd.DataFrame(X).add_prefix("pixel")
    steps = learn.SmoothLDA(2, grid_shape=(4, 5)), learn.NearestSubspaceClassifier()
    pipeline = make_pipeline(*steps).set_output(transform="pandas")
    search = GridSearchCV(pipeline, {"smoothlda__alpha": [0.1, "auto"]}, cv=2).fit(frame, y)
    projection = search.best_estimator_[0]
    assert projection.transform(frame).columns.tolist() == ["smoothlda0", "smoothlda1"]
    assert_allclose(projection.transform(frame), (X - projection.mean_) @ projection.components_.T)
    with pytest.raises(ValueError, match="same order"):
        projection.transform(frame.iloc[:, ::-1])


@each([e for e in DEFAULTS if not isinstance(e, learn.LocalNMF | learn.LocalNMFLDA)])
def test_a_matrix_past_the_limit_is_refused_before_it_is_read(estimator):
    if isinstance(estimator, learn.NearestSubspaceClassifier):
        estimator = learn.FarthestSubspaceClassifier()
    huge = np.broadcast_to(np.uint8(1), (100_000, 100_000))
    with pytest.raises(ValueError, match="above the limit of 16384"):
        fitted(estimator, huge, np.arange(len(huge)) % 2)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems may promise any amount")
def test_a_result_too_large_for_memory_is_an_error():
    model = learn.LeastSquaresLDA().fit(*blobs(30, 2))
    with pytest.raises(ValueError, match="memory cannot hold"):
        model.transform(np.broadcast_to(1.0, (2**50, 2)))


@each(ESTIMATORS)
@pytest.mark.parametrize("shape", [(9000, 60), (150, 4200)])
def test_threads_change_no_bit(estimator, shape):
    X, y = blobs(*shape, classes=10)
    X -= X.min()
    estimator = clone(estimator)
    if "random_state" in estimator.get_params():
        estimator.max_iter = 3
    if isinstance(estimator, learn.SmoothLPP | learn.SmoothNPE):
        X, y = X[:400, :700], y[:400]
    if "tol" in estimator.get_params():
        estimator.tol = 0.0 if "random_state" in estimator.get_params() else 0.05
    hard_use.assert_same_on_any_threads(lambda: output(fitted(estimator, X, y), X))


@each(DISCRIMINANTS[:5])
def test_threads_change_no_bit_on_sparse_samples(estimator):
    X, y = documents(540, 900, classes=10, length=10)
    hard_use.assert_same_on_any_threads(lambda: output(fitted(estimator, X, y), X))


@each([learn.LeastSquaresLDA(l1_ratio=0.5), learn.LocalNMF(30, max_iter=5, random_state=0)])
def test_a_forked_child_gets_the_same_answer(estimator):
    X, y = pictures((600,), classes=20)
    hard_use.assert_survives_fork(lambda: fitted(estimator, X, y).components_)


@each(
    [
        learn.LocalNMF(max_iter=10**9),
        learn.LeastSquaresLDA(1e-12, l1_ratio=1, tol=0, max_iter=10**9),
        learn.LeastSquaresLDACV(l1_ratio=1, n_alphas=10_000, tol=0),
        learn.FarthestSubspaceClassifier(rank=5),
    ]
)
def test_ctrl_c_stops_a_long_fit(estimator):
    X, y = pictures((700,), classes=120, per_class=5)
    hard_use.assert_interruptible(lambda: fitted(estimator, X, y))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parent.glob("released/*[0-9].pickle")), ids=lambda path: path.stem
)
def test_released_models_still_open_and_give_the_same_numbers(path):
    X, models = pickle.loads(path.read_bytes())
    assert models
    for model, expected in models:
        assert_allclose(output(model, X), expected, atol=1e-9, err_msg=repr(model))
