"""What commands write: nothing is lost to a refusal, a signal, a console or a name."""

import codecs
import csv
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure
from PIL import Image

from leastwise.cli import main
from leastwise.cli.pictures import picture
from leastwise.plot._fonts import _family_with, with_fonts
from tests.inspection import scenes

PUMP = str(Path(__file__).parents[2] / "examples" / "pump.toml")
MEASURE = [sys.executable, "-m", "leastwise", "measure", "recipe.toml"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals, devices or any bytes")


def run(*arguments):
    return CliRunner().invoke(main, list(arguments), catch_exceptions=False)


@pytest.fixture(autouse=True)
def lot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scenes.load(tmp_path, scenes.WASHER)
    Path("lot").mkdir()
    Image.fromarray(scenes.photograph(scenes.washer(), seed=0)).save("lot/1.png")
    for name in "old.csv", "old.html":
        Path(name).write_text("yesterday")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["lot", "--report", "no/page.html"], "no folder no"),
        (["lots", "--report", "old.html"], "no images in lots"),
        (["lot", "lot/*.bmp", "--report", "old.html"], "no images in lot/*.bmp"),
        (["lot/2.png", "--report", "old.html"], "no image lot/2.png"),
    ],
)
def test_a_refused_run_leaves_older_results(arguments, cause):
    result = run("measure", "recipe.toml", *arguments, "--output", "old.csv")
    assert (result.exit_code, cause in result.stderr) == (2, True)
    assert Path("old.csv").read_text() == Path("old.html").read_text() == "yesterday"


@pytest.mark.parametrize("option", [("--output", "no/a.csv"), ("--plot", "a.bmp")])
def test_paths_are_checked_before_any_work(option):
    result = run("bearing", "study", PUMP, *option)
    assert (result.exit_code, result.stdout, option[0] in result.stderr) == (2, "", True)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a full device")
def test_a_full_disk_names_the_file():
    for command in ["measure", "recipe.toml", "lot"], ["bearing", "point", PUMP]:
        assert "/dev/full" in run(*command, "--output", "/dev/full").stderr


@posix_only
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGKILL"])
def test_a_signal_leaves_whole_files(name):
    command = [*MEASURE, *5000 * ["lot/1.png"], "--json", "--report", "old.html"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, bufsize=0) as process:
        start = b"".join(process.stdout.readline() for _ in range(3))
        process.send_signal(getattr(signal, name))
        rest = process.stdout.read()
    if name == "SIGKILL":
        assert Path("old.html").read_text() == "yesterday"
    else:
        assert process.returncode == 2
        assert 2 <= len(json.loads(start + rest)) < 5000
        assert Path("old.html").read_text().rstrip().endswith("</html>")


@posix_only
def test_no_name_stops_a_batch_on_any_console():
    names = ["2零件".encode(), "3七".encode("gbk"), "3八".encode("gbk")]
    for name in names:
        os.link(b"lot/1.png", b"lot/" + name + b".png")
    console = os.environ | {"PYTHONIOENCODING": "cp1252"}
    subprocess.run([*MEASURE, "lot", "--output", "a.csv"], env=console, check=True)
    printed = json.loads(subprocess.check_output([*MEASURE, "lot", "--json"], env=console).decode())
    paths = ["lot/1.png", "lot/2零件.png", r"lot/3\xb0\xcb.png", r"lot/3\xc6\xdf.png"]
    assert [row["path"] for row in printed] == paths
    assert Path("a.csv").read_bytes().count(codecs.BOM_UTF8) == 1
    written = csv.DictReader(Path("a.csv").read_text("utf-8-sig").splitlines())
    assert [row["path"] for row in written] == paths
    assert (
        len(
            run(
                "measure", "recipe.toml", "lot", "--output", "a.csv", "--resume"
            ).stdout.splitlines()
        )
        == 1
    )


@pytest.mark.parametrize(("name", "start"), [("-5", b"n,"), ("左孔", codecs.BOM_UTF8)])
def test_a_spreadsheet_shows_a_name_as_it_is(name, start):
    Path("p.csv").write_text(f"n,x,y\n{name},0,0\n{name},1,1\n", "utf-8")
    run("fit", "line", "p.csv", "--group", "n", "--output", "a.csv")
    assert Path("a.csv").read_bytes().startswith(start)
    assert Path("a.csv").read_text("utf-8").splitlines()[1].startswith(f"{name},")


def test_an_image_of_a_kind_that_is_not_read_is_an_error():
    Image.open("lot/1.png").save("lot/2.gif")
    result = run("measure", "recipe.toml", "lot", "--json")
    assert [row["status"] for row in json.loads(result.stdout)] == ["pass", "error"]
    assert result.exit_code == 2


def test_click_expands_no_pattern_on_windows(monkeypatch):
    options = {}
    monkeypatch.setattr("click.Group.main", lambda _, **given: options.update(given))
    main()
    assert options == {"windows_expand_args": False}


def test_a_name_takes_a_font_that_has_its_characters():
    # Matplotlib ships the STIX fonts, which have this kana where its default font has not.
    title = with_fonts(Figure().suptitle("\N{HIRAGANA LETTER NO}"))
    assert title.get_fontfamily()[-1] == _family_with("\N{HIRAGANA LETTER NO}") is not None
    with (
        pytest.warns(UserWarning, match="no installed font") as notes,
        picture(Path("a.png")) as figure,
    ):
        figure.suptitle("\U000e0100\U00030000\U00030001")
    assert len(notes) == 1


def test_a_photograph_is_shrunk_in_place():
    ramp = np.add.outer(np.arange(3001), np.zeros(2000)).astype(np.float32)
    with picture(Path("a.png"), (2, 2)) as figure:
        image = figure.add_subplot().imshow(ramp)
    _, _, bottom, top = image.get_extent()
    rows = image.get_array()[:, 0]
    assert len(rows) < 500
    np.testing.assert_allclose(
        rows, top + (bottom - top) * (np.arange(len(rows)) + 0.5) / len(rows), atol=0.01
    )
