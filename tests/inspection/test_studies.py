"""Gauge studies and capability, against published figures, statsmodels and known processes."""

import json
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm

from leastwise import FitError, plot
from leastwise.cli import main
from leastwise.inspection import capability, gauge_study
from leastwise.inspection._ranges import range_constants


def crossed(parts=10, operators=3, trials=3, sigmas=(0.1, 0.2, 0.3, 1), seed=0):
    """Return a table with these deviations of repeats, operators, interaction and parts."""
    rng = np.random.default_rng(seed)
    shapes = (parts, operators, trials), (1, operators, 1), (parts, operators, 1), (parts, 1, 1)
    values = sum(rng.normal(0, sigma, shape) for sigma, shape in zip(sigmas, shapes, strict=True))
    part, operator, _ = np.indices(values.shape).reshape(3, -1)
    return pd.DataFrame({"part": part, "operator": operator, "value": values.ravel()})


def study_of(table, **options):
    return gauge_study(table.value, table.part, table.operator, **options)


def deviations(study):
    return [study.repeatability, study.operator, study.interaction, study.part_variation]


def test_the_published_figures_to_their_printed_digits(data):
    study = study_of(pd.read_csv(data / "studies" / "gauge_aiag.csv"), tolerance=8)
    rings = pd.read_csv(data / "studies" / "piston_rings.csv").diameter
    both, lower = capability(rings, 73.95, 74.05, 5), capability(rings, 73.95, subgroup=5)
    found = {f"ss_{source.name}": source.sum_of_squares for source in study.anova}
    found |= {
        "ss_total": sum(found.values()),
        "p_interaction": study.anova[2].p,
        "var_repeatability_pooled": study.repeatability**2,
        "var_operator": study.reproducibility**2,
        "var_part": study.part_variation**2,
        "var_grr": study.grr**2,
        "percent_contribution_grr": study.percent_grr**2 / 100,
        "percent_study_variation_grr": study.percent_grr,
        "percent_tolerance_grr_tolerance_8": study.percent_tolerance,
        "distinct_categories": study.categories,
        "sd_within_range": both.within,
        "sd_overall": both.overall,
        "cpl": lower.cpk,
        **{name: getattr(both, name) for name in ("mean", "cp", "cpk", "pp", "ppk")},
    }
    answers = pd.read_csv(data / "studies" / "answers.csv", dtype=str, index_col="quantity")
    assert set(answers.published.dropna().index) <= set(found)
    for name, value in found.items():
        printed = Decimal(answers.published.fillna(answers.recomputed)[name])
        assert Decimal(value).quantize(printed) == printed, name


def test_the_analysis_agrees_with_statsmodels():
    table = crossed(7, 4, 2)
    theirs = anova_lm(ols("value ~ C(part) * C(operator)", table).fit())
    ours = study_of(table).anova
    assert [source.sum_of_squares for source in ours] == pytest.approx(list(theirs.sum_sq))
    assert [source.degrees_of_freedom for source in ours] == list(theirs.df)
    assert ours[2].p == pytest.approx(theirs["PR(>F)"].iloc[2])
    assert ours[0].f == pytest.approx(theirs.mean_sq.iloc[0] / theirs.mean_sq.iloc[2])


def test_a_large_study_recovers_its_deviations():
    study = study_of(crossed(300, 200, 2))
    assert not study.is_pooled
    assert deviations(study) == pytest.approx([0.1, 0.2, 0.3, 1], rel=0.12)
    assert study.reproducibility == pytest.approx(np.hypot(0.2, 0.3), rel=0.05)


def test_an_absent_interaction_is_pooled():
    table = crossed(sigmas=(0.1, 0.2, 0, 1), seed=2)
    study, additive = study_of(table), ols("value ~ C(part) + C(operator)", table).fit()
    assert (study.is_pooled, study.interaction) == (True, 0)
    assert study.repeatability**2 == pytest.approx(additive.mse_resid)
    assert not study_of(table, pool_above=1).is_pooled


def test_unequal_trials_without_operators_are_computed():
    study = gauge_study([1, 3, 4, 6, 8], "aabbb")
    # Mean squares of 19.2 and 10 / 3, and 5 - 13 / 5 effective trials.
    assert np.square(deviations(study)) == pytest.approx([10 / 3, 0, 0, (19.2 - 10 / 3) / 2.4])
    assert study.percent_tolerance is None


