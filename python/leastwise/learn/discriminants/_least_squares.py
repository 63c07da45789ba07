"""Least-squares linear discriminant analysis, with a given or a cross-validated penalty."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.base import ClassifierMixin
from sklearn.model_selection import StratifiedGroupKFold, check_cv

from leastwise._core import as_float_array, get_num_threads
from leastwise._core.discriminants import (
    default_alphas,
    fit_least_squares,
    fit_wide_folds,
    held_out_errors,
    project,
)
from leastwise._jobs import with_progress
from leastwise._scalars import count, number, number_or_auto
from leastwise._types import FloatArray
from leastwise.learn._fitting import all_or_nothing, require_refit, warn_unconverged
from leastwise.learn._projection import LinearProjection
from leastwise.learn._validation import Samples, classification_data, for_solver, in_blocks

_MAX_ALPHAS = 10_000


class _IndicatorRegression(ClassifierMixin, LinearProjection):
    _accepts_sparse = True

    def decision_function(self, X: ArrayLike) -> FloatArray:
        """Score each class by its log-probability, but for a constant in each row.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            For two classes, of shape (n_samples,): the log-odds of the second.
        """
        scores = self._scores(self._new_samples(X))
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict_proba(self, X: ArrayLike) -> FloatArray:
        """Give the probability of each class.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
        """
        probabilities: FloatArray = softmax(self._scores(self._new_samples(X)), axis=1)
        return probabilities

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Give the most probable class.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        blocks = in_blocks(self._new_samples(X), len(self.classes_))
        winners = np.concatenate([self._scores(block).argmax(axis=1) for block in blocks])
        labels: NDArray[Any] = self.classes_.take(winners)
        return labels

    def _scores(self, samples: Samples) -> FloatArray:
        require_refit(self, "_mixing")
        scores = self._project(samples)
        if self._mixing.ndim == 2:
            return project(scores, self._mixing, -self._bias)
        scores *= self._mixing
        scores += self._bias
        return scores

    def _read(self, X: ArrayLike, y: ArrayLike) -> tuple[Samples, NDArray[np.intp]]:
        has_l1 = self._settings()[0] > 0
        samples, self.classes_, labels = classification_data(
            self, X, y, sparse=True, any_size=has_l1
        )
        return samples, labels

    def _settings(self) -> tuple[float, float, int]:
        l1_ratio = number("l1_ratio", self.l1_ratio, high=1)
        return l1_ratio, number("tol", self.tol), count("max_iter", self.max_iter)

    def _adopt(self, fit: dict[str, Any]) -> bool:
        """Set the fitted attributes, and say whether the solver converged."""
        self._set_projection(fit)
        self._mixing, self._bias = fit["mixing"], fit["bias"]
        self.alpha_, self.dual_gap_, self.n_iter_ = fit["alpha"], fit["gaps"], fit["iterations"]
        return bool(fit["converged"])


class LeastSquaresLDA(_IndicatorRegression):
    """Discriminant analysis as a regression, with a ridge, lasso or elastic-net penalty.

    For each class, with ``y`` its centred indicator divided by the root of its share of the
    samples, the component ``w`` minimises, on the scale of scikit-learn's ``ElasticNet``::

        |y - (X - mean) w|^2 / 2n + alpha l1_ratio |w|_1 + alpha (1 - l1_ratio) |w|^2 / 2

    It classifies by itself, and `transform` gives a feature per class. Sparse samples stay sparse.

    Parameters
    ----------
    alpha : float or "auto", default="auto"
        Zero gives plain least-squares LDA. For a ridge, "auto" minimises the leave-one-out error;
        but for sparse samples with over 1,024 rows and columns, it makes ``n * alpha`` their mean
        squared length. With an L1 penalty it is 0.01 of the least that would leave no feature.
    l1_ratio : float, default=0.0
        From 0 (ridge) to 1 (lasso). Anything above zero selects features.
    tol : float, default=1e-4
        With an L1 penalty, stop once each duality gap is at most ``tol * y @ y / (2 * n)``; this
        is twice scikit-learn's ``tol``. For a ridge on large sparse samples, the relative residual.
        Other ridges are solved directly.
    max_iter : int, default=10_000
        The most passes over the samples.

    Attributes
    ----------
    components_ : ndarray of shape (n_classes, n_features)
    mean_ : ndarray of shape (n_features,)
    classes_ : ndarray of shape (n_classes,)
    alpha_ : float
    dual_gap_ : ndarray of shape (n_classes,)
        A bound on how far each objective is above its minimum. It is zero after a direct solve,
        and infinite after iteration with no penalty.
    n_iter_ : int

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from leastwise.learn import LeastSquaresLDA
    >>> X, y = load_iris(return_X_y=True)
    >>> model = LeastSquaresLDA(alpha=0.5, l1_ratio=1.0).fit(X, y)
    >>> model.components_.any(axis=0).tolist()  # only the petal length is kept
    [False, False, True, False]
    >>> LeastSquaresLDA().fit(X, y).score(X, y)
    0.98
    """

    def __init__(
        self,
        alpha: float | str = "auto",
        *,
        l1_ratio: float = 0.0,
        tol: float = 1e-4,
        max_iter: int = 10_000,
    ) -> None:
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.tol = tol
        self.max_iter = max_iter

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Find a component for each class.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)

        Returns
        -------
        self
        """
        samples, labels = self._read(X, y)
        alpha = number_or_auto("alpha", self.alpha)
        if not self._adopt(fit_least_squares(for_solver(samples), labels, alpha, self._settings())):
            warn_unconverged(self)
        return self


