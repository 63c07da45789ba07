"""Ridge regression under linear equality constraints."""

from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from leastwise._core import FitError
from leastwise._core.discriminants import project
from leastwise._core.regression import fit_ridge, ridge_uncertainty
from leastwise._scalars import flag
from leastwise._types import FloatArray
from leastwise.learn._fitting import all_or_nothing
from leastwise.learn._validation import Samples, for_solver, regression_data
from leastwise.learn.regression._by_name import constraint_system, penalty
from leastwise.learn.regression._linear import (
    Coverage,
    LinearEstimate,
    projected_lengths,
    row_lengths,
)
from leastwise.learn.regression._summary import inference, table

# A row lies outside the training data's span if this much of it does, in columns of unit length.
_OUTSIDE_SPAN = 1e-6


class ConstrainedRidge(LinearEstimate):
    """Ridge regression whose coefficients obey linear equations exactly.

    Minimises ``sum(w * (y - intercept - X @ b)**2) + b @ K @ b`` subject to ``R @ b == r``. The
    intercept is neither penalised nor constrained.

    Parameters
    ----------
    alpha : {"reml", "loo", "gcv", "per_direction"}, float or array-like, default="reml"
        The penalty ``K``. A number, one number per feature, or a positive semidefinite matrix is
        used as given; 0 is restricted least squares. "reml" (restricted likelihood), "loo"
        (leave-one-out) and "gcv" (generalised cross-validation) choose one penalty for the
        standardised features. "per_direction" gives each of their principal directions its own: it
        gains less, and risks less. Each target gets its own choice.
    constraints : array-like of shape (n_constraints, n_features) or (n_features,), optional
        ``R``. Redundant rows are accepted, and contradictory ones refused. A data frame, a series,
        a mapping or a list of mappings is matched to the columns of ``X`` by name.
    constraint_values : float or array-like of shape (n_constraints,), optional
        ``r``; zeros by default.
    fit_intercept : bool, default=True

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
        With several targets, this and all below have a leading axis for them.
    intercept_ : float
    alpha_ : float or ndarray
        ``K`` in the units of ``X``, so that passing it as `alpha` repeats the fit: one number per
        feature after "reml", "loo" or "gcv", and a matrix after "per_direction".
    covariance_ : ndarray of shape (n_features, n_features)
        Of `coef_`, at that penalty. It and the next three are computed on request.
    standard_errors_ : ndarray of shape (n_features,)
        They leave out a penalty's bias, so they make no confidence interval: `summary` has those.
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
        alpha: ArrayLike = "reml",
        constraints: Any = None,
        constraint_values: ArrayLike | None = None,
        fit_intercept: bool = True,
    ) -> None:
        self.alpha = alpha
        self.constraints = constraints
        self.constraint_values = constraint_values
        self.fit_intercept = fit_intercept

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the coefficients.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
        sample_weight : array-like of shape (n_samples,), optional
            Inverse variances, up to a factor. A given `alpha` is in their unit.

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
        samples, targets, weights = regression_data(
            self, X, y, sample_weight, sparse=True, several=True
        )
        features = vars(self).get("feature_names_in_", np.array([])).tolist() or None
        alpha = penalty(self.alpha, features)
        system = constraint_system(
            self.constraints, self.constraint_values, features, samples.shape[1]
        )
        fit = fit_ridge((for_solver(samples), targets, weights, has_intercept), alpha, system)

        several = targets.shape[1] > 1
        self.coef_ = fit["coefficients"].T if several else fit["coefficients"].ravel()
        self.intercept_ = fit["intercepts"] if several else float(fit["intercepts"][0])
        self.alpha_ = self._by_target(fit["chosen"]) if fit["chosen"] else alpha[()]
        self._record_weights(weights)
        if fit["condensed"]:
            data = (*fit["condensed"], None, False)
        else:
            own_weights = None if weights is None else weights.copy()
            data = for_solver(samples.copy()), targets.copy(), own_weights, has_intercept
        # A penalty for each direction is singular where they are, so it is found afresh.
        is_repeatable = fit["chosen"] and fit["chosen"][0].ndim == 1
        self._evidence = {
            "data": data,
            "rows": len(targets) if weights is None else np.count_nonzero(weights),
            "weight": len(targets) if weights is None else weights.sum(),
            "has_intercept": has_intercept,
            "means": fit["means"],
            "alphas": fit["chosen"] if is_repeatable else [alpha] * targets.shape[1],
            "constraints": system,
        }
        return self

    @property
    def covariance_(self) -> FloatArray:
        """The covariance of `coef_`."""
        root: FloatArray = self._covariance_root
        return root @ root.swapaxes(-1, -2)

    @cached_property
    def standard_errors_(self) -> Any:
        """The standard errors of `coef_`."""
        return row_lengths(self._covariance_root)

    @cached_property
    def intercept_standard_error_(self) -> Any:
        """The standard error of `intercept_`."""
        return self._by_target([self._intercept_error(found) for found in self._penalized])

    @cached_property
    def scale_(self) -> Any:
        """The standard deviation of the noise at unit weight."""
        return self._by_target([found["scale"] for found in self._penalized])

    @cached_property
    def _covariance_root(self) -> Any:
        return self._by_target([found["covariance_root"] for found in self._penalized])

    @cached_property
    def _penalized(self) -> list[dict[str, Any]]:
        check_is_fitted(self, "coef_")
        return self._uncertainties(self._evidence["alphas"])

    def _unpenalized(self) -> list[dict[str, Any]]:
        """Fit each target without a penalty, whose bias would make any interval miss."""
        fits = self._uncertainties([None] * len(self._evidence["alphas"]))
        if fits[0]["freedom"] >= 1:
            return fits
        raise FitError(
            f"intervals come from the fit without a penalty, and {self._evidence['rows']} "
            f"sample(s) leave nothing to measure its noise with {self.n_features_in_} feature(s)"
        )

    @property
    def _free_rows(self) -> int:
        return int(self._evidence["rows"] - self._evidence["has_intercept"])

    def _uncertainties(self, alphas: list[Any]) -> list[dict[str, Any]]:
        (samples, targets, *rest), system = self._evidence["data"], self._evidence["constraints"]
        return [
            ridge_uncertainty((samples, targets[:, [at]], *rest), self._free_rows, alpha, system)
            for at, alpha in enumerate(alphas)
        ]

    def _by_target(self, values: list[Any]) -> Any:
        return np.array(values) if self.coef_.ndim == 2 else values[0]

    def _at_mean(self, matrix: FloatArray) -> Any:
        return np.einsum("i,i...", self._evidence["means"][0], matrix)

    def _level_error(self, found: dict[str, Any]) -> float:
        """Return the standard error of the prediction at the mean of the features."""
        return float(
            found["scale"] * (self._evidence["has_intercept"] / self._evidence["weight"]) ** 0.5
        )

    def _intercept_error(self, found: dict[str, Any]) -> float:
        tilt = row_lengths(self._at_mean(found["covariance_root"]))
        return float(np.hypot(self._level_error(found), tilt))

    def _interval(self, samples: Samples, deviations: FloatArray, coverage: Coverage) -> FloatArray:
        predictions, ends = self._predict(samples).reshape(len(deviations), -1).T, []
        fits, levels = self._unpenalized(), self._evidence["means"][1]
        null = fits[0]["null_space"]
        is_unknown = projected_lengths(samples, null, self._at_mean(null)) > _OUTSIDE_SPAN
        for found, level, prediction in zip(fits, levels, predictions, strict=True):
            slopes, root = found["coefficients"][:, np.newaxis], found["covariance_root"]
            center = project(for_solver(samples), slopes, self._at_mean(slopes) - level).ravel()
            noise = np.hypot(found["scale"] * deviations, self._level_error(found))
            error = np.hypot(noise, projected_lengths(samples, root, self._at_mean(root)))
            reach = np.where(is_unknown, np.inf, coverage.factor(found["freedom"]) * error)
            low, high = (
                np.minimum(center - reach, prediction),
                np.maximum(center + reach, prediction),
            )
            ends.append(np.column_stack([low, high]))
        return np.stack(ends, axis=1) if self.coef_.ndim == 2 else ends[0]

    def _summary(self, names: list[str], coverage: Coverage) -> str:
        evidence, fitted = self._evidence, np.c_[self.intercept_, np.atleast_2d(self.coef_)]
        is_penalized = any(isinstance(a, str) or a.any() for a in evidence["alphas"])
        lines = [
            f"ConstrainedRidge: {evidence['rows']} rows, {self.n_features_in_} feature(s), "
            f"{len(evidence['constraints'][1])} constraint(s), "
            f"{'a' if is_penalized else 'no'} penalty"
        ]
        try:
            fits = self._unpenalized()
        except FitError as refusal:
            fits, notes = [], [f"There are no intervals or p-values: {refusal}."]
        else:
            notes = [
                "Errors, intervals and p-values are those of the unpenalised fit."
            ] * is_penalized
            if fits[0]["null_space"].size:
                notes.append("A dash marks a coefficient that collinear features leave open.")
        for target, coefficients in enumerate(fitted):
            columns = {"coefficient": coefficients}
            lines += ["", f"Target {target}"] if len(fitted) > 1 else [""]
            if fits:
                columns |= self._tests(fits[target], evidence["means"][1][target], coverage)
                if not is_penalized:
                    del columns["unpenalised"]
            lines.append(table(names, columns, first=not evidence["has_intercept"]))
            if fits:
                noise, freedom = fits[target]["scale"], fits[target]["freedom"]
                lines.append(f"Noise: {noise:.5g}, on {freedom:.0f} degrees of freedom.")
        return "\n".join([*lines, *notes])

    def _tests(
        self, found: dict[str, Any], level: float, coverage: Coverage
    ) -> dict[str, FloatArray]:
        slopes, null = found["coefficients"], found["null_space"]
        is_open = np.r_[row_lengths(self._at_mean(null)) > _OUTSIDE_SPAN, null.any(axis=1)]
        estimates = np.r_[level - self._at_mean(slopes), slopes]
        errors = np.r_[self._intercept_error(found), row_lengths(found["covariance_root"])]
        estimates[is_open] = errors[is_open] = np.nan
        factor = coverage.factor(found["freedom"])
        tests = inference(estimates, errors, found["freedom"], coverage.level, factor)
        return {"unpenalised": estimates, **tests}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
