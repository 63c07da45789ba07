"""Published tables and recorded runs of ROSS, at the default grid."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq

from leastwise.bearing import (
    Dam,
    FlexibleRotor,
    Groove,
    JournalBearing,
    Oil,
    RigidRotor,
    TiltingPadBearing,
    oil_viscosity,
    stability_curve,
)
from tests.bearing.cases import TWO_GROOVES, chart_bearing, matrix_error, point_at, sleeve


def test_raimondi_and_boyd(data):
    for row in pd.read_csv(data / "bearing/raimondi_boyd.csv").query("eps <= 0.9").itertuples():
        bearing = chart_bearing(row.ld, grooves="widest_gap")
        load, point = point_at(bearing, row.eps)
        unit_flow = 0.05 * 1e-4 * 100 / (2 * np.pi) * bearing.length
        mean_pressure = load / (bearing.length * bearing.diameter)
        assert point.sommerfeld == pytest.approx(row.S, rel=0.02)
        assert np.degrees(point.attitude) == pytest.approx(row.attitude_deg, abs=1)
        assert point.friction_power / (load * 1e-2) == pytest.approx(row.f_R_over_c, rel=0.02)
        side_flow = row.Q_over_RcNL * row.Qs_over_Q
        assert point.side_flow / unit_flow == pytest.approx(side_flow, rel=0.02)
        assert mean_pressure / point.max_pressure == pytest.approx(row.P_over_pmax, rel=0.04)


def test_lund_and_thomsen(data):
    bearing = chart_bearing(0.5, grooves=TWO_GROOVES)
    for row in pd.read_csv(data / "bearing/lund_thomsen.csv").itertuples():
        load = bearing.operating_point(1.0, 100.0).sommerfeld / row.S
        point = bearing.operating_point(load, 100.0)
        # Their x axis points down.
        stiffness = [[row.Kyy, -row.Kyx], [-row.Kxy, row.Kxx]]
        damping = [[row.Byy, -row.Byx], [-row.Bxy, row.Bxx]]
        assert point.eccentricity_ratio == pytest.approx(row.eps, abs=0.002)
        assert matrix_error(point.stiffness * 1e-4 / load, stiffness) < 0.02
        assert matrix_error(point.damping * 1e-2 / load, damping) < 0.02


def test_the_short_bearing_stability_curve(data):
    table = pd.read_csv(data / "bearing/short_bearing.csv").query("eps != 0.75")
    rotor = RigidRotor(chart_bearing(0.01, cavitation="gumbel"), 1.0)
    curve = stability_curve(rotor, table.eps)
    np.testing.assert_allclose(curve.stability_parameter, table.Op.clip(0), rtol=5e-3)
    np.testing.assert_allclose(curve.whirl_ratio, table.whirl_ratio, rtol=5e-3)


@pytest.fixture
def read(data):
    return lambda name: json.loads((data / f"bearing/{name}.json").read_text())


def table_errors(bearing, rows):
    """The largest error of K and of C in a table that is scaled by the machined clearance."""
    machined = bearing.radial_clearance / (1 - bearing.preload)
    unit = bearing.operating_point(1e3, 100.0).sommerfeld * 1e3 * (1 - bearing.preload) ** 2
    errors = []
    for row in rows:
        load = unit / row["S"]
        point = bearing.operating_point(load, 100.0)
        errors.append(matrix_error(point.stiffness * machined / load, row["stiffness"]))
        errors.append(matrix_error(point.damping * machined * 100 / load, row["damping"]))
    return max(errors)


def test_the_lemon_of_lund_and_thomsen(read):
    bearing = chart_bearing(1, grooves=TWO_GROOVES, preload=0.5)
    assert table_errors(bearing, read("lund_thomsen_lemon_ld10")["rows"]) < 0.02


# ROSS misses the same rows: see the validation page.
@pytest.mark.parametrize(
    ("load", "length", "missed"),
    [("between", 0.05, (0.2, 1.2)), ("on", 0.1, (0.05, 0.1, 0.9, 0.95))],
)
def test_the_pads_of_someya(read, load, length, missed):
    options = {"pads": 4, "arc": np.radians(80), "load": load, "regime": "laminar"}
    rows = [row for row in read(f"someya_tilting4_{load}_m0")["rows"] if row["eps"] not in missed]
    assert table_errors(TiltingPadBearing(length, 0.1, 1e-4, 0.02, **options), rows) < 0.07


def test_the_dams_of_nicholas(read):
    for row in read("nicholas_pressure_dam")["rows"]:
        clearance, speed, load = row["radial_clearance"], row["rpm"] * np.pi / 30, 66.278
        dam = Dam(np.radians(row["step_deg"]), 0.75 * 0.0254, row["depth"])
        bearing = JournalBearing(0.0254, 0.0254, clearance, 0.0524, grooves=TWO_GROOVES, dams=[dam])

        # His threshold belongs to the table's Sommerfeld number, so the mass is what varies.
        def decrement(mass, bearing=bearing, load=load, speed=speed):
            return RigidRotor(bearing, mass, load=load).modes(speed).log_decrement[0]

        threshold = speed * np.sqrt(brentq(decrement, 5, 500) * clearance / load)
        assert threshold == pytest.approx(row["threshold_omega_sqrt_c_over_g"], rel=0.08)
        assert bearing.operating_point(load, speed).eccentricity_ratio == pytest.approx(
            row["eps"], abs=0.015
        )


def assert_near_ross(bearing, inputs, result, stiffness, damping):
    point = bearing.operating_point(inputs["W"], inputs["w"])
    assert point.eccentricity_ratio == pytest.approx(result["eps"], abs=0.005)
    assert matrix_error(point.stiffness, result["K"]) < stiffness
    assert matrix_error(point.damping, result["C"]) < damping
    return point


@pytest.mark.parametrize(
    ("name", "shape", "within"),
    [
        ("lemon", {"preload": 0.5}, 0.02),
        ("offset_halves", {"preload": 0.4, "offset": 1.0}, 0.02),
        (
            "three_lobe",
            {"preload": 0.5, "grooves": [Groove(*np.radians([a, 20])) for a in (90, 210, 330)]},
            0.02,
        ),
        # ROSS's default grid is too coarse for kyy here. test_ross.py holds a finer one to 2%.
        ("pressure_dam", {"dams": [Dam(np.radians(125), 0.05625, 150e-6)]}, 0.05),
    ],
)
def test_the_shaped_bores_of_ross(read, name, shape, within):
    run = read(f"ross_{name}")
    assert_near_ross(sleeve(**shape), run["inputs"], run["result"], within, 0.02)


def test_the_pads_of_ross(read):
    run, options = read("ross_tilting5_between"), {"arc": np.radians(60), "regime": "laminar"}
    bearing = TiltingPadBearing(0.0508, 0.1016, 74.9e-6, 0.0156, pads=5, preload=0.5, **options)
    assert_near_ross(bearing, run["inputs"], run["result"], 0.03, 0.03)


@pytest.mark.parametrize("name", ["loaded", "pump", "turbine"])
def test_the_adiabatic_runs_of_ross(read, name):
    run = read(f"ross_thermal_{name}")
    given, result = run["inputs"], run["adiabatic"]
    oil = Oil(32, given["Ts"], viscosity_decay=np.log(0.02784 / 0.004663) / 60)
    sizes = (given["L"], given["D"], given["c"])
    bearing = JournalBearing(*sizes, oil, grooves=TWO_GROOVES, regime="laminar")
    point = assert_near_ross(bearing, given, result, 0.05, 0.05)
    assert point.max_temperature == pytest.approx(result["Tmax"], abs=2)
    assert point.oil_flow == pytest.approx(result["Qs"], rel=0.02)


def test_the_pads_of_fillon(read):
    table, oil = read("fillon_tilting_pad_temperature"), Oil(32, 40, viscosity_decay=0.0341)
    options = {"pads": 4, "arc": np.radians(75), "preload": 0.47, "density": 860}
    bearing = TiltingPadBearing(0.07, 0.1, 0.53 * 148e-6, oil, **options)
    peaks = bearing.operating_point(1e4, np.multiply(table["rpm"], np.pi / 30)).max_temperature
    np.testing.assert_allclose(peaks - table["measured_peak_celsius"], [12, 3, -3, -10], atol=1)
    # The record does not give its carry-over. ROSS repeats it with all the oil carried over.
    bearing = replace(bearing, viscosity=replace(oil, carry_over=1.0))
    for run in table["ross_adiabatic"]:
        point = bearing.operating_point(1e4, run["rpm"] * np.pi / 30)
        assert point.max_temperature == pytest.approx(run["Tmax"], abs=2)
        assert matrix_error(point.stiffness, run["K"]) < 0.05
        assert matrix_error(point.damping, run["C"]) < 0.05


def test_turbulent_stiffness_is_the_slope_of_the_force_of_ross(read):
    for row in read("turbulent_two_groove")["rows"]:
        bearing = JournalBearing(0.0762, 0.075692, 381e-6, row["viscosity"], grooves=TWO_GROOVES)
        point = bearing.operating_point(181.0, row["speed"])
        assert point.eccentricity_ratio == pytest.approx(
            row["ross_ey100_tight_shear"]["eps"], abs=0.013
        )
        assert matrix_error(point.stiffness, row["ross_force_differenced_K"]) < 0.06


@pytest.mark.parametrize(
    ("name", "sizes", "celsius", "mass"),
    [("pump", (0.03, 0.06, 50.8e-6), 55, 40), ("turbine", (0.075, 0.1, 75e-6), 45, 500)],
)
def test_whip_thresholds(read, name, sizes, celsius, mass):
    table = read("jeffcott")
    bearing = JournalBearing(*sizes, oil_viscosity(32, celsius), grooves=TWO_GROOVES)
    criticals = np.multiply(table["shaft_critical_rpm"], np.pi / 30)
    found = [FlexibleRotor(bearing, mass, critical).threshold().rpm for critical in criticals]
    np.testing.assert_allclose(found, table[name]["threshold_rpm"], rtol=2e-3)
