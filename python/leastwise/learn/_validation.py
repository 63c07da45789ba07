"""The one gate for an estimator's input.

Plain NumPy arrays take a short way, because scikit-learn's `validate_data` costs more than a small
prediction. Everything else goes through scikit-learn and gets its messages. Samples that come out
"unread" may have any layout and any real type: the solver refuses those that are not finite, which
it sees on its own first pass. They may share the caller's memory.
`any_size` is for solvers that form no Gram matrix, and so are free of its limit.
"""

import sys
from collections.abc import Iterator
from math import isfinite
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from leastwise._core import FitError, as_float_array
from leastwise._core.discriminants import require_gram_order
from leastwise._types import FloatArray

# An array, or where `sparse` allows it a SciPy matrix in CSR or CSC form.
Samples = Any

_SPARSE_FORMATS = ("csr", "csc")
_BLOCK_ENTRIES = 2**19


def training_samples(estimator: Any, X: ArrayLike, *, any_size: bool = False) -> FloatArray:
    """Validate the dense samples of an unsupervised fit, and record their width and names."""
    if not any_size:
        refuse_oversized(X)
    samples = _plain_training_samples(estimator, X, sparse=False)
    if samples is None:
        samples = _through_scikit_learn(estimator, X, sparse=False)
    return finite_rows(samples)


def classification_data(
    estimator: Any,
    X: ArrayLike,
    y: ArrayLike | None,
    *,
    sparse: bool = False,
    any_size: bool = False,
) -> tuple[Samples, NDArray[Any], NDArray[np.intp]]:
    """Validate labelled samples; return them unread, the sorted classes and each row's index."""
    if not any_size:
        refuse_oversized(X)
    samples, labels = _supervised(estimator, X, y, "biufU", sparse=sparse)
    is_whole = labels.dtype.kind == "f" and np.array_equal(labels, np.floor(labels))
    if labels.dtype.kind not in "biuU" and not is_whole:
        check_classification_targets(labels)
    classes, indices = _encode(labels)
    if len(classes) < 2:
        raise FitError("y holds only one class, and at least two are needed")
    return samples, classes, indices


def regression_data(
    estimator: Any,
    X: ArrayLike,
    y: ArrayLike | None,
    sample_weight: ArrayLike | None = None,
    *,
    sparse: bool = False,
    several: bool = False,
) -> tuple[Samples, FloatArray, FloatArray | None]:
    """Validate samples, left unread; a column of targets, or `several`; and any weights."""
    samples, y = _supervised(estimator, X, y, "biuf", sparse=sparse, several=several)
    weights = None if sample_weight is None else checked_weights(sample_weight, len(y))
    return samples, as_float_array("y", y).reshape(len(y), -1), weights


def finite_rows(samples: Samples) -> FloatArray:
    """Read dense samples: as float64 in C order, and refused if any is not finite."""
    rows = np.ascontiguousarray(samples, np.float64)
    _refuse_missing("X", rows)
    return rows


def new_samples_unread(
    estimator: Any, X: ArrayLike, fitted: str, *, sparse: bool = False
) -> Samples:
    """Validate samples for a fitted estimator: one that has the attribute `fitted`."""
    samples = _unread_samples(_matching_values(estimator, X, fitted), sparse=sparse)
    if samples is None:
        return _through_scikit_learn(estimator, X, sparse=sparse, reset=False)
    return samples


def refuse_oversized(X: Any) -> None:
    """Refuse dense samples whose Gram matrix is past the limit, before they are copied or read."""
    if isinstance(X, np.ndarray) and X.ndim == 2:
        require_gram_order((X.shape[0], X.shape[1]))


def for_solver(samples: Samples) -> Any:
    """Take validated samples apart, if they are sparse, as the extension wants them."""
    if isinstance(samples, np.ndarray):
        return samples
    if samples.dtype.kind != "f" and not samples.has_canonical_format:
        samples = samples.copy()
        samples.sum_duplicates()  # In their own type, as SciPy reads them: True and True is True.
    by_rows, indices = samples.format == "csr", samples.indices
    if indices.dtype == np.int32:
        indices = indices.view(np.uint32)
    return by_rows, samples.shape[by_rows], samples.indptr, indices, samples.data


