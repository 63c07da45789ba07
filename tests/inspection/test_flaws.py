"""No broken part passes: flaws along features and outlines, on rendered parts."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from leastwise.inspection import Recipe
from tests.inspection import scenes

OUTLINE_ONLY = 'version = 2\nlocate.reference = "master.png"\n'
UNCHECKED = scenes.WASHER.split("[checks]")[0]
POSE = 37 - 22j, 1.7


def damaged(damage, shift=POSE[0], angle=POSE[1]):
    """Return a bracket whose distance field `damage` has changed, in the bracket's own axes."""
    at = scenes.grid(800, 600, 400 + 300j + shift) * np.exp(-1j * angle)
    return scenes.photograph(damage(scenes.bracket(shift, angle), at), seed=1)


def in_frame(place, shift=POSE[0], angle=POSE[1]):
    return 400 + 300j + shift + place * np.exp(1j * angle)


def box(at, center, width, height):
    """Return the distance inside a rectangle."""
    return np.minimum(width / 2 - abs((at - center).real), height / 2 - abs((at - center).imag))


@pytest.fixture(scope="module")
def outline(tmp_path_factory):
    return scenes.load(tmp_path_factory.mktemp("outline"), OUTLINE_ONLY)


@pytest.mark.parametrize(
    ("damage", "kind", "place", "height"),
    [
        (lambda o, at: np.maximum(o, box(at, 40 + 70j, 2, 20)), "missing", 40 + 60j, 9.5),
        (lambda o, at: np.maximum(o, box(at, 40 + 70j, 6, 6)), "missing", 40 + 67j, 3),
        (lambda o, at: np.maximum(o, box(at, 40 + 70j, 90, 6)), "missing", None, 2.8),
        (lambda o, at: np.maximum(o, box(at, 130 + 70j, 60, 60)), "missing", None, 30),
        (lambda o, at: np.maximum(o, 3 - abs(at - 20 - 35j)), "missing", 20 + 35j, 35),
        (lambda o, at: np.minimum(o, -box(at, 40 + 70j, 8, 10)), "excess", 40 + 75j, 5),
        (lambda o, at: np.minimum(o, abs(at - 70 - 35j) - 22), "excess", None, 40),
    ],
    ids=["crack", "chip", "long chip", "corner off", "extra hole", "burr", "filled hole"],
)
def test_damage_fails_with_its_kind_place_and_height(outline, damage, kind, place, height):
    report = outline.run(damaged(damage))
    flaw = report.flaws[0]
    assert (report.status, report.failed, flaw.kind, flaw.fails) == (
        "fail",
        ("outline",),
        kind,
        True,
    )
    assert flaw.height == pytest.approx(height, rel=0.2)
    assert place is None or abs(complex(*flaw.position) - in_frame(place)) < 4


@settings(max_examples=25)
@given(st.floats(-np.pi, np.pi), st.complex_numbers(max_magnitude=100), st.floats(0.3, 1.2))
def test_a_sound_part_has_no_flaw_in_any_pose_or_light(outline, angle, shift, brightness):
    image = scenes.photograph(scenes.bracket(shift, angle), seed=2, brightness=brightness)
    report = outline.run(image)
    assert (report.status, report.flaws, report.outline_share) == ("pass", (), 1)
    assert complex(*report.pose.apply((400, 300))) == pytest.approx(400 + 300j + shift, abs=0.05)


def test_loose_dust_passes_and_a_small_speck_is_listed(outline):
    def dusty(outside, at):
        return np.minimum.reduce([outside, abs(at - 80j) - 4, -box(at, 60 + 70j, 8, 3.8)])

    report = outline.run(damaged(dusty))
    assert report.passed
    assert [(flaw.kind, flaw.fails) for flaw in report.flaws] == [("excess", False)]


