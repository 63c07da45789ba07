"""Recipes: verdicts, every check, calibration, locating, and files."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from leastwise import FitError
from leastwise.inspection import Recipe
from tests import hard_use
from tests.inspection import scenes


@pytest.fixture(scope="module")
def washer(tmp_path_factory):
    return scenes.load(tmp_path_factory.mktemp("washer"), scenes.WASHER)


@pytest.fixture(scope="module")
def bracket(tmp_path_factory):
    return scenes.load(tmp_path_factory.mktemp("bracket"), scenes.BRACKET)


def test_sizes_are_judged(washer):
    good = washer.run(scenes.photograph(scenes.washer(203 + 156j), seed=0))
    assert (good.status, good.passed, good.failed, good.errors) == ("pass", True, (), {})
    assert good.values["outer_diameter"] == pytest.approx(4.8, abs=1e-3)
    large = pickle.loads(
        pickle.dumps(washer.run(scenes.photograph(scenes.washer(bore=71), seed=0)))
    )
    assert (large.status, large.failed, large.suspects) == ("fail", ("bore_diameter",), ("bore",))
    assert large.features["bore"].coverage == 1


@settings(max_examples=60)
@given(st.floats(0, 2 * np.pi), st.complex_numbers(max_magnitude=6), st.sampled_from([3, 8, 40]))
def test_a_three_pixel_burr_fails_wherever_it_lies(washer, place, shift, length):
    def rim(angles):
        return 3.0 * (abs((angles - place + np.pi) % (2 * np.pi) - np.pi) * 120 < length / 2)

    assert washer.run(
        scenes.photograph(scenes.washer(200 + 160j + shift, rim=rim), seed=1)
    ).failed == ("burr",)


@pytest.mark.parametrize("depth", [6, 25, 60])
def test_a_broken_rim_fails(washer, depth):
    broken = scenes.washer(rim=lambda angles: -depth * (abs(angles - 2) < 0.15 * np.pi))
    assert washer.run(scenes.photograph(broken, seed=2)).status == "fail"


def test_a_gap_may_be_allowed(tmp_path):
    text = scenes.WASHER.replace("radius_px = 120", "radius_px = 120\nmax_gap_px = 40").split(
        "burr ="
    )[0]
    recipe = scenes.load(tmp_path, text)
    for half_angle, failed in (0.1, ()), (0.3, ("outer",)):
        slotted = scenes.washer(
            rim=lambda angles, half=half_angle: -25.0 * (abs(angles - 2) < half)
        )
        assert recipe.run(scenes.photograph(slotted, seed=3)).failed == failed


def test_blank_cropped_and_wrong_images_are_errors(washer, bracket):
    ring, plate = (
        scenes.photograph(scenes.washer(), seed=4),
        scenes.photograph(scenes.bracket(), seed=4),
    )
    blank = scenes.photograph(np.full((600, 800), 9.0), seed=4)
    mirrored = scenes.photograph(scenes.bracket(mirrored=True), seed=4)
    for recipe, images in (
        (washer, [blank, 0 * blank, ring[:, :310], ring[:4, :4], plate, plate[150:, 200:]]),
        (bracket, [blank, 0 * blank, plate[:, :500], plate[:4, :4], ring, mirrored, 255 - plate]),
    ):
        for image in images:
            report = recipe.run(image)
            assert (report.status, report.passed) == ("error", False)
            assert np.isnan(list(report.values.values())).any()


@settings(max_examples=30)
@given(
    st.floats(-np.pi, np.pi),
    st.floats(-200, 200),
    st.floats(-130, 130),
    st.booleans(),
    st.booleans(),
)
def test_a_located_part_measures_the_same_anywhere(bracket, angle, x, y, dim, clutter):
    master = bracket.run(scenes.shade(scenes.bracket()))
    outside = scenes.bracket(complex(x, y), angle, clutter=clutter)
    report = bracket.run(scenes.photograph(outside, seed=5, brightness=0.5 if dim else 1.0))
    assert report.passed
    assert report.pose.apply((400, 300)) == pytest.approx((400 + x, 300 + y), abs=0.2)
    for name, truth in scenes.BRACKET_TRUTH.items():
        assert master.values[name] == pytest.approx(truth, abs=0.05)
        assert report.values[name] == pytest.approx(master.values[name], abs=0.05)


def keyed_disc(shift, angle):
    at = scenes.grid(700, 600, 350 + 300j + shift) * np.exp(-1j * angle)
    return np.maximum.reduce([abs(at) - 220, 60 - abs(at), 9 - abs(at - 150)])


@pytest.mark.parametrize(
    "hole", ["", 'hole = {shape = "circle", center_px = [500, 300], radius_px = 9, search_px = 5}']
)
def test_a_round_part_is_located_by_its_one_small_hole(tmp_path, hole):
    Image.fromarray(scenes.photograph(keyed_disc(0, 0), seed=6)).save(tmp_path / "disc.png")
    rim = 'rim = {shape = "circle", center_px = [350, 300], radius_px = 220}'
    recipe = scenes.load(
        tmp_path, f'version = 1\nlocate.reference = "disc.png"\n[features]\n{rim}\n{hole}'
    )
    for angle in np.linspace(0, 6, 9):
        assert recipe.run(scenes.photograph(keyed_disc(70 - 40j, angle), seed=7)).passed


def test_form_and_orientation_checks(tmp_path):
    recipe = scenes.load(
        tmp_path,
        """version = 1
        [features]
        base = {shape = "line", start_px = [50, 280], end_px = [350, 280]}
        top = {shape = "line", start_px = [50, 40], end_px = [350, 40]}
        side = {shape = "line", start_px = [30, 60], end_px = [30, 260]}
        hole = {shape = "circle", center_px = [120, 160], radius_px = 60}
        slot = {shape = "ellipse", center_px = [280, 160], semi_axes_px = [50, 30], angle_deg = 90}
        [checks]
        straight = {measure = "straightness", of = ["side"]}
        parallel = {measure = "parallelism", of = ["top", "base"]}
        square = {measure = "perpendicularity", of = ["side", "base"]}
        tilt = {measure = "angle", of = ["base", "top"], min = -0.5, max = 0.5}
        lean = {measure = "angle", of = ["base", "top"], max = 0.5}
        round = {measure = "roundness", of = ["hole"]}
        filtered = {measure = "roundness", of = ["hole"], upr = 3}
        eccentric = {measure = "concentricity", of = ["hole", "slot"]}""",
    )
    at = scenes.grid(400, 320, 0)
    x, y = at.real, at.imag
    top, side = 40 - 0.005 * (x - 200), 30 + 0.01 * (y - 160)
    hole = 60 + 0.5 * np.cos(3 * np.angle(at - 120 - 160j)) - abs(at - 120 - 160j)
    slot = 35 * (1 - np.hypot((x - 280) / 30, (y - 160) / 50))
    report = recipe.run(scenes.shade(np.maximum.reduce([top - y, y - 280, side - x, hole, slot])))
    expected = {
        "straight": 0,
        "parallel": 1.475,
        "square": 1.95,
        "tilt": 179.714,
        "lean": 179.714,
        "round": 1,
        "filtered": 0.5,
        "eccentric": 320,
    }
    assert report.passed
    assert report.values == pytest.approx(expected, abs=0.03)


def test_calibration_finds_the_pixel_size_and_the_edge_offset(washer, tmp_path):
    # Glare has eaten 0.4 px of the dark part all round.
    master = scenes.shade(scenes.washer() + 0.4)
    calibrated = washer.calibrate(master, known={"outer_diameter": 6.0, "bore_diameter": 3.5})
    assert (calibrated.pixel_size, calibrated.edge_offset_px) == pytest.approx(
        (0.025, -0.4), rel=0.05
    )
    calibrated.save(tmp_path / "calibrated.toml")
    other = Recipe.load(tmp_path / "calibrated.toml").run(
        scenes.shade(scenes.washer(outer=116, bore=73) + 0.4)
    )
    assert other.values["bore_diameter"] == pytest.approx(3.65, abs=5e-4)

    one = washer.calibrate(master, known={"outer_diameter": 6.0})
    assert (one.run(master).values["outer_diameter"], one.edge_offset_px) == (pytest.approx(6), 0)
    with pytest.raises(FitError, match="disagree"):
        washer.calibrate(master, known={"outer_diameter": 3.5, "bore_diameter": 6.0})
    with pytest.raises(ValueError, match="burr"):
        washer.calibrate(master, known={"burr": 1})


def test_a_located_recipe_survives_saving_pickling_threads_and_forks(bracket, tmp_path):
    image = scenes.photograph(scenes.bracket(50j, 2.0), seed=8)
    bracket.save(tmp_path / "copy.toml")
    expected = bracket.run(image).values
    for copy in Recipe.load(tmp_path / "copy.toml"), pickle.loads(pickle.dumps(bracket)):
        assert copy.run(image).values == expected
    Image.fromarray(image).save(tmp_path / "part.bmp")

    def run_files():
        return [report.values for report in bracket.run_files(3 * [tmp_path / "part.bmp"])]

    hard_use.assert_same_on_any_threads(run_files)
    hard_use.assert_survives_fork(run_files)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version = 1", "", "version = 2"),
        ("version = 1", "version = 3", "version 3"),
        ("pixel_size = 0.02", "", "needs pixel_size"),
        ("pixel_size = 0.02", "pixel_size = 0,02", "not valid TOML.*line 3"),
        ("radius_px = 70", "radius = 70", r"features\.bore.*`radius`"),
        ("radius_px = 70", "radius_px = nan", r"features\.bore.*radius_px"),
        ("min = 2.78", "minimum = 2.78", r"checks\.bore_diameter.*minimum"),
        ("min = 2.78", "min = 2.9", "above max"),
        ('of = ["bore"]', 'of = ["boar"]', "no feature 'boar'"),
        ('"diameter", of = ["bore"]', '"straightness", of = ["bore"]', "needs a line"),
        ('"diameter", of = ["bore"]', '"distance", of = ["bore"]', "2 different features"),
    ],
)
def test_a_wrong_recipe_is_refused_by_name(tmp_path, old, new, message):
    with pytest.raises(ValueError, match=message):
        scenes.load(tmp_path, scenes.WASHER.replace(old, new))


def test_a_keyway_that_is_not_measured_still_gives_the_angle(tmp_path):
    def hub(angle):
        at = scenes.grid(500, 500, 250 + 250j) * np.exp(-1j * angle)
        keyway = np.minimum(6 - abs(at.imag), 14 - abs(at.real - 56))
        return scenes.photograph(np.maximum.reduce([abs(at) - 170, 60 - abs(at), keyway]), seed=9)

    Image.fromarray(hub(0)).save(tmp_path / "hub.png")
    bore = '{shape = "circle", center_px = [250, 250], radius_px = 60, arc_deg = [15, 345]}'
    recipe = scenes.load(
        tmp_path, f'version = 1\nlocate.reference = "hub.png"\nfeatures.bore = {bore}'
    )
    for angle in -2.5, 0.3, 1.0, 2.9:
        assert recipe.run(hub(angle)).pose.angle == pytest.approx(angle, abs=0.01)


def test_a_faint_mark_is_not_the_feature_that_was_taught(bracket):
    mark = 16 - abs(scenes.grid(800, 600, 470 + 335j))
    undrilled = scenes.shade(scenes.bracket()) - 0.9 * (scenes.shade(mark) - scenes.DARK)
    assert list(bracket.run(undrilled).errors) == ["pin"]
