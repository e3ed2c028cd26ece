"""Opening a run from which a Mesa model can be made."""

from pathlib import Path
from typing import Any

from geb.recording.startup import SIMULATOR
from geb.run import GebRun


def _make_world(run: GebRun, **settings: Any) -> Any:
    from geb.model.world import World  # Importing Mesa takes longer than most questions about a run.

    return World.from_run(run, **settings)


def open_run(folder: str | Path) -> GebRun:
    """Open a run, finished or still being written."""
    run = GebRun.open(SIMULATOR, folder)
    run.make_world = _make_world
    return run
