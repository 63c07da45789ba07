"""A plain journal bearing, its film and its operating point."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from leastwise._core import as_float_array
from leastwise._core import bearing as core
from leastwise._scalars import real, whole
from leastwise._types import FloatArray
from leastwise.bearing._progress import ticker
from leastwise.bearing._record import Record

DENSITY = 870.0
"""Of a mineral oil, in kg/m^3."""


@dataclass(frozen=True, repr=False)
class Groove(Record):
    """An axial oil groove at ambient pressure, as long as the bearing.

    Parameters
    ----------
    angle : float
        Of its middle, in radians from +x.
    arc : float
        Its width in radians.

    Examples
    --------
    >>> from math import pi, radians
    >>> Groove(pi, radians(20))
    Groove(angle=3.1416, arc=0.34907)
    """

    angle: float
    arc: float
    _shown = ("angle", "arc")

    def __post_init__(self) -> None:
        vars(self).update(angle=real("angle", self.angle), arc=real("arc", self.arc))


@dataclass(frozen=True, repr=False)
class Lobes(Record):
    """A form error that adds ``amplitude * cos(order * angle + phase)`` to a radius.

    Parameters
    ----------
    order : int
        The number of lobes, from 2 (oval) to 64.
    amplitude : float
        In metres: half the roundness.
    phase : float, default 0
        In radians.

    Examples
    --------
    A lemon bore, 20 um wider than the circle at its sides and as much tighter at top and bottom:

    >>> Lobes(2, 20e-6)
    Lobes(order=2, amplitude=2e-05, phase=0)
    """

    order: int
    amplitude: float
    phase: float = 0.0
    _shown = ("order", "amplitude", "phase")

    def __post_init__(self) -> None:
        vars(self).update(
            order=whole("order", self.order),
            amplitude=real("amplitude", self.amplitude),
            phase=real("phase", self.phase),
        )


@dataclass(frozen=True, eq=False, repr=False)
class Film(Record):
    """The oil film at one instant, from `JournalBearing.film`.

    Attributes
    ----------
    theta : ndarray of shape (around,)
        The nodes' angles from +x, ascending in [0, 2 pi).
    z : ndarray of shape (along,)
        Their distances from the mid-plane, in m.
    pressure : ndarray of shape (around, along)
        Above ambient, in Pa.
    thickness : ndarray of shape (around,)
        In m.
    force : ndarray of shape (2,)
        On the journal, in N.
    """

    theta: FloatArray
    z: FloatArray
    pressure: FloatArray
    thickness: FloatArray
    force: FloatArray
    _shown = ("force", "pressure")


@dataclass(frozen=True, eq=False, repr=False)
class OperatingPoint(Record):
    """A bearing under a steady load, from `JournalBearing.operating_point`.

    Where that was given an array, every attribute has its shape in front.

    Attributes
    ----------
    position : ndarray of shape (2,)
        Of the journal's centre, in m.
    eccentricity_ratio : float
        Its distance from the bore's centre, over the radial clearance.
    attitude : float
        From the load to the line of centres, in radians in the direction of spin.
    sommerfeld : float
        ``viscosity N L D (R/c)**2 / load``, with N in revolutions a second.
    min_film : float
        In m.
    max_pressure : float
        In Pa.
    friction_power : float
        In W. A ruptured film shears as a full one does, and a groove not at all.
    side_flow : float
        Through both ends, in m^3/s.
    stiffness, damping : ndarray of shape (2, 2)
        K in N/m and C in N s/m, as ``[[xx, xy], [yx, yy]]``: the force changes by ``-K dx - C dv``.
    """

    position: FloatArray
    eccentricity_ratio: Any
    attitude: Any
    sommerfeld: Any
    min_film: Any
    max_pressure: Any
    friction_power: Any
    side_flow: Any
    stiffness: FloatArray
    damping: FloatArray
    _shown = ("eccentricity_ratio", "attitude", "min_film")


@dataclass(frozen=True, repr=False)
class JournalBearing(Record):
    """A plain journal bearing with an isothermal, incompressible film.

    Parameters
    ----------
    length, diameter, radial_clearance : float
        In m. The diameter is at most 5 m, and the length from 0.001 to 10 diameters.
    viscosity : float
        Dynamic, in Pa s, at the film's temperature. See `oil_viscosity`.
    density : float, default 870
        In kg/m^3. It matters only for turbulence.
    grooves : sequence of Groove, or "widest_gap", default ()
        ``"widest_gap"`` holds the pressure at zero opposite the journal's displacement, as the
        textbook charts do.
    bore_error, journal_error : sequence of Lobes, default ()
        Those of the journal turn with it. Their amplitudes sum to at most 0.9 clearances.
    cavitation : {"swift_stieber", "gumbel"}, default "swift_stieber"
        Whether the film ruptures smoothly, or its negative pressure is just discarded.
    regime : {"auto", "laminar"}, default "auto"
        With ``"auto"`` the film turns turbulent where its Reynolds number passes 500 to 1000.
    grid : (int, int), optional
        Nodes around (24 to 4096) and along (odd, 5 to 129). By default 144 by 17, and finer for
        Gümbel's film, for many lobes or grooves and for long bearings.

    Examples
    --------
    >>> bearing = JournalBearing(
    ...     length=0.0762, diameter=0.075692, radial_clearance=381e-6, viscosity=0.013
    ... )
    >>> round(bearing.operating_point(load=181.0, speed=300.0).eccentricity_ratio, 2)
    0.47
    """

    length: float
    diameter: float
    radial_clearance: float
    viscosity: float
    _: KW_ONLY
    density: float = DENSITY
    grooves: Sequence[Groove] | Literal["widest_gap"] = ()
    bore_error: Sequence[Lobes] = ()
    journal_error: Sequence[Lobes] = ()
    cavitation: Literal["swift_stieber", "gumbel"] = "swift_stieber"
    regime: Literal["auto", "laminar"] = "auto"
    grid: tuple[int, int] | None = None
    _shown = ("length", "diameter", "radial_clearance", "viscosity")

    if TYPE_CHECKING:

        @property
        def _core(self) -> core.Bearing: ...

    def __post_init__(self) -> None:
        state = vars(self)
        for name in (*self._shown, "density"):
            state[name] = real(name, state[name])
        for name in ("bore_error", "journal_error"):
            state[name] = _tuple_of(Lobes, name, state[name])
        grooves = None
        if not isinstance(self.grooves, str):
            state["grooves"] = _tuple_of(Groove, "grooves", self.grooves)
            grooves = [(groove.angle, groove.arc) for groove in state["grooves"]]
        elif self.grooves != "widest_gap":
            raise ValueError(f'grooves must hold Groove or be "widest_gap", not {self.grooves!r}')
        if self.grid is not None:
            if np.shape(self.grid) != (2,):
                raise ValueError(f"grid must be a pair (around, along), not {self.grid!r}")
            state["grid"] = tuple(whole("grid", nodes) for nodes in self.grid)
        state["_core"] = core.Bearing(
            (self.length, self.diameter, self.radial_clearance),
            (self.viscosity, self.density),
            grooves,
            [
                [(lobes.order, lobes.amplitude, lobes.phase) for lobes in error]
                for error in (self.bore_error, self.journal_error)
            ],
            str(self.cavitation),
            str(self.regime),
            self.grid,
        )

    def film(
        self,
        position: ArrayLike,
        speed: float,
        velocity: ArrayLike = (0.0, 0.0),
        *,
        journal_angle: float = 0.0,
    ) -> Film:
        """Solve the Reynolds equation for one state of the journal.

        Parameters
        ----------
        position : array-like of shape (2,)
            Of the journal's centre, in m.
        speed : float
            In rad/s.
        velocity : array-like of shape (2,), default (0, 0)
            Of the journal's centre, in m/s.
        journal_angle : float, default 0
            How far the journal's lobes have turned, in radians.

        Returns
        -------
        Film

        Examples
        --------
        >>> bearing = JournalBearing(0.03, 0.06, 50e-6, 0.015)
        >>> film = bearing.film((20e-6, -20e-6), speed=300.0)
        >>> film.pressure.shape
        (144, 17)
        """
        speed, angle = real("speed", speed), real("journal_angle", journal_angle)
        return Film(**self._core.film(position, speed, velocity, angle))

    def operating_point(self, load: ArrayLike, speed: ArrayLike) -> OperatingPoint:
        """Find where the film carries a steady load, and its eight coefficients there.

        With journal lobes the result is the mean over a revolution, but for the extremes
        `min_film` and `max_pressure`.

        Parameters
        ----------
        load : float or array-like
            In N, along -y.
        speed : float or array-like
            In rad/s. It is broadcast against `load`, to at most a million points.

        Returns
        -------
        OperatingPoint

        Raises
        ------
        leastwise.FitError
            If the film would be thinner than 0.5% of the clearance.

        Examples
        --------
        >>> bearing = JournalBearing(0.03, 0.06, 50e-6, 0.015)
        >>> bearing.operating_point(load=400.0, speed=[100.0, 200.0, 300.0]).stiffness.shape
        (3, 2, 2)
        """
        loads, speeds = as_float_array("load", load), as_float_array("speed", speed)
        try:
            loads, speeds = np.broadcast_arrays(loads, speeds)
        except ValueError:
            shapes = f"{loads.shape} and {speeds.shape}"
            raise ValueError(f"load and speed must have matching shapes, not {shapes}") from None
        if not 0 < (count := speeds.size) <= _MAX_POINTS:
            raise ValueError(f"load and speed must give 1 to {_MAX_POINTS} points, not {count}")
        return OperatingPoint(**self._core.operating_points(loads, speeds, ticker(count, "point")))


_MAX_POINTS = 1_000_000
_Part = TypeVar("_Part", Groove, Lobes)


def _tuple_of(kind: type[_Part], name: str, parts: object) -> tuple[_Part, ...]:
    found = tuple(parts) if isinstance(parts, Iterable) else (parts,)
    if not all(isinstance(part, kind) for part in found):
        raise TypeError(f"{name} must hold {kind.__name__} objects, not {parts!r}")
    return found
