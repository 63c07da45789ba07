import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.exceptions import ConvergenceWarning

from leastwise import FitError
from leastwise.learn import ConstrainedRidge, RobustRegression
from tests.learn.regression.references import contaminate, regression

SEEDS = st.integers(0, 2**32 - 1)
CLASSICS = {"stackloss", "hbk", "starsCYG", "wood", "telef", "coleman", "salinity", "aircraft"}


def assert_matches_rlm(X, y):
    sm = pytest.importorskip("statsmodels.api")
    peer = sm.RLM(y, sm.add_constant(X)).fit(conv="coefs", tol=1e-12, maxiter=500)
    model = RobustRegression(loss="huber").fit(X, y)
    assert_allclose([model.intercept_, *model.coef_], peer.params, rtol=1e-6)
    assert_allclose([model.intercept_standard_error_, *model.standard_errors_], peer.bse, 1e-6)
    assert_allclose(model.scale_, peer.scale, rtol=1e-6)
    assert_allclose(model.weights_, peer.weights, rtol=1e-6)


def test_huber_matches_statsmodels_on_stackloss(data):
    table = np.loadtxt(data / "regression" / "stackloss.csv", delimiter=",", skiprows=1)
    assert_matches_rlm(table[:, 1:], table[:, 0])


def test_huber_matches_statsmodels_on_heavy_tails():
    X, y, _ = regression(1, 300, noise=0)
    assert_matches_rlm(X, y + np.random.default_rng(1).standard_t(2, 300))


@pytest.mark.parametrize("has_intercept", [True, False])
def test_l2_is_least_squares(has_intercept):
    X, y, _ = regression(2)
    model = RobustRegression(loss="l2", fit_intercept=has_intercept).fit(X, y)
    plain = ConstrainedRidge(alpha=0, fit_intercept=has_intercept).fit(X, y)
    assert_allclose([model.intercept_, *model.coef_], [plain.intercept_, *plain.coef_])
    assert_allclose(model.covariance_, plain.covariance_, rtol=1e-6)


def test_the_default_matches_lmrob(data):
    folder = data / "regression" / "robustbase"
    answers = pd.read_csv(folder / "lmrob_answers.csv", dtype={"outliers": str}).query(
        "method == 'MM'"
    )
    close, same_outliers = set(), set()
    for name, answer in answers.groupby("set"):
        table = pd.read_csv(folder / f"{name}.csv")
        with warnings.catch_warnings(action="ignore"):
            model = RobustRegression().fit(table.iloc[:, :-1], table["target"])
        if (
            np.abs([model.intercept_, *model.coef_] - answer["coef"]) <= answer["se"] + 1e-12
        ).all():
            close.add(name)
        if (
            " ".join(map(str, model.outliers_.nonzero()[0] + 1))
            == answer["outliers"].fillna("").iloc[0]
        ):
            same_outliers.add(name)
    assert len(close) >= 40
    assert close & same_outliers >= CLASSICS


def test_the_scale_is_near_the_noise_with_many_features():
    scales = [RobustRegression().fit(*regression(seed, 50, 15)[:2]).scale_ for seed in range(100)]
    assert 0.8 < np.median(scales) < 1.2


def test_modest_outliers_are_flagged_among_many_features():
    flagged = []
    for seed in range(20):
        X, y, _ = regression(seed, 100, 30)
        y[:10] += 8
        flagged.append(RobustRegression().fit(X, y).outliers_[:10])
    assert np.mean(flagged) > 0.9


@pytest.mark.parametrize(
    ("rows", "features", "size", "offset"),
    [(500, 20, 100, 20), (500, 20, 150, 20), (500, 20, 100, 12), (100, 10, 20, 20)],
)
def test_a_tight_cluster_rarely_captures_the_fit(rows, features, size, offset):
    captured = 0
    for seed in range(20):
        random = np.random.default_rng(seed)
        X, y = random.normal(size=(rows, features)), random.normal(size=rows)
        direction = random.choice([-1, 1], features) / features**0.5
        X[:size], y[:size] = 10 * direction + 0.1 * X[:size], offset + 0.1 * y[:size]
        captured += abs(RobustRegression().fit(X, y).coef_ @ direction) > 0.5
    assert captured <= 2


