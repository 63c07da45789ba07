import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.linalg import null_space
from sklearn.linear_model import Ridge as PeerRidge

from leastwise import FitError
from leastwise.learn import ConstrainedRidge
from tests.learn.regression.references import Ridge, regression

SEEDS = st.integers(0, 2**32 - 1)
RULES = ["reml", "gcv", "loo", "per_direction"]
NIST = ["Norris", "Pontius", "NoInt1", "NoInt2", "Longley", "Filip"]
NIST += [f"Wampler{number}" for number in range(1, 6)]


def read_nist(path):
    """Return X, y, and the certified estimates and standard errors, with the intercept first."""
    lines = path.read_text().splitlines()
    certified = np.array([row.split()[1:] for row in lines if re.match(r"\s*B\d+\s", row)], float)
    table = np.loadtxt(lines[60:])
    X, y = table[:, 1:], table[:, 0]
    if X.shape[1] == 1:
        # Products are exact for whole numbers, which some builds' powers are not.
        X = np.vander(X[:, 0], max(len(certified), 2), increasing=True)[:, 1:]
    return X, y, *certified.T


@pytest.mark.parametrize("name", NIST)
def test_nist_certified_values(data, name):
    X, y, estimates, errors = read_nist(data / "regression" / "nist" / f"{name}.dat")
    model = ConstrainedRidge(alpha=0, fit_intercept=not name.startswith("NoInt")).fit(X, y)
    found = np.r_[model.intercept_, model.coef_][-len(estimates) :]
    assert_allclose(found, estimates, rtol=1e-7 if name == "Filip" else 1e-12)
    found = np.r_[model.intercept_standard_error_, model.standard_errors_][-len(errors) :]
    assert_allclose(found, errors, rtol=1e-6, atol=1e-9 * (not errors.any()))


def test_hald_cement(data):
    table = np.loadtxt(data / "regression" / "hald_cement.csv", delimiter=",", skiprows=1)
    model = ConstrainedRidge(alpha=0, constraints=[1, -1, 1, 0]).fit(table[:, :4], table[:, 4])
    expected = [149.078905, 0.548845, -0.354627, -0.903472, -1.001375]
    assert_allclose([model.intercept_, *model.coef_], expected, atol=6e-7)


def test_an_ill_conditioned_polynomial_is_exact():
    X = np.vander(np.arange(30.0), 9, increasing=True)[:, 1:]
    model = ConstrainedRidge(alpha=0).fit(X, 1 + X.sum(axis=1))
    assert_allclose([model.intercept_, *model.coef_], 1, rtol=1e-12)


@pytest.mark.parametrize("shape", [(40, 6), (12, 30)])
@pytest.mark.parametrize("kind", ["number", "vector", "matrix"])
@pytest.mark.parametrize("count", [0, 2])
def test_given_penalties_match_the_formulas(shape, kind, count):
    X, y, _ = regression(1, *shape)
    random, features = np.random.default_rng(2), shape[1]
    steps = np.diff(np.eye(features), axis=0)
    alpha = {"number": 3.0, "vector": random.uniform(1, 9, features), "matrix": steps.T @ steps}
    K = alpha[kind] if kind == "matrix" else alpha[kind] * np.eye(features)
    R, r = (random.normal(size=(count, features)), np.ones(count)) if count else (None, None)
    weights = random.uniform(0.2, 5, shape[0])
    model = ConstrainedRidge(alpha=alpha[kind], constraints=R, constraint_values=r)
    model.fit(X, y, weights)
    expected = Ridge(X, y, K, R, r, weights)
    assert_allclose([model.intercept_, *model.coef_], [expected.intercept, *expected.coef], 1e-8)
    assert_allclose(model.covariance_, expected.covariance[1:, 1:], rtol=1e-7, atol=1e-11)
    errors = [model.intercept_standard_error_, *model.standard_errors_]
    assert_allclose(errors, np.sqrt(np.diag(expected.covariance)), rtol=1e-7)
    assert_allclose(model.scale_**2, expected.variance)


