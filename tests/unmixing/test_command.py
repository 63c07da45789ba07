import csv
import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose

from leastwise import plot
from leastwise.cli import main
from leastwise.unmixing import unmix
from tests.unmixing.mixtures import made_up_standards, mix

PEAKS = [f"PCB{number}" for number in range(1, 41)]
STANDARDS = pd.DataFrame(made_up_standards(3, 40), ["light", "medium", "heavy"], PEAKS)
SAMPLES = pd.DataFrame(mix(STANDARDS.values, 3)[0].round(3), ["=pier", "$b$", "007"], PEAKS)
SAMPLES.loc["=pier", "PCB39"] = 12.5
SAMPLES.loc["007", "PCB9"] = np.nan
HIDDEN = SAMPLES < 0.5
EXPECTED = unmix(SAMPLES.mask(HIDDEN, 0), STANDARDS, detection_limits=HIDDEN * 0.5)


@pytest.fixture
def run(tmp_path):
    def run(samples, *options, standards=None):
        (tmp_path / "samples.csv").write_text(samples)
        (tmp_path / "standards.csv").write_text(standards or STANDARDS.to_csv())
        files = [tmp_path / "samples.csv", "--standards", tmp_path / "standards.csv"]
        return CliRunner().invoke(main, ["unmix", *map(str, [*files, *options])])

    return run


def reported(non_detect="<0.5"):
    return SAMPLES.astype(object).mask(HIDDEN, non_detect).rename_axis("Sample ID")


def long(result, **others):
    """Return a row for each result, with these cells for the non-detects."""
    rows = reported(result).reset_index().melt("Sample ID", var_name="Analyte", value_name="Result")
    is_hidden = HIDDEN.values.T.ravel()
    return rows.assign(**{name: np.where(is_hidden, cell, "") for name, cell in others.items()})


LAYOUTS = {
    "rows": reported().to_csv(),
    "columns": reported("ND (0.5)").T.to_csv(index_label="Congener"),
    "qualified cells": reported("0.5 U").assign(site="north bank").to_csv(),
    "decimal commas": reported("< 0.5").to_csv(sep=";").replace(".", ","),
    "other spelling and order": reported().iloc[:, ::-1].to_csv().replace("PCB", "pcb-"),
    "long": long("<0.5").to_csv(index=False),
    "long with U": long("0.5", Qualifier="U").assign(Units="ng/g").to_csv(index=False),
    "long with limits": long("", Qual="UJ", MDL="0.5").to_csv(index=False),
    "long with ND": long("ND", Limit="0.5").to_csv(),
    "long with final qualifiers": long("0.5", interpreted_qualifiers="ND, C").to_csv(index=False),
    "long with BQL": long("0.5", **{"Lab Flag": "BQL"}).to_csv(index=False),
    "other congener names": long("<0.5").to_csv(index=False).replace("PCB", "CL2-BZ#0"),
    "a delivery": long("<0.5", qc_type="", reportable_result="Yes").to_csv(index=False)
    + "007,Lead,3 %,,\n007,PCB1,98,MS,Yes\n007,PCB2,98,,No\n007,PCB-28L,98,,\n",
    "long with a flag": long("0.5", detect_flag="N").to_csv(index=False),
}


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_result(run, layout, turned):
    outcome = run(LAYOUTS[layout], "--json", standards=STANDARDS.T.to_csv() if turned else None)
    assert outcome.exit_code == 0, outcome.output
    records = json.loads(outcome.stdout)
    assert [record["sample"] for record in records] == list(SAMPLES.index)
    assert list(records[0]["amounts"]) == list(STANDARDS.index)
    assert_allclose([list(row["amounts"].values()) for row in records], EXPECTED.amounts, 1e-5)
    assert [peak[-2:] for peak in records[0]["interferents"]] == ["39"]


def test_limits_and_qualifiers_beside_a_grid(run):
    table = reported("ND").T.assign(LOD=0.5)
    table.insert(1, "Q", ["R" if peak == "PCB39" else "J" for peak in PEAKS])
    samples = SAMPLES.replace(12.5, np.nan)
    records = json.loads(run(table.to_csv(), "--json").stdout)
    expected = unmix(samples, STANDARDS, detection_limits=0.5).amounts
    assert_allclose([list(record["amounts"].values()) for record in records], expected)


