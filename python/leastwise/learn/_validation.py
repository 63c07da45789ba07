"""The one gate for an estimator's input.

Plain NumPy arrays take a short way, because scikit-learn's `validate_data` costs more than a small
prediction. Everything else goes through scikit-learn and gets its messages. Unless a function says
otherwise, samples come out as finite float64 rows in C order, which may share the caller's memory.
`any_size` is for solvers that form no Gram matrix, and so are free of its limit.
"""

import sys
import warnings
from math import isfinite
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from leastwise._core import FitError, as_float_array
from leastwise._core.discriminants import require_gram_order
from leastwise._types import FloatArray

# An array, or where `sparse` allows it a SciPy matrix in CSR or CSC form.
Samples = Any

_SPARSE_FORMATS = ("csr", "csc")


def training_samples(estimator: Any, X: ArrayLike, *, any_size: bool = False) -> FloatArray:
    """Validate the dense samples of an unsupervised fit, and record their width and names."""
    if not any_size:
        refuse_oversized(X)
    samples = _plain_samples(X)
    if samples is None:
        return np.asarray(_through_scikit_learn(estimator, X, sparse=False))
    _record_plain(estimator, samples)
    return samples


def classification_data(
    estimator: Any,
    X: ArrayLike,
    y: ArrayLike | None,
    *,
    sparse: bool = False,
    any_size: bool = False,
) -> tuple[Samples, NDArray[Any], NDArray[np.intp]]:
    """Validate labelled samples; return them, the sorted classes and each row's class index.

    The solver must refuse samples that are not finite: it sees them on its own first pass.
    """
    if not any_size:
        refuse_oversized(X)
    plain = _unread_samples(X, sparse=sparse)
    if plain is not None and _is_plain_target(y, plain, "biufU"):
        _record_plain(estimator, plain)
        samples, labels = plain, np.asarray(y)
    else:
        samples, labels = _through_scikit_learn(estimator, X, sparse=sparse, y=y)
    is_whole = labels.dtype.kind == "f" and np.array_equal(labels, np.floor(labels))
    if labels.dtype.kind not in "biuU" and not is_whole:
        check_classification_targets(labels)
    classes, indices = _encode(labels)
    if len(classes) < 2:
        raise FitError("y holds only one class, and at least two are needed")
    return samples, classes, indices


def regression_data(
    estimator: Any, X: ArrayLike, y: ArrayLike | None, sample_weight: ArrayLike | None = None
) -> tuple[FloatArray, FloatArray, FloatArray | None]:
    """Validate dense samples, one target for each, and their weights if there are any."""
    samples = _plain_samples(X)
    if samples is not None and _is_plain_target(y, samples, "biuf"):
        _record_plain(estimator, samples)
    else:
        samples, y = _through_scikit_learn(estimator, X, sparse=False, y=y)
    weights = None if sample_weight is None else _weights(sample_weight, len(samples))
    return samples, as_float_array("y", y), weights


def new_samples(estimator: Any, X: ArrayLike, fitted: str) -> FloatArray:
    """Validate dense samples for a fitted estimator: one that has the attribute `fitted`."""
    samples = _plain_samples(_matching_values(estimator, X, fitted))
    if samples is None:
        return np.asarray(_through_scikit_learn(estimator, X, sparse=False, reset=False))
    return samples


def new_samples_unread(
    estimator: Any, X: ArrayLike, fitted: str, *, sparse: bool = False
) -> Samples:
    """Do as `new_samples`, for a solver that reads any layout and refuses what is not finite."""
    samples = _unread_samples(_matching_values(estimator, X, fitted), sparse=sparse)
    if samples is None:
        return _through_scikit_learn(estimator, X, sparse=sparse, order=None, reset=False)
    return samples


def refuse_oversized(X: Any) -> None:
    """Refuse dense samples whose Gram matrix is past the limit, before they are copied or read."""
    if isinstance(X, np.ndarray) and X.ndim == 2:
        require_gram_order((X.shape[0], X.shape[1]))


