"""The discriminants beside scikit-learn, skglm, adelie and celer."""

import time
from functools import cache

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import ElasticNet, RidgeClassifier, RidgeClassifierCV
from sklearn.model_selection import StratifiedKFold

from benches.harness import data_folder, race, report, scaling
from leastwise.learn import FisherDiscriminant, LeastSquaresLDA, LeastSquaresLDACV, UncorrelatedLDA
from tests.learn import datasets, references


@cache
def corpus():
    """Two thirds of TDT2, in the compressed columns that the peers want."""
    X, y = datasets.tdt2(data_folder())
    rows = np.random.default_rng(0).permutation(len(y))[: 2 * len(y) // 3]
    return X[rows].tocsc(), y[rows]


def adelie_path(X, target, alphas, l1_ratio):
    import adelie

    options = {"tol": 1e-9, "early_exit": False, "progress_bar": False}
    glm = adelie.glm.gaussian(np.ascontiguousarray(target))
    return adelie.grpnet(X, glm, alpha=l1_ratio, lmda_path=np.asarray(alphas), **options)


def elastic_net_peers(X, alpha, l1_ratio):
    """Each takes one target and returns its weights, to a duality gap of about 1e-4."""
    import adelie
    import celer
    import skglm

    matrix = adelie.matrix.sparse(X)
    return {
        "skglm": lambda y: skglm.ElasticNet(alpha, l1_ratio, tol=1e-6).fit(X, y).coef_,
        "adelie": lambda y: adelie_path(matrix, y, [alpha], l1_ratio).betas[-1].toarray()[0],
        "celer": lambda y: celer.ElasticNet(alpha, l1_ratio, tol=5e-5).fit(X, y).coef_,
        "scikit-learn": lambda y: ElasticNet(alpha, l1_ratio=l1_ratio, tol=5e-5).fit(X, y).coef_,
    }


def fitting(estimator):
    return lambda samples: estimator.fit(*samples)


def seconds(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def race_elastic_net(name, l1_ratio):
    X, y = corpus()
    model = LeastSquaresLDA(l1_ratio=l1_ratio).fit(X, y)
    targets = references.indicators(y).T.copy()
    peers = elastic_net_peers(X, model.alpha_, l1_ratio)

    def heat(peer):
        peers[peer](targets[0])
        return sum(seconds(peers[peer], target) for target in targets[::5])

    def all_classes(solve):
        return lambda _: np.array([solve(target) for target in targets])

    race(
        f"{name} LS-LDA, TDT2 (error: worst gap)",
        [X.tocsr()],
        lambda X: model.fit(X, y).components_,
        {peer: all_classes(peers[peer]) for peer in sorted(peers, key=heat)[:2]},
        error=lambda W, X: references.duality_gaps(X, y, W, model.alpha_, l1_ratio).max(),
    )


def bench_elastic_net():
    race_elastic_net("Lasso", 1.0)
    race_elastic_net("Elastic-net", 0.5)


def bench_cross_validation():
    """Timed once each: the peer takes too long to race."""
    import adelie

    X, y = corpus()
    model, Y, rows = LeastSquaresLDACV(l1_ratio=0.5), references.indicators(y), X.tocsr()
    errors = np.zeros((30, 5))

    def by_adelie():
        for fold, (training, held_out) in enumerate(StratifiedKFold(5).split(X, y)):
            matrix, tested = adelie.matrix.sparse(rows[training].tocsc()), rows[held_out]
            for target in Y.T:
                path = adelie_path(matrix, target[training], model.alphas_, 0.5)
                predicted = (tested @ path.betas.T).toarray() + path.intercepts
                errors[:, fold] += np.mean((predicted.T - target[held_out]) ** 2, axis=1) / 30
        matrix, best = adelie.matrix.sparse(X), model.alphas_[errors.mean(axis=1).argmin()]
        for target in Y.T:
            adelie_path(matrix, target, [best], 0.5)

    ours, theirs = seconds(model.fit, rows, y), seconds(by_adelie)
    report(
        "Elastic-net path of 30, 5 folds, TDT2",
        f"{ours:.3g} s; adelie {theirs:.3g} s; ratio {theirs / ours:.3g}; "
        f"held-out errors agree to {np.abs(errors / model.mse_path_ - 1).max():.1g}",
    )


def bench_sparse_ridge():
    X, y = corpus()
    X, model = X.tocsr(), LeastSquaresLDA()
    penalty, members = len(y) * model.fit(X, y).alpha_, y[:, None] == np.unique(y)

    def relative_residual(answer, X):
        weights, targets = answer
        fitted = X @ weights.T
        residual = X.T @ (targets - fitted + fitted.mean(axis=0)) - penalty * weights.T
        return np.max(np.linalg.norm(residual, axis=0) / np.linalg.norm(X.T @ targets, axis=0))

    def peer(solver):
        signs = 2 * (members - members.mean(axis=0))
        ridge = RidgeClassifier(penalty, solver=solver)
        return lambda X: ridge.fit(X, y), lambda fit: (fit.coef_, signs)

    race(
        "Sparse ridge LS-LDA, TDT2 (error: relative residual)",
        [X],
        (lambda X: model.fit(X, y), lambda fit: (fit.components_, references.indicators(y))),
        {f"RidgeClassifier, {solver}": peer(solver) for solver in ("sparse_cg", "lsqr")},
        error=relative_residual,
    )


def bench_wide():
    peers = {"RidgeClassifierCV": fitting(RidgeClassifierCV(np.logspace(-3, 3, 30)))}
    for model in (LeastSquaresLDA(), LeastSquaresLDACV()):
        job = f"{type(model).__name__}.fit, 1000x10000"
        race(job, [datasets.blobs(1000, 10_000, 5)], fitting(model), peers)


def bench_uncorrelated():
    job, texts = (
        "UncorrelatedLDA.fit, sparse 4000x40000",
        datasets.documents(4000, 40_000, 4, length=60),
    )
    peers = {"RidgeClassifier(0)": fitting(RidgeClassifier(0))}
    race(job, [texts], fitting(UncorrelatedLDA()), peers)


def bench_single_precision():
    peers = {"RidgeClassifier": fitting(RidgeClassifier())}
    for model, shape in [
        (FisherDiscriminant(), (50_000, 200, 2)),
        (LeastSquaresLDA(0.1), (60_000, 600, 26)),
    ]:
        X, y = datasets.blobs(*shape)
        X, size = X.astype(np.float32), "float32 {}x{}".format(*shape)
        race(f"{type(model).__name__}.fit, {size}", [(X, y)], fitting(model), peers)
    peers = {"RidgeClassifier": RidgeClassifier().fit(X, y).decision_function}
    race(f"transform, {size}", [X], model.transform, peers)


def bench_sparse_transform():
    X, y = datasets.documents(200_000, 100_000, 2)
    ours, peer = (model.fit(X[:3000], y[:3000]) for model in (LeastSquaresLDA(), RidgeClassifier()))
    peers = {"RidgeClassifier": peer.decision_function}
    race("transform, sparse 200000x100000", [X], ours.transform, peers)


def bench_fisher():
    for rows, columns in [(1000, 10), (200_000, 50), (400, 10_000)]:
        # Wide data would give the other two solvers a matrix of 10,000 by 10,000.
        solvers = ["svd", "lsqr", "eigen"] if rows > columns else ["svd"]
        race(
            f"FisherDiscriminant.fit, {rows}x{columns}",
            [datasets.blobs(rows, columns, 2, seed) for seed in range(2)],
            fitting(FisherDiscriminant()),
            {f"LDA, {solver}": fitting(LinearDiscriminantAnalysis(solver)) for solver in solvers},
        )


def bench_one_row():
    X, y = datasets.blobs(1000, 10, 2)
    rows, peer = list(X[:100, None]), LinearDiscriminantAnalysis().fit(X, y)
    fisher, uncorrelated = FisherDiscriminant().fit(X, y), UncorrelatedLDA().fit(X, y)
    race("predict, one row", rows, fisher.predict, {"LDA": peer.predict})
    race("transform, one row", rows, uncorrelated.transform, {"LDA": peer.transform})


def bench_threads():
    X, y = corpus()
    scaling("Elastic-net LS-LDA, TDT2", [X], lambda X: LeastSquaresLDA(l1_ratio=0.5).fit(X, y))
    scaling("Sparse ridge LS-LDA, TDT2", [X], lambda X: LeastSquaresLDA().fit(X, y))
    X, y = X[y <= 8][:2000], y[y <= 8][:2000]
    scaling("5 folds, 8 topics", [X], lambda X: LeastSquaresLDACV(l1_ratio=0.5).fit(X, y))
    tall = datasets.blobs(200_000, 50, 2)
    scaling("FisherDiscriminant.fit, 200000x50", [tall], fitting(FisherDiscriminant()))