def test_table_csv_and_picture(run, tmp_path):
    outcome = run(LAYOUTS["rows"], "--output", tmp_path / "out.csv", "--plot", tmp_path / "p.svg")
    assert f"{100 * EXPECTED.fractions[0, 0]:.1f} +- " in outcome.stdout
    first = next(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert (first["sample"], first["interferents"]) == ("'=pier", "PCB39")
    assert float(first["fractions[heavy]"]) == pytest.approx(EXPECTED.fractions[0, 2])
    assert "$b$" in (tmp_path / "p.svg").read_text().replace("\\", "")


def test_the_picture_marks_the_interferent():
    ax = plot.unmixed_sample(EXPECTED[0])
    marked = next(bars for bars in ax.containers if bars.get_label() == "interferent")
    assert [bar.get_height() for bar in marked] == [12.5]
    assert "PCB39" in [text.get_text() for text in ax.texts]
    with pytest.raises(ValueError, match="one sample"):
        plot.unmixed_sample(EXPECTED)


def test_a_misfit_is_stated_and_a_blank_fails_alone(run):
    outcome = run(LAYOUTS["rows"], standards=STANDARDS[:1].to_csv())
    assert outcome.exit_code == 0
    assert "The standards do not explain 3 of 3" in outcome.stdout
    outcome = run(LAYOUTS["rows"] + "blank" + ",ND" * 40, "--json")
    assert outcome.exit_code == 0
    assert "the first is 'blank'" in outcome.stderr
    errors = [record["error"] for record in json.loads(outcome.stdout)]
    assert errors == [None, None, None, "no peak was detected"]
    assert run((SAMPLES * 0).to_csv()).exit_code == 2


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        (LAYOUTS["rows"].replace("12.5", ">12.5"), "line 2, column 'PCB39': '>12.5'"),
        (LAYOUTS["rows"].replace("12.5", "12.5 mg"), "line 2, column 'PCB39'"),
        (LAYOUTS["rows"].replace("PCB40", "PCB41"), "only the samples have 'PCB41'"),
        (LAYOUTS["rows"].replace("PCB40", "pcb 1"), "'PCB1' more than once"),
        (LAYOUTS["rows"].replace("PCB", "BDE"), "no peak in common"),
        (LAYOUTS["rows"].replace("\n007", "\nTotal"), "remove totals"),
        (LAYOUTS["long"] + "007,PCB1,3\n", "line 122 repeats 'PCB1' for '007'"),
        (LAYOUTS["long with U"] + "007,PCB0,3,,pg/g\n", "need one unit"),
        (LAYOUTS["long with U"] + "007,PCB0,3,odd,ng/g\n", "'odd' is not a known qualifier"),
        (LAYOUTS["long with U"] + "007,PCB0,3,DUP,ng/g\n", "'DUP' is not a known qualifier"),
        (long("0.5", remark="U").to_csv(index=False), "column 'remark': 'U' may be a qualifier"),
        (LAYOUTS["long"] + "007,PCB-280,3\n", "only the samples have 'PCB-280'"),
        (LAYOUTS["long with U"] + "007,PCB50,,C49,ng/g\n", "under PCB 49, but has no result"),
    ],
    ids=range(13),
)
def test_what_cannot_be_read_is_named(run, samples, message):
    outcome = run(samples)
    assert outcome.exit_code == 2
    assert message in outcome.stderr


def test_unmatched_peaks_can_be_dropped(run):
    outcome = run(reported().assign(Total=99).to_csv(), "--unmatched", "drop", "--json")
    assert_allclose(list(json.loads(outcome.stdout)[1]["amounts"].values()), EXPECTED.amounts[1])


@pytest.mark.parametrize("layout", ["named", "long", "grid"])
@pytest.mark.parametrize("repeats_value", [False, True])
def test_coelutions_are_summed(run, layout, repeats_value):
    def joined(table):
        total = table[["PCB20", "PCB28", "PCB31"]].sum(axis=1)
        return table.drop(columns=["PCB20", "PCB28", "PCB31"]).assign(**{"PCB-20/28/31": total})

    samples = joined(SAMPLES)
    expected = unmix(samples, joined(STANDARDS)).amounts
    text = samples.to_csv()
    if layout != "named":
        samples = samples.rename(columns={"PCB-20/28/31": "PCB20"}).rename_axis("sample")
        samples["PCB28"] = samples["PCB31"] = samples["PCB20"] if repeats_value else np.nan
        codes = {"PCB20": "C", "PCB28": "C20", "PCB31": "C20 J"}
        rows = samples.reset_index().melt("sample", var_name="analyte", value_name="result")
        text = rows.assign(qualifier=rows["analyte"].map(codes)).to_csv(index=False)
    if layout == "grid":
        text = samples.assign(
            **{
                p: samples[p].astype(object).fillna("").astype(str) + f" {c}"
                for p, c in codes.items()
            }
        ).to_csv()
    outcome = run(text, "--json")
    assert outcome.exit_code == 0, outcome.output
    amounts = [list(record["amounts"].values()) for record in json.loads(outcome.stdout)]
    assert_allclose(amounts, expected, rtol=1e-4)


def test_a_column_of_groups_joins_lots(run):
    standards = STANDARDS.assign(Source=["thin", "thick", "thick"]).to_csv()
    records = json.loads(
        run(LAYOUTS["rows"], "--groups", "source", "--json", standards=standards).stdout
    )
    thin, *thick = EXPECTED.amounts[0]
    assert records[0]["amounts"] == pytest.approx({"thin": thin, "thick": sum(thick)})
    assert "has no column 'lot'" in run(LAYOUTS["rows"], "--groups", "lot").stderr


@pytest.mark.parametrize(
    ("name", "samples"),
    [
        ("lots/groundwater.csv", 20),
        ("deliverables/L1740406_m60.xls", 9),
        ("deliverables/casco_bay_pcbs.csv", 223),
        ("portland_harbor.csv", 21),
    ],
)
@pytest.mark.parametrize(
    "standards", ["lots/frame_209.csv", "lots/rushneck_9.csv", "standards.csv"]
)
def test_real_deliveries_are_read(data, name, samples, standards):
    files = [str(data / "aroclor" / name), "--standards", str(data / "aroclor" / standards)]
    outcome = CliRunner().invoke(main, ["unmix", *files, "--json"])
    assert outcome.exit_code == 0, outcome.output
    assert len(json.loads(outcome.stdout)) == samples
