"""The pixel size and edge offset that make master parts measure as they are known to."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from leastwise._core import FitError, as_float_array
from leastwise._types import FloatArray
from leastwise.inspection._camera import Camera
from leastwise.inspection._measures import Check
from leastwise.inspection._report import Report

# The offset is fitted only if an error of 1 px in a length moves it by less than this.
_MAX_OFFSET_GAIN = 4.0
# Saturation and gamma shift an edge by about a pixel. Far more means that a known value is wrong.
_MAX_OFFSET_PX = 5.0
_MAX_MISFIT_PX = 3.0


class _Recipe(Protocol):
    @property
    def checks(self) -> Mapping[str, Check]: ...
    @property
    def pixel_size(self) -> float: ...
    @property
    def edge_offset_px(self) -> float: ...
    @property
    def camera(self) -> Camera | None: ...
    def to_dict(self) -> dict[str, Any]: ...
    def run(self, image: ArrayLike) -> Report: ...
    def _with(self, content: dict[str, Any]) -> Self: ...


_R = TypeVar("_R", bound=_Recipe)


class Master(NamedTuple):
    """A part's image and the true values of some checks. Messages call it `name`."""

    name: str
    image: ArrayLike
    known: Mapping[str, float]


class Residual(NamedTuple):
    """One known value, and what the calibrated recipe measures for it."""

    master: str
    check: str
    known: float
    measured: float


def calibrate(recipe: _R, masters: Iterable[Master]) -> tuple[_R, list[Residual]]:
    """Fit ``known = pixel_size * (length + rate * change of offset)`` by least squares.

    The offset stays if the lengths cannot tell it from the size. Under a camera the size stays.
    """
    shifted = recipe._with(recipe.to_dict() | {"edge_offset_px": recipe.edge_offset_px + 1})
    names: list[tuple[str, str]] = []
    rows: list[tuple[float, float, float]] = []
    for master in masters:
        truth = _known_values(recipe, master)
        present = _lengths_px(recipe, master)
        rows += zip(truth, present, _lengths_px(shifted, master) - present, strict=True)
        names += [(master.name, check) for check in master.known]
    known, lengths, rates = np.array(rows).T

    if recipe.camera is None:
        size, shift = _size_and_shift(known, lengths, rates)
        changes = {"pixel_size": size}
    else:
        size, changes = recipe.pixel_size, {}
        shift = _shift(known - size * lengths, rates)
    measured = size * lengths + shift * rates
    misfits = np.abs(measured - known)
    if size <= 0 or abs(shift) > _MAX_OFFSET_PX * size or misfits.max() > _MAX_MISFIT_PX * size:
        # One wrong value drags the fit, but not the median.
        typical = np.median(known / lengths) if recipe.camera is None else size
        odd = int(np.abs(known - typical * lengths).argmax())
        raise FitError(
            f"the known values disagree with the images: {names[odd][1]} of {names[odd][0]} is "
            f"given as {known[odd]:.6g}, but measures about {typical * lengths[odd]:.6g}"
        )
    changes["edge_offset_px"] = recipe.edge_offset_px + shift / size
    residuals = [
        Residual(*name, float(true), float(found))
        for name, true, found in zip(names, known, measured, strict=True)
    ]
    return recipe._with(recipe.to_dict() | changes), residuals


def _known_values(recipe: _Recipe, master: Master) -> FloatArray:
    sizes = [name for name, check in recipe.checks.items() if check.calibrates]
    if not master.known or not set(master.known) <= set(sizes):
        raise ValueError(
            f"the known values of {master.name} must name some of the checks {sizes}, "
            f"not {list(master.known)}"
        )
    truth = as_float_array("known", list(master.known.values()))
    if truth.ndim != 1 or not ((truth > 0) & np.isfinite(truth)).all():
        raise ValueError(
            f"the known values of {master.name} must be positive numbers, not {truth.tolist()}"
        )
    return truth


def _lengths_px(recipe: _Recipe, master: Master) -> FloatArray:
    report = recipe.run(master.image)
    if report.errors:
        raise FitError(f"{master.name} was not measured: {'; '.join(report.causes)}")
    if len(report.parts) > 1:
        raise FitError(
            f"{master.name} must be alone in its image, which has {len(report.parts)} parts"
        )
    return np.array([report.values[name] / recipe.pixel_size for name in master.known])


def _size_and_shift(
    known: FloatArray, lengths: FloatArray, rates: FloatArray
) -> tuple[float, float]:
    unexplained = rates - lengths * (lengths @ rates) / (lengths @ lengths)
    if np.linalg.norm(unexplained) * _MAX_OFFSET_GAIN < 1:
        return float(known @ lengths / (lengths @ lengths)), 0.0
    size, shift = np.linalg.lstsq(np.column_stack([lengths, rates]), known, rcond=None)[0]
    return float(size), float(shift)


def _shift(shortfalls: FloatArray, rates: FloatArray) -> float:
    if np.linalg.norm(rates) * _MAX_OFFSET_GAIN < 1:
        raise FitError(
            "the camera fixes the scale, and these checks do not change with the edge offset: "
            "give a diameter or a width"
        )
    return float(shortfalls @ rates / (rates @ rates))