def test_a_remote_cluster_that_agrees_keeps_its_weight():
    random = np.random.default_rng(0)
    X = random.normal(size=(500, 20))
    X[:100] = 2.5 + 0.1 * X[:100]
    model = RobustRegression().fit(X, X.sum(axis=1) + random.normal(size=500))
    assert model.weights_[:100].mean() > 0.85


def test_errors_cover_under_proportional_noise():
    covered = []
    for seed in range(400):
        random = np.random.default_rng(seed)
        x = random.uniform(1, 100, (200, 1))
        model = RobustRegression().fit(x, x[:, 0] * random.normal(1, 0.05, 200))
        covered.append(abs(model.coef_[0] - 1) < 1.96 * model.standard_errors_[0])
    assert np.mean(covered) > 0.9


@pytest.mark.parametrize("loss", ["tukey", "huber"])
def test_mostly_equal_targets_give_no_slope_of_zero_without_error(loss):
    random = np.random.default_rng(0)
    x = random.uniform(0, 10, (300, 1))
    with pytest.warns(UserWarning, match="the others set scale_"):
        model = RobustRegression(loss=loss).fit(
            x, np.maximum(x[:, 0] - 6.5 + random.normal(size=300), 0)
        )
    assert model.coef_[0] > 3 * model.standard_errors_[0] > 0
    with pytest.warns(UserWarning, match="errors are unknown"):
        model = RobustRegression(loss=loss).fit(x, np.r_[1e6, np.full(299, 3.0)])
    assert_allclose([model.intercept_, *model.coef_], [3, 0], atol=1e-9)
    assert model.outliers_.nonzero()[0].tolist() == [0]
    assert np.isnan(model.standard_errors_).all()


def test_the_summary_names_features_and_outliers():
    X, y, _ = regression(0, features=2)
    y[[4, 9]] += 50
    model = RobustRegression().fit(pd.DataFrame(X, columns=["flow", "heat"]), y)
    lines = repr(model.summary()).splitlines()
    assert lines[5].split()[:3] == [
        "heat",
        f"{model.coef_[1]:.5g}",
        f"{model.standard_errors_[1]:.5g}",
    ]
    assert "row(s) 4, 9," in lines[-1]


@pytest.mark.parametrize(
    "kind", ["shifted", "cluster", "point", "scattered", "uniform", "vertical"]
)
@pytest.mark.parametrize(("shape", "share", "draws"), [((1000, 5), 0.3, 20), ((5000, 50), 0.2, 3)])
def test_gross_errors_do_not_capture_the_fit(kind, shape, share, draws):
    for seed in range(draws):
        random = np.random.default_rng(seed)
        X, truth = random.normal(size=shape), random.normal(size=shape[1])
        y = X @ truth + random.normal(size=shape[0])
        bad = contaminate(X, y, share, kind, random)
        model = RobustRegression().fit(X, y)
        assert np.abs(model.coef_ - truth).max() < 0.2
        assert model.outliers_[bad:].sum() <= 1
        assert model.outliers_[:bad][np.abs(y - X @ truth)[:bad] > 20].all()


@pytest.mark.parametrize("seed", range(10))
def test_a_cluster_that_no_single_feature_shows(seed):
    random = np.random.default_rng(seed)
    X, truth = random.normal(size=(2000, 20)) + 3 * random.normal(size=(2000, 1)), np.ones(20)
    X[:400, :2] += [6, -6]
    y = X @ truth + random.normal(size=2000) + 40 * (np.arange(2000) < 400)
    assert RobustRegression().fit(X, y).outliers_[:400].all()


@pytest.mark.parametrize(("tail", "efficiency"), [(1, 0.9), (2, 0.7)])
def test_sound_rows_far_out_count_in_full(tail, efficiency):
    ours, theirs = [], []
    for seed in range(200):
        random = np.random.default_rng(seed)
        X, y = random.lognormal(0, tail, (500, 3)), random.normal(size=500)
        ours.append(RobustRegression().fit(X, y).coef_)
        theirs.append(ConstrainedRidge(alpha=0).fit(X, y).coef_)
    assert np.var(theirs) / np.var(ours) >= efficiency


