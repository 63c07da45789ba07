"""Cameras from rendered grids, whose truth is known, and from real ones."""

import json
import pickle
import re

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from leastwise import FitError, plot, set_num_threads
from leastwise._core.camera import find_grid
from leastwise.cli import main
from leastwise.geometry import fit_circle
from leastwise.inspection import Camera, find_ellipse, read_image
from tests.inspection.grids import Scene, coin_errors_mm, held_out_px

SCENE = Scene()


@pytest.fixture(scope="module")
def board():
    return SCENE.chessboard()


@pytest.fixture(scope="module")
def camera(board):
    return Camera.from_grid(board, 5)


@pytest.mark.parametrize("pattern", [Scene.chessboard, Scene.dots])
@pytest.mark.parametrize(
    "view",
    [
        {},
        {"tilt": 0, "turn": 0, "barrel": 0, "noise": 0},
        {"tilt": 45, "turn": 45},
        {"barrel": -0.08},
        {"aspect": 4 / 3},
        {"center": 40 + 30j},
        {"depth": 70, "tilt": 30},
    ],
    ids=str,
)
def test_the_whole_calibrated_area_maps_to_the_true_plane(view, pattern):
    scene = Scene(**view)
    camera = Camera.from_grid(pattern(scene), 5)
    assert camera.covers([[60, 60], [740, 540]]).all()
    assert scene.error_px(camera) < (0.15 if scene.tilt > 30 else 0.1)
    assert camera.rms_px < 0.05


@pytest.mark.parametrize("is_light", [False, True])
@pytest.mark.parametrize(
    ("pitch", "diameter"), [(1, 0.5), (5, 0.08), (5, 0.3), (5, 0.75), (12, 0.5)]
)
def test_dots_of_any_size_give_the_true_scale(pitch, diameter, is_light):
    image = SCENE.dots(pitch, diameter)
    assert SCENE.error_px(Camera.from_grid(~image if is_light else image, pitch)) < 0.3


@pytest.mark.parametrize("pitch", [1, 1.7, 14])
def test_squares_of_any_size_give_the_true_scale(pitch):
    assert SCENE.error_px(Camera.from_grid(SCENE.chessboard(pitch), pitch)) < 0.1


def test_a_whole_board_calibrates_only_its_surroundings():
    camera = Camera.from_grid(SCENE.chessboard(squares=(10, 7)), 5)
    assert len(camera.marks.points) == 9 * 6
    assert camera.covers(camera.marks.points).all()
    assert not camera.covers([[5, 5], [400, 590], [-50, 300]]).any()
    assert SCENE.error_px(camera) < 0.1


def test_clutter_dust_and_uneven_light_do_not_move_the_camera():
    image = SCENE.dots().astype(float)
    image[200:330, 250:460] = np.random.default_rng(1).integers(0, 255, (130, 210))
    x, y = np.round(find_grid(image)[0][40]).astype(int)
    image[y - 6 : y + 6, x : x + 14] = 30
    camera = Camera.from_grid(image * np.linspace(0.2, 1, 800), 5)
    assert np.hypot(*(camera.marks.points[camera.marks.inliers] - [x, y]).T).min() > 20
    assert SCENE.error_px(camera) < 0.1


def test_markers_in_the_light_squares_do_not_move_the_camera(board):
    y, x = np.ogrid[:600, :800]
    place = SCENE.plane(x, y) / 5
    is_marker = np.maximum(abs(place.real % 1 - 0.5), abs(place.imag % 1 - 0.5)) < 0.35
    is_bit = np.sin(43 * place.real) * np.sin(29 * place.imag) > 0.2
    camera = Camera.from_grid(np.where(is_marker & ~is_bit, 30, board), 5)
    assert len(camera.marks.points) > 200
    assert SCENE.error_px(camera) < 0.1


