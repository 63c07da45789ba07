"""Discriminant analysis from pairs that are known to be the same or different."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from leastwise._core import as_float_array
from leastwise._core.discriminants import fit_side_information
from leastwise._scalars import count_or_none, flag, number
from leastwise._types import FloatArray
from leastwise.learn._fitting import all_or_nothing
from leastwise.learn._projection import LinearProjection
from leastwise.learn._validation import classification_data, training_samples


class SideInformationLDA(LinearProjection):
    """A projection for verification, learnt from same and different pairs without class labels.

    After principal component analysis, the components whiten the differences within same pairs,
    and are ordered by how much different pairs differ along them. They carry over to classes that
    were never seen: compare two new samples with `similarity`.

    Parameters
    ----------
    n_components : int, optional
        By default every whitened direction; three quarters of them if `weighted`, because weights
        affect only which directions come first.
    weighted : bool, default=False
        Weight each different pair by its cosine, if positive, so that look-alikes count most.
    pca_energy : float, default=0.95
        The share of the variance that the principal components keep.
    within_energy : float, default=1.0
        The share of the same-pair scatter that whitening keeps.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
    mean_ : ndarray of shape (n_features,)

    Examples
    --------
    >>> from leastwise.learn import SideInformationLDA
    >>> X = [[-1.0, -3.0], [-1.1, 3.0], [1.0, 3.0], [1.1, -3.0]]  # the second column is noise
    >>> pairs, same = [[0, 1], [2, 3], [0, 3]], [True, True, False]
    >>> model = SideInformationLDA().fit_pairs(X, pairs, same)
    >>> model.similarity([[1, 3], [1, 3]], [[1, -3], [-1, 3]]).round().tolist()
    [1.0, -1.0]
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        weighted: bool = False,
        pca_energy: float = 0.95,
        within_energy: float = 1.0,
    ) -> None:
        self.n_components = n_components
        self.weighted = weighted
        self.pca_energy = pca_energy
        self.within_energy = within_energy

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from all the pairs that class labels imply, without listing them.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)

        Returns
        -------
        self
        """
        samples, _, labels = classification_data(self, X, y)
        return self._solve(samples, labels)

    @all_or_nothing
    def fit_pairs(self, X: ArrayLike, pairs: ArrayLike, same: ArrayLike) -> Self:
        """Learn from listed pairs.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        pairs : array-like of int, of shape (n_pairs, 2)
            Row numbers of `X`.
        same : array-like of bool, of shape (n_pairs,)
            Whether each pair is of one class. 1 and 0, or 1 and -1, will do.

        Returns
        -------
        self
        """
        samples = training_samples(self, X)
        rows, marks = as_float_array("pairs", pairs), as_float_array("same", same)
        if rows.ndim != 2 or rows.shape[1] != 2:
            raise ValueError(f"pairs must have shape (n_pairs, 2), not {rows.shape}")
        is_row = (rows >= 0) & (rows < len(samples)) & (rows == np.floor(rows))
        if not is_row.all():
            first = is_row.all(axis=1).argmin()
            raise ValueError(
                f"pairs must hold row numbers from 0 to {len(samples) - 1}, "
                f"but row {first} holds {rows[first].tolist()}"
            )
        if marks.shape != (len(rows),) or not np.isin(marks, (-1, 0, 1)).all():
            raise ValueError(f"same must hold True or False for each of the {len(rows)} pairs")
        return self._solve(samples, (rows[marks > 0].ravel(), rows[marks <= 0].ravel()))

    def similarity(self, A: ArrayLike, B: ArrayLike) -> FloatArray:
        """Score pairs, row by row, by the cosine between their projections.

        Parameters
        ----------
        A, B : array-like of shape (n_pairs, n_features)

        Returns
        -------
        ndarray of shape (n_pairs,)
            From -1 to 1; zero for a sample that projects onto the mean.
        """
        first, second = (self._project(self._new_samples(X)) for X in (A, B))
        if len(first) != len(second):
            raise ValueError(f"A and B must have as many rows, not {len(first)} and {len(second)}")
        lengths = np.sqrt(_row_products(first, first) * _row_products(second, second))
        cosines: FloatArray = _row_products(first, second) / np.where(lengths > 0, lengths, 1.0)
        return cosines.clip(-1.0, 1.0)

    def _solve(self, samples: FloatArray, known: Any) -> Self:
        settings = (
            count_or_none("n_components", self.n_components),
            flag("weighted", self.weighted),
            number("pca_energy", self.pca_energy, high=1, positive=True),
            number("within_energy", self.within_energy, high=1, positive=True),
        )
        self._set_projection(fit_side_information(samples, known, settings))
        return self


def _row_products(first: FloatArray, second: FloatArray) -> Any:
    return np.einsum("ij,ij->i", first, second)
