"""Holding back SIGTERM and Ctrl-C until the run is saved."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any

from stylejax.training.devices import from_all_hosts


@contextlib.contextmanager
def deferred_signals() -> Iterator[Callable[[], bool]]:
    """Yields a function that says whether any host was told to stop. All must call it together.

    On leaving, that signal takes its usual course. A second Ctrl-C does so at once.
    """
    received, usual = 0, {}

    def note(number: int, frame: Any) -> None:
        nonlocal received
        # Schedulers and their wrappers may well send SIGTERM twice.
        if received and number == signal.SIGINT:
            raise KeyboardInterrupt
        received = number

    def told_to_stop() -> bool:
        nonlocal received
        if agreed := max(from_all_hosts(received)):
            received = agreed
        return bool(agreed)

    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM):
            if signal.getsignal(number) is not signal.SIG_IGN:
                usual[number] = signal.signal(number, note)
    try:
        yield told_to_stop
        # No host may end while another is still writing.
        told_to_stop()
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler or signal.SIG_DFL)
    if received:
        signal.raise_signal(received)
        raise SystemExit(128 + received)
