"""Linear models whose weights are smooth along a signal, an image or a volume."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from leastwise._core import FitError
from leastwise._core.subspaces import (
    smooth_components,
    smooth_discriminant,
    smooth_embedding,
    smooth_regression,
)
from leastwise._scalars import count, count_or_none, flag, number_or_auto
from leastwise._types import FloatArray
from leastwise.learn._fitting import all_or_nothing, require_refit, warn
from leastwise.learn._projection import LinearPrediction, LinearProjection, rebuild
from leastwise.learn._validation import (
    classification_data,
    refuse_oversized,
    regression_data,
    training_samples,
)

_CLASSMATES = 50
_UNLABELLED_NEIGHBOURS = 5
_MAX_NEIGHBOURS = 4096


def _fit_on_grid(estimator: Any, solve: Callable[..., Any]) -> dict[str, Any]:
    """Run a solver on the estimator's grid, set ``alpha_``, and return the fit."""
    given = estimator.n_features_in_ if estimator.grid_shape is None else estimator.grid_shape
    lengths = given if isinstance(given, Sequence | np.ndarray) else [given]
    shape = [count("each length of grid_shape", length) for length in lengths]
    alpha = number_or_auto("alpha", estimator.alpha)
    fit: dict[str, Any] = solve(shape=shape, alpha=alpha)
    estimator.alpha_ = fit["alpha"]
    if fit["seems_transposed"]:
        message = (
            f"the data are far smoother on a grid of {tuple(shape[::-1])} than of {tuple(shape)}: "
            "grid_shape should be the shape of one sample before it was flattened, rows first"
        )
        warn(message, depth=1)
    return fit


def _several_samples(estimator: Any, X: ArrayLike) -> FloatArray:
    samples = training_samples(estimator, X)
    if len(samples) == 1:
        raise FitError("X holds only one sample, and at least two are needed")
    return samples


class SmoothRegression(LinearPrediction):
    """Linear regression whose coefficients are smooth on a grid.

    Minimises ``|y - X @ coef - intercept|**2 + alpha |Laplacian(coef)|**2``, with reflecting edges.

    Parameters
    ----------
    grid_shape : tuple of int, optional
        The shape of a sample before it was flattened in C order, such as (rows, columns). By
        default a sample is a one-dimensional signal.
    alpha : float or "auto", default="auto"
        In squared units of `X`. "auto" maximises the restricted marginal likelihood.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
    intercept_ : float
    alpha_ : float

    Examples
    --------
    >>> import numpy as np
    >>> from leastwise.learn import SmoothRegression
    >>> spectra = np.random.default_rng(0).normal(size=(40, 300))
    >>> band = np.exp(-(((np.arange(300) - 120) / 40) ** 2))
    >>> model = SmoothRegression().fit(spectra, spectra @ band)
    >>> bool(np.abs(model.coef_ - band).max() < 0.05)  # 300 unknowns from 40 samples
    True
    """

    def __init__(
        self, *, grid_shape: Sequence[int] | None = None, alpha: float | str = "auto"
    ) -> None:
        self.grid_shape = grid_shape
        self.alpha = alpha

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Find the coefficients.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)

        Returns
        -------
        self
        """
        refuse_oversized(X)
        samples, target, _ = regression_data(self, X, y)
        fit = _fit_on_grid(self, partial(smooth_regression, samples, target.ravel()))
        self.coef_ = fit["directions"].ravel()
        self.intercept_ = float(target.mean() - np.einsum("i,i", fit["mean"], self.coef_))
        return self


class _SmoothProjection(LinearProjection):
    def __init__(
        self,
        n_components: int | None = None,
        *,
        grid_shape: Sequence[int] | None = None,
        alpha: float | str = "auto",
    ) -> None:
        self.n_components = n_components
        self.grid_shape = grid_shape
        self.alpha = alpha


class SmoothLDA(_SmoothProjection):
    """Discriminant analysis with smooth components (Cai et al., 2007), for few samples per class.

    The components solve ``Sb a = lambda (St + alpha R) a``, for the between-class and total sums
    of squares and ``a @ R @ a = |Laplacian(a)|**2``. Follow it with a nearest-neighbour classifier.

    Where the samples' brightness has been all but equalised, the components sum to zero: ``R`` does
    not penalise a constant, which would otherwise swamp them.

    Parameters
    ----------
    n_components : int, optional
        By default all that the data determine, which is at most ``n_classes - 1``.
    grid_shape : tuple of int, optional
        As in `SmoothRegression`.
    alpha : float or "auto", default="auto"
        In squared units of the data. "auto" is 0.3 of the median eigenvalue of ``St`` relative to
        ``R``, so it follows both the units and the resolution.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        Each of unit length.
    mean_ : ndarray of shape (n_features,)
    classes_ : ndarray of shape (n_classes,)
    alpha_ : float

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from leastwise.learn import SmoothLDA
    >>> X, y = load_digits(return_X_y=True)
    >>> SmoothLDA(grid_shape=(8, 8)).fit(X[:30], y[:30]).transform(X).shape
    (1797, 9)
    """

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Find the components.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)

        Returns
        -------
        self
        """
        samples, self.classes_, labels = classification_data(self, X, y)
        wanted = count_or_none("n_components", self.n_components, high=len(self.classes_) - 1)
        solve = partial(smooth_discriminant, samples, labels, components=wanted)
        self._set_projection(_fit_on_grid(self, solve))
        return self


