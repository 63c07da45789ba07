"""A request past a stated limit is refused before its memory is asked for."""

import subprocess
import sys

import pytest

UNDER_A_CAP = """
import re, resource
import numpy as np
from leastwise import bearing, geometry, inspection, learn

PUMP = dict(length=0.03, diameter=0.06, radial_clearance=5e-5, viscosity=0.015)

def huge(*shape):
    return np.broadcast_to(np.float32(1), shape)

used = 1024 * int(re.search(r"VmSize:\\s*(\\d+)", open("/proc/self/status").read())[1])
resource.setrlimit(resource.RLIMIT_AS, (used + 2**29, resource.RLIM_INFINITY))
for request in REQUESTS:
    try:
        eval(request)
    except ValueError as error:
        print(error)
"""
REQUESTS = [
    "geometry.fit_line(huge(2**28 + 1, 2))",
    "geometry.roundness(huge(2**31, 2))",
    "inspection.find_circle(huge(2**15, 2**15), (9, 9), 5)",
    "inspection.find_circle(huge(99, 99), (9, 9), 5, calipers=10**9)",
    "bearing.JournalBearing(**PUMP, grid=(10**5, 10**5 + 1))",
    "bearing.RigidRotor(bearing.JournalBearing(**PUMP), 40).orbit(300, revolutions=10**9)",
    "learn.SmoothLPP(n_neighbors=4000).fit(huge(10**5, 4), np.arange(10**5) % 2)",
    "learn.LocalNMF(10**6).fit(huge(99, 99))",
    "inspection.find_edges(huge(99, 99), (9, 9), (20, 20), width=10**9)",
]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_limits_hold_under_a_memory_cap():
    command = [sys.executable, "-c", f"REQUESTS = {REQUESTS}\n{UNDER_A_CAP}"]
    messages = subprocess.check_output(command, text=True).splitlines()
    assert len(messages) == len(REQUESTS)
    assert all("limit" in message or "to 4096" in message for message in messages), messages
