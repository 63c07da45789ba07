"""Flexible shafts, modes, and the thresholds and orbits of every kind of bearing."""

from dataclasses import replace

import numpy as np
import pint
import pytest
from scipy.integrate import solve_ivp

from leastwise.bearing import (
    Dam,
    FlexibleRotor,
    Groove,
    JournalBearing,
    Lobes,
    Oil,
    RigidRotor,
    log_decrement,
    stability_curve,
    tolerance_study,
)
from tests.bearing.cases import (
    CLEARANCE,
    LOAD,
    MACHINES,
    SPEED,
    TWO_GROOVES,
    article_rotor,
    chart_bearing,
    matrix_error,
    pads,
    sleeve,
)

CRITICAL = 100 * np.pi
PUMP = JournalBearing(0.03, 0.06, 50.8e-6, 0.0156, grooves=TWO_GROOVES)


def test_the_modes_are_those_of_six_states():
    rotor, point = (
        FlexibleRotor(sleeve(), 500, CRITICAL, load=LOAD),
        sleeve().operating_point(LOAD, 400),
    )
    one, none, shaft = np.eye(2), np.zeros((2, 2)), 500 * CRITICAL**2 * np.eye(2)
    journal = np.linalg.solve(point.damping, np.hstack([-shaft - point.stiffness, shaft, none]))
    system = np.block([[journal], [none, none, one], [shaft / 500, -shaft / 500, none]])
    rates = np.array([rate for rate in np.linalg.eigvals(system) if rate.imag > 0])
    decrements, modes = -2 * np.pi * rates.real / rates.imag, rotor.modes(400)
    np.testing.assert_allclose(modes.log_decrement, np.sort(decrements), rtol=1e-8)
    np.testing.assert_allclose(modes.frequency, rates.imag[np.argsort(decrements)], rtol=1e-8)


def test_a_stiff_shaft_is_a_rigid_one():
    rigid, stiff = RigidRotor(sleeve(), 500), FlexibleRotor(sleeve(), 500, 1e6)
    assert stiff.threshold().speed == pytest.approx(rigid.threshold().speed, rel=1e-5)


@pytest.mark.parametrize("machine", ["sleeve", "lemon", "dam", "hot"])
@pytest.mark.parametrize("method", ["floquet", "log_decrement", "orbit_width"])
def test_every_method_finds_the_same_whip(machine, method):
    rotor = FlexibleRotor(MACHINES[machine], 500, CRITICAL)
    onset, found = rotor.threshold(), rotor.threshold(method)
    assert (found.speed, found.whirl_ratio) == pytest.approx(
        (onset.speed, onset.whirl_ratio), rel=1e-3
    )
    assert rotor.modes(onset.speed).log_decrement[0] == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize("machine", ["sleeve", "lemon", "dam", "hot", "pads"])
def test_a_small_orbit_decays_as_its_least_damped_mode(machine):
    rotor = FlexibleRotor(MACHINES[machine], 500, CRITICAL)
    speed = min(0.97 * rotor.threshold().speed, SPEED)
    modes, orbit = rotor.modes(speed), rotor.orbit(speed, 120)
    assert orbit.outcome == "decays"
    # Pads do not couple the axes, so the vertical kick excites only the vertical mode.
    measured = log_decrement(orbit.disk_position[64 * 80 :, 1])
    assert measured == pytest.approx(modes.log_decrement[0], rel=0.03)


