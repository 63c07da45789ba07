"""Noisy edges with a burr, and the error of a fit to them. The benchmarks use them too."""

from dataclasses import dataclass

import numpy as np

NOISE = 0.1


@dataclass(frozen=True)
class Edge:
    points: np.ndarray
    truth: np.ndarray
    """The end points of a line, or the centre and size of a closed shape."""
    burr: np.ndarray


def offsets(rng, count, share, start, correlation=0.0):
    """Return noise plus an uneven burr 2 to 5 high, which starts at this share of the edge."""
    noise = rng.normal(0, NOISE, count)
    if correlation:
        for index in range(1, count):
            noise[index] = (
                correlation * noise[index - 1] + np.sqrt(1 - correlation**2) * noise[index]
            )
    burr = np.roll(np.arange(count) < round(share * count), round(start * count))
    return noise + burr * rng.uniform(2, 5, count), burr


def line(rng, count=100, share=0.0, at_end=False, correlation=0.0):
    angle, middle = rng.uniform(-np.pi, np.pi), rng.uniform(200, 800, 2)
    along, across = rotation(angle)
    heights, burr = offsets(rng, count, share, (1 - share) / (1 if at_end else 2), correlation)
    points = middle + np.outer(np.linspace(-100, 100, count), along) + np.outer(heights, across)
    return Edge(points, middle + np.outer([-100, 100], along), burr)


def ellipse(rng, count=100, share=0.0, semi_axes=(100, 60), arc=2 * np.pi, correlation=0.0):
    angle, center = rng.uniform(0, np.pi), rng.uniform(200, 800, 2)
    turns = rng.uniform(0, 2 * np.pi) + np.linspace(0, arc, count, endpoint=False)
    unit = np.column_stack([np.cos(turns), np.sin(turns)])
    normals = unit / semi_axes
    normals /= np.hypot(*normals.T)[:, None]
    heights, burr = offsets(rng, count, share, rng.uniform(), correlation)
    points = center + (unit * semi_axes + heights[:, None] * normals) @ rotation(angle)
    return Edge(points, np.array([*center, *semi_axes, angle]), burr)


def circle(rng, count=100, share=0.0, **options):
    edge = ellipse(rng, count, share, semi_axes=(100, 100), **options)
    return Edge(edge.points, edge.truth[:3], edge.burr)


def rotation(angle):
    """Return the matrix that turns rows by `angle`."""
    return np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])


def line_error(point, direction, edge):
    """Return how far the worse of the true end points lies from a line."""
    x, y = (edge.truth - point).T
    return np.abs(x * direction[1] - y * direction[0]).max() / np.hypot(*direction)


def closed_error(center, sizes, edge):
    """Return the worst of the errors in the centre and in the radius or semi-axes."""
    sizes = np.atleast_1d(sizes)
    wrong_size = np.abs(sizes - edge.truth[2 : 2 + len(sizes)]).max()
    return max(np.hypot(*(center - edge.truth[:2])), wrong_size)


def error(fit, edge):
    if hasattr(fit, "direction"):
        return line_error(fit.point, fit.direction, edge)
    return closed_error(fit.center, getattr(fit, "radius", None) or fit.semi_axes, edge)
