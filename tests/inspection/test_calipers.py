"""Calipers on rendered edges: bias, noise, selection and refusal."""

import contextlib

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import gaussian_filter

from leastwise import FitError
from leastwise.inspection import find_circle, find_edge_pairs, find_edges, find_ellipse, find_line
from tests import hard_use
from tests.inspection import scenes

WASHER = scenes.photograph(scenes.washer(), seed=0)


def straight_edge(angle, phase):
    """Return the distance from an edge, a rough track along it, and the error of a point."""
    origin, along = 80 + 80j + phase * 1j * np.exp(1j * angle), np.exp(1j * angle)
    ends = [(z.real, z.imag) for z in (origin + along * np.array([-55 + 3j, 55 - 2j]))]
    return (
        (scenes.grid(160, 160, origin) / along).imag,
        ends,
        lambda xy: ((xy @ [1, 1j] - origin) / along).imag,
    )


@pytest.mark.parametrize("width", [1, 4, 5, 9])
def test_no_bias_at_any_angle_or_phase(width):
    rng = np.random.default_rng(0)
    for angle in [*np.radians(np.arange(0, 360, 45)), *rng.uniform(0, 7, 40)]:
        outside, ends, error = straight_edge(angle, rng.random())
        assert (
            np.abs(error(find_line(scenes.shade(outside), *ends, width=width).points)).max() < 0.01
        )


@pytest.mark.parametrize("degrees", [0, 10, 25, 45, 77])
def test_noise_per_caliper(degrees):
    errors = []
    for seed, phase in enumerate(np.linspace(0, 1, 60)):
        outside, ends, error = straight_edge(np.radians(degrees), phase)
        errors.append(error(find_line(scenes.photograph(outside, seed=seed), *ends).points))
    assert np.sqrt(np.mean(np.concatenate(errors) ** 2)) <= 0.02


@pytest.mark.parametrize("radius", [20, 23.4, 50, 150])
@pytest.mark.parametrize("width", [5, 9])
def test_no_curvature_bias_even_from_a_poor_start(radius, width):
    center = 170.3 + 169.6j
    for image in scenes.disc(center, radius, 340), 255 - scenes.disc(center, radius, 340):
        fit = find_circle(image, (173, 167), radius + 3, width=width)
        assert_allclose([*fit.center, fit.radius], [170.3, 169.6, radius], atol=0.01)


def test_an_ellipse_has_no_curvature_bias():
    fine = scenes.grid(1280, 960, 640 + 480j) * np.exp(-0.5j) / 8
    sharp = np.hypot(fine.real / 60, fine.imag / 30) > 1
    image = gaussian_filter(sharp.astype(float), 8)[::8, ::8]
    fit = find_ellipse(image, (82, 59), (32, 57), 0.55 + np.pi / 2)
    assert_allclose([*fit.center, *fit.semi_axes, fit.angle], [80, 60, 60, 30, 0.5], atol=0.02)


def test_an_arc_reads_only_its_own_angles():
    fit = find_circle(WASHER, (202, 158), 118, arc=(5.5, 1.0))
    angles = np.angle((fit.points - fit.center) @ [1, 1j])
    assert_allclose([angles[0], angles[-1], fit.radius], [5.5 - 2 * np.pi, 1.0, 120], atol=0.1)


def test_an_uneven_burr_does_not_move_the_diameter():
    rng = np.random.default_rng(1)
    for seed in range(20):
        start, heights = rng.uniform(0, 2 * np.pi), rng.uniform(2, 5, 12)

        def rim(angles, start=start, heights=heights):
            along = (angles - start) % (2 * np.pi) / (0.3 * 2 * np.pi)
            return np.interp(along, np.linspace(0, 1, 12), heights, right=0)

        fit = find_circle(scenes.photograph(scenes.washer(rim=rim), seed=seed), (200, 160), 120)
        assert fit.diameter == pytest.approx(240, abs=0.1)
        assert sum(defect.length for defect in fit.defects()) == pytest.approx(226, rel=0.15)


@pytest.mark.parametrize("height", [-5, -2, 2, 2.05, 5])
def test_a_flat_burr_or_chip_does_not_move_the_diameter(height):
    for seed in range(8):
        burred = scenes.washer(
            rim=lambda angles, at=seed: height * ((angles - at) % (2 * np.pi) < 1.9)
        )
        fit = find_circle(scenes.photograph(burred, seed=seed), (200, 160), 120)
        assert fit.diameter == pytest.approx(240, abs=0.1)


