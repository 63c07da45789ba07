"""Bearings with fixed lands, and with tilting pads."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from operator import attrgetter
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike

from leastwise._core import bearing as core
from leastwise._scalars import whole
from leastwise._types import FloatArray
from leastwise.bearing._film import Film, OperatingPoint
from leastwise.bearing._oil import DENSITY, Oil
from leastwise.bearing._parts import Dam, Groove, Lobes
from leastwise.bearing._progress import ticker
from leastwise.bearing._record import Record
from leastwise.bearing._units import si_array, si_number, stripped

DOWN = -math.pi / 2
"""The angle of a weight."""

_MAX_POINTS = 1_000_000


@dataclass(frozen=True, repr=False)
class Bearing(Record):
    """What `JournalBearing` and `TiltingPadBearing` share: their methods."""

    length: float
    diameter: float
    radial_clearance: float
    viscosity: float | Oil
    _: KW_ONLY
    density: float = DENSITY
    preload: float = 0.0
    offset: float = 0.5
    bore_error: Sequence[Lobes] = ()
    journal_error: Sequence[Lobes] = ()
    cavitation: Literal["swift_stieber", "gumbel"] = "swift_stieber"
    regime: Literal["auto", "laminar"] = "auto"
    grid: tuple[int, int] | None = None
    _shown: ClassVar[tuple[str, ...]] = ("length", "diameter", "radial_clearance", "viscosity")

    if TYPE_CHECKING:

        @property
        def _core(self) -> core.Bearing: ...

    def _build(self, **lands: Any) -> None:
        """Check the shared fields, and give them to the core with what describes the lands."""
        lengths = dict.fromkeys(("length", "diameter", "radial_clearance"), "length")
        self._convert(**lengths, density="density", preload="number", offset="number")
        if isinstance(self.viscosity, Oil):
            oil = self.viscosity._core
            lands |= {"oil": oil, "viscosity": oil.viscosity(self.density)}
        else:
            self._convert(viscosity="viscosity")
            lands["oil"] = None
        for name in ("bore_error", "journal_error"):
            lands[name] = self._parts(name, Lobes)
        if self.grid is not None:
            if np.shape(self.grid) != (2,):
                raise ValueError(f"grid must be a pair (around, along), not {self.grid!r}")
            vars(self)["grid"] = tuple(whole("grid", nodes) for nodes in self.grid)
        lands |= {"cavitation": str(self.cavitation), "regime": str(self.regime)}
        vars(self)["_core"] = core.Bearing(vars(self) | lands)

    def _parts(self, name: str, kind: type[Record]) -> list[tuple[Any, ...]]:
        """Make a tuple of a field that lists parts, and return the numbers of each."""
        given = getattr(self, name)
        vars(self)[name] = parts = tuple(given) if isinstance(given, Iterable) else (given,)
        if not all(isinstance(part, kind) for part in parts):
            raise TypeError(f"{name} must hold {kind.__name__} objects, not {given!r}")
        return [*map(attrgetter(*kind._shown), parts)]

    def film(
        self,
        position: ArrayLike,
        speed: float,
        velocity: ArrayLike = (0.0, 0.0),
        *,
        journal_angle: float = 0.0,
    ) -> Film:
        """Solve the Reynolds equation for one state of the journal.

        The temperature and the pads are those that settle around a journal held at `position`.

        Parameters
        ----------
        position : array-like of shape (2,)
            Of the journal's centre, in m.
        speed : float
            In rad/s.
        velocity : array-like of shape (2,), default (0, 0)
            Of the journal's centre, in m/s. With tilting pads it must be zero.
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
        return Film(
            **self._core.film(
                stripped("position", position, "length"),
                si_number("speed", speed, "speed"),
                stripped("velocity", velocity, "velocity"),
                si_number("journal_angle", journal_angle, "angle"),
            )
        )

    def operating_point(
        self,
        load: ArrayLike,
        speed: ArrayLike,
        load_angle: float = DOWN,
        *,
        whirl_ratio: float = 1.0,
    ) -> OperatingPoint:
        """Find where the film carries a steady load, and its eight coefficients there.

        With journal lobes the result is the mean over a revolution, but for the extremes
        `min_film` and `max_pressure`.

        Parameters
        ----------
        load : float or array-like
            In N.
        speed : float or array-like
            In rad/s. It is broadcast against `load`, to at most a million points.
        load_angle : float, default -pi/2
            The load's direction, in radians from +x.
        whirl_ratio : float, default 1
            The frequency, over the speed, at which the coefficients of tilting pads hold. Those
            of a fixed bore hold at any.

        Returns
        -------
        OperatingPoint

        Raises
        ------
        leastwise.FitError
            If the film would be thinner than 0.5% of the clearance, or hotter than 150 degC.

        Examples
        --------
        >>> bearing = JournalBearing(0.03, 0.06, 50e-6, 0.015)
        >>> bearing.operating_point(load=400.0, speed=[100.0, 200.0, 300.0]).stiffness.shape
        (3, 2, 2)
        """
        loads, speeds = si_array("load", load, "force"), si_array("speed", speed, "speed")
        try:
            loads, speeds = np.broadcast_arrays(loads, speeds)
        except ValueError:
            shapes = f"{loads.shape} and {speeds.shape}"
            raise ValueError(f"load and speed must have matching shapes, not {shapes}") from None
        if not 0 < (count := speeds.size) <= _MAX_POINTS:
            raise ValueError(f"load and speed must give 1 to {_MAX_POINTS} points, not {count}")
        angle = si_number("load_angle", load_angle, "angle")
        ratio, progress = si_number("whirl_ratio", whirl_ratio, "number"), ticker(count, "point")
        return OperatingPoint(**self._core.operating_points(loads, speeds, angle, ratio, progress))

    def clearance_outline(self) -> FloatArray:
        """Return the curve within which the journal's centre can move.

        Returns
        -------
        ndarray of shape (361, 2)
            In m, at each whole degree from +x.

        Examples
        --------
        >>> bearing = TiltingPadBearing(0.05, 0.1, 75e-6, 0.015, pads=4, arc=1.3)
        >>> round(float(bearing.clearance_outline()[0, 0] / 75e-6), 2)
        1.41
        """
        return self._core.clearance_outline()


