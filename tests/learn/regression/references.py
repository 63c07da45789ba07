"""Slow, plain formulas for constrained ridge, and data for both estimators."""

import numpy as np
from scipy.linalg import null_space


def regression(seed, rows=60, features=6, noise=1.0):
    """Return correlated samples, a target, and the true coefficients."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, features)) + random.normal(size=(rows, 1))
    truth = random.normal(size=features)
    return X, 2 + X @ truth + noise * random.normal(size=rows), truth


class Ridge:
    """The textbook solution, with the intercept as a column of its own."""

    def __init__(self, X, y, K, R=None, r=None, weights=None):
        rows, features = X.shape
        root = np.ones(rows) if weights is None else np.sqrt(weights)
        Z, y = np.c_[np.ones(rows), X] * root[:, None], y * root
        R = np.zeros((1, features)) if R is None else np.atleast_2d(R)
        R = np.c_[np.zeros(len(R)), R]
        start = np.linalg.pinv(R) @ (np.zeros(len(R)) if r is None else r)
        N, S = null_space(R), Z.T @ Z + np.pad(K, (1, 0))
        M = N @ np.linalg.inv(N.T @ S @ N) @ N.T
        solution, H = start + M @ (Z.T @ y - S @ start), Z @ M @ Z.T
        residuals = y - Z @ solution
        self.intercept, self.coef = solution[0], solution[1:]
        self.variance = residuals @ residuals / (rows - 2 * np.trace(H) + np.sum(H * H))
        self.covariance = self.variance * M @ Z.T @ Z @ M
        self.gcv = residuals @ residuals / (rows - np.trace(H)) ** 2
        self.loo = np.sum((residuals / (1 - np.diag(H))) ** 2)


def contaminate(X, y, share, kind, random):
    """Make the first rows grossly wrong, in place, and return their number."""
    bad = int(share * len(y))
    noise = random.normal(size=X[:bad].shape)
    if kind == "shifted":
        X[:bad] += 10
        y[:bad] -= 50
    elif kind == "cluster":
        X[:bad], y[:bad] = 10 + noise, random.normal(200, 1, bad)
    elif kind == "point":
        X[:bad], y[:bad] = 0.1 * noise + 10 * np.eye(X.shape[1])[0], random.normal(100, 0.1, bad)
    elif kind == "scattered":
        X[:bad], y[:bad] = 10 * noise, random.normal(0, 200, bad)
    elif kind == "uniform":
        X[:bad], y[:bad] = random.uniform(-20, 20, noise.shape), random.uniform(-50, 50, bad)
    elif kind == "vertical":
        y[:bad] += 30
    return bad
