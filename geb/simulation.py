"""A Geb world with its records, as the run loop drives it. `geb.World` is its Mesa face."""

from collections.abc import Callable, Sequence
from typing import Self

from geb.brains import Wiring
from geb.engine import saving
from geb.engine.host import Engine
from geb.founders import founder_genotypes
from geb.repertoire import choose_actions
from geb.scenario import GebScenario
from geb.surveys import Surveyor
from neurogeny.errors import InputError
from neurogeny.runs.protocol import Arrays, Record

_TURNS_IN_A_SLICE = 200_000


class GebSimulation:
    def __init__(self, scenario: GebScenario, bits: int, workers: int) -> None:
        """An empty world: use `start` or `restore`."""
        self.scenario = scenario
        self.engine = Engine(scenario, choose_actions(scenario), bits, workers)
        self.surveyor = Surveyor(self.engine)
        self.wiring = Wiring(scenario, {one.name: one.prefix for one in self.engine.actions})
        self._world, self._records = self.engine.world, list[Record]()
        self._next_record = 0
        interpreted = any(one.action.interpreted for one in self.engine.actions)
        self._effort = 50 if interpreted else self._world.blocks

    @classmethod
    def start(cls, scenario: GebScenario, genotypes: Sequence[str] | None = None, workers: int = 1) -> Self:
        """The world at step 0, founded as the scenario says or by these genotypes."""
        genotypes = founder_genotypes(scenario.world) if genotypes is None else genotypes
        if not 0 < len(genotypes) <= scenario.world.length**2 or not all(genotypes):
            raise InputError("a world needs from one founder to one in each square, and no empty genotype")
        simulation = cls(scenario, max(map(len, genotypes)), workers)
        simulation.engine.found(genotypes)
        if scenario.record.shadow:
            simulation.engine.reset_shadow()
        simulation._record()
        simulation.engine.advance(0)  # Any compiling belongs to start-up, not to the first step.
        return simulation

    @classmethod
    def restore(cls, scenario: GebScenario, saved: Arrays, workers: int = 1) -> Self:
        simulation = cls(scenario, int(saved["genotype_sizes"].max(initial=1)), workers)
        saving.load(simulation.engine, saved)
        simulation._plan_record()
        simulation.engine.advance(0)
        return simulation

    @property
    def clock(self) -> int:
        return self._world.step

    @property
    def state(self) -> str:
        world = self._world
        if not world.population:
            return "extinct"
        return "frozen" if world.step - world.last_birth >= self.scenario.record.frozen_after else "running"

    @property
    def broken(self) -> bool:
        return self.engine.broken

    def advance(self, until: int, interrupted: Callable[[], bool] | None = None) -> None:
        """One short slice of the way to a step."""
        world = self._world
        effort = self._effort + world.pool.capacity // 20_000
        until = min(until, world.step + 1 + _TURNS_IN_A_SLICE // effort // world.squares)
        while world.step < until and world.population:
            self.engine.advance(min(until, self._next_record))
            if world.step == self._next_record or not world.population:
                self._record()

    def advance_to(self, step: int) -> None:
        """All the way to a step, or to extinction."""
        while self._world.step < step and self._world.population:
            self.advance(step)

    def _record(self) -> None:
        step, settings, extinct = self.clock, self.scenario.record, not self._world.population
        self.engine.broken = True  # If memory runs out here, a checkpoint would lack this step's records.
        if step % settings.sample_every == 0 or extinct:
            self._records.append(Record("series", step, self.surveyor.sample()))
        if step % settings.snapshot_every == 0 or extinct:
            self._records.append(Record("snapshots", step, self.surveyor.snapshot(begin_period=True).row))
        self._plan_record()
        self.engine.broken = False

    def _plan_record(self) -> None:
        periods = self.scenario.record.sample_every, self.scenario.record.snapshot_every
        self._next_record = min((self.clock // period + 1) * period for period in periods)

    def take_records(self) -> list[Record]:
        records, self._records = self._records, []
        return records

    def closing_records(self) -> list[Record]:
        step, settings, records = self.clock, self.scenario.record, []
        if self._world.population and step % settings.sample_every:
            records.append(Record("series", step, self.surveyor.sample()))
        if self._world.population and step % settings.snapshot_every:
            records.append(Record("snapshots", step, self.surveyor.snapshot(begin_period=False).row))
        return records

    def save(self) -> Arrays:
        return saving.save(self.engine)

    def summary(self) -> dict[str, int | float | None]:
        return self.surveyor.sample()

    def digest(self) -> str:
        return saving.digest(self.engine)

    def genotypes(self) -> list[str]:
        """Of the living, row by row of the world."""
        return [self._world.pool.read(row) for row in self._world.organisms["genotype"][self.engine.living]]

    def is_same_but_for_rounding(self) -> bool:
        """Geb is the same on every processor, so rounding explains no difference."""
        return False

    def close(self) -> None:
        """A world holds nothing but memory."""
