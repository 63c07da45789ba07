"""Preloaded lands, dams, tilting pads and heat, against slow references and invariances."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import brentq

from leastwise import FitError
from leastwise.bearing import (
    Dam,
    FlexibleRotor,
    Groove,
    JournalBearing,
    Lobes,
    Oil,
    RigidRotor,
    oil_viscosity,
)
from tests.bearing import reference
from tests.bearing.cases import (
    CAVITATIONS,
    LOAD,
    MACHINES,
    SPEED,
    TWO_GROOVES,
    matrix_error,
    pads,
    sleeve,
)

POSITION = np.array([20e-6, -25e-6])


@pytest.mark.parametrize("cavitation", CAVITATIONS)
@pytest.mark.parametrize(
    "shape",
    [
        {"preload": 0.5},
        {"preload": 0.4, "offset": 1.0},
        {"dams": [Dam(np.radians(125), 0.05625, 150e-6)]},
        {"dams": [Dam(np.radians(140), 0.045, 300e-6), Dam(np.radians(230), 0.075, 20e-6)]},
        {"dams": [Dam(np.radians(110), 0.06, 90e-6)], "preload": 0.3, "regime": "auto"},
    ],
    ids=["lemon", "offset halves", "dam", "two dams", "turbulent dam"],
)
def test_a_shaped_film_matches_a_sparse_solver(shape, cavitation):
    bearing, velocity = sleeve(0.002, cavitation=cavitation, grid=(216, 33), **shape), (2e-3, -1e-3)
    expected = sum(
        reference.land_force(bearing, np.radians([start, start + 160]), POSITION, SPEED, velocity)
        for start in (10, 190)
    )
    assert matrix_error(bearing.film(POSITION, SPEED, velocity).force, expected) < 3e-3


@pytest.mark.parametrize("machine", ["lemon", "dam"])
def test_the_coefficients_of_a_shaped_bore_are_the_slopes_of_its_force(machine):
    bearing = MACHINES[machine]
    point = bearing.operating_point(LOAD, SPEED)

    def force(shift=0.0, velocity=(0, 0)):
        return bearing.film(point.position + shift, SPEED, velocity).force

    stiffness = np.transpose([force(-shift) - force(shift) for shift in 1e-8 * np.eye(2)]) / 2e-8
    damping = np.transpose([force(0, -v) - force(0, v) for v in 1e-5 * np.eye(2)]) / 2e-5
    assert matrix_error(point.stiffness, stiffness) < 2e-4
    assert matrix_error(point.damping, damping) < 2e-4


@pytest.mark.parametrize("pivot_stiffness", [None, 3e8])
def test_at_a_slow_whirl_the_stiffness_of_pads_is_the_slope_of_their_force(pivot_stiffness):
    bearing = pads(pivot_stiffness=pivot_stiffness)
    point = bearing.operating_point(LOAD, SPEED, whirl_ratio=1e-3)
    slopes = [
        bearing.film(point.position - shift, SPEED).force
        - bearing.film(point.position + shift, SPEED).force
        for shift in 1e-7 * np.eye(2)
    ]
    assert matrix_error(point.stiffness, np.transpose(slopes) / 2e-7) < 5e-4


def test_pads_match_a_sparse_solver_that_balances_each():
    bearing, total = pads(offset=0.6, load="on", grid=(360, 33)), np.zeros(2)
    for pivot in np.radians(270 + 72 * np.arange(5)):
        edges, tangent = (
            pivot + np.array([-0.6, 0.4]) * bearing.arc,
            [-np.sin(pivot), np.cos(pivot)],
        )

        def force(tilt, edges=edges, tangent=tangent):
            return reference.land_force(
                bearing, edges, POSITION + np.multiply(tilt, tangent), SPEED
            )

        gap = bearing.radial_clearance - POSITION @ [np.cos(pivot), np.sin(pivot)]
        bracket = np.array([0.3, 2.2]) * gap - POSITION @ tangent
        total += force(brentq(lambda t, f=force, d=tangent: f(t) @ d, *bracket, xtol=1e-9))
    assert matrix_error(bearing.film(POSITION, SPEED).force, total) < 5e-3


def test_a_pivot_acts_in_series_with_a_lone_pad():
    rigid = pads(pads=3, arc=1.5, preload=0.0, load="on")
    films, soft = (
        bearing.operating_point(20 * LOAD, SPEED, whirl_ratio=0.7)
        for bearing in (rigid, replace(rigid, pivot_stiffness=1e10))
    )
    alone, both = (p.stiffness[1, 1] + 0.7j * SPEED * p.damping[1, 1] for p in (films, soft))
    assert both == pytest.approx(1 / (1 / alone + 1 / 1e10), rel=1e-3)
    assert films.position[1] - soft.position[1] == pytest.approx(20 * LOAD / 1e10, rel=1e-3)


@pytest.mark.parametrize("load", ["on", "between"])
@pytest.mark.parametrize("count", [3, 4, 5])
def test_pads_without_preload_carry_any_load_straight_down(count, load):
    bearing = pads(pads=count, arc=5.4 / count, preload=0.0, load=load)
    point = bearing.operating_point(LOAD * np.logspace(-1, 1, 5), SPEED)
    assert np.abs(point.attitude).max() < 2e-3
    assert np.all(np.diff(point.min_film) < 0)
    assert np.all(np.diagonal(point.damping, axis1=1, axis2=2)[:, 1] > 0)
    assert RigidRotor(bearing, 500.0).threshold().speed > 1.5 * SPEED


@pytest.mark.parametrize("machine", MACHINES)
def test_the_film_at_an_operating_point_carries_its_load(machine):
    bearing = MACHINES[machine]
    point = bearing.operating_point(LOAD, SPEED, load_angle=-1.0)
    film = bearing.film(point.position, SPEED)
    np.testing.assert_allclose(film.force, -LOAD * np.array([np.cos(1), -np.sin(1)]), rtol=1e-3)
    assert film.thickness.min() == pytest.approx(point.min_film, rel=1e-3)
    assert film.pressure.max() == pytest.approx(point.max_pressure, rel=0.01)


def test_turning_the_load_with_the_bore_turns_the_answer():
    bearing, angle = sleeve(Oil(32, 45), preload=0.4, offset=0.7), 2.0
    grooves = [replace(groove, angle=groove.angle + angle) for groove in bearing.grooves]
    point = bearing.operating_point(LOAD, SPEED)
    other = replace(bearing, grooves=grooves).operating_point(LOAD, SPEED, angle - np.pi / 2)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    assert other.attitude == pytest.approx(point.attitude, rel=1e-4)
    assert matrix_error(other.stiffness, turn @ point.stiffness @ turn.T) < 1e-4
    turned = FlexibleRotor(
        replace(bearing, grooves=grooves), 500, 314, load_angle=angle - np.pi / 2
    )
    expected = FlexibleRotor(bearing, 500, 314).threshold().speed
    assert turned.threshold().speed == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("slight", [{"preload": 1e-7}, {"dams": [Dam(2.0, 0.05625, 1e-11)]}])
def test_a_slight_shape_is_nearly_none(slight):
    plain, shaped = (sleeve(**shape).operating_point(LOAD, SPEED) for shape in ({}, slight))
    assert matrix_error(shaped.stiffness, plain.stiffness) < 1e-3


def test_a_lemon_has_room_at_its_sides():
    bearing = sleeve(preload=0.5, grooves=[Groove(0, 0), Groove(np.pi, 0)])
    outline = bearing.clearance_outline() / bearing.radial_clearance
    np.testing.assert_allclose(outline[[0, 90]], [[np.sqrt(3), 0], [0, 1]], atol=1e-3)
    assert bearing.film(0.98 * bearing.clearance_outline()[0], SPEED).thickness.min() > 0


@pytest.mark.parametrize("machine", ["sleeve", "dam", "pads"])
def test_the_heat_of_friction_leaves_with_the_oil(machine):
    # Without carry-over or thinning, the rise over each land is its loss over its flow.
    oil = Oil(32, 40, carry_over=0.0, viscosity_decay=0.0)
    bearing = replace(MACHINES[machine], viscosity=oil)
    point = bearing.operating_point(LOAD, SPEED)
    cold = replace(bearing, viscosity=oil_viscosity(32, 40)).operating_point(LOAD, SPEED)
    heavy = replace(bearing, viscosity=replace(oil, specific_heat=3900)).operating_point(
        LOAD, SPEED
    )
    np.testing.assert_allclose(point.position, cold.position, atol=1e-11)
    assert point.max_temperature - 40 == pytest.approx(2 * (heavy.max_temperature - 40), rel=1e-3)
    assert point.oil_flow == pytest.approx(point.side_flow, rel=0.05)


def test_a_centred_film_warms_as_couettes_flow_does():
    # Then d(exp(decay T))/d(angle) is constant.
    oil = Oil(32, 40, carry_over=0.0, viscosity_decay=0.03)
    point = sleeve(oil).operating_point(1e-3, SPEED)
    slope = 2 * 32e-6 * SPEED * (0.05 / 75e-6) ** 2 / 1950
    expected = 40 + np.log1p(0.03 * slope * np.radians(160)) / 0.03
    assert point.max_temperature == pytest.approx(expected, abs=0.01)


def test_a_search_ends_where_the_oil_is_too_hot():
    rotor = RigidRotor(pads(Oil(32, 45)), 500.0)
    onset = rotor.threshold()
    assert onset.speed == np.inf
    assert f"stable up to {onset.searched_to * 30 / np.pi:.5g} rpm" in repr(onset)
    last = rotor.bearing.operating_point(rotor.static_load, 0.999 * onset.searched_to)
    assert last.temperature == pytest.approx(150, abs=0.2)
    with pytest.raises(FitError, match="hotter than 150"):
        rotor.modes(1.01 * onset.searched_to)


def test_a_hot_film_with_a_lobed_journal_is_near_that_with_a_round_one():
    plain, lobed = (
        sleeve(Oil(32, 45), journal_error=lobes).operating_point(LOAD, SPEED)
        for lobes in ([], [Lobes(3, 1e-7)])
    )
    assert lobed.max_temperature == pytest.approx(plain.max_temperature, abs=0.05)


@pytest.mark.parametrize(
    ("cause", "attempt"),
    [
        ("preload needs grooves", lambda: sleeve(grooves=(), preload=0.5)),
        ("supply temperature needs grooves", lambda: sleeve(Oil(32, 45), grooves="widest_gap")),
        ("a dam needs grooves", lambda: sleeve(grooves=(), dams=[Dam(2, 0.05, 1e-4)])),
        ("preload must be from 0 to 0.9", lambda: sleeve(preload=50)),
        ("offset", lambda: sleeve(offset=np.nan)),
        ("steps on the lands", lambda: sleeve(dams=[Dam(np.pi, 0.05, 1e-4)])),
        ("at most one on each", lambda: sleeve(dams=[Dam(a, 0.05, 1e-4) for a in (1, 2)])),
        ("width .* length", lambda: sleeve(dams=[Dam(2, 56, 1e-4)])),
        ("depth .* radial_clearance", lambda: sleeve(dams=[Dam(2, 0.05, 0.15)])),
        ("at least 9 nodes along", lambda: sleeve(dams=[Dam(2, 0.05, 1e-4)], grid=(72, 7))),
        ("arc .* radians", lambda: pads(arc=60)),
        ("pads must number", lambda: pads(pads=2)),
        ("load must be one of", lambda: pads(load="under")),
        ("pivot_stiffness", lambda: pads(pivot_stiffness=0.8)),
        ("velocity must be zero", lambda: pads().film((0, 0), SPEED, (0, 1e-3))),
        ("position must keep", lambda: pads().film((0, 1e-3), SPEED)),
        ("load_angle .* radians", lambda: sleeve().operating_point(LOAD, SPEED, 270)),
        ("temperature must be from -20 to 150", lambda: Oil(32, 318)),
        ("carry_over", lambda: Oil(32, 45, carry_over=80)),
        ("critical_speed", lambda: FlexibleRotor(sleeve(), 500, 0)),
        ("cannot carry", lambda: pads(Oil(32, 45)).operating_point(1e8, SPEED)),
        (
            "Dam objects",
            lambda: JournalBearing(1, 1, 1e-3, 1, grooves=TWO_GROOVES, dams=[(1, 1, 1)]),
        ),
    ],
)
def test_what_is_not_supported_is_refused_by_name(cause, attempt):
    with pytest.raises((ValueError, TypeError), match=cause):
        attempt()


def test_warm_pads_on_the_verge_of_a_load_find_their_rest():
    bearing = pads(Oil(46, 45), pads=4, arc=1.3, preload=0.0, load="on", pivot_stiffness=1e9)
    point = bearing.operating_point(LOAD, np.geomspace(100, 1000, 8))
    assert np.abs(point.position[:, 0]).max() < 0.05 * bearing.radial_clearance
    assert np.all(np.diff(point.temperature) > 0)


@pytest.mark.parametrize("mass", [720.0, 812.0])
def test_a_search_passes_a_warm_pad_on_the_verge_of_a_load(mass):
    options = {"pads": 6, "arc": 0.89, "preload": 0.2, "pivot_stiffness": 1e9, "regime": "auto"}
    bearing = replace(pads(Oil(68, 39), **options), radial_clearance=142e-6)
    rotor = FlexibleRotor(bearing, mass, 670.0)
    below, above = (rotor.modes(share * rotor.threshold().speed) for share in (0.98, 1.02))
    assert below.log_decrement[0] > 0 > above.log_decrement[0]