def test_a_large_orbit_matches_another_integrator_with_no_mass_at_the_journal():
    bearing = sleeve(cavitation="gumbel", grid=(72, 9), preload=0.3)
    rotor, shaft = FlexibleRotor(bearing, 500, CRITICAL, unbalance=5e-3), 500 * CRITICAL**2
    orbit, velocity = rotor.orbit(SPEED, 2, start=(3e-5, -2e-5)), np.zeros(2)

    def slope(time, state):
        pull = shaft * (state[2:4] - state[:2])
        for _ in range(20):
            here, *nudged = (
                bearing.film(state[:2], SPEED, velocity + v).force for v in 1e-8 * np.eye(3, 2, -1)
            )
            if np.abs(here + pull).max() < 1e-4:
                break
            velocity[:] -= 1e-8 * np.linalg.solve(np.transpose(nudged - here), here + pull)
        shaking = 5e-3 * SPEED**2 * np.array([np.cos(SPEED * time), np.sin(SPEED * time)])
        return [*velocity, *state[4:], *(shaking - pull - [0, rotor.static_load]) / 500]

    start = [*orbit.position[0], *orbit.disk_position[0], 0, 0]
    expected = solve_ivp(
        slope, (0, orbit.time[-1]), start, t_eval=orbit.time, rtol=1e-6, atol=1e-11
    )
    assert np.abs(orbit.position - expected.y[:2].T).max() < 1e-3 * bearing.radial_clearance


@pytest.mark.parametrize("rpm", [6000, 9000])
def test_whip_locks_just_under_the_critical_speed(rpm):
    orbit = FlexibleRotor(PUMP, 40, CRITICAL).orbit(rpm * np.pi / 30, 60, start=(0, 0))
    late = orbit.disk_position[-64 * 20 :] @ [1, 1j]
    turned = np.ptp(np.unwrap(np.angle(late - late.mean())))
    assert 0.9 < turned / np.ptp(orbit.time[-64 * 20 :]) / CRITICAL < 1


def test_the_unbalance_response_on_pads_is_that_of_their_synchronous_coefficients():
    rotor = RigidRotor(pads(pivot_stiffness=1e9), 500, unbalance=5e-4)
    point, orbit = rotor.bearing.operating_point(rotor.static_load, SPEED), rotor.orbit(SPEED, 12)
    dynamic = point.stiffness + 1j * SPEED * point.damping - 500 * SPEED**2 * np.eye(2)
    expected = np.abs(np.linalg.solve(dynamic, 5e-4 * SPEED**2 * np.array([1, -1j])))
    np.testing.assert_allclose(np.ptp(orbit.position[-64:], axis=0) / 2, expected, rtol=0.01)
    assert orbit.outcome == "decays"


def test_a_light_unbalanced_rotor_has_its_threshold():
    rotor = RigidRotor(PUMP, 40.0, load=4.0, unbalance=4e-4)
    speeds = rotor.threshold().speed * np.array([0.95, 1.05])
    assert [rotor.orbit(speed, 30).outcome for speed in speeds] == ["decays", "whirls"]


def whirl_in_a_long_run(rotor, speed):
    """How far the late orbit is from repeating each revolution, in clearances."""
    late = rotor.orbit(speed, 1500).position[-64 * 20 :]
    return np.abs(late[64:] - late[:-64]).max() / rotor.bearing.radial_clearance


def test_a_narrow_band_of_whirl_just_below_the_main_one_is_the_threshold():
    bearing = JournalBearing(0.05, 0.1, 116e-6, 0.00684, cavitation="gumbel", grid=(72, 9))
    rotor = RigidRotor(bearing, 200.0, unbalance=9.6e-4)
    onset = rotor.threshold()
    whirls = [whirl_in_a_long_run(rotor, share * onset.speed) for share in (0.99, 1.01, 1.04)]
    assert max(whirls[0], whirls[2]) < 1e-3 < 0.02 < whirls[1]
    assert onset.whirl_ratio == pytest.approx(0.5)


def test_a_band_of_whirl_at_a_resonance_far_below_is_the_threshold():
    grooves, dam = [Groove(0, 0), Groove(np.pi, 0.349)], Dam(2.27, 0.0556, 257e-6)
    bearing = JournalBearing(
        0.075, 0.1, 75.2e-6, 0.00872, grooves=grooves, dams=[dam], grid=(72, 9)
    )
    rotor = FlexibleRotor(bearing, 799.0, 361.0, unbalance=2.54e-3, load_angle=2.3275)
    onset = rotor.threshold().speed
    assert onset < 0.5 * replace(rotor, unbalance=0.0).threshold().speed
    outcomes = [rotor.orbit(share * onset, 3).outcome for share in (0.98, 1.01, 1.3)]
    assert outcomes == ["decays", "whirls", "decays"]


