import numpy as np
import pytest
from numpy.testing import assert_allclose

from leastwise.learn import SmoothLDA, SmoothLPP, SmoothNPE, SmoothPCA, SmoothRegression
from tests.learn import references
from tests.learn.datasets import pictures
from tests.learn.memory import peak_megabytes

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

# A long signal; two wide sets of images and a tall one; a volume.
GRIDS = [((170,), 4), ((49, 3), 4), ((7, 9), 4), ((4, 5), 30), ((3, 4, 5), 4)]


def regression_reference(X, y, shape, alpha):
    design = np.vstack([X - X.mean(axis=0), np.sqrt(alpha) * references.laplacian(shape)])
    return np.linalg.lstsq(design, np.r_[y - y.mean(), np.zeros(X.shape[1])], 1e-12)[0]


@pytest.mark.parametrize("alpha", [0.3, "auto"])
@pytest.mark.parametrize(("shape", "per_class"), GRIDS)
class TestAgainstDenseReferences:
    def test_regression(self, shape, per_class, alpha):
        X, y = pictures(shape, per_class=per_class)
        model = SmoothRegression(grid_shape=shape, alpha=alpha).fit(X, y)
        expected = regression_reference(X, y, shape, model.alpha_)
        assert_allclose(model.coef_, expected, atol=1e-6 * np.abs(expected).max())
        assert_allclose(model.predict(X), (X - X.mean(axis=0)) @ expected + y.mean(), atol=1e-5)

    def test_discriminant(self, shape, per_class, alpha):
        X, y = pictures(shape, per_class=per_class)
        model = SmoothLDA(grid_shape=shape, alpha=alpha).fit(X, y)
        graph = (y[:, None] == y) / per_class, np.ones(len(y))
        expected = references.smooth_embedding(X, *graph, shape, model.alpha_, 4)
        references.assert_same_rows(model.components_, expected, 1e-4)

    def test_principal_components(self, shape, per_class, alpha):
        X, operator = pictures(shape, per_class=per_class)[0], references.laplacian(shape)
        model = SmoothPCA(6, grid_shape=shape, alpha=alpha).fit(X)
        right = np.eye(len(operator)) + model.alpha_ * operator.T @ operator
        expected = references.smooth_directions(np.cov(X.T), right, 6)
        references.assert_same_rows(model.components_, expected)

    @pytest.mark.parametrize(("supervised", "count"), [(True, None), (True, 2), (False, 7)])
    @pytest.mark.parametrize("estimator", [SmoothLPP, SmoothNPE])
    def test_embeddings(self, estimator, supervised, count, shape, per_class, alpha):
        X, y = pictures(shape, per_class=per_class)
        X, y = X[1:], y[1:] if supervised else None
        options = {"supervised": supervised, "n_neighbors": count}
        model = estimator(4, grid_shape=shape, alpha=alpha, **options).fit(X, y)
        if estimator is SmoothLPP:
            affinities = references.lpp_affinities(X, y, count or per_class)
            graph = affinities, affinities.sum(axis=1)
        else:
            graph = references.npe_affinities(X, y, count or per_class), np.ones(len(X))
        expected = references.smooth_embedding(X, *graph, shape, model.alpha_, 4)
        references.assert_same_rows(model.components_, expected, 1e-4)


@pytest.mark.parametrize("defect", ["constant", "copy"])
def test_tall_principal_components_survive_dependent_columns(defect):
    X = pictures((4, 5), per_class=30)[0]
    X[:, 0] = 0.1 if defect == "constant" else X[:, 1]
    expected = np.linalg.svd(X - X.mean(axis=0))[2][:19]
    references.assert_same_rows(SmoothPCA(grid_shape=(4, 5), alpha=0).fit(X).components_, expected)


@pytest.mark.parametrize("unit", [1e-170, 1e170])
def test_the_units_of_the_target_do_not_matter(unit):
    X, y = pictures((30,))
    expected = SmoothRegression().fit(X, y).coef_
    assert_allclose(SmoothRegression().fit(X, y * unit).coef_ / unit, expected, rtol=1e-6)


