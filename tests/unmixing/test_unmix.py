import pickle
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import nnls

from leastwise import FitError
from leastwise.unmixing import unmix
from tests import hard_use
from tests.unmixing.mixtures import made_up_standards, mix, worst_errors

STANDARDS = made_up_standards()


@pytest.fixture
def aroclors(data):
    table = pd.read_csv(data / "aroclor" / "standards.csv", index_col=0)
    return table.div(table.sum(axis=1), axis=0)


@pytest.fixture(params=["made up", "Aroclors"])
def standards(request):
    return STANDARDS if request.param == "made up" else request.getfixturevalue("aroclors").values


def test_fractions_are_accurate_and_their_intervals_cover(standards):
    samples, fractions = mix(standards, 2000)
    result = unmix(samples, standards)
    assert np.percentile(worst_errors(result, fractions), 95) <= 1.2
    covered = np.abs(result.fractions - fractions) <= 1.96 * result.fraction_standard_errors
    assert 0.92 <= covered.mean() <= 0.995
    assert result.fits_standards.all()
    assert_allclose(np.median(result.relative_scatter), 0.05, rtol=0.15)


@pytest.mark.parametrize("excess", [10, 1e4])
def test_a_foreign_peak_is_always_flagged_and_does_no_harm(standards, excess):
    samples, fractions = mix(standards, 1000)
    foreign = np.arange(1000), np.arange(1000) % standards.shape[1]
    samples[foreign] += excess
    result = unmix(samples, standards)
    assert result.interferents[foreign].all()
    assert np.percentile(worst_errors(result, fractions), 95) <= 1.2
    assert_allclose(np.median(result.unexplained_fraction), excess / (100 + excess), rtol=0.02)
    assert np.median(worst_errors(unmix(samples, standards, robust=False), fractions)) > 1


def test_a_near_even_mixture_of_1242_and_1254(aroclors):
    samples, fractions = mix(aroclors.values, 1000, fractions=[0.49, 0, 0.51, 0])
    assert np.mean(worst_errors(unmix(samples, aroclors), fractions) <= 1) >= 0.9


def test_a_sample_whose_source_is_missing_does_not_fit(standards):
    for missing, alone in enumerate(np.eye(4)):
        samples, _ = mix(standards, 100, fractions=alone)
        assert not unmix(samples, np.delete(standards, missing, axis=0)).fits_standards.any()


def test_pcb11_is_flagged_in_portland_harbor(data, aroclors):
    river = pd.read_csv(data / "aroclor" / "portland_harbor.csv", index_col=0)
    result = unmix(river, aroclors)
    assert result.interferents[:, result.peaks.index("PCB11")].all()
    assert not result.fits_standards.any()


def test_non_detects_beat_substitution(standards):
    samples, fractions = mix(standards, 300)
    hidden = np.where(samples < 1, 0, samples)
    halved = np.where(samples < 1, 0.5, samples)
    substituted = [nnls(standards.T, sample)[0] for sample in halved]
    substituted /= np.sum(substituted, axis=1, keepdims=True)
    for limits in (1, None):
        result = unmix(hidden, standards, detection_limits=limits)
        errors = worst_errors(result, fractions)
        assert np.mean(errors) < 100 * np.abs(substituted - fractions).max(axis=1).mean()
        assert np.mean(result.fits_standards) > 0.98
    by_cell = unmix(halved, standards, detection_limits=np.ones_like(samples))
    assert_array_equal(by_cell.amounts, unmix(hidden, standards, detection_limits=1).amounts)
    assert_array_equal(by_cell.non_detects, samples < 1)


def test_exact_data_with_missing_and_depleted_peaks():
    sample = np.array([30, 0, 50, 20]) @ STANDARDS
    largest, second = np.argsort(sample)[:-3:-1]
    sample[[largest, second, 3]] = sample[largest] / 3, 0, np.nan
    result = unmix(sample, 7 * STANDARDS)
    assert_allclose(result.amounts, [30, 0, 50, 20], atol=1e-3)
    assert set(result.depleted.nonzero()[0]) == {largest, second}
    assert result.fits_standards is True


@given(st.integers(0, 2**32 - 1), st.sampled_from([1e-200, 1e-9, 1e9, 1e200]))
def test_units_and_order_do_not_matter(seed, unit):
    samples, _ = mix(STANDARDS, 3, seed=seed)
    order = np.random.default_rng(seed).permutation(120)
    result = unmix(samples, STANDARDS, detection_limits=0.1)
    moved = unmix(
        unit * samples[:, order], STANDARDS[::-1, order] / unit, detection_limits=unit / 10
    )
    assert_allclose(moved.amounts[:, ::-1] / unit, result.amounts, atol=1e-3)


