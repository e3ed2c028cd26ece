"""The commands that show spiders: `run --view`, `view` and `film`."""

import contextlib
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from neurogeny.errors import InputError
from neurogeny.runs.recorder import Recorder
from neurogeny.runs.stopping import signals_caught
from neurogeny.view.films import Film
from neurogeny.view.window import run_window
from spider.body import CONTROL_RATE
from spider.run import SpiderRun
from spider.view.controls import SpiderControls
from spider.view.painter import SpiderPainter
from spider.view.playback import SPIDERS, SpiderPlayback

_MOST_SPIDERS = 50


def _show(run: SpiderRun, at: int | None, finished: Callable[[], bool] = bool) -> None:
    run_window(f"Spiders: {run.name}", SpiderControls(SpiderPainter(SpiderPlayback(run, at))), finished)


def watch(recorder: Recorder, seconds: float | None) -> None:
    """Evolution goes on in a thread, and the window follows its run as another process would. It closes at the end."""
    assert recorder.folder
    closed = threading.Event()
    slices = recorder.slices(closed.is_set, seconds)
    with ThreadPoolExecutor(1) as background:
        evolving = background.submit(lambda: sum(1 for _ in slices))
        try:
            _show(SpiderRun.open(recorder.simulator, recorder.folder), None, evolving.done)
        finally:
            closed.set()
        evolving.result()


def view(run: SpiderRun, at: int | None) -> None:
    with signals_caught():
        _show(run, at)


def _times_life(speed: str) -> float:
    with contextlib.suppress(ValueError):
        if 0.01 <= float(speed) <= 10:
            return float(speed)
    raise InputError(f"--speed {speed}: write a number from 0.01 to 10")


def film(
    run: SpiderRun,
    planned: Film,
    at: int | None,
    best: bool | None = None,
    spiders: int | None = None,
    speed: str | None = None,
) -> None:
    if (spiders := spiders or SPIDERS) > _MOST_SPIDERS:
        raise InputError(f"a film has up to {_MOST_SPIDERS} spiders, not {spiders}")
    times, rate = _times_life(speed or "1"), 20 if planned.format == ".gif" else 30
    playback = SpiderPlayback(run, run.at(at).best().clock if best else at, spiders)
    playback.speed.rate = times * CONTROL_RATE
    playback.advance(CONTROL_RATE * (planned.format == ".png"))
    painter = SpiderPainter(playback, interactive=False)
    planned.shoot(rate, painter.draw, lambda: playback.advance(playback.speed.rate / rate))
