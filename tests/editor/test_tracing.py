"""A click near an edge gives the feature that was drawn there."""

import numpy as np
import pytest

from leastwise.editor._tracing import trace
from leastwise.inspection import find_line
from tests.inspection import scenes


@pytest.mark.parametrize("angle", [0, 0.7, 2.9, 4.4])
@pytest.mark.parametrize("is_inverted", [False, True])
def test_holes_and_sides_of_a_turned_bracket(angle, is_inverted):
    image = scenes.photograph(scenes.bracket(angle=angle) * (-1) ** is_inverted, seed=1)

    def placed(point):
        return 400 + 300j + point * np.exp(1j * angle)

    for center, radius in (-70 - 20j, 34), (70 + 35j, 16):
        circle = trace(image, placed(center + radius + 2), reach=5)
        assert "arc_deg" not in circle
        assert circle["polarity"] == ("dark_to_light" if is_inverted else "light_to_dark")
        assert abs(complex(*circle["center_px"]) - placed(center)) < 0.2
        assert circle["radius_px"] == pytest.approx(radius, abs=0.2)
    line = trace(image, placed(20 + 67j), reach=5)
    assert (
        find_line(image, line["start_px"], line["end_px"], polarity=line["polarity"]).coverage == 1
    )
    ends = np.array([complex(*line[key]) - placed(0) for key in ("start_px", "end_px")])
    ends *= np.exp(-1j * angle)
    assert ends.imag == pytest.approx(70, abs=0.2)
    assert abs(ends.real) == pytest.approx(115, abs=10)


def test_an_arc_ends_with_its_edge():
    at = scenes.grid(400, 320, 200 + 160j)
    half_disc = scenes.photograph(np.maximum(abs(at) - 120, -at.imag), seed=0)
    assert trace(half_disc, 200 + 281j, reach=4)["arc_deg"] == pytest.approx([0, 180], abs=6)


def test_bare_ground_gives_nothing():
    image = scenes.photograph(scenes.washer(), seed=0, noise=6)
    for place in 30 + 30j, 200 + 160j, 200 + 65j, 0j, -50 + 1e5j:
        assert trace(image, place, reach=6) is None
