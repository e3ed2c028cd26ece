"""A Geb world with its records, as the run loop drives it. `geb.World` wraps it as a Mesa model."""

from collections.abc import Callable, Sequence
from typing import Self

from geb.engine import Engine
from geb.organisms.brains import BrainBuilder
from geb.plugins.choosing import choose_actions
from geb.recording import measuring
from geb.recording.founders import founder_genotypes
from geb.scenario import GebScenario
from neurogeny.errors import InputError, NeurogenyError
from neurogeny.runs.protocol import Arrays, Record

_TURNS_IN_A_SLICE = 200_000


class GebSimulation:
    def __init__(self, scenario: GebScenario, engine: Engine) -> None:
        """Use `start` or `restore`."""
        self.scenario, self.engine, self._records = scenario, engine, list[Record]()
        self.brain_builder = BrainBuilder(scenario, dict(engine.prefixes))
        self._is_recording = False
        self._plan_record()
        engine.advance(engine.step)  # Any compiling belongs to start-up, not to the first step.

    @classmethod
    def start(cls, scenario: GebScenario, genotypes: Sequence[str] | None = None, workers: int = 1) -> Self:
        """The world at step 0, founded as the scenario says or by these genotypes."""
        genotypes = founder_genotypes(scenario.world) if genotypes is None else genotypes
        if not 0 < len(genotypes) <= scenario.world.length**2 or not all(genotypes):
            raise InputError("a world needs from one founder to one in each square, and no empty genotype")
        simulation = cls(scenario, Engine.founded(scenario, choose_actions(scenario), genotypes, workers))
        simulation._record()
        return simulation

    @classmethod
    def restore(cls, scenario: GebScenario, saved: Arrays, workers: int = 1) -> Self:
        return cls(scenario, Engine.restored(scenario, choose_actions(scenario), saved, workers))

    @property
    def clock(self) -> int:
        return self.engine.step

    @property
    def state(self) -> str:
        engine = self.engine
        if not engine.population:
            return "extinct"
        return "frozen" if engine.step - engine.last_birth >= self.scenario.record.frozen_after else "running"

    @property
    def broken(self) -> bool:
        """If it was cut short while recording, a checkpoint would lack that step's records."""
        return self.engine.broken or self._is_recording

    def advance(self, until: int, interrupted: Callable[[], bool] | None = None) -> None:
        """One short slice of the way to a step."""
        engine = self.engine
        self._require_recorded()
        until = min(until, engine.step + 1 + _TURNS_IN_A_SLICE // engine.step_cost)
        while engine.step < until and engine.population:
            engine.advance(min(until, self._next_record))
            if engine.step == self._next_record or not engine.population:
                self._record()

    def advance_to(self, step: int) -> None:
        """All the way to a step, or to extinction."""
        while self.engine.step < step and self.engine.population:
            self.advance(step)

    def _record(self) -> None:
        step, settings, extinct = self.clock, self.scenario.record, not self.engine.population
        self._is_recording = True
        if step % settings.sample_every == 0 or extinct:
            self._records.append(Record("series", step, self.summary()))
        if step % settings.snapshot_every == 0 or extinct:
            self._records.append(self._snapshot(begins_period=not extinct))
        self._plan_record()
        self._is_recording = False

    def _require_recorded(self) -> None:
        if self._is_recording:
            raise NeurogenyError(f"this world stopped while step {self.clock} was being recorded, and cannot go on")

    def _snapshot(self, begins_period: bool) -> Record:
        census, _ = self.engine.census()
        row = measuring.snapshot_row(self.engine, census)
        landmarks = self.engine.begin_period(census) if begins_period else census.landmarks
        return Record("snapshots", self.clock, row | {"census": measuring.packed_census(census, landmarks)})

    def _plan_record(self) -> None:
        periods = self.scenario.record.sample_every, self.scenario.record.snapshot_every
        self._next_record = min((self.clock // period + 1) * period for period in periods)

    def take_records(self) -> list[Record]:
        records, self._records = self._records, []
        return records

    def closing_records(self) -> list[Record]:
        step, settings, records = self.clock, self.scenario.record, []
        if self.engine.population and step % settings.sample_every:
            records.append(Record("series", step, self.summary()))
        if self.engine.population and step % settings.snapshot_every:
            records.append(self._snapshot(begins_period=False))
        return records

    def save(self) -> Arrays:
        self._require_recorded()
        return self.engine.save()

    def summary(self) -> dict[str, int | float | None]:
        return measuring.series_row(self.engine)

    def quick_summary(self) -> dict[str, int | float | None]:
        return measuring.quick_figures(self.engine)

    def digest(self) -> str:
        return self.engine.digest()

    def is_same_but_for_rounding(self) -> bool:
        """Geb is the same on every processor, so rounding explains no difference."""
        return False

    def close(self) -> None:
        """A world holds nothing but memory."""
