"""Many thresholds at once: against the eccentricity ratio, and over tolerances."""

import math
import warnings
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from leastwise._core import FitError, as_float_array
from leastwise._core import bearing as core
from leastwise._jobs import map_in_order, with_progress
from leastwise._scalars import whole
from leastwise._types import FloatArray
from leastwise.bearing._bearing import JournalBearing
from leastwise.bearing._oil import Oil
from leastwise.bearing._parts import Lobes
from leastwise.bearing._progress import ticker
from leastwise.bearing._record import Record, read_only
from leastwise.bearing._rotor import Method, Rotor
from leastwise.bearing._units import RPM, si_array

# At 20 degC, in Pa s.
_WATER = 1e-3
_MAX_THRESHOLDS = 100_000
# Rotors are built this many at a time, so that memory does not grow with a study.
_ROTORS_AT_ONCE = 1024
# A linear threshold takes less time than sending it to another machine.
_LINEAR_JOBS_PER_TASK = 8

# A rotor, the fields of its bearing to replace, and the eccentricity ratio to hold.
_Job: TypeAlias = tuple[Rotor, dict[str, Any], float | None]


@dataclass(frozen=True, eq=False, repr=False)
class StabilityCurve(Record):
    """The threshold against the eccentricity ratio, from `stability_curve`.

    Attributes
    ----------
    eccentricity_ratio : ndarray of shape (n,)
    stability_parameter : ndarray of shape (n,)
        The critical ``Op = load / (mass_per_bearing * radial_clearance * speed**2)``, above which
        the rotor is stable.
    viscosity : ndarray of shape (n,)
        In Pa s: the oil with which whirl starts at that eccentricity ratio.
    speed : ndarray of shape (n,)
        The threshold with that oil, in rad/s. Where the rotor is stable up to `searched_to` it is
        infinite, `stability_parameter` is zero, and `viscosity` and `whirl_ratio` are NaN.
    whirl_ratio, searched_to : ndarray of shape (n,)
        As in `Threshold`. In a turbulent film a search also ends where no liquid is thin enough
        to hold the eccentricity ratio.
    failures : mapping of int to str
        The points that have no threshold, such as those that no oil can hold, each with the cause.
        Their figures are NaN.
    """

    eccentricity_ratio: FloatArray
    stability_parameter: FloatArray
    viscosity: FloatArray
    speed: FloatArray
    whirl_ratio: FloatArray
    searched_to: FloatArray
    failures: Mapping[int, str]
    _shown = ("eccentricity_ratio", "stability_parameter")

    @property
    def is_thinner_than_water(self) -> NDArray[np.bool_]:
        """The points that need a viscosity below 1 mPa s, which no oil has."""
        return self.viscosity < _WATER


@dataclass(frozen=True, eq=False, repr=False)
class ToleranceStudy(Record):
    """Bearings drawn within their tolerances, and their thresholds, from `tolerance_study`.

    Attributes
    ----------
    radial_clearance, viscosity, roundness : ndarray of shape (samples,)
        The draws, in m, Pa s and m. An `Oil`'s viscosity is that at the supply.
    supply_celsius, preload : ndarray of shape (samples,)
        Likewise. The first is NaN without an `Oil`.
    phase : ndarray of shape (samples,)
        Of the lobes that make up `roundness`, in radians.
    speed, eccentricity_ratio, whirl_ratio, searched_to : ndarray of shape (samples,)
        Each draw's threshold, as in `Threshold`.
    failures : mapping of int to str
        The draws that have no threshold, each with the cause. Their figures are NaN, and the
        quantiles leave them out.
    """

    radial_clearance: FloatArray
    viscosity: FloatArray
    roundness: FloatArray
    supply_celsius: FloatArray
    preload: FloatArray
    phase: FloatArray
    speed: FloatArray
    eccentricity_ratio: FloatArray
    whirl_ratio: FloatArray
    searched_to: FloatArray
    failures: Mapping[int, str]
    _shown = ("speed",)

    @property
    def rpm(self) -> FloatArray:
        """The thresholds in revolutions a minute."""
        return self.speed * RPM

    @property
    def quantiles(self) -> dict[float, float]:
        """The threshold in rad/s at the shares 0, 0.05, 0.5, 0.95 and 1."""
        return {share: float(self.quantile(share)) for share in (0.0, 0.05, 0.5, 0.95, 1.0)}

    def quantile(self, share: ArrayLike) -> FloatArray:
        """Return the speed in rad/s by which this `share` of the draws whirl."""
        # Interpolation would make NaN of an infinite threshold.
        speeds = self.speed[~np.isnan(self.speed)]
        return np.quantile(speeds, as_float_array("share", share), method="inverted_cdf")


