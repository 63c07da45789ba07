"""``leastwise measure`` and ``leastwise demo``."""

import csv
import json
import re
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from leastwise.cli import main
from leastwise.inspection import Recipe
from tests.inspection import scenes


def run(*arguments):
    return CliRunner().invoke(main, list(arguments), catch_exceptions=False)


def rows_of(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


@pytest.fixture(autouse=True)
def parts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scenes.load(tmp_path, scenes.WASHER)
    Path("lot [a]").mkdir()
    for name, bore in ("p9.png", 70), ("p10.TIF", 70), ("p11.bmp", 72):
        Image.fromarray(scenes.photograph(scenes.washer(bore=bore), seed=0)).save(f"lot [a]/{name}")
    Path("lot [a]/notes.txt").write_text("not an image")


@pytest.mark.parametrize(
    ("images", "code", "statuses"),
    [
        (["lot [a]/p9.png"], 0, ["pass"]),
        (["lot [a]"], 1, ["pass", "pass", "fail"]),
        (
            ["*/p1*", "lot [a]/notes.txt", "none.png", "lot [a]/p9.png"],
            2,
            ["pass", "fail", "error", "error", "pass"],
        ),
    ],
)
def test_files_folders_patterns_and_exit_codes(images, code, statuses):
    result = run("measure", "recipe.toml", *images, "--json", "--output", "out.csv")
    assert result.exit_code == code
    assert [row["status"] for row in json.loads(result.stdout)] == statuses
    assert [row["status"] for row in rows_of("out.csv")] == statuses


def test_names_stay_text_in_the_table_and_the_page():
    name = "=cmd $\\x$ <script>.bmp"
    Path("lot [a]/p11.bmp").rename(name)
    run("measure", "recipe.toml", name, "lot [a]", "--output", "out.csv", "--report", "out.html")
    page = Path("out.html").read_text()
    assert rows_of("out.csv")[0]["path"] == f"'{name}"
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert "66.7%" in page
    assert (page.count("data:image/png"), page.count("data:image/jpeg")) == (3, 2)


def test_results_survive_an_interruption(monkeypatch):
    def interrupted(recipe, paths, executor):
        yield recipe.run(scenes.shade(scenes.washer()))
        raise KeyboardInterrupt

    monkeypatch.setattr(Recipe, "run_files", interrupted)
    result = run(
        "measure", "recipe.toml", "lot [a]", "--json", "--output", "out.csv", "--report", "out.html"
    )
    assert result.exit_code == 2
    assert len(json.loads(result.stdout)) == len(rows_of("out.csv")) == 1
    assert "stopped after 1 of 3" in Path("out.html").read_text()


def test_the_report_has_its_date_recipe_and_indices_with_failures_first():
    run(
        "measure",
        "recipe.toml",
        "absent.png",
        "lot [a]",
        "--output",
        "out.csv",
        "--report",
        "r.html",
    )
    page, rows = Path("r.html").read_text(), rows_of("out.csv")
    assert re.search(r"Measured from \d{4}-\d\d-\d\d", page)
    assert rows[0]["recipe"] in page
    assert "radius_px = 120" in page
    order = ["p11.bmp", "absent.png", "<td>burr", "A part that passed", "p9.png"]
    assert sorted(order, key=page.index) == order
    assert page.index("<td>bore_diameter<td>mm") < page.index("<td>outer_diameter<td>mm")
    bores = np.array([float(row["bore_diameter"]) for row in rows[1:]])
    spreads = np.abs(np.diff(bores)).mean() / 1.128, bores.std(ddof=1)
    indices = [room / (3 * spread) for spread in spreads for room in (0.02, 2.82 - bores.mean())]
    assert "".join(f"<td>{index:.2f}" for index in indices) in page


def test_the_demo_catches_its_faults_and_spares_an_earlier_one():
    Path("leastwise-demo").mkdir()
    Path("leastwise-demo/bracket.toml").write_text("edited")
    assert run("demo").exit_code == 0
    assert Path("leastwise-demo/bracket.toml").read_text() == "edited"
    rows = rows_of("leastwise-demo-2/results.csv")
    assert [number for number, row in enumerate(rows, 1) if row["status"] != "pass"] == [
        3,
        7,
        11,
        14,
        15,
        18,
    ]


def test_an_unexpected_error_is_not_mistaken_for_a_failed_part(monkeypatch):
    monkeypatch.setattr(Recipe, "run_files", None)
    assert run("measure", "recipe.toml", "lot [a]").exit_code == 2
