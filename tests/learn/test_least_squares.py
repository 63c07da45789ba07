import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.base import clone
from sklearn.datasets import load_iris, load_wine
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNet, Ridge, RidgeCV
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold, cross_val_score

from leastwise import FitError
from leastwise.learn import LeastSquaresLDA, LeastSquaresLDACV, UncorrelatedLDA
from tests.learn import references
from tests.learn.datasets import blobs, documents
from tests.learn.memory import peak_megabytes

SHAPES = [(120, 8), (20, 60), (30, 29), (30, 30)]
STORAGES = [np.asarray, sparse.csr_matrix, sparse.csc_array]
SPARSE_MODELS = [
    UncorrelatedLDA(),
    LeastSquaresLDA(),
    LeastSquaresLDA(alpha=0),
    LeastSquaresLDA(l1_ratio=0.5, tol=1e-12),
    LeastSquaresLDACV(n_alphas=4, cv=2),
]


@pytest.mark.parametrize("store", STORAGES)
@pytest.mark.parametrize(("shape", "classes"), [*[(s, 4) for s in SHAPES], ((90, 3), 11)])
def test_uncorrelated_lda_matches_the_reference(shape, classes, store):
    X, y = blobs(*shape, classes)
    model, expected = UncorrelatedLDA().fit(store(X), y), references.uncorrelated_lda(X, y)
    features = model.transform(store(X))
    assert_allclose(features.T @ features / len(X), np.eye(len(expected)), atol=1e-7)
    assert_allclose(model.components_.T @ model.components_, expected.T @ expected, atol=1e-6)
    if len(X) > X.shape[1] + classes:
        references.assert_same_rows(model.components_, expected)
        references.assert_same_rows(UncorrelatedLDA(2).fit(X, y).components_, expected[:2])


def test_both_forms_give_the_same_distances_on_independent_samples():
    X, y = blobs(60, 80, classes=5)
    distances = [
        pdist(model.fit(X[:40], y[:40]).transform(X[40:]))
        for model in (UncorrelatedLDA(), LeastSquaresLDA(alpha=0))
    ]
    assert_allclose(*distances)


@pytest.mark.parametrize("store", STORAGES)
@pytest.mark.parametrize("shape", SHAPES)
def test_no_penalty_gives_the_pseudo_inverse_despite_copies_and_constants(shape, store):
    X, y = blobs(*shape)
    X[1], X[:, 1], X[:, 2] = X[0], 0.1, 3 * X[:, 3]
    X[1, 2] = 3 * X[1, 3]
    expected = np.linalg.pinv(X - X.mean(axis=0), 1e-11) @ references.indicators(y)
    assert_allclose(LeastSquaresLDA(alpha=0).fit(store(X), y).components_, expected.T, atol=1e-7)


@pytest.mark.parametrize("store", STORAGES)
@pytest.mark.parametrize("shape", [(20, 60), (40, 60_000)])
def test_wide_samples_with_one_huge_column_are_still_interpolated(shape, store):
    X, y = blobs(*shape)
    X[:, 0] *= 1e8
    features = LeastSquaresLDA(alpha=0).fit_transform(store(X), y)
    assert_allclose(features, references.indicators(y), atol=1e-6)


@pytest.mark.parametrize("alpha", [0.0, 1e-16])
@pytest.mark.parametrize("shape", [(90, 30), (30, 90)])
def test_sparse_samples_with_faint_and_null_directions_match_the_svd(shape, alpha):
    X, y = blobs(*shape)
    left, _, right = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    left, values, right = left[:, :25], np.geomspace(1, 1e-8, 25), right[:25]
    shrunk = left * values / (values**2 + len(y) * alpha)
    expected = references.indicators(y).T @ shrunk @ right
    model = LeastSquaresLDA(alpha).fit(sparse.csr_matrix(left * values @ right), y)
    assert_allclose(model.components_, expected, atol=1e-5 * np.abs(expected).max())


