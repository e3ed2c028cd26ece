"""Geb as a Mesa model."""

import contextlib
import copy
import functools
import gc
import inspect
import json
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

import mesa
import numpy as np
from mesa.agent import AgentSet

from geb.analysis.history import History
from geb.changes.editor import amounts_by_square
from geb.engine import TOTALS, Position
from geb.model import mesa_versions, sources
from geb.model.agent_sets import LiveAgents
from geb.model.collecting import FigureLog, picklable
from geb.model.organism import Organism
from geb.model.space import WorldSpace
from geb.organisms.population import Population
from geb.plugins.interface import Plugin
from geb.recording.simulation import GebSimulation
from geb.report import runs
from geb.scenario import GebScenario
from neurogeny.errors import InputError
from neurogeny.runs import opening
from neurogeny.runs.memo import Memo
from neurogeny.runs.progress import Pace, progress_display
from neurogeny.runs.reader import Run
from neurogeny.runs.recorder import Recorder
from neurogeny.runs.stopping import abandonable, interrupts_deferred
from neurogeny.runs.writer import Writer, close_forgotten_stores
from neurogeny.values import as_path, counted, plain, whole

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ABOUT_NOW = "organisms", "history", "member_species", "_figures", "_living"
_ABOUT_THIS_STEP = *_ABOUT_NOW, "copies"
_FEW_EDITED = 20


