"""The usual ways to solve a round, ungrooved, laminar bearing, on the whole five-point grid."""

import numba
import numpy as np
from scipy import sparse

GRAVITY = 9.80665


def reynolds_system(position, aspect, around, along):
    """Return the sparse matrix and right side for the scaled pressure at the inner nodes."""
    step, row_step, inner = 2 * np.pi / around, 2 * aspect / (along - 1), along - 2
    theta = step * np.arange(around)
    at_nodes, at_faces = (
        1 - position[0] * np.cos(angle) - position[1] * np.sin(angle)
        for angle in (theta, theta + step / 2)
    )
    difference = sparse.eye(around, k=1) + sparse.eye(around, k=1 - around) - sparse.eye(around)
    ring = difference.T @ sparse.diags(at_faces**3 / step**2) @ difference
    section = sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (inner, inner)) / row_step**2
    matrix = sparse.kron(ring, sparse.eye(inner)) + sparse.kron(sparse.diags(at_nodes**3), section)
    return matrix.tocsc(), np.repeat((np.roll(at_faces, 1) - at_faces) / step, inner)


def orbit(rotor, speed, start, revolutions, relaxation):
    """Return the positions from RK4, at 32 steps a revolution, on a warm-started SOR solver."""
    bearing, clearance = rotor.bearing, rotor.bearing.radial_clearance
    unit_force = 6 * bearing.viscosity * speed * (bearing.diameter / 2) ** 4 / clearance**2
    return clearance * _runge_kutta(
        np.array([*np.divide(start, clearance), 0.0, 0.0]),
        32 * revolutions,
        GRAVITY / (clearance * speed**2),
        rotor.static_load / unit_force,
        np.zeros(bearing.grid),
        bearing.length / bearing.diameter,
        0.0 if bearing.cavitation == "swift_stieber" else -np.inf,
        relaxation,
    )


@numba.njit
def _runge_kutta(state, steps, parameter, load, pressure, aspect, floor, relaxation):
    angles = np.pi / len(pressure) * np.arange(2 * len(pressure))
    cos, sin = np.cos(angles), np.sin(angles)

    def slope(state):
        x, y = _force(state, pressure, cos, sin, aspect, floor, relaxation)
        return np.array([state[2], state[3], parameter * x / load, parameter * (y / load - 1)])

    positions, step = np.empty((steps + 1, 2)), 2 * np.pi / 32
    positions[0] = state[:2]
    for index in range(steps):
        first = slope(state)
        second = slope(state + step / 2 * first)
        third = slope(state + step / 2 * second)
        state = state + step / 6 * (first + 2 * second + 2 * third + slope(state + step * third))
        positions[index + 1] = state[:2]
    return positions


@numba.njit(fastmath={"contract", "reassoc", "arcp"})
def _force(state, pressure, cos, sin, aspect, floor, relaxation):
    around, along = pressure.shape
    step, row_step = 2 * np.pi / around, 2 * aspect / (along - 1)
    cubes = (1 - state[0] * cos - state[1] * sin) ** 3
    source = (2 * state[2] + state[1]) * cos + (2 * state[3] - state[0]) * sin
    change, largest = 1.0, 0.0
    while change > 1e-8 * largest:
        change, largest = 0.0, 0.0
        for node in range(around):
            back, forth = cubes[2 * node - 1] / step**2, cubes[2 * node + 1] / step**2
            side = cubes[2 * node] / row_step**2
            gain = relaxation / (back + forth + 2 * side)
            own, before, after = pressure[node], pressure[node - 1], pressure[(node + 1) % around]
            # Odd rows and then even ones, so that no update waits for the one before.
            for first in (1, 2):
                for row in range(first, along - 1, 2):
                    inflow = back * before[row] + forth * after[row] + source[2 * node]
                    inflow += side * (own[row - 1] + own[row + 1])
                    new = max(floor, (1 - relaxation) * own[row] + gain * inflow)
                    change, largest = max(change, abs(new - own[row])), max(largest, abs(new))
                    own[row] = new
    x = y = 0.0
    for node in range(around):
        line = 0.0
        for row in range(1, along - 1):
            line += max(pressure[node, row], 0.0) * (4 if row % 2 else 2)
        x, y = x - line * cos[2 * node], y - line * sin[2 * node]
    return x * step * row_step / 3, y * step * row_step / 3
