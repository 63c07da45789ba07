import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_digits, load_iris, load_wine
from sklearn.model_selection import cross_val_score

from leastwise.learn import (
    FarthestSubspaceClassifier,
    NearestFarthestSubspaceClassifier,
    NearestSubspaceClassifier,
)
from tests.learn.datasets import blobs, pictures
from tests.learn.references import subspace_distances

CLASSIFIERS = [
    NearestSubspaceClassifier,
    FarthestSubspaceClassifier,
    NearestFarthestSubspaceClassifier,
]


# Wide; square; tall with small classes; with small and large; with only large.
@pytest.mark.parametrize("shape", [(20, 50), (20, 20), (30, 20), (50, 15), (120, 6)])
@pytest.mark.parametrize("rank", [None, 3])
def test_every_rule_matches_separate_least_squares(shape, rank):
    X, y = blobs(*shape, classes=4)
    X[np.flatnonzero(y == 0)[:2]] = X[np.flatnonzero(y == 1)[0]]
    new, alpha = blobs(110, shape[1], seed=1)[0], 1e-4 * np.mean(X**2) * shape[1]

    def distances(belongs, rank):
        columns = [subspace_distances(X[(y == c) == belongs], new, alpha, rank) for c in range(4)]
        return np.transpose(columns)

    near, far = distances(True, None), distances(False, rank)
    for model, expected in [
        (NearestSubspaceClassifier(rank=rank), -distances(True, rank)),
        (FarthestSubspaceClassifier(rank=rank), far),
        (NearestFarthestSubspaceClassifier(rank=rank), -near / far),
        (NearestFarthestSubspaceClassifier(rank=rank, nearest_weight=0.3), 0.7 * far - 0.3 * near),
    ]:
        assert model.set_params(affine=False).fit(X, y).alpha_ == pytest.approx(alpha)
        assert_allclose(model.decision_function(new), expected, rtol=1e-7, atol=1e-8)
        assert_allclose(model.decision_function(new[:1]), expected[:1], rtol=1e-7, atol=1e-8)
        assert np.array_equal(model.predict(new), expected.argmax(axis=1))


@pytest.mark.parametrize("shape", [(20, 50), (120, 6)])
def test_hulls_give_a_regularised_mahalanobis_distance(shape):
    X, y = blobs(*shape)
    X = X * np.geomspace(1e-3, 1e3, shape[1]) + 50
    Z, expected, ridge = X / X.std(axis=0), [], 0.5 * max(1, 3 * shape[1] / shape[0])
    for members in (Z[y == label] for label in range(3)):
        offsets, scatter = Z - members.mean(axis=0), np.cov(members.T, bias=True)
        solved = np.linalg.solve(scatter + ridge * np.eye(shape[1]), offsets.T)
        expected.append(-np.sqrt(ridge + ridge * np.sum(offsets.T * solved, axis=0)))
    scores = NearestSubspaceClassifier(affine=True).fit(X, y).decision_function(X)
    assert_allclose(scores, np.transpose(expected), rtol=0.02)


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_ordinary_tables_get_hulls_and_relit_images_spans(classifier):
    random = np.random.default_rng(0)
    y = (np.arange(2000) % 20 == 0).astype(int)
    X = random.normal(size=(2000, 3)) * [1, 1000, 1] + 3 * y[:, None] + 20
    assert cross_val_score(classifier(), X, y, scoring="balanced_accuracy").mean() > 0.93
    assert cross_val_score(classifier(), *load_wine(return_X_y=True)).mean() > 0.93
    X, y = pictures((40,))
    assert not classifier().fit(X * random.lognormal(0, 2, (len(X), 1)), y).affine_


def test_no_ridge_gives_plain_distances_despite_duplicates():
    X, y = blobs(15, 40)
    new = blobs(9, 40, seed=1)[0]
    expected = np.transpose([subspace_distances(X[y != c], new, 0, None) for c in range(3)])
    model = FarthestSubspaceClassifier(alpha=0).fit(np.r_[X, X], np.r_[y, y])
    assert_allclose(model.decision_function(new), expected, rtol=1e-4)


@pytest.mark.parametrize("classifier", [CLASSIFIERS[0], CLASSIFIERS[2]])
@pytest.mark.parametrize("load", [load_digits, load_iris])
def test_classes_that_span_the_space_do_not_collapse(classifier, load):
    assert cross_val_score(classifier(), *load(return_X_y=True), cv=5).mean() >= 0.9


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_a_blank_sample_gets_finite_scores(classifier):
    assert np.isfinite(classifier().fit(*blobs(12, 20)).decision_function(np.zeros((1, 20)))).all()


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_a_rank_that_spans_everything_is_refused(classifier):
    with pytest.raises(ValueError, match="below the 4 features"):
        classifier(rank=4).fit(*blobs(30, 4))
