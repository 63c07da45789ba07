"""Point files as people save them give the clean file's points, or a message with the line."""

import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_array_equal

from leastwise.io.points import read_points

POINTS = [[1686.965, -2.5], [3.25, 4.0], [5.0, 0.125]]
ROWS = "1686.965,-2.5\n3.25,4\n5,0.125\n"
EUROPEAN = ROWS.replace(",", ";").replace(".", ",")


def read(tmp_path, content, **options):
    path = tmp_path / "points.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_points(path, dimensions=(2,), **options)


@pytest.mark.parametrize(
    "content",
    [
        ROWS,
        "x,y\n" + ROWS,
        "X (mm), Y (mm)\n" + ROWS.replace(",", ", "),
        "sep=;\nx;y\n" + EUROPEAN,
        EUROPEAN.replace("1686", "1.686"),
        EUROPEAN.replace(";", "\t"),
        EUROPEAN.replace(";", "   "),
        'x,y\n"1,686.965",-2.5\n3.25,4\n5,0.125\n',
        'x,y\n"1686,965","-2,5"\n"3,25",4\n5,"0,125"\n',
        "  x [mm]   y [mm]\n1686.965   -2.5\n   3.25 \t  4\n   5       0.125\n",
        "3\n1686.965\t7\t-2.5\n3.25\t7\t4\n5\t7\t0.125\n",
        "x,y\n-,-\n" + ROWS,
        "Nominal,30.5,20.5\nx,y\n" + ROWS,
        "No,Y_pos,X_pos,z\n1,-2.5,1686.965,\n2,4,3.25,\n3,0.125,5,\n",
        ROWS.replace(",", ",\t"),
        "# x y\n" + ROWS.replace(",", " "),
        "Bore of part 7, second shift\nTemperature,20.5\n\nx,y\nmm,mm\n" + ROWS + ",\n\n",
        "y,note,x\n-2.5,,1686.965\n\n# moved the lamp\n4,dust,3.25\n0.125,,5\n",
        ",u,v\n0,1686.965,-2.5\n1,3.25,4\n2,5,0.125\n",
        ("x,y\n" + ROWS).replace("\n", "\r\n").encode("utf-8-sig"),
        ("x\ty\n" + ROWS.replace(",", "\t")).encode("utf-16"),
        ("x (µm);y (µm)\n" + EUROPEAN).encode("cp1252"),
    ],
)
def test_every_dialect_gives_the_same_points(tmp_path, content):
    assert_array_equal(read(tmp_path, content)[""], POINTS)


def test_a_workbook_gives_the_same_points(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes only"])
    sheet = book.create_sheet()
    for row in [[], [None, "Edge"], [None, "Part", "X", "Y"], *([None, 7, *xy] for xy in POINTS)]:
        sheet.append(row)
    book.save(tmp_path / "points.xlsx")
    assert_array_equal(
        read_points(tmp_path / "points.xlsx", dimensions=(2,), group="part")["7"], POINTS
    )


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_groups_keep_their_names_and_order(tmp_path, encoding):
    content = "part,x,y\nGehäuse Ø8,1,2\n007,3,4\n# 3,0,0\nGehäuse Ø8,5,6\n".encode(encoding)
    sets = read(tmp_path, content, group="part")
    assert list(sets) == ["Gehäuse Ø8", "007", "# 3"]
    assert_array_equal(sets["Gehäuse Ø8"], [[1, 2], [5, 6]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x,y\nabc,def\n" + ROWS, "line 2.*'abc'"),
        ("1.5,oops\n" + ROWS, "line 1.*'oops'"),
        ("x,y\n" + ROWS + "7,\n", "line 5.*empty"),
        ("x,y\n" + ROWS + "nan,nan\n", "line 5.*'nan'"),
        ("x,y\n" + ROWS + "1,5,2,5\n", "line 5 has 4 cells"),
        ("x,y\n" + ROWS + '"1,2\n3,4\n', "line .*quoting"),
        ("x,y,note\n" + 300 * "1,2,a\n" + '3,4,"b\n5,6,c\n', "quoting"),
        ("x\ty\n1,234\t2,500\n3,000\t4,125\n", "line 2.*ambiguous"),
        ("id,u,v\n1,2,3\n2,5,7\n", "ambiguous.*name them"),
        ("x,y,z\n1,2,3\n2,5,7\n", "in space"),
        ("x,X,y\n1,2,3\n2,5,7\n", "more than one column"),
        ("x\n1.5\n2.5\n", "needs 2 coordinates"),
        ("a,b\n#VALUE!,#VALUE!\n" + ROWS, "line 2.*#VALUE!"),
        ("x,y\n(4.0),(2.0)\n" + ROWS, "line 2"),
        ("3O.1,2O.2\n" + ROWS, "line 1"),
        ("40,\n" + ROWS, "line 1.*empty"),
        ("id,x,y\n1,1,2\n2,3,4\nMean,2,3\n", "line 4.*summary"),
        ("x;y\n2.200;1.200\n950;870\n", "ambiguous.*thousands"),
        ("x [mm],y [um]\n" + ROWS, "different units"),
        ("1,4.5,2\n2,3,9\n3,7,1\n4,0,5\n", "row's number"),
        ("x,y\n", "no table"),
        ("", "no table"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("n,v,u\n0,-2.5,1686.965\n1,4,3.25\n2,0.125,5\n", ["U", "v"]),
        (ROWS.replace(",", ",9,8,"), ["1", "4"]),
    ],
)
def test_columns_are_chosen_by_name_or_number(tmp_path, content, columns):
    assert_array_equal(read(tmp_path, content, columns=columns)[""], POINTS)
    for wrong, message in (["w", "1"], "column"), (["1", "1"], "twice"), (["1"], "2 columns"):
        with pytest.raises(ValueError, match=message):
            read(tmp_path, content, columns=wrong)


@pytest.mark.parametrize(
    ("cell", "missing"),
    [("-99.9990", "-99.999"), ("-99.999", "-99,999"), ("NaN", "nan"), ("", ""), ("n/a", "N/A")],
)
def test_only_declared_codes_are_missing(tmp_path, cell, missing):
    content = f"x,y\n{ROWS}7,{cell}\n"
    assert_array_equal(read(tmp_path, content, missing=[missing])[""], [*POINTS, [np.nan, np.nan]])
    with pytest.raises(ValueError, match="line 6"):
        read(tmp_path, content + "8,lost\n", missing=[missing])


def test_an_xyz_file_has_its_coordinates_first(tmp_path):
    (path := tmp_path / "scan.xyz").write_text("1.5 2 3 255 0 0\n4 5 6.5 0 255 0\n")
    assert_array_equal(read_points(path, dimensions=(3,))[""], [[1.5, 2, 3], [4, 5, 6.5]])
