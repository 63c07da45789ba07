"""Local non-negative matrix factorisation, alone or followed by discriminant analysis."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, check_non_negative

from leastwise._core.discriminants import project
from leastwise._core.subspaces import Factorization, parts_discriminant, parts_encoder
from leastwise._jobs import with_progress
from leastwise._scalars import count, count_or_none, flag, number
from leastwise._types import FloatArray
from leastwise.learn._fitting import all_or_nothing, warn_unconverged
from leastwise.learn._projection import LinearProjection, rebuild
from leastwise.learn._validation import (
    classification_data,
    finite_rows,
    new_samples_unread,
    training_samples,
)

_DEFAULT_PARTS = 81
_MAX_PARTS = 4096
_ITERATIONS_PER_REPORT = 20


class _PartsModel(LinearProjection):
    def _factorize(self, X: Any, samples: Any, *, local: bool) -> tuple[FloatArray, bool]:
        """Return the parts of the validated `samples` of `X`, and whether they settled."""
        rows, columns = samples.shape
        wanted = count_or_none("n_components", self.n_components, high=_MAX_PARTS)
        parts = wanted or min(_DEFAULT_PARTS, rows, columns)
        max_iter, tol = count("max_iter", self.max_iter), number("tol", self.tol)
        samples = finite_rows(samples)
        check_non_negative(samples, f"{type(self).__name__} (input X)")
        if getattr(X, "dtype", None) == np.float32:
            samples = np.require(samples, np.float32, "A")
        random = check_random_state(self.random_state)
        start = random.uniform(0.1, 1, (rows, parts)), random.uniform(0.1, 1, (parts, columns))
        state, settled = Factorization(samples, *start, local), False

        def iterations() -> Iterator[int]:
            nonlocal settled
            for done in range(0, max_iter, _ITERATIONS_PER_REPORT):
                batch = min(_ITERATIONS_PER_REPORT, max_iter - done)
                last = state.advance(batch, tol)
                yield from range(last or batch)
                if last:
                    settled = True
                    return

        self.n_iter_ = sum(1 for _ in with_progress(iterations(), total=max_iter, unit="iteration"))
        return state.parts(), settled or tol == 0

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags


class LocalNMF(_PartsModel):
    """Non-negative parts that are small and barely overlap (Li et al., 2001).

    Samples are encoded by least squares on the parts, training and new samples alike. So
    `transform` is linear, and a code may be negative.

    Parameters
    ----------
    n_components : int, optional
        The number of parts, at most 4096; by default ``min(81, n_samples, n_features)``.
    local : bool, default=True
        False gives plain NMF under the Kullback-Leibler divergence.
    max_iter : int, default=1000
        Parts take about this long to become local, and keep sharpening slowly after.
    tol : float, default=0.0
        Stop once no part changes, in one iteration, by this share of its sum. Zero runs all
        `max_iter` iterations.
    random_state : int, RandomState or None
        Seeds the starting factors.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The parts. Each sums to one.
    n_iter_ : int

    Examples
    --------
    >>> from leastwise.learn import LocalNMF
    >>> X = [[1, 1, 0, 0], [0, 0, 3, 1], [2, 2, 3, 1]]
    >>> sorted(LocalNMF(2, random_state=0).fit(X).components_.round(2).tolist())
    [[0.0, 0.0, 0.75, 0.25], [0.5, 0.5, 0.0, 0.0]]
    """

    _needs_labels = False

    def __init__(
        self,
        n_components: int | None = None,
        *,
        local: bool = True,
        max_iter: int = 1000,
        tol: float = 0.0,
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.local = local
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    @all_or_nothing
    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Find the parts.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Not negative. float32 is factorised in single precision, at twice the speed.
        y : ignored

        Returns
        -------
        self
        """
        samples = training_samples(self, X, any_size=True)
        self.components_, settled = self._factorize(X, samples, local=flag("local", self.local))
        self._weights = parts_encoder(self.components_)
        self._offset = np.zeros(len(self.components_))
        if not settled:
            warn_unconverged(self)
        return self

    def transform(self, X: ArrayLike) -> FloatArray:
        """Give the amounts of the parts that best rebuild each sample.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_components)
        """
        return project(new_samples_unread(self, X, "components_"), self._weights, self._offset)

    def inverse_transform(self, X: ArrayLike) -> FloatArray:
        """Rebuild samples from their codes, in the units of the data.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_components)

        Returns
        -------
        ndarray of shape (n_samples, n_features)
        """
        check_is_fitted(self, "components_")
        return rebuild(X, self.components_, np.zeros(self.n_features_in_))


class LocalNMFLDA(_PartsModel):
    """Discriminant directions that are combinations of local parts.

    `LocalNMF` finds the parts, and discriminant analysis with a small ridge combines the samples'
    overlaps with them. Follow it with a nearest-neighbour classifier.

    Parameters
    ----------
    n_components : int, optional
        The number of parts, as in `LocalNMF`. There are at most ``n_classes - 1`` directions.
    orthogonalize : bool, default=True
        Make the directions orthonormal, in order of merit. Otherwise they whiten the classes.
    max_iter : int, default=1000
    tol : float, default=0.0
    random_state : int, RandomState or None
        All as in `LocalNMF`.

    Attributes
    ----------
    components_ : ndarray of shape (n_directions, n_features)
    parts_ : ndarray of shape (n_components, n_features)
    mean_ : ndarray of shape (n_features,)
    classes_ : ndarray of shape (n_classes,)
    n_iter_ : int

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from leastwise.learn import LocalNMFLDA
    >>> X, y = load_digits(return_X_y=True)
    >>> model = LocalNMFLDA(20, random_state=0).fit(X[:200], y[:200])
    >>> model.parts_.shape, model.transform(X).shape
    ((20, 64), (1797, 9))
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        orthogonalize: bool = True,
        max_iter: int = 1000,
        tol: float = 0.0,
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.orthogonalize = orthogonalize
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Find the parts, and the directions that combine them.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Not negative.
        y : array-like of shape (n_samples,)

        Returns
        -------
        self
        """
        orthogonalize = flag("orthogonalize", self.orthogonalize)
        samples, self.classes_, labels = classification_data(self, X, y, any_size=True)
        self.parts_, settled = self._factorize(X, samples, local=True)
        self._set_projection(parts_discriminant(samples, labels, self.parts_, orthogonalize))
        if not settled:
            warn_unconverged(self)
        return self
