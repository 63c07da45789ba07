"""Whom the editor's server answers, and which files it touches."""

import json
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from click.testing import CliRunner

from leastwise.cli import main
from leastwise.editor import Workbench, serving
from tests.inspection import scenes


@pytest.fixture
def served(tmp_path):
    scenes.load(tmp_path, scenes.BRACKET)
    with serving(Workbench(tmp_path / "recipe.toml", [])) as address:
        yield urlsplit(address)


def ask(served, route, body=None, **headers):
    connection = HTTPConnection(served.hostname, served.port)
    path = route if route.startswith("/") else served.path + route
    connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
    response = connection.getresponse()
    content = response.read()
    connection.close()
    is_json = response.headers.get_content_type() == "application/json"
    return response.status, json.loads(content) if is_json else content


def test_only_its_own_page_is_answered(served):
    assert served.hostname == "127.0.0.1"
    assert ask(served, "recipe", Origin=f"http://{served.netloc}")[0] == 200
    for route in "/", "/recipe", "/static/main.js", f"{served.path[:-2]}/recipe":
        assert ask(served, route)[0] == 403
    assert ask(served, "recipe", Host="other.example")[0] == 400
    for origin in "http://other.example", "http://127.0.0.1:1", "null":
        assert ask(served, "recipe", Origin=origin)[0] == 403


def test_no_other_file_can_be_named(served, tmp_path):
    opening = ask(served, "recipe")[1]
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for change in (
        {"locate": {"reference": "other.png"}},
        {"camera": "other.toml"},
        {"outline": {"drawing": "other.dxf"}},
    ):
        body = {"tables": opening["tables"] | change, "stamp": opening["stamp"]}
        status, answer = ask(served, "save", body)
        assert (status, "which files" in answer["problem"]) == (422, True)
    assert ask(served, "static/../_server.py")[0] == ask(served, "picture/1")[0] == 404
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_second_tab_cannot_overwrite_the_first(served):
    opening = ask(served, "recipe")[1]
    first, second = (
        {"tables": opening["tables"] | {"edge_offset_px": offset}, "stamp": opening["stamp"]}
        for offset in (0.1, 0.2)
    )
    assert [ask(served, "save", body)[0] for body in (first, second)] == [200, 409]
    assert ask(served, "recipe")[1]["tables"]["edge_offset_px"] == 0.1


def test_a_new_unit_converts_the_limits_and_a_new_pixel_size_does_not(served):
    tables = ask(served, "recipe")[1]["tables"]
    tables["checks"]["corner"] |= {"min": 89, "max": 91}
    tables = ask(served, "scale", {"tables": tables, "unit": "mm", "known": {"height": 14}})[1]
    assert tables["pixel_size"] == pytest.approx(0.1, rel=1e-3)
    assert tables["checks"]["bore"]["min"] == pytest.approx(6.79, rel=1e-3)
    assert tables["checks"]["corner"]["min"] == 89
    refined = ask(served, "scale", {"tables": tables, "unit": "mm", "pixel_size": 0.11})[1]
    assert refined == tables | {"pixel_size": 0.11}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["new.toml"], "name an image of a good part"),
        (["new.toml", "absent.png"], "absent.png"),
        (["absent/new.toml"], "no folder"),
        (["recipe.toml"], "name an image to draw on"),
    ],
)
def test_what_cannot_be_edited_is_refused_by_name(arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scenes.load(tmp_path, scenes.WASHER)
    result = CliRunner().invoke(main, ["edit", *arguments, "--no-browser"])
    assert (result.exit_code, cause in result.stderr) == (2, True)
