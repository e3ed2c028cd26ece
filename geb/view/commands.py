"""`run --view`, `view` and `film`."""

import math
import time

from geb.run import GebRun
from geb.view.colours import colour_modes
from geb.view.controls import GebControls
from geb.view.painter import GebPainter
from geb.view.playback import GebPlayback
from neurogeny.errors import InputError, suggestion
from neurogeny.runs.recorder import Recorder
from neurogeny.runs.stopping import signals_caught
from neurogeny.view.films import Film
from neurogeny.view.window import run_window

_FILM_RATE = 10


def watch(recorder: Recorder, seconds: float | None) -> None:
    """A run that has an end goes flat out, and closes its window there."""
    playback = GebPlayback(GebRun(recorder.simulator, recorder.store, recorder.folder), recorder)
    deadline = time.monotonic() + (math.inf if seconds is None else seconds)
    if recorder.until is not None or seconds is not None:
        playback.speed.change(+100)

    def finished() -> bool:
        return (recorder.until is not None and recorder.done) or time.monotonic() > deadline

    run_window(f"Geb: {playback.run.name}", GebControls(GebPainter(playback)), finished)


def view(run: GebRun, at: int | None) -> None:
    playback = GebPlayback(run, start=at)
    playback.speed.paused = at is not None
    with signals_caught():
        run_window(f"Geb: {run.name}", GebControls(GebPainter(playback)))


def film(run: GebRun, planned: Film, at: int | None, colour: str | None) -> None:
    """A step to a frame from `at` on, following the oldest organism."""
    playback = GebPlayback(run, start=at)
    modes = {mode.lower(): mode for mode in colour_modes(playback)}
    if (mode := modes.get((colour or "action").lower())) is None:
        raise InputError(f"there is no colouring by {colour}.{suggestion(colour or '', modes)}")
    while playback.replaying:
        playback.advance(playback.target)

    def keep_following() -> None:
        playback.history.catch_up(math.inf)
        if not playback.followed or playback.followed.fate:
            playback.follow_oldest()

    def move_on() -> None:
        playback.advance(playback.step + 1)
        keep_following()

    keep_following()
    planned.shoot(_FILM_RATE, GebPainter(playback, interactive=False, mode=mode).draw, move_on)
