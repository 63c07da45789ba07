from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.covariance import shrunk_covariance
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import accuracy_score, balanced_accuracy_score, recall_score

from leastwise import FitError
from leastwise.learn import FisherDiscriminant, LeastSquaresLDA
from tests.learn import references
from tests.learn.datasets import blobs

Unshrunk = partial(FisherDiscriminant, shrinkage=0)
SCORINGS = {
    "accuracy": accuracy_score,
    "balanced_accuracy": balanced_accuracy_score,
    "g_mean": lambda y, predicted: np.sqrt(recall_score(y, predicted, average=None).prod()),
}


def imbalanced(seed, minority_spread):
    random = np.random.default_rng(seed)
    y = (np.arange(80) < 15).astype(int)
    return random.normal(size=(80, 3)) * np.where(y, minority_spread, 1)[:, None] + y[:, None], y


@pytest.mark.parametrize("shape", [(200, 7), (30, 90), (40, 1), (41, 40), (12_000, 90)])
def test_direction_matches_the_reference(shape):
    X, y = blobs(*shape, classes=2)
    expected = references.fisher_direction(X, y)
    assert_allclose(Unshrunk().fit(X, y).coef_[0], expected, rtol=1e-6, atol=1e-9)


def test_direction_is_that_of_lda():
    X, y = blobs(200, 7, classes=2)
    ratios = Unshrunk().fit(X, y).coef_ / LinearDiscriminantAnalysis().fit(X, y).coef_
    assert_allclose(ratios, abs(ratios[0, 0]))


@pytest.mark.parametrize("minority_spread", [0.3, 1.0, 4.0])
def test_every_rule_matches_its_definition(minority_spread):
    X, y = imbalanced(1, minority_spread)
    z = X @ references.fisher_direction(X, y)
    for name, cut in references.fisher_thresholds(z, y).items():
        model = Unshrunk(threshold=name).fit(X, y)
        assert model.threshold_ == model.thresholds_[name] == pytest.approx(cut, abs=1e-9)
        assert_allclose(model.decision_function(X), z - cut, atol=1e-9)
        assert_allclose(X @ model.coef_[0] + model.intercept_, z - cut, atol=1e-9)


@pytest.mark.parametrize("scoring", SCORINGS)
@pytest.mark.parametrize("threshold", ["best", "sweep"])
def test_searches_find_the_best_cut_nearest_the_midpoint(threshold, scoring):
    X, y = imbalanced(2, 2.0)
    X = X.round()
    model = Unshrunk(threshold=threshold, scoring=scoring).fit(X, y)
    z = X @ model.coef_[0]
    if threshold == "best":
        cuts = np.array(list(references.fisher_thresholds(z, y).values()))
    else:
        levels = np.unique(z.round(10))
        cuts = (np.r_[levels[0] - 1, levels] + np.r_[levels, levels[-1] + 1]) / 2
    scores = np.array([SCORINGS[scoring](y, z > cut) for cut in cuts])
    tied = cuts[scores > scores.max() - 1e-12]
    expected = tied[np.abs(tied - model.thresholds_["midpoint"]).argmin()]
    assert model.threshold_ == pytest.approx(expected)


def test_swapping_the_labels_mirrors_every_threshold():
    X, y = imbalanced(3, 2.0)
    first, second = (FisherDiscriminant(threshold="sweep").fit(X, labels) for labels in (y, 1 - y))
    assert first.thresholds_ == pytest.approx({k: -cut for k, cut in second.thresholds_.items()})


@pytest.mark.parametrize("noise_columns", [0, 5])
def test_a_separating_column_gives_a_perfect_split_under_every_rule(noise_columns):
    y = (np.arange(200) % 10 == 0).astype(int)
    X = np.column_stack([1e-6 * y, np.random.default_rng(0).normal(size=(200, noise_columns))])
    for name in FisherDiscriminant(threshold="sweep").fit(X, y).thresholds_:
        assert FisherDiscriminant(threshold=name).fit(X[:50], y[:50]).score(X, y) == 1


def test_units_constants_and_copies_of_columns_change_nothing():
    X, y = blobs(100, 4, classes=2)
    expected = Unshrunk().fit(X, y).decision_function(X)
    rounded = np.where(np.arange(100) % 2, 0.1 + 0.2, 0.3)
    awkward = np.column_stack([X * [1e7, 1, 1e-7, 1] + [0, 1e5, 0, 0], X[:, 0] - X[:, 3], rounded])
    actual = Unshrunk().fit(awkward, y).decision_function(awkward)
    assert_allclose(actual, expected, atol=1e-8)


