"""Progress: a bar on a terminal or in a notebook, and a line on stderr now and then in a log."""

import contextlib
import html
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping
from typing import Any, TypeVar

from neurogeny.runs.protocol import Simulation, Simulator

Describe = Callable[[], tuple[float | None, str]]
"""Gives the share done, if that is known, and a line."""
Item = TypeVar("Item")
_QUIET_SECONDS = 2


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


class _Log:
    def __init__(self, started: float) -> None:
        self._started = started

    def draw(self, share: float | None, line: str) -> float:
        """Gives the seconds until it is next due."""
        print(line, file=sys.stderr, flush=True)
        return min(max(5, (time.monotonic() - self._started) / 4), 300)

    def close(self) -> None:
        pass


class _TerminalBar:
    def __init__(self) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn

        columns = BarColumn(12), TextColumn("{task.description}", markup=False)
        self._bar = Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False)
        self._task = self._bar.add_task("", total=None)
        self._bar.start()

    def draw(self, share: float | None, line: str) -> float:
        self._bar.update(
            self._task, description=line, completed=share, total=None if share is None else 1, refresh=True
        )
        return 0.25

    def close(self) -> None:
        self._bar.stop()


class _NotebookBar:
    def __init__(self) -> None:
        self._place = sys.modules["IPython"].display.display({"text/plain": ""}, raw=True, display_id=True)

    def draw(self, share: float | None, line: str) -> float:
        bar = "<progress></progress>" if share is None else f'<progress value="{share:.3f}"></progress>'
        self._place.update({"text/plain": line, "text/html": f"{bar} {html.escape(line)}"}, raw=True)
        return 0.5

    def close(self) -> None:
        self._place.update({"text/plain": "", "text/html": ""}, raw=True)


def _in_notebook() -> bool:
    return "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


class _Display:
    def __init__(self, quiet_seconds: float) -> None:
        self._started = time.monotonic()
        self._due = self._started + (quiet_seconds if quiet_seconds or sys.stderr.isatty() else _QUIET_SECONDS)
        self._output: _Log | _TerminalBar | _NotebookBar | None = None
        self._describe: Describe | None = None

    def show(self, describe: Describe) -> None:
        self._describe = describe
        self.keep_up(describe)

    def keep_up(self, inner: Describe) -> None:
        """Work inside the outermost has made progress."""
        if time.monotonic() >= self._due:
            if not self._output:
                is_terminal = sys.stderr.isatty()
                self._output = (
                    _NotebookBar() if _in_notebook() else _TerminalBar() if is_terminal else _Log(self._started)
                )
            self._due = time.monotonic() + self._output.draw(*(self._describe or inner)())

    def close(self) -> None:
        if self._output:
            self._output.close()


_outermost = threading.local()


@contextlib.contextmanager
def progress_display(quiet_seconds: float = _QUIET_SECONDS) -> Iterator[Callable[[Describe], None]]:
    """Gives a function to call often, which calls its argument only when a line is due. Only the outermost shows."""
    if outer := getattr(_outermost, "display", None):
        yield outer.keep_up
        return
    _outermost.display = display = _Display(quiet_seconds)
    try:
        yield display.show
    finally:
        _outermost.display = None
        display.close()


def with_progress(items: Iterable[Item], count: int, doing: str) -> Generator[Item, None, None]:
    """The same items, with progress shown if they take a while. `count` is 0 if it is not known.

    Use it in a `for` statement. A comprehension would keep it open for as long as a traceback is kept.
    """
    with progress_display() as show:
        for done, item in enumerate(items):
            show(lambda: (min(done / count, 1), f"{doing}: {done:,} of {count:,}") if count > 0 else (None, doing))  # noqa: B023
            yield item


def each_with_progress(work: Callable[[Any], Item], items: Collection[Any], doing: str) -> list[Item]:
    with contextlib.closing(with_progress(items, len(items), doing)) as counted:
        return [work(item) for item in counted]


class Pace:
    """A simulation's rate over the last little while, and the time left until a clock or for so many seconds."""

    def __init__(
        self, simulator: Simulator, simulation: Simulation, until: int | None, seconds: float | None = None
    ) -> None:
        self._simulator, self._simulation, self._until, self._seconds = simulator, simulation, until, seconds
        self._started, self._first = time.monotonic(), simulation.clock
        self._marks = deque([(self._started, simulation.clock)], maxlen=20)

    def __call__(self) -> tuple[float | None, str]:
        simulation, until, now, (then, before) = self._simulation, self._until, time.monotonic(), self._marks[0]
        self._marks.append((now, simulation.clock))
        rate, ends = (simulation.clock - before) / max(now - then, 1e-9), []
        if until and rate:
            ends.append(((until - simulation.clock) / rate, (simulation.clock - self._first) / (until - self._first)))
        if self._seconds:
            ends.append((max(0, self._started + self._seconds - now), (now - self._started) / self._seconds))
        parts = [f"{self._simulator.unit} {simulation.clock:,}", f"{figure_text(rate)}/s"]
        parts += [f"{in_words(min(ends)[0])} left"] if ends else []
        parts.append(figures_line(simulation.quick_summary(), self._simulator.progress))
        parts += [simulation.state] * (simulation.state != "running")
        return min(ends)[1] if ends else None, ", ".join(parts)
