"""Journal bearings. Errors are relative, against the same job on a much finer grid."""

import time
import timeit
from dataclasses import replace
from functools import cache, partial
from itertools import product

import numpy as np

from benches.harness import race, report, scaling
from leastwise.bearing import (
    FlexibleRotor,
    Groove,
    JournalBearing,
    Lobes,
    Oil,
    RigidRotor,
    TiltingPadBearing,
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
        error=error,
    )


def bench_machines():
    from tests.bearing.cases import LOAD, MACHINES, SPEED, pads, sleeve
    from tests.bearing.ross_peer import ross_bearing

    oil = Oil(32, 45, viscosity_decay=0.03)
    three = [Groove(*np.radians([angle, 20])) for angle in (90, 210, 330)]
    for name, bearing in {
        "lemon": MACHINES["lemon"],
        "offset halves": sleeve(preload=0.4, offset=1.0),
        "three lobes": sleeve(preload=0.5, grooves=three),
        "pressure dam": MACHINES["dam"],
        "heat balance": sleeve(oil),
        "five pads": pads(),
        "five pads, heat balance": pads(oil),
    }.items():
        exact = cache(partial(replace(bearing, grid=(720, 49)).operating_point, LOAD))

        def error(stiffness, speed, exact=exact):
            return np.abs(stiffness - exact(speed).stiffness).max() / np.abs(stiffness).max()

        race(
            f"Operating point, {name}",
            [SPEED, 0.5 * SPEED],
            lambda speed, bearing=bearing: bearing.operating_point(LOAD, speed).stiffness,
            {"ROSS": lambda w, bearing=bearing: ross_bearing(bearing, LOAD, w).K(w)[:2, :2]},
            error=error,
        )


def bench_orbit_gumbel():
    _race_orbits("gumbel", "Gümbel")


def bench_orbit_swift_stieber():
    _race_orbits("swift_stieber", "Swift-Stieber")


def _race_orbits(cavitation, name):
    """Time a spread of starts, lengths and speeds once, and then race its worst."""
    from benches import _bearing_peers as peers

    rotor, fine = (
        RigidRotor(replace(ROUND, cavitation=cavitation, grid=grid), MASS)
        for grid in (GRID, (216, 33))
    )
    onset, clearance, jobs = rotor.threshold().speed, ROUND.radial_clearance, {}
    for share, revolutions in product((0.6, 0.9, 0.99, 1.1), (5, 20, 100)):
        kick = rotor.orbit(share * onset, 1).position[0] / clearance
        for place, start in {
            "a kick": kick,
            "(0.55, -0.25)": (0.55, -0.25),
            "the centre": (0, 0),
        }.items():
            title = f"{revolutions} revolutions from {place} at {share}"
            jobs[title] = (share * onset, revolutions, tuple(clearance * np.array(start)))

    def peer(job):
        return peers.orbit(rotor, job[0], job[2], job[1], 1.8)

    def path(job):
        return rotor.orbit(*job)

    def judged(job):
        orbit = rotor.orbit(*job)
        return orbit if orbit.outcome else None

    def seconds(work, job, repeats):
        return min(
            timeit.repeat(lambda: work(job), timer=time.process_time, number=1, repeat=repeats)
        )

    peer((onset, 1, (0.0, 0.0)))
    theirs = {title: seconds(peer, job, 1) for title, job in jobs.items()}
    for what, ours in (("path", path), ("path and outcome", judged)):
        ratios = {title: theirs[title] / seconds(ours, job, 3) for title, job in jobs.items()}
        worst = min(ratios, key=ratios.get)
        report(
            f"{name} {what}, median ratio of {len(jobs)}", f"{np.median([*ratios.values()]):.0f}"
        )
        race(
            f"{name} {what}, the worst: {worst}",
            [jobs[worst]],
            (ours, lambda orbit: orbit.position[::2]),
            {"RK4 on numba SOR": peer},
            error=lambda found, job: (
                np.abs(found - fine.orbit(*job).position[::2]).max() / clearance
            ),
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
    )


def bench_defaults():
    from tests.bearing.cases import sleeve

    rotor = RigidRotor(replace(ROUND, regime="auto"), MASS)
    lobed = replace(rotor, bearing=replace(rotor.bearing, journal_error=[Lobes(3, 38e-6)]))
    lemon = replace(GROOVED, viscosity=Oil(32, 45), preload=0.5, regime="auto")
    flexible, grooved = FlexibleRotor(lemon, MASS, 200.0), replace(rotor, bearing=GROOVED)
    pump = JournalBearing(
        0.03, 0.06, 50.8e-6, 0.0156, grooves=GROOVED.grooves, journal_error=[Lobes(3, 3e-6)]
    )
    light = RigidRotor(pump, 40.0, load=1e-3, unbalance=4e-5)
    pads = TiltingPadBearing(
        0.075, 0.1, 142e-6, Oil(68, 39), pads=6, arc=0.89, preload=0.2, pivot_stiffness=1e9
    )
    shaken = FlexibleRotor(pads, 812.0, 670.0, unbalance=0.0345)
    whipping = FlexibleRotor(sleeve(preload=0.5), 500.0, 314.0)
    cycles = np.linspace(0, 1000, 1_000_000)
    spiral = np.exp((2j * np.pi - 0.001) * cycles).view(float).reshape(-1, 2)
    spiral += np.random.default_rng(0).normal(0, 0.01, spiral.shape)
    for job, work in (
        ('threshold("orbit_width")', lambda: rotor.threshold("orbit_width")),
        ("threshold()", rotor.threshold),
        ("threshold(), three-lobed journal", lobed.threshold),
        ("threshold(), flexible shaft, lemon, heat balance", flexible.threshold),
        ("threshold(), no load, unbalance and lobes", light.threshold),
        ("threshold(), pads on flexible pivots, large unbalance", shaken.threshold),
        ("orbit(), 100 rpm, from the centre", lambda: rotor.orbit(10.47, start=(0, 0)).outcome),
        ("orbit(), developed whirl", lambda: rotor.orbit(525.0).outcome),
        ("orbit(), developed whirl, two grooves", lambda: grooved.orbit(450.0).outcome),
        ("run_down_speed()", rotor.run_down_speed),
        ("run_down_speed(), flexible shaft, lemon", whipping.run_down_speed),
        ("log_decrement(), a million samples", lambda: log_decrement(spiral[:, 0])),
        ("orbit_width(), a million samples", lambda: orbit_width(spiral)),
    ):
        seconds = min(timeit.repeat(work, timer=time.process_time, number=1, repeat=2))
        report(job, f"{1e3 * seconds:,.1f} ms")


def bench_threads():
    rotor, limits = RigidRotor(GROOVED, MASS), {"radial_clearance": (3e-4, 4e-4)}
    ratios = np.linspace(0.05, 0.75, 57)
    scaling("Stability curve, 57 points", [ratios], lambda r: stability_curve(rotor, r))
    scaling(
        "Tolerance study, 200 draws",
        [0],
        lambda seed: tolerance_study(rotor, **limits, viscosity=(0.01, 0.02), seed=seed),
    )