def stability_curve(
    rotor: Rotor,
    eccentricity_ratios: ArrayLike | None = None,
    *,
    method: Method = "auto",
    executor: Executor | None = None,
) -> StabilityCurve:
    """Find the threshold at each eccentricity ratio, by the choice of viscosity.

    Parameters
    ----------
    rotor : RigidRotor or FlexibleRotor
        Its own viscosity or `Oil` is ignored: each film has one viscosity throughout.
    eccentricity_ratios : array-like of shape (n,), optional
        From 0.001 to 0.99, or as far as a shaped bore has room; at most 100,000 of them. By default
        33, up to where the film is 15% of the clearance.
    method : str, default "auto"
        As in a rotor's `threshold`.
    executor : concurrent.futures.Executor, optional
        Where to run. By default on this machine's threads; the result is the same.

    Returns
    -------
    StabilityCurve

    Examples
    --------
    >>> from leastwise.bearing import JournalBearing, RigidRotor
    >>> bearing = JournalBearing(0.0762, 0.075692, 381e-6, 0.013, regime="laminar")
    >>> stability_curve(RigidRotor(bearing, 18.5), [0.2, 0.5, 0.9]).stability_parameter.round(2)
    array([0.16, 0.15, 0.  ])
    """
    if eccentricity_ratios is None:
        eccentricity_ratios = _usual_ratios(_checked(rotor))
    ratios = np.array(as_float_array("eccentricity_ratios", eccentricity_ratios), ndmin=1)
    if ratios.ndim > 1:
        raise ValueError(f"eccentricity_ratios must be 1-dimensional, not of shape {ratios.shape}")
    _check_size("eccentricity_ratios", len(ratios))
    jobs: list[_Job] = [(_checked(rotor), {}, ratio) for ratio in ratios.tolist()]
    found = _thresholds(jobs, method, executor, "point")
    return StabilityCurve(**found | {"eccentricity_ratio": read_only(ratios)})


def tolerance_study(
    rotor: Rotor,
    *,
    radial_clearance: ArrayLike | None = None,
    viscosity: ArrayLike | None = None,
    supply_celsius: ArrayLike | None = None,
    preload: ArrayLike | None = None,
    roundness: ArrayLike | None = None,
    roundness_of: Literal["journal", "bore"] = "journal",
    lobe_order: int = 3,
    samples: int = 200,
    seed: int = 0,
    executor: Executor | None = None,
) -> ToleranceStudy:
    """Find the thresholds of bearings drawn evenly and independently within their tolerances.

    Parameters
    ----------
    rotor : RigidRotor or FlexibleRotor
        It supplies whatever is not drawn.
    radial_clearance, viscosity : (low, high), optional
        In m and Pa s.
    supply_celsius : (low, high), optional
        In place of `viscosity`, for a bearing that has an `Oil`.
    preload : (low, high), optional
    roundness : (low, high) or float, optional
        In m from peak to valley; one number means from zero to that. It is added to the bearing's
        own form errors, as lobes of random phase.
    roundness_of : {"journal", "bore"}, default "journal"
    lobe_order : int, default 3
    samples : int, default 200
        At most 100,000.
    seed : int, default 0
        With the same seed, a larger study starts with the draws of a smaller one.
    executor : concurrent.futures.Executor, optional
        Where to run. By default on this machine's threads; the result is the same.

    Returns
    -------
    ToleranceStudy

    Examples
    --------
    >>> from leastwise.bearing import JournalBearing, RigidRotor
    >>> rotor = RigidRotor(JournalBearing(0.03, 0.06, 50e-6, 0.015), mass_per_bearing=40.0)
    >>> study = tolerance_study(rotor, radial_clearance=(45e-6, 60e-6), samples=20)
    >>> bool(study.quantile(0.05) < rotor.threshold().speed < study.quantile(1.0))
    True
    """
    bearing = _checked(rotor).bearing
    _check_size("samples", whole("samples", samples))
    if roundness_of not in ("journal", "bore"):
        raise ValueError(f'roundness_of must be "journal" or "bore", not {roundness_of!r}')
    oil = bearing.viscosity if isinstance(bearing.viscosity, Oil) else None
    if (supply_celsius if oil is None else viscosity) is not None:
        raise ValueError("draw supply_celsius for a bearing with an Oil, and otherwise viscosity")
    if roundness is not None and (most := si_array("roundness", roundness, "length")).ndim == 0:
        roundness = (0.0, float(most))
    low, high = np.transpose(
        [
            _limits("radial_clearance", radial_clearance, "length", bearing.radial_clearance),
            _limits("viscosity", viscosity, "viscosity", bearing.viscosity)
            if oil is None
            else _limits("supply_celsius", supply_celsius, "temperature", oil.supply_celsius),
            _limits("roundness", roundness, "length", 0.0),
            (0.0, 0.0 if roundness is None else math.tau),
            _limits("preload", preload, "number", bearing.preload),
        ]
    )

    def job(
        clearance: float, of_oil: float, roundness: float, phase: float, preload: float
    ) -> _Job:
        viscosity = of_oil if oil is None else replace(oil, supply_celsius=of_oil)
        changes: dict[str, Any] = {
            "radial_clearance": clearance,
            "viscosity": viscosity,
            "preload": preload,
        }
        if roundness:
            name = f"{roundness_of}_error"
            changes[name] = (*getattr(bearing, name), Lobes(lobe_order, roundness / 2, phase))
        return rotor, changes, None

    # The extremes are refused now, not by whichever draw first comes near them.
    for end in (low, high):
        for depth in (low[2], high[2]):
            _built(job(end[0], end[1], depth, 0.0, end[4]))
    # The preload has a stream of its own, so that drawing it changes no other draw.
    random = np.random.default_rng(whole("seed", seed))
    preloads = random.spawn(1)[0].uniform(low[4], high[4], samples)
    draws = np.column_stack([random.uniform(low[:4], high[:4], (samples, 4)), preloads])
    jobs = [job(*draw) for draw in draws.tolist()]
    found = _thresholds(jobs, "auto", executor, "draw")
    del found["stability_parameter"]
    names = ("radial_clearance", "viscosity", "roundness", "phase", "preload")
    found |= dict(zip(names, draws.T, strict=True), supply_celsius=np.full(samples, np.nan))
    if oil is not None:
        supplied = [drawn["viscosity"]._core.viscosity(bearing.density) for _, drawn, _ in jobs]
        found |= {"supply_celsius": draws[:, 1], "viscosity": np.array(supplied)}
    return ToleranceStudy(**{name: read_only(value) for name, value in found.items()})


