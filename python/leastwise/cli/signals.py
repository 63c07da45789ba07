"""The ways in which a command is asked to stop: Ctrl-C, a service manager, a closed terminal."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

_STOPS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]


@contextmanager
def on_stop(react: Callable[[], object]) -> Iterator[None]:
    """Answer each of them with `react`, but for one that is ignored, as under ``nohup``."""
    with ExitStack() as stack:
        for number in _STOPS if threading.current_thread() is threading.main_thread() else ():
            if signal.getsignal(number) != signal.SIG_IGN:
                stack.callback(signal.signal, number, signal.signal(number, lambda *_: react()))
        yield


def interrupt() -> None:
    """Do as Ctrl-C does."""
    raise KeyboardInterrupt
