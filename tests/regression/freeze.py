"""Keep this release's models for later releases to open: ``python -m tests.regression.freeze``.

Run it with the oldest supported NumPy, whose pickles every newer one reads.
"""

import pickle
from pathlib import Path

import leastwise
from leastwise.learn import ConstrainedRidge, RobustRegression
from tests.regression.references import regression

if __name__ == "__main__":
    X, y, _ = regression(0, 20, 3)
    models = [ConstrainedRidge(constraints=[1, 1, 1]).fit(X, y), RobustRegression().fit(X, y)]
    cases = [(model, X[:3], model.predict(X[:3]), model.covariance_) for model in models]
    path = Path(__file__).parent / "released" / f"{leastwise.__version__}.pickle"
    path.write_bytes(pickle.dumps(cases, 4))
