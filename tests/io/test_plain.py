"""Wherever the quick path gives an answer, the careful reader gives the same."""

from dataclasses import replace

import numpy as np
from hypothesis import event, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from leastwise._core.files import read_plain
from leastwise.io.tables import Source, read_table

PLAIN = st.one_of(
    st.integers(-2000, 2000).map(str),
    st.builds("{:.{}f}".format, st.floats(-2000, 2000), st.integers(0, 5)),
    st.floats(-1e9, 1e9).map("{:e}".format),
)
ODD = st.sampled_from(
    ["", " 7", "+1.", ".5", '"2.5"', "1,234", "1.234", "1_0", "0x10", "nan", "1e999", "1 234", "#1"]
)
LABELS = st.sampled_from(["a", "B 2", " c", "7", "1.5", "1,5", '"d,e"', '"f', "# g", "mean", ""])


@st.composite
def files(draw):
    delimiter, mark = draw(st.sampled_from([",.", ";,", ";.", "\t.", "\t,", " .", "|."]))
    numbers = draw(st.sampled_from([PLAIN, st.integers(1, 999).map(str), PLAIN | ODD]))
    numbers = numbers.map(lambda cell: cell.replace(".", mark))
    row = st.tuples(numbers, numbers | ODD, draw(st.sampled_from([st.just("a"), LABELS])))
    lines = ["x", "y", "part"], *draw(st.lists(row, min_size=1, max_size=5))
    ending = draw(st.sampled_from(["\n", "\r\n", "\r", "\n\n"]))
    return ending.join(map(delimiter.join, lines)) + draw(st.sampled_from(["", ending]))


@settings(max_examples=1500)
@given(files(), st.sampled_from([None, 2]), st.sampled_from([[], ["", "nan"]]))
def test_the_quick_path_equals_the_careful_one(tmp_path_factory, text, label, missing):
    path = tmp_path_factory.getbasetemp() / "plain.csv"
    path.write_bytes(text.encode())
    try:
        table = read_table(Source(path), names={"x", "y"})
    except ValueError:
        return
    if table.width != 3 or table._delimiter is None:
        return
    grid = text.encode(), table._plain[1], ord(table._delimiter), 3
    quick = read_plain(*grid, [0, 1], label, missing)
    event(f"quick: {bool(quick)}")
    if quick:
        numbers, runs = replace(table, _plain=None).labelled_numbers([0, 1], label, missing)
        assert_array_equal(quick[0], numbers.ravel())
        assert quick[1] == runs


def test_a_long_file_is_read_whole_across_its_blocks(tmp_path):
    points = np.random.default_rng(0).normal(0, 100, (150_000, 2)).round(4)
    lines = (f"P{row // 1000}\t{x}\t{y}\r\n" for row, (x, y) in enumerate(points.tolist()))
    (tmp_path / "a.txt").write_text("".join(lines).replace(".", ",") + "# end")
    table = read_table(Source(tmp_path / "a.txt"))
    numbers, runs = replace(table, _rows=None).labelled_numbers([1, 2], 0)
    assert_array_equal(numbers, points)
    assert list(dict.fromkeys(name for _, name in runs)) == [f"P{n}" for n in range(150)]
    assert all(name == f"P{row // 1000}" for row, name in runs)
