"""What every linear regression shares once it is fitted."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from leastwise._core.discriminants import project
from leastwise._types import FloatArray
from leastwise.learn._validation import new_samples_unread


class LinearEstimate(RegressorMixin, BaseEstimator):
    """A regressor that gives ``X @ coef_ + intercept_``, and knows their uncertainty."""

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

    @property
    def covariance_(self) -> FloatArray:
        """The covariance of `coef_`. It is formed on request, as wide data make it large."""
        check_is_fitted(self, "coef_")
        return self._covariance_root @ self._covariance_root.T

    def _set_estimate(
        self, estimate: tuple[FloatArray, float, FloatArray, FloatArray, float, float]
    ) -> None:
        self.coef_, self.intercept_, self._covariance_root = estimate[:3]
        self.standard_errors_, self.intercept_standard_error_, self.scale_ = estimate[3:]
