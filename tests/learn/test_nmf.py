import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning

from leastwise.learn import LocalNMF, LocalNMFLDA
from tests.learn import references
from tests.learn.datasets import pictures


@pytest.mark.parametrize(("dtype", "tolerance"), [("f8", 1e-9), ("f4", 2e-3)])
@pytest.mark.parametrize(("shape", "parts"), [((7, 9), 5), ((3,), 1), ((48,), 8), ((250,), 11)])
@pytest.mark.parametrize("local", [True, False])
def test_iterations_match_the_reference(local, shape, parts, dtype, tolerance):
    X = pictures(shape, classes=5, per_class=11)[0]
    model = LocalNMF(parts, local=local, max_iter=45, random_state=3).fit(X.astype(dtype))
    assert model.n_iter_ == 45
    assert_allclose(model.components_, references.nmf(X, parts, 45, 3, local), rtol=tolerance)


def test_the_plain_form_is_the_kl_nmf_of_scikit_learn():
    X = pictures((30,))[0]
    random = np.random.RandomState(0)
    start = {"W": random.uniform(0.1, 1, (20, 4)), "H": random.uniform(0.1, 1, (4, 30))}
    peer = NMF(4, init="custom", solver="mu", beta_loss="kullback-leibler", max_iter=50, tol=0)
    expected = peer.fit(X, **start).components_
    parts = LocalNMF(4, local=False, max_iter=50, random_state=0).fit(X).components_
    assert_allclose(parts, expected / expected.sum(axis=1, keepdims=True), rtol=1e-8)


def test_disjoint_parts_are_found_and_restore_the_samples():
    truth = np.kron(np.eye(4), [1, 2, 3, 0, 2]) / 8
    X = 255 * np.random.default_rng(0).random((60, 4)) @ truth
    X[7] = 0
    model = LocalNMF(4, random_state=0).fit(X)
    assert_allclose(model.components_[model.components_.argmax(axis=1).argsort()], truth, atol=1e-6)
    assert_allclose(model.transform(X), X @ np.linalg.pinv(model.components_), atol=1e-9)
    assert_allclose(model.inverse_transform(model.transform(X)), X, atol=1e-3)


def test_a_tolerance_stops_when_the_parts_settle_or_else_warns():
    X = pictures((12,))[0]
    model = LocalNMF(3, tol=1e-4, max_iter=10**6, random_state=0).fit(X)
    steps = [references.nmf(X, 3, model.n_iter_ - back, 0, True) for back in range(3)]
    last, before = np.abs(np.diff(steps, axis=0)).sum(axis=2).max(axis=1)
    assert last < 1e-4 <= before
    with pytest.warns(ConvergenceWarning):
        LocalNMF(3, tol=1e-4, max_iter=3).fit(X)


def test_discriminants_are_ridge_lda_on_the_parts_then_gram_schmidt():
    X, y = pictures((6, 7))
    plain, orthogonal = (
        LocalNMFLDA(9, orthogonalize=flag, max_iter=300, random_state=0).fit(X, y)
        for flag in (False, True)
    )
    overlaps = X @ plain.parts_.T
    means = np.array([overlaps[y == label].mean(axis=0) for label in y])
    within, between = np.cov((overlaps - means).T, bias=True), np.cov(means.T, bias=True)
    mixtures = linalg.eigh(between, within + 0.1 * within.trace() / 9 * np.eye(9))[1][:, :-5:-1]
    references.assert_same_rows(plain.components_, mixtures.T @ plain.parts_)
    references.assert_same_rows(orthogonal.components_, np.linalg.qr(plain.components_.T)[0].T)


@pytest.mark.parametrize("estimator", [LocalNMF, LocalNMFLDA])
def test_negative_samples_are_refused(estimator):
    X, y = pictures((5,))
    with pytest.raises(ValueError, match="Negative values"):
        estimator().fit(X - X.mean(), y)
