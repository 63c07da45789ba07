"""What every linear transformer shares once it is fitted."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    RegressorMixin,
    TransformerMixin,
)

from leastwise._core.discriminants import project
from leastwise._types import FloatArray
from leastwise.learn._validation import for_solver, new_samples_unread


class LinearProjection(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A transformer that gives ``(X - mean_) @ components_.T``."""

    _accepts_sparse: ClassVar[bool] = False
    _needs_labels: ClassVar[bool] = True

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
        samples = new_samples_unread(self, X, "components_", sparse=self._accepts_sparse)
        return project(for_solver(samples), self.components_.T, self._offset)

    def _set_projection(self, fit: dict[str, Any]) -> None:
        # A transposed view: `transform` wants the weights of each feature side by side.
        self.components_ = fit["directions"].T
        self.mean_ = fit["mean"]
        self._offset = np.einsum("i,ij", fit["mean"], fit["directions"])

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self._accepts_sparse
        tags.target_tags.required = self._needs_labels
        return tags


class LinearPrediction(RegressorMixin, BaseEstimator):
    """A regressor that gives ``X @ coef_ + intercept_``."""

    def predict(self, X: ArrayLike) -> FloatArray:
        """Predict the target.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        samples = new_samples_unread(self, X, "coef_")
        return project(samples, self.coef_[:, np.newaxis], np.array([-self.intercept_])).ravel()
