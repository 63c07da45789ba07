"""Workbooks as people keep them."""

import datetime
import json
import tracemalloc

import openpyxl
import pytest
from click.testing import CliRunner
from numpy.testing import assert_array_equal

from leastwise.cli import main
from leastwise.io.laboratory import read_samples_and_standards
from leastwise.io.points import read_points
from leastwise.io.tables import Source

POINTS = [[1686.965, -2.5], [3.25, 4.0], [5.0, 0.125], [1.234, 7.0]]


def workbook(path, cells=(), **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name.startswith("hidden") else "visible"
        for row in rows:
            sheet.append(row)
    for place, value in dict(cells).items():
        book["data"][place] = value
    book.save(path)
    return path


def read(path, sheet=None, **options):
    return read_points(Source(path, sheet=sheet), dimensions=(2,), **options)


def test_the_one_visible_sheet_with_a_table_is_read(tmp_path):
    path = workbook(
        tmp_path / "a.xlsx",
        cover=[["Version", 3]],
        hidden=[[1, 2], [3, 4]],
        data=[[], [None, "Edge"], [None, "Part", "X", "Y"], *([None, 7, *xy] for xy in POINTS)],
    )
    assert_array_equal(read(path, group="part")["7"], POINTS)
    assert_array_equal(read(path, "HIDDEN")[""], [[1, 2], [3, 4]])
    with pytest.raises(ValueError, match=r"no sheet 'other', only .*'cover'"):
        read(path, "other")


def test_several_tables_ask_for_a_sheet(tmp_path):
    with pytest.raises(ValueError, match=r"'one', 'two'.*--sheet"):
        read(workbook(tmp_path / "a.xlsx", one=[["x", "y"], POINTS[0]], two=POINTS))


@pytest.mark.parametrize("place", ["C3", "D1", "D2", "E9", "XFD1", "XFD3", "XFD1048576"])
def test_a_note_beside_the_table_is_ignored_and_costs_nothing(tmp_path, place):
    path = workbook(tmp_path / "a.xlsx", {place: "probe 2"}, data=[["x", "y"], *POINTS])
    tracemalloc.start()
    points = read(path)[""]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_array_equal(points, POINTS)
    assert peak < 2e6


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("#REF!", "error #REF!"),
        ("#N/A", "error #N/A"),
        ("=A4*2", "formula has no saved value"),
        (datetime.date(2026, 3, 4), "'2026-03-04' is not a finite number"),
    ],
)
@pytest.mark.parametrize("row", [2, 5])
def test_a_cell_without_a_number_is_refused(tmp_path, cell, message, row):
    cells = {f"A{row}": cell, f"B{row}": cell}
    with pytest.raises(ValueError, match=f"line {row}, column 'x'.*{message}"):
        read(workbook(tmp_path / "a.xlsx", cells, data=[["x", "y"], *POINTS]))


def test_a_note_to_the_left_or_below_is_ignored(tmp_path):
    rows = [[None, None, *row] for row in [["PosY", "PosX", None, "Notes"], *POINTS]]
    path = workbook(tmp_path / "a.xlsx", {"A20": "seen", "F9": "by Li"}, data=rows)
    assert_array_equal(read(path)[""][:, ::-1], POINTS)


def test_a_sample_without_results_is_no_note(tmp_path):
    standards = workbook(tmp_path / "d.xlsx", data=[["sample", "A", "B"], ["one", 1, 2]])
    samples = workbook(tmp_path / "s.xlsx", data=[[None, "A", "B"], ["pier", 1, 2], ["lost"]])
    assert read_samples_and_standards(samples, standards)[0].samples == ["pier", "lost"]


def test_samples_and_standards_may_share_a_workbook(tmp_path):
    peaks = ["sample", "A", "B", "C"]
    sheets = {"site": [peaks, ["pier", 2, 4, 6]], "known": [peaks, ["one", 1, 2, 3]]}
    path = str(workbook(tmp_path / "a.xlsx", **sheets))
    options = ["--sheet", "site", "--standards-sheet", "known", "--json"]
    (found,) = json.loads(
        CliRunner().invoke(main, ["unmix", path, "--standards", path, *options]).stdout
    )
    assert (found["sample"], found["amounts"]) == ("pier", {"one": pytest.approx(12)})


def test_limits_are_read_however_they_are_shown(tmp_path):
    peaks = ["sample", "A", "B", "C", "D"]
    standards = workbook(tmp_path / "d.xlsx", data=[peaks, ["one", 1, 2, 3, 4]])
    book = openpyxl.load_workbook(workbook(tmp_path / "s.xlsx", data=[peaks, ["s", 1.234, 2.5]]))
    book["data"]["D2"] = "<0,05"
    book.save(tmp_path / "comma.xlsx")
    book["data"]["D2"], book["data"]["D2"].number_format = 0.05, '"<"0.00'
    book.save(tmp_path / "format.xlsx")
    for name in "comma.xlsx", "format.xlsx":
        found, _ = read_samples_and_standards(tmp_path / name, standards)
        assert_array_equal(found.values[0, :3], [1.234, 2.5, 0])
        assert found.limits[0, 2] == 0.05

    book["data"]["B2"] = "#DIV/0!"
    book.save(tmp_path / "error.xlsx")
    with pytest.raises(ValueError, match="#DIV/0!"):
        read_samples_and_standards(tmp_path / "error.xlsx", standards)
