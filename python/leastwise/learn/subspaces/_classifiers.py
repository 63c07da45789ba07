"""Classification by the distance to the span of each class, or of all the other classes."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin

from leastwise._core.subspaces import fit_subspaces, subspace_scores
from leastwise._scalars import count_or_none, flag, number, number_or_auto
from leastwise._types import FloatArray
from leastwise.learn._fitting import all_or_nothing
from leastwise.learn._validation import classification_data, in_blocks, new_samples_unread


class _SubspaceClassifier(ClassifierMixin, BaseEstimator):
    _rule: ClassVar[str]
    # Those of a model stored before there was a choice.
    affine: bool | str = False
    _hull: FloatArray | None = None

    def __init__(
        self, *, alpha: float | str = "auto", rank: int | None = None, affine: bool | str = "auto"
    ) -> None:
        self.affine = affine
        self.alpha = alpha
        self.rank = rank

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Factor the training samples.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)

        Returns
        -------
        self
        """
        alpha, rank = number_or_auto("alpha", self.alpha), count_or_none("rank", self.rank)
        affine = None if self.affine == "auto" else flag("affine", self.affine)
        self._weight = self._checked_weight()
        by_class = self._rule == "nearest"
        samples, self.classes_, labels = classification_data(self, X, y, any_size=by_class)
        fit = fit_subspaces(samples, labels, self._rule, alpha, rank, affine)
        self._forms, self._hull, self.alpha_ = fit["forms"], fit["hull"], fit["alpha"]
        self.affine_ = self._hull is not None
        return self

    def decision_function(self, X: ArrayLike) -> FloatArray:
        """Score each class; the highest wins.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            For two classes, of shape (n_samples,): the second's score less the first's.
        """
        scores = self._scores(new_samples_unread(self, X, "alpha_"))
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Classify samples.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        samples = new_samples_unread(self, X, "alpha_")
        blocks = in_blocks(samples, len(self.classes_))
        winners: NDArray[np.intp] = np.concatenate([self._scores(b).argmax(axis=1) for b in blocks])
        return self.classes_.take(winners)

    def _scores(self, samples: FloatArray) -> FloatArray:
        return subspace_scores(samples, self._forms, self._hull, self._rule, self._weight)

    def _checked_weight(self) -> float | None:
        return None


class NearestSubspaceClassifier(_SubspaceClassifier):
    """Choose the class whose samples combine to rebuild a sample best.

    With ``A`` the samples of a class, its score is ``-d``, where
    ``d**2 = min |x - A.T @ b|**2 + alpha |b|**2``. Also called linear regression classification.

    Parameters
    ----------
    alpha : float or "auto", default="auto"
        In squared units of the data; "auto" is 1e-4 of a sample's mean squared length. The ridge
        keeps the rule sound when a class has more samples than there are features.
    rank : int, optional
        Measure instead to the span of so many leading singular directions of each class.
    affine : bool or "auto", default="auto"
        Measure to the affine hulls of the standardised samples, and not to spans through the
        origin. `alpha` is then in variances of a feature, by default half the mean variance along
        the directions that a class spans. "auto" takes hulls if they classify better by
        leave-one-out, unless `alpha` or `rank` is given.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    affine_ : bool
    alpha_ : float
        The ridge used, which is at least 1e-10 of the mean squared length.

    Examples
    --------
    >>> from leastwise.learn import NearestSubspaceClassifier
    >>> X, y = [[1, 0, 0], [0, 1, 0], [1, 1, 4]], ["floor", "floor", "post"]
    >>> NearestSubspaceClassifier().fit(X, y).predict([[9, -7, 1], [2, 2, 7]]).tolist()
    ['floor', 'post']
    """

    _rule = "nearest"


class FarthestSubspaceClassifier(_SubspaceClassifier):
    """Choose the class without which a sample is rebuilt worst.

    With ``B`` the samples of all other classes, a class's score is ``l``, where
    ``l**2 = min |x - B.T @ b|**2 + alpha |b|**2``. One factorisation serves every class.

    Parameters
    ----------
    alpha : float or "auto", default="auto"
        As in `NearestSubspaceClassifier`.
    rank : int, optional
        Measure instead to the span of so many leading singular directions of each ``B``. This
        takes a decomposition per class.
    affine : bool or "auto", default="auto"
        As in `NearestSubspaceClassifier`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    affine_ : bool
    alpha_ : float

    Examples
    --------
    >>> from leastwise.learn import FarthestSubspaceClassifier
    >>> model = FarthestSubspaceClassifier().fit([[1, 0, 0], [0, 1, 0], [0, 0, 1]], [0, 1, 2])
    >>> model.decision_function([[1, 5, 2]]).round().tolist()
    [[1.0, 5.0, 2.0]]
    """

    _rule = "farthest"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        # In a plane, any two of scikit-learn's three blobs pass near the third.
        tags.classifier_tags.poor_score = True
        return tags


class NearestFarthestSubspaceClassifier(_SubspaceClassifier):
    """Choose the class that is near a sample while all the others together are far.

    A class's score is ``-d / l``, for the distances of `NearestSubspaceClassifier` and
    `FarthestSubspaceClassifier`.

    Parameters
    ----------
    alpha : float or "auto", default="auto"
        As in `NearestSubspaceClassifier`.
    rank : int, optional
        Truncates the span of the other classes, and leaves that of the class itself whole.
    affine : bool or "auto", default="auto"
        As in `NearestSubspaceClassifier`.
    nearest_weight : float, optional
        A weight ``w`` from 0 to 1 makes the score ``(1 - w) l - w d`` instead.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    affine_ : bool
    alpha_ : float

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from leastwise.learn import NearestFarthestSubspaceClassifier
    >>> X, y = load_digits(return_X_y=True)
    >>> model = NearestFarthestSubspaceClassifier().fit(X[:100], y[:100])
    >>> model.predict(X[100:104]).tolist(), y[100:104].tolist()
    ([4, 0, 5, 3], [4, 0, 5, 3])
    """

    _rule = "both"

    def __init__(
        self,
        *,
        alpha: float | str = "auto",
        rank: int | None = None,
        affine: bool | str = "auto",
        nearest_weight: float | None = None,
    ) -> None:
        super().__init__(alpha=alpha, rank=rank, affine=affine)
        self.nearest_weight = nearest_weight

    def _checked_weight(self) -> float | None:
        weight = self.nearest_weight
        return None if weight is None else number("nearest_weight", weight, high=1)
