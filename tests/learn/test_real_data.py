"""Accuracy on public data sets, at the default settings."""

import numpy as np
import pytest
from scipy.stats import gmean, rankdata
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import RidgeClassifierCV
from sklearn.metrics import roc_curve
from sklearn.model_selection import (
    LeaveOneOut,
    RepeatedStratifiedKFold,
    StratifiedKFold,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline

from leastwise import learn
from tests.learn import datasets
from tests.learn.datasets import choose_per_class, neighbour_accuracy
from tests.learn.memory import peak_megabytes
from tests.learn.references import all_pairs

LEAD_ON_ACCURACY = {"count", "count_std", "total_deviation", "inner_total_deviation"}
LEAD_ON_BALANCE = {"std", "gaussian", "mean_deviation", "inner_mean_deviation"}


def threshold_scores(X, y):
    """The rules' names, and for each its 5-fold accuracy, balanced accuracy and G-mean."""
    scores = []
    for training, held_out in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y):
        model = learn.FisherDiscriminant(threshold="sweep", shrinkage=0)
        model.fit(X[training], y[training])
        truth = y[held_out] == model.classes_[1]
        right = (X[held_out] @ model.coef_.T > list(model.thresholds_.values())) == truth[:, None]
        recalls = [right[truth == side].mean(axis=0) for side in np.unique(truth)]
        scores.append([right.mean(axis=0), np.mean(recalls, axis=0), gmean(recalls)])
    return list(model.thresholds_), 100 * np.mean(scores, axis=0)


def test_thresholds_on_keel(data):
    names, scores = zip(*(threshold_scores(*s) for s in datasets.keel(data).values()), strict=True)
    names, scores = np.array(names[0]), np.array(scores)
    assert scores[:, 1, names == "best"].mean() >= 85.0
    ranks = rankdata(-scores[..., :11], axis=2).mean(axis=0)
    by_accuracy, by_balance, by_g_mean = ranks.argsort(axis=1)
    assert set(names[by_accuracy[:4]]) == LEAD_ON_ACCURACY
    assert set(names[by_balance[:4]]) == LEAD_ON_BALANCE
    assert set(names[by_g_mean[:4]]) == LEAD_ON_BALANCE


def balanced_accuracy(model, X, y, shuffles):
    """The percentage, as a mean over five folds of each of so many shuffles."""
    recalls = []
    for training, held_out in RepeatedStratifiedKFold(n_repeats=shuffles, random_state=0).split(
        X, y
    ):
        right = model.fit(X[training], y[training]).predict(X[held_out]) == y[held_out]
        recalls.append(np.mean([right[y[held_out] == side].mean() for side in set(y[held_out])]))
    return 100 * np.mean(recalls)


def test_fisher_keeps_up_with_shrinkage_lda_on_every_keel_set(data):
    peer = LinearDiscriminantAnalysis("lsqr", "auto", priors=[0.5, 0.5])
    ours, theirs = (
        np.array([balanced_accuracy(model, X, y, 4) for X, y in datasets.keel(data).values()])
        for model in (learn.FisherDiscriminant(), peer)
    )
    assert ours.mean() >= 85.0
    assert (ours >= theirs - 3).all()


def from_few(model, X, y, per_class, draws=10):
    """The percentage right, after training on so many random samples of each class."""
    masks = (choose_per_class(y, per_class, np.random.default_rng(seed)) for seed in range(draws))
    return 100 * np.mean([model.fit(X[m], y[m]).score(X[~m], y[~m]) for m in masks])


@pytest.mark.parametrize("name", ["warpAR10P", "warpPIE10P", "Yale", "GLIOMA", "colon"])
def test_least_squares_lda_keeps_up_with_a_tuned_ridge_classifier(data, name):
    X, y = datasets.classification(data, name)
    peer = RidgeClassifierCV(np.logspace(-8, 7, 31))
    assert from_few(learn.LeastSquaresLDA(), X, y, 3) >= from_few(peer, X, y, 3) - 2


@pytest.mark.parametrize("name", ["warpAR10P", "warpPIE10P", "Yale"])
def test_least_squares_lda_is_about_as_sure_as_it_is_right(data, name):
    X, y = datasets.classification(data, name)
    gaps = []
    for known in (choose_per_class(y, 3, np.random.default_rng(seed)) for seed in range(10)):
        model = learn.LeastSquaresLDA().fit(X[known], y[known])
        gaps.append(
            model.predict_proba(X[~known]).max(axis=1).mean() - model.score(X[~known], y[~known])
        )
    assert abs(np.mean(gaps)) < 0.1


