"""The results of batches: each attribute of a fit, with a leading axis of sets."""

from collections.abc import Iterator
from functools import cached_property
from typing import Generic, NoReturn, TypeVar

from leastwise._core.geometry import Batch, CircleFit, EllipseFit, Fit, LineFit, PlaneFit, SphereFit
from leastwise._types import BoolArray, FloatArray

Item = TypeVar("Item", bound=Fit)


class Fits(Generic[Item]):
    """What every batch of m fits has. ``fits[i]`` is the whole fit of set ``i``.

    A set that failed is NaN in every array, and ``fits[i]`` raises its `FitError`.

    Attributes
    ----------
    scale, rms : ndarray of shape (m,)

    Examples
    --------
    >>> from leastwise.geometry import fit_lines
    >>> fits = fit_lines([[[0, 0], [2, 0]], []])
    >>> fits, fits[0]
    (LineFits(2 sets, 1 failed), LineFit(point=(1.0, 0.0), direction=(1.0, 0.0), 2 points))
    """

    _batch: Batch

    def __init__(self, batch: Batch) -> None:
        vars(self)["_batch"] = batch

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"{type(self).__name__} is immutable")

    def __getattr__(self, name: str) -> FloatArray:
        stack = vars(self)[name] = self._batch.stack(name)
        return stack

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self._batch.attributes()})

    @cached_property
    def ok(self) -> BoolArray:
        """Whether each set was fitted, with shape (m,)."""
        return self._batch.ok()

    @property
    def errors(self) -> dict[int, str]:
        """Why each failed set failed, by index."""
        return self._batch.errors()

    def __len__(self) -> int:
        return len(self._batch)

    def __getitem__(self, index: int) -> Item:
        fit: Item = self._batch.item(range(len(self))[index])
        return fit

    def __iter__(self) -> Iterator[Item]:
        return map(self.__getitem__, range(len(self)))

    def __reduce__(self) -> tuple[type, tuple[Batch]]:
        return type(self), (self._batch,)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({len(self)} sets, {len(self.errors)} failed)"


class LineFits(Fits[LineFit]):
    """The result of `fit_lines`. See `LineFit` and `Fits`.

    Attributes
    ----------
    point : ndarray of shape (m, d)
    direction : ndarray of shape (m, d)
    endpoints : ndarray of shape (m, 2, d)
    normal : ndarray of shape (m, 2)
    angle : ndarray of shape (m,)
    coefficients : ndarray of shape (m, 3)
    """


class CircleFits(Fits[CircleFit]):
    """The result of `fit_circles`. See `CircleFit` and `Fits`.

    Attributes
    ----------
    center : ndarray of shape (m, 2)
    radius : ndarray of shape (m,)
    diameter : ndarray of shape (m,)
    """


class EllipseFits(Fits[EllipseFit]):
    """The result of `fit_ellipses`. See `EllipseFit` and `Fits`.

    Attributes
    ----------
    center : ndarray of shape (m, 2)
    semi_axes : ndarray of shape (m, 2)
    angle : ndarray of shape (m,)
    """


class PlaneFits(Fits[PlaneFit]):
    """The result of `fit_planes`. See `PlaneFit` and `Fits`.

    Attributes
    ----------
    point : ndarray of shape (m, 3)
    normal : ndarray of shape (m, 3)
    """


class SphereFits(Fits[SphereFit]):
    """The result of `fit_spheres`. See `SphereFit` and `Fits`.

    Attributes
    ----------
    center : ndarray of shape (m, 3)
    radius : ndarray of shape (m,)
    diameter : ndarray of shape (m,)
    """
