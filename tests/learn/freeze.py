"""Keep this release's fitted models for later releases to open: ``python -m tests.learn.freeze``.

Run it with the oldest supported NumPy, whose pickles every newer one reads.
"""

import pickle
from pathlib import Path

import leastwise
from tests.learn.catalogue import ESTIMATORS, fitted, output
from tests.learn.datasets import pictures

if __name__ == "__main__":
    X, y = pictures((14,), classes=3)
    new = pictures((14,), classes=1, per_class=3, seed=1)[0]
    models = [fitted(estimator, X, y) for estimator in ESTIMATORS]
    path = Path(__file__).parent / "released" / f"{leastwise.__version__}.pickle"
    path.write_bytes(pickle.dumps((new, [(model, output(model, new)) for model in models]), 4))
