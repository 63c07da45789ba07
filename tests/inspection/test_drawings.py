"""DXF drawings: their loops, and parts judged against them."""

import re
from collections import Counter

import ezdxf
import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter

from leastwise.inspection import Recipe
from leastwise.inspection._drawing import render
from leastwise.io.drawings import closed_loops, read_drawing
from tests.inspection import scenes


def bracket_drawing(path, units=4, *, scale=0.1, extra=lambda space: None):
    """Draw the rendered bracket, whose y points down, as a drawing office would."""
    document = ezdxf.new(setup=["linetypes"], units=units)
    space = document.modelspace()
    corners = scale * np.array([(-130, 70), (10, 70), (10, 10), (130, 10), (130, -70), (-130, -70)])
    for index in 3, 0, 5, 1, 4, 2, 2:
        space.add_line(*[corners[index], corners[index - 1]][:: (-1) ** index])
    document.blocks.new("hole").add_circle((0, 0), scale)
    for at, radius in ((-70, 20), 34), ((70, -35), 16):
        space.add_blockref("hole", scale * np.array(at), {"xscale": radius, "yscale": radius})
    space.add_circle((0, 0), 5 * scale, {"linetype": "CENTER"})
    space.add_line(corners[0], corners[0] + 1)
    document.layers.add("notes").off()
    space.add_circle((0, 0), 500 * scale, {"layer": "notes"})
    extra(space)
    document.saveas(path)
    return path


def test_loops_are_chained_nested_and_converted(tmp_path):
    for units, scale, given in (4, 0.1, None), (1, 0.1 / 25.4, None), (0, 0.01, "cm"):
        path = bracket_drawing(tmp_path / "part.dxf", units, scale=scale)
        loops = read_drawing(path, unit="mm", drawing_unit=given)
        sizes = [np.ptp(loop, axis=0) for loop in loops]
        np.testing.assert_allclose(sizes, [[26, 14], [6.8, 6.8], [3.2, 3.2]], atol=1e-3)


def test_what_is_unclear_or_damaged_is_named(tmp_path):
    def refused(path, message, **options):
        with pytest.raises(ValueError, match=message):
            read_drawing(path, **{"unit": "mm", **options})

    path = tmp_path / "part.dxf"
    refused(bracket_drawing(path, 0), "no unit.*drawing_unit")
    refused(bracket_drawing(path), "cannot be converted", unit="parrots")
    refused(path, "no closed outline on layer 'cut'", layer="cut")
    sheet = [(-99, -99), (99, -99), (99, 99), (-99, 99)]
    bracket_drawing(path, extra=lambda space: space.add_lwpolyline(sheet, close=True))
    refused(path, "2 parts.*drawing_part.*2: 26 x 14 mm, 2 holes")
    assert len(read_drawing(path, unit="mm", part=2)) == 3
    refused(
        bracket_drawing(path, extra=lambda space: space.add_line((1, 1), (13, -7))), "branches at"
    )
    for content in path.read_bytes()[:9000], b"", b"\x89PNG" * 99:
        path.write_bytes(content)
        refused(path, "not a readable DXF")


def test_a_rendering_has_the_true_area():
    circle = 30.3 * np.exp(2j * np.pi * np.arange(2000) / 2000)
    square = np.array([(0, 0), (9.5, 0), (9.5, 7.25), (0, 7.25)])
    image = render([np.column_stack([circle.real, circle.imag]), square], 1.2)
    assert (1 - image).sum() == pytest.approx(np.pi * 30.3**2 - 9.5 * 7.25, abs=0.2)


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_master_is_judged_against_its_drawing_either_way_up(tmp_path, mirrored):
    outline = {"drawing": str(bracket_drawing(tmp_path / "part.dxf"))}
    good, other = (scenes.bracket(*pose, mirrored=mirrored) for pose in ((9j, 0.4), (-30, 2.0)))
    options = {"unit": "mm", "pixel_size": 0.1, "outline": outline}
    recipe = Recipe.teach(scenes.photograph(good, seed=0), **options)
    recipe.save(tmp_path / "part.toml")
    assert Recipe.load(tmp_path / "part.toml").run(scenes.photograph(other, seed=1)).passed
    drilled = np.maximum(good, 8 - abs(scenes.grid(800, 600, 400 + 309j) + 15))
    with pytest.raises(ValueError, match="fails its own recipe: missing"):
        Recipe.teach(scenes.photograph(drilled, seed=0), **options)
    with pytest.raises(ValueError, match="scale is wrong"):
        Recipe.teach(scenes.photograph(good, seed=0), **options | {"pixel_size": 0.2})


def test_real_drawings_give_their_known_loops(data):
    pattern = r"(\S+): AC.*depth (\[.*\]).*largest loop (\S+) x (\S+), area (\S+)"
    answers = re.findall(pattern, (data / "drawings" / "loops.txt").read_text())
    assert len(answers) == 10
    for name, depths, *largest in answers:
        loops = closed_loops(ezdxf.readfile(data / "drawings" / name))
        assert str([n for _, n in sorted(Counter(loop.depth for loop in loops).items())]) == depths
        found = [*np.ptp(loops[0].points, axis=0), loops[0].area]
        assert found == pytest.approx(list(map(float, largest)), rel=2e-4), name


@pytest.mark.parametrize(
    ("name", "pixel_size"),
    [("wrench.dxf", 0.15), ("1002_tray_bottom.DXF", 0.4), ("LM2.dxf", 0.4), ("apu-mount.DXF", 0.2)],
)
def test_a_part_passes_its_real_drawing_unless_a_hole_has_moved(data, tmp_path, name, pixel_size):
    path = data / "drawings" / name
    loops = [loop @ [1, -1j] / pixel_size for loop in read_drawing(path, unit="mm", part=1)]

    def photograph(moved):
        turned = [
            (loop + moved * (n == len(loops) - 1)) * np.exp(0.5j) for n, loop in enumerate(loops)
        ]
        low = complex(turned[0].real.min(), turned[0].imag.min()) - 30 - 30j
        size = [int(np.ptp(part)) + 60 for part in (turned[0].real, turned[0].imag)]
        canvas = Image.new("L", [4 * side for side in size], 220)
        for index, loop in enumerate(turned):
            corners = [(z.real, z.imag) for z in 4 * (loop - low)]
            ImageDraw.Draw(canvas).polygon(corners, 220 if index else 30)
        return gaussian_filter(np.asarray(canvas.reduce(4), float), 1)

    text = f"version = 2\nunit = 'mm'\npixel_size = {pixel_size}\n"
    recipe = scenes.load(tmp_path, f"{text}outline = {{drawing = '{path}', drawing_part = 1}}")
    assert [recipe.run(photograph(moved)).status for moved in (0, 3 + 4j)] == ["pass", "fail"]