def for_solver(samples: Samples) -> Any:
    """Take validated samples apart, if they are sparse, as the extension wants them."""
    if isinstance(samples, np.ndarray):
        return samples
    by_rows, indices = samples.format == "csr", samples.indices
    if indices.dtype == np.int32:
        indices = indices.view(np.uint32)
    return by_rows, samples.shape[by_rows], samples.indptr, indices, samples.data


def _matching_values(estimator: Any, X: Any, fitted: str) -> Any:
    """Return the values of `X` if it plainly has the features of the fit, in number and name."""
    state = estimator.__dict__
    if fitted not in state:
        check_is_fitted(estimator, fitted)
    if "feature_names_in_" not in state:
        return X if getattr(X, "shape", ())[1:] == (state["n_features_in_"],) else None
    is_frame = type(X) is getattr(sys.modules.get("pandas"), "DataFrame", None)
    if is_frame and X.columns.tolist() == state["feature_names_in_"].tolist():
        return X.to_numpy()
    return None


def _is_plain_target(y: object, samples: Samples, kinds: str) -> bool:
    if type(y) is not np.ndarray or y.shape != samples.shape[:1] or y.dtype.kind not in kinds:
        return False
    return y.dtype.kind != "f" or _is_finite(y)


def _unread_samples(X: Any, *, sparse: bool) -> Samples | None:
    """Return `X` if it is a plain, non-empty matrix of real numbers, whatever their values."""
    is_plain = type(X) is np.ndarray or (sparse and issparse(X) and X.format in _SPARSE_FORMATS)
    return X if is_plain and X.ndim == 2 and X.dtype.kind in "fiub" and all(X.shape) else None


def _plain_samples(X: Any) -> FloatArray | None:
    """Return `X` ready for use if it is a plain, finite, non-empty, dense matrix."""
    if _unread_samples(X, sparse=False) is None:
        return None
    samples = np.ascontiguousarray(X, np.float64)
    return samples if _is_finite(samples) else None


def _is_finite(values: NDArray[Any]) -> bool:
    # One pass and no temporary array. A sum that overflows only sends the data the long way.
    # Not a BLAS product: OpenBLAS's threads hang if the process forks while they work.
    return isfinite(np.einsum("i->", values.ravel("K")))


def _record_plain(estimator: Any, samples: Samples) -> None:
    estimator.n_features_in_ = samples.shape[1]
    estimator.__dict__.pop("feature_names_in_", None)


def _through_scikit_learn(
    estimator: Any, X: ArrayLike, *, sparse: bool, order: str | None = "C", **options: Any
) -> Any:
    _refuse_masked("X", X)
    _refuse_masked("y", options.get("y"))
    if isinstance(X, np.ndarray) and X.dtype.kind in "US":
        raise ValueError("X must hold real numbers, not text")
    formats = _SPARSE_FORMATS if sparse else False
    return validate_data(
        estimator, X, accept_sparse=formats, dtype=np.float64, order=order, **options
    )


def _refuse_masked(name: str, values: Any) -> None:
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise ValueError(f"{name} has masked entries: leave those rows out first")


def _encode(labels: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Do what ``np.unique(labels, return_inverse=True)`` does, without sorting small integers."""
    if labels.dtype.kind in "biuf":
        low, high = int(labels.min()), int(labels.max())
        if max(-low, high) <= len(labels):
            steps = np.subtract(labels, low, dtype=np.intp, casting="unsafe")
            present = np.bincount(steps) > 0
            return (present.nonzero()[0] + low).astype(labels.dtype), (present.cumsum() - 1)[steps]
    classes, indices = np.unique(labels, return_inverse=True)
    return classes, indices


def _weights(sample_weight: ArrayLike, count: int) -> FloatArray:
    weights = as_float_array("sample_weight", sample_weight)
    if np.asarray(sample_weight).ndim == 0:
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


def warn_unconverged(estimator: Any) -> None:
    """Say that `max_iter` ran out before `tol` was met, as from the caller of ``fit``."""
    message = (
        f"{type(estimator).__name__} did not reach tol={estimator.tol} "
        f"within max_iter={estimator.max_iter} iterations: raise either"
    )
    warnings.warn(message, ConvergenceWarning, stacklevel=3)
