"""A Geb world with its events and records, as the run loop drives it. `geb.World` wraps it as a Mesa model."""

import contextlib
import functools
import json
from collections.abc import Callable, Sequence
from typing import Any, Self

from geb.changes import events
from geb.changes.editor import Editor
from geb.changes.schedule import Event, after_event, events_of, scenario_at
from geb.engine import Engine
from geb.inputs.founders import founder_genotypes
from geb.organisms.brains import BrainBuilder
from geb.organisms.heredity import Heredity
from geb.organisms.population import Population
from geb.plugins.choosing import choose_measures
from geb.plugins.finding import Plugins
from geb.recording import measuring
from geb.recording.encounters import RECORDED, sample_encounters
from geb.recording.setting_up import event_plugin, world_spec
from geb.scenario import GebScenario
from neurogeny.errors import InputError, NeurogenyError
from neurogeny.runs.protocol import EDITS, Arrays, Record, Simulator

_TURNS_IN_A_SLICE = 200_000
_COLUMNS = {"kill": ["deaths_event"], "introduce": ["deaths_event", "added"]}
"""Of the series, from the start of a run that has such an event, so that all of a sweep's replicates have them."""
_EDITS = "add_organism", "remove_organism", "move_organism", "set_quantity"


class GebSimulation:
    def __init__(self, simulator: Simulator, plugins: Plugins, scenario: GebScenario, engine: Engine) -> None:
        """Use `start` or `restore`."""
        self._simulator, self._plugins, self._scenario, self.engine = simulator, plugins, scenario, engine
        self._events, self._records = events_of(scenario), list[Record]()
        self._awaited = dict.fromkeys(column for one in self._events for column in _COLUMNS.get(one.do, ()))
        self._introduced: dict[int, list[str]] = {}
        self.edits: list[Any] = []
        self._before_edits: tuple[Arrays, dict[str, int]] | None = None
        self._is_ending_step = False
        self._take_settings()
        self._plan_stops()
        engine.compile_step()

    def _take_settings(self) -> None:
        spec = self.engine.spec
        self.scenario = spec.scenario
        """As its events have left it."""
        prefixes = ({one.name: one.prefix for one in kind} for kind in (spec.actions, spec.senses))
        self.brain_builder = BrainBuilder(self.scenario, *prefixes)
        self._measures = choose_measures(self._plugins, self.scenario)

    @classmethod
    def start(
        cls,
        simulator: Simulator,
        plugins: Plugins,
        scenario: GebScenario,
        genotypes: Sequence[str] | None,
        workers: int,
    ) -> Self:
        spec = world_spec(plugins, scenario)
        genotypes = founder_genotypes(scenario.world, len(spec.open_squares)) if genotypes is None else genotypes
        if not 0 < len(genotypes) <= len(spec.open_squares) or not all(genotypes):
            raise InputError("a world needs from one founder to one in each open square, and no empty genotype")
        simulation = cls(simulator, plugins, scenario, Engine.founded(spec, genotypes, workers))
        simulation._end_step()
        return simulation

    @classmethod
    def restore(
        cls, simulator: Simulator, plugins: Plugins, scenario: GebScenario, saved: Arrays, workers: int
    ) -> Self:
        spec = world_spec(plugins, scenario_at(simulator, scenario, Engine.step_of(saved)))
        return cls(simulator, plugins, scenario, Engine.restored(spec, saved, workers))

    @property
    def clock(self) -> int:
        return self.engine.step

    @property
    def state(self) -> str:
        """A world that has been emptied from Python can still be filled again, until its next step."""
        engine = self.engine
        if not engine.population and not self.edits:
            return "extinct"
        return "frozen" if engine.step - engine.last_birth >= self.scenario.record.frozen_after else "running"

    @property
    def broken(self) -> bool:
        """If it was cut short in an event or while recording, a checkpoint would lack the rest of that step."""
        return self.engine.broken or self._is_ending_step

    def advance(self, until: int, interrupted: Callable[[], bool] | None = None) -> None:
        """One short slice of the way to a step."""
        engine = self.engine
        self._require_whole_step()
        until = min(until, engine.step + 1 + _TURNS_IN_A_SLICE // engine.step_cost)
        while engine.step < until and (engine.population or self.edits):
            if self._before_edits:
                self._record_edits()
            heredity = Heredity(engine) if engine.step + 1 == self._next_snapshot else None
            engine.advance(min(until, self._next_stop, self._next_snapshot - (heredity is None)))
            if engine.step == self._next_stop or not engine.population:
                had_events = self._end_step(heredity)
                if had_events:
                    return  # They can take much longer than steps.

    def advance_to(self, step: int) -> None:
        """All the way to a step, or to extinction."""
        while self.engine.step < step and self.state != "extinct":
            self.advance(step)

    def _end_step(self, heredity: Heredity | None = None) -> bool:
        """Do this step's events, and make its records. Says whether it had events."""
        step, self._is_ending_step = self.clock, True
        encounters = sample_encounters(heredity.see_step(self.engine), RECORDED) if heredity else None
        if done := [self._do(event) for event in self._events if step in event.steps]:
            self._records.append(Record("events", step, {"done": json.dumps(done)}))
        settings, extinct = self.scenario.record, not self.engine.population
        if step % settings.sample_every == 0 or extinct:
            self._records.append(Record("series", step, self.summary()))
        if step % settings.snapshot_every == 0 or extinct:
            self._records.append(Record("snapshots", step, measuring.snapshot_row(self.engine, encounters)))
            self.engine.begin_period()
        self._plan_stops()
        self._is_ending_step = False
        return bool(done)

    def _plan_stops(self) -> None:
        periods = self.scenario.record.sample_every, self.scenario.record.snapshot_every
        next_sample, self._next_snapshot = ((self.clock // period + 1) * period for period in periods)
        due = [steps[0] for event in self._events if (steps := event.steps_after(self.clock))]
        self._next_stop = min([*due, next_sample, self._next_snapshot])

    def _require_whole_step(self) -> None:
        if self._is_ending_step:
            raise NeurogenyError(f"this world stopped while step {self.clock} was being recorded, and cannot go on")

    # Events and edits.

    def _turnover(self, before: dict[str, int] | None = None) -> dict[str, int]:
        """How many have died other than by actions, and have been added: ever, or since it last gave `before`."""
        now = {"died": sum(self.engine.deaths().values()), "added": self.engine.added()}
        return {name: count - (before or {}).get(name, 0) for name, count in now.items()}

    def _do(self, event: Event) -> dict[str, Any]:
        """Gives what the table `events` says of it."""
        engine, before = self.engine, self._turnover()
        if event.do in ("set", "map"):
            try:
                spec = world_spec(self._plugins, after_event(self._simulator, self.scenario, event))
            except InputError as error:
                raise NeurogenyError(f"{event.place} failed in step {self.clock}: {error}") from error
            engine.change_to(spec, [key.partition("world.amounts.")[2] for key in event.given])
            self._take_settings()
        elif event.do == "kill":
            events.kill(event, Editor(engine, self.brain_builder, "event"), engine)
        elif event.do == "introduce":
            if event.number not in self._introduced:
                self._introduced[event.number] = events.introduced_by(event, self.scenario.world.length**2)
            events.introduce(event, Editor(engine, self.brain_builder, "event"), engine, self._introduced[event.number])
        else:
            function, parameters = event_plugin(self._plugins, self.scenario, event)
            with contextlib.closing(Editor(engine, self.brain_builder, event.do)) as editor:
                events.call_plugin(f"event {event.do}", self.clock, function, editor, parameters)
        return {"number": event.number, **self._turnover(before)}

    @functools.cached_property
    def editor(self) -> Editor:
        """The one that makes this step's edits."""
        return Editor(self.engine, self.brain_builder, "python")

    def edit(self, change: Any) -> Any:
        """`change` is the name of one of `Editor`'s methods, and then its arguments."""
        self._require_whole_step()
        if self.state == "extinct":
            raise InputError(f"this world died out at step {self.clock:,}, which ended its run: load an earlier step")
        if change[0] not in _EDITS:
            raise InputError(f"a world cannot be changed by {change[0]!r:.40}")
        if not self._before_edits:
            self._before_edits = self.engine.save(), self._turnover()
            self.engine.begin_edits()
        result = getattr(self.editor, change[0])(*change[1:])
        self.edits.append(change)
        return result

    def unedited(self) -> "GebSimulation":
        if not self._before_edits:
            return self
        return self.restore(self._simulator, self._plugins, self._scenario, self._before_edits[0], workers=1)

    def _record_edits(self) -> None:
        if self._before_edits and self.edits:
            values: dict[str, Any] = {"changes": json.dumps(self.edits), **self._turnover(self._before_edits[1])}
            self._records.append(Record(EDITS, self.clock + 1, values))
        self.edits, self._before_edits = [], None
        vars(self).pop("editor", None)

    # Records.

    def take_records(self) -> list[Record]:
        records, self._records = self._records, []
        return records

    def closing_records(self) -> list[Record]:
        step, settings, records = self.clock, self.scenario.record, []
        if self.engine.population and step % settings.sample_every:
            records.append(Record("series", step, self.summary()))
        if self.engine.population and step % settings.snapshot_every:
            records.append(Record("snapshots", step, measuring.snapshot_row(self.engine, None)))
        return records

    def save(self) -> Arrays:
        self._require_whole_step()
        return self.engine.save()

    def summary(self) -> measuring.Figures:
        row = measuring.series_row(self.engine)
        row |= {column: 0 for column in self._awaited if column not in row}
        if self._measures and self.engine.population:
            measuring.add_measures(row, self._measures, Population(self.engine, self.brain_builder))
        return row

    def quick_summary(self) -> measuring.Figures:
        return measuring.quick_figures(self.engine)

    def digest(self) -> str:
        return self.engine.digest()

    def is_same_but_for_rounding(self) -> bool:
        """Geb is the same on every processor, so rounding explains no difference."""
        return False

    def close(self) -> None:
        """A world holds nothing but memory."""
