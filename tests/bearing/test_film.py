"""The film and the operating point, against slow references and closed forms."""

from dataclasses import replace

import numpy as np
import pytest

from leastwise import FitError
from leastwise.bearing import Groove, Lobes, oil_viscosity
from tests.bearing import reference
from tests.bearing.cases import (
    CAVITATIONS,
    CLEARANCE,
    TWO_GROOVES,
    article_bearing,
    chart_bearing,
    matrix_error,
    point_at,
)

POSITION = (0.3 * CLEARANCE, -0.4 * CLEARANCE)
FEATURES = {
    "round": {},
    "grooved": {"grooves": TWO_GROOVES},
    "lobed": {"bore_error": [Lobes(2, 5e-5, 0.3)], "journal_error": [Lobes(3, 3e-5, 1.0)]},
    "turbulent": {"viscosity": 0.005, "regime": "auto"},
}


@pytest.mark.parametrize("cavitation", CAVITATIONS)
@pytest.mark.parametrize("features", FEATURES)
def test_the_film_matches_a_sparse_solver(cavitation, features):
    bearing = article_bearing(cavitation=cavitation, grid=(108, 13), **FEATURES[features])
    film = bearing.film(POSITION, 300.0, (0.01, -0.004), journal_angle=0.7)
    pressure, force = reference.film(bearing, POSITION, 300.0, (0.01, -0.004), 0.7)
    assert matrix_error(film.pressure, pressure) < 3e-3
    assert matrix_error(film.force, force) < 3e-3


@pytest.mark.parametrize("cavitation", CAVITATIONS)
@pytest.mark.parametrize("along", [5, 21, 41, 65, 81])
def test_every_width_of_column_matches_it_too(cavitation, along):
    bearing = article_bearing(cavitation=cavitation, grid=(48, along))
    pressure, _ = reference.film(bearing, POSITION, 300.0)
    assert matrix_error(bearing.film(POSITION, 300.0).pressure, pressure) < 0.01


def test_a_very_long_ruptured_film_matches_it_too():
    bearing, position = chart_bearing(8, grid=(72, 17)), (3e-5, -4e-5)
    _, force = reference.film(bearing, position, 300.0)
    assert matrix_error(bearing.film(position, 300.0).force, force) < 5e-3


@pytest.mark.parametrize("cavitation", CAVITATIONS)
@pytest.mark.parametrize("grooves", [(), TWO_GROOVES, "widest_gap"], ids=["none", "two", "widest"])
def test_the_force_converges_in_the_second_order(cavitation, grooves):
    def force(scale):
        grid = (36 * scale, 4 * scale + 1)
        bearing = article_bearing(cavitation=cavitation, grooves=grooves, grid=grid)
        return bearing.film(POSITION, 300.0).force

    steps = np.linalg.norm(np.diff([force(scale) for scale in (4, 8, 16)], axis=0), axis=1)
    assert np.log2(steps[0] / steps[1]) == pytest.approx(2, abs=0.3)


@pytest.mark.parametrize("ratio", [0.001, 0.1, 0.3, 0.5, 0.7, 0.8])
def test_a_short_bearing_has_the_closed_form(ratio):
    bearing = chart_bearing(0.01, cavitation="gumbel")
    load, point = point_at(bearing, ratio)
    attitude, stiffness, damping = reference.short_bearing(ratio)
    relative_load = np.pi * ratio * np.hypot(np.pi * np.sqrt(1 - ratio**2), 4 * ratio)
    assert point.sommerfeld == pytest.approx((1 - ratio**2) ** 2 / relative_load * 1e4, rel=5e-3)
    assert point.attitude == pytest.approx(attitude, rel=5e-3)
    assert point.side_flow == pytest.approx(ratio * 100 * 0.05 * 1e-4 * bearing.length, rel=5e-3)
    assert matrix_error(point.stiffness * 1e-4 / load, stiffness) < 5e-3
    assert matrix_error(point.damping * 1e-2 / load, damping) < 5e-3


@pytest.mark.parametrize("cavitation", CAVITATIONS)
def test_friction_has_the_closed_form(cavitation):
    load, point = point_at(chart_bearing(1, cavitation=cavitation), 0.6)
    expected = 2 * np.pi**2 * point.sommerfeld / 0.8 + 0.3 * np.sin(point.attitude)
    assert point.friction_power / (100 * load * 1e-4) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("features", ["round", "grooved", "turbulent"])
