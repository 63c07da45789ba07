"""Uncorrelated linear discriminant analysis."""

from typing import Self

from numpy.typing import ArrayLike

from leastwise._core.discriminants import fit_uncorrelated
from leastwise._scalars import count, count_or_none, number
from leastwise.learn._fitting import all_or_nothing, warn_unconverged
from leastwise.learn._projection import LinearProjection
from leastwise.learn._validation import classification_data, for_solver


class UncorrelatedLDA(LinearProjection):
    """Discriminant features that are uncorrelated, for any number of features.

    The components are the eigenvectors of ``pinv(St) @ Sb``, for the total and between-class
    scatter, scaled so that the training features have unit covariance. Nothing is regularised:
    with more features than samples, `LeastSquaresLDA` usually classifies better.

    Parameters
    ----------
    n_components : int, optional
        By default all that the data determine, which is at most ``n_classes - 1``.
    tol : float, default=1e-4
        The relative residual at which to stop. Only sparse samples are solved by iteration, and
        only if they have over 512 rows and columns.
    max_iter : int, default=10_000
        The most passes over such samples. Up to 4,096 rows or columns it does not apply: a direct
        solve takes over once that is quicker.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The most discriminating first; among perfect ones, that with the widest margin.
    separation_ : ndarray of shape (n_components,)
        The share of each feature's training variance that lies between the classes.
    mean_ : ndarray of shape (n_features,)
    classes_ : ndarray of shape (n_classes,)
    n_iter_ : int
        One for a direct solve.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import load_iris
    >>> from leastwise.learn import UncorrelatedLDA
    >>> features = UncorrelatedLDA().fit_transform(*load_iris(return_X_y=True))
    >>> np.allclose(np.cov(features.T, bias=True), np.eye(2))
    True
    """

    _accepts_sparse = True

    def __init__(
        self, n_components: int | None = None, *, tol: float = 1e-4, max_iter: int = 10_000
    ) -> None:
        self.n_components = n_components
        self.tol = tol
        self.max_iter = max_iter

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Find the components.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)

        Returns
        -------
        self
        """
        samples, self.classes_, labels = classification_data(self, X, y, sparse=True)
        fit = fit_uncorrelated(
            for_solver(samples),
            labels,
            count_or_none("n_components", self.n_components, high=len(self.classes_) - 1),
            number("tol", self.tol),
            count("max_iter", self.max_iter),
        )
        self._set_projection(fit)
        self.separation_, self.n_iter_ = fit["separations"], fit["iterations"]
        if not fit["converged"]:
            warn_unconverged(self)
        return self
