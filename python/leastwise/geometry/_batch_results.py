"""The results of batches: each attribute of a fit, with a leading axis of sets."""

from collections.abc import Iterator
from functools import cached_property
from typing import Generic, NoReturn, Self, TypeVar, overload

from leastwise._core.geometry import (
    Batch,
    CircleFit,
    ConeFit,
    CylinderFit,
    EllipseFit,
    Fit,
    LineFit,
    PlaneFit,
    RectangleFit,
    SphereFit,
)
from leastwise._types import BoolArray, FloatArray

Item = TypeVar("Item", bound=Fit)


class Fits(Generic[Item]):
    """What every batch of m fits has. ``fits[i]`` is the whole fit of set ``i``.

    A set that failed is NaN in every array, and ``fits[i]`` raises its `FitError`. A loop over the
    batch gives None in its place. A slice is a batch.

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

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: int | slice) -> Item | Self:
        if isinstance(index, slice):
            return type(self)(self._batch.take(range(len(self))[index]))
        fit: Item = self._batch.item(range(len(self))[index])
        return fit

    def __iter__(self) -> Iterator[Item | None]:
        return (self[index] if ok else None for index, ok in enumerate(self.ok))

    def __reversed__(self) -> Iterator[Item | None]:
        return iter(self[::-1])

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
    center : ndarray of shape (m, d)
    normal : ndarray of shape (m, 3)
        In space only.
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


class RectangleFits(Fits[RectangleFit]):
    """The result of `fit_rectangles`. See `RectangleFit` and `Fits`.

    Attributes
    ----------
    center : ndarray of shape (m, 2)
    size : ndarray of shape (m, 2)
    angle : ndarray of shape (m,)
    corner_radius : ndarray of shape (m,)
    """


class CylinderFits(Fits[CylinderFit]):
    """The result of `fit_cylinders`. See `CylinderFit` and `Fits`.

    Attributes
    ----------
    point : ndarray of shape (m, 3)
    direction : ndarray of shape (m, 3)
    radius : ndarray of shape (m,)
    diameter : ndarray of shape (m,)
    length : ndarray of shape (m,)
    """


class ConeFits(Fits[ConeFit]):
    """The result of `fit_cones`. See `ConeFit` and `Fits`.

    Attributes
    ----------
    point : ndarray of shape (m, 3)
    direction : ndarray of shape (m, 3)
    radius : ndarray of shape (m,)
    half_angle : ndarray of shape (m,)
    apex : ndarray of shape (m, 3)
    length : ndarray of shape (m,)
    """
