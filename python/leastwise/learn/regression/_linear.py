"""What every linear regression shares once it is fitted."""

from sklearn.utils.validation import check_is_fitted

from leastwise._types import FloatArray
from leastwise.learn._projection import LinearPrediction


class LinearEstimate(LinearPrediction):
    """A linear regressor that knows the uncertainty of its coefficients."""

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
