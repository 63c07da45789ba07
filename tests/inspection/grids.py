"""Grids and parts as a known camera sees them. The benchmarks use them too.

The camera is a pinhole with a polynomial lens, which is not the model that leastwise fits.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import erf, ndtr

from leastwise._core.camera import Calibration, Lens
from leastwise.geometry import fit_circle
from leastwise.inspection import Camera, find_circle, read_image


@dataclass(frozen=True)
class Scene:
    size: tuple = (800, 600)
    tilt: float = 20  # Degrees.
    tilt_axis: float = 30
    turn: float = 10
    barrel: float = 0.1  # At the frame's corners.
    center: complex = 0  # Of the lens, from the frame's.
    aspect: float = 1
    depth: float = 200  # Along the axis, in mm.
    field: float = 100  # The frame's half diagonal is this many mm at that depth, halved.
    blur: float = 1
    noise: float = 1.5

    def plane(self, x, y, height=0.0):
        """Return, as complex mm, the place at `height` above the grid that a pixel shows."""
        width, rows = self.size
        ray = x - (width - 1) / 2 - self.center.real
        ray = ray + 1j * self.aspect * (y - (rows - 1) / 2 - self.center.imag)
        ray = ray / (np.hypot(width, self.aspect * rows) / 2)
        ray = ray * (1 + self.barrel * abs(ray) ** 2) * self.field / 2 / self.depth
        ray = ray * np.exp(-1j * np.radians(self.tilt_axis))
        cos, sin = np.cos(np.radians(self.tilt)), np.sin(np.radians(self.tilt))
        reach = (self.depth * cos - height) / (cos - ray.imag * sin)
        place = reach * ray.real + 1j * (reach * (ray.imag * cos + sin) - self.depth * sin)
        return place * np.exp(1j * np.radians(self.tilt_axis + self.turn))

    def _places(self, height=0.0):
        y, x = np.ogrid[: self.size[1], : self.size[0]]
        return self.plane(x, y, height)

    def _blurs(self, distance):
        """Turn a distance on the plane into multiples of the blur in the image."""
        return distance / (self.blur * np.hypot(*np.gradient(distance)) + 1e-12)

    def _photograph(self, light):
        noise = np.random.default_rng(0).normal(0, self.noise, light.shape)
        return np.clip(np.round(30 + 190 * light + noise), 0, 255).astype(np.uint8)

    def chessboard(self, pitch=5, squares=None):
        place = self._places() / pitch
        if squares:
            place = place + complex(*squares) / 2
        waves = [self._blurs(np.sin(np.pi * axis)) for axis in (place.real, place.imag)]
        light = 0.5 - 0.5 * erf(waves[0] / 2**0.5) * erf(waves[1] / 2**0.5)
        for axis, count in zip((place.real, place.imag), squares or (), strict=False):
            light = 1 - (1 - light) * ndtr(self._blurs(count / 2 - abs(axis - count / 2)))
        return self._photograph(light)

    def dots(self, pitch=5, diameter=0.5, steps=(1, 1j), count=None):
        place, light = self._places() / pitch, 1.0
        row = np.floor(place.imag / steps[1].imag)
        for near in row, row + 1:
            column = np.round((place - near * steps[1]).real / steps[0])
            offset = place - near * steps[1] - column * steps[0]
            pixel = np.hypot(*(np.real(np.conj(offset) * step) for step in np.gradient(place)))
            edge = (abs(offset) - diameter / 2) * abs(offset) / (self.blur * pixel + 1e-12)
            if count:
                first = -(np.array(count) // 2)
                is_dot = (column >= first[0]) & (column < first[0] + count[0])
                edge = np.where(is_dot & (near >= first[1]) & (near < first[1] + count[1]), edge, 9)
            light = light * ndtr(edge)
        return self._photograph(light)

    def washer(self, center, radii, height=0.0):
        radius = abs(self._places(height) - center)
        light = ndtr(self._blurs(radius - radii[0])) + ndtr(self._blurs(radii[1] - radius))
        return self._photograph(light)

    def error_px(self, camera, height=0.0):
        """Return the worst error over the calibrated area, after the best rigid motion."""
        x, y = np.meshgrid(*(np.linspace(0, side - 1, 25) for side in self.size))
        pixels = np.column_stack([x.ravel(), y.ravel()])
        pixels = pixels[camera.covers(pixels)]
        true, found = self.plane(*pixels.T, height), camera.to_plane(pixels) @ [1, 1j]
        true, found = true - true.mean(), found - found.mean()
        turn = np.exp(1j * np.angle(np.vdot(found, true)))
        return abs(found * turn - true).max() / camera.pixel_size


def held_out_px(pixels, sites, size, fitted):
    """Return the rms error of the marks that are not `fitted`, from a fit to those that are."""
    fit = Calibration(pixels[fitted], sites[fitted], size)
    lens = Lens(**fit.terms())
    places = lens.rectify(pixels[fitted] - fit.residuals) @ [1, 1j]
    placed = np.polyval(np.polyfit(sites[fitted] @ [1, 1j], places, 1), sites[~fitted] @ [1, 1j])
    misses = lens.project(np.column_stack([placed.real, placed.imag])) - pixels[~fitted]
    return np.sqrt((misses**2).sum(axis=1).mean())


def coin_errors_mm(data, height):
    """Return the measured less the minted diameters of the three real coins."""
    folder = data / "calibration" / "coins"
    camera = Camera.from_grid(read_image(folder / "pose.png"), 166 / 11, height=height)
    image, errors = read_image(folder / "coins.png"), []
    for center, radius, minted in (
        ((502, 385), 49, 19.75),
        ((758, 580), 49, 19.75),
        ((289, 611), 61, 24.25),
    ):
        edge = find_circle(image, center, radius, search=8, polarity="dark_to_light")
        errors.append(fit_circle(camera.to_plane(edge.points)).diameter - minted)
    return np.array(errors)
