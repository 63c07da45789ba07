"""What both regressions share once they are fitted: intervals, and the summary."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit
from sklearn.utils.validation import check_is_fitted

from leastwise._core.discriminants import project
from leastwise._scalars import number
from leastwise._types import FloatArray
from leastwise.learn._fitting import require_refit
from leastwise.learn._projection import LinearPrediction
from leastwise.learn._validation import (
    Samples,
    checked_weights,
    for_solver,
    in_blocks,
    new_samples_unread,
)
from leastwise.learn.regression._summary import Summary


@dataclass(frozen=True)
class Coverage:
    """The level of an interval."""

    level: float

    def __post_init__(self) -> None:
        if number("level", self.level, high=1, positive=True) == 1:
            raise ValueError("level must be below 1: 0.95 is a 95% interval")

    def factor(self, freedom: float) -> float:
        """Return how many standard errors the interval reaches to each side: Student's t."""
        return float(stdtrit(freedom, (1 + self.level) / 2))


class LinearEstimate(LinearPrediction):
    """A linear regressor that knows its uncertainty."""

    _accepts_sparse = True

    def predict_interval(
        self, X: ArrayLike, level: float = 0.95, *, sample_weight: ArrayLike | None = None
    ) -> FloatArray:
        """Give the range in which each new observation should fall.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        level : float, default=0.95
            The share of new observations that the intervals should hold.
        sample_weight : array-like of shape (n_samples,), optional
            The new rows' weights, in the unit of those of the fit. By default each has the mean
            variance of the training rows.

        Returns
        -------
        ndarray of shape (n_samples, 2) or (n_samples, n_targets, 2)
            The lower and the upper end.

        Raises
        ------
        leastwise.FitError
            If the training data cannot support an interval.
        """
        samples = new_samples_unread(self, X, "coef_", sparse=True)
        require_refit(self, "_mean_variance")
        variances = np.full(samples.shape[0], self._mean_variance)
        if sample_weight is not None:
            with np.errstate(divide="ignore"):
                variances = 1 / checked_weights(sample_weight, len(variances))
        return self._interval(samples, np.sqrt(variances), Coverage(level))

    def summary(self, level: float = 0.95) -> Summary:
        """Tabulate the coefficients with their errors, intervals and p-values.

        Parameters
        ----------
        level : float, default=0.95
            Of the confidence intervals.

        Returns
        -------
        str
            It shows as a table, even at a prompt.
        """
        check_is_fitted(self, "coef_")
        require_refit(self, "_mean_variance")
        names = getattr(self, "feature_names_in_", [f"x{j}" for j in range(self.n_features_in_)])
        return Summary(self._summary(["intercept", *names], Coverage(level)))

    def _interval(self, samples: Samples, deviations: FloatArray, coverage: Coverage) -> FloatArray:
        """Each row's noise is its entry of `deviations` times that at unit weight."""
        raise NotImplementedError

    def _summary(self, names: list[str], coverage: Coverage) -> str:
        raise NotImplementedError

    def _record_weights(self, weights: FloatArray | None) -> None:
        self._mean_variance = 1.0 if weights is None else float(np.mean(1 / weights[weights > 0]))


def row_lengths(matrix: FloatArray) -> Any:
    """Return the length along the last axis, even where its square would overflow."""
    return np.hypot.reduce(matrix, axis=-1, initial=0.0)


def projected_lengths(samples: Samples, matrix: FloatArray, offset: FloatArray) -> FloatArray:
    """Return the length of each row of ``samples @ matrix - offset``."""
    if not matrix.size:
        return np.zeros(samples.shape[0])
    images = (project(for_solver(b), matrix, offset) for b in in_blocks(samples, len(offset)))
    return np.concatenate([np.sqrt(np.einsum("ij,ij->i", image, image)) for image in images])
