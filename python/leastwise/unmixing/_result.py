"""The result of unmixing."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from leastwise._types import BoolArray, FloatArray

_BY_SAMPLE = (
    "amounts",
    "standard_amounts",
    "fraction_standard_errors",
    "interferents",
    "depleted",
    "measured",
    "detection_limits",
)


@dataclass(frozen=True, eq=False, repr=False)
class Unmixing:
    """The sources of one sample, or of several.

    The shapes below are those for one sample. For several, each has a leading axis, ``len()``
    counts them, and ``result[i]`` is the result for one.

    Attributes
    ----------
    fractions : ndarray of shape (sources,)
        Each source's share of what the standards explain. They sum to 1.
    amounts : ndarray of shape (sources,)
        In the sample's units.
    fraction_standard_errors : ndarray of shape (sources,)
        From the scatter of the peaks, or if that gives more, from how the fractions change without
        each run of like peaks. That shows standards from another lot or laboratory. At most 0.5.
    interferents, depleted : ndarray of bool, shape (peaks,)
        The peaks more than four deviations above, and below, the fit.
    unexplained_fraction : float
        The interferents' excess over the fit, as a share of all that was detected.
    relative_scatter : float
        The typical relative misfit of a large peak; from 0.01 to 1. With no more peaks than sources
        it is NaN, like the standard errors.
    fits_standards : bool
        False where the scatter exceeds 0.3, or where more than 5% of the detected peaks, and more
        than two, are flagged; or where there are non-detects, and no more detections than sources.
        The fractions then do not describe the sample.
    measured, fitted, detection_limits : ndarray of shape (peaks,)
        In the sample's units.
    non_detects : ndarray of bool, shape (peaks,)
    standards : ndarray of shape (standards, peaks)
        As scaled for the fit.
    standard_amounts : ndarray of shape (standards,)
        The same as `amounts`, unless ``groups`` joined several standards into one source.
    sources, peaks : tuple or None
        Their names, if the input had any.
    samples : tuple or None
        Likewise; for one sample, its name alone.
    errors : dict of int to str
        Why each sample that is NaN could not be unmixed.

    Examples
    --------
    >>> from leastwise.unmixing import unmix
    >>> result = unmix([[1, 2, 1], [0, 0, 0]], [[1, 1, 0], [0, 1, 1]])
    >>> result[0].amounts.round(3).tolist(), result.errors
    ([2.0, 2.0], {1: 'no peak was detected'})
    """

    amounts: FloatArray
    standard_amounts: FloatArray
    fraction_standard_errors: FloatArray
    interferents: BoolArray
    depleted: BoolArray
    unexplained_fraction: Any
    relative_scatter: Any
    fits_standards: Any
    measured: FloatArray
    detection_limits: FloatArray
    standards: FloatArray
    sources: tuple[Hashable, ...] | None
    peaks: tuple[Hashable, ...] | None
    samples: tuple[Hashable, ...] | None
    _failures: tuple[tuple[int, str], ...] = field(default=())

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()

    @property
    def fractions(self) -> FloatArray:
        """The amounts as shares of their sum."""
        with np.errstate(invalid="ignore"):
            shares: FloatArray = self.amounts / self.amounts.sum(axis=-1, keepdims=True)
        return shares

    @property
    def fitted(self) -> FloatArray:
        """The peaks that the amounts explain."""
        return self.standard_amounts @ self.standards

    @property
    def non_detects(self) -> BoolArray:
        """The peaks that were measured, but are zero or below their limit."""
        return (self.measured <= 0) | (self.measured < self.detection_limits)

    @property
    def errors(self) -> dict[int, str]:
        """The cause of each failure, by the index of its sample."""
        return dict(self._failures)

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> int:
        if self.amounts.ndim == 1:
            raise TypeError("this is the result for a single sample")
        return len(self.amounts)

    def __getitem__(self, index: int) -> Self:
        row = range(len(self))[index]
        return replace(
            self,
            **{name: getattr(self, name)[row] for name in _BY_SAMPLE},
            unexplained_fraction=float(self.unexplained_fraction[row]),
            relative_scatter=float(self.relative_scatter[row]),
            fits_standards=bool(self.fits_standards[row]),
            samples=self.samples and (self.samples[row],),
            _failures=((0, self.errors[row]),) if np.isnan(self.amounts[row, 0]) else (),
        )

    def __repr__(self) -> str:
        if self.amounts.ndim == 2:
            misfits = len(self) - self.fits_standards.sum()
            return f"Unmixing({len(self)} samples; the standards do not explain {misfits} of them)"
        fractions = np.array2string(self.fractions, precision=3, threshold=8, separator=", ")
        verdict = "" if self.fits_standards else "; the standards do not explain this sample"
        return f"Unmixing(fractions={fractions}{verdict})"
