"""``leastwise measure --watch`` and ``--resume``."""

import io
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from queue import Empty, Queue
from threading import Thread

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from leastwise.cli import main
from leastwise.inspection import Recipe
from leastwise.io import folders
from tests.inspection import scenes

# Only a test that is about to fail waits this long.
TIMEOUT = 60


def encoded(outside, kind="PNG"):
    buffer = io.BytesIO()
    Image.fromarray(scenes.photograph(outside, seed=0)).save(buffer, kind)
    return buffer.getvalue()


def measure(*arguments):
    return CliRunner().invoke(main, ["measure", "recipe.toml", *arguments], catch_exceptions=False)


@pytest.fixture(autouse=True)
def lot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scenes.load(tmp_path, scenes.WASHER)
    Path("lot").mkdir()


@pytest.fixture
def trays():
    """Frames of two washers, of one, and of none, under names that need quoting."""
    one = scenes.washer()
    Recipe.teach(scenes.photograph(one, seed=0)).save("recipe.toml")
    Path("recipe.toml").write_text(
        Path("recipe.toml").read_text().replace("[locate]", "[locate]\ncount = 2")
    )
    names = ["=a.png", 'b,"\nß.png', "c.png", "d.png", "=a.png"]
    for name, data in zip(
        names, [encoded(np.hstack([one, one])), encoded(one), b"x"], strict=False
    ):
        Path(name).write_bytes(data)
    Path("d.png").write_bytes(Path("=a.png").read_bytes())
    return names


def test_a_run_cut_at_any_point_resumes_to_the_same_file(trays):
    whole = measure(*trays, "--output", "whole.csv")
    expected = Path("whole.csv").read_bytes()
    ends = [index + 1 for index, byte in enumerate(expected) if byte == ord("\n")]
    for size in [0, *ends, *(end - 1 for end in ends), *(end - 30 for end in ends[1:])]:
        Path("cut.csv").write_bytes(expected[:size])
        resumed = measure(*trays, "--output", "cut.csv", "--resume")
        assert Path("cut.csv").read_bytes() == expected
        assert (resumed.exit_code, resumed.stderr) == (whole.exit_code, whole.stderr)


def test_resuming_measures_only_the_rest_and_reports_on_all():
    Path("lot/1.png").write_bytes(encoded(scenes.washer(bore=72)))
    measure("lot", "--output", "out.csv", "--resume")
    Path("lot/2.png").write_bytes(encoded(scenes.washer()))
    Path("recipe.toml").write_text(scenes.WASHER + "# Only a comment.\n")
    result = measure(
        "lot/../lot", "--output", "out.csv", "--resume", "--json", "--report", "out.html"
    )
    assert [row["path"] for row in json.loads(result.stdout)] == ["lot/../lot/2.png"]
    assert result.exit_code == 1
    assert "50.0%" in Path("out.html").read_text()


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("recipe.toml", "4.82", "4.83", "another recipe"),
        ("recipe.toml", "burr =", "chip =", "has the columns"),
        ("out.csv", "1.png,pass", "1.png", "line 2"),
        ("out.csv", "lot/2.png,pass", "A note\r\n", "line 3"),
    ],
)
def test_a_file_that_does_not_fit_is_refused_and_left_alone(file, old, new, cause):
    for name in "12":
        Path(f"lot/{name}.png").write_bytes(encoded(scenes.washer()))
    measure("lot", "--output", "out.csv")
    Path(file).write_bytes(Path(file).read_bytes().replace(old.encode(), new.encode()))
    before = Path("out.csv").read_bytes()
    result = measure("lot", "--output", "out.csv", "--resume")
    assert (result.exit_code, cause in result.stderr) == (2, True)
    assert "--resume" in measure("lot", "--output", "out.csv", "--watch").stderr
    assert Path("out.csv").read_bytes() == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_a_watch_that_is_killed_and_resumed_judges_each_file_once():
    def start():
        arguments = "-m leastwise measure recipe.toml lot --watch --json --output out.csv --resume"
        return subprocess.Popen([sys.executable, *arguments.split()], stdout=subprocess.PIPE)

    def next_status(process):
        return json.loads(process.stdout.readline())["status"]

    Path("lot/1.png").write_bytes(encoded(scenes.washer()))
    with start() as first:
        assert next_status(first) == "pass"
        first.kill()
    Path("lot/2.png").write_bytes(encoded(scenes.washer(bore=72)))
    with start() as second:
        assert next_status(second) == "fail"
        Path("lot/3.png").write_bytes(encoded(scenes.washer()))
        assert next_status(second) == "pass"
        second.terminate()
        assert (second.stdout.read(), second.wait(TIMEOUT)) == (b"", 1)
    measure("lot", "--output", "batch.csv")
    assert Path("out.csv").read_bytes() == Path("batch.csv").read_bytes()


@pytest.fixture(params=["with events", "by sweeping alone"])
def arrivals(request, monkeypatch):
    """A queue of the contents of each file that is read from the lot. A whole one ends in "."."""
    if request.param == "by sweeping alone":
        monkeypatch.setattr(folders._Events, "read", lambda _, timeout: time.sleep(timeout) or ())
    monkeypatch.setattr(folders, "_REST", 0.05)
    queue = Queue()
    watcher = folders.Watcher(
        ["lot"],
        read=lambda paths: (Path(path).read_text() for path in paths),
        is_whole=lambda text: text.endswith("."),
        is_done=lambda *_: False,
    )
    thread = Thread(target=lambda: [queue.put(text) for text in watcher])
    thread.start()
    Path("lot/0.png").write_text("ready.")
    assert queue.get(timeout=TIMEOUT) == "ready."
    yield queue
    watcher.stop()
    thread.join()
    assert queue.empty()


def is_silent(queue):
    with pytest.raises(Empty):
        queue.get(timeout=0.3)
    return True


def test_pieces_renames_and_rewrites(arrivals):
    for name in "notes.txt", ".hidden.png", "1.tmp":
        Path("lot", name).write_text("moved.")
    Path("lot/2.png").write_text("in two")
    assert is_silent(arrivals)
    with Path("lot/2.png").open("a") as file:
        file.write(" pieces.")
    assert arrivals.get(timeout=TIMEOUT) == "in two pieces."
    Path("lot/1.tmp").rename("lot/1.png")
    assert arrivals.get(timeout=TIMEOUT) == "moved."
    Path("lot/1.png").write_text("written anew.")
    assert arrivals.get(timeout=TIMEOUT) == "written anew."
    assert is_silent(arrivals)


def test_a_file_that_never_becomes_whole_is_reported_once(arrivals, monkeypatch):
    monkeypatch.setattr(folders, "_PATIENCE", 0.2)
    Path("lot/1.png").write_text("damaged")
    assert arrivals.get(timeout=TIMEOUT) == "damaged"
    assert is_silent(arrivals)


@pytest.mark.skipif(sys.platform != "linux", reason="needs inotify")
@pytest.mark.parametrize("arrivals", ["with events"], indirect=True)
def test_a_file_of_full_size_is_not_read_while_it_is_open(arrivals):
    with Path("lot/1.png").open("wb", buffering=0) as file:
        file.write(b"00000.")
        assert is_silent(arrivals)
        os.pwrite(file.fileno(), b"image", 0)
    assert arrivals.get(timeout=TIMEOUT) == "image."
