"""Bad input, limits, threads, forks, Ctrl-C, and properties of arbitrary bearings."""

import contextlib
import io
import pickle
import sys
from dataclasses import FrozenInstanceError, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from leastwise import FitError
from leastwise.bearing import (
    Groove,
    JournalBearing,
    Lobes,
    RigidRotor,
    _progress,
    log_decrement,
    oil_viscosity,
    orbit_width,
    stability_curve,
    to_ross,
    tolerance_study,
)
from tests import hard_use
from tests.bearing.cases import CAVITATIONS, CLEARANCE, article_bearing, article_rotor
from tests.bearing.test_criteria import spiral

ROTOR = article_rotor(cavitation="gumbel")
BEARING = ROTOR.bearing

REFUSALS = [
    ("diameter .* is it in m", lambda: replace(BEARING, diameter=75.692)),
    ("diameter", lambda: JournalBearing(76.2, 75.692, 0.381, 0.013)),
    ("length .* metres", lambda: replace(BEARING, length=76.2)),
    ("radial_clearance .* metres", lambda: replace(BEARING, radial_clearance=0.381)),
    ("viscosity must be positive", lambda: replace(BEARING, viscosity=np.nan)),
    ("viscosity must hold real", lambda: replace(BEARING, viscosity="13 cP")),
    ("cavitation must be one of", lambda: replace(BEARING, cavitation="reynolds")),
    ("widest_gap", lambda: replace(BEARING, grooves="widest")),
    ("Groove objects", lambda: replace(BEARING, grooves=[(0, 0.3)])),
    ("arc .* radians", lambda: replace(BEARING, grooves=[Groove(0, 20)])),
    ("overlap", lambda: replace(BEARING, grooves=[Groove(0, 1), Groove(6, 1)])),
    ("amplitudes", lambda: replace(BEARING, bore_error=[Lobes(2, 0.01)])),
    ("order", lambda: replace(BEARING, bore_error=[Lobes(1, 1e-6)])),
    ("order must be a whole", lambda: Lobes(2.5, 1e-6)),
    ("odd number", lambda: replace(BEARING, grid=(72, 20))),
    ("limit of 4096", lambda: replace(BEARING, grid=(10**30, 21))),
    ("limit of 129", lambda: replace(BEARING, grid=(72, 10**9 + 1))),
    ("speed must be positive", lambda: BEARING.film((0, 0), 0)),
    ("speed must be positive", lambda: BEARING.operating_point(181, [300, -1])),
    ("speed must be positive", lambda: ROTOR.orbit(-300)),
    ("load must be positive", lambda: to_ross(BEARING, 0, [300])),
    ("matching shapes", lambda: BEARING.operating_point([1, 2], [1, 2, 3])),
    ("1000000 points", lambda: BEARING.operating_point(np.ones((10**5, 1)), np.ones(10**5))),
    ("position must keep", lambda: BEARING.film((CLEARANCE, 0), 300)),
    ("position must be a pair", lambda: BEARING.film((0, 0, 0), 300)),
    ("velocity must be finite", lambda: BEARING.film((0, 0), 300, (0, np.inf))),
    ("start must keep", lambda: ROTOR.orbit(300, start=(0.1, 0))),
    ("limit of 100000", lambda: ROTOR.orbit(300, revolutions=1e18)),
    ("revolutions", lambda: ROTOR.orbit(300, revolutions=np.nan)),
    ("mass_per_bearing", lambda: RigidRotor(BEARING, 0)),
    ("unbalance .* kg m", lambda: replace(ROTOR, unbalance=120)),
    ("method must be one of", lambda: ROTOR.threshold("width")),
    ("eccentricity_ratios", lambda: stability_curve(ROTOR, [0.5, 1.0])),
    ("eccentricity_ratios", lambda: stability_curve(ROTOR, [])),
    ("RigidRotor", lambda: stability_curve(BEARING, [0.5])),
    ("limit of 100000", lambda: tolerance_study(ROTOR, samples=10**12)),
    ("viscosity .* low <= high", lambda: tolerance_study(ROTOR, viscosity=(0.02, 0.01))),
    ("amplitudes", lambda: tolerance_study(ROTOR, roundness=5)),
    ("signal .* row 3", lambda: log_decrement([0, 1, 0, np.nan] * 9)),
    ("masked", lambda: log_decrement(np.ma.masked_less([0, 1, -1] * 9, 0))),
    ("xy must have shape", lambda: orbit_width(np.ones((2, 50)))),
    ("limit of 3600", lambda: orbit_width(spiral(0), rays=10**9)),
    ("grade", lambda: oil_viscosity(30, 55)),
    ("temperature", lambda: oil_viscosity(32, 328)),
]