@pytest.mark.parametrize("pixel", [(400, 300), (130, 120), (680, 120), (130, 480), (680, 480)])
def test_a_washer_measures_the_same_anywhere(camera, pixel):
    center = SCENE.plane(*pixel)
    image = SCENE.washer(center, (7, 4))
    for radius in 7, 4:
        start = camera.to_plane(pixel)
        rough = fit_circle(camera.to_image(start + radius * np.array([[1, 0], [0, 1], [-1, 0]])))
        edge = find_ellipse(image, pixel, (rough.radius, rough.radius), 0, search=13)
        diameter = fit_circle(camera.to_plane(edge.points)).diameter
        assert abs(diameter - 2 * radius) < 0.1 * camera.pixel_size


def test_the_plane_agrees_with_the_image_at_its_center(camera):
    center = np.array([399.5, 299.5])
    assert camera.to_plane(center) == pytest.approx(center * camera.pixel_size)
    after, before = (
        camera.to_image((center + step * np.eye(2)) * camera.pixel_size) for step in (0.5, -0.5)
    )
    steps = after - before
    assert np.trace(steps) == pytest.approx(2, rel=1e-5)
    assert steps[0, 1] == pytest.approx(steps[1, 0], abs=1e-5)


def test_to_image_undoes_to_plane(camera):
    pixels = np.random.default_rng(0).uniform(-50, 850, (40, 50, 2))
    assert abs(camera.to_image(camera.to_plane(pixels)) - pixels).max() < 1e-8
    assert np.isnan(camera.to_image([[1e5, -1e5], [-1e5, 1e5]])).any()
    assert camera.to_plane(np.empty((0, 2))).shape == (0, 2)


@pytest.mark.parametrize("height", [10, -4])
def test_a_tilted_view_gives_the_scale_at_a_height(board, height):
    assert SCENE.error_px(Camera.from_grid(board, 5, height=height), height) < 0.1


@pytest.mark.parametrize(
    "view", [{"tilt": 3}, {"aspect": 4 / 3}, {"aspect": 0.75, "barrel": 0, "tilt": 0}], ids=str
)
def test_a_view_that_does_not_tell_the_distance_asks_for_it(view):
    scene = Scene(**view)
    image = scene.chessboard()
    with pytest.raises(FitError, match="give distance"):
        Camera.from_grid(image, 5, height=10)
    distance = scene.depth * np.cos(np.radians(scene.tilt))
    assert scene.error_px(Camera.from_grid(image, 5, height=10, distance=distance), 10) < 0.1
    assert Camera.from_grid(image, 5, height=10, distance=np.inf) == Camera.from_grid(image, 5)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: np.full((300, 400), 90, np.uint8), "blank"),
        (lambda: np.random.default_rng(0).normal(size=(300, 400)), "no chessboard"),
        (lambda: SCENE.washer(0, (20, 10)), "no chessboard"),
        (lambda: SCENE.dots(steps=(1, 0.5 + 0.866j)), "square grid"),
        (lambda: SCENE.dots(steps=(1, 1.5j)), "square grid"),
        (lambda: SCENE.dots(diameter=0.95), "square grid"),
        (lambda: SCENE.chessboard(squares=(4, 4)), "too small to fit: 9 marks"),
        (lambda: SCENE.dots(count=(9, 2)), "too small to fit: 18 marks"),
        (lambda: np.eye(8), "8 x 8 px is too small"),
    ],
)
def test_an_image_without_a_usable_grid_says_why(make, cause):
    with pytest.raises(FitError, match=cause):
        Camera.from_grid(make(), 5)


def test_a_crumpled_grid_is_refused():
    y, x = np.mgrid[:600, :800]
    waves = np.sin((x + 6 * np.sin(y / 50)) / 10) * np.sin((y + 6 * np.sin(x / 50)) / 10)
    with pytest.raises(FitError, match="not flat"):
        Camera.from_grid(np.tanh(20 * waves), 5)


@pytest.mark.parametrize(
    "bad", [{"pitch": 0}, {"height": np.nan}, {"height": 500}, {"distance": -1}, {"unit": 1}]
)
def test_bad_arguments_are_named(board, bad):
    with pytest.raises((ValueError, TypeError), match=next(iter(bad))):
        Camera.from_grid(board, **{"pitch": 5} | bad)


