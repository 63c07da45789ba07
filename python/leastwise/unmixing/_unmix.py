"""Samples as non-negative mixtures of standards."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from leastwise._core import FitError
from leastwise._core.unmixing import unmix as solve
from leastwise._types import FloatArray
from leastwise.unmixing._matching import match
from leastwise.unmixing._names import Named, Names, listed
from leastwise.unmixing._result import Unmixing


def unmix(
    samples: Any,
    standards: Any,
    groups: Any = None,
    *,
    detection_limits: Any = None,
    robust: bool = True,
    unmatched: Literal["raise", "drop"] = "raise",
) -> Unmixing:
    """Find how much of each standard a sample holds, and which peaks come from none of them.

    The noise is taken to grow with the peak. Samples are fitted in parallel, each on its own.

    Parameters
    ----------
    samples : array-like of shape (peaks,) or (samples, peaks)
        In any unit. NaN is a peak that was not measured. A value that is below its detection
        limit, zero or negative is a non-detect: known only to lie below that limit.
    standards : array-like of shape (sources, peaks)
        At most 500 profiles, in any unit: each is scaled to sum to 1. Data frames, series and
        mappings are matched to the samples by the names of their peaks. PCB congeners are
        matched by number (``CL2-BZ#8``, ``PCB-20/28``), and co-eluting ones summed on both sides.
    groups : sequence or mapping, optional
        The source of each standard, in their order or by their names. Several lots of one source
        are all fitted, and count as one.
    detection_limits : float or array-like of shape (peaks,) or (samples, peaks), optional
        In the samples' unit. A non-detect without one takes its sample's smallest detected peak.
    robust : bool, default=True
        Whether to discount peaks that stray, and to leave the flagged ones out. Otherwise they are
        still flagged, but count in full.
    unmatched : {"raise", "drop"}, default="raise"
        What to do about a name on one side only. A dropped peak of the standards is treated as not
        measured, so that the fractions remain those of the whole standards. A congener that the
        samples lack is always treated so.

    Returns
    -------
    Unmixing
        Look at ``fits_standards`` before ``fractions``. Among several samples, one that
        determines no answer is NaN, with its cause in ``errors``.

    Raises
    ------
    leastwise.FitError
        If the standards cannot be told apart, or a single sample determines no answer.

    Examples
    --------
    >>> from leastwise.unmixing import unmix
    >>> standards = [[4, 3, 2, 1, 0, 0, 0], [0, 0, 1, 2, 3, 4, 0]]
    >>> result = unmix([12, 9, 7, 5, 3, 4, 10], standards)
    >>> result.fractions.round(3).tolist()
    [0.75, 0.25]
    >>> result.interferents.nonzero()[0].tolist(), round(result.unexplained_fraction, 3)
    ([6], 0.2)
    """
    if unmatched not in ("raise", "drop"):
        raise ValueError(f'unmatched must be "raise" or "drop", not {unmatched!r}')
    samples, standards = Named.of("samples", samples), Named.of("standards", standards)
    matching = match(samples, standards, drop=unmatched == "drop")
    values = samples.values(matching.sample_columns)
    whole = np.atleast_2d(standards.values(matching.standard_columns))
    profiles = matching.profiles(whole)
    if values.ndim not in (1, 2) or not values.size:
        raise ValueError(
            f"samples must have shape (peaks,) or (samples, peaks), not {values.shape}"
        )
    if not (samples.peaks and standards.peaks) and profiles.shape[-1] != values.shape[-1]:
        raise ValueError(
            f"standards must have shape (sources, {values.shape[-1]}), with a column for each of "
            f"the samples' peaks, not {profiles.shape}"
        )
    measured = np.array(values, order="C", ndmin=2)
    columns = matching.sample_columns or matching.peaks
    limits = _limits(detection_limits, columns, samples.rows, measured.shape)
    measured, limits = matching.measured(measured, limits)
    sources, places = _sources(groups, standards.rows, len(whole))

    fit = solve(measured, profiles, whole, places, limits, robust)
    amounts = fit["standard_amounts"]
    if groups is not None:
        amounts = np.einsum("ij,jk->ik", amounts, np.eye(len(sources or ()))[places])
    result = Unmixing(
        **fit,
        amounts=amounts,
        measured=measured,
        detection_limits=np.broadcast_to(limits, measured.shape),
        sources=sources,
        peaks=matching.peaks,
        samples=samples.rows,
    )
    if result.errors and values.ndim == 1:
        raise FitError(f"the sample cannot be unmixed: {result.errors[0]}")
    return result if values.ndim == 2 else result[0]


def _sources(groups: Any, standards: Names | None, count: int) -> tuple[Names | None, list[int]]:
    """Return the sources in the order in which they come, and the place of each standard's."""
    if groups is None:
        return standards, list(range(count))
    if isinstance(groups, str):
        raise TypeError(f"groups must name the source of each standard, not be the text {groups!r}")
    is_series = (
        hasattr(groups, "to_dict") and standards and list(groups.index) != list(range(count))
    )
    if isinstance(groups, Mapping) or is_series:
        if missing := [
            name for name in standards or ["the unnamed standards"] if name not in groups
        ]:
            raise ValueError(f"groups has no source for {listed(missing)}")
        groups = [groups[name] for name in standards or ()]
    labels = groups.tolist() if hasattr(groups, "tolist") else list(groups)
    if len(labels) != count or any(label is None or label != label for label in labels):
        raise ValueError(f"groups must name the source of each of the {count} standards")
    sources = tuple(dict.fromkeys(labels))
    return sources, [sources.index(label) for label in labels]


def _limits(
    detection_limits: Any, peaks: Names | None, samples: Names | None, shape: tuple[int, ...]
) -> FloatArray:
    """Return a copy of the limits as a matrix that broadcasts to the samples' `shape`."""
    if detection_limits is None:
        return np.zeros((1, 1))
    named = Named.of("detection_limits", detection_limits)
    if named.peaks and peaks and (missing := set(peaks).difference(named.peaks)):
        raise ValueError(f"detection_limits has no {listed([p for p in peaks if p in missing])}")
    limits = np.array(named.values(peaks), ndmin=2)
    if limits.shape not in ((1, 1), (1, shape[1]), shape):
        raise ValueError(
            f"detection_limits must be a number, or have shape ({shape[1]},) or {shape}, "
            f"not {np.shape(detection_limits)}"
        )
    if len(limits) > 1 and named.rows and samples and named.rows != samples:
        raise ValueError("detection_limits must have the samples' rows, in the same order")
    return limits
