"""The decrement and the orbit's width, on traces whose answer is known."""

import numpy as np
import pytest

from leastwise import FitError
from leastwise.bearing import log_decrement, orbit_width


def spiral(growth, loops=20, per_loop=50.3, noise=0.0, sense=1, seed=0):
    """An elliptical whirl about (700, -300) whose largest loop has semi-axes 1 and 0.6."""
    cycles = np.arange(round(loops * per_loop)) / per_loop
    size, phase = np.exp(growth * cycles - max(growth * loops, 0)), 2 * np.pi * cycles + seed
    clean = np.column_stack([size * np.cos(phase), sense * 0.6 * size * np.sin(phase)])
    return clean + np.random.default_rng(seed).normal((700, -300), noise, clean.shape)


@pytest.mark.parametrize("growth", [-1.5, -0.3, -1e-4, 0.0, 0.02, 0.5])
@pytest.mark.parametrize(("loops", "per_loop"), [(3, 40.0), (8, 7.3), (12, 500.0)])
def test_the_decrement_of_a_clean_trace_is_exact(growth, loops, per_loop):
    signal = spiral(growth, loops, per_loop)[:, 0]
    assert log_decrement(signal) == pytest.approx(-growth, abs=1e-6)


@pytest.mark.parametrize("growth", [-0.5, -0.1, 0.05])
@pytest.mark.parametrize("seed", range(5))
def test_noise_offset_and_a_tail_of_noise_bias_neither(growth, seed):
    trace = spiral(growth, loops=40, noise=0.02, seed=seed)
    assert log_decrement(trace[:, 0]) == pytest.approx(-growth, rel=0.06)
    assert orbit_width(trace).growth == pytest.approx(growth, rel=0.12)


def test_drift_runout_and_a_wandering_frequency_hardly_move_the_decrement():
    cycles = np.linspace(0, 25, 2000)
    whirl = np.exp(-0.08 * cycles) * np.cos(2 * np.pi * (cycles + 0.002 * cycles**2))
    signal = whirl + 0.03 * cycles + 0.05 * np.sin(2 * np.pi * cycles / 0.47)
    assert log_decrement(signal) == pytest.approx(0.08, rel=0.06)


@pytest.mark.parametrize("noise", [0.0, 0.01])
def test_a_ring_down_may_start_late(noise):
    signal = np.concatenate([np.full(333, 700.0), spiral(-0.2)[:, 0]])
    signal += np.random.default_rng(1).normal(0, noise, len(signal))
    assert log_decrement(signal) == pytest.approx(0.2, rel=0.03)


def test_a_period_picks_the_weaker_of_two_oscillations():
    signal = spiral(-0.05, per_loop=100.0)[:, 0] + 2 * np.sin(2 * np.pi * np.arange(2000) / 48)
    assert log_decrement(signal) == pytest.approx(0, abs=0.01)
    assert log_decrement(signal, period=95) == pytest.approx(0.05, rel=0.05)


@pytest.mark.parametrize("sense", [1, -1])
def test_the_band_of_a_spiral(sense):
    band = orbit_width(spiral(-0.05, loops=10.2, sense=sense), rays=4)
    # The ray along -x is crossed after 0.5, 1.5, ... 9.5 loops.
    assert band.width[2] == pytest.approx(np.exp(-0.025) - np.exp(-0.475), rel=1e-4)
    assert band.growth == pytest.approx(-0.05, rel=1e-4)
    np.testing.assert_allclose(band.center, [700, -300], atol=1e-6)


def test_a_limit_cycle_is_narrow_and_does_not_grow():
    band = orbit_width(spiral(0.0, per_loop=200.3, noise=0.01), rays=4)
    np.testing.assert_allclose(band.radius, [1, 0.6, 1, 0.6], atol=0.005)
    assert band.width.max() < 0.015
    assert abs(band.growth) < 5e-4


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_units_do_not_matter(scale):
    trace = spiral(-0.1, noise=0.01)
    assert log_decrement(scale * trace[:, 1]) == pytest.approx(log_decrement(trace[:, 1]))
    np.testing.assert_allclose(orbit_width(scale * trace).width / scale, orbit_width(trace).width)


@pytest.mark.parametrize(
    "trace",
    [
        np.ones((100, 2)),
        np.arange(200.0).reshape(100, 2),
        np.random.default_rng(0).normal(size=(2000, 2)),
        spiral(0.0, loops=1),
        np.ones((1, 2)),
    ],
    ids=["flat", "ramp", "noise", "one loop", "one sample"],
)
def test_a_trace_without_an_oscillation_is_refused(trace):
    with pytest.raises(FitError, match="no oscillation"):
        log_decrement(trace[:, 0])
    with pytest.raises(FitError):
        orbit_width(trace)


def probes(growth, size, ratio=0.47, drift=0.0, seed=0):
    """60 revolutions of 64 samples: a whirl of this largest size, under 1X, 2X and noise."""
    turns = np.arange(64 * 60) / 64
    angle = 2 * np.pi * turns * (1 + drift * turns / 120)
    whirl = np.exp((growth + 2j * np.pi) * ratio * turns)
    orbit = np.exp(1j * angle) + 0.2 * np.exp(2j * angle) + size * whirl / abs(whirl).max()
    noise = np.random.default_rng(seed).normal((7, -3), 0.002, (len(turns), 2))
    return np.column_stack([orbit.real, orbit.imag]) + noise


@pytest.mark.parametrize("growth", [-0.3, -0.05, 0.03, 0.15])
@pytest.mark.parametrize(
    ("ratio", "turn", "drift"), [(0.47, 64, 0), (0.3, 65, 0), (0.7, 64, 0.004)]
)
def test_the_running_speed_takes_the_synchronous_part_out(growth, ratio, turn, drift):
    trace = probes(growth, 0.3, ratio, drift)
    assert log_decrement(trace[:, 0], synchronous=turn) == pytest.approx(-growth, rel=0.03)
    band = orbit_width(trace, synchronous=turn)
    assert band.growth == pytest.approx(growth, rel=0.06)
    np.testing.assert_allclose(band.center, [7, -3], atol=0.01)


@pytest.mark.parametrize("size", [0.05, 0.4])
@pytest.mark.parametrize("growth", [0.03, 0.1])
def test_a_whirl_that_grows_under_a_stronger_1x_is_not_stable(growth, size):
    trace = probes(growth, size)
    assert log_decrement(trace[:, 1]) == pytest.approx(-growth, rel=0.06)
    assert orbit_width(trace).growth == pytest.approx(growth, rel=0.12)