class SmoothPCA(_SmoothProjection):
    """Principal components that are smooth on a grid.

    They solve ``St a = lambda (I + alpha R) a``, in the terms of `SmoothLDA`. They are of unit
    length, but orthogonal only if `alpha` is zero.

    Parameters
    ----------
    n_components : int, optional
        By default all that the data determine.
    grid_shape : tuple of int, optional
        As in `SmoothRegression`.
    alpha : float or "auto", default="auto"
        Without units. "auto" halves the power at the frequency below which 80% of the variance
        lies, brightness aside.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
    explained_variance_ratio_ : ndarray of shape (n_components,)
        The share of the samples' variance that each component restores in `inverse_transform`.
        The scores are uncorrelated, so the shares add up; under a penalty they need not descend.
    mean_ : ndarray of shape (n_features,)
    alpha_ : float

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from leastwise.learn import SmoothPCA
    >>> SmoothPCA(5, grid_shape=(8, 8)).fit_transform(load_digits().data).shape
    (1797, 5)
    """

    _needs_labels = False

    @all_or_nothing
    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Find the components.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        y : ignored

        Returns
        -------
        self
        """
        wanted = count_or_none("n_components", self.n_components)
        solve = partial(smooth_components, _several_samples(self, X), components=wanted)
        fit = _fit_on_grid(self, solve)
        self._set_projection(fit)
        self._loadings, self.explained_variance_ratio_ = fit["loadings"], fit["shares"]
        return self

    def inverse_transform(self, X: ArrayLike) -> FloatArray:
        """Rebuild samples from their scores, by least squares on the training samples.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_components)

        Returns
        -------
        ndarray of shape (n_samples, n_features)
        """
        check_is_fitted(self, "components_")
        require_refit(self, "_loadings")
        return rebuild(X, self._loadings, self.mean_)


class _SmoothEmbedding(_SmoothProjection):
    _graph: ClassVar[str]

    def __init__(
        self,
        n_components: int | None = None,
        *,
        grid_shape: Sequence[int] | None = None,
        alpha: float | str = "auto",
        supervised: bool = True,
        n_neighbors: int | None = None,
    ) -> None:
        super().__init__(n_components, grid_shape=grid_shape, alpha=alpha)
        self.supervised = supervised
        self.n_neighbors = n_neighbors

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Find the components.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
            Ignored unless `supervised`.

        Returns
        -------
        self
        """
        wanted = count_or_none("n_components", self.n_components)
        neighbours = count_or_none("n_neighbors", self.n_neighbors, high=_MAX_NEIGHBOURS)
        if flag("supervised", self.supervised):
            samples, _, labels = classification_data(self, X, y)
            graph = self._graph, neighbours or _CLASSMATES
        else:
            samples, labels = _several_samples(self, X), None
            graph = self._graph, neighbours or _UNLABELLED_NEIGHBOURS
        solve = partial(smooth_embedding, samples, labels, graph, components=wanted)
        self._set_projection(_fit_on_grid(self, solve))
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = bool(self.supervised)
        return tags


class SmoothLPP(_SmoothEmbedding):
    """Locality-preserving projections with smooth components: neighbours stay close.

    For affinities ``G`` with row sums ``D`` and centred samples, the components solve
    ``X.T G X a = lambda (X.T D X + alpha mean(D) R) a``, with ``R`` as in `SmoothLDA`. Two samples
    are joined if either is a neighbour of the other.

    Parameters
    ----------
    n_components : int, optional
        By default ``n_classes - 1`` if `supervised`, else all with a positive eigenvalue.
    grid_shape : tuple of int, optional
    alpha : float or "auto", default="auto"
        Both as in `SmoothLDA`.
    supervised : bool, default=True
        Seek neighbours within each class, with their cosine (if positive) as affinity. Otherwise
        seek them among all samples, with an affinity of one.
    n_neighbors : int, optional
        By default the nearest 50 of the class, so all of a small one; 5 if not `supervised`.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        Each of unit length.
    mean_ : ndarray of shape (n_features,)
    alpha_ : float

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from leastwise.learn import SmoothLPP
    >>> model = SmoothLPP(2, grid_shape=(8, 8), supervised=False)
    >>> model.fit_transform(load_digits().data).shape
    (1797, 2)
    """

    _graph = "affinities"


class SmoothNPE(_SmoothEmbedding):
    """Neighbourhood-preserving embedding with smooth components.

    Each sample is rebuilt from its neighbours by weights ``M`` that sum to one, and should remain
    so after projection. This is `SmoothLPP` with ``G = M + M.T - M.T M`` and ``D = I``.

    Parameters
    ----------
    n_components : int, optional
    grid_shape : tuple of int, optional
    alpha : float or "auto", default="auto"
    supervised : bool, default=True
    n_neighbors : int, optional
        All as in `SmoothLPP`.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        Each of unit length.
    mean_ : ndarray of shape (n_features,)
    alpha_ : float

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from leastwise.learn import SmoothNPE
    >>> X, y = load_digits(return_X_y=True)
    >>> SmoothNPE(grid_shape=(8, 8)).fit(X[:50], y[:50]).components_.shape
    (9, 64)
    """

    _graph = "reconstruction"
