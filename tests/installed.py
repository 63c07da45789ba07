"""Try an installed package as a user would: the demo's verdicts, `teach` and `edit`.

Run it with the interpreter of that installation. It needs nothing else.
"""

import csv
import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import ProxyHandler, build_opener

LEASTWISE = [sys.executable, "-m", "leastwise"]
FAULTY = {3, 7, 11, 14, 15, 16}


def failing(rows):
    assert {row["status"] for row in rows} == {"pass", "fail"}
    return {int(Path(row["path"]).stem[-2:]) for row in rows if row["status"] == "fail"}


def check(folder):
    subprocess.run([*LEASTWISE, "demo", folder], check=True)
    with (folder / "results.csv").open(encoding="utf-8-sig") as results:
        assert failing(list(csv.DictReader(results))) == FAULTY

    recipe = folder / "taught.toml"
    subprocess.run([*LEASTWISE, "teach", folder / "master.png", "--output", recipe], check=True)
    command = [*LEASTWISE, "measure", recipe, folder / "images", "--json"]
    measured = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    # A taught recipe has no tolerances yet, so the oversize bore of part 7 may pass.
    assert failing(json.loads(measured.stdout)) | {7} == FAULTY

    command = [*LEASTWISE, "edit", recipe, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as editor:
        try:
            address = next(line.strip() for line in editor.stdout if "http://" in line)
            fetch = build_opener(ProxyHandler({})).open
            assert b"<html" in fetch(address).read()
            assert fetch(address + "static/main.js").read()
            assert json.load(fetch(address + "recipe"))["tables"]["features"]
        finally:
            editor.terminate()


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        check(Path(scratch))
    print("The installation works.")
