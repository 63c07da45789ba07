"""What a bearing tells of its film: the pressure field and the operating point."""

from dataclasses import dataclass
from typing import Any

from leastwise._types import FloatArray
from leastwise.bearing._record import Record


@dataclass(frozen=True, eq=False, repr=False)
class Film(Record):
    """The oil film at one instant, from a bearing's `film`.

    Attributes
    ----------
    theta : ndarray of shape (around,)
        The nodes' angles from +x, ascending in [0, 2 pi).
    z : ndarray of shape (along,)
        Their distances from the mid-plane, in m.
    pressure : ndarray of shape (around, along)
        Above ambient, in Pa.
    thickness : ndarray of shape (around,)
        In m, beside any pocket.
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
    """A bearing under a steady load, from a bearing's `operating_point`.

    Where that was given an array, every attribute has its shape in front.

    Attributes
    ----------
    position : ndarray of shape (2,)
        Of the journal's centre, in m.
    eccentricity_ratio : float
        Its distance from the bore's centre, over the radial clearance. In a shaped bore it may
        exceed one.
    attitude : float
        From the load to the line of centres, in radians in the direction of spin.
    sommerfeld : float
        ``viscosity N L D (R/c)**2 / load``, with N in revolutions a second, and the
        viscosity at `temperature`.
    min_film : float
        In m.
    max_pressure : float
        In Pa.
    friction_power : float
        In W. A ruptured film shears as a full one does, and a groove not at all.
    side_flow : float
        Through both ends, in m^3/s.
    oil_flow : float
        What the lands draw from the supply, in m^3/s.
    temperature, max_temperature : float
        The film's mean and its peak, in degrees Celsius. They are NaN unless the bearing has an
        `Oil`.
    reynolds : float
        ``density * speed * R * c / viscosity``. Turbulence starts near 500.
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
    oil_flow: Any
    temperature: Any
    max_temperature: Any
    reynolds: Any
    stiffness: FloatArray
    damping: FloatArray
    _shown = ("eccentricity_ratio", "attitude", "min_film")
