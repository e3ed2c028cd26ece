"""The commands that show spiders: `run --view`, `view` and `film`."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from neurogeny.runs.recorder import Recorder
from neurogeny.runs.stopping import signals_caught
from neurogeny.view.films import Film
from neurogeny.view.window import run_window
from spider.body import CONTROL_RATE
from spider.run import SpiderRun, open_run
from spider.view.controls import SpiderControls
from spider.view.painter import SpiderPainter
from spider.view.playback import SpiderPlayback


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
            _show(open_run(recorder.folder), None, evolving.done)
        finally:
            closed.set()
        evolving.result()


def view(run: SpiderRun, at: int | None) -> None:
    with signals_caught():
        _show(run, at)


def film(run: SpiderRun, planned: Film, at: int | None, best: bool | None = None) -> None:
    playback, rate = (
        SpiderPlayback(run, run.at(at).best().clock if best else at),
        20 if planned.format == ".gif" else 30,
    )
    playback.advance(CONTROL_RATE * (planned.format == ".png"))
    planned.shoot(rate, SpiderPainter(playback, interactive=False).draw, lambda: playback.advance(CONTROL_RATE // rate))
