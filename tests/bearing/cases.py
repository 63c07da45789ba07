"""Bearings that the tests share."""

import numpy as np

from leastwise.bearing import Dam, Groove, JournalBearing, Oil, RigidRotor, TiltingPadBearing

CLEARANCE = 381e-6
MASS = 18.5
TWO_GROOVES = (Groove(0.0, np.radians(20)), Groove(np.pi, np.radians(20)))
CAVITATIONS = ("swift_stieber", "gumbel")
# Of a turbine's bearing.
LOAD, SPEED = 4903.3, 200 * np.pi


def sleeve(viscosity=0.0156, **options):
    options = {"regime": "laminar", "grooves": TWO_GROOVES, **options}
    return JournalBearing(0.075, 0.1, 75e-6, viscosity, **options)


def pads(viscosity=0.0156, **options):
    options = {"regime": "laminar", "pads": 5, "arc": np.radians(60), "preload": 0.4, **options}
    return TiltingPadBearing(0.075, 0.1, 75e-6, viscosity, **options)


MACHINES = {
    "sleeve": sleeve(),
    "lemon": sleeve(preload=0.5),
    "dam": sleeve(dams=[Dam(np.radians(125), 0.05625, 150e-6)]),
    "hot": sleeve(Oil(32, 45)),
    "pads": pads(),
    "hot pads": pads(Oil(32, 45), pivot_stiffness=1e9),
}


def article_bearing(viscosity=0.013, **options):
    """The bearing of the article from which the two time-domain criteria come."""
    options = {"regime": "laminar", **options}
    return JournalBearing(0.0762, 0.075692, CLEARANCE, viscosity, **options)


def article_rotor(viscosity=0.013, unbalance=0.0, **options):
    return RigidRotor(article_bearing(viscosity, **options), MASS, unbalance=unbalance)


def chart_bearing(aspect, **options):
    """A laminar bearing of this length over diameter."""
    return JournalBearing(0.1 * aspect, 0.1, 1e-4, 0.02, regime="laminar", **options)


def point_at(bearing, eccentricity_ratio, speed=100.0):
    """The load that an ungrooved bearing carries at this eccentricity, and its operating point."""
    position = (0.0, -eccentricity_ratio * bearing.radial_clearance)
    load = np.hypot(*bearing.film(position, speed).force)
    return load, bearing.operating_point(load, speed)


def matrix_error(matrix, expected):
    """The largest difference, over the largest expected entry."""
    return np.abs(matrix - np.asarray(expected)).max() / np.abs(expected).max()