def test_more_classes_than_features_match_the_reference():
    X, y = pictures((2, 3), classes=20, per_class=3)
    graph = (y[:, None] == y) / 3, np.ones(60)
    model = SmoothLDA(grid_shape=(2, 3), alpha=0.1).fit(X, y)
    expected = references.smooth_embedding(X, *graph, (2, 3), 0.1, 6)
    references.assert_same_rows(model.components_, expected)


@pytest.mark.parametrize("dtype", ["f8", "f4"])
def test_images_of_equal_brightness_give_the_constant_no_weight(dtype):
    X, y = pictures((6, 6))
    X -= X.mean(axis=1, keepdims=True)
    model = SmoothRegression(grid_shape=(6, 6), alpha=1.0).fit(X.astype(dtype), y)
    assert_allclose(model.coef_, regression_reference(X, y, (6, 6), 1.0), atol=1e-5)


@pytest.mark.parametrize("estimator", [SmoothLDA, SmoothLPP, SmoothNPE])
def test_a_trace_of_brightness_does_not_swamp_the_components(estimator):
    X, y = pictures((8, 8))
    X += 1 - X.mean(axis=1, keepdims=True)
    trace = 1e-4 * np.random.default_rng(0).normal(size=(len(X), 1))
    expected = estimator(grid_shape=(8, 8)).fit(X, y).components_
    actual = estimator(grid_shape=(8, 8)).fit(X + trace, y).components_
    assert_allclose(actual.T @ actual, expected.T @ expected, atol=1e-3)


@pytest.mark.parametrize("noise", [0.01, 1.0, 10.0])
@pytest.mark.parametrize("rows", [40, 400])
def test_the_automatic_regression_penalty_is_near_the_best(rows, noise):
    random, truth = np.random.default_rng(0), np.sin(np.arange(120) / 9)
    X = random.normal(size=(rows, 120))
    y = X @ truth + noise * random.normal(size=rows)

    def error(alpha):
        return np.linalg.norm(SmoothRegression(alpha=alpha).fit(X, y).coef_ - truth)

    assert error("auto") < 1.6 * min(map(error, np.logspace(-3, 9, 25)))


@pytest.mark.parametrize("has_twin_columns", [False, True])
def test_a_long_rough_signal_keeps_its_digits(has_twin_columns):
    random = np.random.default_rng(0)
    X = random.normal(size=(900, 400))
    X[:, 7] = X[:, 8] if has_twin_columns else X[:, 7]
    y = X @ random.normal(size=400) + random.normal(size=900)
    model = SmoothRegression().fit(X, y)
    assert 0.05 < model.alpha_ < 1
    assert_allclose(model.coef_, regression_reference(X, y, (400,), model.alpha_), atol=1e-5)


def test_a_transposed_grid_is_noticed_and_a_wrong_one_refused():
    X, y = pictures((14, 11))
    with pytest.warns(UserWarning, match=r"smoother on a grid of \(14, 11\)"):
        SmoothLDA(grid_shape=(11, 14)).fit(X, y)
    with pytest.raises(ValueError, match="has 144 points, but X has 154"):
        SmoothLDA(grid_shape=(12, 12)).fit(X, y)


def test_full_size_images_need_no_matrix_of_pixels_by_pixels():
    setup = "X, y = datasets.pictures((112, 92), classes=40, per_class=5)"
    work = """
for kind in ("Regression", "LDA", "PCA", "LPP", "NPE"):
    getattr(learn, "Smooth" + kind)(grid_shape=(112, 92)).fit(X, y)
learn.LocalNMFLDA(max_iter=2).fit(X, y)
learn.NearestFarthestSubspaceClassifier().fit(X, y)
"""
    assert peak_megabytes(setup, work) < 200


@pytest.mark.parametrize("alpha", [0, "auto"])
@pytest.mark.parametrize("shape", [(6, 7), (3,)])
def test_principal_components_rebuild_by_least_squares(shape, alpha):
    X, _ = pictures(shape)
    model = SmoothPCA(2, grid_shape=shape, alpha=alpha).fit(X)
    scores, centered = model.transform(X), X - X.mean(axis=0)
    loadings = np.linalg.lstsq(scores, centered, rcond=None)[0]
    assert_allclose(model.inverse_transform(scores), scores @ loadings + X.mean(axis=0))
    restored = (scores**2).sum(axis=0) * (loadings**2).sum(axis=1)
    assert_allclose(model.explained_variance_ratio_, restored / (centered**2).sum())