class LeastSquaresLDACV(_IndicatorRegression):
    """`LeastSquaresLDA` with the penalty that has the least held-out squared error.

    Each fold follows the whole path of penalties at little more than the cost of the smallest.

    Parameters
    ----------
    alpha : array-like of shape (n_alphas,) or "auto", default="auto"
        The positive penalties to try. For a ridge, "auto" spans three decades to each side of the
        samples' mean squared length over ``n``, and further down if the choice of `LeastSquaresLDA`
        lies there; otherwise three decades down from the least penalty that
        would leave no feature.
    l1_ratio : float, default=0.0
        From 0 (ridge) to 1 (lasso).
    n_alphas : int, default=30
        How many penalties "auto" tries.
    cv : int, splitter or iterable of (train, test) rows, default=5
        A number gives that many stratified folds, which keep any `groups` whole.
    tol : float, default=1e-4
    max_iter : int, default=10_000
        Both as in `LeastSquaresLDA`.

    Attributes
    ----------
    alpha_ : float
        The penalty chosen, with which the model is then fitted to all samples.
    alphas_ : ndarray of shape (n_alphas,)
        The penalties tried, largest first.
    mse_path_ : ndarray of shape (n_alphas, n_folds)
        The held-out error, as a mean over samples and classes.
    components_, mean_, classes_, dual_gap_, n_iter_
        As in `LeastSquaresLDA`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from leastwise.learn import LeastSquaresLDACV
    >>> model = LeastSquaresLDACV(l1_ratio=0.5).fit(*load_iris(return_X_y=True))
    >>> model.mse_path_.shape
    (30, 5)
    """

    def __init__(
        self,
        alpha: ArrayLike | str = "auto",
        *,
        l1_ratio: float = 0.0,
        n_alphas: int = 30,
        cv: Any = 5,
        tol: float = 1e-4,
        max_iter: int = 10_000,
    ) -> None:
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.n_alphas = n_alphas
        self.cv = cv
        self.tol = tol
        self.max_iter = max_iter

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Choose the penalty, and find a component for each class.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        groups : array-like of shape (n_samples,), optional
            For the splitter: rows that belong together, such as those of one patient.

        Returns
        -------
        self
        """
        samples, labels = self._read(X, y)
        matrix, settings = for_solver(samples), self._settings()
        given, steps = self._candidates()
        rows = np.arange(len(labels))
        is_grouped = groups is not None and isinstance(self.cv, Integral)
        splitter = StratifiedGroupKFold(self.cv) if is_grouped else self.cv
        splits = check_cv(splitter, labels, classifier=True).split(samples, labels, groups)
        folds = [(rows[training], rows[held_out]) for training, held_out in splits]
        if not folds:
            raise ValueError("cv gives no folds")

        if fit := fit_wide_folds(matrix, labels, folds, (given, steps), settings):
            self.alphas_, self.mse_path_, converged = fit["alphas"], fit["errors"], (True,)
        else:
            self.alphas_ = np.array(given or default_alphas(matrix, labels, settings[0], steps))
            results = with_progress(
                self._try_folds(matrix, labels, folds), total=len(folds), unit="fold"
            )
            errors, converged = zip(*results, strict=True)
            self.mse_path_ = np.column_stack(errors)
            best = self.alphas_[self.mse_path_.mean(axis=1).argmin()]
            fit = fit_least_squares(matrix, labels, best, settings)
        if not (self._adopt(fit) and all(converged)):
            warn_unconverged(self)
        return self

    def _candidates(self) -> tuple[list[float] | None, int]:
        """Return the penalties to try, unless the data are to choose them, and their number."""
        if isinstance(self.alpha, str) and number_or_auto("alpha", self.alpha) is None:
            return None, count("n_alphas", self.n_alphas, high=_MAX_ALPHAS)
        alphas = as_float_array("alpha", self.alpha).ravel().tolist()
        steps = count("the length of alpha", len(alphas), high=_MAX_ALPHAS)
        return sorted((number("alpha", a, positive=True) for a in alphas), reverse=True), steps

    def _try_folds(
        self, matrix: Any, labels: NDArray[np.intp], folds: list[tuple[Any, Any]]
    ) -> Iterator[tuple[FloatArray, bool]]:
        # A fold per thread at a time bounds the memory, and lets progress show.
        batch, alphas = get_num_threads(), self.alphas_.tolist()
        for first in range(0, len(folds), batch):
            yield from held_out_errors(
                matrix, labels, folds[first : first + batch], alphas, self._settings()
            )
