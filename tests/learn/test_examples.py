import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.learn.datasets import pictures

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run(monkeypatch, tmp_path, capsys):
    def run_example(name, *arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.syspath_prepend(EXAMPLES)
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    return run_example


@pytest.fixture
def faces(tmp_path):
    """Twenty synthetic people, in the folders of the ORL faces."""
    X, y = pictures((28, 23), classes=20, per_class=10)
    for index, (row, person) in enumerate(zip(X, y, strict=True)):
        path = tmp_path / "faces" / f"s{person + 1}" / f"{index // 20 + 1}.pgm"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray((255 * row / X.max()).astype(np.uint8).reshape(28, 23)).save(path)
    return tmp_path / "faces"


def figure_after(label, printed):
    return float(re.search(rf"{label} +([\d.]+)", printed)[1])


def test_text_classification(run):
    assert figure_after("ridge", run("classify_text.py")) > 85


def test_threshold_comparison(run, tmp_path):
    counts, spreads = run("compare_thresholds.py").splitlines()
    assert figure_after("best", counts) == pytest.approx(figure_after("midpoint", counts), abs=0.5)
    assert figure_after("best", spreads) > figure_after("midpoint", spreads) + 3
    assert (tmp_path / "thresholds.png").exists()


def test_face_verification(run, faces):
    assert figure_after("fused", run("verify_faces.py", faces)) > 90


def test_face_recognition(run, faces, tmp_path):
    printed = run("recognize_faces.py", faces, "--repeats", 1)
    assert figure_after("smooth LDA", printed) > 95
    assert "reproduce" in printed
    assert (tmp_path / "basis_images.png").exists()
