"""Progress on stderr: a bar on a terminal, and a line now and then in a log."""

import contextlib
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

from neurogeny.runs.recorder import Recorder

Show = Callable[[Callable[[], tuple[float | None, str]]], None]
"""Takes a function that gives the share done, if that is known, and a line. It is called only when one is due."""
Item = TypeVar("Item")
_showing: list[str] = []


def in_words(seconds: float) -> str:
    minutes = round(seconds / 60)
    return f"{seconds:.0f} s" if seconds < 90 else f"{minutes} min" if minutes < 90 else f"{seconds / 3600:.1f} h"


def figure_text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    if isinstance(value, Mapping):
        return ", ".join(f"{key} {inner}" for key, inner in value.items())
    return f"{value:,}" if type(value) is int else "-" if value is None else str(value)


def figures_line(figures: Mapping[str, Any], keys: tuple[str, ...]) -> str:
    return ", ".join(f"{key.replace('_', ' ')} {figure_text(figures[key])}" for key in keys if figures[key] is not None)


@contextlib.contextmanager
def progress_display(quiet_seconds: float = 0) -> Iterator[Show]:
    started, bar = time.monotonic(), None
    due = started + 2
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn

        columns = BarColumn(12), TextColumn("{task.description}", markup=False)
        bar = Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False)
        task, due = bar.add_task("", total=None), started + quiet_seconds

    def show(describe: Callable[[], tuple[float | None, str]]) -> None:
        nonlocal due
        if (now := time.monotonic()) >= due:
            share, line = describe()
            if bar:
                bar.start()
                bar.update(task, description=line, completed=share, total=None if share is None else 1, refresh=True)
            else:
                print(line, file=sys.stderr, flush=True)
            due = now + (0.25 if bar else min(max(5, (now - started) / 4), 300))

    try:
        yield show
    finally:
        if bar and bar.live.is_started:
            bar.stop()


def with_progress(items: Iterable[Item], count: int, doing: str) -> Iterator[Item]:
    """The same items, with progress shown if they take a while. Only the outermost of these shows any.

    `count` is 0 if it is not known.
    """
    if _showing:
        yield from items
        return
    _showing.append(doing)
    try:
        with progress_display(quiet_seconds=2) as show:
            for done, item in enumerate(items):
                show(lambda: (min(done / count, 1), f"{doing}: {done:,} of {count:,}") if count > 0 else (None, doing))  # noqa: B023
                yield item
    finally:
        _showing.clear()


class Pace:
    """A run's rate over the last little while, and the time that it has left."""

    def __init__(self, recorder: Recorder, seconds: float | None) -> None:
        self._recorder, self._seconds = recorder, seconds
        self._started = time.monotonic()
        self._marks = deque([(self._started, recorder.simulation.clock)], maxlen=20)

    def __call__(self) -> tuple[float | None, str]:
        recorder, now = self._recorder, time.monotonic()
        simulation, unit, (then, before) = recorder.simulation, recorder.simulator.unit, self._marks[0]
        self._marks.append((now, simulation.clock))
        rate, ends = (simulation.clock - before) / max(now - then, 1e-9), []
        if recorder.until and rate:
            ends.append(((recorder.until - simulation.clock) / rate, simulation.clock / recorder.until))
        if self._seconds:
            ends.append((max(0, self._started + self._seconds - now), (now - self._started) / self._seconds))
        parts = [f"{unit} {simulation.clock:,}", f"{figure_text(rate)}/s"]
        parts += [f"{in_words(min(ends)[0])} left"] if ends else []
        parts.append(figures_line(simulation.quick_summary(), recorder.simulator.progress))
        parts += [simulation.state] * (simulation.state != "running")
        return min(ends)[1] if ends else None, ", ".join(parts)
