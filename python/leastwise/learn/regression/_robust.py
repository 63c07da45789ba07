"""Linear regression that outliers cannot capture."""

from math import ceil
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from leastwise._core import FitError
from leastwise._core.regression import fit_robust
from leastwise._scalars import count, flag, number
from leastwise._types import FloatArray
from leastwise.learn._fitting import all_or_nothing, warn, warn_unconverged
from leastwise.learn._validation import Samples, for_solver, regression_data
from leastwise.learn.regression._linear import (
    Coverage,
    LinearEstimate,
    projected_lengths,
    row_lengths,
)
from leastwise.learn.regression._summary import inference, table

# A robust scale is about as precise as a standard deviation from this share of the rows.
_SCALE_EFFICIENCY = 0.5
_LISTED_OUTLIERS = 12


class RobustRegression(LinearEstimate):
    """Linear regression that follows the majority of the rows: an MM-estimate, like R's ``lmrob``.

    The default withstands rows that are grossly wrong in ``X``, in ``y`` or in both, and is nearly
    as precise as least squares where none are. The same data always give the same fit.

    Parameters
    ----------
    loss : {"tukey", "huber", "huber_squared", "l2"}, default="tukey"
        "tukey" and "huber_squared" begin from a high-breakdown S-estimate. "huber" begins from
        least squares, as statsmodels' ``RLM`` does, and resists outliers in ``y`` only.
    fit_intercept : bool, default=True
    max_iter : int, default=500
        The most reweighting steps.
    tol : float, default=1e-8
        Stop once a step moves the fitted values by less than this share of `scale_`.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
        Where features are collinear, the shortest of the equal fits; `fit` then warns.
    intercept_ : float
    scale_ : float
        The noise level at unit weight, in the units of ``y``: the S-estimate's under "tukey", and
        otherwise from the median residual.
    weights_ : ndarray of shape (n_samples,)
        What share of its own weight each row kept, from 0 to 1.
    outliers_ : ndarray of bool, shape (n_samples,)
        The rows more than 4.685 `scale_` from the fit.
    covariance_ : ndarray of shape (n_features, n_features)
        Of `coef_`. Under "tukey" and "huber_squared" it is a sandwich, which holds where the noise
        differs from row to row. NaN where nearly all targets are equal.
    standard_errors_ : ndarray of shape (n_features,)
    intercept_standard_error_ : float
    rank_ : int
        The number of independent features.
    n_iter_ : int

    Examples
    --------
    >>> import numpy as np
    >>> from leastwise.learn import RobustRegression
    >>> X = np.arange(10.0).reshape(-1, 1)
    >>> y = 1 + 2 * X[:, 0]
    >>> X[3] = 300  # a slipped decimal point
    >>> model = RobustRegression().fit(X, y)
    >>> model.coef_.round(6).tolist(), model.outliers_.nonzero()[0].tolist()
    ([2.0], [3])
    """

    def __init__(
        self,
        *,
        loss: str = "tukey",
        fit_intercept: bool = True,
        max_iter: int = 500,
        tol: float = 1e-8,
    ) -> None:
        self.loss = loss
        self.fit_intercept = fit_intercept
        self.max_iter = max_iter
        self.tol = tol

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the coefficients, and find the outliers.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        sample_weight : array-like of shape (n_samples,), optional
            Inverse variances, up to a factor. A heavy row has no more say in the majority.

        Returns
        -------
        self

        Raises
        ------
        leastwise.FitError
            If there are no more samples than coefficients.
        """
        has_intercept = flag("fit_intercept", self.fit_intercept)
        stopping = count("max_iter", self.max_iter), number("tol", self.tol)
        samples, target, weights = regression_data(self, X, y, sample_weight, sparse=True)
        used = np.ones(len(target), bool) if weights is None else weights > 0
        if weights is not None and not used.all():
            samples, target, weights = samples[used], target[used], weights[used]
        data = for_solver(samples), target, weights, has_intercept
        fit = fit_robust(data, str(self.loss), *stopping)

        root, errors = fit["covariance_root"], row_lengths(fit["covariance_root"])
        self.coef_, self.intercept_ = fit["coefficients"][:-1], float(fit["coefficients"][-1])
        self.standard_errors_, self.intercept_standard_error_ = errors[:-1], float(errors[-1])
        self._covariance_root, self._intercept_root = root[:-1], root[-1]
        self.scale_, self.n_iter_, self.rank_ = (
            fit["scale"],
            fit["steps"],
            fit["rank"] - has_intercept,
        )
        self.weights_, self.outliers_ = np.zeros(len(used)), np.zeros(len(used), bool)
        self.weights_[used], self.outliers_[used] = fit["weights"], fit["outliers"]
        self._misses, self._freedom = fit["misses"], len(target) - fit["rank"]
        self._record_weights(weights)
        if not fit["converged"]:
            warn_unconverged(self)
        if self.rank_ < self.n_features_in_:
            warn(
                f"X has {self.n_features_in_} features but rank {self.rank_}: some are constant or "
                "collinear, so coef_ is the shortest of many that fit alike"
            )
        if fit["is_tied"]:
            remedy = "the errors are unknown" if np.isnan(errors[0]) else "the others set scale_"
            warn(f"most targets are equal, and show neither a slope nor noise, so {remedy}")
        return self

    @property
    def covariance_(self) -> FloatArray:
        """The covariance of `coef_`."""
        check_is_fitted(self, "coef_")
        root: FloatArray = self._covariance_root
        return root @ root.T

    def _interval(self, samples: Samples, deviations: FloatArray, coverage: Coverage) -> FloatArray:
        """Take the wider of normal theory's interval and the residuals' own (conformal) one."""
        if np.isnan(self.standard_errors_).any():
            raise FitError("nearly all targets were equal, which leaves the noise unknown")
        error = projected_lengths(samples, self._covariance_root, -self._intercept_root)
        factor = coverage.factor(max(1, _SCALE_EFFICIENCY * self._freedom))
        place = min(ceil(coverage.level * (len(self._misses) + 1)), len(self._misses)) - 1
        seen = np.partition(self._misses, place)[place]
        reach = np.maximum(factor * np.hypot(self.scale_ * deviations, error), seen * deviations)
        ends: FloatArray = self._predict(samples)[:, np.newaxis] + np.outer(reach, [-1, 1])
        return ends

    def _summary(self, names: list[str], coverage: Coverage) -> str:
        estimates = np.r_[self.intercept_, self.coef_]
        errors = np.r_[self.intercept_standard_error_, self.standard_errors_]
        factor = coverage.factor(self._freedom)
        tests = inference(estimates, errors, self._freedom, coverage.level, factor)
        outliers = np.flatnonzero(self.outliers_).tolist()
        listed = ", ".join(
            [*map(str, outliers[:_LISTED_OUTLIERS]), *["..."][: len(outliers) > _LISTED_OUTLIERS]]
        )
        lines = [
            f"RobustRegression: {len(self.weights_)} rows, {self.n_features_in_} feature(s), "
            f"loss {self.loss!r}",
            "",
            table(names, {"coefficient": estimates, **tests}, first=not self.fit_intercept),
            f"Noise: {self.scale_:.5g}, on {self._freedom} degrees of freedom.",
            f"Outliers: {len(outliers)}"
            + (f", in row(s) {listed}, counted from 0." if outliers else "."),
        ]
        if self.rank_ < self.n_features_in_:
            lines.append("Features are collinear: the table is that of the shortest coefficients.")
        return "\n".join(lines)
