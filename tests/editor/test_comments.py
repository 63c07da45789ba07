"""Each comment of a saved file stays with what it is about."""

import tomllib

import pytest

from leastwise.io._comments import rewritten

TEXT = """version = 2

# About a.
[checks.a]
x = 1  # On a.

# About b.
[checks.b]  # Beside b.
x = 2
# y = 3

# About the features.
[features]
# About f.
f = {x = 1}  # Beside f.
g.x = 2
# The end.
"""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", ""),
        ("\n# About a.\n[checks.a]\nx = 1  # On a.\n", ""),
        ("# On a.\n", "# On a.\ny = 5\n"),
        ("version = 2\n", 'version = 2\nunit = "mm"\n'),
        ("checks.b", "checks.renamed"),
        ("checks.a", 'checks."a b"'),
        ("f = ", "renamed = "),
    ],
)
def test_a_change_is_written_as_it_would_be_typed(old, new):
    typed = TEXT.replace(old, new)
    assert rewritten(TEXT, tomllib.loads(typed)) == typed


def test_tables_that_stand_apart_are_renamed_and_added_to():
    text = "[checks.a]\nx = 1\n[features.f]\nx = 2\n# About b.\n[checks.b]\nx = 3\n"
    wanted = {"checks": {"a": {"x": 1}, "c": {"x": 3}, "d": {"x": 4}}, "features": {"g": {"x": 2}}}
    assert tomllib.loads(rewritten(text, wanted)) == wanted
