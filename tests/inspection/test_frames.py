"""Frames with several parts, parts that are cut or touch, turns, and colour."""

import numpy as np
import pytest
from PIL import Image

from leastwise.inspection import Recipe
from tests import hard_use
from tests.inspection import scenes

PLACES = [110 + 100j, 320 + 112j, 540 + 95j, 130 + 300j, 330 + 290j, 520 + 310j]


def key(place, angle=0.0, *, broken=0.0):
    """Return the distance outside a small key, whose shaft may have lost this many px."""
    at = scenes.grid(640, 420, place) * np.exp(-1j * angle)
    shaft = np.maximum(abs(at.real - 15 + broken / 2) - 40 + broken / 2, abs(at.imag) - 7)
    bit = np.maximum(abs(at.real - 42) - 7, abs(at.imag - 12) - 12) + 100 * bool(broken)
    return np.maximum(np.minimum.reduce([abs(at + 30) - 24, shaft, bit]), 10 - abs(at + 30))


def frame(*outsides):
    return scenes.photograph(np.minimum.reduce(outsides), seed=1)


def with_locate(recipe, **keys):
    tables = recipe.to_dict()
    return recipe.edited(tables | {"locate": tables["locate"] | keys})


@pytest.fixture(scope="module")
def keys():
    return Recipe.teach(frame(key(320 + 210j)))


def test_every_part_gets_a_verdict_in_reading_order(keys):
    parts = [key(at, 1.3 * n, broken=35 * (n == 4)) for n, at in enumerate(PLACES)]
    coin = abs(scenes.grid(640, 420, 230 + 200j)) - 24
    report = keys.run(frame(*parts, coin))
    assert [part.status for part in report.parts] == [*4 * ["pass"], "fail", "pass"]
    assert (report.status, report.number, report.center) == ("fail", 5, report.parts[4].center)
    for number, (part, at) in enumerate(zip(report.parts, PLACES, strict=True)):
        assert complex(*part.pose.apply((320, 210))) == pytest.approx(at, abs=0.3)
        assert np.exp(1j * part.pose.angle) == pytest.approx(np.exp(1.3j * number), abs=0.01)
    hard_use.assert_same_on_any_threads(lambda: [p.center for p in keys.run(frame(*parts)).parts])


@pytest.mark.parametrize("x", [50, 35, 22])
def test_a_part_that_the_frame_cuts_never_passes(keys, x):
    report = keys.run(frame(key(400 + 200j), key(x + 200j)))
    assert [part.status for part in report.parts] == ["error", "pass"]
    assert "frame cuts" in report.errors["part"]


def test_an_unexpected_count_fails(keys):
    two = frame(key(PLACES[0]), key(PLACES[4], 2))
    assert with_locate(keys, count=2).run(two).passed
    report = with_locate(keys, count=3).run(two)
    assert (report.failed, report.causes) == (("count",), ["2 parts, not 3"])
    assert [row.status for row in report.verdicts()] == ["pass", "pass", "fail"]


def test_parts_that_touch_are_judged_apart_from_where_they_do(keys):
    first = key(300 + 200j)
    report = keys.run(frame(first, key(300 + 153j, 0)))
    assert [part.status for part in report.parts] == ["pass", "pass"]
    assert all(0.9 < part.outline_share < 1 for part in report.parts)
    assert not keys.run(frame(first, key(300 + 153j, broken=20))).passed
    assert not keys.run(frame(first, abs(scenes.grid(640, 420, 270 + 160j)) - 18)).passed


def test_a_range_of_turns(keys):
    limited = with_locate(keys, angle_deg=[-30, 30])
    assert limited.run(frame(key(300 + 200j, -0.45))).passed
    assert not limited.run(frame(key(300 + 200j, 2.0))).passed


def test_the_turn_of_a_round_part_in_a_fixed_gripper(tmp_path):
    def lid(shift, angle):
        at = scenes.grid(500, 500, 250 + 250j)
        on_lid = (at - shift) * np.exp(-1j * angle)
        jaws = (abs(abs(at.real) - 140) < 70) & (at.imag > -60)
        ground = np.where(jaws, 190 + 40 * np.sin(at.real / 2), 10)
        pits = np.minimum(abs(on_lid - 80), abs(on_lid + 40 + 50j)) - 10
        face = 60 + 50 * (scenes.shade(pits) - scenes.DARK) / scenes.CONTRAST
        share = (scenes.shade(abs(on_lid) - 150) - scenes.DARK) / scenes.CONTRAST
        return face + share * (ground - face)

    Image.fromarray(lid(0, 0).astype(np.uint8)).save(tmp_path / "lid.png")
    with pytest.warns(UserWarning, match="rim lies partly|not the outline"):
        recipe = scenes.load(
            tmp_path,
            """version = 2
            locate.reference = "lid.png"
            features.rim = {shape = "circle", center_px = [250, 250], radius_px = 150}
            features.pit = {shape = "circle", center_px = [330, 250], radius_px = 10}""",
        )
    for angle in -2.9, -1.2, 0.4, 1.7:
        report = recipe.run(lid(6 - 14j, angle))
        assert (report.status, report.pose.angle) == ("pass", pytest.approx(angle, abs=0.02))


def test_a_gear_is_turned_to_its_keyway_not_just_to_a_tooth():
    def gear(angle):
        at = scenes.grid(500, 500, 250 + 250j) * np.exp(-1j * angle)
        teeth = 0.6 * (abs(at) - 190 - 12 * np.cos(23 * np.angle(at)))
        keyway = np.minimum(6 - abs(at.imag), 10 - abs(at.real - 40))
        return scenes.photograph(np.maximum.reduce([teeth, 40 - abs(at), keyway]), seed=2)

    recipe = Recipe.teach(gear(0))
    for angle in np.linspace(-3, 3, 11):
        report = recipe.run(gear(angle))
        assert (report.status, report.pose.angle) == ("pass", pytest.approx(angle, abs=0.005))


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4", "f8", "i4"])
def test_colour_frames_in_any_order_of_channels(keys, dtype):
    grey = frame(key(300 + 200j, 1)).astype(dtype)
    expected = keys.run(grey).values
    for channels in 1, 3, 4:
        assert keys.run(np.dstack(channels * [grey])).values == expected
    rgb = np.dstack([grey, grey // 2, grey // 5])
    assert (
        keys.run(rgb).values == keys.run(rgb[..., ::-1]).values == pytest.approx(expected, abs=0.1)
    )
    with pytest.raises(ValueError, match="channels last"):
        keys.run(np.stack(3 * [grey]))
