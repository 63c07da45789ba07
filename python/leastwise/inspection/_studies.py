"""Gauge repeatability and reproducibility, by the crossed random-effects ANOVA of AIAG's MSA."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from math import floor, hypot, inf, nan, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from leastwise._core import FitError
from leastwise._scalars import number
from leastwise._types import FloatArray
from leastwise.inspection._readings import readings

STUDY_SIGMAS = 6


class Source(NamedTuple):
    """A row of the analysis of variance. `f` and `p` are NaN for repeatability."""

    name: str
    degrees_of_freedom: int
    sum_of_squares: float
    mean_square: float
    f: float
    p: float


@dataclass(frozen=True, eq=False)
class GaugeStudy:
    """How much of the variation in a study comes from the gauge.

    Attributes
    ----------
    repeatability : float
        The standard deviation of one operator's readings of one part.
    operator, interaction : float
        Those of the operators' biases, and of the biases that change from part to part.
    part_variation : float
        That of the parts' true values.
    tolerance : float or None
    anova : tuple of Source
        The full analysis, before any pooling.
    is_pooled : bool
        Whether the interaction was counted as repeatability.
    parts, operators : tuple
        The names, in order of appearance. Without operators there is one, None.
    trials : ndarray of shape (parts, operators, trials)
        The values. NaN fills up the parts that were measured less often.
    """

    repeatability: float
    operator: float
    interaction: float
    part_variation: float
    tolerance: float | None
    anova: tuple[Source, ...] = field(repr=False)
    is_pooled: bool
    parts: tuple[Hashable, ...] = field(repr=False)
    operators: tuple[Hashable, ...] = field(repr=False)
    trials: FloatArray = field(repr=False)

    @property
    def reproducibility(self) -> float:
        """The standard deviation that a change of operator adds."""
        return hypot(self.operator, self.interaction)

    @property
    def grr(self) -> float:
        """The standard deviation of the gauge: repeatability and reproducibility together."""
        return hypot(self.repeatability, self.reproducibility)

    @property
    def total_variation(self) -> float:
        """The standard deviation of gauge and parts together."""
        return hypot(self.grr, self.part_variation)

    @property
    def percent_grr(self) -> float:
        """`grr` as a percentage of `total_variation`."""
        return 100 * self.grr / self.total_variation

    @property
    def percent_tolerance(self) -> float | None:
        """Six times `grr` as a percentage of the tolerance, if one was given."""
        return None if self.tolerance is None else 100 * STUDY_SIGMAS * self.grr / self.tolerance

    @property
    def categories(self) -> int:
        """How many classes of these parts the gauge tells apart: AIAG's ndc."""
        return max(1, floor(1.41 * self.part_variation / self.grr))

    @property
    def components(self) -> dict[str, float]:
        """The standard deviations by name, as a report lists them."""
        found = {"gauge R&R": self.grr, "repeatability": self.repeatability}
        if len(self.operators) > 1:
            found["reproducibility"] = self.reproducibility
            if not self.is_pooled:
                found |= {"operator": self.operator, "interaction": self.interaction}
        return found | {"part": self.part_variation, "total": self.total_variation}


def gauge_study(
    values: ArrayLike,
    parts: Iterable[Hashable],
    operators: Iterable[Hashable] | None = None,
    tolerance: float | None = None,
    *,
    pool_above: float = 0.25,
) -> GaugeStudy:
    """Split the variation of repeated measurements into that of the gauge and that of the parts.

    Parameters
    ----------
    values : array_like of shape (n,)
    parts : iterable of n names
        Which part each value is of. Each part is measured at least twice.
    operators : iterable of n names, optional
        Who measured it, or on which fixture. Each must measure every part equally often.
    tolerance : float, optional
        The upper limit less the lower, in the unit of `values`.
    pool_above : float, default 0.25
        An interaction of part and operator whose p-value is above this counts as repeatability.

    Returns
    -------
    GaugeStudy

    Raises
    ------
    FitError
        If the study is unbalanced or too small, or if no reading of a part differs from another.

    Examples
    --------
    >>> from leastwise.inspection import gauge_study
    >>> study = gauge_study([5.01, 5.02, 5.11, 5.10, 4.95, 4.95], parts=[1, 1, 2, 2, 3, 3])
    >>> print(f"{study.percent_grr:.1f}%, {study.categories} categories")
    7.4%, 18 categories
    """
    data, pool_above = readings(values), number("pool_above", pool_above, high=1)
    if tolerance is not None:
        tolerance = number("tolerance", tolerance, positive=True)
    part_names, part = _number("parts", parts, len(data))
    operator_names, operator = (
        ((None,), np.zeros_like(part))
        if operators is None
        else _number("operators", operators, len(data))
    )
    trials = _arrange(data, part_names, part, operator_names, operator)
    if (np.nanmax(trials, axis=(1, 2)) == np.nanmin(trials, axis=(1, 2))).all():
        raise FitError(
            "every part reads the same each time, so the gauge's variation is hidden: record "
            "more digits, and put the part down anew for each trial"
        )
    anova, variances, is_pooled = _analyse(trials - data[0], pool_above)
    within, between, interaction, of_parts = (sqrt(max(0, variance)) for variance in variances)
    return GaugeStudy(
        repeatability=within,
        operator=between,
        interaction=interaction,
        part_variation=of_parts,
        tolerance=tolerance,
        anova=anova,
        is_pooled=is_pooled,
        parts=part_names,
        operators=operator_names,
        trials=trials,
    )