def test_frames_are_matched_by_name():
    names = [f"peak {number}" for number in range(120)]
    standards = pd.DataFrame(STANDARDS, list("abcd"), names)
    samples = pd.DataFrame(mix(STANDARDS, 3)[0], list("xyz"), names)
    limits = pd.Series(np.linspace(0, 0.5, 120), names)
    expected = unmix(samples.values, STANDARDS, detection_limits=limits.values)
    result = unmix(samples[names[::-1]].convert_dtypes(), standards, detection_limits=limits)
    assert_allclose(result.amounts, expected.amounts, atol=1e-3)
    assert (result.sources, result.samples, result.peaks[0]) == (
        tuple("abcd"),
        tuple("xyz"),
        names[-1],
    )
    for one in (samples.loc["y"][::-1], samples.loc["y"].to_dict()):
        assert_allclose(unmix(one, standards).amounts, unmix(samples, standards)[1].amounts, 1e-4)

    partial = samples[names[40:]].assign(site="pier")
    with pytest.raises(ValueError, match=r"samples have 'site'; .* 'peak 0'.* and 34 more"):
        unmix(partial, standards)
    dropped = unmix(partial, standards.assign(maker="x"), unmatched="drop")
    samples[names[:40]] = np.nan
    assert_allclose(dropped.amounts, unmix(samples, standards).amounts, atol=1e-3)


def test_a_failed_sample_spares_its_neighbours():
    samples, _ = mix(STANDARDS, 4)
    samples[1], samples[2, 2:], samples[3, :-1], samples[3, -1] = 0, np.nan, 0, 5
    result = unmix(samples, STANDARDS)
    assert [message.split()[0] for message in result.errors.values()] == ["no", "its", "none"]
    assert result.fits_standards.tolist() == [True, False, False, False]
    assert np.isnan(result.fractions[1:]).all()
    assert_array_equal(result.amounts[0], unmix(samples[0], STANDARDS).amounts)
    with pytest.raises(FitError, match="no peak was detected"):
        unmix(samples[1], STANDARDS)


@pytest.mark.parametrize(
    ("samples", "standards", "options", "error", "message"),
    [
        ([1, np.inf], [[1, 1]], {}, ValueError, "samples must be finite.*peak 1"),
        ([1, "ND"], [[1, 1]], {}, TypeError, "samples must hold real numbers"),
        ([], [[]], {}, ValueError, "samples must have shape"),
        ([1, 2], [[1, 1, 1]], {}, ValueError, r"shape \(sources, 2\)"),
        ([1, 2], [[1, -1]], {}, ValueError, "standards must be finite and not negative"),
        ([1, 2], [[1, 1], [0, 0]], {}, ValueError, "row 1 is all zeros"),
        ([1, 2, 3], [[1, 1, 0], [2, 2, 0]], {}, FitError, "row 1 is a copy"),
        ([1], [[1], [2]], {}, FitError, "cannot tell 2 standards apart"),
        ([1], np.ones((501, 1)), {}, ValueError, "above the limit of 500"),
        ([1, 2], [[1, 1]], {"detection_limits": -1}, ValueError, "detection_limits must be fin"),
        ([1, 2], [[1, 1]], {"detection_limits": [1, 1, 1]}, ValueError, "detection_limits must"),
        ([1, 2], [[1, 1]], {"unmatched": "skip"}, ValueError, "unmatched must be"),
        (np.ma.masked_equal([1, 2], 1), [[1, 1]], {}, ValueError, "masked"),
    ],
)
def test_bad_input_is_named(samples, standards, options, error, message):
    with pytest.raises(error, match=message):
        unmix(samples, standards, **options)


CELLS = st.sampled_from([0, 1, 1e-300, 1e300]) | st.floats(0, 100)


@given(
    arrays(float, (6, 7), elements=CELLS | st.just(np.nan)), arrays(float, (2, 7), elements=CELLS)
)
def test_anything_gets_amounts_or_a_cause(samples, standards):
    with suppress(ValueError):
        result = unmix(samples[:3], standards, detection_limits=samples[3:])
        assert all(row in result.errors or (result.amounts[row] >= 0).all() for row in range(3))


def test_the_result_is_its_own_and_immutable():
    samples, _ = mix(STANDARDS, 5)
    result = unmix(samples, STANDARDS)
    for copy in hard_use.awkward_copies(samples).values():
        assert_array_equal(unmix(copy, STANDARDS).amounts, result.amounts)
    samples[:] = 0
    restored = pickle.loads(pickle.dumps(result))
    assert restored.measured.any()
    assert repr(restored) == "Unmixing(5 samples; the standards do not explain 0 of them)"
    with pytest.raises(ValueError, match="read-only"):
        restored.amounts[0] = 1
    with pytest.raises(AttributeError):
        restored.amounts = None


def test_threads_forks_and_ctrl_c():
    samples, _ = mix(STANDARDS, 300)
    hard_use.assert_same_on_any_threads(lambda: unmix(samples, STANDARDS).amounts)
    hard_use.assert_survives_fork(lambda: unmix(samples, STANDARDS).amounts)
    many = np.random.default_rng(0).random((3000, 1000))
    hard_use.assert_interruptible(lambda: unmix(many, many[:400]))