def test_fisher_on_selected_genes(data):
    pipeline = make_pipeline(SelectKBest(k=48), learn.FisherDiscriminant())
    folds = RepeatedStratifiedKFold(n_repeats=3, random_state=0)
    X, y = datasets.classification(data, "colon")
    assert cross_val_score(pipeline, X, y, cv=folds, scoring="balanced_accuracy").mean() > 0.79


@pytest.mark.parametrize(("name", "least"), [("GLIOMA", 70), ("colon", 67)])
def test_subspaces_on_genes(data, name, least):
    X, y = datasets.classification(data, name)
    assert balanced_accuracy(learn.NearestFarthestSubspaceClassifier(), X, y, 4) > least


@pytest.mark.parametrize("name", ["warpAR10P", "warpPIE10P", "Yale"])
def test_the_farthest_subspace_leads_under_changing_light(data, name):
    X, y = datasets.classification(data, name)
    kinds = ("Nearest", "NearestFarthest", "Farthest")
    scores = [from_few(getattr(learn, f"{kind}SubspaceClassifier")(), X, y, 3) for kind in kinds]
    assert scores == sorted(scores)


def topic_accuracy(model, X, y, seed):
    random = np.random.default_rng(seed)
    topics = random.choice(np.unique(y), 10, replace=False)
    rows = np.concatenate([random.permutation(np.flatnonzero(y == t))[:300] for t in topics])
    training = random.permutation(len(rows)) < 2 * len(rows) / 3
    return neighbour_accuracy(model, X[rows], y[rows], training)


def test_least_squares_lda_on_tdt2(data):
    X, y = datasets.tdt2(data)
    assert np.mean([topic_accuracy(learn.LeastSquaresLDA(), X, y, s) for s in range(20)]) >= 98.8


def test_all_of_tdt2_fits_in_little_memory(data):
    setup = f"X, y = datasets.tdt2(Path({str(data)!r}))"
    work = "for ratio in (0, 0.5): learn.LeastSquaresLDA(l1_ratio=ratio).fit(X, y)"
    assert peak_megabytes(setup, work) < 300


def verification_accuracy(model, X, y, seed):
    """100 less the equal error rate, over all pairs of the half of the people not trained on."""
    known = np.isin(y, np.random.default_rng(seed).permutation(np.unique(y))[:20])
    features = model.fit(X[known], y[known]).transform(X[~known])
    features /= np.linalg.norm(features, axis=1, keepdims=True)
    pairs, same = all_pairs(y[~known])
    wrongly, rightly, _ = roc_curve(same, (features @ features.T)[tuple(pairs.T)])
    return 100 * np.minimum(1 - wrongly, rightly).max()


def test_side_information_beats_pca_on_strangers(data):
    X, y = datasets.orl(data, (32, 32))
    ours, pca = (
        np.mean([verification_accuracy(model, X, y, seed) for seed in range(5)])
        for model in (learn.SideInformationLDA(), PCA(0.95))
    )
    assert ours >= pca + 5


def test_subspace_classifiers_on_orl(data):
    X, y = datasets.orl(data, (10, 5))
    for model, published in [
        (learn.NearestSubspaceClassifier(), 98.75),
        (learn.NearestFarthestSubspaceClassifier(rank=25), 99.25),
    ]:
        assert 100 * cross_val_score(model, X, y, cv=LeaveOneOut()).mean() == pytest.approx(
            published
        )
    first = np.arange(400) % 10 < 5
    model = learn.NearestFarthestSubspaceClassifier().fit(X[first], y[first])
    assert model.score(X[~first], y[~first]) >= 0.93


def test_local_nmf_on_orl_is_accurate_and_local(data):
    X, y = datasets.orl(data, (50, 50))
    X, model = X.astype("f4"), learn.LocalNMFLDA(random_state=0)
    splits = [choose_per_class(y, 5, np.random.default_rng(seed)) for seed in range(10)]
    assert np.mean([neighbour_accuracy(model, X, y, training) for training in splits]) >= 95.5
    brightest_tenth = np.sort(model.parts_)[:, -250:].sum(axis=1)
    assert np.median(brightest_tenth) > 0.9


def test_smooth_lda_on_orl_from_two_images(data):
    X, y = datasets.orl(data, (32, 32))
    model = learn.SmoothLDA(grid_shape=(32, 32))
    splits = [choose_per_class(y, 2, np.random.default_rng(seed)) for seed in range(20)]
    assert np.mean([neighbour_accuracy(model, X, y, training) for training in splits]) >= 84