def test_bad_arrays_are_named(board, camera):
    with pytest.raises(ValueError, match="image must be finite"):
        Camera.from_grid(np.where(board > 222, np.nan, board), 5)
    with pytest.raises(ValueError, match="channels last"):
        Camera.from_grid(np.dstack([board] * 5), 5)
    assert Camera.from_grid(np.dstack([board] * 3), 5) == Camera.from_grid(board, 5)
    with pytest.raises(ValueError, match="points must have x and y"):
        camera.to_plane([1, 2, 3])


def test_layout_depth_and_threads_do_not_change_the_camera(board, camera):
    set_num_threads(3)
    assert Camera.from_grid(np.asfortranarray(board), 5) == camera
    for image in board.astype(">u2") * 257, board * 1e-9, board + 1e5:
        assert Camera.from_grid(image, 5).pixel_size == pytest.approx(camera.pixel_size, rel=1e-5)


def test_a_camera_survives_a_file_and_a_pickle(camera, tmp_path):
    camera.save(tmp_path / "camera.toml")
    for copy in Camera.load(tmp_path / "camera.toml"), pickle.loads(pickle.dumps(camera)):
        assert {copy} == {camera}
        assert (copy.to_plane([10, 20]) == camera.to_plane([10, 20])).all()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("version = 1", "version = 2", "version 2"),
        ("aspect = .*", "aspect = nan", "aspect must be positive"),
        ("pixel_size = ", "pixel_size = -", "pixel_size"),
        ("rms_px", "rms", "unknown field `rms`"),
        (r"area_px = \[", "area_px = [[400, 300],", "convex"),
    ],
)
def test_a_spoiled_file_is_refused(camera, tmp_path, old, new, cause):
    path = tmp_path / "camera.toml"
    camera.save(path)
    path.write_text(re.sub(old, new, path.read_text()))
    with pytest.raises(ValueError, match=f"camera.toml.*{cause}"):
        Camera.load(path)


def test_the_picture_has_an_arrow_for_each_mark(camera, board, tmp_path):
    (arrows,) = plot.camera_residuals(camera, board).collections
    assert camera.marks.inliers.sum() == arrows.N
    camera.save(tmp_path / "camera.toml")
    with pytest.raises(ValueError, match="from_grid"):
        plot.camera_residuals(Camera.load(tmp_path / "camera.toml"))


def test_the_command_writes_the_camera_and_its_picture(board, camera, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(board).save("grid.png")
    Image.fromarray(0 * board).save("dark.png")
    command = "calibrate grid {} --pitch 5 --output {} --json --plot residuals.png"
    result = CliRunner().invoke(main, command.format("grid.png", "camera.toml"))
    assert json.loads(result.stdout)["percent_of_frame"] > 95
    assert (tmp_path / "residuals.png").exists()
    for files, cause in (("dark.png", "camera.toml"), "blank"), (["grid.png"] * 2, "overwritten"):
        result = CliRunner().invoke(main, command.format(*files))
        assert (result.exit_code, cause in result.stderr) == (2, True)
    assert Camera.load("camera.toml") == camera


def real_held_out_px(path):
    image = read_image(path)
    kept = Camera.from_grid(image, 1).marks.inliers
    pixels, sites = (values[kept] for values in find_grid(image))
    assert len(pixels) > 100
    half = np.random.default_rng(0).permutation(len(pixels)) % 2 == 0
    return held_out_px(pixels, sites, image.shape[::-1], half)


def test_held_out_marks_of_real_grids(data):
    boards = sorted((data / "calibration" / "chessboards").glob("*.png"))
    assert np.median([real_held_out_px(path) for path in boards]) < 0.65
    assert real_held_out_px(data / "calibration" / "grids" / "dot_pattern_05.jpg") < 0.06


def test_real_coins_have_their_minted_size(data):
    assert abs(coin_errors_mm(data, height=0)).max() < 0.3
    assert abs(coin_errors_mm(data, height=2)).max() < 0.3
