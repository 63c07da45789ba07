"""Shapes from points: default options, a burr over 20% of the edge, errors in px."""

import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
from engeom import geom2, geom3
from scipy.optimize import least_squares
from skimage import measure

from benches.harness import Unavailable, data_folder, race, report, scaling
from leastwise import geometry
from tests.geometry import edges, solids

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
    for count in 20, 100, 1000, 100_000:
        inputs = burred(edges.line, count)
        peers = {"`cv2.fitLine` Huber": opencv_line(inputs, cv2.DIST_HUBER)}
        race(f"Line, {count:,} points", inputs, our_line(), peers, error=error)


def bench_line_single_floats():
    inputs = [replace(edge, points=edge.points.astype("f4")) for edge in burred(edges.line, 20)]
    peers = {"`cv2.fitLine` Huber": opencv_line(inputs, cv2.DIST_HUBER)}
    race("Line, float32, 20 points", inputs, our_line(), peers, error=error)


def bench_line_least_squares():
    for count in 20, 100, 1000:
        inputs = burred(edges.line, count)
        peers = {"`cv2.fitLine` L2": opencv_line(inputs, cv2.DIST_L2)}
        ours = our_line(loss="l2")
        race(f"Line, `l2`, {count:,} points", inputs, ours, peers, error=error)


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
            race(job, burred(make, count), ours, peers, error=error)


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
        race(job, burred(edges.circle, count), OUR_CIRCLE, peers, error=error)


def bench_ellipse_ransac():
    ours = (lambda edge: geometry.fit_ellipse(edge.points), lambda f: (f.center, f.semi_axes))
    ransac = (
        lambda edge: measure.ransac(edge.points, measure.EllipseModel, 5, 3 * NOISE, rng=0)[0],
        lambda model: (model.center, np.sort(model.axis_lengths)[::-1]),
    )
    peers = {"scikit-image RANSAC": ransac}
    race("Ellipse, 100 points", burred(edges.ellipse, 100), ours, peers, error=error)


def bench_table_open3d():
    try:
        import open3d
    except ImportError as missing:
        raise Unavailable(f"Open3D does not load: {missing}") from None
    rng, scenes = np.random.default_rng(0), []
    for path in sorted((data_folder() / "clouds" / "table_scenes").glob("*.npz")):
        points, labels = np.load(path)["P"], np.load(path)["label"]
        table = geometry.fit_plane(points[(labels >= 1) & (labels <= 9)])
        # The files keep every fourth point. Four copies, slightly apart, restore the size.
        beside = rng.normal(0, 5e-4, (4, len(points), 3)) * [1, 1, 0]
        points = (points + beside).reshape(-1, 3)
        cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points))
        scenes.append((points, cloud, table))

    def degrees_off(normal, scene):
        return np.degrees(np.linalg.norm(np.cross(normal, scene[2].normal)))

    def segment(scene):
        return scene[1].segment_plane(3 * scene[2].scale, 3, 1000)[0][:3]

    for name, ours in (
        ("find_shapes", lambda scene: geometry.find_shapes(scene[0], "plane")[0].normal),
        ("fit_plane", lambda scene: geometry.fit_plane(scene[0]).normal),
    ):
        job, peers = f"Table in 170,000 points, `{name}`", {"Open3D `segment_plane`": segment}
        race(job, scenes, ours, peers, error=degrees_off)


def bench_ball_engeom():
    profiles = np.load(data_folder() / "clouds" / "laser_profiles" / "profiles.npz").values()
    inputs = [
        (np.array(rows[:, :2], float), geometry.fit_circle(rows[rows[:, 2] == 1, :2], loss="l2"))
        for rows in profiles
        if rows[:, 2].mean() < 0.5
    ]

    def millimetres_off(circle, case):
        return max(np.hypot(*circle[0] - case[1].center), abs(circle[1] - case[1].radius))

    peer = (
        lambda case: geom2.Circle2.from_consensus(case[0], 3 * case[1].scale, 5, 25, seed=0),
        lambda found: (np.array(tuple(found.center)), found.r),
    )
    for name, fit in (
        ("find_shapes", lambda case: geometry.find_shapes(case[0], "circle")[0]),
        ("fit_circle", lambda case: geometry.fit_circle(case[0])),
    ):
        ours, peers = (fit, OUR_CIRCLE[1]), {"engeom consensus, radius 5 to 25": peer}
        race(
            f"Ball in a laser profile, `{name}`",
            inputs,
            ours,
            peers,
            error=millimetres_off,
        )


def bench_cylinder_engeom():
    def with_normals(surface):
        offsets, axis = surface.points - surface.truth[:3], surface.truth[3:6]
        radial = offsets - np.outer(offsets @ axis, axis)
        return surface.points, radial / np.linalg.norm(radial, axis=1)[:, None]

    ours = (lambda case: geometry.fit_cylinder(case[0]), lambda fit: fit.radius)
    peer = (
        lambda case: geom3.Cylinder3.from_consensus(*case, 3 * NOISE, seed=0),
        lambda found: found.r,
    )
    for count in 1000, 4000, 16_000:
        inputs = [with_normals(surface) for surface in burred(solids.cylinder, count, sets=20)]
        job, peers = (
            f"Cylinder, {count:,} points",
            {"engeom consensus, given the true normals": peer},
        )
        race(job, inputs, ours, peers, error=lambda radius, _: abs(radius - 50))


def bench_find_growth():
    def find(points):
        return geometry.find_shapes(points, "plane")

    for count in 100_000, 1_000_000, 10_000_000:
        points = solids.in_clutter(np.random.default_rng(0), "plane", 0.2, count).points
        scaling(f"`find_shapes`, a plane in {count:,} points", [points], find)
    scene = solids.in_clutter(np.random.default_rng(0), "cylinder", 0.2, 1_000_000).points
    job = "`find_shapes`, a cylinder in 1,000,000 points"
    scaling(job, [scene], lambda points: geometry.find_shapes(points, "cylinder"))


def bench_threads():
    for name, make, fit_all in (
        ("lines", edges.line, geometry.fit_lines),
        ("circles", edges.circle, geometry.fit_circles),
    ):
        stack = np.array([edge.points for edge in burred(make, 100, sets=10_000)])
        scaling(f"10,000 {name} of 100 points", [stack], fit_all)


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
        report(f"Line, {count:,} points", fresh_python(GROWTH, count))


def bench_import():
    code = "import numpy, timeit; print(timeit.timeit('import leastwise.geometry', number=1))"
    seconds = np.median([float(fresh_python(code)) for _ in range(7)])
    report("`import leastwise.geometry` after NumPy", f"{seconds * 1e3:.1f} ms")
