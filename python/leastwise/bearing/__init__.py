"""Journal bearings: the oil film, orbits, and the speed at which oil whirl or whip starts.

Units are SI, speeds are in rad/s and angles in radians; Pint quantities are converted. x points
right and y up, and the journal spins from +x towards +y, as in ROSS.
"""

from leastwise.bearing._bearing import Bearing, JournalBearing, TiltingPadBearing
from leastwise.bearing._case import Case
from leastwise.bearing._criteria import OrbitWidth, log_decrement, orbit_width
from leastwise.bearing._film import Film, OperatingPoint
from leastwise.bearing._oil import Oil, oil_viscosity
from leastwise.bearing._parts import Dam, Groove, Lobes
from leastwise.bearing._ross import to_ross
from leastwise.bearing._rotor import FlexibleRotor, Orbit, RigidRotor, Rotor
from leastwise.bearing._stability import Modes, Threshold
from leastwise.bearing._studies import (
    StabilityCurve,
    ToleranceStudy,
    stability_curve,
    tolerance_study,
)

__all__ = [
    "Bearing",
    "Case",
    "Dam",
    "Film",
    "FlexibleRotor",
    "Groove",
    "JournalBearing",
    "Lobes",
    "Modes",
    "Oil",
    "OperatingPoint",
    "Orbit",
    "OrbitWidth",
    "RigidRotor",
    "Rotor",
    "StabilityCurve",
    "Threshold",
    "TiltingPadBearing",
    "ToleranceStudy",
    "log_decrement",
    "oil_viscosity",
    "orbit_width",
    "stability_curve",
    "to_ross",
    "tolerance_study",
]
