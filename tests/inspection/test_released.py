"""The recipes and cameras that releases have written still open, and still mean the same."""

import shutil
from pathlib import Path

import pytest
from PIL import Image

from leastwise.inspection import Camera, Recipe, read_image
from tests.inspection import grids, scenes
from tests.inspection.test_callouts import plate
from tests.inspection.test_drawings import bracket_drawing


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(Path(__file__).parent / "released", tmp_path, dirs_exist_ok=True)
    Image.fromarray(scenes.photograph(scenes.bracket(), seed=0)).save(tmp_path / "master.png")
    return tmp_path


def whole(path, image):
    report = Recipe.load(path).run(image)
    assert report.passed, report.causes
    assert len(report.values) == path.read_text("latin-1").count("measure =")
    return report


def test_version_1(folder):
    report = whole(folder / "recipe-1.toml", read_image(folder / "master.png"))
    assert report.values["bore"] == pytest.approx(0.05 * 68.2, abs=2e-3)


def test_only_version_1_may_be_in_the_code_page_of_windows(folder):
    for version in "12":
        text = scenes.WASHER.replace('"mm"', '"µm"').replace("version = 1", f"version = {version}")
        (folder / f"{version}.toml").write_text(text, "cp1252")
    assert Recipe.load(folder / "1.toml").unit == "µm"
    with pytest.raises(ValueError, match="not UTF-8"):
        Recipe.load(folder / "2.toml")


def test_version_2(folder):
    Image.fromarray(plate()).save(folder / "plate.png")
    whole(folder / "recipe-2.toml", plate(5j, 0.2))


def test_version_2_with_a_drawing(folder):
    bracket_drawing(folder / "part.dxf", 0, scale=0.01)
    whole(folder / "recipe-2-drawing.toml", scenes.photograph(scenes.bracket(9, 1), seed=1))


def test_version_2_with_a_camera_of_version_1(folder):
    scene = grids.Scene()
    assert scene.error_px(Camera.load(folder / "camera-1.toml")) < 0.1
    Image.fromarray(scene.washer(0, (20, 12))).save(folder / "washer.png")
    whole(folder / "recipe-2-camera.toml", scene.washer(5j, (20, 12)))
