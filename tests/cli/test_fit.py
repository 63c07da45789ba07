"""``leastwise fit``."""

import csv
import json

import numpy as np
import pytest
from click.testing import CliRunner

from leastwise.cli import main


def run(*arguments):
    return CliRunner().invoke(main, ["fit", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def points(tmp_path):
    path = tmp_path / "points.csv"
    path.write_text("part,x,y\n=1+1,0,0\n=1+1,2,2\n=1+1,4,4\n$\\a$,0,0\n$\\a$,4,0\nlone,1,1\n")
    return path


def test_all_real_washers_are_fitted(data):
    washers = data / "geometry" / "washers"
    result = run("circle", washers / "outer_edge_points.csv", "--group", "part", "--json")
    diameters = [row["diameter"] for row in json.loads(result.stdout)]
    measured = np.genfromtxt(washers / "cmm_mm.csv", delimiter=",", names=True)["d_outer"]
    assert result.exit_code == 0
    assert np.std(measured / diameters) / np.mean(measured / diameters) < 5e-4


def test_a_failed_group_spares_the_others_and_names_stay_text(points, tmp_path):
    output, plot = tmp_path / "out.csv", tmp_path / "out.png"
    result = run("line", points, "--group", "part", "--output", output, "--plot", plot)
    first, second, third = csv.DictReader(output.read_text().splitlines())
    assert result.exit_code == 2
    assert (first["part"], float(first["angle"])) == ("'=1+1", pytest.approx(45))
    assert float(second["point_x"]) == 2
    assert "too few" in third["error"]
    assert plot.read_bytes().startswith(b"\x89PNG")


def test_without_groups_json_is_one_object(points, tmp_path):
    result = run("circle", points, "--loss", "l2", "--json", "--plot", tmp_path / "out.svg")
    assert json.loads(result.stdout).keys() >= {"center", "radius", "scale", "n_outliers"}


def test_errors_are_messages_and_the_input_is_never_overwritten(points):
    before = points.read_text()
    for arguments, message in (["--output", points], "overwritten"), (["--group", "lot"], "'lot'"):
        result = run("line", points, *arguments)
        assert result.exit_code == 2
        assert message in result.stderr
    assert points.read_text() == before
