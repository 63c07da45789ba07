"""Rigid and flexible rotors in their bearings: orbits, modes and the onset of whirl."""

import math
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from numpy.typing import ArrayLike

from leastwise._core import FitError
from leastwise._core import bearing as core
from leastwise._types import FloatArray
from leastwise.bearing._bearing import DOWN, Bearing
from leastwise.bearing._progress import ticker
from leastwise.bearing._record import Record
from leastwise.bearing._stability import Modes, Threshold
from leastwise.bearing._units import si_number, stripped

Method: TypeAlias = Literal["auto", "linear", "log_decrement", "orbit_width", "floquet"]

_RUNS_IN_A_RUN_DOWN = 10


@dataclass(frozen=True, eq=False, repr=False)
class Orbit(Record):
    """The path of the journal's centre, from a rotor's `orbit`.

    Attributes
    ----------
    time : ndarray of shape (n,)
        In s, 64 samples to a revolution. An orbit that touches ends at that moment.
    position, velocity : ndarray of shape (n, 2)
        In m and m/s.
    disk_position : ndarray of shape (n, 2), or None
        Of a flexible rotor's disk, in m.
    speed : float
        In rad/s.
    rotor : RigidRotor or FlexibleRotor
    """

    time: FloatArray
    position: FloatArray
    velocity: FloatArray
    disk_position: FloatArray | None
    speed: float
    rotor: "Rotor"
    _end: tuple[float, list[float]]
    _shown = ("outcome", "speed", "position")

    @cached_property
    def outcome(self) -> Literal["decays", "whirls", "contact"]:
        """Where the motion is heading, even if the run is too short to show it.

        The motion is followed further when this is first read. An unbalanced or lobed rotor decays
        to its synchronous orbit. Contact is a film thinner than 0.5% of the clearance.
        """
        return self.rotor._core.outcome(self.speed, self._end)

    @property
    def radial_clearance(self) -> float:
        """The bearing's, in m."""
        return self.rotor.bearing.radial_clearance


@dataclass(frozen=True, repr=False)
class Rotor(Record):
    """What `RigidRotor` and `FlexibleRotor` share: their methods."""

    bearing: Bearing
    mass_per_bearing: float
    _: KW_ONLY
    unbalance: float = 0.0
    load: float | None = None
    load_angle: float = DOWN

    if TYPE_CHECKING:

        @property
        def _core(self) -> core.Rotor: ...

    def _build(self, critical_speed: float | None) -> None:
        if not isinstance(self.bearing, Bearing):
            kinds = "a JournalBearing or a TiltingPadBearing"
            raise TypeError(f"bearing must be {kinds}, not {self.bearing!r}")
        self._convert(mass_per_bearing="mass", unbalance="unbalance", load_angle="angle")
        if self.load is not None:
            self._convert(load="force")
        numbers = (self.mass_per_bearing, self.unbalance, self.load, self.load_angle)
        vars(self)["_core"] = core.Rotor(self.bearing._core, *numbers, critical_speed)

    @property
    def static_load(self) -> float:
        """The load on one bearing in N: `load`, or else the weight."""
        return self._core.load

    def orbit(
        self, speed: float, revolutions: float = 100, start: ArrayLike | None = None
    ) -> Orbit:
        """Integrate the nonlinear equations of motion, with the error under control.

        Parameters
        ----------
        speed : float
            In rad/s.
        revolutions : float, default 100
            At most 100,000.
        start : array-like of shape (2,), optional
            Where the journal is released from rest, in m. By default just beside its
            equilibrium. A flexible shaft starts with its static sag.

        Returns
        -------
        Orbit

        Raises
        ------
        leastwise.FitError
            If no `start` is given, and the film cannot carry the load.

        Examples
        --------
        >>> from leastwise.bearing import JournalBearing
        >>> rotor = RigidRotor(JournalBearing(0.03, 0.06, 50e-6, 0.015), mass_per_bearing=40.0)
        >>> rotor.orbit(800.0, revolutions=20).outcome, rotor.orbit(1500.0, revolutions=20).outcome
        ('decays', 'whirls')
        """
        speed = si_number("speed", speed, "speed")
        revolutions = si_number("revolutions", revolutions, "number")
        reports = revolutions / core.REVOLUTIONS_PER_REPORT
        unit = f"x{core.REVOLUTIONS_PER_REPORT:.0f} rev"
        progress = ticker(math.ceil(reports), unit) if 0 < reports < 1e9 else None
        path = self._core.orbit(speed, revolutions, stripped("start", start, "length"), progress)
        return Orbit(**path, speed=speed, rotor=self)

    def modes(self, speed: float) -> Modes:
        """Find the damped modes of small motions about the equilibrium.

        They do not depend on unbalance. Tilting pads move with each mode at its own frequency.

        Parameters
        ----------
        speed : float
            In rad/s.

        Returns
        -------
        Modes

        Examples
        --------
        >>> from leastwise.bearing import JournalBearing
        >>> rotor = FlexibleRotor(JournalBearing(0.03, 0.06, 50e-6, 0.015), 40.0, 300.0)
        >>> [bool(rotor.modes(speed).log_decrement[0] > 0) for speed in (400.0, 700.0)]
        [True, False]
        """
        speed = si_number("speed", speed, "speed")
        return Modes(**self._core.modes(speed), speed=speed)

    def threshold(self, method: Method = "auto") -> Threshold:
        """Find the lowest speed at which a small disturbance grows.

        Parameters
        ----------
        method : {"auto", "linear", "log_decrement", "orbit_width", "floquet"}, default "auto"
            ``"linear"`` uses the eight coefficients, and ``"floquet"`` the multipliers of the
            synchronous orbit. ``"auto"`` takes the first for a balanced rotor with a round
            journal, and the second for any other. The other two apply `log_decrement` or
            `orbit_width` to simulated runs, and suit any rotor.

        Returns
        -------
        Threshold

        Raises
        ------
        ValueError
            If the method does not apply to this rotor.
        leastwise.FitError
            If the journal touches the bore before it whirls.

        Examples
        --------
        >>> from leastwise.bearing import JournalBearing
        >>> rotor = RigidRotor(JournalBearing(0.03, 0.06, 50e-6, 0.015), mass_per_bearing=40.0)
        >>> round(rotor.threshold("orbit_width").speed / rotor.threshold("linear").speed, 2)
        1.0
        """
        chosen = self._core.method(str(method))
        [onset] = core.thresholds([(self._core, None)], chosen, None)
        if isinstance(onset, str):
            raise FitError(onset)
        return _threshold(onset, chosen, self.unbalance)

    def least_threshold(self) -> Threshold:
        """Find the lowest threshold with any unbalance from none up to the rotor's own.

        A large unbalance can hold whirl off, so that a better balanced rotor whirls sooner.

        Returns
        -------
        Threshold

        Examples
        --------
        >>> from leastwise.bearing import JournalBearing
        >>> bearing = JournalBearing(0.03, 0.06, 50e-6, 0.015, cavitation="gumbel", grid=(72, 9))
        >>> rotor = RigidRotor(bearing, 40.0, unbalance=8e-4)
        >>> rotor.least_threshold().speed < rotor.threshold().speed
        True
        """
        onset, share = self._core.least_threshold()
        unbalance = share * self.unbalance
        return _threshold(onset, replace(self, unbalance=unbalance)._core.method("auto"), unbalance)

    def run_down_speed(self) -> float:
        """Find the speed at which an established whirl dies out, to 0.2%.

        Returns
        -------
        float
            In rad/s. It is the threshold itself unless a large whirl persists below that.

        Examples
        --------
        >>> from leastwise.bearing import JournalBearing
        >>> bearing = JournalBearing(0.0762, 0.075692, 381e-6, 0.06, cavitation="gumbel")
        >>> rotor = RigidRotor(bearing, mass_per_bearing=18.5)
        >>> rotor.run_down_speed() < rotor.threshold().speed
        True
        """
        return self._core.run_down_speed(ticker(_RUNS_IN_A_RUN_DOWN, "run"))


