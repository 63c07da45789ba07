"""A rigid rotor in its bearings: orbits and the onset of whirl."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias

from numpy.typing import ArrayLike

from leastwise._core import bearing as core
from leastwise._scalars import real
from leastwise._types import FloatArray
from leastwise.bearing._bearing import JournalBearing
from leastwise.bearing._progress import ticker
from leastwise.bearing._record import Record

Method: TypeAlias = Literal["auto", "linear", "log_decrement", "orbit_width", "floquet"]

RPM = 30 / math.pi
"""Revolutions a minute in one rad/s."""

_RUNS_IN_A_RUN_DOWN = 10


@dataclass(frozen=True, eq=False, repr=False)
class Orbit(Record):
    """The path of the journal's centre, from `RigidRotor.orbit`.

    Attributes
    ----------
    time : ndarray of shape (n,)
        In s, 64 samples to a revolution. An orbit that touches ends at that moment.
    position, velocity : ndarray of shape (n, 2)
        In m and m/s.
    outcome : {"decays", "whirls", "contact"}
        Where the motion is heading, even if the run is too short to show it. An unbalanced or
        lobed rotor decays to its synchronous orbit. Contact is a film thinner than 0.5% of the
        clearance.
    speed : float
        In rad/s.
    radial_clearance : float
        In m.
    """

    time: FloatArray
    position: FloatArray
    velocity: FloatArray
    outcome: Literal["decays", "whirls", "contact"]
    speed: float
    radial_clearance: float
    _shown = ("outcome", "speed", "position")


@dataclass(frozen=True, repr=False)
class Threshold(Record):
    """The onset of whirl, from `RigidRotor.threshold`.

    Attributes
    ----------
    speed : float
        In rad/s. For a rotor that is always stable it is infinite, and the ratios are NaN.
    eccentricity_ratio : float
        Of the operating point at that speed.
    whirl_ratio : float
        The whirl's frequency over the speed.
    stability_parameter : float
        ``Op = load / (mass_per_bearing * radial_clearance * speed**2)``.
    method : str
        The method that was used.
    """

    speed: float
    eccentricity_ratio: float
    whirl_ratio: float
    stability_parameter: float
    method: str
    _shown = ("rpm", "eccentricity_ratio", "whirl_ratio", "method")

    @property
    def rpm(self) -> float:
        """The speed in revolutions a minute."""
        return self.speed * RPM


@dataclass(frozen=True, repr=False)
class RigidRotor(Record):
    """A rigid, symmetric rotor in like bearings.

    Parameters
    ----------
    bearing : JournalBearing
    mass_per_bearing : float
        In kg.
    unbalance : float, default 0
        Per bearing, in kg m. It points along +x at time zero.
    load : float, optional
        Per bearing, in N along -y. By default the weight.

    Examples
    --------
    >>> bearing = JournalBearing(0.0762, 0.075692, 381e-6, 0.013, regime="laminar")
    >>> rotor = RigidRotor(bearing, mass_per_bearing=18.5)
    >>> round(rotor.threshold().rpm, -1)
    3850.0
    """

    bearing: JournalBearing
    mass_per_bearing: float
    _: KW_ONLY
    unbalance: float = 0.0
    load: float | None = None
    _shown = ("bearing", "mass_per_bearing", "unbalance", "load")

    if TYPE_CHECKING:

        @property
        def _core(self) -> core.Rotor: ...

    def __post_init__(self) -> None:
        if not isinstance(self.bearing, JournalBearing):
            raise TypeError(f"bearing must be a JournalBearing, not {self.bearing!r}")
        state = vars(self)
        for name in ("mass_per_bearing", "unbalance", *(() if self.load is None else ["load"])):
            state[name] = real(name, state[name])
        state["_core"] = core.Rotor(
            self.bearing._core, self.mass_per_bearing, self.unbalance, self.load
        )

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
            Where the journal is released from rest, in m. By default just above its equilibrium.

        Returns
        -------
        Orbit

        Raises
        ------
        leastwise.FitError
            If no `start` is given, and the film cannot carry the load.

        Examples
        --------
        >>> rotor = RigidRotor(JournalBearing(0.03, 0.06, 50e-6, 0.015), mass_per_bearing=40.0)
        >>> rotor.orbit(800.0, revolutions=20).outcome, rotor.orbit(1500.0, revolutions=20).outcome
        ('decays', 'whirls')
        """
        speed, revolutions = real("speed", speed), real("revolutions", revolutions)
        reports = revolutions / core.REVOLUTIONS_PER_REPORT
        unit = f"x{core.REVOLUTIONS_PER_REPORT:.0f} rev"
        progress = ticker(math.ceil(reports), unit) if 0 < reports < 1e9 else None
        path = self._core.orbit(speed, revolutions, start, progress)
        return Orbit(**path, speed=speed, radial_clearance=self.bearing.radial_clearance)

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
        >>> rotor = RigidRotor(JournalBearing(0.03, 0.06, 50e-6, 0.015), mass_per_bearing=40.0)
        >>> round(rotor.threshold("orbit_width").speed / rotor.threshold("linear").speed, 2)
        1.0
        """
        chosen = self._core.method(str(method))
        [onset] = core.thresholds([(self._core, None)], chosen, None)
        del onset["viscosity"]
        return Threshold(**onset, method=chosen)

    def run_down_speed(self) -> float:
        """Find the speed at which an established whirl dies out, to 0.2%.

        Returns
        -------
        float
            In rad/s. It is the threshold itself unless a large whirl persists below that.

        Examples
        --------
        >>> bearing = JournalBearing(0.0762, 0.075692, 381e-6, 0.06, cavitation="gumbel")
        >>> rotor = RigidRotor(bearing, mass_per_bearing=18.5)
        >>> rotor.run_down_speed() < rotor.threshold().speed
        True
        """
        return self._core.run_down_speed(ticker(_RUNS_IN_A_RUN_DOWN, "run"))
