"""A run as users get it: with its figures and films, and able to show itself in a notebook."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from geb.analysis.history import History
from geb.analysis.species_run import Species
from geb.run import GebRun
from neurogeny.runs.protocol import Simulator
from neurogeny.runs.store import Store

if TYPE_CHECKING:
    from geb.report.figures import Figures
    from neurogeny.view.films import Clip


class Run(GebRun):
    def __init__(
        self,
        simulator: Simulator,
        store: Store,
        folder: Path | None = None,
        make_world: Callable[..., Any] | None = None,
        history: History | None = None,
    ) -> None:
        """The Mesa model lies above runs, and gives them `make_world`."""
        super().__init__(simulator, store, folder, history)
        self.make_world = make_world

    def reopened(self) -> Self:
        run = super().reopened()
        run.make_world = self.make_world
        return run

    def world(self, **settings: Any) -> Any:
        """A live copy, as a `geb.World`, with any changed settings and further `plugins`."""
        assert self.make_world, "open the run with geb.open_run"
        return self.make_world(self, **settings)

    @property
    def figures(self) -> "Figures":
        """Each picture of the report, such as `run.figures.species()`."""
        from geb.report.figures import Figures

        return Figures(self)

    def film(self, seconds: float = 4, colour: str = "action", size: tuple[int, int] = (960, 600)) -> "Clip":
        """The viewer's picture from this step on, as `geb film` gives it."""
        from geb.view.commands import film
        from neurogeny.view.films import Clip

        self.require_started()
        return Clip.shot(seconds, size, lambda planned: film(self, planned, None, str(colour)))

    def clip(self, species: Species | None = None) -> "Clip":
        """The report's few seconds of one species."""
        from geb.analysis.habits import scene_of, source_for
        from geb.view.clips import clip_of

        known = self.species_id(species)
        return clip_of(self, scene_of(self, known, source_for(self, known)), known)[0]

    def _repr_html_(self) -> str | None:
        from geb.report.run_page import opening, species_sentence
        from neurogeny.reports.notebooks import as_html

        if not self.has_started:
            return None
        return as_html(
            repr(self), [opening(self), *([species_sentence(self), self.figures.species()] if len(self.lives) else [])]
        )