@dataclass(frozen=True, repr=False)
class JournalBearing(Bearing):
    """A journal bearing with a fixed bore, whose lands lie between its grooves.

    Parameters
    ----------
    length, diameter, radial_clearance : float
        In m. The diameter is at most 5 m, and the length from 0.001 to 10 diameters. The
        clearance is the assembled one: that of the largest circle that fits the bore.
    viscosity : float or Oil
        Dynamic, in Pa s, throughout the film: see `oil_viscosity`. With an `Oil` the film's
        temperature is found from the supply's.
    density : float, default 870
        In kg/m^3. It matters for turbulence and heat.
    grooves : sequence of Groove, or "widest_gap", default ()
        ``"widest_gap"`` holds the pressure at zero opposite the journal's displacement, as the
        textbook charts do. An `Oil`, `preload` and `dams` need grooves at fixed angles.
    preload : float, default 0
        One less the assembled clearance over the lands' machined one; at most 0.9. Two preloaded
        lands make a lemon bore, and three or four a lobed one.
    offset : float, default 0.5
        The share of each land's arc from its leading edge to its tightest place. Two lands with
        an offset of 1 are offset halves.
    dams : sequence of Dam, default ()
        At most one on each land.
    bore_error, journal_error : sequence of Lobes, default ()
        Those of the journal turn with it. Their amplitudes sum to at most 0.9 clearances.
    cavitation : {"swift_stieber", "gumbel"}, default "swift_stieber"
        Whether the film ruptures smoothly, or its negative pressure is just discarded.
    regime : {"auto", "laminar"}, default "auto"
        With ``"auto"`` the film turns turbulent where its Reynolds number passes 500 to 1000.
    grid : (int, int), optional
        Nodes around (24 to 4096) and along (odd, 5 to 129). By default 144 by 17, and finer for
        Gümbel's film, for many lobes or grooves, for long bearings, and for a film that is thinner
        than 3% of the clearance.

    Examples
    --------
    >>> bearing = JournalBearing(
    ...     length=0.0762, diameter=0.075692, radial_clearance=381e-6, viscosity=0.013
    ... )
    >>> round(bearing.operating_point(load=181.0, speed=300.0).eccentricity_ratio, 2)
    0.47
    """

    _: KW_ONLY
    grooves: Sequence[Groove] | Literal["widest_gap"] = ()
    dams: Sequence[Dam] = ()

    def __post_init__(self) -> None:
        if isinstance(self.grooves, str) and self.grooves != "widest_gap":
            raise ValueError(f'grooves must hold Groove or be "widest_gap", not {self.grooves!r}')
        grooves = None if isinstance(self.grooves, str) else self._parts("grooves", Groove)
        self._build(grooves=grooves, dams=self._parts("dams", Dam), pads=None)


@dataclass(frozen=True, repr=False)
class TiltingPadBearing(Bearing):
    """A bearing of like pads, evenly spaced, without mass, each free to tilt about its pivot.

    Parameters
    ----------
    length, diameter, radial_clearance : float
        In m. The clearance is the assembled one, at the pivots.
    viscosity : float or Oil
        As in `JournalBearing`.
    pads : int
        From 3 to 12.
    arc : float
        Of each pad, in radians.
    preload : float, default 0
        One less the assembled clearance over the pads' machined one; at most 0.9.
    offset : float, default 0.5
        The share of the arc from the leading edge to the pivot, from 0.4 to 0.75.
    load : {"between", "on"}, default "between"
        Whether the bottom of the bearing lies between two pivots, or on one.
    pivot_stiffness : float, optional
        In N/m. By default the pivots are rigid.
    density, bore_error, journal_error, cavitation, regime, grid
        As in `JournalBearing`.

    Examples
    --------
    >>> from math import radians
    >>> bearing = TiltingPadBearing(0.05, 0.1, 75e-6, 0.015, pads=5, arc=radians(60), preload=0.4)
    >>> (kxx, kxy), _ = bearing.operating_point(load=3000.0, speed=300.0).stiffness
    >>> bool(abs(kxy) < 1e-4 * kxx)
    True
    """

    _: KW_ONLY
    pads: int
    arc: float
    load: Literal["between", "on"] = "between"
    pivot_stiffness: float | None = None
    _shown = (*Bearing._shown, "pads", "arc")

    def __post_init__(self) -> None:
        self._convert(arc="angle")
        if self.pivot_stiffness is not None:
            self._convert(pivot_stiffness="stiffness")
        pads = (whole("pads", self.pads), self.arc, str(self.load), self.pivot_stiffness)
        self._build(grooves=None, dams=[], pads=pads)
