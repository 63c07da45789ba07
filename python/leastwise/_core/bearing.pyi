from collections.abc import Callable, Sequence
from typing import Any, Literal, Self, TypeAlias, final

from numpy.typing import ArrayLike

from leastwise._types import FloatArray

__all__ = [
    "REVOLUTIONS_PER_REPORT",
    "Bearing",
    "Oil",
    "Rotor",
    "log_decrement",
    "orbit_width",
    "thresholds",
]

_Fields: TypeAlias = dict[str, Any]
_Progress: TypeAlias = Callable[[], None] | None

REVOLUTIONS_PER_REPORT: float

@final
class Oil:
    def __new__(
        cls,
        grade: float,
        supply_celsius: float,
        specific_heat: float,
        carry_over: float,
        viscosity_decay: float | None,
    ) -> Self: ...
    def viscosity(self, density: float) -> float: ...

@final
class Bearing:
    def __new__(cls, given: _Fields) -> Self: ...
    def clearance_outline(self) -> FloatArray: ...
    def film(
        self, position: ArrayLike, speed: float, velocity: ArrayLike, journal_angle: float
    ) -> _Fields: ...
    def operating_points(
        self,
        loads: ArrayLike,
        speeds: ArrayLike,
        load_angle: float,
        whirl_ratio: float,
        progress: _Progress,
    ) -> _Fields: ...

@final
class Rotor:
    def __new__(
        cls,
        bearing: Bearing,
        mass_per_bearing: float,
        unbalance: float,
        load: float | None,
        load_angle: float,
        critical_speed: float | None,
    ) -> Self: ...
    @property
    def load(self) -> float: ...
    def method(self, method: str) -> str: ...
    def orbit(
        self, speed: float, revolutions: float, start: ArrayLike | None, progress: _Progress
    ) -> _Fields: ...
    def outcome(
        self, speed: float, end: tuple[float, list[float]]
    ) -> Literal["decays", "whirls", "contact"]: ...
    def modes(self, speed: float) -> _Fields: ...
    def least_threshold(self) -> tuple[_Fields, float]: ...
    def run_down_speed(self, progress: _Progress) -> float: ...

def thresholds(
    jobs: Sequence[tuple[Rotor, float | None]], method: str, progress: _Progress
) -> list[_Fields | str]: ...
def log_decrement(signal: ArrayLike, period: float) -> _Fields: ...
def orbit_width(xy: ArrayLike, center: ArrayLike | None, rays: int, period: float) -> _Fields: ...
