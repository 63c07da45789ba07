"""Invariances of the calipers, and good manners on arbitrary input."""

import contextlib

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose

from leastwise import geometry, inspection
from tests.inspection import scenes

WASHER = scenes.photograph(scenes.washer(201.3 + 158.8j), seed=0)
NUMBERS = st.floats(-5, 45) | st.floats()
PAIRS = st.tuples(NUMBERS, NUMBERS)
IMAGES = st.sampled_from(["u1", "u2", "f4", "f8", "?", "i8"]).flatmap(
    lambda dtype: arrays(dtype, array_shapes(min_dims=2, max_dims=2, min_side=0, max_side=40))
)


@given(st.integers(0, 50), st.integers(0, 50), st.integers(-9, 9), st.booleans())
def test_a_circle_follows_shift_transposition_and_brightness(left, top, decades, transpose):
    before = inspection.find_circle(WASHER, (200, 160), 120)
    image = np.pad(WASHER, ((top, 0), (left, 0)), "edge") * 10.0**decades
    order = slice(None, None, -1 if transpose else 1)
    after = inspection.find_circle(
        image.T if transpose else image, (200 + left, 160 + top)[order], 120
    )
    assert_allclose(
        [*after.center[order] - (left, top), after.radius],
        [*before.center, before.radius],
        atol=0.005,
    )


@settings(max_examples=300)
@given(
    IMAGES, PAIRS, PAIRS, NUMBERS, st.integers(-1, 12), st.floats(0, 5), st.none() | st.just(0.0)
)
def test_any_image_and_region_give_a_result_or_a_value_error(
    image, first, second, size, width, smoothing, contrast
):
    options = {"width": width, "smoothing": smoothing, "min_contrast": contrast}
    for find in (
        lambda: inspection.find_line(image, first, second, search=size, **options),
        lambda: inspection.find_circle(image, first, size, **options),
        lambda: inspection.find_ellipse(image, first, second, size, **options),
        lambda: inspection.find_edge_pairs(image, first, second, **options),
    ):
        with contextlib.suppress(ValueError):
            assert np.isfinite(find().points).all()


@settings(max_examples=200)
@given(
    st.integers(2, 3),
    st.integers(0, 9),
    st.sampled_from([st.integers(-2, 2), st.floats(-1e30, 1e30)]),
    st.data(),
)
def test_any_points_give_a_form_or_a_value_error(dimension, count, values, data):
    points = data.draw(arrays(float, (count, dimension), elements=values))
    reference = data.draw(st.sampled_from(["minimum_zone", "inscribed", "circumscribed"]))
    upr = data.draw(st.sampled_from([None, 1, 15, 5000]))
    for assess in (
        geometry.straightness,
        geometry.flatness,
        lambda p: geometry.roundness(p, reference=reference, upr=upr),
    ):
        with contextlib.suppress(ValueError):
            assert 0 <= assess(points).value < np.inf