@pytest.mark.parametrize("rare", [0, 3])
@pytest.mark.parametrize("seed", range(8))
def test_dummy_columns_keep_even_their_rare_levels(seed, rare):
    random = np.random.default_rng(seed)
    level = random.choice(np.delete(np.arange(12), rare), 3000)
    level[[0, 1, *range(-6, 0)]] = rare
    X = np.c_[random.normal(size=(3000, 3)), np.eye(12)[level, 1:]]
    truth = 30 * random.normal(size=14)
    y = X @ truth + random.normal(size=3000)
    y[:600] += random.uniform(50, 500, 600)
    X[2:300, :3] += 10
    model = RobustRegression().fit(X, y)
    assert np.abs(model.coef_ - truth).max() < 1.5
    rows, columns = random.permutation(3000), random.permutation(14)
    shuffled = RobustRegression().fit(X[rows][:, columns], y[rows])
    assert_allclose(shuffled.coef_, model.coef_[columns], atol=1e-3)
    assert_allclose(shuffled.standard_errors_, model.standard_errors_[columns], rtol=1e-3)


def test_collinear_columns_get_the_shortest_coefficients_and_a_warning():
    random = np.random.default_rng(3)
    X = np.c_[np.eye(3).repeat(40, axis=0), np.full(120, 7.0), 1e7 * random.normal(size=120)]
    y = X @ [1, 2, 6, 0, 1e-7] + 0.01 * random.normal(size=120)
    y[::9] = 500
    with pytest.warns(UserWarning, match="5 features but rank 3"):
        model = RobustRegression().fit(X, y)
    assert_allclose([model.intercept_, *model.coef_[:4]], [3, -2, -1, 3, 0], atol=0.01)


def test_clean_data_lose_little_and_intervals_cover():
    ours, theirs, covered = [], [], []
    for seed in range(300):
        X, y, truth = regression(seed, 200, 5)
        model = RobustRegression().fit(X, y)
        ours.append(model.coef_ - truth)
        theirs.append(ConstrainedRidge(alpha=0).fit(X, y).coef_ - truth)
        contaminate(X, y, 0.2, "cluster", np.random.default_rng(seed))
        model.fit(X, y)
        covered.append(np.abs(model.coef_ - truth) < 1.96 * model.standard_errors_)
    assert np.var(theirs) / np.var(ours) >= 0.9
    assert 0.92 < np.mean(covered) < 0.98


@pytest.mark.parametrize("size", [1e3, 1e30, 1e300])
def test_exact_data_with_one_gross_outlier(size):
    X, y, truth = regression(4, noise=0)
    y[7], X[9, 2] = size, size
    model = RobustRegression().fit(X, y)
    assert_allclose(model.coef_, truth, rtol=1e-11)
    assert model.outliers_.nonzero()[0].tolist() == [7, 9]
    assert model.weights_[7] == 0
    assert np.isfinite(model.weights_).all()


def test_a_polynomial_far_from_the_origin():
    x = np.linspace(100, 110, 200)
    X, curve = x[:, None] ** np.arange(1, 5), ((x - 105) / 3) ** 4
    y = curve + 0.01 * np.random.default_rng(5).normal(size=200)
    y[::5] += 9
    assert_allclose(RobustRegression().fit(X, y).predict(X), curve, atol=0.01)


@given(SEEDS, st.sampled_from(["tukey", "huber"]), st.sampled_from([1e-100, 1e-9, 1, 1e9, 1e100]))
def test_units_origins_and_rotations_do_not_matter(seed, loss, size):
    X, y, _ = regression(seed, 150, 3)
    y[:20] += 40
    model = RobustRegression(loss=loss).fit(X, y)
    turn = np.linalg.qr(np.random.default_rng(seed).normal(size=(3, 3)))[0]
    units = size * np.array([1e7, 1, 1e-7])
    moved = RobustRegression(loss=loss).fit((X @ turn + 1e4) * units, size * (y - 1e5))
    assert_allclose(turn @ (moved.coef_ * units) / size, model.coef_, atol=1e-5)
    assert_allclose(moved.scale_ / size, model.scale_, rtol=1e-4)


def test_what_cannot_be_fitted_is_named():
    with pytest.raises(FitError, match="more samples than coefficients"):
        RobustRegression().fit(*regression(6, 7, 6)[:2])
    with pytest.raises(ValueError, match="loss must be one of"):
        RobustRegression(loss="cauchy").fit(*regression(6)[:2])
    with pytest.raises(ValueError, match="above the limit of 5000"):
        RobustRegression().fit(np.ones((2, 5001)), [1, 2])
    with pytest.warns(ConvergenceWarning):
        assert RobustRegression(max_iter=2).fit(*regression(6)[:2]).n_iter_ == 2