class World(mesa.Model):
    """A Geb world, from a bundled name, a scenario file or a `GebScenario`.

    Keywords change settings: `length=30`, or `**{"actions.move.distance": 2}`. `rng` is the seed. Given reporters, as
    for `mesa.DataCollector`, it collects them at every step. `workers` are threads, which a large world can use.
    `plugins` are any that are not installed, which settings then name: `plugins=[twirl], actions=[..., "twirl"]`.
    The columns of the series, such as `population`, `births` and `genotype_bits`, are attributes.
    A copy or a pickle is an independent world with the same history and future, which records in no folder.

    >>> world = World("paper", rng=1, length=10)
    >>> world.advance(100)
    >>> len(world.agents) == world.population
    True
    """

    _made: ClassVar[weakref.WeakSet["World"]] = weakref.WeakSet()
    _collect_at: ClassVar[int] = 4
    _source: sources.Source | None = None
    """It is set only while `__init__` makes a world from a run."""

    def __init__(
        self,
        scenario: str | Path | GebScenario = "paper",
        *,
        rng: Any = None,
        model_reporters: Mapping[str, Any] | None = None,
        agent_reporters: Mapping[str, Any] | None = None,
        workers: int = 1,
        plugins: Iterable[Plugin] = (),
        **kwargs: Any,  # SolaraViz allows further parameters only under this name.
    ) -> None:
        self._free_finished_worlds()
        self.loaded = self._source is not None
        """Whether it came from a run, and not from a scenario."""
        recorder = (
            self._source(plugins, kwargs) if self._source else sources.start(scenario, rng, workers, plugins, kwargs)
        )
        self._record_with(recorder)
        self.settings = cast(GebScenario, recorder.scenario)
        super().__init__(rng=self.settings.seed)
        mesa_versions.set_scenario(self, scenario)
        self.space = self._space = WorldSpace(self)
        self._views: dict[int, Organism] = {}
        self._own_collector: mesa.DataCollector | None = None
        self._reports, self._log, self._others_made = False, FigureLog(), 0
        self.steps, self.running = self._simulation.clock, self.state != "extinct"
        mesa_versions.skip_time(self, self.steps)
        self._log.add(self.steps, self._figures)
        if model_reporters or agent_reporters:
            self.datacollector = mesa.DataCollector(model_reporters, picklable(agent_reporters or {}))
            self._reports = True
            self.datacollector.collect(self)

    @classmethod
    def _free_finished_worlds(cls) -> None:
        """A Mesa model refers to itself, and Python's collector does not see how large its arrays are."""
        if len(World._made) >= World._collect_at:
            gc.collect()
            World._collect_at = 4 + 2 * len(World._made)

    def _record_with(self, recorder: Recorder) -> None:
        self._recorder, self._simulation = recorder, cast(GebSimulation, recorder.simulation)
        self.__dict__.pop("history", None)
        World._made.add(self)
        if earlier := self.__dict__.pop("_closer", None):
            earlier.detach()  # It would keep the last store open, and Windows cannot move or delete an open file.
        if recorder.folder:
            # If it is never closed, it is still saved when Python ends.
            self._closer = weakref.finalize(self, recorder.close)

    def __getstate__(self) -> dict[str, Any]:
        left_out, state = (*_ABOUT_THIS_STEP, "_simulation", "_closer"), super().__getstate__()
        state = {name: value for name, value in state.items() if name not in left_out}
        recorder = opening.copy_of(self._recorder, None)
        return state | {"_recorder": (recorder.simulator, recorder.store, recorder.resources)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        simulator, store, resources = state["_recorder"]
        getattr(super(), "__setstate__", self.__dict__.update)(state)
        self._record_with(opening.take_up(simulator, Writer(store), resources))

    def __copy__(self) -> Self:
        return copy.deepcopy(self)

    @classmethod
    def _from(cls, source: sources.Source, keywords: dict[str, Any], workers: int) -> Self:
        """A subclass's `__init__` gets the keywords that it names. The rest and any passed on are settings."""
        named = sources.named_by(cls.__mro__[: cls.__mro__.index(World)])
        own: dict[str, Any] = {
            name: value for name, value in (keywords | {"workers": workers}).items() if name in named
        }
        settings = {name: value for name, value in keywords.items() if name not in own}
        world = cls.__new__(cls)
        world._source = lambda more, passed: source(more, settings | {key: passed[key] for key in passed if key in own})
        try:
            cls.__init__(world, **own)
        except BaseException:
            if "_recorder" in vars(world):
                world._recorder.close()
            raise
        del world._source
        return world

    @classmethod
    def load(
        cls,
        folder: str | Path,
        at: int | None = None,
        workers: int = 1,
        plugins: Iterable[Plugin] = (),
        new_code: bool = False,
        **keywords: Any,
    ) -> Self:
        """A run's world at its latest step, or at an earlier one, with any changed settings. The run is not touched.

        With `new_code=True` it goes on from a checkpoint although a plugin now acts differently.
        """
        source = sources.from_folder(folder, at, workers, plugins, new_code)
        return cls._from(source, keywords, workers)

    @classmethod
    def from_run(
        cls, run: Run, workers: int = 1, new_code: bool = False, plugins: Iterable[Plugin] = (), **keywords: Any
    ) -> Self:
        return cls._from(sources.from_run(run, workers, plugins, new_code), keywords, workers)

    @classmethod
    def resume(cls, folder: str | Path, workers: int = 1, plugins: Iterable[Plugin] = (), **keywords: Any) -> Self:
        """Go on recording a run, as `geb resume` does. Close the world, or use it in a `with`, to save the end."""
        return cls._from(sources.resumed(folder, workers, plugins), keywords, workers)

    def save(self, folder: str | Path) -> None:
        """Write a new run folder that holds this world and its whole history."""
        opening.copy_of(self._recorder, as_path(folder)).close()

    def record(self, folder: str | Path) -> Self:
        """Save, and go on recording there, as `geb run` does. Close the world, or use it in a `with`, at the end."""
        earlier = self._recorder
        self._record_with(opening.copy_of(earlier, as_path(folder).absolute()))
        earlier.close()
        return self

    def close(self) -> None:
        """Save and release the run that it records. It can still step, but no longer into that folder."""
        if self._recorder.folder:
            try:
                self._recorder.close()
            finally:
                if not self._simulation.broken:
                    self._record_with(opening.copy_of(self._recorder, None))
                    close_forgotten_stores()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _wrapped_step(self, *arguments: Any, **keywords: Any) -> None:
        """Mesa calls this for `step()`. An interrupt inside it would lose a row of data, or Mesa's next step."""
        with interrupts_deferred(), contextlib.nullcontext() if type(self).step is World.step else abandonable():
            super()._wrapped_step(*arguments, **keywords)

    def step(self) -> None:
        """Every organism takes one turn."""
        self._run_to(self._simulation.clock + 1)
        if self._reports:
            self.datacollector.collect(self)
        elif self._own_collector is None:
            self._log.add(self.steps, self._figures)

    def advance(self, steps: int) -> None:
        """Take many steps, or as many as come before extinction. The world is the same as after single steps.

        A subclass's `step` stops it by setting `running` to false.
        """
        first, steps = self._simulation.clock, whole(steps, "steps")
        with progress_display() as show:
            pace = Pace(self._recorder.simulator, self._simulation, first + steps)
            if self._reports or type(self).step is not World.step or mesa_versions.is_watched(self):
                for _ in range(steps):
                    was_running = self.running
                    if self.state == "extinct":
                        break
                    self.step()
                    if was_running and not self.running and self.steps != self.settings.steps:
                        break
                    show(pace)
            else:
                try:
                    self._run_to(first + steps, lambda: show(pace))
                finally:
                    mesa_versions.skip_time(self, self.steps - first)

    def _require_loaded(self) -> None:
        if self._source:
            raise InputError(
                f"{type(self).__name__}.__init__ steps or changes the world, which it would do again to a loaded one: "
                "do that only `if not self.loaded`"
            )

    def _run_to(self, step: int, after_slice: Callable[[], object] = bool) -> None:
        self._require_loaded()
        simulation, first, end = self._simulation, self._simulation.clock, self.settings.steps
        try:
            while simulation.clock < step and simulation.state != "extinct":
                self._recorder.advance(step)
                after_slice()
        finally:
            self.steps = simulation.clock
            # `run_model` and `batch_run` stop where `running` turns false.
            if simulation.state == "extinct" or (end is not None and first < end <= self.steps):
                self.running = False
            self._forget(_ABOUT_THIS_STEP)

    def _forget(self, names: Iterable[str]) -> None:
        self._space.forget()
        for name in names:
            self.__dict__.pop(name, None)

    def add_organism(self, genotype: str, position: Position | None = None, heading: float | None = None) -> Organism:
        """A newborn with no parents, by default in any free square and facing any way.

        Like the other changes, it shows at once, and a run records it as the first part of the next step.
        """
        identity = self._edit("add_organism", genotype, position, heading)
        self._views[identity] = Organism(self, self._simulation.editor.organism(identity), 0, identity)
        return self._views[identity]

    def remove_organism(self, organism: Organism | int | Iterable[Organism | int]) -> None:
        """End the life of one or several, given as agents or by their ids."""
        self._edit("remove_organism", self._plain(organism))

    def move_organism(
        self, organism: Organism | int, position: Position | None = None, heading: float | None = None
    ) -> None:
        """Put one in a free square, whatever lies between, or elsewhere in its own. A position wraps round."""
        self._edit("move_organism", self._plain(organism), position, heading)

    def set_quantity(self, quantity: str, amount: float | Sequence[Any] | np.ndarray, where: Any = None) -> None:
        """`where` is an organism or several; or for a quantity of squares, also positions. Left out, it is all of them.

        `amount` is one number, or one for each: in the order of `organisms`, or by row and column.
        """
        on_organisms = self._simulation.engine.quantities.get(str(quantity))
        self._edit("set_quantity", quantity, amount, self._plain(where, "unique_id" if on_organisms else "position"))

    def amounts(self, quantity: str) -> np.ndarray:
        """A copy of a quantity, by row and column. For a quantity of organisms, an empty square has nan."""
        return amounts_by_square(self._simulation.engine, quantity)

    @property
    def walls(self) -> np.ndarray:
        """A copy of the map, by row and column."""
        return self._simulation.engine.spec.wall_grid()

    def _plain(self, organisms: Any, attribute: str = "unique_id") -> Any:
        """With this attribute in place of each agent."""
        if isinstance(organisms, Organism):
            if organisms.model is not self:
                raise InputError(f"{organisms!r} belongs to another world")
            return getattr(organisms, attribute)
        is_several = isinstance(organisms, Iterable) and not isinstance(organisms, str | np.ndarray)
        return [self._plain(one, attribute) for one in organisms] if is_several else organisms

    def _edit(self, *change: Any) -> Any:
        self._require_loaded()
        try:
            as_stored = json.loads(json.dumps(plain(change)))
        except TypeError:
            names = ", ".join(inspect.signature(getattr(self, change[0])).parameters)
            raise InputError(f"{change[0]} takes {names}, and cannot use {change[1:]!r:.80}") from None
        result, editor = self._recorder.edit(as_stored), self._simulation.editor
        self._forget(_ABOUT_NOW if len(editor.touched) <= _FEW_EDITED else _ABOUT_THIS_STEP)
        if "copies" in self.__dict__:
            self.copies[1].update({identity: editor.organism(identity) for identity in editor.touched})
        editor.touched.clear()
        return result

    def __repr__(self) -> str:
        side = self.settings.world.length
        return f"<{type(self).__name__} {side}x{side}, at step {self.steps:,}: {counted(self.population, 'organism')}>"

    def figure(self) -> "Figure":
        """The world as the viewer draws it, with each organism coloured by what it last did."""
        from geb.report.world_chart import world_figure

        return world_figure(self._simulation.engine, self.organisms)

    def _repr_html_(self) -> str:
        from neurogeny.reports.notebooks import as_html

        facts = (
            f"Seed {self.settings.seed}; {self.state}. There have been {self.births:,} births and {self.kills:,} kills."
        )
        return as_html(repr(self), [facts, self.figure()])

    @functools.cached_property
    def copies(self) -> tuple[Population, dict[int, Population]]:
        """What agents read: one of all the living, and by id, a later one of each that has been changed since.

        So a change to one organism never copies them all.
        """
        return self.organisms, {}

    @property
    def state(self) -> str:
        """`running`, `frozen` or `extinct`."""
        return self._simulation.state

    def digest(self) -> str:
        return self._simulation.digest()

    @functools.cached_property
    def _figures(self) -> dict[str, Any]:
        return self._simulation.quick_summary()

    @property
    def rules(self) -> float | None:
        return self._simulation.summary()["rules"]

    def summary(self) -> dict[str, Any]:
        """This step's row of the series."""
        return {"step": self.steps, **self._simulation.summary()}

    @functools.cached_property
    def organisms(self) -> Population:
        """All the living, as arrays. It is much quicker than `agents` for a large world."""
        return Population(self._simulation.engine, self._simulation.brain_builder)

    @functools.cached_property
    def history(self) -> runs.Run:
        """All that `geb.open_run` would give, for this world up to now."""
        self._recorder.checkpoint()
        return runs.Run(
            self._recorder.simulator, self._recorder.store, self._recorder.folder, World.from_run, self._species_history
        )

    @functools.cached_property
    def _species_history(self) -> History:
        return History(Memo(None, ""))

    @functools.cached_property
    def member_species(self) -> np.ndarray:
        """The species of each of `organisms`."""
        run = self.history
        if self._simulation.edits:
            return run.sorter.species_in(self._simulation.engine)
        rule_sets = self._simulation.engine.census()[1] if run.as_made() is run else run.genotypes_and_rule_sets()[1]
        return run.census()[1][rule_sets]

    @functools.cached_property
    def _living(self) -> AgentSet:
        population, known = self.organisms, self._views
        self._views = {
            identity: known.get(identity) or Organism(self, population, place, identity)
            for identity, place in population.places.items()
        }
        return AgentSet(self._views.values(), random=self.random)

    @property
    def _everyone(self) -> AgentSet:
        others = super().agents
        return AgentSet([*self._living, *others], random=self.random) if len(others) else self._living

    @property
    def agents(self) -> AgentSet:
        """The living, row by row of the world, and then any other agents that were added. It follows the world."""
        return LiveAgents(self, "_everyone")

    @property
    def agents_by_type(self) -> dict[type, AgentSet]:
        return {Organism: LiveAgents(self, "_living"), **super().agents_by_type}

    @property
    def agent_types(self) -> list[type]:
        return [Organism, *super().agent_types]

    def register_agent(self, agent: mesa.Agent) -> None:
        """Other agents' ids count down from -1, so that none is an organism's."""
        if not isinstance(agent, Organism):
            self._others_made += 1
            agent.unique_id = self.agent_id_counter = -self._others_made
            super().register_agent(agent)

    def deregister_agent(self, agent: mesa.Agent) -> None:
        if isinstance(agent, Organism):
            self.remove_organism(agent)
        else:
            super().deregister_agent(agent)

    def remove_all_agents(self) -> None:
        if self.population:
            self.remove_organism(self.organisms.ids)
        super().remove_all_agents()

    @property
    def datacollector(self) -> mesa.DataCollector:
        """Unless it is replaced, it has the series' figures, but for `rules`, at the start and after each `step()`."""
        return self._own_collector or self._log.collector()

    @datacollector.setter
    def datacollector(self, collector: mesa.DataCollector) -> None:
        self._own_collector, self._reports = collector, False


def _figure(name: str) -> property:
    return property(lambda world: world._figures[name])


for _name in TOTALS:
    setattr(World, _name, _figure(_name))
