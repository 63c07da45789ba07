"""Measurements from images. Errors are in px."""

import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from scipy.optimize import linprog

from benches._outline_opencv import Peer
from benches.harness import data_folder, race, report, scaling
from leastwise import geometry, inspection
from tests.geometry import edges
from tests.inspection import grids, photographs, scenes

cv2.setNumThreads(1)
RADII = 679, 547
REAL_WASHER = """version = 1
[features]
outer = {shape = "circle", center_px = [1004, 764], radius_px = 679, search_px = 15}
bore = {shape = "circle", center_px = [1004, 764], radius_px = 547, search_px = 15}
[checks]
outer = {measure = "diameter", of = ["outer"]}
bore = {measure = "diameter", of = ["bore"]}
"""


def washer_files():
    return sorted((data_folder() / "geometry" / "washers").glob("*.png"))


def both_circles(image):
    return [inspection.find_circle(image, (1004, 764), r, search=15, calipers=360) for r in RADII]


def opencv_circles(image):
    _, dark = cv2.threshold(image, 128, 255, cv2.THRESH_BINARY_INV)
    contours, _ = cv2.findContours(dark, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    return [cv2.fitEllipse(contour) for contour in sorted(contours, key=len)[-2:]]


def bench_washer():
    frames = [inspection.read_image(path) for path in washer_files()]
    peers = {"OpenCV contours": opencv_circles}
    race("Washer, 2 x 360 calipers, 2048x1536", frames, both_circles, peers)
    padded = [np.pad(frame, ((0, 3072), (0, 4096)), constant_values=255) for frame in frames]
    race("The same in a 6144x4608 frame", padded, both_circles, peers)


def bench_verdict():
    for name, paths in photographs.good_parts(data_folder()).items():
        if name.startswith("size") and not name.endswith(("1A", "9A")):
            continue
        master, *frames = map(inspection.read_image, paths)
        recipe, peer = inspection.Recipe.teach(master), Peer(master)
        job = f"Verdict on {name}, {len(recipe.features)} features, {frames[0].shape[1]} px wide"
        race(job, frames, recipe.run, {"OpenCV contours": peer.inspect})
        if name == "spacers":
            race(job, frames, recipe.run, {"OpenCV correlation": peer.match})


def bench_growth():
    master, tray = map(inspection.read_image, photographs.good_parts(data_folder())["spacers"][:2])
    recipe = inspection.Recipe.teach(master)
    tiled = np.tile(tray, (3, 3))
    peers = {"nine frames of 7": lambda _: [recipe.run(tray) for _ in range(9)]}
    race("One frame of 63 spacers", [tiled], recipe.run, peers)


def bench_camera():
    for name, scene in (
        ("tilted", grids.Scene(size=(1280, 1024))),
        ("2048 px", grids.Scene(size=(2048, 1536))),
    ):
        camera = inspection.Camera.from_grid(scene.chessboard(), 5, "mm")
        square = grids.Scene(size=scene.size, tilt=0, barrel=0)
        frames = [[view.washer(at, (20, 12)) for view in (scene, square)] for at in (0, 5j, -8)]
        with_camera = inspection.Recipe.teach(frames[0][0], camera=camera)
        without = inspection.Recipe.teach(frames[0][1])
        peers = {"no camera": lambda pair, recipe=without: recipe.run(pair[1])}
        race(
            f"Washer under a camera, {name}",
            frames,
            lambda pair, recipe=with_camera: recipe.run(pair[0]),
            peers,
        )


def bench_locate():
    rng = np.random.default_rng(0)
    poses = [(complex(*rng.uniform(-130, 130, 2)), rng.uniform(0, 2 * np.pi)) for _ in range(6)]
    for size in (800, 600), (2048, 1536):
        zoom = size[0] / 800

        def photograph(outside, size=size, zoom=zoom):
            return scenes.photograph(zoom * cv2.resize(outside, size), seed=0)

        def at(x, y, zoom=zoom):
            return [(x + 0.5) * zoom - 0.5, (y + 0.5) * zoom - 0.5]

        master = photograph(scenes.bracket())
        with tempfile.TemporaryDirectory() as folder:
            Image.fromarray(master).save(Path(folder, "part.bmp"))
            bore = f'{{shape = "circle", center_px = {at(330, 280)}, radius_px = {34 * zoom}}}'
            recipe = scenes.load(
                Path(folder), f'version = 1\nlocate.reference = "part.bmp"\nfeatures.bore = {bore}'
            )
        inputs = [
            (
                photograph(scenes.bracket(shift, angle, clutter=True)),
                at(400 + shift.real, 300 + shift.imag),
            )
            for shift, angle in poses
        ]
        race(
            f"Locate a bracket in clutter, {size[0]}x{size[1]}",
            inputs,
            (
                lambda item, recipe=recipe: recipe.run(item[0]),
                lambda found, at=at: found.pose.apply(at(400, 300)),
            ),
            {"`cv2.matchTemplate`": template_matcher(master, round(150 * zoom / 4))},
            error=lambda found, item: np.hypot(*np.subtract(found, item[1])),
        )


def template_matcher(master, reach):
    """Return OpenCV's search at a quarter of the width and height, its 72 templates made once."""

    def quarter(image):
        return cv2.resize(image, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)

    small = quarter(master)
    row, column = np.array(small.shape) // 2
    crop = small[row - reach : row + reach + 1, column - reach : column + reach + 1]
    turns = (cv2.getRotationMatrix2D((reach, reach), angle, 1) for angle in range(0, 360, 5))
    templates = [
        cv2.warpAffine(crop, turn, crop.shape, borderMode=cv2.BORDER_REPLICATE) for turn in turns
    ]

    def match(item):
        frame = quarter(item[0])
        peaks = (
            cv2.minMaxLoc(cv2.matchTemplate(frame, t, cv2.TM_CCOEFF_NORMED)) for t in templates
        )
        return 4 * np.add(max(peaks, key=lambda peak: peak[1])[3], reach)

    return match


def bench_form():
    def by_linear_programming(edge):
        offsets = edge.points - edge.points.mean(axis=0)
        radii, ones = np.hypot(*offsets.T), np.ones((len(offsets), 1))
        slopes = -offsets / radii[:, None]
        sides = np.block([[slopes, -ones, 0 * ones], [-slopes, 0 * ones, ones]])
        return linprog([0, 0, 1, -1], sides, np.r_[-radii, radii], bounds=(None, None)).fun

    for count in 360, 36_000:
        inputs = [edges.circle(np.random.default_rng(seed), count) for seed in range(10)]
        peers = {"SciPy `linprog`, one step": by_linear_programming}
        race(
            f"Roundness, {count:,} points",
            inputs,
            lambda edge: geometry.roundness(edge.points),
            peers,
        )


def bench_files():
    parts = photographs.good_parts(data_folder())
    for name in "plate", "washers":
        master, *paths = map(str, parts[name])
        recipe = inspection.Recipe.teach(inspection.read_image(master))
        peer = Peer(opencv_read(master))
        race(
            f"PNG file to verdict, {name}",
            paths,
            lambda path, recipe=recipe: list(recipe.run_files([path])),
            {"`imread` and contours": lambda path, peer=peer: peer.inspect(opencv_read(path))},
        )
        batch = (50 * paths)[:100]
        scaling("100 such files", [batch], lambda lot, r=recipe: list(r.run_files(lot)))


def opencv_read(path):
    return cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)


