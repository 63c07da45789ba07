"""Rendered images whose true edges are known, and recipes for them. The benchmarks use them too."""

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter
from scipy.special import chndtr, ndtr

from leastwise.inspection import Recipe

DARK, CONTRAST = 40, 160

WASHER = """version = 1
unit = "mm"
pixel_size = 0.02
[features.outer]
shape = "circle"
center_px = [200, 160]
radius_px = 120
[features.bore]
shape = "circle"
center_px = [200, 160]
radius_px = 70
[checks]
outer_diameter = {measure = "diameter", of = ["outer"], min = 4.78, max = 4.82}
bore_diameter = {measure = "diameter", of = ["bore"], min = 2.78, max = 2.82}
burr = {measure = "defect_height", of = ["outer", "bore"], max = 0.04}
"""

BRACKET = """version = 1
[locate]
reference = "master.png"
[features]
bore = {shape = "circle", center_px = [330, 280], radius_px = 34}
pin = {shape = "circle", center_px = [470, 335], radius_px = 16, search_px = 6}
base = {shape = "line", start_px = [280, 370], end_px = [520, 370]}
top = {shape = "line", start_px = [280, 230], end_px = [400, 230]}
side = {shape = "line", start_px = [270, 240], end_px = [270, 360]}
[checks]
bore = {measure = "diameter", of = ["bore"], min = 67.9, max = 68.1}
pin = {measure = "radius", of = ["pin"]}
spacing = {measure = "distance", of = ["bore", "pin"]}
height = {measure = "distance", of = ["top", "base"]}
offset = {measure = "distance", of = ["bore", "side"]}
corner = {measure = "angle", of = ["base", "side"]}
burr = {measure = "defect_height", of = ["bore", "pin", "base", "top", "side"], max = 1.5}
"""
BRACKET_TRUTH = {
    "bore": 68,
    "pin": 16,
    "spacing": np.hypot(140, 55),
    "height": 140,
    "offset": 60,
    "corner": 90,
}


def load(folder, text):
    if "master.png" in text:
        Image.fromarray(photograph(bracket(), seed=0)).save(folder / "master.png")
    (folder / "recipe.toml").write_text(text)
    return Recipe.load(folder / "recipe.toml")


def grid(width, height, origin):
    """Return each pixel's place as a complex number, measured from `origin`."""
    rows, columns = np.ogrid[:height, :width]
    return columns + 1j * rows - origin


def shade(outside):
    """Return the grey levels of a dark part, given the distance outside it, at a blur of 1 px."""
    return DARK + CONTRAST * ndtr(outside)


def disc(center, radius, size):
    """Return a dark disc convolved exactly with a Gaussian, so with the true bias of curvature."""
    distances = abs(grid(size, size, center))
    inside = (distances < radius).astype(float)
    near = abs(distances - radius) < 8
    inside[near] = chndtr(radius**2, 2, distances[near] ** 2)
    return DARK + CONTRAST * (1 - inside)


def photograph(outside, *, seed, noise=2.0, brightness=1.0):
    grey = brightness * shade(outside) + np.random.default_rng(seed).normal(0, noise, outside.shape)
    return grey.round().clip(0, 255).astype(np.uint8)


def through_a_lens(outside):
    """Return a photograph whose blur pulls curved edges inward, as a real one does."""
    grey = DARK + CONTRAST * gaussian_filter(np.clip(0.5 + outside, 0, 1), 1)
    return np.random.default_rng(1).normal(grey, 1.5).round().astype(np.uint8)


def washer(center=200 + 160j, outer=120.0, bore=70.0, rim=lambda angles: 0):
    """`rim` gives the extra outer radius at each angle in [0, 2 pi)."""
    at = grid(400, 320, center)
    return np.maximum(abs(at) - outer - rim(np.angle(at) % (2 * np.pi)), bore - abs(at))


def bracket(shift=0j, angle=0.0, *, clutter=False, mirrored=False):
    frame = grid(800, 600, 400 + 300j + shift)
    at = frame * np.exp(-1j * angle)
    at = at.conj() if mirrored else at
    plate = np.maximum(abs(at.real) - 130, abs(at.imag) - 70)
    notch = np.minimum(at.real - 10, -10 - at.imag)
    outside = np.maximum.reduce([plate, notch, 34 - abs(at + 70 + 20j), 16 - abs(at - 70 - 35j)])
    if clutter:
        rng = np.random.default_rng(round(1000 * abs(angle)))
        for _ in range(14):
            place = rng.uniform(190, 450) * np.exp(2j * np.pi * rng.random())
            other = (frame - place) * np.exp(2j * np.pi * rng.random())
            bar = np.maximum(
                abs(other.real) - rng.uniform(20, 130), abs(other.imag) - rng.uniform(5, 70)
            )
            ring = abs(abs(other) - rng.uniform(25, 70)) - 12
            outside = np.minimum(
                outside, np.maximum(bar if rng.random() < 0.6 else ring, 25 - plate)
            )
    return outside