def test_restricted_least_squares_matches_statsmodels():
    sm = pytest.importorskip("statsmodels.api")
    X, y, _ = regression(3)
    R = np.array([[1.0, 1, 1, 1, 1, 1], [1, -1, 0, 0, 0, 0]])
    model = ConstrainedRidge(alpha=0, constraints=R, constraint_values=[1, 0]).fit(X, y)
    peer = sm.GLM(y, sm.add_constant(X)).fit_constrained((np.c_[[0, 0], R], [1, 0]))
    assert_allclose(model.coef_, peer.params[1:])
    assert_allclose(model.standard_errors_, peer.bse[1:])


@pytest.mark.parametrize("rule", ["gcv", "loo"])
@pytest.mark.parametrize("shape", [(30, 8), (20, 60)])
def test_a_rule_finds_the_least_score(rule, shape):
    X, y, _ = regression(4, *shape, noise=shape[1] / 4)
    R, r = np.ones(shape[1]), np.array([2.0])
    model = ConstrainedRidge(alpha=rule, constraints=R, constraint_values=r).fit(X, y)
    assert_allclose(model.alpha_ / X.var(axis=0), model.alpha_[0] / X[:, 0].var())
    chosen = Ridge(X, y, np.diag(model.alpha_), R, r)
    assert_allclose(model.coef_, chosen.coef, rtol=1e-7)
    assert_allclose(model.covariance_, chosen.covariance[1:, 1:], rtol=1e-6, atol=1e-10)
    for factor in (0.01, 0.3, 0.98, 1.02, 3, 100):
        rival = Ridge(X, y, np.diag(factor * model.alpha_), R, r)
        assert getattr(rival, rule) >= getattr(chosen, rule)


@pytest.mark.parametrize("shape", [(30, 8), (20, 60)])
def test_the_default_maximises_the_restricted_likelihood(shape):
    X, y, _ = regression(4, *shape, noise=shape[1] / 4)
    contrasts = null_space(np.ones((1, len(y))))

    def deviance(alpha):
        covariance = contrasts.T @ (np.eye(len(y)) + X / alpha @ X.T) @ contrasts
        misfit = y @ contrasts @ np.linalg.solve(covariance, contrasts.T @ y)
        return (len(y) - 1) * np.log(misfit) + np.linalg.slogdet(covariance)[1]

    alpha = ConstrainedRidge().fit(X, y).alpha_
    assert deviance(alpha) <= min(deviance(f * alpha) for f in (0.01, 0.3, 0.98, 1.02, 3, 100))


def test_the_default_beats_the_mean_on_few_soil_spectra(data):
    with np.load(data / "regression" / "nir" / "nirsoil.npz") as soil:
        X, y = (values[~np.isnan(soil["CEC"])] for values in (soil["X"], soil["CEC"]))
    ratios = []
    for seed in range(60):
        known, new = np.split(np.random.default_rng(seed).permutation(len(y)), [30])
        errors = ConstrainedRidge().fit(X[known], y[known]).predict(X[new]) - y[new]
        ratios.append(np.linalg.norm(errors) / np.linalg.norm(y[known].mean() - y[new]))
    assert np.median(ratios) < 0.95


@pytest.mark.parametrize("alpha", [0, 2.0, *RULES])
@pytest.mark.parametrize("targets", [3, 9])
def test_several_targets_equal_separate_fits(alpha, targets):
    X = regression(1)[0]
    Y = X @ np.random.default_rng(1).normal(size=(6, targets))
    Y += np.random.default_rng(2).normal(size=Y.shape) * np.geomspace(0.1, 30, targets)
    options = {"alpha": alpha, "constraints": np.arange(6), "constraint_values": 2}
    model = ConstrainedRidge(**options).fit(X, Y)
    for at, y in enumerate(Y.T):
        alone = ConstrainedRidge(**options).fit(X, y)
        for name in ("coef_", "intercept_", "covariance_", "intercept_standard_error_", "scale_"):
            assert_allclose(getattr(model, name)[at], getattr(alone, name), rtol=1e-6, atol=1e-12)
        assert_allclose(model.predict_interval(X)[:, at], alone.predict_interval(X), rtol=1e-6)
    assert f"Target {targets - 1}" in model.summary()