@dataclass(frozen=True, repr=False)
class RigidRotor(Rotor):
    """A rigid, symmetric rotor in like bearings.

    Parameters
    ----------
    bearing : JournalBearing or TiltingPadBearing
    mass_per_bearing : float
        In kg.
    unbalance : float, default 0
        Per bearing, in kg m. It points along +x at time zero.
    load : float, optional
        Per bearing, in N. By default the weight.
    load_angle : float, default -pi/2
        The load's direction, in radians from +x.

    Examples
    --------
    >>> from leastwise.bearing import JournalBearing
    >>> bearing = JournalBearing(0.0762, 0.075692, 381e-6, 0.013, regime="laminar")
    >>> rotor = RigidRotor(bearing, mass_per_bearing=18.5)
    >>> round(rotor.threshold().rpm, -1)
    3850.0
    """

    _shown = ("bearing", "mass_per_bearing", "unbalance", "load")

    def __post_init__(self) -> None:
        self._build(None)


@dataclass(frozen=True, repr=False)
class FlexibleRotor(Rotor):
    """Jeffcott's rotor: a disk in the middle of a flexible shaft without mass, in like bearings.

    Parameters
    ----------
    bearing : JournalBearing or TiltingPadBearing
    mass_per_bearing : float
        In kg.
    critical_speed : float
        The shaft's first, on rigid supports, in rad/s. One measured on the machine includes the
        films, and is lower.
    unbalance, load, load_angle : float, optional
        As in `RigidRotor`. They act on the disk.

    Examples
    --------
    >>> from leastwise.bearing import JournalBearing
    >>> bearing = JournalBearing(0.03, 0.06, 50e-6, 0.015)
    >>> onset = FlexibleRotor(bearing, 40.0, critical_speed=300.0).threshold()
    >>> onset.speed < 600.0 < RigidRotor(bearing, 40.0).threshold().speed
    True
    """

    critical_speed: float
    _shown = ("bearing", "mass_per_bearing", "critical_speed", "unbalance", "load")

    def __post_init__(self) -> None:
        self._convert(critical_speed="speed")
        self._build(self.critical_speed)


def _threshold(onset: dict[str, Any], method: str, unbalance: float) -> Threshold:
    del onset["viscosity"]
    return Threshold(**onset, method=method, unbalance=unbalance)