def test_a_jump_to_another_synchronous_orbit_is_no_whirl():
    grooves = [Groove(*np.radians(pair)) for pair in ((0, 0), (120, 20), (240, 10))]
    options = {"grooves": grooves, "preload": 0.449, "cavitation": "gumbel", "grid": (72, 9)}
    bearing = JournalBearing(0.03, 0.1, 137.7e-6, 0.0382, **options)
    rotor = FlexibleRotor(bearing, 52.2, 667.0, unbalance=2.436e-3, load_angle=0.011)
    onset = rotor.threshold().speed
    assert [rotor.orbit(share * onset, 3).outcome for share in (0.98, 1.02)] == ["decays", "whirls"]


@pytest.mark.parametrize("bearing", [chart_bearing(1), MACHINES["lemon"]], ids=["round", "lemon"])
def test_a_very_thin_film_is_resolved_by_default(bearing):
    fine = replace(bearing, grid=(1152, 49))
    load = np.hypot(*bearing.film((0, -0.993 * bearing.radial_clearance), 100.0).force)
    point, exact = (one.operating_point(load, 100.0) for one in (bearing, fine))
    assert exact.min_film < 0.008 * bearing.radial_clearance
    assert point.max_pressure == pytest.approx(exact.max_pressure, rel=0.02)
    for name in ("min_film", "stiffness", "damping"):
        assert matrix_error(getattr(point, name), getattr(exact, name)) < 0.015, name
    assert bearing.film(point.position, 100.0).force == pytest.approx([0, load], abs=1e-4 * load)
    found, expected = (
        FlexibleRotor(one, 500, 314, load=load).modes(100.0) for one in (bearing, fine)
    )
    assert found.log_decrement[0] == pytest.approx(expected.log_decrement[0], rel=0.015)


def test_a_repr_tells_bearings_apart():
    assert len({repr(RigidRotor(bearing, 500.0)) for bearing in MACHINES.values()}) == len(MACHINES)


def test_unbalance_that_holds_whirl_off_does_not_hide_it():
    rotor = RigidRotor(replace(PUMP, grid=(72, 9)), 40.0, unbalance=807e-6)
    least = rotor.least_threshold()
    assert least.speed == pytest.approx(
        replace(rotor, unbalance=least.unbalance).threshold().speed, rel=1e-3
    )
    others = [replace(rotor, unbalance=u).threshold().speed for u in (0, 1e-4, 2e-4, 3e-4, 807e-6)]
    assert least.speed < 1.005 * min(others) < 0.3 * others[-1]


@pytest.mark.parametrize(("speed", "outcome"), [(560.0, "whirls"), (630.0, "contact")])
def test_the_outcome_does_not_depend_on_the_length_of_the_run(speed, outcome):
    rotor = FlexibleRotor(replace(PUMP, grid=(72, 9), cavitation="gumbel"), 40, CRITICAL)
    assert [rotor.orbit(speed, length).outcome for length in (3, 30, 300)] == [outcome] * 3


def test_a_parametric_whirl_is_at_half_the_lobes_rate_whatever_the_last_bit():
    def onset(amplitude):
        lobed = {
            "grooves": [Groove(*np.radians([250, 10]))],
            "journal_error": [Lobes(4, amplitude)],
        }
        return RigidRotor(JournalBearing(0.03, 0.06, 50e-6, 0.0156, **lobed), 2000.0).threshold()

    first, second = onset(15e-6), onset(15 * 1e-6)
    assert first.speed == pytest.approx(second.speed, rel=2e-3)
    assert first.whirl_ratio == pytest.approx(2)


