"""What every linear transformer shares once it is fitted."""

from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    RegressorMixin,
    TransformerMixin,
)

from leastwise._core import as_float_array
from leastwise._core.discriminants import project
from leastwise._types import FloatArray
from leastwise.learn._validation import Samples, for_solver, new_samples_unread


class LinearProjection(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A transformer that gives ``(X - mean_) @ components_.T``."""

    _accepts_sparse: ClassVar[bool] = False
    _needs_labels: ClassVar[bool] = True
    # After a fit to hashed features: the few columns that occurred, with their means and weights.
    _compact: dict[str, Any] | None = None

    def transform(self, X: ArrayLike) -> FloatArray:
        """Project samples onto the components.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            May be sparse if `fit` accepts sparse samples.

        Returns
        -------
        ndarray of shape (n_samples, n_components)
        """
        return self._project(self._new_samples(X))

    @cached_property
    def components_(self) -> FloatArray:
        """A row of weights for each component."""
        return self._at_full_width("directions").T

    @cached_property
    def mean_(self) -> FloatArray:
        """The mean of the training samples."""
        return self._at_full_width("mean")

    def _set_projection(self, fit: dict[str, Any]) -> None:
        self._offset, self._compact = np.einsum("i,ij", fit["mean"], fit["directions"]), None
        if fit.get("columns") is None:
            # A transposed view: `transform` wants the weights of each feature side by side.
            self.components_, self.mean_ = fit["directions"].T, fit["mean"]
        else:
            self._compact = {name: fit[name] for name in ("columns", "mean", "directions")}

    def _at_full_width(self, name: str) -> FloatArray:
        if self._compact is None:
            raise AttributeError(f"this {type(self).__name__} has not fitted that attribute")
        values = np.zeros((self.n_features_in_, *self._compact[name].shape[1:]))
        values[self._compact["columns"]] = self._compact[name]
        return values

    def _new_samples(self, X: ArrayLike) -> Samples:
        return new_samples_unread(self, X, "_offset", sparse=self._accepts_sparse)

    def _project(self, samples: Samples) -> FloatArray:
        if self._compact is None or isinstance(samples, np.ndarray):
            return project(for_solver(samples), self.components_.T, self._offset)
        # Widening the weights is then cheaper than narrowing the samples, and takes less memory.
        if samples.nnz >= self.n_features_in_ * len(self._offset):
            return project(for_solver(samples), self._at_full_width("directions"), self._offset)
        weights, columns = self._compact["directions"], self._compact["columns"]
        return project(for_solver(samples), weights, self._offset, columns)

    @property
    def _n_features_out(self) -> int:
        return len(self._offset)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self._accepts_sparse
        tags.target_tags.required = self._needs_labels
        return tags


def rebuild(X: ArrayLike, loadings: FloatArray, mean: FloatArray) -> FloatArray:
    """Return ``X @ loadings + mean``, for the ``inverse_transform`` of `X`."""
    codes = as_float_array("X", X)
    if codes.ndim != 2 or codes.shape[1] != len(loadings):
        raise ValueError(f"X must have shape (n_samples, {len(loadings)}), not {codes.shape}")
    return project(codes, loadings, -mean)


class LinearPrediction(RegressorMixin, BaseEstimator):
    """A regressor that gives ``X @ coef_.T + intercept_``."""

    _accepts_sparse: ClassVar[bool] = False

    def predict(self, X: ArrayLike) -> FloatArray:
        """Predict the target.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_targets)
        """
        return self._predict(new_samples_unread(self, X, "coef_", sparse=self._accepts_sparse))

    def _predict(self, samples: Samples) -> FloatArray:
        if self.coef_.ndim == 2:
            return project(for_solver(samples), self.coef_.T, -self.intercept_)
        weights, offset = self.coef_[:, np.newaxis], np.array([-self.intercept_])
        return project(for_solver(samples), weights, offset).ravel()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self._accepts_sparse
        return tags