@pytest.mark.parametrize("store", STORAGES)
@pytest.mark.parametrize("shape", SHAPES)
def test_ridge_matches_scikit_learn(shape, store):
    X, y = blobs(*shape)
    model = LeastSquaresLDA().fit(store(X), y)
    peer = Ridge(len(X) * model.alpha_).fit(X, references.indicators(y))
    assert_allclose(model.components_, peer.coef_, atol=1e-10)
    assert_allclose(model.transform(store(X)), peer.predict(X), atol=1e-10)


@pytest.mark.parametrize("shape", SHAPES[1:])
def test_the_default_ridge_has_the_least_leave_one_out_error(shape):
    X, y = blobs(*shape)
    penalty = len(X) * LeastSquaresLDA().fit(X, y).alpha_
    rivals = penalty * np.array([1, 0.01, 0.3, 0.97, 1.03, 3, 100])
    assert RidgeCV(rivals).fit(X, references.indicators(y)).alpha_ == penalty


@pytest.mark.parametrize("model", [LeastSquaresLDA(), LeastSquaresLDACV()], ids=repr)
@pytest.mark.parametrize("load", [load_wine, load_iris])
def test_unlike_units_and_a_class_between_others_are_classified(model, load):
    assert cross_val_score(model, *load(return_X_y=True)).mean() > 0.96


@pytest.mark.parametrize("shares", [(0.97, 0.03), (0.5, 0.3, 0.2)])
def test_probabilities_are_calibrated(shares):
    random = np.random.default_rng(0)
    y = random.choice(len(shares), 20_000, p=shares)
    X = random.normal(size=(20_000, 4)) + 2.5 * np.eye(4)[y]
    model = LeastSquaresLDA().fit(X[:5000], y[:5000])
    odds = shares * np.exp(2.5 * X[5000:, : len(shares)])
    probabilities = model.predict_proba(X[5000:])
    assert np.abs(probabilities - odds / odds.sum(axis=1, keepdims=True)).mean() < 0.02
    assert np.array_equal(model.predict(X[5000:]), probabilities.argmax(axis=1))


@pytest.mark.parametrize("cv", [3, GroupKFold(3)])
def test_groups_keep_copies_from_judging_each_other(cv):
    X, y = np.random.default_rng(0).normal(size=(30, 50)), np.arange(30) % 2
    X, y, groups = np.tile(X, (3, 1)), np.tile(y, 3), np.tile(np.arange(30), 3)
    assert LeastSquaresLDACV(cv=3).fit(X, y).mse_path_.min() < 0.01
    assert LeastSquaresLDACV(cv=cv).fit(X, y, groups=groups).mse_path_.mean(axis=1).min() > 0.3


def test_hashed_text_and_many_classes_take_little_memory():
    setup = (
        "X, y = datasets.documents(2000, 2000, classes=20);"
        "X = type(X)((X.data, X.indices * 2000, X.indptr), shape=(2000, 2**22));"
        "rows, labels = datasets.blobs(100_000, 4, classes=500)"
    )
    work = (
        "learn.LeastSquaresLDA().fit(X, y).predict(X);"
        "learn.LeastSquaresLDA().fit(rows[:3000], labels[:3000]).predict(rows);"
        "learn.NearestSubspaceClassifier().fit(rows[:3000], labels[:3000]).predict(rows[:40_000])"
    )
    assert peak_megabytes(setup, work) < 100


def test_hashed_features_unfold_to_the_dense_weights():
    X, y = documents(50, 30)
    X = sparse.csr_matrix((X.data, X.indices * 7, X.indptr), shape=(50, 210))
    model, dense = LeastSquaresLDA().fit(X, y), LeastSquaresLDA().fit(X.toarray(), y)
    new = sparse.random(9, 210, 0.3, random_state=0)
    for samples in (new.tocsr(), new.tocsc(), new.tocsr()[:1], new.toarray()):
        assert_allclose(model.transform(samples), dense.transform(samples), atol=1e-8)
    assert_allclose(model.components_, dense.components_, atol=1e-8)
    assert_allclose(model.mean_, dense.mean_)


