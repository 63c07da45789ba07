"""The one way of timing: from Python, interleaved with the peer, on rotating inputs.

Each function prints one row of a Markdown table.
"""

import gc
import os
import time
from pathlib import Path

import numpy as np

import leastwise

SECONDS_PER_RACE = float(os.environ.get("LEASTWISE_BENCH_SECONDS", "1"))
MIN_TURNS = 3
# A turn is a run of calls by one side: long enough to be warm, too short for the machine to drift.
SECONDS_PER_TURN = 0.01
COLUMNS = ("Job", "Median", "p99", "Peer", "Its median", "Ratio", "Error", "Its error")


class Unavailable(Exception):
    """A case cannot run here."""


def data_folder():
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("LEASTWISE_DATA", default))
    if not folder.is_dir():
        raise Unavailable("no real data: set LEASTWISE_DATA")
    return folder


def race(job, inputs, ours, peers, *, error=None):
    """Time ``ours(input)`` against the fastest of `peers`, a dict of such functions by name.

    A side may be a pair (function, read), where ``read(result)`` runs outside the timing.
    ``error(answer, input)`` is a number; the row gives its median over the inputs timed.
    """
    sides = [_Side(side, inputs) for side in (ours, *peers.values())]
    _take_turns(sides)
    mine = sides[0]
    name, peer = min(zip(peers, sides[1:], strict=True), key=lambda entry: entry[1].median)
    _print_row(
        job,
        _duration(mine.median),
        _duration(np.percentile(mine.seconds, 99)),
        name,
        _duration(peer.median),
        _ratio(peer.median / mine.median),
        *(side.error(error) for side in (mine, peer)),
    )


def scaling(job, inputs, ours):
    """Time ``ours(input)`` on two threads against itself on one."""

    def on_threads(count):
        def run(item):
            leastwise.set_num_threads(count)
            return ours(item)

        return run

    race(f"{job}, two threads", inputs, on_threads(2), {"one thread": on_threads(1)})
    leastwise.set_num_threads(1)


def report(job, measured):
    """Print a figure that has no peer, such as a memory peak."""
    _print_row(job, measured, "", "", "", "", "", "")


def print_heading(suite):
    print(f"\n## {suite}\n")
    _print_row(*COLUMNS)
    _print_row(*["---"] * len(COLUMNS))


class _Side:
    def __init__(self, side, inputs):
        self.function, self.read = side if isinstance(side, tuple) else (side, lambda x: x)
        self.inputs = inputs
        self.seconds = []
        self.results = {}
        self.function(inputs[-1])

    @property
    def median(self):
        return np.median(self.seconds)

    def take_turn(self):
        function, clock = self.function, time.perf_counter
        end = clock() + SECONDS_PER_TURN
        while True:
            index = len(self.seconds) % len(self.inputs)
            item = self.inputs[index]
            start = clock()
            result = function(item)
            stop = clock()
            self.seconds.append(stop - start)
            self.results.setdefault(index, result)
            del result
            if stop > end:
                return

    def error(self, error):
        if error is None:
            return ""
        errors = [error(self.read(result), self.inputs[i]) for i, result in self.results.items()]
        return f"{np.median(errors):.3g}"


def _take_turns(sides):
    gc.collect()
    end = time.perf_counter() + SECONDS_PER_RACE
    turns = 0
    while turns < MIN_TURNS or time.perf_counter() < end:
        for side in sides:
            side.take_turn()
        turns += 1


def _ratio(ratio):
    return f"{ratio:,.0f}" if ratio >= 100 else f"{ratio:.3g}"


def _duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if seconds >= 0.9995 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def _print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)