def in_blocks(samples: Samples, width: int) -> Iterator[Samples]:
    """Yield runs of rows, so few that `width` numbers for each take little memory."""
    height, rows = max(_BLOCK_ENTRIES // max(width, 1), 64), samples.shape[0]
    if rows <= height:
        yield samples
        return
    by_rows = samples.tocsr() if issparse(samples) else samples
    for top in range(0, rows, height):
        yield by_rows[top : top + height]


def _supervised(
    estimator: Any, X: ArrayLike, y: Any, kinds: str, *, sparse: bool, several: bool = False
) -> tuple[Samples, NDArray[Any]]:
    samples = _plain_training_samples(estimator, X, sparse=sparse)
    _refuse_masked("y", y)
    if hasattr(y, "to_numpy") or isinstance(y, list | np.ndarray):
        y = np.asarray(y)
        _refuse_missing("y", y)
        is_shaped = y.ndim == 1 or (several and y.ndim == 2 and y.size > 0)
        if (
            samples is not None
            and is_shaped
            and len(y) == samples.shape[0]
            and y.dtype.kind in kinds
        ):
            return samples, y
    samples, y = _through_scikit_learn(estimator, X, sparse=sparse, y=y, multi_output=several)
    return samples, y


def _is_frame(X: Any) -> bool:
    return type(X) is getattr(sys.modules.get("pandas"), "DataFrame", None)


def _matching_values(estimator: Any, X: Any, fitted: str) -> Any:
    """Return the values of `X` if it plainly has the features of the fit, in number and name."""
    state = estimator.__dict__
    if fitted not in state:
        check_is_fitted(estimator, fitted)
    if "feature_names_in_" not in state:
        return X if getattr(X, "shape", ())[1:] == (state["n_features_in_"],) else None
    if _is_frame(X) and X.columns.tolist() == state["feature_names_in_"].tolist():
        return X.to_numpy()
    return None


def _unread_samples(X: Any, *, sparse: bool) -> Samples | None:
    """Return `X` if it is a plain, non-empty matrix of real numbers, whatever their values."""
    is_plain = type(X) is np.ndarray or (sparse and issparse(X) and X.format in _SPARSE_FORMATS)
    return X if is_plain and X.ndim == 2 and X.dtype.kind in "fiub" and all(X.shape) else None


def _plain_training_samples(estimator: Any, X: Any, *, sparse: bool) -> Samples | None:
    """Return the values of a plain matrix or data frame, and record their width and names."""
    names = X.columns.tolist() if _is_frame(X) else []
    if names and {*map(type, names)} == {str} and len({*names}) == len(names):
        X = None if sparse and hasattr(X, "sparse") else X.to_numpy()
    samples = _unread_samples(X, sparse=sparse)
    if samples is not None:
        estimator.n_features_in_ = samples.shape[1]
        estimator.__dict__.pop("feature_names_in_", None)
        if names:
            estimator.feature_names_in_ = np.array(names, object)
    return samples


def _refuse_missing(name: str, values: NDArray[Any]) -> None:
    """Refuse NaN and infinity, and among objects anything else that stands for no value."""
    if values.dtype.kind == "O":
        is_bad = np.array([v is None or str(v == v) != "True" for v in values.flat], bool)
    # One pass and no temporary array. Not a BLAS product: its threads hang if the process forks.
    elif values.dtype.kind == "f" and not isfinite(np.einsum("i->", values.ravel("K"))):
        is_bad = ~np.isfinite(values).ravel()
    else:
        return
    if values.ndim and is_bad.any():
        first = int(is_bad.argmax())
        row, value = first // (values.size // len(values)), str(values.flat[first])
        raise ValueError(
            f"{name} must be finite, but row {row} holds {value.replace('nan', 'NaN')}"
        )


def _through_scikit_learn(estimator: Any, X: ArrayLike, *, sparse: bool, **options: Any) -> Any:
    _refuse_masked("X", X)
    if isinstance(X, np.ndarray) and X.dtype.kind in "US":
        raise ValueError("X must hold real numbers, not text")
    formats, types = _SPARSE_FORMATS if sparse else False, [np.float64, np.float32]
    return validate_data(
        estimator, X, accept_sparse=formats, dtype=types, ensure_all_finite=False, **options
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


def checked_weights(sample_weight: ArrayLike, count: int) -> FloatArray:
    """Accept a weight for each of `count` rows, or one for all."""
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