@pytest.mark.parametrize("shape", [(40, 300), (1500, 1200), (1100, 30_000)])
def test_wide_and_large_sparse_samples_match_scikit_learn(shape):
    X = sparse.random(
        *shape, density=10 / shape[1], format="csr", random_state=np.random.default_rng(0)
    )
    y, weights = np.random.default_rng(0).uniform(0.2, 3, (2, shape[0]))
    peer = PeerRidge(0.5, solver="lsqr", tol=1e-13).fit(X, y, weights)
    assert_allclose(ConstrainedRidge(alpha=0.5).fit(X, y, weights).coef_, peer.coef_, atol=1e-7)


def test_constraints_and_penalties_are_matched_by_name():
    X, y, _ = regression(2, features=3)
    frame, alpha = pd.DataFrame(X, columns=list("abc")), pd.Series({"c": 3.0, "a": 1, "b": 2})
    plain = ConstrainedRidge(
        alpha=[1, 2, 3], constraints=[[0, 0, 1], [2, 1, 0]], constraint_values=[5, 1]
    )
    named = pd.DataFrame({"c": [1, 0], "b": [0, 1], "a": [0, 2]}, ["fixed", "sum"])
    for constraints, values in [
        (named, pd.Series({"sum": 1, "fixed": 5})),
        (named.to_dict("list"), [5, 1]),
        ([{"c": 1}, pd.Series({"b": 1, "a": 2})], [5, 1]),
    ]:
        model = ConstrainedRidge(alpha=alpha, constraints=constraints, constraint_values=values)
        assert_allclose(model.fit(frame, y).coef_, plain.fit(X, y).coef_)
    with pytest.raises(ValueError, match="names 'd' but X has no such column"):
        ConstrainedRidge(constraints={"d": 1}).fit(frame, y)
    with pytest.raises(ValueError, match="but X does not"):
        ConstrainedRidge(constraints=named).fit(X, y)


def test_intervals_and_the_summary_are_those_of_least_squares():
    sm = pytest.importorskip("statsmodels.api")
    X, y, _ = regression(3, 30, 2)
    weights = np.linspace(0.5, 4, 30)
    peer = sm.WLS(y, sm.add_constant(X), weights).fit()
    model = ConstrainedRidge().fit(pd.DataFrame(X, columns=["flow", "heat"]), y, weights)
    expected = peer.get_prediction(weights=weights).conf_int(obs=True, alpha=0.1)
    frame = pd.DataFrame(X, columns=["flow", "heat"])
    assert_allclose(model.predict_interval(frame, 0.9, sample_weight=weights), expected)
    rows = [line.split() for line in model.summary().splitlines()[3:6]]
    assert [row[0] for row in rows] == ["intercept", "flow", "heat"]
    shown = np.array([row[1:] for row in rows], float)
    assert_allclose(shown[:, 0], [model.intercept_, *model.coef_], rtol=1e-4)
    assert_allclose(shown[:, 1:5], np.c_[peer.params, peer.bse, peer.conf_int()], rtol=1e-4)
    assert_allclose(shown[:, 5], peer.pvalues, rtol=0.05)


def test_no_interval_is_offered_that_the_data_do_not_support():
    X, y, _ = regression(4, 20, 40)
    model = ConstrainedRidge().fit(X, y)
    with pytest.raises(FitError, match="leave nothing to measure its noise"):
        model.predict_interval(X)
    assert "no intervals or p-values" in model.summary()
    dummies = ConstrainedRidge().fit(np.eye(4)[np.arange(20) % 3], y)
    assert np.isfinite(dummies.predict_interval(np.eye(4))).all(axis=1).tolist() == [1, 1, 1, 0]
    assert dummies.summary().splitlines()[4].split()[2:] == ["-"] * 5
    with pytest.raises(ValueError, match="level must be"):
        dummies.predict_interval(np.eye(4), 95)


def test_per_direction_plugs_in_the_unpenalised_fit():
    X, y, _ = regression(5, noise=3)
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    strengths, V = np.linalg.eigh(Z.T @ Z)
    plain = Ridge(Z, y, np.zeros((6, 6)))
    a = V.T @ plain.coef
    expected = V @ (a * strengths / (strengths + plain.variance / a**2)) / X.std(axis=0)
    model = ConstrainedRidge(alpha="per_direction").fit(X, y)
    assert_allclose(model.coef_, expected)
    assert_allclose(ConstrainedRidge(alpha=model.alpha_).fit(X, y).coef_, expected)