def test_limits_are_in_the_unit_and_can_be_widened_or_turned_off(tmp_path):
    chipped = damaged(lambda o, at: np.maximum(o, box(at, 40 + 70j, 10, 8)))
    head = OUTLINE_ONLY + 'unit = "mm"\npixel_size = 0.1\n'
    report = scenes.load(tmp_path, head + "outline.max_missing = 0.35").run(chipped)
    assert (report.status, report.flaws[0].height) == ("fail", pytest.approx(0.4, abs=0.03))
    assert scenes.load(tmp_path, head + "outline.max_missing = 0.45").run(chipped).passed
    pin = 'features.pin = {shape = "circle", center_px = [470, 335], radius_px = 16}\n'
    assert not scenes.load(tmp_path, head + pin).run(chipped).passed
    assert scenes.load(tmp_path, head + pin + "outline.watch = false").run(chipped).passed


def test_masks_move_with_the_part_or_stay_in_the_frame(tmp_path):
    chipped = damaged(lambda o, at: np.maximum(o, box(at, 40 + 70j, 10, 14)))
    x, y = in_frame(40 + 68j).real, in_frame(40 + 68j).imag
    on_part, on_frame = "[[425, 355, 455, 385]]", f"[[{x - 15}, {y - 15}, {x + 15}, {y + 15}]]"
    for key, boxes in ("ignore_px", on_part), ("ignore_frame_px", on_frame):
        report = scenes.load(tmp_path, f"{OUTLINE_ONLY}locate.{key} = {boxes}").run(chipped)
        assert report.passed
        assert 0.85 < report.outline_share < 0.99
    assert (
        not scenes.load(tmp_path, f"{OUTLINE_ONLY}locate.ignore_px = {on_frame}")
        .run(chipped)
        .passed
    )


def test_a_masked_gripper_leaves_the_rest_of_the_outline_judged(tmp_path):
    def held(outside):
        return scenes.photograph(
            np.minimum(outside, -box(scenes.grid(800, 600, 0), 330 + 490j, 40, 260)), seed=3
        )

    Image.fromarray(held(scenes.bracket())).save(tmp_path / "held.png")
    text = 'version = 2\nlocate = {reference = "held.png", ignore_px = [[300, 352, 360, 600]]}'
    recipe = scenes.load(tmp_path, text)
    at = scenes.grid(800, 600, 400 + 300j)
    assert recipe.run(held(scenes.bracket())).passed
    assert not recipe.run(held(np.maximum(scenes.bracket(), box(at, 60 + 70j, 6, 8)))).passed
    with pytest.raises(ValueError, match="no object stands free"):
        scenes.load(tmp_path, 'version = 2\nlocate.reference = "held.png"')


@pytest.mark.parametrize("light", [False, True])
@pytest.mark.parametrize(("radius", "side"), [(120, 1), (70, -1)])
def test_without_a_reference_a_feature_tells_missing_from_excess(tmp_path, light, radius, side):
    recipe, at = scenes.load(tmp_path, UNCHECKED), scenes.grid(400, 320, 200 + 160j)
    spot = box(at, radius * 1j, 12, 9)
    for outside, kind in (
        (np.maximum(scenes.washer(), spot), "missing"),
        (np.minimum(scenes.washer(), -spot), "excess"),
    ):
        image = scenes.photograph(outside, seed=4)
        report = recipe.run(255 - image if light else image)
        name = "outer" if side > 0 else "bore"
        assert (report.failed, report.flaws[0].kind, report.flaws[0].feature) == (
            (name,),
            kind,
            name,
        )
        assert report.flaws[0].height == pytest.approx(4.5 * 0.02, abs=0.012)


def test_a_severed_ring_fails_and_an_oval_one_passes(tmp_path):
    recipe = scenes.load(tmp_path, UNCHECKED)
    sprung = scenes.washer(rim=lambda angles: 6 * (angles / (2 * np.pi) - 0.5))
    assert recipe.run(scenes.photograph(sprung, seed=5)).failed == ("outer",)
    oval = scenes.washer(rim=lambda angles: 3 * np.cos(2 * angles) + 0.8 * np.cos(3 * angles))
    assert recipe.run(scenes.photograph(oval, seed=5)).passed


