"""The cases of each release still open whole."""

from pathlib import Path

import numpy as np
import pytest

from leastwise.bearing import Case, Groove, Lobes

RELEASED = Path(__file__).parent / "released"


def test_the_case_of_the_first_release_opens_whole():
    case = Case.load(RELEASED / "0.1.0.toml")
    rotor, bearing = case.rotor, case.rotor.bearing
    sizes = (bearing.length, bearing.diameter, bearing.radial_clearance)
    assert sizes == pytest.approx((0.0381, 0.075, 63.5e-6))
    assert (bearing.viscosity, bearing.density) == pytest.approx((46e-6 * 860, 860))
    assert bearing.grooves == (Groove(np.radians(90), np.radians(30)),)
    assert bearing.bore_error == (Lobes(2, 10 * 1e-6),)
    assert bearing.journal_error == (Lobes(3, 1e-6, np.radians(45)),)
    assert (bearing.cavitation, bearing.regime, bearing.grid) == ("gumbel", "laminar", (96, 13))
    numbers = (rotor.mass_per_bearing, rotor.unbalance, rotor.load, case.speed)
    assert numbers == pytest.approx((120, 3e-4, 1500, 100 * np.pi))
    assert case.study == {
        "radial_clearance": pytest.approx((60e-6, 70e-6)),
        "viscosity": pytest.approx((0.03, 0.045)),
        "roundness": pytest.approx((0, 4e-6)),
        "roundness_of": "bore",
        "lobe_order": 5,
        "samples": 4,
        "seed": 7,
    }


def test_the_cases_of_the_second_release_open_whole():
    case = Case.load(RELEASED / "0.2.0.toml")
    rotor, bearing = case.rotor, case.rotor.bearing
    oil, (dam,) = bearing.viscosity, bearing.dams
    assert (oil.grade, oil.supply_celsius) == pytest.approx((32, 45))
    assert (oil.specific_heat, oil.carry_over) == pytest.approx((2000, 0.7))
    assert (bearing.preload, bearing.offset) == (0.3, 0.6)
    assert (dam.angle, dam.width, dam.depth) == pytest.approx((np.radians(125), 0.056, 1.5e-4))
    assert (rotor.load_angle, rotor.critical_speed) == pytest.approx((np.radians(-80), 100 * np.pi))
    assert (case.study["supply_celsius"], case.study["preload"]) == ((40, 50), (0.2, 0.4))

    pads = Case.load(RELEASED / "0.2.0-pads.toml").rotor.bearing
    assert (pads.pads, pads.load, pads.preload, pads.offset) == (5, "on", 0.4, 0.55)
    assert (pads.arc, pads.pivot_stiffness) == pytest.approx((np.radians(60), 1e9))
