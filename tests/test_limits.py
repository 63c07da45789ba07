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


SHORT_OF_MEMORY = """
import re, resource
import numpy as np
from leastwise import geometry, inspection, learn, unmixing

rng = np.random.default_rng(0)
X, cloud = rng.random((600, 3000), np.float32), rng.random((400_000, 3), np.float32) * [1, 1, 0]
y, frame = np.arange(600) % 3, np.hypot(*np.ogrid[-999:999, -999:999]).clip(800, 802)
jobs = [
    lambda: learn.SmoothPCA(3, grid_shape=(50, 60)).fit(X),
    lambda: learn.LeastSquaresLDA().fit(X, y),
    lambda: learn.ConstrainedRidge().fit(X, y),
    lambda: geometry.fit_plane(cloud).residuals,
    lambda: geometry.fit_planes(cloud.reshape(-1, 10, 3)),
    lambda: inspection.Recipe.teach(frame),
    lambda: unmixing.unmix(X, X[:3]),
]
geometry.fit_planes(cloud[:9000].reshape(-1, 10, 3))  # Starts the threads.
for job in jobs:
    for room in 2**21, 2**23, 2**25:
        used = 1024 * int(re.search(r"VmData:\\s*(\\d+)", open("/proc/self/status").read())[1])
        resource.setrlimit(resource.RLIMIT_DATA, (used + room, resource.RLIM_INFINITY))
        try:
            job()
        except MemoryError as error:
            print(error)
        resource.setrlimit(resource.RLIMIT_DATA, 2 * [resource.RLIM_INFINITY])
print(geometry.fit_plane(cloud).normal[2] ** 2)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_job_that_does_not_fit_raises_and_spares_the_process():
    *refusals, last = subprocess.check_output([sys.executable, "-c", SHORT_OF_MEMORY]).splitlines()
    assert sum(b"not enough memory for another" in line for line in refusals) >= 3
    assert float(last) == 1