@pytest.mark.parametrize("start", np.arange(0.0, 6, 0.75))
def test_a_long_burr_on_a_lobed_part_is_told_from_the_lobes(start):
    def measure(height, **options):
        def rim(angles):
            return 0.8 * np.cos(2 * angles) + height * ((angles - start) % (2 * np.pi) < 1.9)

        return find_circle(
            scenes.photograph(scenes.washer(rim=rim), seed=0), (200, 160), 120, **options
        )

    burred = measure(3)
    assert burred.diameter == pytest.approx(240, abs=0.1)
    assert sum(defect.length for defect in burred.defects()) == pytest.approx(228, rel=0.15)


@pytest.mark.parametrize("height", [-2.2, -1.5, 1.0, 1.5, 2.0, 2.4])
@pytest.mark.parametrize("share", [0.25, 0.4])
def test_a_gentle_lobe_counts_as_the_parts_own_form(height, share):
    def rim(angles):
        return height * np.sin(np.clip(angles / (2 * share), 0, np.pi)) ** 2

    image = scenes.photograph(scenes.washer(rim=rim), seed=0)
    robust, plain = (find_circle(image, (200, 160), 120, loss=loss) for loss in ("tukey", "l2"))
    assert robust.diameter == pytest.approx(plain.diameter, abs=0.2)


@pytest.mark.parametrize("degrees", range(0, 91, 9))
def test_a_narrow_notch_deeper_than_the_search_is_a_gap_at_any_angle(degrees):
    notched = scenes.washer(
        rim=lambda angles: -25.0 * (abs(angles - np.radians(90 + degrees)) < 7 / 120)
    )
    assert len(find_circle(scenes.photograph(notched, seed=0), (200, 160), 120).gaps) == 1


@pytest.mark.parametrize(
    ("options", "row"),
    [
        ({}, 30),
        ({"select": "first"}, 22),
        ({"select": "last"}, 38),
        ({"polarity": "light_to_dark"}, 38),
        ({"select": "last", "polarity": "dark_to_light"}, 30),
        ({"select": "first", "min_contrast": 55}, 30),
    ],
)
def test_choosing_among_edges(options, row):
    rows = np.arange(60.0)[:, None] + np.zeros(80)
    image = sum(
        step * scenes.shade(rows - at) / 160 for at, step in ((22, 50), (30, 120), (38, -70))
    )
    assert find_line(image, (5, 30), (75, 30), **options).point[1] == pytest.approx(row, abs=0.02)
    # Transposed, the same ends look the other way.
    assert find_line(image.T, (30, 75), (30, 5), **options).point[0] == pytest.approx(row, abs=0.02)


def test_a_missing_stretch_is_one_gap_across_the_seam():
    chipped = scenes.washer(rim=lambda angles: -25.0 * (abs(angles - np.pi) > 0.85 * np.pi))
    fit = find_circle(scenes.photograph(chipped, seed=2), (200, 160), 120)
    (gap,) = fit.gaps
    assert fit.coverage == pytest.approx(0.85, abs=0.02)
    assert_allclose([*gap.position, gap.length], [320, 160, 113], atol=12)
    assert fit.radius == pytest.approx(120, abs=0.02)


def test_depth_unit_and_layout_change_nothing():
    expected = find_circle(WASHER, (200, 160), 120).points
    deep = WASHER.astype(np.uint16) * 257
    others = [WASHER / 255, WASHER.astype(np.float32), WASHER * 1e-9, WASHER.astype(np.int64), deep]
    for image in [*others, *hard_use.awkward_copies(deep).values(), WASHER.tolist()]:
        assert_allclose(find_circle(image, (200, 160), 120).points, expected, atol=1e-9)


def texture(seed, smoothness, deviation):
    rough = gaussian_filter(np.random.default_rng(seed).normal(size=(320, 400)), smoothness)
    return deviation * rough / rough.std()


def test_a_streak_of_a_brushed_surface_is_rarely_taken_for_an_edge():
    taken = 0
    for seed in range(40):
        with contextlib.suppress(FitError):
            taken += find_line(100 + texture(seed, (1, 60), 5), (50, 160), (350, 160)).coverage > 0
    assert taken <= 2


