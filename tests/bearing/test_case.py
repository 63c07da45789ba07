"""Case files, and the commands that read them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from leastwise.bearing import (
    Case,
    Dam,
    FlexibleRotor,
    Oil,
    stability_curve,
    tolerance_study,
)
from leastwise.cli import main
from tests.bearing.test_criteria import probes

EXAMPLE = Path(__file__).parents[2] / "examples/pump.toml"


@pytest.fixture
def edited(tmp_path):
    def edit(old, new):
        assert old in EXAMPLE.read_text()
        path = tmp_path / "case.toml"
        path.write_text(EXAMPLE.read_text().replace(old, new, 1), encoding="utf-8")
        return path

    return edit


def run(*arguments):
    return CliRunner().invoke(main, ["bearing", *map(str, arguments)])


@pytest.mark.parametrize(
    "speed",
    [
        *("3000 rpm", "3000RPM", "3000 1/min", "3000 /min", "3000 min^-1", "3000 min⁻¹"),
        *("3000 r/min", "3000 rev/min", "50 Hz", "0.05 kHz", "314.159265 rad/s", "18000 deg/s"),
    ],
)
def test_speeds_count_revolutions(edited, speed):
    assert Case.load(edited("2980 rpm", speed)).speed == pytest.approx(100 * np.pi)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *(("4 mil", new) for new in ("101.6 µm", "101.6 μm", "4 mils", "4 thou", "0.004 in")),
        *(("55 degC", new) for new in ("55 °C", "55°C", "55 C", "131 degF", "328.15 K")),
        ("20 deg", "20°"),
        ("60 mm", "6e1\N{NO-BREAK SPACE}mm "),
        ('diametral_clearance = "4 mil"', 'radial_clearance = "2 mil"'),
        *(
            ('oil = { grade = 32, temperature = "55 degC" }', f'viscosity = "{new}"')
            for new in (
                "15.583 cP",
                "15.583 mPa s",
                "15.583 mPa·s",
                "15.583 mPa.s",
                "15.583e-3 Pa*s",
                "15.583 mPas",
            )
        ),
    ],
)
def test_other_spellings_give_the_same_rotor(edited, old, new):
    path = edited(old, new)
    path.write_bytes(path.read_bytes().partition(b"[study]")[0])
    found, expected = (
        Case.load(case).rotor.bearing.operating_point(400, 300).stiffness
        for case in (path, EXAMPLE)
    )
    np.testing.assert_allclose(found, expected, rtol=1e-4)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"60 mm"', "60", 'diameter .* unit, such as "30 mm", not 60'),
        ("60 mm", "60", "diameter .* unit"),
        ("60 mm", "60 m", "diameter .* is it in m"),
        ("60 mm", "60 kg", "diameter .* unit of length"),
        ("60 mm", "60,5 mm", "decimal point"),
        ("60 mm", "60 mm**9**9**9", "unit of length"),
        ("2980 rpm", "2 980 rpm", "speed must be a number"),
        ("2980 rpm", "-2980 rpm", "speed must be positive"),
        ("2980 rpm", "314 1/s", "speed is ambiguous"),
        ("2980 rpm", "314 s^-1", "speed is ambiguous"),
        ("20 deg", "20 Grad", "ambiguous unit 'Grad'"),
        ("40 kg", "2 ton", "ambiguous unit 'ton'"),
        ("length =", 'pads = { count = 4, arc = "70 deg" }\nlength =', "neither `grooves`"),
        ("32, temperature", "32, supply_temperature", "draws `supply_temperature`"),
        ("32,", "32, carry_over = 0.5,", "`carry_over` needs"),
        ("20 deg", "20 percent", "unit of angle"),
        ("length =", "lenght =", "unknown field `lenght`"),
        ("length =", 'radial_clearance = "2 mil"\nlength =', "exactly one of `radial_clearance`"),
        ("oil =", "# oil =", "exactly one of `viscosity` and `oil`"),
        ("grade = 32", "grade = 33", "grade must be one of"),
        ("version = 1", "version = 2", "version 2"),
    ],
)
def test_a_faulty_case_is_refused_with_its_cause(edited, old, new, cause):
    path = edited(old, new)
    with pytest.raises(ValueError, match=cause):
        Case.load(path)
    assert run("point", path).exit_code == 2


CASE = Case.load(EXAMPLE)
COMMANDS = {
    "point": ([], "min_film", lambda r: r.bearing.operating_point(r.static_load, CASE.speed)),
    "orbit": (
        ["--speed", "900 rad/s", "--revolutions", 3, "--start", "0 um", "0 um"],
        "time",
        lambda rotor: rotor.orbit(900, 3, (0, 0)),
    ),
    "threshold": (["--method", "floquet"], "rpm", lambda rotor: rotor.threshold("floquet")),
    "curve": (
        ["--eccentricity-ratios", 0.2, 0.6, 3],
        "speed",
        lambda rotor: stability_curve(rotor, [0.2, 0.4, 0.6]),
    ),
    "study": (
        ["--samples", 4],
        "speed",
        lambda rotor: tolerance_study(rotor, **{**CASE.study, "samples": 4}),
    ),
}


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_reports_what_python_finds(command, tmp_path):
    options, name, compute = COMMANDS[command]
    expected = getattr(compute(CASE.rotor), name)
    table, picture = tmp_path / "out.csv", tmp_path / "out.svg"
    shown = run(command, EXAMPLE, *options, "--output", table, "--plot", picture)
    assert shown.exit_code == 0, shown.output
    assert "rpm" in shown.output or "stiffness_xy" in shown.output
    assert "</svg>" in picture.read_text(encoding="utf-8")
    np.testing.assert_allclose(pd.read_csv(table)[name], expected)
    printed = json.loads(run(command, EXAMPLE, *options, "--json").output)
    np.testing.assert_equal(printed[name], expected)


def test_a_command_says_what_the_case_lacks(edited):
    path = edited('speed = "2980 rpm"', "")
    assert "give a speed" in run("point", path).output
    assert "would be overwritten" in run("threshold", path, "--output", path).output
    path.write_text(path.read_text().partition("[study]")[0])
    assert "needs a [study] table" in run("study", path).output


TURBINES = [
    EXAMPLE.with_name(f"turbine_{kind}.toml") for kind in ("sleeve", "lemon", "dam", "pads")
]


def test_the_keys_of_a_real_machine(tmp_path):
    path = tmp_path / "case.toml"
    study = '[study]\nsupply_temperature = ["40 degC", "122 degF"]\npreload = [0.1, 0.2]'
    path.write_text(f'{TURBINES[2].read_text()}load_angle = "-60 deg"\n{study}')
    case = Case.load(path)
    assert isinstance(case.rotor, FlexibleRotor)
    assert (case.rotor.critical_speed, case.rotor.load_angle) == pytest.approx(
        (100 * np.pi, -np.pi / 3)
    )
    assert case.rotor.bearing.viscosity == Oil(32, 45)
    assert repr(case.rotor.bearing.dams) == repr((Dam(np.radians(125), 0.056, 150e-6),))
    assert (*case.study["supply_celsius"], *case.study["preload"]) == pytest.approx(
        (40, 50, 0.1, 0.2)
    )
    assert len(json.loads(run("study", path, "--samples", 2, "--json").output)["speed"]) == 2


@pytest.mark.parametrize("case", TURBINES[1::2], ids=["lemon", "pads"])
@pytest.mark.parametrize("command", ["point", "orbit --revolutions 2", "threshold"])
def test_each_command_draws_a_shaped_bore(command, case, tmp_path):
    shown = run(*command.split(), case, "--plot", tmp_path / "out.svg")
    assert shown.exit_code == 0, shown.output
    assert "Assumed" not in shown.output
    assert "</svg>" in (tmp_path / "out.svg").read_text(encoding="utf-8")


def test_compare_shows_which_bearing_cures_the_whip(tmp_path):
    shown = run("compare", *TURBINES, "--output", tmp_path / "a.csv", "--plot", tmp_path / "a.svg")
    table = pd.read_csv(tmp_path / "a.csv", index_col="case")
    assert shown.exit_code == 0, shown.output
    expected = [Case.load(case).rotor.threshold().rpm for case in TURBINES]
    np.testing.assert_allclose(table.threshold_rpm, expected)
    assert (
        list(table.log_decrement > 0)
        == list(table.over_running_speed > 1)
        == [False, True, False, True]
    )


def test_a_case_that_fails_spares_the_others_in_a_comparison(edited):
    shown = run("compare", edited("[rotor]", '[rotor]\nload = "9000 kN"'), EXAMPLE)
    assert shown.exit_code == 2
    assert "cannot carry" in shown.output
    assert "996" in shown.output


def test_point_takes_a_range_of_speeds(tmp_path):
    options = ["--speeds", "100 rad/s", "300 rad/s", 3, "--plot", tmp_path / "a.svg"]
    assert (
        "stiffness_yy (MN/m)"
        in run("point", EXAMPLE, *options, "--output", tmp_path / "a.csv").output
    )
    expected = CASE.rotor.bearing.operating_point(CASE.rotor.static_load, [100, 200, 300])
    np.testing.assert_allclose(
        pd.read_csv(tmp_path / "a.csv").damping_xy, expected.damping[:, 0, 1]
    )


def test_threshold_says_what_it_assumed_and_what_unbalance_hides(edited):
    path = edited("[rotor]", 'grid = [72, 9]\n[rotor]\nunbalance = "807 g mm"')
    found = json.loads(run("threshold", path, "--json").output)
    assert found["least_rpm"] < 9000 < 40_000 < found["rpm"]
    notes = run("threshold", edited("grooves =", "# grooves =")).output
    assert all(word in notes for word in ("rigid shaft", "no grooves", "given film temperature"))


def test_a_curve_marks_oil_thinner_than_water():
    lines = run("curve", EXAMPLE, "--eccentricity-ratios", 0.1, 0.7, 2).output.splitlines()
    assert ["thinner than water" in line for line in lines[1:3]] == [False, True]


@pytest.mark.parametrize(
    ("growth", "size", "verdict"),
    [(0.08, 0.2, "grows"), (-0.1, 0.2, "decays"), (0.0, 0.2, "persists"), (0.0, 0.0, "none")],
)
@pytest.mark.parametrize(
    ("header", "unit"), [("time,x,y", 1), ("Time (ms),X [um],Y [um]", 1e3), ("", 1)]
)
def test_trace_reads_the_whirl_under_the_synchronous_part(
    growth, size, verdict, header, unit, tmp_path
):
    path, signals = tmp_path / "probes.csv", probes(growth, size)
    table = np.column_stack([unit * np.arange(len(signals)) / 3200, signals])
    np.savetxt(path, table, "%.6f", ",", header=header, comments="")
    found = json.loads(run("trace", path, "--speed", "2985 rpm", "--json").output)
    assert found["whirl"] == verdict
    if size:
        assert found["log_decrement"] == pytest.approx(-growth, abs=0.003)
        assert found["frequency"] == pytest.approx(0.47 * 100 * np.pi, rel=2e-3)


def test_trace_needs_to_know_when_the_samples_were_taken(tmp_path):
    path, signal = tmp_path / "probes.csv", probes(0.08, 0.2)[:, 0]

    def shown(columns, *options):
        pd.DataFrame(columns).to_csv(path, index=False)
        return run("trace", path, "--speed", "3000 rpm", *options).output

    time = np.arange(len(signal)) / 3200
    assert "give --rate" in shown({"x": signal})
    assert "grows" in shown({"x": signal}, "--rate", "3.2 kHz", "--plot", tmp_path / "a.svg")
    assert "time (ms)" in shown({"time": 1e3 * time, "x": signal})
    assert "line 102" in shown({"time": np.delete(time, 100), "x": signal[1:]})
