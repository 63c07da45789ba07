"""The subspace classifiers, NMF and smooth models beside NumPy and scikit-learn."""

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import NMF, PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier

from benches.harness import data_folder, race, scaling
from leastwise.learn import (
    FarthestSubspaceClassifier,
    LocalNMF,
    NearestFarthestSubspaceClassifier,
    SideInformationLDA,
    SmoothLDA,
    SmoothLPP,
    SmoothNPE,
    SmoothPCA,
    SmoothRegression,
)
from tests.learn.datasets import blobs, orl, pictures


def faces(shape):
    """The first five images of each person in ORL and their labels, then the other five."""
    X, y = orl(data_folder(), shape)
    first = np.arange(len(y)) % 10 < 5
    return X[first], y[first], X[~first], y[~first]


def bench_farthest():
    X, y, new, truth = faces((32, 32))

    def by_svd(new):
        classes = np.unique(y)
        bases = (np.linalg.svd(X[y != label].T, full_matrices=False)[0] for label in classes)
        return classes[np.argmin([np.square(new @ basis).sum(axis=1) for basis in bases], axis=0)]

    for choice, affine in ("spans", False), ("choosing", "auto"):
        model = FarthestSubspaceClassifier(affine=affine)
        race(
            f"Farthest subspace ({choice}), fit and predict, 200x1024 (error: share wrong)",
            [new],
            lambda new, model=model: model.fit(X, y).predict(new),
            {"NumPy, an SVD per class": by_svd},
            error=lambda predicted, _: np.mean(predicted != truth),
        )


def bench_peers_that_do_less():
    def fitting(estimator):
        return lambda samples: estimator.fit(*samples)

    images = [pictures((16, 16), classes=10, per_class=1000)]
    peers = {"LDA": fitting(LinearDiscriminantAnalysis("eigen"))}
    for model in (
        SmoothLPP(grid_shape=(16, 16)),
        SmoothNPE(grid_shape=(16, 16)),
        SideInformationLDA(weighted=True),
    ):
        race(f"{type(model).__name__}.fit, 10000x256", images, fitting(model), peers)
    rough = blobs(3000, 1000)[0]
    signals = [(rough, rough @ np.random.default_rng(0).normal(size=1000))]
    peers = {"PLS, 10 components": fitting(PLSRegression(10))}
    race("SmoothRegression.fit, 3000x1000", signals, fitting(SmoothRegression()), peers)
    X, y = pictures((32, 32), classes=200, per_class=10)
    ours, peers = SmoothPCA(10, grid_shape=(32, 32)), {"randomised PCA": PCA(10).fit}
    race("SmoothPCA.fit, 10 of 2000x1024", [X], ours.fit, peers)
    race(
        "Nearest-farthest, fit and predict, 200 classes, 2000x1024",
        [X],
        lambda X: NearestFarthestSubspaceClassifier().fit(X, y).predict(X[:1000]),
        {"1-NN": lambda X: KNeighborsClassifier(1).fit(X, y).predict(X[:1000])},
    )


def bench_one_row():
    X, y, new, _ = faces((32, 32))
    race(
        "Nearest-farthest predict, one row, 200x1024",
        list(new[:, None]),
        NearestFarthestSubspaceClassifier().fit(X, y).predict,
        {"1-NN": KNeighborsClassifier(1).fit(X, y).predict},
    )


def race_smooth_lda(shape):
    X, y, new, truth = faces(shape)
    alpha = SmoothLDA(grid_shape=shape).fit(X, y).alpha_

    def share_wrong(model, X):
        return 1 - KNeighborsClassifier(1).fit(model.transform(X), y).score(
            model.transform(new), truth
        )

    race(
        f"SmoothLDA.fit, 200x{X.shape[1]} (error: share wrong)",
        [X],
        lambda X: SmoothLDA(grid_shape=shape, alpha=alpha).fit(X, y),
        {"LDA": lambda X: LinearDiscriminantAnalysis().fit(X, y)},
        error=share_wrong,
    )


def bench_smooth_lda():
    race_smooth_lda((32, 32))
    race_smooth_lda((112, 92))


def bench_nmf():
    peer = NMF(49, init="random", solver="mu", beta_loss="kullback-leibler", max_iter=1000, tol=0)
    for dtype in ("float64", "float32"):
        race(
            f"LocalNMF, 49 parts, 1000 iterations, 200x2500, {dtype}",
            [faces((50, 50))[0].astype(dtype)],
            LocalNMF(49).fit,
            {"KL NMF": peer.fit},
        )


def bench_threads():
    X, y, new, _ = faces((50, 50))
    scaling("LocalNMF, 200 iterations, 200x2500", [X], LocalNMF(49, max_iter=200).fit)
    model = NearestFarthestSubspaceClassifier().fit(X, y)
    scaling("Nearest-farthest predict, 4000 rows", [np.tile(new, (20, 1))], model.predict)
    X = faces((112, 92))[0]
    scaling("SmoothLDA.fit, 200x10304", [X], lambda X: SmoothLDA(grid_shape=(112, 92)).fit(X, y))
