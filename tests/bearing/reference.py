"""The Reynolds equation as the textbooks discretise it: slow, and sharing no code with the core."""

import numpy as np
from scipy import sparse
from scipy.integrate import simpson
from scipy.optimize import brentq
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
    pressure = _solve(bearing, matrix, source, np.repeat(on_land, inner))
    pressure = np.pad(np.maximum(pressure, 0).reshape(around, inner), ((0, 0), (1, 1)))
    line_load = simpson(pressure, x=z) * radius * step
    return pressure, -np.array([line_load @ np.cos(theta), line_load @ np.sin(theta)])


def land_force(bearing, edges, position, speed, velocity=(0, 0)):
    """Return the force of one shaped land, by finite volumes about the middles of even cells.

    A dam must end on whole degrees, and on fortieths of the length.
    """
    around, along = round(np.degrees(np.ptp(edges))), 40
    radius, step, row_step = bearing.diameter / 2, np.ptp(edges) / around, bearing.length / along
    theta = edges[0] + step * (np.arange(around) + 0.5)
    outward = np.array([np.cos(theta), np.sin(theta)])
    machined = bearing.radial_clearance / (1 - bearing.preload)
    pivot = edges[0] + bearing.offset * np.ptp(edges)
    plain = machined * (1 - bearing.preload * np.cos(theta - pivot)) - position @ outward
    thickness = np.tile(plain[:, None], along)
    for dam in getattr(bearing, "dams", ()):
        is_inside = abs(np.arange(along) + 0.5 - along / 2) * row_step < dam.width / 2
        thickness += dam.depth * np.outer((theta < dam.angle) & (dam.angle < edges[1]), is_inside)
    reynolds = bearing.density * speed * radius * thickness / bearing.viscosity
    blend = np.clip(reynolds / 500 - 1, 0, 1) * (bearing.regime == "auto")

    def halves(coefficient, exponent, length):
        factor = 12 + blend**2 * (3 - 2 * blend) * coefficient * reynolds**exponent
        return (factor * bearing.viscosity * length / (2 * thickness**3)).ravel()

    def differences(count):
        return sparse.eye(count + 1, count) - sparse.eye(count + 1, count, -1)

    # Each face joins two half cells in series, and the outer faces one.
    forward = sparse.kron(differences(around), sparse.eye(along))
    sideways = sparse.kron(sparse.eye(around), differences(along))
    resistance, width = halves(0.0136, 0.9, radius * step), radius * step
    series = abs(forward) @ resistance
    matrix = row_step * forward.T @ sparse.diags(1 / series) @ forward
    across = abs(sideways) @ halves(0.0043, 0.96, row_step)
    matrix = (matrix + width * sideways.T @ sparse.diags(1 / across) @ sideways).tocsr()
    dragged = speed * radius / 2 * (abs(forward) @ (resistance * thickness.ravel())) / series
    source = row_step * (forward.T @ dragged + width * np.repeat(velocity @ outward, along))
    pressure = _solve(bearing, matrix, source, np.ones(len(source), bool)).clip(0)
    return -outward @ pressure.reshape(around, along).sum(axis=1) * width * row_step


def turbulence(reynolds):
    """Return Ng and Pan's kx and kz, from Reichardt's law of the wall in Couette's flow."""
    y = (np.arange(20_000) + 0.5) / 40_000

    def viscosity(wall_units):
        return 1 + 0.4 * (y * wall_units - 10.7 * np.tanh(y * wall_units / 10.7))

    units = brentq(lambda h: h**2 * np.mean(1 / viscosity(h)) - reynolds, 1, 1e5)
    # Along the shear, a perturbation of the stress also changes the eddy viscosity.
    feedback = 0.2 * y * units * np.tanh(y * units / 10.7) ** 2 / viscosity(units)
    streamwise = viscosity(units) / (1 - feedback)
    return [1 / np.mean((y - 0.5) ** 2 / mu) for mu in (streamwise, viscosity(units))]


def _solve(bearing, matrix, source, on_land):
    wet = on_land
    while True:
        pressure = np.zeros_like(source)
        pressure[wet] = spsolve(matrix[wet][:, wet], source[wet])
        wanted = on_land & np.where(wet, pressure > 0, matrix @ pressure < source)
        if bearing.cavitation == "gumbel" or (wanted == wet).all():
            return pressure
        wet = wanted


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
