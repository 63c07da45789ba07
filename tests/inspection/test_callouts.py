"""A drawing's call-outs on a rendered plate, against its true dimensions."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from leastwise.inspection._measures import Reading
from tests.inspection import scenes

BOLTS = [90 + 30j + 45 * np.exp(2j * np.pi * n / 3) for n in range(3)]
PLATE = """version = 2
unit = "mm"
pixel_size = 0.1
locate.reference = "plate.png"
[features]
base = {shape = "line", start_px = [150, 420], end_px = [450, 420]}
top = {shape = "line", start_px = [450, 180], end_px = [150, 180]}
side = {shape = "line", start_px = [130, 200], end_px = [130, 400]}
slot = {shape = "slot", center_px = [220, 230], size_px = [100, 36], angle_deg = 20}
window = {shape = "rectangle", center_px = [220, 350], size_px = [60, 90], corner_radius_px = 8}
a = {shape = "circle", center_px = [435, 330], radius_px = 12, search_px = 6}
b = {shape = "circle", center_px = [367.5, 369], radius_px = 12, search_px = 6}
c = {shape = "circle", center_px = [367.5, 291], radius_px = 12, search_px = 6}
pitch = {construct = "circle_through", of = ["a", "b", "c"]}
corner = {construct = "intersection", of = ["base", "side"]}
axis = {construct = "midline", of = ["base", "top"]}
pair = {construct = "line_through", of = ["b", "c"]}
[checks]
slot_length = {measure = "length", of = ["slot"]}
slot_width = {measure = "width", of = ["slot"]}
slot_angle = {measure = "angle", of = ["base", "slot"]}
window_length = {measure = "length", of = ["window"]}
window_width = {measure = "width", of = ["window"]}
window_gauge = {measure = "width", of = ["window"], size = "inscribed"}
window_corner = {measure = "radius", of = ["window"]}
overall = {measure = "extent", of = ["base"]}
bolt_circle = {measure = "diameter", of = ["pitch"]}
diagonal = {measure = "distance", of = ["corner", "a"]}
off_axis = {measure = "distance", of = ["a", "axis"]}
pair_to_a = {measure = "distance", of = ["pair", "a"]}
a_x = {measure = "x", of = ["a"], datums = ["base", "side"]}
a_y = {measure = "y", of = ["a"], datums = ["base", "side"]}
slot_x = {measure = "x", of = ["slot"], datums = ["base", "a"]}
a_size = {measure = "diameter", of = ["a"], nominal = 2.4, tolerance = [-0.05, 0.2]}
[checks.a_position]
measure = "position"
of = ["a"]
datums = ["base", "side"]
at = [30.5, 9]
max = 0.1
bonus_from = "a_size"
"""
TRUTH = {
    "slot_length": 10,
    "slot_width": 3.6,
    "slot_angle": 20,
    "window_length": 9,
    "window_width": 6,
    "window_gauge": 6,
    "window_corner": 0.8,
    "overall": 34,
    "bolt_circle": 9,
    "diagonal": np.hypot(30.5, 9),
    "off_axis": 3,
    "pair_to_a": 6.75,
    "a_x": 30.5,
    "a_y": 9,
    "slot_x": -21.5,
    "a_size": 2.4,
    "a_position": 0,
}


def rounded_box(at, width, height, radius):
    x, y = abs(at.real) - width / 2 + radius, abs(at.imag) - height / 2 + radius
    return np.hypot(np.maximum(x, 0), np.maximum(y, 0)) + np.minimum(np.maximum(x, y), 0) - radius


def plate(shift=0j, angle=0.0, *, moved=0j, radius=12.0):
    at = scenes.grid(600, 600, 300 + 300j + shift) * np.exp(-1j * angle)
    voids = [
        rounded_box((at + 80 + 70j) * np.exp(-1j * np.radians(20)), 100, 36, 18),
        rounded_box(at + 80 - 50j, 60, 90, 8),
        abs(at - BOLTS[0] - moved) - radius,
        *(abs(at - bolt) - 12 for bolt in BOLTS[1:]),
    ]
    return scenes.through_a_lens(np.maximum(rounded_box(at, 340, 240, 16), -np.min(voids, 0)))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plate")
    Image.fromarray(plate()).save(folder / "plate.png")
    return folder


@pytest.fixture(scope="module")
def recipe(folder):
    return scenes.load(folder, PLATE)


@settings(max_examples=20)
@given(st.floats(-np.pi, np.pi), st.complex_numbers(max_magnitude=60))
def test_each_measure_is_within_a_tenth_of_a_pixel_in_any_pose(recipe, angle, shift):
    report = recipe.run(plate(shift, angle))
    assert report.passed
    # A position is twice the error of a place, and a corner's radius 2.4 times that of its tip.
    # An envelope rests on the noisiest point of each side.
    bounds = {"slot_angle": 0.05, "a_position": 0.02, "window_corner": 0.024, "window_gauge": 0.02}
    for name, truth in TRUTH.items():
        assert report.values[name] == pytest.approx(truth, abs=bounds.get(name, 0.01)), name


@pytest.mark.parametrize(
    ("moved", "radius", "failed"),
    [(1j, 11.8, ("a_position",)), (1j, 12.5, ()), (1.6, 12.5, ("a_position",))],
)
def test_a_larger_hole_may_lie_further_off(recipe, moved, radius, failed):
    report = recipe.run(plate(moved=moved, radius=radius))
    assert report.values["a_position"] == pytest.approx(0.2 * abs(moved), abs=0.015)
    assert report.failed == failed


PIN = """version = 2
unit = "mm"
pixel_size = 0.05
features.pin = {shape = "circle", center_px = [100, 100], radius_px = 60}
checks.size = {measure = "diameter", of = ["pin"], nominal = 6, tolerance = 0.03}
"""


def pin(rim):
    at = scenes.grid(200, 200, 100 + 100j)
    return scenes.photograph(abs(at) - 60 - rim(np.angle(at)), seed=2, noise=1)


def test_a_size_holds_for_every_pair_of_opposite_points(tmp_path):
    oval, lobed = (
        pin(lambda angle: 0.8 * np.cos(2 * angle)),
        pin(lambda angle: 0.8 * np.cos(3 * angle)),
    )
    report = scenes.load(tmp_path, PIN).run(oval)
    assert (report.failed, report.values["size"]) == (("size",), pytest.approx(6, abs=2e-3))
    assert report.ranges["size"] == pytest.approx((5.92, 6.08), abs=4e-3)
    # Three lobes have one width all round, and only an envelope shows them.
    assert scenes.load(tmp_path, PIN).run(lobed).passed
    for size, value in ("inscribed", 5.92), ("circumscribed", 6.08), ("least_squares", 6):
        recipe = scenes.load(tmp_path, PIN.replace("nominal", f'size = "{size}", nominal'))
        assert recipe.run(lobed).values["size"] == pytest.approx(value, abs=4e-3)
    assert scenes.load(tmp_path, PIN.replace("version = 2", "version = 1")).run(oval).passed


def test_a_speck_that_passes_as_dust_does_not_fail_the_size(tmp_path):
    assert scenes.load(tmp_path, PIN).run(pin(lambda angle: 2.2 * (abs(angle - 1) < 0.05))).passed


BAR = """version = 2
features.a = {shape = "line", start_px = [20, 70], end_px = [180, 70]}
features.b = {shape = "line", start_px = [20, 130], end_px = [180, 130]}
"""


def test_a_tapered_bar_fails_its_width(tmp_path):
    at = scenes.grid(200, 200, 100 + 100j)
    check = 'checks.width = {measure = "distance", of = ["a", "b"], min = 59.5, max = 60.5}'
    report = scenes.load(tmp_path, BAR + check).run(scenes.shade(abs(at.imag) - 30 - at.real / 40))
    assert report.failed == ("width",)
    assert report.ranges["width"] == pytest.approx((56.2, 63.8), abs=0.3)


def test_a_datum_rests_on_its_high_points(tmp_path):
    at = scenes.grid(200, 200, 0)
    along = np.clip((at.real - 20) / 160, 0, 1)
    hollow = scenes.shade(np.maximum(70 - at.imag, at.imag - 130 + 3 * (along - along**4)))
    checks = """checks.parallel = {measure = "parallelism", of = ["a", "b"]}
    features.end = {shape = "line", start_px = [5, 80], end_px = [5, 120]}
    checks.height = {measure = "y", of = ["a"], datums = ["b", "end"]}"""
    values = (
        scenes.load(tmp_path, BAR + checks)
        .run(np.maximum(hollow, scenes.shade(5 - at.real)))
        .values
    )
    assert values == pytest.approx({"parallel": 0, "height": 60}, abs=0.15)


@pytest.mark.parametrize(
    ("version", "limits", "passing"),
    [
        (1, "min = 0, max = 30", [0.2, 20]),
        (2, "min = 0, max = 30", [0.2, 20]),
        (1, "max = 0.5", [0.2, 179.8]),
        (2, "max = 30", [0.2, 20, 160, 179.8]),
        (1, "max = 100", [0.2, 20, 90]),
        (2, "nominal = 0, tolerance = 0.5", [0.2, 179.8]),
        (2, "min = 150", [160, 179.8]),
    ],
)
def test_the_limits_of_an_angle(tmp_path, version, limits, passing):
    text = f'{BAR}checks.tilt = {{measure = "angle", of = ["a", "b"], {limits}}}'
    check = scenes.load(tmp_path, text.replace("version = 2", f"version = {version}")).checks[
        "tilt"
    ]
    assert [angle for angle in (0.2, 20, 90, 160, 179.8) if check.admits(Reading(angle))] == passing


@pytest.mark.parametrize("lobes", [3, 30, 45])
def test_a_roundness_filter_gets_the_points_that_it_needs(tmp_path, lobes):
    check = 'checks.round = {measure = "roundness", of = ["pin"], upr = 50}'
    image = pin(lambda angle: 0.5 * np.cos(lobes * angle))
    report = scenes.load(tmp_path, PIN + check).run(image)
    assert len(report.features["pin"].points) >= 350
    assert report.values["round"] == pytest.approx(0.05 * 2 ** -((lobes / 50) ** 2), rel=0.15)
    refused = scenes.load(tmp_path, PIN + check.replace("50", "150")).run(image)
    assert "at most 54" in refused.errors["round"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('of = ["a", "b", "c"]', 'of = ["a", "b"]', r"features\.pitch.*at least 3"),
        ('of = ["a", "b", "c"]', 'of = ["a", "b", "pitch"]', "made from each other"),
        ('"midline", of = ["base", "top"]', '"midline", of = ["base", "a"]', "needs a line"),
        ('"intersection"', '"crossing"', "choose from 'circle_through'"),
        ('"extent"', '"reach"', "choose from .*'position'"),
        ("nominal = 2.4, ", "", "tolerance needs nominal"),
        ("[-0.05, 0.2]", "-0.1", "not negative"),
        ("[-0.05, 0.2]", "0.1, max = 3", "not both"),
        ('from = "a_size"', 'from = "slot_width"', "bonus_from must name a size check of 'a'"),
        ('datums = ["base", "a"]', 'datums = ["a", "base"]', "first datum needs a line"),
        ('locate.reference = "plate.png"', "", "extent needs a reference"),
    ],
)
def test_a_wrong_callout_is_refused_by_name(folder, old, new, message):
    with pytest.raises(ValueError, match=message):
        scenes.load(folder, PLATE.replace(old, new))