@pytest.mark.parametrize(("cause", "attempt"), REFUSALS, ids=[cause for cause, _ in REFUSALS])
def test_bad_input_is_refused_by_name(cause, attempt):
    with pytest.raises((ValueError, TypeError), match=cause):
        attempt()


def test_memory_layout_does_not_matter():
    trace, speeds = spiral(-0.1, noise=0.01), np.array([100.0, 200.0, 300.0])
    for copy in hard_use.awkward_copies(trace).values():
        np.testing.assert_equal(vars(orbit_width(copy)), vars(orbit_width(trace)))
        assert log_decrement(copy[:, 0]) == log_decrement(trace[:, 0])
    for copy in hard_use.awkward_copies(speeds).values():
        expected = BEARING.operating_point(181, speeds)
        np.testing.assert_equal(vars(BEARING.operating_point(181, copy)), vars(expected))


def test_results_are_immutable_picklable_and_brief():
    ratios = np.array([0.3, 0.4])
    results = [
        BEARING.film((1e-4, 0), 300),
        BEARING.operating_point(181, [200, 300, 400]),
        ROTOR.orbit(300, 2),
        ROTOR.threshold(),
        stability_curve(ROTOR, ratios),
        tolerance_study(ROTOR, viscosity=(0.01, 0.02), samples=3),
        orbit_width(spiral(0.1)),
    ]
    assert ratios.flags.writeable
    for result in results:
        copy = pickle.loads(pickle.dumps(result))
        np.testing.assert_equal(vars(copy), vars(result))
        assert len(repr(result)) < 120
        for name, value in [*vars(result).items(), *vars(copy).items()]:
            assert not (isinstance(value, np.ndarray) and value.flags.writeable)
            with pytest.raises(FrozenInstanceError):
                setattr(result, name, 0)
    assert pickle.loads(pickle.dumps(ROTOR)).threshold() == ROTOR.threshold()


def parallel_work():
    rotor = article_rotor(grid=(48, 9))
    return [
        vars(rotor.bearing.operating_point(181, [100, 200, 300])),
        vars(stability_curve(rotor, [0.2, 0.5, 0.9])),
        vars(tolerance_study(rotor, viscosity=(0.01, 0.02), samples=4)),
    ]


def test_threads_do_not_matter():
    hard_use.assert_same_on_any_threads(parallel_work)


def test_a_forked_child_finishes():
    hard_use.assert_survives_fork(parallel_work)


FINE = article_rotor(grid=(4096, 129))


@pytest.mark.parametrize(
    "endless",
    [
        lambda: article_rotor().orbit(520, 100_000),
        lambda: FINE.threshold("orbit_width"),
        FINE.run_down_speed,
        lambda: FINE.bearing.operating_point(181, np.linspace(100, 300, 1000)),
        lambda: stability_curve(FINE, np.linspace(0.1, 0.7, 50)),
    ],
    ids=["orbit", "threshold", "run down", "points", "curve"],
)
def test_ctrl_c_stops_long_work(endless):
    hard_use.assert_interruptible(endless)


