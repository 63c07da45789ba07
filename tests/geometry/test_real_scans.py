"""Laser profiles, Kinect scenes and scanned spheres, against their outside answers."""

import numpy as np
import pytest

from leastwise import FitError
from leastwise.geometry import angle_between, find_shapes, fit_circle, fit_plane, fit_sphere
from leastwise.io.clouds import read_cloud


def test_the_ball_in_laser_profiles(data):
    def error(fit, truth):
        return max(np.hypot(*fit.center - truth.center), abs(fit.radius - truth.radius))

    found, fitted = [], []
    for profile in np.load(data / "clouds" / "laser_profiles" / "profiles.npz").values():
        points = profile[:, :2]
        truth = fit_circle(points[profile[:, 2] == 1], loss="l2")
        found += [error(fit, truth) for fit in find_shapes(points, "circle")] or [np.nan]
        try:
            fitted.append(error(fit_circle(points), truth))
        except FitError:
            fitted.append(np.nan)
    assert len(found) == 451
    assert np.mean(np.less(found, 0.25)) >= 0.99
    assert np.mean(np.greater(fitted, 0.25)) <= 0.02
    assert np.mean(np.isnan(fitted)) <= 0.1


@pytest.mark.parametrize("number", range(55, 60))
def test_the_table_in_kinect_scenes(data, number):
    scene = np.load(data / "clouds" / "table_scenes" / f"test{number}.npz")
    # Some labelled points lie centimetres off the table, so the reference is a robust fit too.
    table = fit_plane(scene["P"][(scene["label"] >= 1) & (scene["label"] <= 9)])
    (found,) = find_shapes(scene["P"], "plane")
    for fit in found, fit_plane(scene["P"]):
        assert np.degrees(angle_between(fit, table)) < 0.05


@pytest.mark.parametrize("number", range(101, 112))
def test_nists_scanned_spheres(data, number):
    points = np.loadtxt(data / "clouds" / "nist_tls_spheres" / f"SPH{number}.xyz")[:, :3]
    (found,) = find_shapes(points, "sphere")
    assert [found.radius, fit_sphere(points).radius] == pytest.approx([0.05, 0.05], abs=0.35e-3)


def test_the_mug_on_its_table(data):
    points = read_cloud(data / "clouds" / "pcl_scans" / "mug.pcd")
    (mug,) = find_shapes(points, "cylinder", nan_policy="omit")
    (table,) = find_shapes(points, "plane", nan_policy="omit")
    assert mug.radius == pytest.approx(0.039, abs=0.001)
    assert np.degrees(angle_between(mug, table)) > 88


def test_the_walls_and_floor_of_an_office(data):
    points = read_cloud(data / "clouds" / "pcl_scans" / "office.pcd")
    fits = find_shapes(points, "plane", count=4, nan_policy="omit")
    back, side, _, floor = fits
    assert back.normal[2] > 0.99
    assert floor.normal[1] > 0.99
    assert min(np.degrees(angle_between(floor, wall)) for wall in (back, side)) > 80
    assert max(fit.scale for fit in fits[1:]) < 0.02
