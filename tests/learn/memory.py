"""The memory that a fit needs, measured in a process of its own."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = """
from pathlib import Path
from leastwise import learn
from tests.learn import datasets

def kilobytes(field):
    return int(Path("/proc/self/status").read_text().split(field)[1].split()[0])

{setup}
Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
before = kilobytes("VmRSS:")
{work}
print((kilobytes("VmHWM:") - before) / 1024)
"""


def peak_megabytes(setup, work):
    """How far the statement `work` raises the resident memory above where `setup` left it."""
    if sys.platform != "linux":
        pytest.skip("reads the peak memory as Linux reports it")
    command = [sys.executable, "-c", SCRIPT.format(setup=setup, work=work)]
    return float(subprocess.check_output(command, cwd=Path(__file__).parents[2]))
