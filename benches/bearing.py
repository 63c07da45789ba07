"""Journal bearings. Errors are relative, against the same job on a much finer grid."""

import time
from dataclasses import replace
from functools import cache

import numpy as np

from benches.harness import race, report, scaling
from leastwise.bearing import (
    Groove,
    JournalBearing,
    Lobes,
    RigidRotor,
    log_decrement,
    orbit_width,
    stability_curve,
    tolerance_study,
)

ROUND = JournalBearing(0.0762, 0.075692, 381e-6, 0.013, regime="laminar")
GROOVED = replace(ROUND, grooves=[Groove(angle, np.radians(20)) for angle in (0, np.pi)])
MASS = 18.5
GRID, FINE_GRID = (72, 21), (288, 49)


def bench_operating_point():
    from tests.bearing.ross_peer import ross_coefficients

    ours, fine = (replace(GROOVED, grid=grid) for grid in (GRID, FINE_GRID))
    load = MASS * 9.80665

    def error(stiffness, speed):
        exact = fine.operating_point(load, speed).stiffness
        return np.abs(stiffness - exact).max() / np.abs(exact).max()

    race(
        "Operating point and coefficients, two grooves, 72x21",
        [200.0, 260.0, 320.0],
        lambda speed: ours.operating_point(load, speed).stiffness,
        {"ROSS PlainJournal": lambda speed: ross_coefficients(ours, load, speed)[1]},
        target=50,
        error=error,
    )


def bench_orbit_gumbel():
    _race_orbits("gumbel", "Gümbel", target=150, relaxation=1.8)


def bench_orbit_swift_stieber():
    _race_orbits("swift_stieber", "Swift-Stieber", target=20, relaxation=1.8)


def _race_orbits(cavitation, name, *, target, relaxation):
    from benches import _bearing_peers as peers

    rotor, fine = (
        RigidRotor(replace(ROUND, cavitation=cavitation, grid=grid), MASS)
        for grid in (GRID, (216, 33))
    )
    # Just below the threshold the whirl lasts the whole run, and RK4's fixed step is still stable.
    speed = 0.99 * rotor.threshold().speed
    rest = rotor.bearing.operating_point(rotor.static_load, speed).position
    exact = cache(lambda start: fine.orbit(speed, start=start).position[::2])

    def error(positions, start):
        return np.abs(positions - exact(start)).max() / ROUND.radial_clearance

    for job, start in (
        ("small kick", tuple(rotor.orbit(speed, revolutions=1).position[0])),
        ("kick of 0.2 c", (rest[0], rest[1] + 0.2 * ROUND.radial_clearance)),
    ):
        race(
            f"Orbit of 100 revolutions, {name}, 72x21, {job}",
            [start],
            (lambda start: rotor.orbit(speed, start=start), lambda orbit: orbit.position[::2]),
            {"RK4 on numba SOR": lambda start: peers.orbit(rotor, speed, start, 100, relaxation)},
            target=target,
            error=error,
        )


def bench_film():
    from scipy.sparse.linalg import spsolve

    from benches import _bearing_peers as peers

    bearing = replace(ROUND, cavitation="gumbel", grid=GRID)
    offsets = np.random.default_rng(0).uniform(-0.6, 0.6, (20, 2))
    aspect = bearing.length / bearing.diameter
    race(
        "One cold film, Gümbel, 72x21",
        [(x * bearing.radial_clearance, peers.reynolds_system(x, aspect, *GRID)) for x in offsets],
        lambda job: bearing.film(job[0], 400.0),
        {"spsolve alone": lambda job: spsolve(*job[1])},
        target=100,
    )


def bench_defaults():
    rotor = RigidRotor(replace(ROUND, regime="auto"), MASS)
    lobed = replace(rotor, bearing=replace(rotor.bearing, journal_error=[Lobes(3, 38e-6)]))
    cycles = np.linspace(0, 1000, 1_000_000)
    spiral = np.exp((2j * np.pi - 0.001) * cycles).view(float).reshape(-1, 2)
    spiral += np.random.default_rng(0).normal(0, 0.01, spiral.shape)
    for job, work, target in (
        ('threshold("orbit_width")', lambda: rotor.threshold("orbit_width"), "under 1 s"),
        ("threshold()", rotor.threshold, ""),
        ("threshold(), three-lobed journal", lobed.threshold, ""),
        ("orbit(), 100 rpm, from the centre", lambda: rotor.orbit(10.47, start=(0, 0)), ""),
        ("orbit(), developed whirl", lambda: rotor.orbit(525.0), ""),
        ("run_down_speed()", rotor.run_down_speed, ""),
        ("log_decrement(), a million samples", lambda: log_decrement(spiral[:, 0]), ""),
        ("orbit_width(), a million samples", lambda: orbit_width(spiral), ""),
    ):
        start = time.perf_counter()
        work()
        report(job, f"{1e3 * (time.perf_counter() - start):,.1f} ms", target=target)


def bench_threads():
    rotor, limits = RigidRotor(GROOVED, MASS), {"radial_clearance": (3e-4, 4e-4)}
    ratios = np.linspace(0.05, 0.75, 57)
    scaling("Stability curve, 57 points", [ratios], lambda r: stability_curve(rotor, r), target=1.8)
    scaling(
        "Tolerance study, 200 draws",
        [0],
        lambda seed: tolerance_study(rotor, **limits, viscosity=(0.01, 0.02), seed=seed),
        target=1.8,
    )
