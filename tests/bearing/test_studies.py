"""Stability curves and tolerance studies."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import savgol_filter

from leastwise.bearing import Lobes, stability_curve, tolerance_study
from tests.bearing.cases import CAVITATIONS, CLEARANCE, MASS, TWO_GROOVES, article_rotor

LIMITS = {"radial_clearance": (3e-4, 4e-4), "viscosity": (0.01, 0.02)}


def with_bearing(rotor, **changes):
    return replace(rotor, bearing=replace(rotor.bearing, **changes))


@pytest.mark.parametrize("cavitation", CAVITATIONS)
def test_the_curve_is_smooth(cavitation):
    curve = stability_curve(article_rotor(cavitation=cavitation), np.linspace(0.05, 0.75, 71))
    parameter = curve.stability_parameter
    np.testing.assert_allclose(parameter, savgol_filter(parameter, 11, 4), rtol=5e-3)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"regime": "auto", "grooves": TWO_GROOVES},
        {"cavitation": "gumbel", "unbalance": 0.05 * CLEARANCE * MASS},
    ],
    ids=["plain", "turbulent", "unbalanced"],
)
def test_each_point_of_the_curve_is_the_threshold_with_its_oil(options):
    rotor = article_rotor(**options)
    curve = stability_curve(rotor, [0.2, 0.6])
    for ratio, oil, speed in zip([0.2, 0.6], curve.viscosity, curve.speed, strict=True):
        onset = with_bearing(rotor, viscosity=oil).threshold()
        assert (onset.eccentricity_ratio, onset.speed) == pytest.approx((ratio, speed), rel=1e-3)


@pytest.mark.parametrize("method", ["auto", "orbit_width"])
def test_a_heavily_loaded_bearing_is_always_stable(method):
    curve = stability_curve(article_rotor(), [0.78, 0.81], method=method)
    assert curve.speed[0] == pytest.approx(stability_curve(article_rotor(), 0.78).speed, rel=5e-3)
    assert (curve.speed[1], curve.stability_parameter[1]) == (np.inf, 0)


def test_a_turbulent_curve_is_infinite_only_where_no_oil_whirls():
    rotor, ratios = article_rotor(regime="auto"), np.linspace(0.78, 0.84, 13)
    curve = stability_curve(rotor, ratios)
    # The thinnest oil that a search tries gives a Reynolds number of a million.
    thinnest = 870 * curve.searched_to * 0.075692 / 2 * CLEARANCE / 1e6
    is_stable = np.isinf(curve.speed)
    assert 0 < is_stable.sum() < len(ratios)
    for ratio, oil, speed in np.c_[ratios, thinnest, curve.searched_to][is_stable]:
        last = with_bearing(rotor, viscosity=oil)
        point = last.bearing.operating_point(rotor.static_load, speed)
        assert point.eccentricity_ratio == pytest.approx(ratio, rel=1e-4)
        assert last.modes(speed).log_decrement[0] > 0


@pytest.mark.parametrize("part", ["journal", "bore"])
def test_each_draw_has_its_own_threshold(part):
    rotor = article_rotor(cavitation="gumbel")
    study = tolerance_study(rotor, **LIMITS, roundness=2e-5, roundness_of=part, samples=5)
    drawn = with_bearing(
        rotor,
        radial_clearance=study.radial_clearance[3],
        viscosity=study.viscosity[3],
        **{f"{part}_error": [Lobes(3, study.roundness[3] / 2, study.phase[3])]},
    )
    assert study.speed[3] == drawn.threshold().speed
    assert study.quantiles[0.5] == np.median(study.speed)


def test_the_seed_decides_the_draws():
    rotor = article_rotor(cavitation="gumbel")
    small, large, other = (
        tolerance_study(rotor, **LIMITS, samples=samples, seed=seed)
        for samples, seed in ((5, 1), (1100, 1), (5, 2))
    )
    np.testing.assert_equal(small.speed, large.speed[:5])
    assert not np.isin(other.speed, small.speed).any()
    assert np.quantile(large.viscosity, [0, 0.5, 1]) == pytest.approx([0.01, 0.015, 0.02], rel=0.03)


def test_other_processes_give_the_same_bits():
    rotor, ratios = article_rotor(), np.linspace(0.1, 0.9, 11)
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as executor:
        curve = stability_curve(rotor, ratios, executor=executor)
        study = tolerance_study(rotor, **LIMITS, samples=10, executor=executor)
    np.testing.assert_equal(vars(curve), vars(stability_curve(rotor, ratios)))
    np.testing.assert_equal(vars(study), vars(tolerance_study(rotor, **LIMITS, samples=10)))
