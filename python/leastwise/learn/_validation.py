"""The one gate for an estimator's input.

Plain NumPy arrays take a short way, because scikit-learn's `validate_data` costs more than a small
prediction. Everything else, and everything wrong, goes through scikit-learn and gets its messages.
Dense samples come out as finite float64 rows in C order, which may share the caller's memory.
"""

from math import isfinite
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from leastwise._core import as_float_array
from leastwise._types import FloatArray

# An array, or where `sparse` allows it a SciPy matrix in CSR or CSC form.
Samples = Any

_SPARSE_FORMATS = ("csr", "csc")


def training_samples(estimator: Any, X: ArrayLike, *, sparse: bool = False) -> Samples:
    """Validate the samples of an unsupervised fit, and record their width and names."""
    plain = _plain_samples(X)
    if plain is None:
        return _through_scikit_learn(estimator, X, sparse=sparse)
    _record_plain(estimator, plain)
    return plain


def classification_data(
    estimator: Any, X: ArrayLike, y: ArrayLike | None, *, sparse: bool = False
) -> tuple[Samples, NDArray[Any], NDArray[np.intp]]:
    """Validate labelled samples; return them, the sorted classes and each row's class index."""
    samples, labels = _supervised(estimator, X, y, sparse=sparse, plain_kinds="biuU")
    if labels.dtype.kind not in "biuU":
        check_classification_targets(labels)
    return samples, *_encode(labels)


def regression_data(
    estimator: Any, X: ArrayLike, y: ArrayLike | None, sample_weight: ArrayLike | None = None
) -> tuple[FloatArray, FloatArray, FloatArray | None]:
    """Validate dense samples, one target for each, and their weights if there are any."""
    samples, target = _supervised(estimator, X, y, sparse=False, plain_kinds="biuf")
    weights = None if sample_weight is None else _weights(sample_weight, len(samples))
    return samples, as_float_array("y", target), weights


def new_samples(estimator: Any, X: ArrayLike, fitted: str, *, sparse: bool = False) -> Samples:
    """Validate samples for a fitted estimator, which is one that has the attribute `fitted`."""
    state = estimator.__dict__
    if fitted not in state:
        check_is_fitted(estimator, fitted)
    plain = None if "feature_names_in_" in state else _plain_samples(X)
    if plain is not None and plain.shape[1] == state["n_features_in_"]:
        return plain
    return _through_scikit_learn(estimator, X, sparse=sparse, reset=False)


def _supervised(
    estimator: Any, X: ArrayLike, y: ArrayLike | None, *, sparse: bool, plain_kinds: str
) -> tuple[Samples, NDArray[Any]]:
    if type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in plain_kinds:
        plain = _plain_samples(X)
        if plain is not None and len(plain) == len(y) and (y.dtype.kind != "f" or _is_finite(y)):
            _record_plain(estimator, plain)
            return plain, y
    _refuse_masked("y", y)
    samples, target = _through_scikit_learn(estimator, X, sparse=sparse, y=y)
    return samples, target


def _plain_samples(X: object) -> FloatArray | None:
    """Return `X` ready for use if it is a plain, finite, non-empty matrix of real numbers."""
    if type(X) is not np.ndarray or X.ndim != 2 or X.dtype.kind not in "fiub" or not X.size:
        return None
    samples = np.ascontiguousarray(X, np.float64)
    return samples if X.dtype.kind != "f" or _is_finite(samples) else None


def _is_finite(values: NDArray[Any]) -> bool:
    # One pass and no temporary array. A sum that overflows only sends the data the long way.
    return isfinite(np.vdot(values, values))


def _record_plain(estimator: Any, samples: FloatArray) -> None:
    estimator.n_features_in_ = samples.shape[1]
    estimator.__dict__.pop("feature_names_in_", None)


def _through_scikit_learn(estimator: Any, X: ArrayLike, *, sparse: bool, **options: Any) -> Any:
    _refuse_masked("X", X)
    if isinstance(X, np.ndarray) and X.dtype.kind in "US":
        raise ValueError("X must hold real numbers, not text")
    formats = _SPARSE_FORMATS if sparse else False
    return validate_data(
        estimator, X, accept_sparse=formats, dtype=np.float64, order="C", **options
    )


def _refuse_masked(name: str, values: Any) -> None:
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise ValueError(f"{name} has masked entries: leave those rows out first")


def _encode(labels: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Do what ``np.unique(labels, return_inverse=True)`` does, without sorting small integers."""
    if labels.dtype.kind in "biu" and labels.min() >= 0 and labels.max() <= len(labels):
        integers = labels.astype(np.intp, copy=False)
        present = np.bincount(integers) > 0
        return present.nonzero()[0].astype(labels.dtype), (present.cumsum() - 1)[integers]
    classes, indices = np.unique(labels, return_inverse=True)
    return classes, indices


def _weights(sample_weight: ArrayLike, count: int) -> FloatArray:
    weights = as_float_array("sample_weight", sample_weight)
    if np.ndim(sample_weight) == 0:
        weights = np.full(count, weights.item())
    if weights.shape != (count,):
        raise ValueError(f"sample_weight must have shape ({count},), not {weights.shape}")
    usable = np.isfinite(weights) & (weights >= 0)
    if not usable.all():
        row = usable.argmin()
        raise ValueError(
            f"sample_weight must be finite and not negative, but row {row} holds {weights[row]}"
        )
    if not weights.any():
        raise ValueError("sample_weight must not be all zero: give some row a non-zero weight")
    return weights
