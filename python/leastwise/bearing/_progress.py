"""The progress bar as a function that the core calls, from any of its threads."""

from collections.abc import Callable
from threading import Lock

from leastwise._jobs import is_watched, with_progress


def ticker(total: int, unit: str) -> Callable[[], None] | None:
    """Return a function that counts one of `total` parts; None where no one would see it."""
    if total < 2 or not is_watched():
        return None
    parts, lock = iter(with_progress(range(total), total=total, unit=unit)), Lock()
    next(parts)

    def tick() -> None:
        with lock:
            next(parts, None)

    return tick