def test_a_repeated_boolean_entry_is_true():
    model = LeastSquaresLDA().fit(*blobs(30, 3))
    twice = sparse.csr_matrix(([True, True], [0, 0], [0, 2]), (1, 3))
    assert_allclose(model.transform(twice), model.transform(twice.toarray()))


@pytest.mark.parametrize("shape", [(600, 900), (1500, 550)])
def test_iterative_ridge_matches_the_direct_one(shape):
    X, y = documents(*shape, classes=10)
    direct = LeastSquaresLDA().fit(X.toarray(), y)
    exact = direct.components_
    for tol in (1e-4, 1e-10):
        model = LeastSquaresLDA(direct.alpha_, tol=tol).fit(X, y)
        assert model.n_iter_ > 1
        assert np.linalg.norm(model.components_ - exact) < 10 * tol * np.linalg.norm(exact)


def test_common_words_do_not_slow_the_ridge_as_the_corpus_grows():
    few, many = (LeastSquaresLDA().fit(*documents(rows, 5000)).n_iter_ for rows in (2000, 20_000))
    assert many < 1.5 * few


@pytest.mark.parametrize("rows", [2000, 4200])
def test_iterative_uncorrelated_lda_is_uncorrelated_and_separates(rows):
    X, y = documents(rows, 40_000, classes=4)
    model = UncorrelatedLDA().fit(X, y)
    features = model.transform(X)
    assert model.n_iter_ > 1
    assert_allclose(features.T @ features / len(y), np.eye(3), atol=1e-9)
    assert max(features[y == label].std(axis=0).max() for label in range(4)) < 0.01


@pytest.mark.parametrize("store", STORAGES)
@pytest.mark.parametrize("shape", [(120, 12), (30, 70)])
@pytest.mark.parametrize("l1_ratio", [0.5, 1.0])
def test_elastic_net_matches_scikit_learn(l1_ratio, shape, store):
    X, y = blobs(*shape, classes=10)
    X[np.abs(X) < 0.7] = 0
    Y = references.indicators(y)
    model = LeastSquaresLDA(l1_ratio=l1_ratio, tol=1e-12).fit(store(X), y)
    assert model.alpha_ == pytest.approx(0.01 * np.abs(X.T @ Y).max() / len(X) / l1_ratio)
    peer = ElasticNet(model.alpha_, l1_ratio=l1_ratio, tol=1e-12, max_iter=10**6).fit(X, Y)
    assert_allclose(model.components_, peer.coef_, atol=1e-7)


@pytest.mark.parametrize("samples", [documents(400, 2000, 9), blobs(300, 20), blobs(40, 300)])
def test_the_reported_gap_is_the_true_one_and_within_tolerance(samples):
    X, y = samples
    model = LeastSquaresLDA(l1_ratio=0.7).fit(X, y)
    gaps = references.duality_gaps(X, y, model.components_, model.alpha_, 0.7)
    assert gaps.max() <= 1e-4
    assert_allclose(model.dual_gap_, gaps * references.indicators(y).var(axis=0) / 2, atol=1e-12)


def test_the_largest_penalty_is_the_least_that_leaves_nothing():
    X, y = blobs(50, 10)
    largest = 100 * LeastSquaresLDA(l1_ratio=1).fit(X, y).alpha_
    assert not LeastSquaresLDA(1.001 * largest, l1_ratio=1).fit(X, y).components_.any()
    assert np.count_nonzero(LeastSquaresLDA(0.95 * largest, l1_ratio=1).fit(X, y).components_)