def test_the_coefficients_are_the_slopes_of_the_force(features):
    bearing = article_bearing(**FEATURES[features])
    point = bearing.operating_point(181.0, 300.0)

    def force(shift=0.0, velocity=(0, 0)):
        return bearing.film(point.position + shift, 300.0, velocity).force

    stiffness = np.transpose([force(-shift) - force(shift) for shift in 1e-7 * np.eye(2)]) / 2e-7
    damping = np.transpose([force(0, -v) - force(0, v) for v in 1e-5 * np.eye(2)]) / 2e-5
    np.testing.assert_allclose(force(), [0, 181], atol=1e-5)
    assert matrix_error(point.stiffness, stiffness) < 1e-4
    assert matrix_error(point.damping, damping) < 1e-4


def test_a_lobed_journal_carries_the_load_on_average():
    bearing = article_bearing(journal_error=[Lobes(3, 0.1 * CLEARANCE)])
    position = bearing.operating_point(181.0, 300.0).position
    angles = np.linspace(0, 2 * np.pi, 50, endpoint=False)
    forces = [bearing.film(position, 300.0, journal_angle=angle).force for angle in angles]
    np.testing.assert_allclose(np.mean(forces, axis=0), [0, 181], atol=0.2)


def test_a_centred_journal_and_a_half_speed_whirl_carry_nothing():
    assert not article_bearing().film((0, 0), 300.0).pressure.any()
    whirling = article_bearing().film((1e-4, 0), 300.0, (0, 150 * 1e-4))
    assert np.abs(whirling.force).max() < 1e-10


def test_grooves_off_the_even_grid_have_nodes_on_their_edges():
    film = article_bearing(grooves=[Groove(4.6, 0.123)]).film(POSITION, 300.0)
    inside = np.abs(film.theta - 4.6) < 0.0615 + 1e-12
    assert np.all(np.diff(film.theta) > 0)
    np.testing.assert_allclose(film.theta[inside][[0, -1]], [4.5385, 4.6615])
    assert not film.pressure[inside].any()
    assert film.pressure[np.flatnonzero(inside)[-1] + 1, 8] > 0


def test_arrays_of_speeds_and_loads_give_the_single_results():
    bearing = article_bearing()
    points = bearing.operating_point([[100.0], [200.0]], [150, 250, 350])
    single = bearing.operating_point(200.0, 350)
    for name, value in vars(single).items():
        np.testing.assert_equal(getattr(points, name)[1, 2], value)


def test_turbulence_lifts_the_journal_only_where_the_film_is_fast():
    laminar = article_bearing(0.003)
    slow, fast = np.subtract(
        *(
            bearing.operating_point(181.0, [50.0, 500.0]).eccentricity_ratio
            for bearing in (laminar, replace(laminar, regime="auto"))
        )
    )
    assert slow == 0
    assert fast > 0.05


def test_a_load_that_the_film_cannot_carry_is_named():
    with pytest.raises(FitError, match=r"cannot carry a load of 1\.0000e8 N"):
        article_bearing().operating_point(1e8, 300.0)


def test_oil_has_its_grade_at_forty_degrees_and_thins_as_data_sheets_say():
    assert oil_viscosity(46, 40) == pytest.approx(46e-6 * 870)
    assert oil_viscosity(32, 100, density=1000) == pytest.approx(5.4e-3, rel=0.02)
    assert oil_viscosity(grade=32, celsius=60) / 870 == pytest.approx(15.2e-6, rel=0.02)


@pytest.mark.parametrize(
    ("reynolds", "within"), [(1e3, 0.08), (2e3, 0.05), (1e4, 0.05), (3e4, 0.05)]
)
def test_the_turbulent_factors_are_those_of_ng_and_pan(reynolds, within):
    # In the middle of a long film the flow is all around the bearing, and in a short one along it.
    speed, found = reynolds * 0.02 / (870 * 0.05 * 1e-4), []
    for aspect in (10, 0.01):
        laminar = chart_bearing(aspect, cavitation="gumbel")
        films = [b.film((1e-8, 0), speed) for b in (replace(laminar, regime="auto"), laminar)]
        found.append(12 * films[0].pressure.max() / films[1].pressure.max())
    np.testing.assert_allclose(found, reference.turbulence(reynolds), rtol=within)
