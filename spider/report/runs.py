"""Runs as users get them: with their figures and films, and able to show themselves in a notebook."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from neurogeny.runs import opening
from neurogeny.runs.progress import Pace, progress_display
from neurogeny.runs.protocol import Resources
from neurogeny.runs.scenarios import scenario_from, seeded
from neurogeny.runs.sweeps import Sweep
from neurogeny.values import as_path, whole
from spider.run import SpiderRun
from spider.scenario import SpiderScenario
from spider.simulator import SIMULATOR

if TYPE_CHECKING:
    from neurogeny.reports.sweeps import SweepResults
    from neurogeny.view.films import Clip
    from spider.report.figures import Figures


class Run(SpiderRun):
    @property
    def figures(self) -> "Figures":
        """Each picture of the report, such as `run.figures.scores()`."""
        from spider.report.figures import Figures

        return Figures(self)

    def film(
        self, seconds: float = 4, spiders: int = 4, speed: float = 1, size: tuple[int, int] = (960, 600)
    ) -> "Clip":
        """Copies of the champion, as `spider film` gives them."""
        from neurogeny.view.films import Clip
        from spider.view.commands import film

        self.require_started()
        count = whole(spiders, "spiders", 1)
        return Clip.shot(seconds, size, lambda planned: film(self, planned, self.clock, False, count, str(speed)))

    def _repr_html_(self) -> str | None:
        from neurogeny.reports.notebooks import as_html
        from spider.report import pages

        return as_html(repr(self), [pages.opening(self), self.figures.scores()]) if self.has_started else None


def open_run(folder: str | Path) -> Run:
    """Open a run, finished or still being written."""
    return Run.open(SIMULATOR, folder)


def open_sweep(folder: str | Path) -> "SweepResults":
    """Open a sweep, finished or still being run."""
    from spider.report.pages import results_of

    return results_of(Sweep(SIMULATOR, as_path(folder).absolute()), open_run)


def evolve(scenario: str | Path | SpiderScenario, out: str | Path, *, workers: int = 1, **settings: Any) -> Run:
    """Record a run, as `spider run` does. Keywords change settings, such as `generations=50` or `seed=1`.

    A `KeyboardInterrupt` saves the run, which `spider resume` goes on with.
    """
    chosen = seeded(scenario_from(SIMULATOR, scenario, settings))
    resources = Resources(whole(workers, "workers", 1))
    with (
        opening.start(SIMULATOR, chosen, as_path(out), chosen.generations, resources) as recorder,
        progress_display() as show,
    ):
        pace = Pace(SIMULATOR, recorder.simulation, recorder.until)
        for _ in recorder.slices():
            show(pace)
    return open_run(out)