def test_nearly_collinear_columns_keep_their_difference():
    X, y = blobs(100, 3, classes=2)
    mixed = X[:, :1] + X * [0, 1e-8, 1e-8]
    expected = Unshrunk().fit(X, y).decision_function(X)
    assert_allclose(Unshrunk().fit(mixed, y).decision_function(mixed), expected, atol=1e-5)


@pytest.mark.parametrize("seed", range(8))
def test_any_mixture_of_units_constants_and_near_or_exact_copies_fits_as_least_squares(seed):
    X, y = blobs(200, 6, classes=2, seed=seed)
    near = X[:, :2] + 1e-7 * X[:, 4:]
    columns = np.column_stack([X[:, :4], np.full(200, 9.0), near, X[:, :3] @ [1, 2, 3]])
    columns *= 10.0 ** np.random.default_rng(seed).integers(-seed, seed + 1, 8)
    expected = Unshrunk().fit(X, y).decision_function(X)
    actual = Unshrunk().fit(columns, y).decision_function(columns)
    assert_allclose(actual, expected, atol=1e-4)
    features = LeastSquaresLDA(alpha=0).fit_transform(columns, y)
    assert_allclose(features, LeastSquaresLDA(alpha=0).fit_transform(X, y), atol=1e-4)


@pytest.mark.parametrize("shape", [(60, 7), (30, 90)])
@pytest.mark.parametrize("shrinkage", ["auto", 0.3])
def test_shrinkage_draws_the_standardised_scatter_to_its_diagonal(shape, shrinkage):
    X, y = blobs(*shape, classes=2)
    sizes, gap = np.bincount(y), X[y == 1].mean(axis=0) - X[y == 0].mean(axis=0)
    shares = [0.5, 0.5] if shrinkage == "auto" else sizes / len(y)
    parts = np.array([shares[label] * np.cov(X[y == label].T, bias=True) for label in (0, 1)])
    deviations = np.sqrt(parts.sum(axis=0).diagonal())
    parts /= np.outer(deviations, deviations)
    scatter, model = parts.sum(axis=0), FisherDiscriminant(shrinkage=shrinkage).fit(X, y)
    if shrinkage == "auto":
        order, squares = len(scatter), np.sum(scatter**2)
        noise = np.sum((np.trace(parts, axis1=1, axis2=2) / order) ** 2 / (sizes - 1))
        shrinkage = (squares + order**2) * noise / (squares - order)
    assert model.shrinkage_ == pytest.approx(shrinkage)
    expected = np.linalg.solve(shrunk_covariance(scatter, shrinkage), gap / deviations) / deviations
    assert_allclose(model.coef_[0], expected / (expected @ gap), rtol=1e-7)


@pytest.mark.parametrize("scoring", SCORINGS)
def test_the_default_leaves_the_midpoint_only_on_evidence(scoring):
    def is_at_midpoint(rows):
        y = (np.arange(rows) % 3 == 0).astype(int)
        noise = np.random.default_rng(0).normal(size=rows) * np.where(y, 1, 0.3)
        model = FisherDiscriminant(scoring=scoring).fit((1.5 * y + noise)[:, None], y)
        return model.threshold_ == model.thresholds_["midpoint"]

    assert is_at_midpoint(30)
    assert not is_at_midpoint(30_000)


def test_probabilities_follow_bayes_rule_for_normal_classes():
    y = np.arange(20_000) % 2
    X = np.random.default_rng(0).normal(size=(20_000, 1)) + 2 * y[:, None] - 1
    model, grid = FisherDiscriminant(threshold="midpoint").fit(X, y), np.linspace(-2, 2, 9)
    assert_allclose(model.predict_proba(grid[:, None])[:, 1], expit(2 * grid), atol=0.015)


def test_refusals_name_the_cause():
    with pytest.raises(FitError, match="coincide"):
        FisherDiscriminant().fit([[0], [2], [1], [1]], [0, 0, 1, 1])
    with pytest.raises(ValueError, match="3 classes"):
        FisherDiscriminant().fit(*blobs(20, 2))
