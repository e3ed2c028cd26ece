"""Signals, which ask a run to save and stop. They take effect between slices of work, never in the middle of one."""

import _signal
import _thread
import contextlib
import os
import signal
import sys
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

Result = TypeVar("Result")

_NAMES = "SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGXCPU", "SIGALRM", "SIGBREAK"
SIGNALS = tuple(getattr(signal, name) for name in _NAMES if hasattr(signal, name))
"""Ctrl-C, and those that shells and clusters send before they kill."""
_URGENT = signal.SIGINT, signal.SIGTERM
_GRACE = 3.0
"""Seconds that a plugin may take before a repeated signal abandons it."""


class _Closable(Protocol):
    def close(self) -> None: ...


@dataclass(eq=False)
class _Call:
    """A call that the main thread is making, and that might never return."""

    started: float
    abandoned: bool = False


# Signals belong to the whole process, so all of this does too.
requests: list[int] = []
"""The signals that have come and have not been dealt with."""
_calls: list[_Call] = []
_deferrals: list["interrupts_deferred"] = []
_open_runs: weakref.WeakSet[_Closable] = weakref.WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_open_runs.clear)


def stop_requested() -> bool:
    return bool(requests)


def _is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def _request_stop(number: int, frame: object = None) -> None:
    requests.append(number)
    if _calls and requests.count(number) > 1:
        call = _calls[-1]
        left = call.started + _GRACE - time.monotonic()
        # The signal is repeated until the call ends, since a finaliser or the call itself may swallow the error.
        again = threading.Timer(
            max(left, 0.5) + 0.05, lambda: _thread.interrupt_main(signal.Signals(number)) if call in _calls else None
        )
        again.daemon = True
        again.start()
        if left <= 0:
            call.abandoned = True
            raise _abandoned()


def interrupt() -> None:
    """From any thread, have the effect of a signal that `catch_signals` has caught."""
    _thread.interrupt_main(signal.SIGTERM)


def _abandoned() -> Exception:
    return TimeoutError("it had not returned after two requests to stop")


@contextlib.contextmanager
def abandonable() -> Iterator[None]:
    """For a call that might never return. If a signal is repeated meanwhile, it raises `TimeoutError`."""
    if not _is_main_thread():
        yield
        return
    _calls.append(call := _Call(time.monotonic()))
    try:
        yield
    finally:
        _calls.pop()
    if call.abandoned:  # Something in it has swallowed the error.
        raise _abandoned()


def in_abandonable_threads(calls: Sequence[Callable[[], Result]]) -> list[Result]:
    """The same for compiled code, which sees no signals. If they are abandoned, they run on until the process ends."""
    futures = [Future[Result]() for _ in calls]

    def work(call: Callable[[], Result], future: Future[Result]) -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    for pair in zip(calls, futures, strict=True):
        threading.Thread(target=work, args=pair, daemon=True).start()
    with abandonable():
        while wait(futures, 0.1).not_done:
            pass
    return [future.result() for future in futures]


def catch_signals(handler: Callable[..., None] = _request_stop) -> None:
    for number in SIGNALS:
        # `nohup` ignores a hang-up on purpose. A shell ignores Ctrl-C in any job that a script puts in the background.
        if signal.getsignal(number) != signal.SIG_IGN or number == signal.SIGINT:
            signal.signal(number, handler)


@contextlib.contextmanager
def signals_caught(handler: Callable[..., None] = _request_stop) -> Iterator[None]:
    """For commands: a signal only sets `stop_requested`."""
    previous = {number: signal.getsignal(number) for number in SIGNALS}
    catch_signals(handler)
    try:
        yield
    finally:
        for number, before in previous.items():
            signal.signal(number, before)
        requests.clear()


def stopped_at_once(resume_command: Callable[[], str]) -> contextlib.AbstractContextManager[None]:
    """For start-up, which may compile for a while and has nothing to save. The store is as safe as after a kill."""

    def leave(*_: object) -> None:
        command = resume_command()
        print("Stopped while starting." + f" To go on: {command}" * bool(command), file=sys.stderr, flush=True)
        os._exit(0 if command else 1)

    return signals_caught(leave)


class interrupts_deferred:
    """For Python callers: a signal during the block sets `stop_requested`, and has its usual effect afterwards.

    Every `World.step()` uses it, so it calls `_signal` itself. The enums that `signal` adds cost a sixth of a step.
    """

    def __enter__(self) -> None:
        # A command has a handler from this module already.
        if (
            not _deferrals
            and _is_main_thread()
            and getattr(_signal.getsignal(signal.SIGINT), "__module__", "") != __name__
        ):
            self._postponed: list[int] = []
            self._previous: dict[int, Any] = {
                number: _signal.signal(number, _request_stop if number in _URGENT else self._postpone)
                for number in SIGNALS
                if callable(handler := _signal.getsignal(number)) and handler is not _save_and_die
            }
            _deferrals.append(self)

    def _postpone(self, number: int, frame: object) -> None:
        """A program may use such a signal as a timer, so it must not cut work short."""
        self._postponed.append(number)

    def __exit__(self, *_: object) -> None:
        if self in _deferrals:
            _deferrals.clear()
            for number, handler in self._previous.items():
                _signal.signal(number, handler)
            waiting = sorted({*requests, *self._postponed}, key=lambda number: number == signal.SIGINT)
            requests.clear()
            for number in waiting:
                self._previous.get(number, _save_and_die)(number, None)


def close_before_dying(run: _Closable) -> None:
    """For Python callers: a signal that would end the process closes this run first."""
    if _is_main_thread():
        _open_runs.add(run)
        for number in SIGNALS:
            if signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, _save_and_die)


def forget(run: _Closable) -> None:
    _open_runs.discard(run)
    if not _open_runs and _is_main_thread():
        for number in SIGNALS:
            if signal.getsignal(number) is _save_and_die:
                signal.signal(number, signal.SIG_DFL)


def _save_and_die(number: int, frame: object) -> None:
    if _deferrals:
        _request_stop(number)
        return
    try:
        for run in list(_open_runs):
            run.close()
    finally:
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
