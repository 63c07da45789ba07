"""Point files as people save them give the clean file's points, or a message with the line."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from leastwise.io.points import read_points
from leastwise.io.tables import Source

POINTS = [[1686.965, -2.5], [3.25, 4.0], [5.0, 0.125]]
ROWS = "1686.965,-2.5\n3.25,4\n5,0.125\n"
EUROPEAN = ROWS.replace(",", ";").replace(".", ",")


def read(tmp_path, content, encoding=None, **options):
    path = tmp_path / "points.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_points(Source(path, encoding), dimensions=(2,), **options)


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
        ",x,z\n0,1686.965,-2.5\n1,3.25,4\n2,5,0.125\n",
        *(
            f"{header}\n101,-2.5,1686.965\n102,4,3.25\n103,0.125,5\n"
            for header in ("n,Y1,X1", "Index,PosY,PosX", "序号,Y坐标,X坐标", "i,\uff39,\uff38")
        ),
        "x_in,y_in\n" + ROWS,
        "x y\n1 1686.965 -2.5\n2 3.25 4\n3 5 0.125\n",
        "Point No  PosY  PosX\nP1 -2.5 1686.965\nP2 4 3.25\nP3 0.125 5\n",
        "# y x\n-2.5,1686.965\n4,3.25\n0.125,5\n",
        "x,y,,Notes\n" + ROWS + ",,,checked by Li\n",
        ("x;y\n" + EUROPEAN.replace("1686", "1\xa0686")).encode("cp1252"),
        "dy,dx,X,Y\n" + "".join(f"7,8,{row}\n" for row in ROWS.split()),
        "x,y\n" + ROWS.replace("\n", ",,checked\n", 1),
        '"x" "y"\n"1" 1686.965 -2.5\n"4" 3.25 4\n"5" 5 0.125\n',
        "x,y\n" + ROWS.replace("-", "\N{MINUS SIGN}"),
        ("x,y\nµm,µm\n" + ROWS).encode("cp1252"),
        ("x,y,备注\n" + ROWS.replace("\n", ",左孔\n")).encode("gbk"),
        ("x,y\n" + ROWS).replace("\n", "\r\n").encode("utf-8-sig"),
        ("x\ty\n" + ROWS.replace(",", "\t")).encode("utf-16"),
        ("x (µm);y (µm)\n" + EUROPEAN).encode("cp1252"),
    ],
)
def test_every_dialect_gives_the_same_points(tmp_path, content):
    assert_array_equal(read(tmp_path, content)[""], POINTS)


@pytest.mark.parametrize(
    ("name", "encoding"), [("Gehäuse Ø8", "cp1252"), ("左孔", "gbk"), ("部品", "utf-16-le")]
)
def test_groups_keep_their_names_and_order(tmp_path, name, encoding):
    content = f"part,x,y\n{name},1,2\n007,3,4\n# 3,0,0\n{name},5,6\n"
    for saved in encoding, "utf-8", "utf-16":
        sets = read(tmp_path, content.encode(saved), encoding, group="part")
        assert list(sets) == [name, "007", "# 3"]
        assert_array_equal(sets[name], [[1, 2], [5, 6]])
    for plain in content, content.replace("# ", ""):
        with pytest.raises(ValueError, match="--encoding"):
            read(tmp_path, plain.encode(encoding), group="part")


def test_a_row_of_units_may_be_in_any_language(tmp_path):
    with pytest.warns(UserWarning, match="'毫米' under the header is taken as a unit"):
        assert_array_equal(read(tmp_path, "PosX,PosY\n毫米,毫米\n" + ROWS)[""], POINTS)


RING = np.random.default_rng(0).normal([100, 50], 10, (12, 2)).round(3)


@pytest.mark.parametrize(
    ("label", "statistic"),
    [
        *((label, np.mean) for label in ("Avg", "平均值", "Mittelwert", "Mean (n=12)", "", "P13")),
        ("Summe", np.sum),
        ("最大", np.max),
        ("Médiane", np.median),
        ("SD", lambda values, axis: np.std(values, axis, ddof=1)),
    ],
)
def test_a_summary_is_no_point(tmp_path, label, statistic):
    table = "id,x,y\n" + "".join(f"P{i},{x},{y}\n" for i, (x, y) in enumerate(RING, 1))
    x, y = statistic(RING, axis=0).round(3)
    with pytest.raises(ValueError, match="line 14 is a summary"):
        read(tmp_path, f"{table}{label},{x},{y}\n", is_curved=True)
    assert len(read(tmp_path, f"{table}{label},{x + 1},{y}\n")[""]) == 13


@pytest.mark.parametrize("place", [0, 4])
def test_a_mean_is_found_in_any_group(tmp_path, place):
    sets = [[f"{part},{n},{x},{y}" for n, (x, y) in enumerate(RING[:4])] for part in "AB"]
    sets[0].insert(place, "A,Moyenne,{:.3f},{:.3f}".format(*RING[:4].mean(axis=0)))
    with pytest.raises(ValueError, match=f"line {place + 2} is a summary"):
        read(tmp_path, "\n".join(["part,n,x,y", *sets[0], *sets[1]]), group="part")


def test_a_probing_pattern_may_end_at_its_centre_or_in_a_corner(tmp_path):
    assert len(read(tmp_path, "id,x,y\nhome,0,0\nright,4,0\ntop,0,3\nfar,4,3\n")[""]) == 4
    assert len(read(tmp_path, "id,x,y\nA,0,0\nB,2,0\nC,2,2\nD,0,2\nE,1,1\n")[""]) == 5
    assert len(read(tmp_path, "id,x,y\nSW,0,0\nSE,2,0\nNE,2,2\nNW,0,2\nmid,1,1\n")[""]) == 5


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
        ("x,X,y\n1,2,3\n2,5,7\n", "--columns"),
        ("1.5\n2.5\n", "needs 2 coordinates"),
        ("x,y\n#VALUE!,#VALUE!\n" + ROWS, "line 2.*#VALUE!"),
        ("x,y\n(4.0),(2.0)\n" + ROWS, "line 2"),
        ("3O.1,2O.2\n" + ROWS, "line 1"),
        ("40,\n" + ROWS, "line 1.*empty"),
        ("id,x,y\n1,1,2\n2,3,4\nMean,2,3\n", "line 4.*summary"),
        ("x;y\n2.200;1.200\n950;870\n", "ambiguous.*thousands"),
        ("x [mm],y [um]\n" + ROWS, "different units"),
        ("1,4.5,2\n2,3,9\n3,7,1\n4,0,5\n", "row's number"),
        ("101,4.5,2\n102,3,9\n104,7,1\n105,0,5\n", "row's number"),
        ("Northing,Easting\n" + ROWS, "'Northing', 'Easting'.*--columns"),
        ("x_in,y_in,x_out,y_out\n1,2,3,4\n5,6,7,9\n", "'x_out'.*--columns"),
        ("Easting,Northing,dx,dy\n1,2,3,4\n5,6,7,9\n", "--columns"),
        ("PosX,PosY,x_err,y_err\n1,2,3,4\n5,6,7,9\n", "--columns"),
        ("Point No  Northing  Easting\nP1 1 2\nP2 3 4\n", "--columns"),
        (",0,1\n0,1.5,2\n1,3,4\n", "--columns"),
        ("Y1 X1\n1 2 OK\n3 4 OK\n", "line 2 has 3 cells"),
        ("PosY,PosX\n1,2,OK\n3,4,OK\n", "line 2 has 3 cells"),
        ('"id","x","y"\n"P1",1,2,3\n"P2",4,5,6\n', "line 2 has 4 cells"),
        ("1,4.5,2.5\n2,3,9\n1,7,1\n2,0,5\n", "row's number"),
        ("x,y_err\n" + ROWS, "--columns"),
        ("x,y,z score\n1,2,3\n5,6,3\n", "--columns"),
        ("x1,y1,x2,y2\n1,2,3,4\n5,6,7,9\n", "--columns"),
        ("x,y\nmm,in\n" + ROWS, "different units"),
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
    assert_array_equal(read_points(Source(path), dimensions=(3,))[""], [[1.5, 2, 3], [4, 5, 6.5]])
