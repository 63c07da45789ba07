"""The gauge at its defaults, on photographs of real parts."""

import csv

import numpy as np
import pytest
from scipy.ndimage import label
from skimage.filters import threshold_otsu
from skimage.morphology import convex_hull_image

from leastwise.inspection import Recipe, find_circle, read_image
from tests.inspection import scenes
from tests.inspection.photographs import RINGS, Painter, good_parts
from tests.inspection.test_teach import kinds

SHIFTS = (3, 0, 0), (0, -3, 0), (-2.1, 2.1, 0), (0, 0, 3), (0, 0, -3)


@pytest.fixture(scope="module")
def taught(data):
    return {
        name: (Recipe.teach(read_image(paths[0])), paths)
        for name, paths in good_parts(data).items()
    }


def circles(image):
    """Return a ring's centre and its two radii, roughly, as a user would read them off."""
    blobs = label(image < threshold_otsu(image))[0]
    ring = blobs == 1 + np.argmax(np.bincount(blobs.ravel())[1:])
    disc = convex_hull_image(ring)
    center = np.mean(np.nonzero(disc), axis=1)[::-1]
    return center, np.sqrt([disc.sum() / np.pi, (disc.sum() - ring.sum()) / np.pi])


def diameters(views, edge, shift=(0, 0, 0), **options):
    fits = (
        find_circle(image, at + shift[:2], radii[edge] + shift[2], **options)
        for image, at, radii in views
    )
    return np.array([fit.diameter for fit in fits])


def ring_scatter(data):
    """Return each edge's deviation by default and by least squares, and the start's effect."""
    rows = []
    for name in RINGS:
        views = [(image, *circles(image)) for image in map(read_image, good_parts(data)[name])]
        for edge in 0, 1:
            robust, plain = diameters(views, edge), diameters(views, edge, loss="l2")
            others = [diameters(views, edge, shift) for shift in SHIFTS]
            rows.append((robust.std(ddof=1), plain.std(ddof=1), abs(others - robust).max()))
    return np.array(rows).T


def test_ragged_rings_repeat_as_least_squares_does_from_any_start(data):
    robust, plain, moved = ring_scatter(data)
    assert np.linalg.norm(robust) <= 1.15 * np.linalg.norm(plain)
    assert (robust / plain).max() <= 1.3
    assert moved.max() < 0.05


def test_good_parts_pass(taught):
    rejected, counts = [], {}
    for name, (recipe, paths) in taught.items():
        twin = taught[name[:-1] + "AB"[name.endswith("A")]][1] if name in RINGS else []
        parts = [
            part for path in paths[1:] + twin for part in recipe.run(read_image(path)).verdicts()
        ]
        rejected += [name for part in parts if not part.passed]
        counts[name] = len(parts)
    assert counts["spacers"] == 18
    assert rejected.count("washers") <= 2
    assert len(rejected) - rejected.count("washers") <= 0.01 * (sum(counts.values()) - 14)


def painted_misses(taught, name, count):
    recipe, paths = taught[name]
    painter = Painter(paths[1], seed=1)
    flaws = [
        lambda: painter.bite(2, 10),
        lambda: painter.bite(6, 3),
        lambda: painter.hole(3),
        lambda: painter.bite(30, 12),
    ]
    return [sum(recipe.run(paint()[0]).passed for _ in range(count)) for paint in flaws]


def test_painted_flaws_fail(taught):
    names = [name for name in taught if name != "spacers"]
    misses = np.array([painted_misses(taught, name, 5) for name in names])
    assert misses.sum() <= 0.02 * 5 * misses.size


def test_the_plate_teaches_alike_from_every_whole_view(data):
    views = [read_image(path) for path in good_parts(data)["plate"]]
    for view in views:
        recipe = Recipe.teach(view)
        assert kinds(recipe) == {"hole": 10, "slot": 2, "side": 4, "corner": 4}
        reports = [recipe.run(other) for other in views]
        assert all(report.passed for report in reports)
        for slot in "slot_1_width", "slot_2_width":
            assert np.ptp([report.values[slot] for report in reports]) < 0.35
    for number in 2, 4, 5:
        assert (
            "cuts"
            in recipe.run(read_image(data / "parts" / "plate" / f"{number}.png")).errors["part"]
        )
    assert not recipe.run(views[0][::-1]).passed


def test_bad_o_rings_fail_and_good_ones_pass(data, tmp_path):
    rejected = []
    for number in range(1, 16):
        image = read_image(data / "parts" / "orings" / f"Oring{number}.jpg")
        center, radii = circles(image)
        table = '{{shape = "circle", center_px = {}, radius_px = {}}}'.format
        text = "".join(
            f"features.edge{n} = {table(center.tolist(), r)}\n" for n, r in enumerate(radii)
        )
        rejected += (
            [] if scenes.load(tmp_path, "version = 1\n" + text).run(image).passed else [number]
        )
    assert rejected == [1, 3, 5, 7, 9, 11, 13, 15]


def test_a_gear_with_broken_teeth_fails(data):
    bad, good = (read_image(data / "parts" / "gears" / f"Gear{n}.jpg") for n in (1, 2))
    recipe = Recipe.teach(good)
    assert recipe.run(good).pose.angle == pytest.approx(0, abs=1e-3)
    flaws = [flaw for flaw in recipe.run(bad).flaws if flaw.height > 15]
    assert [flaw.kind for flaw in flaws] == 3 * ["missing"]


def test_every_lid_is_found_at_its_turn(data, tmp_path):
    folder = data / "parts" / "lids"
    rows = list(csv.DictReader((folder / "answers.csv").read_text().splitlines()))
    pit = 'shape = "circle", radius_px = 10, search_px = 5, min_contrast = 10'
    with pytest.warns(UserWarning, match="rim lies partly|not the outline"):
        recipe = scenes.load(
            tmp_path,
            f"""version = 2
            locate.reference = '{folder / rows[0]["file"]}'
            features.rim = {{shape = "circle", center_px = [652, 496], radius_px = 220}}
            features.left = {{center_px = [542, 478], {pit}}}
            features.right = {{center_px = [760, 512], {pit}}}
            checks.pitch = {{measure = "distance", of = ["left", "right"]}}""",
        )
    for row in rows:
        report = recipe.run(read_image(folder / row["file"]))
        assert (
            abs((np.degrees(report.pose.angle) - float(row["turn_deg_mod180"]) + 90) % 180 - 90) < 2
        )
        assert 215 < report.values["pitch"] < 226


def test_a_faint_liner_passes_whole_and_fails_cut(data, tmp_path):
    folder = data / "parts" / "caps"
    recipe = scenes.load(
        tmp_path,
        f"""version = 1
        locate.reference = '{folder / "g_01.png"}'
        features.rim = {{shape = "circle", center_px = [387, 285], radius_px = 255}}
        features.liner = {{shape = "circle", center_px = [387, 285], radius_px = 184}}""",
    )
    good, cut = [f"g_0{n}" for n in range(1, 7)], [f"d_{n}" for n in (16, 17, 18, 19, 20, 31)]
    reports = recipe.run_files(folder / f"{name}.png" for name in good + cut)
    assert [report.passed for report in reports] == 6 * [True] + 6 * [False]
