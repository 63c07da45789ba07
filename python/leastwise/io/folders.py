"""Folders into which a camera writes images, and when each file is whole.

On Linux, inotify tells when a file is closed or moved in. It says nothing of what other machines
write to a share, and other systems have no such event. So the folders are also swept, a little at
a time, for files whose size and date have come to rest.
"""

import os
import re
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from typing import Generic, NamedTuple, TypeVar

from leastwise.io.images import SUFFIXES

Result = TypeVar("Result")

# All in seconds, and chosen rather than tuned. Sweeping takes a tenth of an idle core at most.
_TICK, _SWEEP_PER_TICK = 0.02, 0.002
# A file of which no closing is reported must stay the same for this long.
_REST = 0.5
# A file that is open or unreadable is given up on once it has stayed the same for this long.
_PATIENCE = 10.0
# Files that are read between two looks at the folders.
_BATCH = 16


def counting_order(path: str) -> str:
    """Put part9 before part10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path)


class _Version(NamedTuple):
    path: str
    size: int
    modified_ns: int


@dataclass
class _Arrival:
    version: _Version
    since: float
    """When this version was first seen."""
    wait: float = _REST
    is_open: bool = False


class Watcher(Generic[Result]):
    """Reads each image of some folders once, when it is whole. One that is rewritten is new.

    Parameters
    ----------
    read : callable
        Yields a result for each of some paths.
    is_whole : callable
        Tells from a result whether the file could be read. If not, more of it may be on its way.
    is_done : callable
        Tells from its path and date, in ns, whether to pass over a file that is there at the start.
    """

    def __init__(
        self,
        folders: Sequence[str],
        read: Callable[[list[str]], Iterator[Result]],
        is_whole: Callable[[Result], bool],
        is_done: Callable[[str, int], bool],
    ) -> None:
        self._folders, self._read, self._is_whole, self._is_done = folders, read, is_whole, is_done
        self._arrivals: dict[str, _Arrival] = {}
        # Hashes of the versions that were read: all, and those that this sweep has found in place.
        self._done: set[int] = set()
        self._still_there: set[int] = set()
        self._is_stopped = False

    def stop(self) -> None:
        """End the iteration once the files in hand are read. A signal handler may call it."""
        self._is_stopped = True

    def __iter__(self) -> Iterator[Result]:
        with closing(_Events(self._folders)) as events:
            for path in sorted(self._listing(), key=counting_order):
                if (version := _version(path)) and self._is_done(path, version.modified_ns):
                    self._finish(version)
                self._notice(path)
            sweep, due = self._sweep(), list[_Arrival]()
            while not self._is_stopped:
                deadline = time.monotonic() + _SWEEP_PER_TICK
                while next(sweep) and time.monotonic() < deadline:
                    pass
                for path, is_closed in events.read(0 if due else _TICK):
                    self._notice(path, is_closed)
                now = time.monotonic()
                rested = (one for one in self._arrivals.values() if now >= one.since + one.wait)
                due = list(islice(rested, _BATCH))
                yield from self._take([one for one in due if self._is_unchanged(one)])

    def _listing(self) -> Iterator[str]:
        for folder in self._folders:
            with os.scandir(folder) as entries:
                yield from (e.path for e in entries if _is_image(e.name) and not e.is_dir())

    def _sweep(self) -> Iterator[bool]:
        """Look at one file a step, for ever. Yield whether the round goes on."""
        while True:
            for path in self._listing():
                self._notice(path)
                yield True
            self._done, self._still_there = self._still_there, set()
            yield False

    def _notice(self, path: str, is_closed: bool | None = None) -> None:
        if (version := _version(path)) is None:
            return
        if hash(version) in self._done:
            self._still_there.add(hash(version))
            return
        arrival = self._arrivals.setdefault(path, _Arrival(version, time.monotonic()))
        if version != arrival.version:
            arrival.version, arrival.since = version, time.monotonic()
            arrival.wait = _PATIENCE if arrival.is_open else _REST
        if is_closed is not None:
            arrival.wait, arrival.is_open = 0 if is_closed else _PATIENCE, not is_closed

    def _is_unchanged(self, arrival: _Arrival) -> bool:
        before = arrival.version
        if (version := _version(before.path)) is None:
            del self._arrivals[before.path]
            warnings.warn(f"{before.path} was taken away before it could be read", stacklevel=1)
        elif version != before:
            self._notice(before.path)
        return version == before

    def _take(self, arrivals: list[_Arrival]) -> Iterator[Result]:
        results = self._read([one.version.path for one in arrivals]) if arrivals else ()
        for arrival, result in zip(arrivals, results, strict=True):
            if _version(arrival.version.path) not in (arrival.version, None):
                self._notice(arrival.version.path)
            elif self._is_whole(result) or time.monotonic() >= arrival.since + _PATIENCE:
                del self._arrivals[arrival.version.path]
                self._finish(arrival.version)
                yield result
            else:
                arrival.wait = min(time.monotonic() - arrival.since + _REST, _PATIENCE)

    def _finish(self, version: _Version) -> None:
        self._done.add(hash(version))
        self._still_there.add(hash(version))


class _Events:
    """What the system reports of the folders' images: each path, and whether it is closed."""

    def __init__(self, folders: Sequence[str]) -> None:
        self._inotify = None
        if sys.platform == "linux":
            from inotify_simple import INotify, flags

            self._inotify, self._closings = INotify(), flags.CLOSE_WRITE | flags.MOVED_TO
            mask = self._closings | flags.MODIFY
            self._folders = {self._inotify.add_watch(folder, mask): folder for folder in folders}

    def read(self, timeout: float) -> Iterator[tuple[str, bool]]:
        if self._inotify is None:
            time.sleep(timeout)
            return
        for event in self._inotify.read(round(1000 * timeout)):
            if _is_image(event.name):
                path = os.path.join(self._folders[event.wd], event.name)  # noqa: PTH118
                yield path, bool(event.mask & self._closings)

    def close(self) -> None:
        if self._inotify is not None:
            self._inotify.close()


def _is_image(name: str) -> bool:
    return name.lower().endswith(SUFFIXES) and not name.startswith(".")


def _version(path: str) -> _Version | None:
    try:
        status = os.stat(path)  # noqa: PTH116  A Path would intern every name.
    except FileNotFoundError:
        return None
    return _Version(path, status.st_size, status.st_mtime_ns)
