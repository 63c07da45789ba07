"""Orbits, thresholds and run-down."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from leastwise import FitError
from leastwise.bearing import Lobes, RigidRotor, log_decrement, orbit_width
from tests.bearing.cases import CAVITATIONS, CLEARANCE, MASS, TWO_GROOVES, article_rotor

# From an independent finite-difference program, on 720 x 41 nodes.
VISCOSITIES = (0.06, 0.03, 0.013, 0.008, 0.005, 0.003)
THRESHOLDS = {
    "swift_stieber": (3878, 3860, 3848, 3942, 4232, 4942),
    "gumbel": (3883, 3854, 3832, 3945, 4262, 4988),
}
FORCED = {
    3968: {"journal_error": [Lobes(3, 0.1 * CLEARANCE)]},
    3535: {"unbalance": 0.1 * CLEARANCE * MASS},
}


def follow(rotor, speed, start, times):
    """The same motion by SciPy's integrator, in SI units."""

    def slope(time, state):
        angle = speed * time
        force = rotor.bearing.film(state[:2], speed, state[2:], journal_angle=angle).force
        shaking = rotor.unbalance * speed**2 * np.array([np.cos(angle), np.sin(angle)])
        return [*state[2:], *(force + shaking - [0, rotor.static_load]) / rotor.mass_per_bearing]

    atol = 1e-9 * CLEARANCE * np.array([1, 1, speed, speed])
    options = {"t_eval": times, "rtol": 1e-8, "atol": atol, "first_step": 1e-7}
    return solve_ivp(slope, (0, times[-1]), [*start, 0, 0], "LSODA", **options).y.T


@pytest.mark.parametrize("cavitation", CAVITATIONS)
@pytest.mark.parametrize("method", ["linear", "log_decrement", "orbit_width", "floquet"])
def test_the_twelve_thresholds(cavitation, method):
    found = [article_rotor(oil, cavitation=cavitation).threshold(method) for oil in VISCOSITIES]
    np.testing.assert_allclose([onset.rpm for onset in found], THRESHOLDS[cavitation], rtol=5e-3)
    assert 0.49 < found[0].whirl_ratio < 0.51


@pytest.mark.parametrize("rpm", FORCED)
@pytest.mark.parametrize("method", ["auto", "log_decrement", "orbit_width"])
def test_lobes_and_unbalance_move_the_threshold(rpm, method):
    rotor = article_rotor(0.014221, cavitation="gumbel", **FORCED[rpm])
    assert rotor.threshold(method).rpm == pytest.approx(rpm, rel=2e-3)
    with pytest.raises(ValueError, match='"linear" does not apply'):
        rotor.threshold("linear")


def test_the_linear_threshold_satisfies_the_routh_criterion():
    rotor = article_rotor(grooves=TWO_GROOVES, regime="auto")
    onset = rotor.threshold()
    point = rotor.bearing.operating_point(rotor.static_load, onset.speed)
    k, c = point.stiffness, point.damping
    equivalent = (np.trace(k) * np.trace(c) - np.trace(k @ c)) / np.trace(c)
    frequency = np.sqrt(np.linalg.det(k - equivalent * np.eye(2)) / np.linalg.det(c))
    assert equivalent / frequency**2 == pytest.approx(MASS, rel=1e-5)
    assert onset.whirl_ratio == pytest.approx(frequency / onset.speed, rel=1e-5)
    assert onset.stability_parameter == pytest.approx(9.80665 / (CLEARANCE * onset.speed**2))


@pytest.mark.parametrize("speed", [10.47, 400.0, 520.0])
@pytest.mark.parametrize("forcing", [{}, FORCED[3968] | FORCED[3535]], ids=["free", "forced"])
@pytest.mark.parametrize("cavitation", CAVITATIONS)
def test_an_orbit_matches_another_integrator(speed, forcing, cavitation):
    rotor = article_rotor(cavitation=cavitation, grid=(72, 9), **forcing)
    start = (0.0, 0.7 * CLEARANCE)
    orbit = rotor.orbit(speed, revolutions=4 if speed > 100 else 0.2, start=start)
    expected = follow(rotor, speed, start, orbit.time)
    assert np.abs(orbit.position - expected[:, :2]).max() < 5e-4 * CLEARANCE
    assert np.abs(orbit.velocity - expected[:, 2:]).max() < 2e-3 * CLEARANCE * speed


