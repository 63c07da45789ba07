"""Many thresholds at once: against the eccentricity ratio, and over tolerances."""

import math
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from leastwise._core import as_float_array
from leastwise._core import bearing as core
from leastwise._jobs import map_in_order, with_progress
from leastwise._scalars import whole
from leastwise._types import FloatArray
from leastwise.bearing._bearing import Lobes
from leastwise.bearing._progress import ticker
from leastwise.bearing._record import Record, read_only
from leastwise.bearing._rotor import RPM, Method, RigidRotor

_MAX_THRESHOLDS = 100_000
# Rotors are built this many at a time, so that memory does not grow with a study.
_ROTORS_AT_ONCE = 1024
# A linear threshold takes less time than sending it to another machine.
_LINEAR_JOBS_PER_TASK = 8

# A rotor, the fields of its bearing to replace, and the eccentricity ratio to hold.
_Job: TypeAlias = tuple[RigidRotor, dict[str, Any], float | None]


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
        The threshold with that oil, in rad/s. Where the rotor is always stable it is infinite,
        `stability_parameter` is zero, and `viscosity` and `whirl_ratio` are NaN.
    whirl_ratio : ndarray of shape (n,)
    """

    eccentricity_ratio: FloatArray
    stability_parameter: FloatArray
    viscosity: FloatArray
    speed: FloatArray
    whirl_ratio: FloatArray
    _shown = ("eccentricity_ratio", "stability_parameter")


@dataclass(frozen=True, eq=False, repr=False)
class ToleranceStudy(Record):
    """Bearings drawn within their tolerances, and their thresholds, from `tolerance_study`.

    Attributes
    ----------
    radial_clearance, viscosity, roundness : ndarray of shape (samples,)
        The draws, in m, Pa s and m.
    phase : ndarray of shape (samples,)
        Of the lobes that make up `roundness`, in radians.
    speed, eccentricity_ratio, whirl_ratio : ndarray of shape (samples,)
        Each draw's threshold, as in `Threshold`.
    """

    radial_clearance: FloatArray
    viscosity: FloatArray
    roundness: FloatArray
    phase: FloatArray
    speed: FloatArray
    eccentricity_ratio: FloatArray
    whirl_ratio: FloatArray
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
        return np.quantile(self.speed, as_float_array("share", share), method="inverted_cdf")


def stability_curve(
    rotor: RigidRotor,
    eccentricity_ratios: ArrayLike,
    *,
    method: Method = "auto",
    executor: Executor | None = None,
) -> StabilityCurve:
    """Find the threshold at each eccentricity ratio, by the choice of viscosity.

    Parameters
    ----------
    rotor : RigidRotor
        Its own viscosity is ignored.
    eccentricity_ratios : array-like of shape (n,)
        From 0.001 to 0.99; at most 100,000 of them.
    method : str, default "auto"
        As in `RigidRotor.threshold`.
    executor : concurrent.futures.Executor, optional
        Where to run. By default on this machine's threads; the result is the same.

    Returns
    -------
    StabilityCurve

    Examples
    --------
    >>> from leastwise.bearing import JournalBearing
    >>> bearing = JournalBearing(0.0762, 0.075692, 381e-6, 0.013, regime="laminar")
    >>> stability_curve(RigidRotor(bearing, 18.5), [0.2, 0.5, 0.9]).stability_parameter.round(2)
    array([0.16, 0.15, 0.  ])
    """
    ratios = np.array(as_float_array("eccentricity_ratios", eccentricity_ratios), ndmin=1)
    if ratios.ndim > 1:
        raise ValueError(f"eccentricity_ratios must be 1-dimensional, not of shape {ratios.shape}")
    _check_size("eccentricity_ratios", len(ratios))
    jobs: list[_Job] = [(_checked(rotor), {}, ratio) for ratio in ratios.tolist()]
    found = _thresholds(jobs, method, executor)
    return StabilityCurve(**found | {"eccentricity_ratio": read_only(ratios)})


def tolerance_study(
    rotor: RigidRotor,
    *,
    radial_clearance: ArrayLike | None = None,
    viscosity: ArrayLike | None = None,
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
    rotor : RigidRotor
        It supplies whatever is not drawn.
    radial_clearance, viscosity : (low, high), optional
        In m and Pa s.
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
    >>> from leastwise.bearing import JournalBearing
    >>> rotor = RigidRotor(JournalBearing(0.03, 0.06, 50e-6, 0.015), mass_per_bearing=40.0)
    >>> study = tolerance_study(rotor, radial_clearance=(45e-6, 60e-6), samples=20)
    >>> bool(study.quantile(0.05) < rotor.threshold().speed < study.quantile(1.0))
    True
    """
    bearing = _checked(rotor).bearing
    _check_size("samples", whole("samples", samples))
    if roundness_of not in ("journal", "bore"):
        raise ValueError(f'roundness_of must be "journal" or "bore", not {roundness_of!r}')
    if roundness is not None and np.ndim(roundness) == 0:
        roundness = (0.0, float(as_float_array("roundness", roundness)))
    low, high = np.transpose(
        [
            _limits("radial_clearance", radial_clearance, bearing.radial_clearance),
            _limits("viscosity", viscosity, bearing.viscosity),
            _limits("roundness", roundness, 0.0),
            (0.0, 0.0 if roundness is None else math.tau),
        ]
    )

    def job(clearance: float, viscosity: float, roundness: float, phase: float) -> _Job:
        changes: dict[str, Any] = {"radial_clearance": clearance, "viscosity": viscosity}
        if roundness:
            name = f"{roundness_of}_error"
            changes[name] = (*getattr(bearing, name), Lobes(lobe_order, roundness / 2, phase))
        return rotor, changes, None

    # The extremes are refused now, not by whichever draw first comes near them.
    for clearance, oil in (low[:2], high[:2]):
        _built(job(clearance, oil, high[2], 0.0))
    draws = np.random.default_rng(whole("seed", seed)).uniform(low, high, (samples, 4))
    thresholds = _thresholds([job(*draw) for draw in draws.tolist()], "auto", executor)
    del thresholds["stability_parameter"], thresholds["viscosity"]
    return ToleranceStudy(*read_only(draws).T, **thresholds)


