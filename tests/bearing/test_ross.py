"""Against ROSS itself, where it is installed."""

import numpy as np
import pytest

from leastwise.bearing import Oil, to_ross
from tests.bearing.cases import (
    LOAD,
    MACHINES,
    MASS,
    SPEED,
    TWO_GROOVES,
    article_bearing,
    article_rotor,
    matrix_error,
    pads,
)
from tests.bearing.ross_peer import ross_bearing, ross_coefficients

ross = pytest.importorskip("ross")


def test_the_element_holds_the_coefficients_at_each_speed():
    bearing = article_bearing(grooves=TWO_GROOVES)
    element = to_ross(bearing, 181.0, [400.0, 100.0, 300.0, 200.0], node=2)
    point = bearing.operating_point(181.0, 300.0)
    assert element.n == 2
    assert matrix_error(element.K(300.0)[:2, :2], point.stiffness) < 1e-6
    assert matrix_error(element.C(300.0)[:2, :2], point.damping) < 1e-6


def test_a_stiff_shaft_in_ross_goes_unstable_at_the_threshold():
    rotor = article_rotor()
    onset = rotor.threshold().speed
    speeds = onset * np.linspace(0.9, 1.1, 21)
    material = ross.Material(name="stiff", rho=1e-3, E=1e14, G_s=4e13)
    model = ross.Rotor(
        [ross.ShaftElement(L=0.1, idl=0, odl=0.07, material=material) for _ in range(2)],
        [ross.DiskElement(n=1, m=2 * MASS, Id=1e-3, Ip=1e-6)],
        [to_ross(rotor.bearing, rotor.static_load, speeds, node=node) for node in (0, 2)],
    )

    def growth(speed):
        rates = np.linalg.eigvals(model.A(speed=speed))
        return rates[(abs(rates.imag) > 0.4 * speed) & (abs(rates.imag) < 0.7 * speed)].real.max()

    assert growth(0.998 * onset) < 0 < growth(1.002 * onset)


@pytest.mark.parametrize(
    ("viscosity", "speed", "within"), [(0.03, 200.0, 0.03), (0.002, 600.0, 0.15)]
)
def test_laminar_and_turbulent_coefficients_are_near_those_of_ross(viscosity, speed, within):
    bearing = article_bearing(viscosity, grooves=TWO_GROOVES, regime="auto")
    point = bearing.operating_point(181.0, speed)
    ratio, stiffness, damping = ross_coefficients(bearing, 181.0, speed)
    assert point.eccentricity_ratio == pytest.approx(ratio, rel=within)
    assert matrix_error(point.stiffness, stiffness) < within
    assert matrix_error(point.damping, damping) < within


def test_the_stiffness_of_a_dam_is_the_slope_of_the_force_of_ross():
    bearing = MACHINES["dam"]

    def position(sideways, upwards):
        found = ross_bearing(bearing, LOAD - upwards, SPEED, fxs_load=sideways).results.outputs[0]
        return np.ravel([found["xj_cb"], found["yj_cb"]]) * bearing.radial_clearance

    compliance = (
        np.transpose([position(*push) - position(*-push) for push in 150 * np.eye(2)]) / 300
    )
    assert (
        matrix_error(bearing.operating_point(LOAD, SPEED).stiffness, np.linalg.inv(compliance))
        < 0.01
    )


def test_ross_nears_the_coefficients_of_a_dam_on_a_finer_grid():
    point = MACHINES["dam"].operating_point(LOAD, SPEED)
    element = ross_bearing(MACHINES["dam"], LOAD, SPEED, total_ez_film=80)
    assert matrix_error(point.stiffness, element.K(SPEED)[:2, :2]) < 0.02
    assert matrix_error(point.damping, element.C(SPEED)[:2, :2]) < 0.02


@pytest.mark.parametrize("bearing", [MACHINES["hot"], pads(Oil(32, 45))], ids=["sleeve", "pads"])
def test_a_warm_film_is_that_of_ross_with_the_same_oil(bearing):
    point, element = bearing.operating_point(LOAD, SPEED), ross_bearing(bearing, LOAD, SPEED)
    peak = element.results.outputs[0]["tpad_max"][0] - 273.15
    assert point.max_temperature == pytest.approx(peak, abs=0.5)
    assert matrix_error(point.stiffness, element.K(SPEED)[:2, :2]) < 0.02
    assert matrix_error(point.damping, element.C(SPEED)[:2, :2]) < 0.02


def test_an_element_takes_pads_and_pint_quantities():
    bearing, speeds = MACHINES["hot pads"], ross.Q_([3000, 6000], "rpm")
    element = to_ross(bearing, ross.Q_(4.9033, "kN"), speeds, load_angle=-1.0, whirl_ratio=0.5)
    point = bearing.operating_point(LOAD, SPEED, -1.0, whirl_ratio=0.5)
    assert matrix_error(element.C(SPEED)[:2, :2], point.damping) < 1e-6
