"""``leastwise fit`` and ``leastwise find``."""

import csv
import json

import numpy as np
import pytest
from click.testing import CliRunner

from leastwise.cli import main
from tests.geometry import edges, solids


def run(*arguments, command="fit"):
    return CliRunner().invoke(main, [command, *map(str, arguments)], catch_exceptions=False)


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


@pytest.mark.parametrize("shape", ["rectangle", "cylinder", "cone"])
def test_the_solids_are_printed_and_drawn(shape, tmp_path):
    edge = getattr(solids, shape)(np.random.default_rng(0), 200, 0.2)
    np.save(path := tmp_path / "scan.npy", np.vstack([edge.points, edge.points[:3] * np.nan]))
    row = json.loads(run(shape, path, "--json", "--plot", tmp_path / "out.png").stdout)
    name, truth = {
        "rectangle": ("corner_radius", 10),
        "cylinder": ("radius", 50),
        "cone": ("half_angle", np.degrees(0.3)),
    }[shape]
    assert row[name] == pytest.approx(truth, abs=0.3)
    assert (row["n_points"], row["n_outliers"], row["n_missing"]) == (200, edge.burr.sum(), 3)


def test_a_circle_takes_a_radius_and_lies_in_space_unless_a_coordinate_is_constant(tmp_path):
    rng, path = np.random.default_rng(1), tmp_path / "section.csv"
    flat = np.column_stack([edges.circle(rng).points, np.full(100, 7)])
    for points, dimension in (flat, 2), (flat @ solids.random_frame(rng), 3):
        np.savetxt(path, points, delimiter=",")
        row = json.loads(run("circle", path, "--radius", 100, "--json").stdout)
        assert (len(row["center"]), row["radius"]) == (dimension, pytest.approx(100, abs=1e-12))
    assert "--radius" in run("plane", path, "--radius", 100).stderr


def test_find_lists_and_draws_what_there_is(tmp_path):
    rng, path, output = np.random.default_rng(2), tmp_path / "scene.npy", tmp_path / "out.csv"
    np.save(
        path,
        np.vstack(
            [solids.in_clutter(rng, shape, 0.4, 1000).points for shape in ("plane", "sphere")]
        ),
    )
    options = "--count", 5, "--output", output, "--plot", tmp_path / "out.png"
    assert run("plane,sphere", path, *options, command="find").exit_code == 0
    rows = {row["shape"]: row for row in csv.DictReader(output.read_text().splitlines())}
    assert rows.keys() == {"plane", "sphere"}
    assert float(rows["sphere"]["radius"]) == pytest.approx(0.15, abs=0.001)
    nothing = run("sphere", path, "--radius-range", 0.3, 0.4, "--json", command="find")
    assert (nothing.exit_code, json.loads(nothing.stdout)) == (2, [])
    assert "dimensions" in run("ellipse,plane", path, command="find").stderr