@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1e9, 0), (1, 1e7)])
def test_order_names_and_units_do_not_matter(scale, offset):
    table = crossed()
    other = table.sample(frac=1, random_state=0).astype({"part": str})
    other["value"] = scale * other.value + offset
    study = pickle.loads(pickle.dumps(study_of(other)))
    assert np.divide(deviations(study), scale) == pytest.approx(deviations(study_of(table)))


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (crossed().drop(13), "unbalanced: part 1 is measured 2 times by operator 1, where 3"),
        (crossed().drop([3, 4, 5]), "unbalanced: part 0 is measured never by operator 1"),
        (crossed(3000, 1, 2).assign(operator=range(6000)), "unbalanced"),
        (crossed(trials=1), "two trials"),
        (crossed(parts=1), "two parts"),
        (crossed(parts=0), "two parts"),
        (crossed(sigmas=(0, 0, 0, 1)), "record more digits"),
    ],
)
def test_a_study_that_determines_nothing_is_refused_by_name(table, cause):
    with pytest.raises(FitError, match=cause):
        study_of(table)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"values": [1, np.nan, 2, 3]}, "values must be finite, but row 1"),
        ({"values": np.eye(2)}, "values must be 1-dimensional"),
        ({"parts": "aab"}, "parts must have one entry per value"),
        ({"parts": np.eye(4)}, "parts must hold one name"),
        ({"parts": [1, 1, np.nan, np.nan]}, "parts must name every value, but row 2"),
        ({"operators": pd.array([1, None, 1, 1])}, "operators must name every value, but row 1"),
        ({"tolerance": 0}, "tolerance"),
    ],
)
def test_bad_arguments_are_named(bad, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        gauge_study(**{"values": [1, 2, 3, 4], "parts": "aabb"} | bad)


def test_the_range_constants_are_those_of_the_tables():
    found = [range_constants(size) for size in (2, 3, 5, 10, 25)]
    assert found == [(1.128, 0.853), (1.693, 0.888), (2.326, 0.864), (3.078, 0.797), (3.931, 0.708)]


def test_the_control_limits_are_those_of_the_tables():
    study = study_of(crossed())
    mean_range, mean = np.ptp(study.trials, axis=2).mean(), study.trials.mean()
    expected = {"ranges": [1, 0, 2.574], "means": mean / mean_range + np.array([0, -1.023, 1.023])}
    for chart, levels in expected.items():
        drawn = [stairs.get_data().values[0] for stairs in plot.gauge_chart(study, chart).patches]
        assert np.divide(drawn, mean_range) == pytest.approx(levels, abs=1e-3)
    with pytest.raises(ValueError, match="chart must be one of"):
        plot.gauge_chart(study, "range")


@pytest.mark.parametrize("subgroup", [1, 5])
def test_drift_lowers_performance_but_not_capability(subgroup):
    values = np.random.default_rng(0).normal(size=50_000) + np.linspace(-2, 4, 50_000)
    result = capability(values, -6, 6, subgroup)
    assert [result.cp, result.cpk, result.pp, result.ppk] == pytest.approx(
        [2, 5 / 3, 1, 5 / 6], 0.02
    )


@pytest.mark.parametrize(
    ("truth", "within"),
    [
        (stats.halfnorm(), 0.02),
        (stats.rayleigh(), 0.02),
        (stats.rice(2), 0.08),
        (stats.foldnorm(2), 0.12),
        (stats.norm(1000), 0.02),
    ],
)
def test_a_measure_that_cannot_be_negative_has_the_index_of_its_true_quantiles(truth, within):
    median, upper = truth.ppf([0.5, 0.99865])
    values = truth.rvs(100_000, random_state=0)
    result = capability(values, 0, median + 1.5 * (upper - median), non_negative=True)
    assert [result.cpk, result.ppk] == pytest.approx([1.5, 1.5], rel=within)
    assert np.isnan([result.cp, result.pp]).all()


def test_zero_is_a_limit_unless_the_measure_cannot_be_negative():
    values = np.random.default_rng(0).rayleigh(size=1000)
    assert capability(values, 0, 10).ppk < 0.7
    assert capability(values, 0, 10, non_negative=True).ppk > 3
    assert capability(values, 0.5, 10, non_negative=True).ppk < 0.7


@pytest.mark.parametrize("non_negative", [False, True])
@pytest.mark.parametrize(("values", "high"), [([0.1] * 7, 1), ([0] * 7, 1), ([1, 2, 4], None)])
def test_an_index_without_a_spread_or_a_limit_is_nan(values, high, non_negative):
    result = capability(values, max=high, non_negative=non_negative)
    assert np.isnan([result.cp, result.cpk, result.pp, result.ppk]).all()


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"values": [1]}, "at least two"),
        ({"subgroup": 2}, "does not divide"),
        ({"min": 2, "max": 1}, "above max"),
        ({"max": np.nan}, "max must be finite"),
        ({"non_negative": True}, "row 1 holds -2"),
    ],
)
def test_bad_arguments_of_capability_are_named(bad, cause):
    with pytest.raises(ValueError, match=cause):
        capability(**{"values": [1, -2, 3]} | bad)


def run(path, options):
    return CliRunner().invoke(main, ["gauge-study", str(path), *options.split()])


def test_the_command_prints_the_study_and_writes_its_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = crossed().astype({"operator": str}).replace({"operator": {"0": "<b>$\\x$"}})
    table.to_csv("study.csv", sep=";", decimal=",", index=False)
    columns, study = "--value Value --part part", study_of(table, tolerance=20)
    options = "--operator operator --tolerance 20 --json --report study.html"
    printed = json.loads(run("study.csv", f"{columns} {options}").stdout)
    assert printed["percent_tolerance"] == pytest.approx(study.percent_tolerance)
    page = (tmp_path / "study.html").read_text()
    assert (page.count("<img"), "<b>" in page) == (6, False)
    assert f"{study.percent_grr:.2f}%" in page

    table.drop(4).to_csv("study.csv", index=False)
    assert "Distinct categories" in run("study.csv", f"{columns} --report study.html").stdout
    for options, cause in [
        ("--operator operator", "unbalanced: part '0'"),
        ("--operator who", "no column 'who', only"),
        ("--operator part", "different columns"),
        ("--report study.csv", "overwritten"),
    ]:
        result = run("study.csv", f"{columns} {options}")
        assert (result.exit_code, cause in result.stderr) == (2, True)
