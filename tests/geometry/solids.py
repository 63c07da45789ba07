"""Noisy rectangles, cylinders and cones with a burr, and scenes. The benchmarks use them too."""

import numpy as np
from scipy.spatial.transform import Rotation

from tests.geometry import edges
from tests.geometry.edges import Edge


def rectangle(rng, count=200, share=0.0, size=(120, 50), radius=10):
    """Return an edge whose truth is the centre, size, angle and corner radius.

    The burr covers `share` of one long side.
    """
    core = np.array(size) / 2 - radius
    corners = core * [[1, 1], [-1, 1], [-1, -1], [1, -1]]
    turns = np.pi / 2 * (np.arange(4)[:, None] + np.linspace(0, 1, 200))
    normals = np.stack([np.cos(turns), np.sin(turns)], axis=-1)
    outline = (corners[:, None] + radius * normals).reshape(-1, 2)
    table = np.column_stack([outline, normals.reshape(-1, 2)])[np.r_[:800, 0]]
    lengths = np.r_[0, np.hypot(*np.diff(table[:, :2], axis=0).T).cumsum()]
    along = (np.arange(count) + rng.uniform()) / count * lengths[-1]
    x, y, *normal = (np.interp(along, lengths, column) for column in table.T)
    burr = (y > 0) & (np.abs(x - rng.uniform(-1, 1) * (1 - share) * core[0]) < share * core[0])
    heights = rng.normal(0, edges.NOISE, count) + burr * rng.uniform(2, 5, count)
    angle, center = rng.uniform(0, np.pi), rng.uniform(200, 800, 2)
    points = center + (np.array([x, y]) + heights * np.array(normal)).T @ edges.rotation(angle)
    return Edge(points, np.array([*center, *size, angle, radius]), burr)


def cone(rng, count=1000, share=0.0, half_angle=0.3, length=100, arc=2 * np.pi, burr_along=False):
    """Return a surface whose truth is a point, the direction, the radius there and the half angle.

    The burr covers one end, or a sector along the whole length.
    """
    turn, height = rng.uniform(0, 1, (2, count))
    burr = (turn if burr_along else height) < share
    offsets = rng.normal(0, edges.NOISE, count) + burr * rng.uniform(2, 5, count)
    height = (height - 0.5) * length
    radius = 50 + height * np.tan(half_angle) + offsets * np.cos(half_angle)
    height -= offsets * np.sin(half_angle)
    local = np.column_stack([radius * np.cos(arc * turn), radius * np.sin(arc * turn), height])
    frame, point = random_frame(rng), rng.uniform(200, 800, 3)
    return Edge(point + local @ frame, np.array([*point, *frame[2], 50, half_angle]), burr)


def cylinder(rng, count=1000, share=0.0, **options):
    return cone(rng, count, share, half_angle=0, **options)


def random_frame(rng):
    return Rotation.from_quat(rng.normal(size=4)).as_matrix()


def surface_error(fit, surface):
    """Return how far the fit strays from the true surface, over its sound points."""
    point, direction, (radius, half_angle) = np.split(surface.truth, [3, 6])
    offsets = surface.points - point
    height = offsets @ direction
    across = np.linalg.norm(np.cross(offsets, direction), axis=1)
    true = (across - radius) * np.cos(half_angle) - height * np.sin(half_angle)
    return np.abs(fit.distance(surface.points) - true)[~surface.burr].max()


def in_clutter(rng, shape, share=0.05, count=5000, noise=0.002, radius=0.15):
    """Return a plane, half sphere or half cylinder among uniform points in a unit cube."""
    own = round(share * count)
    u, v = rng.uniform(-1, 1, (2, own))
    offsets = rng.normal(0, noise, own)
    if shape == "plane":
        local = np.column_stack([0.4 * u, 0.4 * v, offsets])
    else:
        height = np.abs(v) if shape == "sphere" else 0 * v
        ring, turn = np.sqrt(1 - height**2), u * (np.pi if shape == "sphere" else np.pi / 2)
        local = np.column_stack([ring * np.cos(turn), ring * np.sin(turn), height])
        local *= (radius + offsets)[:, None]
        local[:, 2] += 0.3 * v * (shape == "cylinder")
    points = np.vstack([0.5 + local @ random_frame(rng), rng.uniform(0, 1, (count - own, 3))])
    order = rng.permutation(count)
    return Edge(points[order], np.array([noise]), order >= own)


def is_found(fit, scene):
    """Tell whether the scene's shape lies on the fit, to within its noise."""
    return np.sqrt(np.mean(fit.distance(scene.points[~scene.burr]) ** 2)) < 1.3 * scene.truth[0]
