"""Accuracy on public data sets, at the default settings."""

import numpy as np
import pytest
from scipy.stats import rankdata
from sklearn.decomposition import PCA
from sklearn.metrics import roc_curve
from sklearn.model_selection import LeaveOneOut, StratifiedKFold, cross_val_score

from leastwise import learn
from tests.learn import datasets
from tests.learn.datasets import choose_per_class, neighbour_accuracy
from tests.learn.memory import peak_megabytes
from tests.learn.references import all_pairs

LEAD_ON_ACCURACY = {"count", "count_std", "total_deviation", "inner_total_deviation"}
LEAD_ON_BALANCE = {"std", "gaussian", "mean_deviation", "inner_mean_deviation"}


def threshold_scores(X, y):
    """The rules' names, and for each its 5-fold accuracy and balanced accuracy."""
    scores = []
    for training, held_out in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y):
        model = learn.FisherDiscriminant(threshold="sweep").fit(X[training], y[training])
        truth = y[held_out] == model.classes_[1]
        right = (X[held_out] @ model.coef_.T > list(model.thresholds_.values())) == truth[:, None]
        recalls = [right[truth == side].mean(axis=0) for side in np.unique(truth)]
        scores.append([right.mean(axis=0), np.mean(recalls, axis=0)])
    return list(model.thresholds_), 100 * np.mean(scores, axis=0)


def test_thresholds_on_keel(data):
    names, scores = zip(*(threshold_scores(*s) for s in datasets.keel(data).values()), strict=True)
    names, scores = np.array(names[0]), np.array(scores)
    assert scores[:, 1, names == "best"].mean() >= 85.0
    by_accuracy, by_balance = rankdata(-scores[..., :11], axis=2).mean(axis=0).argsort(axis=1)
    assert set(names[by_accuracy[:4]]) == LEAD_ON_ACCURACY
    assert set(names[by_balance[:4]]) == LEAD_ON_BALANCE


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