@pytest.mark.parametrize("cavitation", CAVITATIONS)
def test_a_run_at_100_rpm_settles_on_the_operating_point(cavitation):
    rotor, speed = article_rotor(cavitation=cavitation), 100 * np.pi / 30
    orbit = rotor.orbit(speed, start=(0, 0))
    point = rotor.bearing.operating_point(rotor.static_load, speed)
    assert orbit.outcome == "decays"
    assert orbit.time[-1] == pytest.approx(60)
    np.testing.assert_allclose(orbit.position[-1], point.position, atol=1e-6 * CLEARANCE)


@pytest.mark.parametrize("cavitation", CAVITATIONS)
def test_a_developed_whirl_is_a_limit_cycle_near_half_speed(cavitation):
    rotor = article_rotor(cavitation=cavitation)
    orbit = rotor.orbit(1.3 * rotor.threshold().speed, revolutions=60)
    late = orbit.position[-64 * 16 :] / CLEARANCE
    turns = np.ptp(np.unwrap(np.arctan2(late[:, 1], late[:, 0]))) / (2 * np.pi)
    assert orbit.outcome == "whirls"
    assert 0.8 < np.hypot(*late.T).max() < 0.995
    assert turns / 16 == pytest.approx(0.48, abs=0.03)
    assert abs(orbit_width(late).growth) < 1e-3


@pytest.mark.parametrize("forcing", [{}, *FORCED.values()], ids=["free", "lobed", "unbalanced"])
def test_the_outcome_changes_at_the_threshold(forcing):
    rotor = article_rotor(cavitation="gumbel", **forcing)
    speeds = rotor.threshold().speed * np.array([0.98, 1.02])
    assert [rotor.orbit(speed, 5).outcome for speed in speeds] == ["decays", "whirls"]


def test_the_decrement_of_an_orbit_is_that_of_the_linear_mode():
    rotor = article_rotor()
    point = rotor.bearing.operating_point(rotor.static_load, 380.0)
    system = np.vstack([np.eye(2, 4, 2), -np.hstack([point.stiffness, point.damping]) / MASS])
    rate = max(np.linalg.eigvals(system), key=np.real)
    measured = log_decrement(rotor.orbit(380.0, 30).position[640:, 0])
    assert measured == pytest.approx(-2 * np.pi * rate.real / abs(rate.imag), rel=5e-3)


@pytest.mark.parametrize("viscosity", [0.06, 0.003])
def test_a_large_whirl_persists_down_to_the_run_down_speed(viscosity):
    rotor = article_rotor(viscosity, cavitation="gumbel", grid=(72, 9))
    speed = rotor.run_down_speed()

    def late_swing(share):
        orbit = rotor.orbit(share * speed, 400, start=(0, 0.97 * CLEARANCE))
        return np.ptp(orbit.position[-640:, 0]) / CLEARANCE, orbit.outcome

    assert speed < 0.96 * rotor.threshold().speed
    assert late_swing(1.01) == (pytest.approx(1.5, abs=0.5), "whirls")
    assert late_swing(0.99) == (pytest.approx(0, abs=0.05), "decays")


def test_a_whirl_without_hysteresis_dies_at_the_threshold():
    rotor = article_rotor(cavitation="gumbel")
    assert rotor.run_down_speed() == rotor.threshold().speed


def test_contact_ends_an_orbit():
    rotor = replace(article_rotor(), load=1e6)
    orbit = rotor.orbit(100.0, start=(0, 0))
    assert orbit.outcome == "contact"
    assert np.all(np.diff(orbit.time) > 0)
    assert 0.995 <= np.hypot(*orbit.position[-1]) / CLEARANCE < 1
    with pytest.raises(FitError, match="cannot carry a load"):
        rotor.orbit(100.0)


def test_an_oval_bore_raises_the_threshold():
    plain = article_rotor(grooves=TWO_GROOVES)
    oval = RigidRotor(replace(plain.bearing, bore_error=[Lobes(2, 0.3 * CLEARANCE)]), MASS)
    onset = oval.threshold().speed
    assert onset > 1.2 * plain.threshold().speed
    assert oval.threshold("orbit_width").speed == pytest.approx(onset, rel=1e-3)
