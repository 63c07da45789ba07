"""Linear regression that outliers cannot capture."""

import warnings
from typing import Self

from numpy.typing import ArrayLike

from leastwise._core.regression import fit_robust
from leastwise._scalars import count, flag, number
from leastwise.learn._validation import regression_data, warn_unconverged
from leastwise.learn.regression._linear import LinearEstimate


class RobustRegression(LinearEstimate):
    """Linear regression that follows the majority of the rows.

    The default withstands rows that are grossly wrong in ``X``, in ``y`` or in both, and is nearly
    as precise as least squares where none are. The same data always give the same fit.

    Parameters
    ----------
    loss : {"tukey", "huber", "huber_squared", "l2"}, default="tukey"
        "tukey" and "huber_squared" begin from a high-breakdown start. "huber" begins from least
        squares, as statsmodels' ``RLM`` does, and resists outliers in ``y`` only.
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
        The noise level from the median residual, in the units of ``y``.
    weights_ : ndarray of shape (n_samples,)
        How much each row counted, from 0 to 1.
    outliers_ : ndarray of bool, shape (n_samples,)
        The rows more than 4.685 `scale_` from the fit.
    covariance_ : ndarray of shape (n_features, n_features)
        Of `coef_`.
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

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit the coefficients, and find the outliers.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)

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
        samples, target, _ = regression_data(self, X, y)
        fit = fit_robust(samples, target, str(self.loss), has_intercept, *stopping)
        self._set_estimate(fit)
        self.weights_, self.outliers_, self.n_iter_ = fit["weights"], fit["outliers"], fit["steps"]
        self.rank_ = fit["rank"] - has_intercept
        if not fit["converged"]:
            warn_unconverged(self)
        if self.rank_ < self.n_features_in_:
            message = (
                f"X has {self.n_features_in_} features but rank {self.rank_}: some are constant or "
                "collinear, so coef_ is the shortest of many that fit alike"
            )
            warnings.warn(message, UserWarning, stacklevel=2)
        return self