def test_a_terminal_is_told_of_progress(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    finished = []

    def record(items, total, unit):
        for item in items:
            yield item
            finished.append(unit)

    monkeypatch.setattr(sys, "stderr", Terminal())
    monkeypatch.setattr(_progress, "with_progress", record)
    stability_curve(ROTOR, [0.2, 0.3, 0.4])
    ROTOR.orbit(300, 200)
    assert finished == ["threshold"] * 3 + ["x100 rev"] * 2


def decades(low, high):
    return st.floats(low, high).map(lambda exponent: 10**exponent)


ANGLES = st.floats(-7, 7)
LOBES = st.lists(st.builds(Lobes, st.integers(2, 5), st.floats(0, 2e-5), ANGLES), max_size=1)
BEARINGS = st.builds(
    JournalBearing,
    length=decades(-2, -0.7),
    diameter=st.just(0.1),
    radial_clearance=st.just(1e-4),
    viscosity=decades(-3, -0.5),
    grooves=st.lists(st.builds(Groove, ANGLES, st.floats(0, 1)), max_size=1)
    | st.just("widest_gap"),
    bore_error=LOBES,
    journal_error=LOBES,
    cavitation=st.sampled_from(CAVITATIONS),
    grid=st.just((48, 7)),
)
POSITIONS = st.tuples(*[st.floats(-4e-5, 4e-5)] * 2)


@given(BEARINGS, POSITIONS, ANGLES)
def test_turning_everything_turns_the_force(bearing, position, angle):
    def turned(errors):
        return [replace(lobes, phase=lobes.phase - lobes.order * angle) for lobes in errors]

    if not bearing.grooves or bearing.grooves == "widest_gap":
        bearing = replace(bearing, grooves=[Groove(1.0, 0.0)])
    other = replace(
        bearing,
        grooves=[replace(groove, angle=groove.angle + angle) for groove in bearing.grooves],
        bore_error=turned(bearing.bore_error),
        journal_error=turned(bearing.journal_error),
    )
    moved = complex(*position) * np.exp(1j * angle)
    expected = complex(*bearing.film(position, 300).force) * np.exp(1j * angle)
    found = complex(*other.film((moved.real, moved.imag), 300).force)
    assert found == pytest.approx(expected, rel=1e-6, abs=1e-6)


@given(decades(-2, 1.5), decades(-3, -1))
def test_a_scaled_rotor_has_the_scaled_threshold(scale, viscosity):
    small = article_rotor(viscosity, grid=(48, 7))
    sizes = ("length", "diameter", "radial_clearance")
    bearing = replace(small.bearing, **{name: scale * vars(small.bearing)[name] for name in sizes})
    large = RigidRotor(bearing, scale * small.mass_per_bearing, load=scale**2 * small.static_load)
    assert large.threshold().speed == pytest.approx(small.threshold().speed, rel=1e-5)


@given(BEARINGS, decades(-1, 7), decades(-1, 4))
def test_an_operating_point_carries_its_load_or_is_refused(bearing, load, speed):
    bearing = replace(bearing, journal_error=())
    with contextlib.suppress(FitError):
        film = bearing.film(bearing.operating_point(load, speed).position, speed)
        np.testing.assert_allclose(film.force, [0, load], atol=1e-4 * load)


@settings(max_examples=20)
@given(BEARINGS, decades(2, 3.5), st.sampled_from([0, 1e-6, 3e-5]), decades(0, 4), POSITIONS)
def test_any_rotor_stays_in_its_bore_and_has_a_threshold(bearing, mass, offset, speed, start):
    if offset or bearing.journal_error:
        # A forced rotor's search is long, so it gets the quicker film and a groove that stays put.
        bearing = replace(bearing, cavitation="gumbel", grooves=[Groove(1.5, 0.3)])
    rotor = RigidRotor(bearing, mass, unbalance=mass * offset)
    assert np.hypot(*rotor.orbit(speed, 2, start).position.T).max() < 1.5e-4
    with contextlib.suppress(FitError):
        assert rotor.threshold().speed > 0


@given(arrays(float, st.tuples(st.integers(1, 80), st.just(2))))
def test_any_trace_is_measured_or_refused(trace):
    with contextlib.suppress(ValueError):
        assert np.isfinite(log_decrement(trace[:, 0]))
    with contextlib.suppress(ValueError):
        assert np.isfinite(orbit_width(trace).growth)


@given(st.floats(), st.floats(), st.floats())
def test_any_numbers_give_a_finite_film_or_a_refusal(x, speed, velocity):
    with contextlib.suppress(ValueError):
        assert np.isfinite(article_bearing().film((x, 0.0), speed, (velocity, 0.0)).force).all()