@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.parametrize("shape", [(150, 20), (60, 150)])
@pytest.mark.parametrize("l1_ratio", [0.0, 0.5])
def test_held_out_errors_match_separate_fits(l1_ratio, shape, dense):
    X, y = documents(*shape, classes=10)
    model = LeastSquaresLDACV(l1_ratio=l1_ratio, n_alphas=4, cv=3, tol=1e-10)
    model.fit(X.toarray() if dense else X, y)
    X, Y = X.toarray(), references.indicators(y)

    def error(alpha, training, held_out):
        net = ElasticNet(alpha, l1_ratio=l1_ratio, tol=1e-9, max_iter=10**5)
        peer = (net if l1_ratio else Ridge(alpha * len(training))).fit(X[training], Y[training])
        return np.mean((peer.predict(X[held_out]) - Y[held_out]) ** 2)

    folds = list(StratifiedKFold(3).split(X, y))
    expected = np.array([[error(alpha, *fold) for fold in folds] for alpha in model.alphas_])
    assert_allclose(model.mse_path_, expected, rtol=1e-5)
    assert model.alpha_ == model.alphas_[expected.mean(axis=1).argmin()]
    refit = LeastSquaresLDA(model.alpha_, l1_ratio=l1_ratio, tol=1e-10).fit(X, y)
    assert_allclose(model.components_, refit.components_, atol=1e-6)


@pytest.mark.parametrize("kind", ["shuffled", "gapped", "repeated", "overlapping", "twins"])
def test_wide_samples_get_the_errors_of_separate_fits_under_any_folds(kind):
    X, y = blobs(40, 90)
    X[1] = X[0] if kind == "twins" else X[1]
    order, Y = np.random.default_rng(0).permutation(40), references.indicators(y)
    training = {"gapped": order[15:], "repeated": order[10:].repeat(2), "overlapping": order[5:]}
    training, held_out = training.get(kind, order[10:]), order[:10]
    model = LeastSquaresLDACV([10, 1e-3], cv=[(training, held_out)]).fit(X, y)
    for alpha, error in zip(model.alphas_, model.mse_path_[:, 0], strict=True):
        peer = Ridge(alpha * len(training)).fit(X[training], Y[training])
        assert error == pytest.approx(np.mean((peer.predict(X[held_out]) - Y[held_out]) ** 2))


@pytest.mark.parametrize(("rows", "columns"), [(200, 2000), (300, 250)])
@pytest.mark.parametrize("alpha", ["auto", 0.0, 0.1])
def test_probabilities_hold_on_new_rows_however_close_the_fit(rows, columns, alpha):
    random, y = np.random.default_rng(0), np.arange(rows + 1500) % 5
    X = random.normal(size=(len(y), columns))
    X[:, :25] += 0.6 * random.normal(size=(5, 25))[y]
    model = LeastSquaresLDA(alpha).fit(X[:rows], y[:rows])
    stated = model.predict_proba(X[rows:]).max(axis=1).mean()
    assert stated == pytest.approx(model.score(X[rows:], y[rows:]), abs=0.1)


def test_probabilities_hold_on_new_documents_that_are_mostly_noise():
    X, y = documents(4000, 40_000, classes=4)
    X = X[:, np.random.default_rng(0).random(40_000) < 0.3]
    model = LeastSquaresLDA().fit(X[:2000], y[:2000])
    stated = model.predict_proba(X[2000:]).max(axis=1).mean()
    assert stated == pytest.approx(model.score(X[2000:], y[2000:]), abs=0.1)


@pytest.mark.parametrize("l1_ratio", [0.0, 1.0])
def test_folds_may_lack_a_class(l1_ratio):
    X, y = documents(60, 40)
    model = LeastSquaresLDACV([0.01, 1, 0.1], l1_ratio=l1_ratio, cv=KFold(3)).fit(X, np.sort(y))
    assert model.alphas_.tolist() == [1, 0.1, 0.01]
    assert np.isfinite(model.mse_path_).all()


