"""Ridge regression under linear equality constraints."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from leastwise._core import as_float_array
from leastwise._core.regression import fit_ridge
from leastwise._scalars import flag
from leastwise._types import FloatArray
from leastwise.learn._validation import regression_data
from leastwise.learn.regression._linear import LinearEstimate


class ConstrainedRidge(LinearEstimate):
    """Ridge regression whose coefficients obey linear equations exactly.

    Minimises ``sum(w * (y - intercept - X @ b)**2) + b @ K @ b`` subject to ``R @ b == r``. The
    intercept is neither penalised nor constrained.

    Parameters
    ----------
    alpha : {"gcv", "loo", "per_direction"}, float or array-like, default="gcv"
        The penalty ``K``. A number, one number per feature, or a positive semidefinite matrix is
        used as given; 0 is restricted least squares. "gcv" (generalised cross-validation) and
        "loo" (leave-one-out) choose one penalty for the standardised features. "per_direction"
        gives each of their principal directions its own: it gains less, and risks less.
    constraints : array-like of shape (n_constraints, n_features) or (n_features,), optional
        ``R``. Redundant rows are accepted, and contradictory ones refused.
    constraint_values : float or array-like of shape (n_constraints,), optional
        ``r``; zeros by default.
    fit_intercept : bool, default=True

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
    intercept_ : float
    alpha_ : float or ndarray
        ``K`` in the units of ``X``, so that passing it as `alpha` repeats the fit: one number per
        feature after "gcv" or "loo", and a matrix after "per_direction".
    covariance_ : ndarray of shape (n_features, n_features)
        Of `coef_`, at that penalty. It leaves out the bias that a penalty brings.
    standard_errors_ : ndarray of shape (n_features,)
    intercept_standard_error_ : float
    scale_ : float
        The standard deviation of the noise at unit weight; NaN if no samples are left to show it.

    Examples
    --------
    Shares that must add up to one:

    >>> from leastwise.learn import ConstrainedRidge
    >>> X, y = [[1.0, 0.0], [0.0, 1.0], [1.0, 1.0]], [0.4, 0.8, 1.1]
    >>> model = ConstrainedRidge(
    ...     alpha=0, constraints=[1, 1], constraint_values=1, fit_intercept=False
    ... )
    >>> model.fit(X, y).coef_.round(6).tolist()
    [0.3, 0.7]
    """

    def __init__(
        self,
        *,
        alpha: ArrayLike = "gcv",
        constraints: ArrayLike | None = None,
        constraint_values: ArrayLike | None = None,
        fit_intercept: bool = True,
    ) -> None:
        self.alpha = alpha
        self.constraints = constraints
        self.constraint_values = constraint_values
        self.fit_intercept = fit_intercept

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the coefficients.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        sample_weight : array-like of shape (n_samples,), optional
            Inverse variances, up to a factor. In the choice of a penalty, weights that are all
            whole numbers count as repeats of their rows, as elsewhere in scikit-learn.

        Returns
        -------
        self

        Raises
        ------
        leastwise.FitError
            If the constraints contradict each other, or if the data, the penalty and the
            constraints together leave a coefficient open.
        """
        has_intercept = flag("fit_intercept", self.fit_intercept)
        samples, target, weights = regression_data(self, X, y, sample_weight)
        matrix, values = self._constraints(samples.shape[1])
        fit = fit_ridge(samples, target, weights, self.alpha, matrix, values, has_intercept)
        self._set_estimate(fit)
        self.alpha_ = np.array(self.alpha, float)[()] if fit["alpha"] is None else fit["alpha"]
        return self

    def _constraints(self, features: int) -> tuple[FloatArray, FloatArray]:
        if self.constraints is None:
            if self.constraint_values is not None:
                raise ValueError("constraint_values is given, but constraints is not")
            return np.empty((0, features)), np.empty(0)
        matrix = np.atleast_2d(as_float_array("constraints", self.constraints))
        given = 0.0 if self.constraint_values is None else self.constraint_values
        values = as_float_array("constraint_values", given)
        return matrix, np.full(len(matrix), values.item()) if np.ndim(given) == 0 else values
