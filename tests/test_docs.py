"""Every Python example in the manual runs, page by page."""

import re
import shutil
from pathlib import Path

import pytest

from tests.inspection import scenes

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


PAGES = [page for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")] if blocks(page, "python")]


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
def test_the_examples_of_a_page_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for number, block in enumerate(blocks(page, "python"), 1):
        exec(compile(block, f"{page.name}, example {number}", "exec"), namespace)


def test_the_example_recipe_loads(tmp_path):
    (text,) = blocks(ROOT / "docs" / "recipes.md", "toml")
    assert list(scenes.load(tmp_path, text).checks) == ["outer_diameter"]
