"""The page in a real browser: from an image to a recipe that ``measure`` runs."""

import json
import tomllib

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from leastwise.cli import main
from tests.editor.driver import CHROMIUM, chromium, editing
from tests.inspection import scenes

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="chromium is not installed")

# On the rendered bracket: the rims of its holes, and its long and short sides.
BORE, PIN, BASE, SIDE = (330, 246), (470, 319), (400, 370), (270, 300)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def brackets(tmp_path_factory):
    """A master, a good part that is turned, and a chipped one."""
    chipped = np.maximum(scenes.bracket(), 9 - abs(scenes.grid(800, 600, 350 + 370j)))
    parts = {"good": scenes.bracket(), "turned": scenes.bracket(30 - 20j, 2.0), "chipped": chipped}
    folder = tmp_path_factory.mktemp("brackets")
    for seed, (name, outside) in enumerate(parts.items()):
        Image.fromarray(scenes.photograph(outside, seed=seed)).save(folder / f"{name}.png")
    return [folder / f"{name}.png" for name in parts]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "recipe.toml"


def measured(path, images):
    return json.loads(
        CliRunner().invoke(main, ["measure", *map(str, [path, *images]), "--json"]).stdout
    )


def add_diameter_and_position(editor, hole, base, side, *, tolerance, zone):
    editor.click(hole)
    editor.press("Delete")
    editor.click(hole)
    editor.press("diameter")
    editor.click(hole)
    editor.type("name", "bore")
    editor.press("diameter")  # Finds the check, which has followed the name.
    editor.type("tolerance", tolerance)
    editor.click(hole, base, side)
    editor.press("position")
    editor.type("max", zone)
    editor.press("Save")


def test_from_a_rendered_image_to_a_measured_batch(browser, brackets, path):
    with editing(browser, path, brackets) as editor:
        assert editor.verdicts == ["Pass", "Pass", "Fail"]
        editor.type("pixel size", 0.05)
        editor.press("Set the scale")
        add_diameter_and_position(editor, BORE, BASE, SIDE, tolerance=0.02, zone=0.05)
        assert editor.text("#saved") == ["Saved"]
    checks = tomllib.loads(path.read_text())["checks"]
    assert checks["bore_diameter"]["nominal"] == pytest.approx(68 * 0.05, abs=0.003)
    assert np.abs(checks["bore_position"]["at"]) == pytest.approx([3.0, 4.5], abs=0.01)
    assert checks["hole_2_diameter"]["nominal"] == pytest.approx(32 * 0.05, abs=0.005)
    assert [row["status"] for row in measured(path, brackets)] == ["pass", "pass", "fail"]


def test_from_the_real_plate_to_a_measured_batch(browser, data, path):
    images = [data / "parts" / "plate" / f"{name}.png" for name in ("Teach", 1, 3)]
    with editing(browser, path, images) as editor:
        add_diameter_and_position(editor, (213, 274), (250, 409), (109, 240), tolerance=1, zone=4)
    for row in measured(path, images):
        assert row["status"] == "pass"
        assert row["values"]["bore_diameter"] == pytest.approx(37, abs=0.5)
        assert row["values"]["bore_position"] < 4


def test_masks_drags_drawing_and_undo(browser, brackets, path):
    with editing(browser, path, brackets) as editor:
        editor.click(BASE)
        editor.press("Delete")
        editor.press("mask")
        editor.drag((330, 350), (370, 385))
        assert editor.verdicts == ["Pass", "Pass", "Pass"]
        editor.press("Undo")
        assert editor.verdicts == ["Pass", "Pass", "Fail"]
        editor.press("Redo")

        editor.page.mouse.move(*editor.on_screen(PIN))
        editor.page.mouse.wheel(0, -200)
        editor.drag(PIN, (PIN[0] - 60, PIN[1]))
        assert "hole_2" in editor.text("#problem")[0]
        assert editor.page.get_by_role("button", name="Save").is_disabled()
        editor.page.keyboard.press("Control+z")
        editor.press("fit")

        editor.press("line")
        editor.drag((390, 372), (510, 369))
        editor.click((450, 370), SIDE)
        editor.press("angle")
        assert float(editor.field("nominal").input_value()) == pytest.approx(90, abs=0.1)
        editor.type("tolerance", "0,5")
        assert editor.page.get_by_role("button", name="Save").is_disabled()
        editor.type("tolerance", "-0.2 0.5")
        editor.press("Save")
    saved = tomllib.loads(path.read_text())
    assert saved["locate"]["ignore_px"] == [[330, 350, 370, 385]]
    assert list(saved["checks"].values())[-1]["tolerance"] == [-0.2, 0.5]


def test_comments_names_and_a_change_on_disk_survive(browser, brackets, path):
    name = "<img src=x>"
    text = scenes.BRACKET.replace("[checks]\n", f'# Drawing 7.\n[checks]\n"{name}" = ')
    text = text.replace('" = bore = ', '" = ').replace("search_px = 6", "max_gap_px = inf")
    scenes.load(path.parent, text)
    with editing(browser, path, brackets) as editor:
        assert editor.text("#checks b")[0] == name
        editor.page.locator("#checks button").first.click()
        editor.type("max", 68.2)
        path.write_text(theirs := text + "# Theirs.\n")
        editor.press("Save")
        assert "changed on disk" in editor.text("#problem")[0]
        assert path.read_text() == theirs
        editor.press("Load it")
        editor.press("Undo")
        editor.press("Save")
    saved = path.read_text()
    assert all(kept in saved for kept in ("# Drawing 7.", "# Theirs.", "max_gap_px = inf"))
    assert tomllib.loads(saved)["checks"][name]["max"] == 68.2


def test_faint_marks_on_a_16_bit_face_are_clicked_drawn_and_reshaped(browser, path):
    at = scenes.grid(400, 320, 200 + 160j)
    ring = abs(at + 60) - 30
    slot = abs(at - 60 - 1j * np.clip(at.imag, -30, 30)) - 20
    image = 100 * scenes.shade(abs(at) - 140) + 15 * (200 - scenes.shade(np.minimum(ring, slot)))
    image += np.random.default_rng(0).normal(0, 40, image.shape)
    Image.fromarray(image.astype(np.uint16)).save(path.with_name("deep.png"))
    with editing(browser, path, [path.with_name("deep.png")]) as editor:
        editor.click((141, 131))
        editor.press("diameter")
        editor.press("slot")
        editor.drag((240, 115), (280, 205))
        editor.drag((260, 205), (260, 210))
        assert float(editor.field("size_px 1").input_value()) == pytest.approx(100, abs=1)
        editor.press("length")
        editor.press("Save")
    values = measured(path, [path.with_name("deep.png")])[0]["values"]
    assert (values["circle_diameter"], values["slot_length"]) == pytest.approx((60, 100), abs=0.2)