def _number(
    argument: str, labels: Iterable[Hashable], size: int
) -> tuple[tuple[Hashable, ...], NDArray[np.intp]]:
    """Return the distinct names, and each label's place among them."""
    try:
        listed = list(labels.tolist() if hasattr(labels, "tolist") else labels)
        places = {name: place for place, name in enumerate(dict.fromkeys(listed))}
    except TypeError:
        raise TypeError(f"{argument} must hold one name or number for each value") from None
    if len(listed) != size:
        raise ValueError(f"{argument} must have one entry per value ({size}), not {len(listed)}")
    for row, name in enumerate(listed):
        # Neither NaN nor a data frame's NA is plainly equal to itself.
        if name is None or not isinstance(same := name == name, bool | np.bool_) or not same:
            raise ValueError(f"{argument} must name every value, but row {row} holds {name}")
    return tuple(places), np.array([places[name] for name in listed], np.intp)


def _arrange(
    data: FloatArray,
    parts: tuple[Hashable, ...],
    part: NDArray[np.intp],
    operators: tuple[Hashable, ...],
    operator: NDArray[np.intp],
) -> FloatArray:
    """Return the values by part, operator and trial, or name what keeps them from a study."""
    if len(parts) < 2:
        raise FitError(f"a study needs at least two parts, not {len(parts)}")
    cell = part * len(operators) + operator
    # Cells past one for each value cannot all be filled, so the first that is wrong is among these.
    cells = min(len(parts) * len(operators), len(data) + 1)
    counts = np.bincount(cell[cell < cells], minlength=cells)

    def measured(index: int) -> str:
        which, who = divmod(index, len(operators))
        by = f" by operator {operators[who]!r}" if len(operators) > 1 else ""
        times = {0: "never", 1: "once"}.get(counts[index], f"{counts[index]} times")
        return f"part {parts[which]!r} is measured {times}{by}"

    usual = int(np.bincount(counts[counts > 0]).argmax())
    if len(operators) > 1 and (odd := np.flatnonzero(counts != usual)).size:
        raise FitError(
            f"the study is unbalanced: {measured(odd[0])}, where {usual} trials are usual. "
            "Every operator must measure every part equally often"
        )
    if counts.min() < 2:
        raise FitError(f"{measured(int(counts.argmin()))}: repeatability needs two trials or more")

    order = np.argsort(cell, kind="stable")
    trials = np.full((cells, counts.max()), nan)
    trials[np.arange(counts.max()) < counts[:, None]] = data[order]
    trials = trials.reshape(len(parts), len(operators), -1)
    trials.flags.writeable = False
    return trials


def _analyse(
    trials: FloatArray, pool_above: float
) -> tuple[tuple[Source, ...], tuple[float, float, float, float], bool]:
    """Return the table; the variances of repeats, operators, interaction and parts; and pooling."""
    parts, operators, _ = trials.shape
    counts, means = np.isfinite(trials).sum(axis=2), np.nanmean(trials, axis=2)
    total, grand = int(counts.sum()), np.nanmean(trials)
    by_part, by_operator = means.mean(axis=1, keepdims=True), means.mean(axis=0, keepdims=True)

    def source(name: str, freedom: int, effects: FloatArray, against: Source) -> Source:
        return _source(name, freedom, float((counts * effects**2).sum()), against)

    squares = float(np.nansum((trials - means[..., None]) ** 2))
    error = _source("repeatability", total - counts.size, squares, None)
    if operators == 1:
        part = source("part", parts - 1, by_part - grand, error)
        # Searle's effective number of trials, which is the number itself where all are equal.
        each = (total - float((counts**2).sum()) / total) / (parts - 1)
        of_parts = (part.mean_square - error.mean_square) / each
        return (part, error), (error.mean_square, 0, 0, of_parts), False

    freedom, effects = (parts - 1) * (operators - 1), means - by_part - by_operator + grand
    both = source("interaction", freedom, effects, error)
    part = source("part", parts - 1, by_part - grand, both)
    operator = source("operator", operators - 1, by_operator - grand, both)
    within, crossed = error.mean_square, both.mean_square
    if is_pooled := both.p > pool_above:
        within = crossed = (squares + both.sum_of_squares) / (error.degrees_of_freedom + freedom)
    variances = (
        within,
        (operator.mean_square - crossed) * operators / total,
        (crossed - within) * counts.size / total,
        (part.mean_square - crossed) * parts / total,
    )
    return (part, operator, both, error), variances, is_pooled


def _source(name: str, freedom: int, squares: float, against: Source | None) -> Source:
    from scipy.special import fdtrc

    mean = squares / freedom
    if against is None or not (mean or against.mean_square):
        return Source(name, freedom, squares, mean, nan, nan)
    f = mean / against.mean_square if against.mean_square else inf
    return Source(
        name, freedom, squares, mean, f, float(fdtrc(freedom, against.degrees_of_freedom, f))
    )
