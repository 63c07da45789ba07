"""Wherever the quick path gives an answer, the careful reader gives the same."""

from dataclasses import replace

from hypothesis import event, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from leastwise.io.tables import read_table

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


@settings(max_examples=600)
@given(files(), st.sampled_from([None, 2]))
def test_the_quick_path_equals_the_careful_one(tmp_path_factory, text, label):
    path = tmp_path_factory.getbasetemp() / "plain.csv"
    path.write_bytes(text.encode())
    try:
        table = read_table(path, names={"x", "y"})
    except ValueError:
        return
    quick = table.width == 3 and table._plain.read(3, [0, 1], label)
    event(f"quick: {bool(quick)}")
    if quick:
        numbers, labels = replace(table, _plain=None).labelled_numbers([0, 1], label)
        assert_array_equal(quick[0], numbers)
        if label:
            assert list(map(str.strip, quick[1])) == list(map(str.strip, labels))
