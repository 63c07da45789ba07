"""What every linear regression shares once it is fitted."""

from typing import Any

from sklearn.utils.validation import check_is_fitted

from leastwise._types import FloatArray
from leastwise.learn._projection import LinearPrediction


class LinearEstimate(LinearPrediction):
    """A linear regressor that knows the uncertainty of its coefficients."""

    @property
    def covariance_(self) -> FloatArray:
        """The covariance of `coef_`. It is formed on request, as wide data make it large."""
        check_is_fitted(self, "coef_")
        root: FloatArray = self._covariance_root
        return root @ root.T

    def _set_estimate(self, fit: dict[str, Any]) -> None:
        self.coef_, self.intercept_ = fit["coefficients"], fit["intercept"]
        self.standard_errors_, self.intercept_standard_error_ = (
            fit["errors"],
            fit["intercept_error"],
        )
        self._covariance_root, self.scale_ = fit["covariance_root"], fit["scale"]