def test_a_slightly_lobed_bore_has_modes_at_any_speed():
    bearing = JournalBearing(0.15, 0.116, 61e-6, 0.01, bore_error=[Lobes(4, 3e-6)])
    assert 3e4 < RigidRotor(bearing, 190.0).threshold().speed < 1e5
    rotor = RigidRotor(JournalBearing(0.06, 0.06, 50e-6, 0.015), 40.0)
    assert not tolerance_study(rotor, roundness=6e-6, roundness_of="bore", samples=60).failures


def test_a_draw_that_fails_is_named_and_spares_the_rest():
    rotor = FlexibleRotor(
        replace(PUMP, grid=(48, 7), cavitation="gumbel"), 40, CRITICAL, unbalance=3e-3
    )
    with pytest.warns(UserWarning, match="draws have no threshold .* into the bore"):
        study = tolerance_study(rotor, viscosity=(0.0005, 0.03), samples=8)
    assert np.flatnonzero(np.isnan(study.speed)).tolist() == list(study.failures)
    assert study.quantile(0) == np.nanmin(study.speed)


def test_a_study_draws_the_supply_temperature_and_the_preload():
    rotor = FlexibleRotor(sleeve(Oil(32, 45), preload=0.5), 500, CRITICAL)
    study = tolerance_study(rotor, supply_celsius=(35, 55), preload=(0.3, 0.6), samples=4)
    drawn = sleeve(Oil(32, study.supply_celsius[2]), preload=study.preload[2])
    assert study.speed[2] == replace(rotor, bearing=drawn).threshold().speed
    assert np.ptp(study.preload) * np.ptp(study.viscosity) > 0
    with pytest.raises(ValueError, match="draw supply_celsius"):
        tolerance_study(rotor, viscosity=(0.01, 0.02))


@pytest.mark.parametrize(
    "shape", [{"preload": 0.5}, {"bore_error": [Lobes(2, 25e-6)]}, {"dams": MACHINES["dam"].dams}]
)
def test_a_shaped_bore_has_a_curve(shape):
    rotor = FlexibleRotor(sleeve(grid=(72, 9), **shape), 500, CRITICAL)
    curve = stability_curve(rotor)
    onset = replace(rotor, bearing=replace(rotor.bearing, viscosity=curve.viscosity[9])).threshold()
    assert onset.eccentricity_ratio == pytest.approx(curve.eccentricity_ratio[9], rel=1e-3)
    assert not curve.failures


@pytest.mark.parametrize("regime", ["laminar", "auto"])
def test_the_table_of_a_round_bore_gives_the_orbit_that_its_film_does(regime):
    tabulated, solved = (
        article_rotor(0.006, regime=regime, bore_error=lobes).orbit(480.0, 8, (0.55 * CLEARANCE, 0))
        for lobes in ([], [Lobes(2, 1e-12)])
    )
    assert np.abs(tabulated.position - solved.position).max() < 1e-3 * CLEARANCE


def test_pint_quantities_are_converted():
    quantity = pint.UnitRegistry().Quantity
    expected = PUMP.operating_point(400.0, [100 * np.pi] * 2).stiffness
    for speeds in (quantity([3000, 3000], "rpm"), [quantity(50, "Hz"), quantity(3000, "1/min")]):
        np.testing.assert_allclose(
            PUMP.operating_point(quantity(0.4, "kN"), speeds).stiffness, expected
        )
    rotor = FlexibleRotor(replace(PUMP, length=quantity(30, "mm")), 40, quantity(3000, "rpm"))
    assert (rotor.bearing.length, rotor.critical_speed) == pytest.approx((0.03, CRITICAL))
    assert rotor.orbit(300.0, 1, quantity([5, 0], "um")).position[0, 0] == pytest.approx(5e-6)
    for speed, cause in (("1/s", "ambiguous"), ("kg", "unit of speed")):
        with pytest.raises(ValueError, match=cause):
            PUMP.operating_point(400.0, quantity(314, speed))