def bench_decoding():
    washer = inspection.read_image(washer_files()[0])
    noisy = np.random.default_rng(0).normal(washer, 2).clip(0, 255).astype(np.uint8)
    colour = np.dstack([noisy, noisy[::-1], noisy[:, ::-1]])
    kinds = {"grey": noisy, "colour": colour, "16 bits": noisy * np.uint16(257)}
    with tempfile.TemporaryDirectory() as folder:
        for suffix in "png", "bmp", "jpg", "tif", "pgm":
            for kind, pixels in kinds.items():
                if (
                    kind == "grey"
                    or suffix in ("png", "tif")
                    or (kind, suffix) == ("colour", "jpg")
                ):
                    Image.fromarray(pixels).save(path := f"{folder}/a.{suffix}")
                    peers = {"`cv2.imread`": lambda path: cv2.imread(path, cv2.IMREAD_ANYDEPTH)}
                    race(f"Read {suffix}, {kind}", [path], inspection.read_image, peers)


PEAK = r"""
import atexit, re, sys
from leastwise.cli import main
peak = lambda: re.search(r"VmHWM:\s*(\d+)", open("/proc/self/status").read())[1]
atexit.register(lambda: print(peak()))
main()
"""


def bench_memory():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        scenes.load(folder, scenes.WASHER)
        Image.fromarray(scenes.photograph(scenes.washer(bore=72), seed=0)).save(folder / "part.bmp")
        for count in 100, 10_000:
            (folder / str(count)).mkdir()
            for number in range(count):
                (folder / str(count) / f"{number}.bmp").hardlink_to(folder / "part.bmp")
            arguments = ["measure", "recipe.toml", str(count), "--output=a.csv", "--report=a.html"]
            done = subprocess.run(
                [sys.executable, "-c", PEAK, *arguments], cwd=folder, capture_output=True
            )
            peak = int(done.stdout.split()[-1]) / 1024
            report(
                f"`leastwise measure`, {count:,} failing parts",
                f"peak {peak:.0f} MiB",
            )
