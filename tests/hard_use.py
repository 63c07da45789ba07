"""Checks that every wing owes its users: awkward arrays, threads, forks and Ctrl-C."""

import multiprocessing
import os
import signal
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import leastwise


def awkward_copies(array):
    """Return the same values in every memory layout that users bring, by name."""
    packed = np.zeros(array.shape, dtype=[("flag", "u1"), ("value", array.dtype)])
    packed["value"] = array
    unaligned = np.zeros(array.nbytes + 1, "u1")[1:].view(array.dtype).reshape(array.shape)
    unaligned[...] = array
    read_only = array.copy()
    read_only.flags.writeable = False
    return {
        "fortran": np.asfortranarray(array),
        "strided": np.repeat(array, 2, axis=-1)[..., ::2],
        "reversed": array[::-1].copy()[::-1],
        "read_only": read_only,
        "big_endian": array.astype(array.dtype.newbyteorder(">")),
        "unaligned": unaligned,
        "packed_field": packed["value"],
    }


def assert_same_on_any_threads(compute):
    """`compute()` gives the same bits on 1, 2 and 3 threads, and from several callers at once."""
    leastwise.set_num_threads(1)
    expected = compute()
    for threads in (2, 3):
        leastwise.set_num_threads(threads)
        np.testing.assert_equal(compute(), expected)
    with ThreadPoolExecutor(3) as callers:
        for result in callers.map(lambda _: compute(), range(3)):
            np.testing.assert_equal(result, expected)


def assert_survives_fork(compute):
    """A child forked after and during a parallel `compute()` gets the same answer."""
    if "fork" not in multiprocessing.get_all_start_methods():
        pytest.skip("this platform does not fork")
    leastwise.set_num_threads(2)
    expected = compute()
    forked = threading.Event()

    def keep_busy():
        while not forked.is_set():
            compute()

    busy = threading.Thread(target=keep_busy)
    busy.start()
    child = multiprocessing.get_context("fork").Process(
        target=lambda: np.testing.assert_equal(compute(), expected)
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        child.start()
    forked.set()
    busy.join()
    child.join(120)
    child.kill()
    assert child.exitcode == 0


def assert_interruptible(compute):
    """Ctrl-C stops `compute()`, which must otherwise run for far longer than a test may."""
    ctrl_c = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))
    # A process started in the background inherits an ignored SIGINT.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    ctrl_c.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            compute()
    finally:
        ctrl_c.cancel()
        signal.signal(signal.SIGINT, previous)