def test_texture_does_not_fill_a_gap():
    chipped = scenes.shade(scenes.washer(rim=lambda angles: -25.0 * (angles < 0.3 * np.pi)))
    for seed in range(10):
        assert find_circle(chipped + texture(seed, 1.5, 20), (200, 160), 120).coverage < 0.9


@pytest.mark.parametrize("second", [1.2, 3.0])
def test_the_edge_between_two_burrs_is_sound(second):
    def rim(angles):
        return 3.0 * ((abs(angles - 0.3) < 0.25) | (abs(angles - second) < 0.25))

    fit = find_circle(scenes.photograph(scenes.washer(rim=rim), seed=0), (200, 160), 120)
    assert [round(defect.height) for defect in fit.defects()] == [3, 3]


def edgeless_images():
    rng = np.random.default_rng(3)
    noise, ramp = rng.normal(0, 1, (320, 400)), abs(scenes.grid(400, 320, 200 + 160j))
    yield from (
        np.zeros((320, 400), np.uint8),
        np.full((320, 400), 0.7),
        ramp,
        (ramp / 9).astype(np.uint8),
    )
    yield from (
        (128 + 3 * noise).astype(np.uint8),
        noise,
        gaussian_filter(noise, 1),
        gaussian_filter(noise, 2),
    )
    yield from (WASHER[:20, :20], scenes.shade(scenes.grid(400, 320, 318).real))


@pytest.mark.parametrize("select", ["strongest", "first"])
@pytest.mark.parametrize("image", list(edgeless_images()))
def test_where_there_is_no_circle_none_is_found(image, select):
    with pytest.raises(FitError):
        find_circle(image, (200, 160), 120, select=select)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"image": np.zeros((9, 9, 5))}, "image must have rows and columns"),
        ({"image": np.where(WASHER > 190, np.nan, WASHER)}, "image must be finite.*row"),
        ({"image": np.ma.masked_greater(WASHER, 190)}, "masked"),
        ({"center": (1, 2, 3)}, "center"),
        ({"center": (np.nan, 2)}, "center"),
        ({"radius": 0}, "radius"),
        ({"arc": (0, 90)}, "arc.*radians"),
        ({"search": 1e12}, "search"),
        ({"calipers": 10**9}, "calipers.*limit"),
        ({"width": 0}, "width"),
        ({"smoothing": -1}, "smoothing"),
        ({"polarity": "dark"}, "polarity"),
    ],
)
def test_malformed_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        find_circle(**{"image": WASHER, "center": (200, 160), "radius": 120, **arguments})


def test_edges_and_pairs_along_a_caliper_at_any_angle():
    for angle in np.random.default_rng(4).uniform(0, 7, 25):
        along = np.exp(1j * angle)
        ends = [(z.real, z.imag) for z in 200.3 + 160.4j + along * np.array([-140, 140])]
        across = (scenes.grid(400, 320, 200.3 + 160.4j) / along).real
        image = scenes.shade(abs(abs(across) - 80.2) - 20.45)
        edges = find_edges(image, *ends)
        assert_allclose(
            (edges.points @ [1, 1j] - 200.3 - 160.4j) / along,
            [-100.65, -59.75, 59.75, 100.65],
            atol=0.01,
        )
        assert_allclose(edges.contrast, [-160, 160, -160, 160], rtol=0.01)
        assert_allclose(find_edge_pairs(image, *ends).widths, [40.9, 40.9], atol=0.01)
        assert_allclose(
            find_edge_pairs(image, *ends, polarity="dark_to_light").widths, [119.5], atol=0.01
        )


def test_one_caliper_finds_fine_bars_and_nothing_in_noise():
    bars = scenes.photograph(abs(scenes.grid(200, 40, 0).real % 10 - 5) - 2.5, seed=5)
    assert_allclose(find_edge_pairs(bars, (0, 20), (199, 20)).widths, np.full(20, 5), atol=0.15)
    assert_array_equal(find_edge_pairs(WASHER, (5, 10), (390, 20)).widths, [])
    with pytest.raises(FitError, match="frame"):
        find_edges(WASHER, (5, 10), (900, 20))


def test_ctrl_c_stops_a_huge_search():
    blank = np.zeros((2000, 2000), np.uint8)
    hard_use.assert_interruptible(
        lambda: find_circle(blank, (999, 999), 500, search=400, width=500, calipers=10**6)
    )