def _checked(rotor: RigidRotor) -> RigidRotor:
    if not isinstance(rotor, RigidRotor):
        raise TypeError(f"rotor must be a RigidRotor, not {rotor!r}")
    return rotor


def _check_size(name: str, size: int) -> None:
    if not 0 < size <= _MAX_THRESHOLDS:
        raise ValueError(f"{name} must number from 1 to the limit of {_MAX_THRESHOLDS}, not {size}")


def _limits(name: str, limits: ArrayLike | None, nominal: float) -> tuple[float, float]:
    pair = as_float_array(name, (nominal, nominal) if limits is None else limits)
    if pair.shape != (2,) or not 0 <= pair[0] <= pair[1] < math.inf:
        raise ValueError(f"{name} must be (low, high) with 0 <= low <= high, not {limits!r}")
    return pair[0], pair[1]


def _thresholds(jobs: Sequence[_Job], method: str, executor: Executor | None) -> dict[str, Any]:
    """Return each figure of the jobs' thresholds as an array."""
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
    return {name: read_only(np.array([onset[name] for onset in onsets])) for name in onsets[0]}


def _solve(method: str, progress: Any, jobs: Sequence[_Job]) -> list[dict[str, Any]]:
    return core.thresholds([_built(job) for job in jobs], method, progress)


def _built(job: _Job) -> tuple[core.Rotor, float | None]:
    rotor, changes, eccentricity_ratio = job
    if changes:
        rotor = replace(rotor, bearing=replace(rotor.bearing, **changes))
    return rotor._core, eccentricity_ratio
