"""Journal bearings: the oil film, orbits, and the speed at which oil whirl starts.

Units are SI, speeds are in rad/s and angles in radians. x points right and y up, the load acts
along -y, and the journal spins from +x towards +y, as in ROSS.
"""

from leastwise.bearing._bearing import Film, Groove, JournalBearing, Lobes, OperatingPoint
from leastwise.bearing._case import Case
from leastwise.bearing._criteria import OrbitWidth, log_decrement, orbit_width
from leastwise.bearing._oil import oil_viscosity
from leastwise.bearing._ross import to_ross
from leastwise.bearing._rotor import Orbit, RigidRotor, Threshold
from leastwise.bearing._studies import (
    StabilityCurve,
    ToleranceStudy,
    stability_curve,
    tolerance_study,
)

__all__ = [
    "Case",
    "Film",
    "Groove",
    "JournalBearing",
    "Lobes",
    "OperatingPoint",
    "Orbit",
    "OrbitWidth",
    "RigidRotor",
    "StabilityCurve",
    "Threshold",
    "ToleranceStudy",
    "log_decrement",
    "oil_viscosity",
    "orbit_width",
    "stability_curve",
    "to_ross",
    "tolerance_study",
]
