from collections.abc import Callable, Sequence
from typing import Any, Self, TypeAlias, final

from numpy.typing import ArrayLike

__all__ = [
    "REVOLUTIONS_PER_REPORT",
    "Bearing",
    "Rotor",
    "log_decrement",
    "orbit_width",
    "thresholds",
]

_Fields: TypeAlias = dict[str, Any]
_Progress: TypeAlias = Callable[[], None] | None

REVOLUTIONS_PER_REPORT: float

@final
class Bearing:
    def __new__(
        cls,
        dimensions: tuple[float, float, float],
        oil: tuple[float, float],
        grooves: Sequence[tuple[float, float]] | None,
        form_errors: Sequence[Sequence[tuple[int, float, float]]],
        cavitation: str,
        regime: str,
        grid: tuple[int, int] | None,
    ) -> Self: ...
    def film(
        self, position: ArrayLike, speed: float, velocity: ArrayLike, journal_angle: float
    ) -> _Fields: ...
    def operating_points(
        self, loads: ArrayLike, speeds: ArrayLike, progress: _Progress
    ) -> _Fields: ...

@final
class Rotor:
    def __new__(
        cls, bearing: Bearing, mass_per_bearing: float, unbalance: float, load: float | None
    ) -> Self: ...
    @property
    def load(self) -> float: ...
    def method(self, method: str) -> str: ...
    def orbit(
        self, speed: float, revolutions: float, start: ArrayLike | None, progress: _Progress
    ) -> _Fields: ...
    def run_down_speed(self, progress: _Progress) -> float: ...

def thresholds(
    jobs: Sequence[tuple[Rotor, float | None]], method: str, progress: _Progress
) -> list[_Fields]: ...
def log_decrement(signal: ArrayLike, period: float) -> float: ...
def orbit_width(xy: ArrayLike, center: ArrayLike | None, rays: int, period: float) -> _Fields: ...