def _usual_ratios(rotor: Rotor) -> FloatArray:
    """Return ratios from a light load to a thin film, as far as they rise with the load."""
    bearing = replace(rotor.bearing, viscosity=1.0, regime="laminar", journal_error=())
    if isinstance(bearing, JournalBearing) and not (
        bearing.preload or bearing.dams or bearing.bore_error
    ):
        return np.linspace(0.05, 0.85, 33).round(3)
    # At 1 rad/s, the load whose Sommerfeld number is one.
    load = bearing.length * bearing.diameter**3 / (4 * math.tau * bearing.radial_clearance**2)
    ratios = []
    for step in range(-12, 40):
        point = bearing.operating_point(load * 1.3**step, 1.0, rotor.load_angle)
        ratios.append(point.eccentricity_ratio)
        if point.min_film < 0.15 * bearing.radial_clearance:
            break
    return np.linspace(max(0.05, 1.05 * min(ratios)), 0.97 * max(ratios), 33).round(3)


def _checked(rotor: Rotor) -> Rotor:
    if not isinstance(rotor, Rotor):
        raise TypeError(f"rotor must be a RigidRotor or a FlexibleRotor, not {rotor!r}")
    return rotor


def _check_size(name: str, size: int) -> None:
    if not 0 < size <= _MAX_THRESHOLDS:
        raise ValueError(f"{name} must number from 1 to the limit of {_MAX_THRESHOLDS}, not {size}")


def _limits(name: str, limits: ArrayLike | None, kind: str, nominal: object) -> tuple[float, float]:
    pair = si_array(name, (nominal, nominal) if limits is None else limits, kind)
    if pair.shape != (2,) or not -math.inf < pair[0] <= pair[1] < math.inf:
        raise ValueError(f"{name} must be (low, high) with low <= high, not {limits!r}")
    return pair[0], pair[1]


def _thresholds(
    jobs: Sequence[_Job], method: str, executor: Executor | None, noun: str
) -> dict[str, Any]:
    """Return each figure of the jobs' thresholds as an array, and the failures among them."""
    is_linear = _built(jobs[0])[0].method(str(method)) == "linear"
    if executor is None:
        size, solve = _ROTORS_AT_ONCE, partial(_solve, method, ticker(len(jobs), "threshold"))
    else:
        size, solve = _LINEAR_JOBS_PER_TASK if is_linear else 1, partial(_solve, method, None)
    tasks = [jobs[start : start + size] for start in range(0, len(jobs), size)]
    if executor is None:
        onsets = [onset for task in tasks for onset in solve(task)]
    else:
        arrivals = (onset for task in map_in_order(solve, tasks, executor) for onset in task)
        onsets = list(with_progress(arrivals, total=len(jobs), unit="threshold"))

    failures = {index: cause for index, cause in enumerate(onsets) if isinstance(cause, str)}
    solved = [onset for onset in onsets if not isinstance(onset, str)]
    if failures:
        first = min(failures)
        if not solved:
            raise FitError(f"no {noun} has a threshold. The first: {failures[first]}")
        count = f"{len(failures)} of {len(jobs)} {noun}s have no threshold (see `failures`)"
        warnings.warn(f"{count}, such as {noun} {first}: {failures[first]}", stacklevel=3)
    figures: dict[str, Any] = {"failures": failures}
    for name in solved[0]:
        column = [np.nan if isinstance(onset, str) else onset[name] for onset in onsets]
        figures[name] = read_only(np.array(column))
    return figures


def _solve(method: str, progress: Any, jobs: Sequence[_Job]) -> list[dict[str, Any] | str]:
    return core.thresholds([_built(job) for job in jobs], method, progress)


def _built(job: _Job) -> tuple[core.Rotor, float | None]:
    rotor, changes, eccentricity_ratio = job
    if changes:
        rotor = replace(rotor, bearing=replace(rotor.bearing, **changes))
    return rotor._core, eccentricity_ratio
