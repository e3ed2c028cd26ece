"""Turning Ctrl-C and SIGTERM into a request to save and stop."""

import contextlib
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator

stop_requested = threading.Event()
"""Signals belong to the whole process, so this does too."""


_SIGNALS = signal.SIGINT, signal.SIGTERM


def _request_stop(*_: object) -> None:
    stop_requested.set()


def catch_signals(handler: Callable[..., None] = _request_stop) -> None:
    for number in _SIGNALS:
        signal.signal(number, handler)


@contextlib.contextmanager
def signals_caught(handler: Callable[..., None] = _request_stop) -> Iterator[None]:
    previous = {number: signal.getsignal(number) for number in _SIGNALS}
    catch_signals(handler)
    try:
        yield
    finally:
        for number, before in previous.items():
            signal.signal(number, before)
        stop_requested.clear()


def stopped_at_once(resume_command: Callable[[], str]) -> contextlib.AbstractContextManager[None]:
    """For start-up, which may compile for a while and has nothing to save. The store is as safe as after a kill."""

    def leave(*_: object) -> None:
        command = resume_command()
        print("Stopped while starting." + f" To go on: {command}" * bool(command), file=sys.stderr, flush=True)
        os._exit(0 if command else 1)

    return signals_caught(leave)


@contextlib.contextmanager
def interrupts_deferred() -> Iterator[None]:
    """Keep a `KeyboardInterrupt` out of a short block, and raise it afterwards."""
    in_charge = threading.current_thread() is threading.main_thread()
    if not in_charge or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    interrupts: list[object] = []
    signal.signal(signal.SIGINT, lambda number, _: interrupts.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if interrupts:
        raise KeyboardInterrupt
