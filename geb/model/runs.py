"""Opening runs from which a Mesa model can be made."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from geb.plugins.interface import Plugin
from geb.recording.startup import GebSimulator
from geb.report.runs import Run
from neurogeny.runs.sweeps import Sweep
from neurogeny.values import as_path

if TYPE_CHECKING:
    from neurogeny.reports.sweeps import SweepResults


def _make_world(run: Run, **settings: Any) -> Any:
    from geb.model.world import World  # Importing Mesa takes longer than most questions about a run.

    return World.from_run(run, **settings)


def open_run(folder: str | Path, plugins: Iterable[Plugin] = ()) -> Run:
    """Open a run, finished or still being written. Any `plugins` that it was given are needed only to replay it."""
    run = Run.open(GebSimulator(plugins), folder)
    run.make_world = _make_world
    return run


def open_sweep(folder: str | Path, plugins: Iterable[Plugin] = ()) -> "SweepResults":
    """Open a sweep, finished or still being run."""
    from geb.report.sweep_page import results_of

    simulator = GebSimulator(plugins)
    return results_of(
        Sweep(simulator, as_path(folder).absolute()), lambda run: open_run(run, simulator.available.given)
    )
