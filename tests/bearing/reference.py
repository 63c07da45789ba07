"""The Reynolds equation as the textbooks discretise it: slow, and sharing no code with the core."""

import numpy as np
from scipy import sparse
from scipy.integrate import simpson
from scipy.sparse.linalg import spsolve


def film(bearing, position, speed, velocity=(0, 0), journal_angle=0.0):
    """Return the pressure on an even grid from +x, and the force. Grooves must end on nodes."""
    around, along = bearing.grid
    theta, step = np.linspace(0, 2 * np.pi, around, endpoint=False, retstep=True)
    z, row_step = np.linspace(0, bearing.length, along, retstep=True)
    radius, inner = bearing.diameter / 2, along - 2

    def thickness(angle, time=0.0):
        x, y = np.add(position, np.multiply(velocity, time))
        bore = _form(bearing.bore_error, angle)
        journal = _form(bearing.journal_error, angle - journal_angle - speed * time)
        return bearing.radial_clearance - x * np.cos(angle) - y * np.sin(angle) + bore - journal

    def conductance(angle, coefficient, exponent):
        reynolds = bearing.density * speed * radius * thickness(angle) / bearing.viscosity
        blend = np.clip(reynolds / 500 - 1, 0, 1) * (bearing.regime == "auto")
        factor = 12 + blend**2 * (3 - 2 * blend) * coefficient * reynolds**exponent
        return sparse.diags(thickness(angle) ** 3 / (factor * bearing.viscosity))

    forward = sparse.eye(around, k=1) + sparse.eye(around, k=1 - around) - sparse.eye(around)
    ring = forward.T @ conductance(theta + step / 2, 0.0136, 0.9) @ forward / (radius * step) ** 2
    section = sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (inner, inner)) / row_step**2
    matrix = sparse.kron(ring, sparse.eye(inner))
    matrix = (matrix + sparse.kron(conductance(theta, 0.0043, 0.96), section)).tocsr()
    tiny = 1e-5
    wedge = (thickness(theta + tiny) - thickness(theta - tiny)) / (2 * tiny)
    squeeze = (thickness(theta, tiny / speed) - thickness(theta, -tiny / speed)) / (2 * tiny)
    source = np.repeat(-speed * (wedge / 2 + squeeze), inner)

    on_land = np.ones(around, bool)
    for groove in bearing.grooves:
        on_land &= np.abs(np.angle(np.exp(1j * (theta - groove.angle)))) > groove.arc / 2 + 1e-9
    wet = on_land = np.repeat(on_land, inner)
    while True:
        pressure = np.zeros_like(source)
        pressure[wet] = spsolve(matrix[wet][:, wet], source[wet])
        wanted = on_land & np.where(wet, pressure > 0, matrix @ pressure < source)
        if bearing.cavitation == "gumbel" or (wanted == wet).all():
            break
        wet = wanted
    pressure = np.pad(np.maximum(pressure, 0).reshape(around, inner), ((0, 0), (1, 1)))
    line_load = simpson(pressure, x=z) * radius * step
    return pressure, -np.array([line_load @ np.cos(theta), line_load @ np.sin(theta)])


def short_bearing(ratio):
    """Return Ocvirk's half-film attitude and coefficients, as K c / W and C c omega / W."""
    square, root = ratio**2, np.sqrt(1 - ratio**2)
    scale = (np.pi**2 * (1 - square) + 16 * square) ** -1.5
    pi2 = np.pi**2
    mixed = pi2 * (1 - square) * (1 + 2 * square) + 32 * square * (1 + square)
    stiffness = [
        [4 * (pi2 * (2 - square) + 16 * square), np.pi * (pi2 * root**4 - 16 * square**2)],
        [-np.pi * mixed, 4 * mixed / (1 - square)],
    ] / np.array([[1, ratio * root], [ratio * root, 1]])
    coupling = pi2 * (1 + 2 * square) - 16 * square
    damping = [
        [2 * np.pi * root * coupling / ratio, -8 * coupling],
        [-8 * coupling, 2 * np.pi * (pi2 * root**4 + 48 * square) / (ratio * root)],
    ]
    return np.arctan2(np.pi * root, 4 * ratio), scale * stiffness, scale * np.array(damping)


def _form(errors, angle):
    return sum(lobes.amplitude * np.cos(lobes.order * angle + lobes.phase) for lobes in errors)
