"""``leastwise calibrate parts``."""

import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from leastwise.cli import main
from leastwise.inspection import Camera, Recipe, read_image
from tests.inspection import scenes
from tests.inspection.grids import Scene

# Radii in px, of 0.025 mm each. Glare has eaten 0.4 px of each part all round.
RADII = {"a.png": (120, 70), "b.png": (117, 73), "c.png": (122, 68)}
KNOWN = "path,outer_diameter,Bore_Diameter\na.png,6.0,3.5\nb.png,5.85,\nc.png,,3.4\n"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("part.toml").write_text(f"# Ours.\n{scenes.WASHER}")
    Path("masters").mkdir()
    for name, (outer, bore) in RADII.items():
        image = scenes.shade(scenes.washer(outer=outer, bore=bore) + 0.4)
        Image.fromarray(np.round(image).astype(np.uint8)).save(f"masters/{name}")

    def run(known, options="--output new.toml"):
        Path("masters/known.csv").write_text(known)
        return CliRunner().invoke(main, f"calibrate parts part.toml masters/known.csv {options}")

    return run


def test_several_masters_give_the_scale_and_the_offset(run):
    printed = json.loads(run(KNOWN, "--output new.toml --json").stdout)
    recipe = Recipe.load("new.toml")
    assert recipe.pixel_size == pytest.approx(0.025, rel=1e-4)
    assert recipe.edge_offset_px == pytest.approx(-0.4, abs=0.02)
    assert "# Ours." in Path("new.toml").read_text()
    assert len(printed["residuals"]) == 4
    for row in printed["residuals"]:
        measured = recipe.run(read_image(f"masters/{row['master']}")).values[row["check"]]
        assert row["residual"] == pytest.approx(measured - row["known"], abs=2e-5)


def test_like_sizes_alone_leave_the_offset(run):
    assert "unchanged" in run("path;note;outer_diameter\na.png;new;6,0\nb.png;;5,85\n").stdout
    assert Recipe.load("new.toml").edge_offset_px == 0


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("5.85", "5.58", "outer_diameter of b.png is given as 5.58"),
        ("5.85", "-5.85", "b.png must be positive"),
        ("5.85", "", "known values of b.png must name"),
        ("b.png", "d.png", "line 3, column 'path': there is no file 'd.png'"),
        ("b.png", "blank.png", "blank.png was not measured"),
        ("outer_diameter", "outer_diameter (inch)", "but has"),
        ("outer_diameter", "bore_diameter", "each once"),
        ("outer_diameter", "burr", "but has"),
        ("path", "file", "the column 'path'"),
    ],
)
def test_a_wrong_table_is_named_and_nothing_is_written(run, old, new, cause):
    Image.new("L", (400, 320)).save("masters/blank.png")
    result = run(KNOWN.replace(old, new))
    assert cause in result.stderr
    assert (result.exit_code, Path("new.toml").exists()) == (2, False)


def test_inputs_are_not_overwritten_and_pixels_are_no_unit(run):
    assert "overwritten" in run(KNOWN, "--output masters/a.png").stderr
    Path("part.toml").write_text(scenes.WASHER.replace('unit = "mm"\npixel_size = 0.02\n', ""))
    assert "rough pixel_size" in run(KNOWN).stderr


def test_under_a_camera_only_the_offset_is_fitted():
    scene = Scene()
    camera = Camera.from_grid(scene.chessboard(), 5)
    eaten = scene.washer(0, (12 - 0.4 * camera.pixel_size, 6 + 0.4 * camera.pixel_size))
    calibrated = Recipe.teach(eaten, camera=camera).calibrate(eaten, {"rim_diameter": 24})
    assert calibrated.camera == camera
    assert calibrated.edge_offset_px == pytest.approx(-0.4, abs=0.03)
    bore = calibrated.run(eaten).values["hole_diameter"]
    assert bore == pytest.approx(12, abs=0.05 * camera.pixel_size)
