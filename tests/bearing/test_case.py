"""Case files, and the commands that read them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from leastwise.bearing import Case, Groove, Lobes, stability_curve, tolerance_study
from leastwise.cli import main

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


def test_the_case_of_the_first_release_opens_whole():
    case = Case.load(Path(__file__).parent / "released/0.1.0.toml")
    rotor, bearing = case.rotor, case.rotor.bearing
    sizes = (bearing.length, bearing.diameter, bearing.radial_clearance)
    assert sizes == pytest.approx((0.0381, 0.075, 63.5e-6))
    assert (bearing.viscosity, bearing.density) == pytest.approx((46e-6 * 860, 860))
    assert bearing.grooves == (Groove(np.radians(90), np.radians(30)),)
    assert bearing.bore_error == (Lobes(2, 10 * 1e-6),)
    assert bearing.journal_error == (Lobes(3, 1e-6, np.radians(45)),)
    assert (bearing.cavitation, bearing.regime, bearing.grid) == ("gumbel", "laminar", (96, 13))
    numbers = (rotor.mass_per_bearing, rotor.unbalance, rotor.load, case.speed)
    assert numbers == pytest.approx((120, 3e-4, 1500, 100 * np.pi))
    assert case.study == {
        "radial_clearance": pytest.approx((60e-6, 70e-6)),
        "viscosity": pytest.approx((0.03, 0.045)),
        "roundness": pytest.approx((0, 4e-6)),
        "roundness_of": "bore",
        "lobe_order": 5,
        "samples": 4,
        "seed": 7,
    }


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
