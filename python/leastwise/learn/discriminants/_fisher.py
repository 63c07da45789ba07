"""Fisher's discriminant, with thresholds for imbalanced data."""

from math import log
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin

from leastwise._core.discriminants import THRESHOLD_RULES, fit_fisher, project
from leastwise._scalars import number, number_or_auto
from leastwise._types import FloatArray
from leastwise.learn._fitting import all_or_nothing, require_refit
from leastwise.learn._validation import classification_data, new_samples_unread

_THRESHOLDS = (*THRESHOLD_RULES, "best", "auto", "sweep")


class FisherDiscriminant(ClassifierMixin, BaseEstimator):
    """Fisher's two-class discriminant, with a threshold that does not favour the majority.

    Samples are projected onto Fisher's direction, scaled so that the class means lie one unit
    apart. Those above the threshold belong to ``classes_[1]``.

    Parameters
    ----------
    threshold : str, default="auto"
        A closed-form rule: "overall_mean", "midpoint", "count", "std", "count_std",
        "total_deviation", "gaussian", "inner_total_deviation", "mean_deviation",
        "inner_mean_deviation", or the "average" of those ten. "best" takes whichever of the eleven
        scores best on the training data, and "sweep" the best of all possible cuts. "auto" keeps
        to the midpoint unless one of the eleven scores significantly better.
    scoring : {"balanced_accuracy", "accuracy", "g_mean"}, default="balanced_accuracy"
        What "auto", "best" and "sweep" maximise. Ties go to the cut nearest the midpoint.
    shrinkage : float or "auto", default="auto"
        How far, from 0 to 1, the scatter within the classes is drawn towards its diagonal. A number
        pools the classes by their counts, as Fisher did. "auto" gives each class half the weight,
        and estimates a shrinkage that vanishes as the rows of both outnumber the features.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
    coef_ : ndarray of shape (1, n_features)
        The direction. Thresholds are values of ``X @ coef_[0]``.
    intercept_ : ndarray of shape (1,)
        Minus `threshold_`.
    shrinkage_ : float
    threshold_ : float
    thresholds_ : dict of str to float
        The threshold of every rule, of "best" and of "auto"; of "sweep" only if it was chosen.
    projected_means_, projected_stds_ : ndarray of shape (2,)
        The mean and standard deviation of each class along the direction.

    Examples
    --------
    >>> from leastwise.learn import FisherDiscriminant
    >>> X = [[-3.0], [-3.0], [3.0], [3.0], [7.0], [9.0]]
    >>> model = FisherDiscriminant(threshold="std").fit(X, ["sound"] * 4 + ["faulty"] * 2)
    >>> model.predict([[5.9], [6.1]]).tolist()  # the wider class gets more of the gap
    ['sound', 'faulty']
    """

    shrinkage: float | str = 0.0  # That of a model stored before there was a choice.

    def __init__(
        self,
        *,
        threshold: str = "auto",
        scoring: str = "balanced_accuracy",
        shrinkage: float | str = "auto",
    ) -> None:
        self.shrinkage = shrinkage
        self.threshold = threshold
        self.scoring = scoring

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Find the direction and the thresholds.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
            Labels of exactly two classes.

        Returns
        -------
        self
        """
        if self.threshold not in _THRESHOLDS:
            raise ValueError(f"threshold must be one of {_THRESHOLDS}, not {self.threshold!r}")
        if (shrinkage := number_or_auto("shrinkage", self.shrinkage)) is not None:
            number("shrinkage", shrinkage, high=1)
        samples, classes, labels = classification_data(self, X, y)
        if len(classes) > 2:
            raise ValueError(
                f"Only binary classification is supported. y holds {len(classes)} classes: "
                "wrap the estimator in sklearn.multiclass.OneVsOneClassifier"
            )
        fit = fit_fisher(samples, labels, str(self.scoring), self.threshold == "sweep", shrinkage)
        self.classes_, self.shrinkage_, self._rows = classes, fit["shrinkage"], len(labels)
        self.projected_means_, self.projected_stds_ = fit["means"], fit["deviations"]
        self.thresholds_ = dict(zip(_THRESHOLDS, fit["cuts"], strict=False))
        self.threshold_ = self.thresholds_[self.threshold]
        self.coef_ = fit["direction"][np.newaxis]
        return self

    @property
    def intercept_(self) -> FloatArray:
        return np.array([-self.threshold_])

    def decision_function(self, X: ArrayLike) -> FloatArray:
        """Give each sample's height above the threshold.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
            In units of the distance between the class means; positive for ``classes_[1]``.
        """
        samples = new_samples_unread(self, X, "coef_")
        return project(samples, self.coef_.T, np.array([self.threshold_])).ravel()

    def predict_proba(self, X: ArrayLike) -> FloatArray:
        """Give the probability of each class, were the two equally likely at the threshold.

        The classes are taken as normal along the direction, with a common spread. Under the default
        `scoring` these are probabilities for classes that are equally common.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, 2)
        """
        heights = self.decision_function(X)
        require_refit(self, "_rows")
        # However well n rows are split, they support odds of only n + 1 at a class's mean.
        variance = max(np.mean(self.projected_stds_**2), 0.5 / log(self._rows + 1))
        probabilities: FloatArray = expit(np.outer(heights / variance, [-1, 1]))
        return probabilities

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Classify samples.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        is_above = self.decision_function(X) > 0.0
        return self.classes_.take(is_above)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