def test_no_heavy_library_is_imported():
    code = "import sys, leastwise.unmixing; print({'scipy', 'sklearn', 'pandas'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_intervals_cover_across_laboratories_in_any_order_of_the_peaks(data, aroclors):
    other = pd.read_csv(data / "aroclor" / "other_laboratory.csv", index_col=0).values
    samples, fractions = mix(other / other.sum(axis=1, keepdims=True), 500)
    result, order = unmix(samples, aroclors.values), np.random.default_rng(0).permutation(158)
    errors = result.fraction_standard_errors
    assert np.mean(np.abs(result.fractions - fractions) <= 1.96 * errors) > 0.9
    moved = unmix(samples[:, order], aroclors.values[::-1, order])
    assert_allclose(moved.fraction_standard_errors[:, ::-1], errors, rtol=1e-3)


@pytest.mark.parametrize(
    ("given", "present"),
    [
        ("A1242d A1248e A1254h A1260i", "A1242d A1248f A1254h A1260i"),
        ("A1242d A1248f A1254g A1260i", "A1242d A1248f A1254h A1260i"),
        ("A1016c A1248f A1254h A1260i", "R1016 R1248 R1254 R1260"),
        ("A1016c A1248f A1254h A1260i", "R1242 R1248 R1254 R1260"),
    ],
)
def test_intervals_cover_with_standards_of_other_lots(data, given, present):
    frame, rushneck = (
        pd.read_csv(data / "aroclor" / "lots" / f"{name}.csv", index_col=0).T
        for name in ("frame_209", "rushneck_9")
    )
    lots = pd.DataFrame(unmix(rushneck, frame).standards, frame.index)
    lots = pd.concat([lots, pd.DataFrame(rushneck.values.clip(0), rushneck.index)])
    truth = lots.loc[present.split()].values
    samples, fractions = mix(truth / truth.sum(axis=1, keepdims=True), 500)
    result = unmix(samples, lots.loc[given.split()].values)
    errors = result.fraction_standard_errors
    assert np.mean(np.abs(result.fractions - fractions) <= 1.96 * errors) > 0.9


def test_lots_of_one_source_count_as_one():
    lots = STANDARDS.repeat(2, axis=0) * np.random.default_rng(1).lognormal(0, 0.2, (8, 120))
    lots /= lots.sum(axis=1, keepdims=True)
    samples, fractions = mix(lots, 500)
    fractions, sources = fractions.reshape(-1, 4, 2).sum(axis=2), list("aabbccdd")
    result = unmix(samples, lots, sources)
    assert result.sources == tuple("abcd")
    assert (
        np.mean(np.abs(result.fractions - fractions) <= 1.96 * result.fraction_standard_errors)
        > 0.92
    )
    assert (
        worst_errors(result, fractions).mean()
        < worst_errors(unmix(samples, lots[::2]), fractions).mean()
    )
    assert_allclose(result[3].fitted, unmix(samples[3], lots).fitted)
    by_name = unmix(
        samples, pd.DataFrame(lots, list("stuvwxyz")), pd.Series(sources, list("stuvwxyz"))[::-1]
    )
    assert_array_equal(by_name.amounts, result.amounts)
    with pytest.raises(ValueError, match="each of the 8 standards"):
        unmix(samples, lots, ["a", "b"])


@pytest.mark.parametrize("detections", [1, 2, 4, 8])
def test_few_detections_neither_diverge_nor_fit(detections):
    random = np.random.default_rng(detections)
    samples = np.zeros((300, 120))
    for sample in samples:
        sample[random.choice(115, detections, replace=False)] = random.lognormal(3, 1, detections)
    result = unmix(samples, STANDARDS, detection_limits=1.0)
    solved = np.setdiff1d(np.arange(300), list(result.errors))
    assert len(solved) > 250
    assert (result.relative_scatter[solved] <= 1).all()
    assert (result.fraction_standard_errors[solved] <= 0.5).all()
    assert not result.fits_standards.any()


def test_congeners_are_matched_by_number_and_summed_on_both_sides():
    a, b = np.random.default_rng(0).random((2, 9))
    truth = 3 * a / a.sum() + b / b.sum()

    def table(values, groups):
        return {
            name: values[np.subtract(numbers, 1)].sum(axis=0) for name, numbers in groups.items()
        }

    coarse = {"1": [1], "2,3": [2, 3], "4": [4], "5": [5], "6,7": [6, 7], "8": [8], "9": [9]}
    reported = {
        "CL1-BZ#1": [1],
        "PCB-002 (3-CB)": [2],
        "PCB 3": [3],
        "PCB-4/5": [4, 5],
        "PCB4": [4],
    }
    reported |= {"PCB6": [6], "2,4'-Dichlorobiphenyl (PCB 8)": [8]}
    samples = table(np.c_[truth, truth], reported)
    samples["PCB 3"][1] = np.nan
    result = unmix(samples, table(np.c_[a, b], coarse))
    assert result.peaks[1:4] == ("PCB2+3", "PCB-4/5", "PCB4")
    assert np.isnan(result.measured).tolist() == [[0, 0, 0, 0, 0], [0, 1, 0, 0, 0]]
    assert_allclose(result.amounts, [[3, 1], [3, 1]], rtol=1e-5)
