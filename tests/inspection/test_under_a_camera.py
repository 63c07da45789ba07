"""Recipes under a tilted camera with a distorting lens."""

import pickle

import numpy as np
import pytest
from scipy.special import ndtr

from leastwise.inspection import Camera, Recipe
from tests.inspection import grids, scenes

SCENE = grids.Scene(size=(1000, 750), tilt=20, barrel=0.1)
PLACES = [0, 22 + 12j, -22 + 12j, 22 - 11j, -21 - 12j]


@pytest.fixture(scope="module")
def camera():
    return Camera.from_grid(SCENE.chessboard(pitch=4), 4, "mm")


def bracket(place, angle, chip=0.0):
    at = (SCENE._places() - place) * np.exp(-1j * angle)
    outside = np.maximum.reduce(
        [
            abs(at.real) - 10,
            abs(at.imag) - 6,
            2.5 - abs(at + 4),
            1.5 - abs(at - 5 - 2j),
            chip - abs(at - 6j),
        ]
    )
    return SCENE._photograph(ndtr(SCENE._blurs(outside)))


def test_a_washer_measures_the_same_anywhere_in_the_field(camera):
    recipe = Recipe.teach(SCENE.washer(PLACES[1], (9, 5)), camera=camera)
    for place in PLACES:
        report = recipe.run(SCENE.washer(place, (9, 5)))
        assert (report.status, report.flaws) == ("pass", ())
        assert list(report.values.values()) == pytest.approx([18, 10], abs=0.1 * camera.pixel_size)


def test_a_part_is_located_and_its_outline_judged_in_any_pose(camera, tmp_path):
    Recipe.teach(bracket(PLACES[2], 0.3), camera=camera).save(tmp_path / "part.toml")
    recipe = pickle.loads(pickle.dumps(Recipe.load(tmp_path / "part.toml")))
    assert (recipe.unit, recipe.camera) == ("mm", camera)
    for angle, place in enumerate(PLACES):
        report = recipe.run(bracket(place, angle))
        assert report.passed
        assert sorted(report.values.values()) == pytest.approx(
            [3, 5, 12, 20], abs=0.1 * camera.pixel_size
        )
        (flaw,) = recipe.run(bracket(place, angle, chip=0.4)).flaws
        assert (flaw.kind, flaw.height) == ("missing", pytest.approx(0.4, abs=0.06))
        assert SCENE.plane(*flaw.position) == pytest.approx(
            place + 5.6j * np.exp(1j * angle), abs=0.2
        )


def test_features_drawn_on_the_image_need_no_reference(camera, tmp_path):
    camera.save(tmp_path / "camera.toml")
    recipe = scenes.load(
        tmp_path,
        """version = 2
        camera = "camera.toml"
        features.rim = {shape = "circle", center_px = [500, 375], radius_px = 108}
        checks.size = {measure = "diameter", of = ["rim"], nominal = 18, tolerance = 0.02}""",
    )
    assert recipe.run(SCENE.washer(0, (9, 5))).passed
    with pytest.raises(ValueError, match="1000 x 750 px"):
        recipe.run(SCENE.washer(0, (9, 5))[:700])
    with pytest.raises(ValueError, match="in inch, but its camera is in mm"):
        recipe.edited(recipe.to_dict() | {"unit": "inch"})


def test_a_part_outside_the_calibrated_area_does_not_pass():
    camera = Camera.from_grid(SCENE.chessboard(pitch=4, squares=(9, 9)), 4, "mm")
    recipe = Recipe.teach(SCENE.washer(0, (9, 5)), camera=camera)
    assert "calibrated area" in recipe.run(SCENE.washer(PLACES[1], (9, 5))).errors["part"]
