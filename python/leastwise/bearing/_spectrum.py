"""Which oscillation of a trace is its whirl: spectral peaks, and a least-squares notch filter."""

import numpy as np
from numpy.typing import NDArray

from leastwise._core import FitError
from leastwise._core import bearing as core
from leastwise._scalars import number
from leastwise._types import FloatArray

_HARMONICS = 4
# The notch is fitted to this many cycles at a time, so that it follows a drifting speed. A whirl at
# 0.7 of that speed is then five bins away, where Hann's window passes under 1%.
_CYCLES_IN_A_WINDOW = 16
# A peak nearer than this to a harmonic, as a share of the fundamental, is what the notch left.
_NOTCH_WIDTH = 0.15
# A weaker oscillation counts as growing once it has grown by this factor. It was set by hand.
_CLEAR_GROWTH = 1.3


def isolate_whirl(
    name: str, columns: FloatArray, period: float | None, synchronous: float | None
) -> tuple[FloatArray, float]:
    """Return the trace without what would hide its whirl, and the whirl's rough period."""
    columns = np.asfortranarray(columns)  # NumPy reduces narrow rows slowly.
    if not (is_finite := np.isfinite(columns).all(axis=1)).all():
        raise ValueError(f"{name} must be finite, but row {np.argmin(is_finite)} is not")
    if period is not None:
        period = number("period", period, positive=True)
    # The core refuses a trace that is flat, or too large to square.
    with np.errstate(all="ignore"):
        if synchronous is not None:
            turn = number("synchronous", synchronous, positive=True)
            if not 2 < turn <= len(columns) / 4:
                raise ValueError(
                    f"synchronous must be over 2 samples, and at most a quarter of the trace; "
                    f"it is {turn:g} samples of {len(columns)}"
                )
            frequency, power = _spectrum(columns)
            turn = _peak(frequency, power, abs(frequency * turn - 1) < 0.03) or turn
            columns = _without_harmonics(columns, turn)
            frequency, power = _spectrum(columns)
            period = period or _peak(frequency, power, _is_between_harmonics(frequency * turn))
        if period is not None and synchronous is None:
            return columns, period
        if period is None:
            frequency, power = _spectrum(columns)
            period = _peak(frequency, power, frequency > 0) or np.nan
        return (synchronous is None and _growing_beneath(columns, period)) or (columns, period)


def _growing_beneath(columns: FloatArray, period: float) -> tuple[FloatArray, float] | None:
    """Find an oscillation that grows beneath the one of this `period`."""
    if not 2 < period < len(columns) / 8:
        return None
    rest = _without_harmonics(columns, period)
    sizes = [part.std(axis=0).max() for part in np.array_split(rest, 6)]
    if not sizes[-1] > max(1.1 * min(sizes), 1e-6 * np.ptp(columns, axis=0).max()):
        return None
    frequency, power = _spectrum(rest[len(rest) // 2 :])
    if (weaker := _peak(frequency, power, _is_between_harmonics(frequency * period))) is None:
        return None
    try:
        found = core.log_decrement(rest[:, np.argmax(rest.std(axis=0))], weaker)
    except FitError:
        return None
    growth = -found["value"] * (found["stop"] - found["start"]) / found["period"]
    is_new = _is_between_harmonics(np.array(period / found["period"]))
    lasts = found["stop"] > len(rest) - _CYCLES_IN_A_WINDOW / 2 * period
    return (rest, found["period"]) if is_new and lasts and growth > np.log(_CLEAR_GROWTH) else None


def _is_between_harmonics(orders: FloatArray) -> NDArray[np.bool_]:
    is_between: NDArray[np.bool_] = abs(orders - orders.round().clip(1)) > _NOTCH_WIDTH
    return is_between


def _spectrum(columns: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return cycles per sample and their power, from one and a half cycles in the whole trace."""
    count = len(columns)
    size = 2 << (count - 1).bit_length()
    ramp, unit = np.linspace(-1, 1, count), np.ptp(columns, axis=0).max()
    power = np.zeros(size // 2 + 1)
    for column in columns.T:
        level = (column - column[0]) / unit
        level -= level.mean() + ramp * (ramp @ level) / (ramp @ ramp)
        # Single precision places a peak, and NumPy keeps to it only if the transform is scaled.
        spectrum = np.fft.rfft(level.astype(np.float32), size, norm="forward")
        power += spectrum.real**2 + spectrum.imag**2
    slowest = min(int(np.ceil(1.5 * size / count)), size // 2)
    return np.arange(slowest, len(power)) / size, power[slowest:]


def _peak(frequency: FloatArray, power: FloatArray, is_allowed: NDArray[np.bool_]) -> float | None:
    """Return the period of the strongest allowed frequency, refined by a parabola."""
    if not is_allowed.any():
        return None
    top = int(np.argmax(np.where(is_allowed, power, -1)))
    before, own, after = np.sqrt(power.take([top - 1, top, top + 1], mode="clip"))
    shift = 0.5 * (before - after) / (before - 2 * own + after) if own > max(before, after) else 0
    return float(1 / np.interp(top + shift, [0, len(frequency) - 1], frequency[[0, -1]]))


def _without_harmonics(columns: FloatArray, period: float) -> FloatArray:
    """Subtract harmonics of slowly varying size and phase, fitted in overlapping windows."""
    count = len(columns)
    length = min(count, round(_CYCLES_IN_A_WINDOW * period))
    place = np.linspace(-1, 1, length + 2)[1:-1]
    taper = np.cos(np.pi / 2 * place)
    orders = np.arange(1, min(_HARMONICS, np.ceil(period / 2) - 1) + 1)
    phases = np.outer(np.arange(length), 2 * np.pi * orders / period)
    envelopes = np.polynomial.legendre.legvander(place, min(2, int(length / period / 6))).T
    waves = np.hstack(
        [wave(phases) * size[:, None] for size in envelopes for wave in (np.cos, np.sin)]
    )
    # The level and its drift are fitted too, but stay in the trace.
    weighted = np.column_stack([waves, np.ones(length), place]) * taper[:, None]
    inverse = np.linalg.pinv(weighted.T @ weighted, hermitian=True)[:-2]
    filters = inverse @ (weighted * taper[:, None]).T

    windows = int(np.ceil(2 * (count - length) / length)) + 1
    starts = np.linspace(0, count - length, windows).round().astype(int)
    places, blend = starts[:, None] + np.arange(length), taper**2
    weight, rest = np.bincount(places.ravel(), np.tile(blend, windows)), columns.copy(order="F")
    for column in rest.T:
        fitted = ((column - column[0])[places] @ filters.T) @ (waves.T * blend)
        column -= np.bincount(places.ravel(), fitted.ravel()) / weight
    return rest
