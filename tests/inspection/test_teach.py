"""Teaching a recipe from an image, and saving recipes."""

import pickle
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from leastwise import FitError
from leastwise.cli import main
from leastwise.inspection import Recipe
from tests.inspection import scenes
from tests.inspection.test_callouts import plate


def kinds(recipe):
    return Counter(name.split("_")[0] for name in recipe.features)


@pytest.mark.parametrize("angle", [0, 0.4, 2.2])
@pytest.mark.parametrize("light", [False, True])
def test_a_plate_teaches_as_its_drawing_reads(angle, light):
    image = 255 - plate(5j, angle) if light else plate(5j, angle)
    recipe = Recipe.teach(image, unit="mm", pixel_size=0.1)
    assert (
        kinds(recipe).items() >= {"side": 4, "corner": 4, "slot": 1, "hole": 3, "edge": 4}.items()
    )
    nominals = {name: check.nominal for name, check in recipe.checks.items()}
    sides = sorted(value for name, value in nominals.items() if name.startswith("side"))
    assert sides == pytest.approx([24, 34], abs=0.01)
    sizes = [nominals[name] for name in ("slot_length", "slot_width", "hole_2_diameter")]
    assert sizes == pytest.approx([10, 3.6, 2.4], abs=0.01)
    assert all(check.limits == (None, None) for check in recipe.checks.values())
    assert recipe.run(255 - plate(-20, 4) if light else plate(-20, 4)).passed


def test_more_good_parts_widen_the_limit_that_they_need():
    def washer(height):
        return scenes.photograph(scenes.washer(rim=lambda a: height * (abs(a - 1) < 0.05)), seed=1)

    plain, lenient = Recipe.teach(washer(0)), Recipe.teach(washer(0), [washer(0), washer(4)])
    assert (plain.run(washer(4)).passed, lenient.run(washer(4)).passed) == (False, True)
    assert lenient.flaw_limits == plain.flaw_limits | {"excess": pytest.approx(5, abs=0.3)}
    assert not lenient.run(washer(7)).passed
    with pytest.raises(FitError, match="image 1 shows no good part: missing"):
        Recipe.teach(washer(0), [washer(-20)])
    with pytest.raises(FitError, match="image 2 cannot be used: the part is absent"):
        Recipe.teach(washer(0), [washer(0), plate()])


def test_a_blank_cluttered_or_cut_image_is_refused_with_the_cause():
    two = np.hstack([scenes.photograph(scenes.washer(), seed=0)] * 2)
    for image, cause in (
        (np.full((200, 200), 90), "blank"),
        (scenes.photograph(np.full((200, 200), 9.0), seed=0), "blank"),
        (two, "2 objects.*region"),
        (plate()[:, :400], "stands free of the frame"),
    ):
        with pytest.raises(FitError, match=cause):
            Recipe.teach(image)
    assert len(Recipe.teach(two, region=(460, 20, 740, 300)).run(two).parts) == 2


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_a_taught_recipe_saves_with_its_reference_and_spares_other_files(tmp_path, dtype):
    recipe, other = Recipe.teach(plate().astype(dtype)), plate(9, 1).astype(dtype)
    (tmp_path / "part.master.png").write_bytes(b"not ours")
    for _ in range(2):
        recipe.save(tmp_path / "part.toml")
    assert (tmp_path / "part.master.png").read_bytes() == b"not ours"
    assert len(list(tmp_path.iterdir())) == 3
    for copy in Recipe.load(tmp_path / "part.toml"), pickle.loads(pickle.dumps(recipe)):
        assert copy.run(other).values == recipe.run(other).values


def test_saving_keeps_comments_and_order_and_migrates(tmp_path):
    text = (Path(__file__).parent / "released" / "recipe-1.toml").read_text()
    text = text.replace("search_px = 8", "search_px = 8  # Clear of the notch.")
    recipe = scenes.load(tmp_path, text)
    tables = recipe.to_dict()
    tables["features"]["bore"]["search_px"] = 7
    del tables["checks"]["radius"]
    recipe.edited(tables).save(tmp_path / "new.toml")
    lines = (tmp_path / "new.toml").read_text().splitlines()
    changed = [line for line in lines if line not in text.splitlines()]
    assert changed[:2] == ["version = 2", "search_px = 7  # Clear of the notch."]
    assert all("least_squares" in line for line in changed[2:])
    assert (len(changed), lines[0], len(lines)) == (
        4,
        text.splitlines()[0],
        len(text.splitlines()) - 1,
    )
    assert Recipe.load(tmp_path / "new.toml").to_dict() == tables


def test_the_schema_describes_every_measure_and_shape():
    tables = Recipe.schema()["$defs"]
    assert tables["Position"]["required"] == ["measure", "of", "datums", "at"]
    assert {"Slot", "Constructed", "Locate", "Outline"} <= set(tables)


def test_teach_and_measure_are_the_whole_job(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(plate()).save("good.png")
    Image.fromarray(plate(12, 2.5)).save("other.png")
    Image.fromarray(plate(moved=9)).save("bad.png")

    def run(line):
        return CliRunner().invoke(main, line.split(), catch_exceptions=False)

    taught = run("teach good.png other.png --output part.toml --pixel-size 0.1 --unit mm")
    assert (taught.exit_code, Path("part.features.png").exists()) == (0, True)
    assert [run(f"measure part.toml {name}.png").exit_code for name in ("other", "bad")] == [0, 1]
    again = run("teach good.png --output part.toml")
    assert (again.exit_code, "--force" in again.output) == (2, True)
