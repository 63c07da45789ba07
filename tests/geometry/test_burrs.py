"""Long burrs that a fit could lean on, and form that must not pass for them."""

import numpy as np
import pytest

from leastwise import geometry
from tests.geometry import edges

ALONG = np.arange(100) / 100
PROFILES = {
    "half sine": lambda share: np.sin(np.pi * share),
    "bell": lambda share: np.sin(np.pi * share) ** 2,
    "ramp": lambda share: share,
    "step": np.ones_like,
}


def outline(shape):
    """Return 100 points of the ideal shape, and the normals there."""
    if shape == "line":
        return np.c_[200 * ALONG, 0 * ALONG], np.array([0, 1])
    unit = np.c_[np.cos(2 * np.pi * ALONG), np.sin(2 * np.pi * ALONG)]
    semi_axes = [100, 100 if shape == "circle" else 60]
    return unit * semi_axes, unit / semi_axes / np.hypot(*(unit / semi_axes).T)[:, None]


def share_off(shape, heights, bar, count=200):
    """Return the share of fits that lie over `bar` from the ideal shape."""
    rng, fit = np.random.default_rng(0), getattr(geometry, f"fit_{shape}")
    ideal, normals = outline(shape)
    off = 0
    for _ in range(count):
        turned = np.roll(heights, 0 if shape == "line" else rng.integers(100))
        points = ideal + rng.normal(turned, edges.NOISE)[:, None] * normals
        off += np.abs(fit(rng.permutation(points)).distance(ideal)).max() > bar
    return off / count


def burr(profile, height, share):
    within = (ALONG - 1) / share + 1
    return height * (within > 0) * PROFILES[profile](within)


@pytest.mark.parametrize(
    ("shape", "profile", "height", "share"),
    [
        *[("line", "half sine", height, 0.45) for height in (1, 2, 3)],
        ("line", "bell", 1, 0.45),
        ("line", "ramp", 3, 0.45),
        *[("circle", "half sine", height, 0.4) for height in (1, 2, -3)],
        ("circle", "bell", 1, 0.4),
        ("ellipse", "half sine", 2, 0.3),
        ("ellipse", "step", 2, 0.3),
    ],
)
def test_a_long_low_burr_is_shed(shape, profile, height, share):
    assert share_off(shape, burr(profile, height, share), 0.5) <= 0.08


@pytest.mark.parametrize(
    ("shape", "heights"),
    [
        ("line", (2 * ALONG - 1) ** 2 - 1 / 3),
        ("line", 0.4 * np.sin(10 * ALONG - 5)),
        *[("circle", height * np.cos(4 * np.pi * ALONG)) for height in (0.2, 0.4, 1)],
        *[("ellipse", height * np.cos(6 * np.pi * ALONG)) for height in (0.2, 0.4, 1)],
    ],
)
def test_form_is_kept(shape, heights):
    assert share_off(shape, heights, 0.15 + 0.5 * heights.max()) <= 0.03


def test_a_burrs_foot_has_no_weight_but_belongs_to_the_edge():
    ideal, normal = outline("line")
    heights = burr("half sine", 1.5, 0.45)
    fit = geometry.fit_line(ideal + np.outer(np.random.default_rng(1).normal(heights, 0.1), normal))
    assert fit.weights[heights > 0.4].max() < 1e-9
    assert fit.endpoints[:, 0] == pytest.approx([0, 198], abs=0.01)
    assert max(defect.height for defect in fit.defects()) == pytest.approx(1.6, abs=0.25)


def test_a_broad_blister_is_shed_from_a_plane():
    rng = np.random.default_rng(2)
    for _ in range(10):
        x, y = rng.uniform(-1, 1, (2, 2000))
        blister = np.maximum(1 - ((x - 0.3) ** 2 + (y - 0.2) ** 2) / 0.55, 0)
        fit = geometry.fit_plane(np.c_[100 * x, 100 * y, rng.normal(blister, 0.1)])
        assert np.abs(fit.distance([[100, 100, 0], [-100, -100, 0]])).max() < 0.1


def test_an_ellipse_under_a_burr_of_two_fifths():
    rng = np.random.default_rng(3)
    burred = [edges.ellipse(rng, 100, 0.4) for _ in range(1500)]
    assert sum(edges.error(geometry.fit_ellipse(edge.points), edge) > 0.5 for edge in burred) <= 15
