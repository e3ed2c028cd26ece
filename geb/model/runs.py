"""Opening a run from which a Mesa model can be made."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from geb.plugins.interface import Plugin
from geb.recording.startup import GebSimulator
from geb.run import GebRun


def _make_world(run: GebRun, **settings: Any) -> Any:
    from geb.model.world import World  # Importing Mesa takes longer than most questions about a run.

    return World.from_run(run, **settings)


def open_run(folder: str | Path, plugins: Iterable[Plugin] = ()) -> GebRun:
    """Open a run, finished or still being written. Any `plugins` that it was given are needed only to replay it."""
    run = GebRun.open(GebSimulator(plugins), folder)
    run.make_world = _make_world
    return run