class Theory:
    """A constrained problem, and the exact mean squared error of the estimator on it."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.X, self.R = regression(seed, 9, 5)[0], self.random.normal(size=(2, 5))
        self.N = null_space(self.R)
        self.truth = self.N @ self.random.normal(size=3)
        self.variance = self.random.uniform(0.5, 4)
        self.A = self.N.T @ self.X.T @ self.X @ self.N

    def fit(self, K, y):
        model = ConstrainedRidge(alpha=K, constraints=self.R, fit_intercept=False)
        return model.fit(self.X, y).coef_

    def error(self, K):
        # The estimator is linear in y, so unit targets give its matrix.
        linear = np.column_stack([self.fit(K, y) for y in np.eye(len(self.X))])
        bias = linear @ self.X @ self.truth - self.truth
        return self.variance * linear @ linear.T + np.outer(bias, bias)


@given(SEEDS)
def test_the_estimate_vanishes_as_the_least_penalty_grows(seed):
    problem = Theory(seed)
    y, k = problem.random.normal(size=9), problem.random.uniform(1, 10, 5)
    for least in (1, 1e3, 1e6, 1e12):
        bound = np.linalg.norm(problem.X.T @ y) / least
        assert np.linalg.norm(problem.fit(least * k, y)) <= bound


@given(SEEDS)
def test_penalties_up_to_the_bound_beat_least_squares_and_the_bound_is_best(seed):
    problem = Theory(seed)
    strengths, V = np.linalg.eigh(problem.A)
    basis, v = problem.N @ V, problem.variance
    a = basis.T @ problem.truth
    best, k = v / a**2, problem.random.uniform(0.05, 0.95, 3) * v / a**2
    errors = [
        np.trace(problem.error(basis * each @ basis.T)) for each in (0 * k, k, best, 2 * best)
    ]
    assert_allclose(errors[1], np.sum((v * strengths + (k * a) ** 2) / (strengths + k) ** 2), 1e-6)
    assert errors[0] > errors[1] > errors[2] < errors[3]


@given(SEEDS)
def test_ridge_dominates_exactly_when_the_criterion_holds(seed):
    problem = Theory(seed)
    K, N = np.diag(10 ** problem.random.uniform(-1, 1.5, 5)), problem.N
    inverse = np.linalg.inv(N.T @ K @ N)
    h = inverse @ N.T @ K @ problem.truth
    criterion = h @ np.linalg.solve(2 * inverse + np.linalg.inv(problem.A), h)
    gain = N.T @ (problem.error(0 * K) - problem.error(K)) @ N
    assert (np.linalg.eigvalsh(gain)[0] >= 0) == (criterion <= problem.variance)


@given(SEEDS, st.sampled_from([0, 2.5, *RULES]), st.integers(1, 6))
def test_constraints_hold_even_if_redundant_or_columns_differ_in_size(seed, alpha, count):
    X, y, truth = regression(seed)
    random = np.random.default_rng(seed)
    R = random.normal(size=(count, 6))
    R = np.r_[R, random.normal(size=(2, count)) @ R]
    X *= 10.0 ** random.integers(-3, 4, 6)
    model = ConstrainedRidge(alpha=alpha, constraints=R, constraint_values=R @ truth).fit(X, y)
    assert_allclose(R @ model.coef_, R @ truth, rtol=0, atol=1e-10)
    plain = ConstrainedRidge(alpha=alpha, constraints=R[:-2], constraint_values=R[:-2] @ truth)
    assert_allclose(model.coef_, plain.fit(X, y).coef_, rtol=1e-9)


@given(SEEDS, st.sampled_from([0, *RULES]), st.sampled_from([1e-100, 1e-9, 1, 1e9, 1e100]))
def test_units_and_origins_do_not_matter(seed, alpha, size):
    X, y, _ = regression(seed, noise=3)
    units, R = size * np.array([1e7, 1, 1e-7, 3, 1e6, 1]), np.arange(6.0)
    model = ConstrainedRidge(alpha=alpha, constraints=R, constraint_values=1).fit(X, y)
    moved = ConstrainedRidge(alpha=alpha, constraints=R * units / 5, constraint_values=1)
    moved.fit((X + 1e4) * units, 5 * (y - 1e5))
    assert_allclose(moved.coef_ * units / 5, model.coef_, rtol=1e-6, atol=1e-8)
    assert_allclose(moved.standard_errors_ * units / 5, model.standard_errors_, 1e-5, 1e-8)


@given(SEEDS)
def test_a_rotation_of_the_features_turns_the_coefficients(seed):
    X, y, _ = regression(seed)
    turn = np.linalg.qr(np.random.default_rng(seed).normal(size=(6, 6)))[0]
    turned = ConstrainedRidge(alpha=2, constraints=np.ones(6) @ turn).fit(X @ turn, y)
    expected = ConstrainedRidge(alpha=2, constraints=np.ones(6)).fit(X, y).coef_
    assert_allclose(turn @ turned.coef_, expected, atol=1e-11)


@pytest.mark.parametrize("alpha", [0, 1.5])
def test_whole_weights_are_repeats_under_a_given_penalty(alpha):
    X, y, _ = regression(6, noise=3)
    counts = np.arange(60) % 4
    repeated = ConstrainedRidge(alpha=alpha).fit(X.repeat(counts, axis=0), y.repeat(counts))
    X[counts == 0] = 1e150
    assert_allclose(ConstrainedRidge(alpha=alpha).fit(X, y, counts).coef_, repeated.coef_, 1e-7)


@pytest.mark.parametrize("alpha", RULES)
def test_exact_constant_and_collinear_data_get_their_fit(alpha):
    X, y, truth = regression(7, noise=0)
    assert_allclose(ConstrainedRidge(alpha=alpha).fit(X, y).coef_, truth, rtol=1e-9)
    model = ConstrainedRidge(alpha=alpha).fit(np.c_[X, X[:, 0], np.full(60, 0.1)], y)
    assert_allclose(model.coef_, [truth[0] / 2, *truth[1:], truth[0] / 2, 0], atol=1e-8)
    assert_allclose(ConstrainedRidge(alpha=alpha).fit(X, np.full(60, 3.0)).predict(X), 3)


def test_a_constraint_settles_a_full_set_of_dummies():
    X, y = np.eye(3).repeat(4, axis=0), np.repeat([1.0, 2, 6], 4)
    with pytest.raises(FitError, match=r"collinear in column\(s\) 0, 1, 2"):
        ConstrainedRidge(alpha=0).fit(X, y)
    model = ConstrainedRidge(alpha=0, constraints=[1, 1, 1]).fit(X, y)
    assert_allclose([model.intercept_, *model.coef_], [3, -2, -1, 3])


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"alpha": "aic"}, ValueError, "alpha must be one of"),
        ({"alpha": -1}, ValueError, "alpha must not be negative"),
        ({"alpha": np.nan}, ValueError, "alpha must be finite"),
        ({"alpha": None}, TypeError, "alpha must hold real numbers"),
        ({"alpha": [1, 2, 3]}, ValueError, r"shape \(2,\)"),
        ({"alpha": [[1, 1], [0, 1]]}, ValueError, "symmetric"),
        ({"alpha": [[1, 2], [2, 1]]}, ValueError, "semidefinite"),
        ({"constraints": [1, 2, 3]}, ValueError, "a column per feature"),
        ({"constraints": [1, np.inf]}, ValueError, "constraints must be finite"),
        ({"constraints": [1, 1], "constraint_values": [1, 2]}, ValueError, "entry per constraint"),
        ({"constraint_values": 1}, ValueError, "constraints is not"),
        ({"constraints": [[1, 1], [2, 2]], "constraint_values": 1}, FitError, "contradict.*row 1"),
        ({"fit_intercept": "no"}, TypeError, "fit_intercept"),
    ],
)
def test_bad_options_are_named(options, error, message):
    with pytest.raises(error, match=message):
        ConstrainedRidge(**options).fit(*regression(8, features=2)[:2])


def test_wide_data_need_a_penalty_but_no_square_matrix():
    with pytest.raises(FitError, match="cannot determine 9 coefficients"):
        ConstrainedRidge(alpha=0).fit(*regression(9, 5, 9)[:2])
    X, y, _ = regression(9, 8, 60_000)
    assert ConstrainedRidge(alpha=1).fit(X, y).score(X, y) > 0.99
    with pytest.raises(ValueError, match="above the limit of 5000"):
        ConstrainedRidge(alpha=0).fit(X, y)
