"""Keep this release's fitted models for later releases to open: ``python -m tests.learn.freeze``.

Run it with the oldest supported NumPy, whose pickles every newer one reads.
"""

import pickle
from pathlib import Path

import leastwise
from leastwise.learn import ConstrainedRidge, RobustRegression
from tests.learn.catalogue import ESTIMATORS, fitted, output
from tests.learn.datasets import pictures
from tests.learn.regression.references import regression


def keep(suffix, cases):
    path = Path(__file__).parent / "released" / f"{leastwise.__version__}{suffix}"
    path.write_bytes(pickle.dumps(cases, 4))


if __name__ == "__main__":
    X, y = pictures((14,), classes=3)
    new = pictures((14,), classes=1, per_class=3, seed=1)[0]
    models = [fitted(estimator, X, y) for estimator in ESTIMATORS]
    keep(".pickle", (new, [(model, output(model, new)) for model in models]))

    X, y, _ = regression(0, 20, 3)
    models = [ConstrainedRidge(constraints=[1, 1, 1]).fit(X, y), RobustRegression().fit(X, y)]
    keep(".regression.pickle", [(m, X[:3], m.predict(X[:3]), m.covariance_) for m in models])
