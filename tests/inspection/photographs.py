"""The real parts, and flaws painted onto them. The benchmarks use them too."""

import numpy as np
from scipy.ndimage import distance_transform_edt, gaussian_filter, label
from skimage.measure import find_contours

from leastwise.inspection import read_image

RINGS = [f"size{size}{kind}" for size in "13579" for kind in "AB"]
_ZOOM, _REACH = 8, 40


def good_parts(data):
    """Return each kind's master and its other good views, as paths."""
    parts = data / "parts"
    washers = sorted((data / "geometry" / "washers").glob("*.png"))
    rings = {name: sorted((parts / "rings").glob(f"{name}_*.png")) for name in RINGS}
    return {
        "plate": [parts / "plate" / f"{name}.png" for name in ("Teach", 1, 3)],
        "bracket": [parts / "bracket" / f"{name}.png" for name in ("Teach", 2, 3)],
        "spacers": [parts / "crosses" / f"{name}.png" for name in ("Teach", 1, 2, 3)],
        "washers": washers,
        **rings,
    }


class Painter:
    """Takes material off a backlit part, as its own lens would show it."""

    def __init__(self, path, seed):
        self.image, self.random = read_image(path), np.random.default_rng(seed)
        self.part, self.ground = np.percentile(self.image, [5, 80])
        level = (self.part + self.ground) / 2
        blobs = label(self.image < level)[0]
        self.solid = blobs == 1 + np.argmax(np.bincount(blobs.ravel())[1:])
        loops = [loop @ [1j, 1] for loop in find_contours(self.image, level) if len(loop) > 50]
        points = np.concatenate(loops)
        chords = np.concatenate([np.roll(loop, -6) - np.roll(loop, 6) for loop in loops])
        bends = np.concatenate([np.roll(loop, -6) + np.roll(loop, 6) - 2 * loop for loop in loops])
        inward = 1j * chords / abs(chords)
        inward *= np.where(self._at(self.image, points + 3 * inward) < level, 1, -1)
        # Not at a corner, and where there is material to take.
        is_plain = abs(bends) < 3.5
        for depth in 3, 8, 13:
            is_plain &= self._at(self.solid, points + depth * inward)
        self.points, self.inward = points[is_plain], inward[is_plain]
        slopes = self._at(np.hypot(*np.gradient(self.image.astype(float))), self.points)
        # A central difference adds a third of a square pixel to the blur.
        self.blur = np.sqrt(((self.ground - self.part) / np.median(slopes)) ** 2 / 6.283 - 1 / 3)

    def bite(self, width, depth):
        index = self.random.integers(len(self.points))
        at, inward = self.points[index], self.inward[index]

        def shape(offsets):
            local = offsets / inward
            return (abs(local.imag) < width / 2) & (local.real < depth) & (local.real > -3)

        return self._paint(at, shape), at

    def hole(self, radius):
        rows, columns = np.nonzero(distance_transform_edt(self.solid) > radius + 4)
        index = self.random.integers(len(rows))
        at = complex(columns[index], rows[index]) + complex(*self.random.random(2))
        return self._paint(at, lambda offsets: abs(offsets) < radius), at

    def _at(self, values, points):
        rows = np.clip(np.round(points.imag).astype(int), 0, values.shape[0] - 1)
        return values[rows, np.clip(np.round(points.real).astype(int), 0, values.shape[1] - 1)]

    def _paint(self, at, shape):
        top, left = (max(0, round(place) - _REACH) for place in (at.imag, at.real))
        image = self.image.copy()
        patch = image[top : top + 2 * _REACH, left : left + 2 * _REACH]
        rows, columns = (
            np.arange(_ZOOM * size) / _ZOOM - 0.5 + 0.5 / _ZOOM for size in patch.shape
        )
        fine = shape(left + columns + 1j * (top + rows[:, None]) - at)
        cover = fine.reshape(len(patch), _ZOOM, -1, _ZOOM).mean(axis=(1, 3))
        patch[:] = np.round(patch + (self.ground - patch) * gaussian_filter(cover, self.blur))
        return image