@pytest.mark.parametrize("model", SPARSE_MODELS, ids=repr)
@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
def test_untidy_sparse_input_equals_dense(model, form):
    X, y = documents(40, 300)
    expected = clone(model).fit_transform(X.toarray(), y)
    tidy = X.asformat("csc" if form == "csc" else "csr")
    lines = np.repeat(np.arange(len(tidy.indptr) - 1), 2 * np.diff(tidy.indptr))
    order = np.lexsort([np.random.default_rng(0).random(len(lines)), lines])
    halves = (tidy.data / 2).repeat(2)[order].astype("f4")
    untidy = type(tidy)((halves, tidy.indices.repeat(2)[order], 2 * tidy.indptr), shape=X.shape)
    untidy.indices, untidy.indptr = untidy.indices.astype("i8"), untidy.indptr.astype("i8")
    assert_allclose(clone(model).fit_transform(untidy.asformat(form), y), expected, atol=1e-6)
    assert np.array_equal(untidy.data, halves)


@pytest.mark.parametrize("model", SPARSE_MODELS, ids=repr)
def test_sparse_input_that_would_fill_160_gigabytes_fits(model):
    X, y = documents(10_000, 60, length=6)
    X = sparse.csr_matrix((X.data, X.indices * 30_000, X.indptr), shape=(10_000, 2_000_000))
    expected = clone(model).fit_transform(X[:, ::30_000].toarray(), y)
    assert_allclose(clone(model).fit_transform(X, y), expected, atol=1e-6)


@pytest.mark.parametrize("model", SPARSE_MODELS, ids=repr)
def test_a_far_column_of_a_sparse_matrix_costs_no_digits(model):
    X, y = blobs(40, 6)
    far = sparse.csr_matrix(X + np.array([1e8, 0, 0, 0, 0, 0]))
    assert_allclose(clone(model).fit_transform(far, y), clone(model).fit_transform(X, y), atol=1e-6)


def test_bad_sparse_input_is_refused():
    X, y = documents(30, 50)
    model = LeastSquaresLDA().fit(X, y)
    X.data[X.indptr[7]] = np.nan
    for attempt in (lambda: model.transform(X), lambda: clone(model).fit(X.tocsc(), y)):
        with pytest.raises(ValueError, match="row 7 holds NaN"):
            attempt()
    X.indices[0] = 50
    with pytest.raises(ValueError, match="corrupt"):
        model.transform(X)


@pytest.mark.parametrize("estimator", [LeastSquaresLDA, LeastSquaresLDACV])
@pytest.mark.parametrize("l1_ratio", [0.0, 1.0])
def test_running_out_of_iterations_warns(estimator, l1_ratio):
    with pytest.warns(ConvergenceWarning, match="max_iter=1 "):
        model = estimator(l1_ratio=l1_ratio, max_iter=1).fit(*documents(1100, 1500))
    assert model.n_iter_ == 1


def test_weights_past_the_limit_are_refused():
    X = sparse.eye(1000, 2**30, format="csr")
    with pytest.raises(ValueError, match="features times classes"):
        LeastSquaresLDA().fit(X, np.arange(1000))


def test_too_many_components_are_refused():
    X, y = blobs(40, 2, classes=5)
    with pytest.raises(ValueError, match="from 1 to 4"):
        UncorrelatedLDA(5).fit(X, y)
    with pytest.raises(FitError, match="determine only 2"):
        UncorrelatedLDA(3).fit(X, y)


def test_hashed_text_projects_alike_in_small_and_large_batches():
    X, y = documents(4000, 50_000, 2)
    model = LeastSquaresLDA().fit(X[:100], y[:100])
    expected = X @ model.components_.T - model.mean_ @ model.components_.T
    for rows in (10, 4000):
        assert_allclose(model.transform(X[:rows]), expected[:rows], atol=1e-12)
