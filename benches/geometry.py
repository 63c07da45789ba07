"""Shapes from points: default options, a burr over 20% of the edge, errors in px."""

import subprocess
import sys

import cv2
import numpy as np
from engeom import geom2
from scipy.optimize import least_squares
from skimage import measure

from benches.harness import race, report, scaling
from leastwise import geometry
from tests.geometry import edges

cv2.setNumThreads(1)
# The peers that need a threshold are told the true noise level.
NOISE = edges.NOISE


def burred(make, count, sets=None):
    rng = np.random.default_rng(count)
    return [make(rng, count, 0.2) for _ in range(sets or min(200, max(3, 300_000 // count)))]


def error(answer, edge):
    measure = edges.line_error if edge.truth.ndim == 2 else edges.closed_error
    return measure(*answer, edge)


def our_line(loss="tukey"):
    return lambda edge: geometry.fit_line(edge.points, loss=loss), lambda f: (f.point, f.direction)


def opencv_line(inputs, distance):
    # OpenCV works in float32, so it is spared the conversion.
    single = {id(edge): edge.points.astype(np.float32) for edge in inputs}
    return (
        lambda edge: cv2.fitLine(single[id(edge)], distance, 0, 0.01, 0.01),
        lambda line: (line[2:, 0], line[:2, 0]),
    )


OUR_CIRCLE = (lambda edge: geometry.fit_circle(edge.points), lambda f: (f.center, f.radius))


def bench_line_opencv():
    for count, target in (20, 3), (100, 7), (1000, 15), (100_000, 40):
        inputs = burred(edges.line, count)
        peers = {"`cv2.fitLine` Huber": opencv_line(inputs, cv2.DIST_HUBER)}
        race(f"Line, {count:,} points", inputs, our_line(), peers, target=target, error=error)


def bench_line_least_squares():
    for count in 20, 100, 1000:
        inputs = burred(edges.line, count)
        peers = {"`cv2.fitLine` L2": opencv_line(inputs, cv2.DIST_L2)}
        ours = our_line(loss="l2")
        race(f"Line, `l2`, {count:,} points", inputs, ours, peers, target=1 / 1.5, error=error)


def bench_engeom():
    line = (
        lambda edge: geom2.Line2.from_consensus(edge.points, 3 * NOISE, seed=0),
        lambda found: (np.array(tuple(found.origin)), np.array(tuple(found.direction))),
    )
    circle = (
        lambda edge: geom2.Circle2.from_consensus(edge.points, 3 * NOISE, seed=0),
        lambda found: (np.array(tuple(found.center)), found.r),
    )
    for name, make, ours, peer in (
        ("Line", edges.line, our_line(), line),
        ("Circle", edges.circle, OUR_CIRCLE, circle),
    ):
        for count in 20, 100, 1000:
            job, peers = f"{name}, {count:,} points", {"engeom consensus": peer}
            race(job, burred(make, count), ours, peers, target=10, error=error)


def scipy_circle(edge):
    points = edge.points

    def residuals(circle):
        return np.hypot(*(points - circle[:2]).T) - circle[2]

    def jacobian(circle):
        inward = circle[:2] - points
        return np.column_stack([inward / np.hypot(*inward.T)[:, None], -np.ones(len(points))])

    center = points.mean(axis=0)
    start = [*center, np.hypot(*(points - center).T).mean()]
    found = least_squares(residuals, start, jacobian, loss="cauchy", f_scale=2.4 * NOISE).x
    return found[:2], found[2]


def bench_circle_scipy():
    for count in 20, 100, 1000, 100_000:
        job, peers = f"Circle, {count:,} points", {"SciPy `least_squares`": scipy_circle}
        race(job, burred(edges.circle, count), OUR_CIRCLE, peers, target=30, error=error)


def bench_ellipse_ransac():
    ours = (lambda edge: geometry.fit_ellipse(edge.points), lambda f: (f.center, f.semi_axes))
    ransac = (
        lambda edge: measure.ransac(edge.points, measure.EllipseModel, 5, 3 * NOISE, rng=0)[0],
        lambda model: (model.center, np.sort(model.axis_lengths)[::-1]),
    )
    peers = {"scikit-image RANSAC": ransac}
    race("Ellipse, 100 points", burred(edges.ellipse, 100), ours, peers, target=2000, error=error)


def bench_threads():
    for name, make, fit_all in (
        ("lines", edges.line, geometry.fit_lines),
        ("circles", edges.circle, geometry.fit_circles),
    ):
        stack = np.array([edge.points for edge in burred(make, 100, sets=10_000)])
        scaling(f"10,000 {name} of 100 points", [stack], fit_all, target=1.8)


GROWTH = r"""
import re, sys, time
import numpy as np
from leastwise.geometry import fit_line
count = int(sys.argv[1])
points = np.empty((count, 2))
for start in range(0, count, 1000):
    x = np.arange(start, start + 1000) * 200 / count
    points[start : start + 1000].T[:] = x, np.random.default_rng(start).normal(3 * (x < 40), 0.1)
peak = lambda: 1024 * int(re.search(r"VmHWM:\s*(\d+)", open("/proc/self/status").read())[1])
before = peak()
seconds = []
for _ in range(3):
    start = time.perf_counter()
    fit_line(points)
    seconds.append(time.perf_counter() - start)
grown = peak() - before
print(f"{min(seconds) / count * 1e9:.1f} ns a point, {grown / points.nbytes:.1f}x the input")
"""


def fresh_python(code, *arguments):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def bench_growth():
    for count in 1_000_000, 10_000_000:
        report(f"Line, {count:,} points", fresh_python(GROWTH, count), target="linear, 4x")


def bench_import():
    code = "import numpy, timeit; print(timeit.timeit('import leastwise.geometry', number=1))"
    seconds = np.median([float(fresh_python(code)) for _ in range(7)])
    report("`import leastwise.geometry` after NumPy", f"{seconds * 1e3:.1f} ms", target="20 ms")
