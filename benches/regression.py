"""Constrained ridge and robust regression. The error is the largest in any coefficient."""

import numpy as np
from sklearn.linear_model import HuberRegressor, LinearRegression, Ridge, RidgeCV

from benches.harness import race, scaling
from leastwise.learn import ConstrainedRidge, RobustRegression

SMALL, LARGE = (1000, 10), (100_000, 20)


class Problem:
    """Correlated features whose coefficients sum to one; some targets are grossly wrong."""

    def __init__(self, seed, shape, outliers, dtype=float):
        random = np.random.default_rng(seed)
        self.X = random.normal(size=shape) + 0.5 * random.normal(size=(shape[0], 1))
        self.truth = random.normal(size=shape[1])
        self.truth += (1 - self.truth.sum()) / shape[1]
        self.y = 2 + self.X @ self.truth + random.normal(size=shape[0])
        wrong = random.random(shape[0]) < outliers
        self.y[wrong] += random.normal(20, 10, wrong.sum())
        self.X = self.X.astype(dtype)
        self.with_ones = np.c_[np.ones(shape[0]), self.X]


def problems(shape, outliers=0.0, dtype=float):
    return [
        Problem(seed, shape, outliers, dtype)
        for seed in range(8 if shape[0] * shape[1] <= 10_000 else 2)
    ]


def fitting(estimator):
    return lambda problem: estimator.fit(problem.X, problem.y).coef_


def error(coefficients, problem):
    return np.abs(coefficients - problem.truth).max()


def label(job, shape):
    return f"{job}, {shape[0]:,} x {shape[1]:,}"


def rlm(norm):
    import statsmodels.api as sm

    weights = getattr(sm.robust.norms, norm)()
    return lambda problem: sm.RLM(problem.y, problem.with_ones, M=weights).fit().params[1:]


def bench_huber():
    ours = fitting(RobustRegression(loss="huber"))
    peers = {"statsmodels RLM": rlm("HuberT"), "HuberRegressor": fitting(HuberRegressor())}
    for shape in (SMALL, LARGE):
        race(label("Huber", shape), problems(shape, 0.1), ours, peers, error=error)


def bench_tukey():
    ours, peers = fitting(RobustRegression()), {"statsmodels RLM": rlm("TukeyBiweight")}
    for shape in (50, 15), (200, 20), SMALL, LARGE:
        race(label("Tukey", shape), problems(shape, 0.1), ours, peers, error=error)
    shape, peers = (2000, 200), {"HuberRegressor (does less)": fitting(HuberRegressor())}
    race(label("Tukey", shape), problems(shape, 0.1), ours, peers, error=error)


def bench_restricted():
    import statsmodels.api as sm

    def peer(problem):
        row = np.r_[0, np.ones(len(problem.truth))][np.newaxis]
        return sm.GLM(problem.y, problem.with_ones).fit_constrained((row, [1])).params[1:]

    for shape in (SMALL, LARGE):
        ours = ConstrainedRidge(alpha=0, constraints=np.ones(shape[1]), constraint_values=1)
        job, peers = label("Restricted least squares", shape), {"fit_constrained": peer}
        race(job, problems(shape), fitting(ours), peers, error=error)


def bench_chosen_penalty():
    peers = {"RidgeCV, 100 alphas": fitting(RidgeCV(alphas=np.logspace(-4, 4, 100)))}
    cases = [("reml", SMALL), ("reml", LARGE), ("loo", LARGE)]
    for rule, shape in [*cases, ("reml", (2000, 500)), ("reml", (100, 20_000))]:
        job, ours = label(f"Ridge by {rule}", shape), fitting(ConstrainedRidge(alpha=rule))
        race(job, problems(shape), ours, peers, error=error)


def bench_given_penalty():
    ours, peers = fitting(ConstrainedRidge(alpha=1.0)), {"Ridge": fitting(Ridge())}
    for shape in (SMALL, LARGE, (3000, 1000), (100, 20_000)):
        race(label("Ridge, alpha=1", shape), problems(shape), ours, peers, error=error)
    single = problems((200_000, 100), dtype=np.float32)
    race(label("Ridge, alpha=1, float32", (200_000, 100)), single, ours, peers, error=error)
    several = problems((5000, 200))
    for problem in several:
        problem.y = problem.y[:, None] + np.random.default_rng(0).normal(size=(5000, 50))
    race(label("Ridge, alpha=1, 50 targets", (5000, 200)), several, ours, peers)


def bench_predict():
    problem = problems(LARGE)[0]
    ours = ConstrainedRidge().fit(problem.X, problem.y)
    peers = {"LinearRegression": LinearRegression().fit(problem.X, problem.y).predict}
    layouts = {
        "one row": problem.X[:1],
        "100,000 rows": problem.X,
        "100,000 float32 rows": problem.X.astype(np.float32),
        "100,000 rows in Fortran order": np.asfortranarray(problem.X),
    }
    for name, X in layouts.items():
        race(f"Predict {name}", [X], ours.predict, peers)


def bench_threads():
    inputs = problems(LARGE, 0.1)
    scaling(label("Tukey", LARGE), inputs, fitting(RobustRegression()))
    scaling(label("Ridge by reml", LARGE), inputs, fitting(ConstrainedRidge()))