def test_a_feature_may_have_its_own_limit_or_go_unwatched(tmp_path):
    burred = scenes.photograph(
        scenes.washer(rim=lambda angles: 4.0 * (abs(angles - 1) < 0.1)), seed=6
    )
    assert not scenes.load(tmp_path, UNCHECKED).run(burred).passed
    assert (
        scenes.load(tmp_path, scenes.WASHER.replace("max = 0.04", "max = 0.1")).run(burred).passed
    )
    unwatched = UNCHECKED.replace("radius_px = 120", "radius_px = 120\nwatch = false")
    assert scenes.load(tmp_path, unwatched).run(burred).passed


@pytest.mark.parametrize("scale", [0.96, 0.98, 1.02, 1.05])
def test_an_oversize_part_is_oversize_not_absent(scale):
    def ring(scale):
        return scenes.photograph(
            abs(abs(scenes.grid(900, 900, 450 + 450j)) - 370 * scale) - 20 * scale, seed=7
        )

    recipe = Recipe.teach(ring(1))
    report = recipe.run(ring(scale))
    assert (report.status, report.errors) == ("fail", {})
    assert report.values["rim_diameter"] == pytest.approx(780 * scale, abs=0.05)
    assert report.pose.scale == pytest.approx(scale, abs=1e-3)
    assert recipe.edited(recipe.to_dict() | {"outline": {"flexible": True}}).run(ring(scale)).passed


def test_dust_on_a_round_master_is_not_missing_from_every_part():
    radii = abs(at := scenes.grid(1300, 1300, 650 + 650j))
    clean = radii - 600
    recipe = Recipe.teach(scenes.photograph(np.minimum(clean, -box(at, 600j, 9, 9)), seed=8))
    assert recipe.run(scenes.photograph(clean, seed=9)).flaws == ()


def test_marks_that_the_master_has_on_its_face_are_no_flaws():
    def marked(turn, faintness, hole=0):
        at = scenes.grid(400, 320, 200 + 160j)
        glint = np.exp(-(((abs(at) - 95) / 4) ** 2)) * (np.cos(np.angle(at) - turn) > 0)
        outside = np.maximum(scenes.washer(), hole - abs(at - 83j))
        return scenes.shade(outside) + faintness * scenes.CONTRAST * glint

    recipe = Recipe.teach(marked(0, 0.45))
    assert recipe.run(marked(2, 0.55)).passed
    assert not recipe.run(marked(2, 0.45, hole=4)).passed


def test_a_master_that_fails_its_own_recipe_is_refused_with_the_cause(tmp_path):
    chipped = scenes.washer(rim=lambda angles: -5.0 * (abs(angles - 1) < 0.1))
    Image.fromarray(scenes.photograph(chipped, seed=0)).save(tmp_path / "bad.png")
    head = scenes.WASHER.replace(
        "[features.outer]", 'locate.reference = "bad.png"\n[features.outer]'
    )
    with pytest.raises(ValueError, match="fails its own recipe: burr"):
        scenes.load(tmp_path, head)
    with pytest.raises(ValueError, match="bore: too few edges"):
        scenes.load(tmp_path, head.replace("radius_px = 70", "radius_px = 30"))


def test_the_reference_teaches_which_of_two_near_edges_is_meant(tmp_path):
    def plate(shift):
        at = scenes.grid(300, 240, 150 + 120j + shift)
        outside = np.maximum(-box(at, 0, 200, 140), 9 - abs(at - 84 - 54j))
        return scenes.photograph(outside, seed=1)

    Image.fromarray(plate(0)).save(tmp_path / "plate.png")
    text = """version = 1
    locate.reference = "plate.png"
    features.hole = {shape = "circle", center_px = [234, 174], radius_px = 9}
    features.base = {shape = "line", start_px = [60, 191], end_px = [244, 191]}
    checks.hole = {measure = "diameter", of = ["hole"], min = 17.8, max = 18.2}
    checks.burrs = {measure = "defect_height", of = ["hole", "base"], max = 0.5}"""
    assert scenes.load(tmp_path, text).run(plate(7.3 - 4.6j)).passed
