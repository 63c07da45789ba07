"""Many float32 samples are multiplied in float32, but only where five digits survive that."""

import numpy as np
import pytest

from leastwise import learn
from tests.learn.datasets import blobs


def table(kind):
    X, y = blobs(30_000, 50, classes=2 if kind == "plain" else 12)
    if kind == "units":
        X = X * np.geomspace(1e-25, 1e25, 50)
    elif kind == "offset":
        X += 1e6
    elif kind == "collinear":
        X[:, 1] = X[:, 0] + 1e-4 * X[:, 1]
    elif kind == "dummies":
        X[:, :20], X[:, 20] = np.eye(21)[np.arange(len(y)) % 21, 1:], 7
    return np.asarray(X, "f4", order="F" if kind == "columns" else "C"), y


def assert_five_digits(actual, expected):
    errors = np.sqrt(np.mean((actual - expected) ** 2, axis=0))
    assert (errors < 2e-5 * expected.std(axis=0)).all()


@pytest.mark.parametrize("kind", ["plain", "columns", "units", "offset", "collinear", "dummies"])
def test_fits_and_projections_agree_with_those_of_the_same_numbers_in_float64(kind):
    X, y = table(kind)
    wide, weights = X.astype(float), 1.0 + np.arange(len(y)) % 3
    for model, method, arguments in [
        (learn.LeastSquaresLDA(0), "transform", (y,)),
        (learn.FisherDiscriminant(threshold="midpoint"), "decision_function", (y == 0,)),
        (
            learn.ConstrainedRidge(alpha=1e-3),
            "predict",
            (y + wide[:, 30] / wide[:, 30].std(), weights),
        ),
    ]:
        expected = getattr(model.fit(wide, *arguments), method)(wide)
        assert_five_digits(getattr(model, method)(X), expected)
        assert_five_digits(getattr(model.fit(X, *arguments), method)(wide), expected)


def test_a_missing_value_is_still_named():
    X, y = table("columns")
    model = learn.LeastSquaresLDA().fit(X, y)
    X[20_001, 3] = np.nan
    with pytest.raises(ValueError, match="row 20001 holds NaN"):
        model.transform(X)
