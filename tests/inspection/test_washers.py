"""Real washers against a coordinate-measuring machine."""

import numpy as np
import pytest

from leastwise.inspection import find_circle, read_image

CENTER = 1004, 764


@pytest.fixture(scope="module")
def washers(data):
    folder = data / "geometry" / "washers"
    table = np.genfromtxt(folder / "cmm_mm.csv", delimiter=",", names=True)
    return table, {
        int(number): read_image(folder / f"{int(number):04}.png") for number in table["id"]
    }


@pytest.mark.parametrize(("column", "radius"), [("d_outer", 679), ("d_inner", 547)])
def test_the_default_scatters_no_more_than_least_squares(washers, column, radius):
    table, images = washers

    def scatter(loss):
        fits = [
            find_circle(image, CENTER, radius, search=15, loss=loss) for image in images.values()
        ]
        assert all(fit.coverage == 1 for fit in fits)
        diameters = np.array([fit.diameter for fit in fits])
        return np.std(diameters * table[column].mean() / diameters.mean() - table[column], ddof=1)

    assert scatter("tukey") <= 1.1 * scatter("l2")
    assert scatter("tukey") < 0.01


def test_the_speck_in_a_bore_is_a_defect(washers):
    image = washers[1][19]
    defects = find_circle(image, CENTER, 547, search=15, calipers=1400).defects()
    assert any(
        np.hypot(*defect.position - (1401, 395)) < 5 and defect.height < -2 for defect in defects
    )
