"""A population of spiders with its records, as the run loop drives it. It always stands at a scored generation."""

import functools
import logging
import math
from collections import deque
from collections.abc import Callable, Sequence
from typing import Self

import numpy as np

from neurogeny.errors import InputError
from neurogeny.runs import packing
from neurogeny.runs.protocol import Arrays, Record, Resources, never
from neurogeny.runs.workers import WorkerPool
from spider import demes
from spider.assignment import INSTALL_PYBULLET, has_pybullet
from spider.engines import LANE_COUNT, padded
from spider.genotype_files import read_genotype
from spider.grammars import Genotype
from spider.scenario import SpiderScenario
from spider.storing import entrants_from_arrays, entrants_to_arrays
from spider.tasks import CHANCES
from spider.trials import AbandonedError, Entrant, Outcome, Rig, outcome_of

MOVED = 1.0
"""Metres from its start that a spider must end to count as moving."""
_SPIDER_STEPS_IN_A_JOB = 850_000
_SPIDERS_BETWEEN_RESCORES = 16_000
_SPIDERS_TRIED_AGAIN = 32


@functools.cache
def _say_pybullet_is_missing() -> None:
    logging.getLogger("neurogeny").warning(
        "Champions are not scored again in PyBullet, which is missing: %s", INSTALL_PYBULLET
    )


class Evolution:
    broken = False
    """A generation that fails leaves the one before it whole."""

    def __init__(self, scenario: SpiderScenario, resources: Resources) -> None:
        """With no spiders yet: use `start` or `restore`."""
        self.scenario, self.rig, self.clock, self.state = scenario, Rig(scenario), 0, "running"
        self.entrants, self.outcome = list[Entrant](), Outcome(*np.zeros((3, 0)))
        self._resources, self._seed = resources, scenario.seed or 0
        self._pool: WorkerPool | None = None
        self._records, self._rescored = list[Record](), dict[int, float]()
        period = scenario.record.rescore_every
        self._rescore_every = (
            max(5, _SPIDERS_BETWEEN_RESCORES // scenario.evolution.population) if period is None else period
        )
        if self.rig.assignment.engine == "pybullet":
            self._rescore_every = 0
        elif self._rescore_every and not has_pybullet():
            self._rescore_every = 0
            _say_pybullet_is_missing()

    @classmethod
    def start(cls, scenario: SpiderScenario, resources: Resources) -> Self:
        evolution, count = cls(scenario, resources), scenario.evolution.population
        grammar, seed = evolution.rig.grammar, None
        if path := scenario.evolution.founders_file:
            genotype, seed = read_genotype(grammar, path)
            genotypes = [genotype] * count
        else:
            chance = demes.stream(evolution._seed, "founders", 0)
            genotypes = [grammar.random(chance) for _ in range(count)]
        evolution._live(0, genotypes, never, seed)
        return evolution

    @classmethod
    def restore(cls, scenario: SpiderScenario, saved: Arrays, resources: Resources) -> Self:
        evolution = cls(scenario, resources)
        evolution.clock, evolution.entrants = int(saved["generation"][0]), entrants_from_arrays(saved)
        evolution.outcome = Outcome(*saved["outcome"])
        if len(evolution.entrants) != scenario.evolution.population:
            raise InputError(f"evolution: demes times deme_size must stay at {len(evolution.entrants):,} spiders")
        if saved["grammar"].tobytes().decode() != scenario.brain.grammar:
            raise InputError("brain.grammar: a population keeps the grammar that it evolved in")
        # Compiled code checks no bounds, and a fork may have fewer cell types.
        evolution.rig.grammar.check(max(evolution.entrants, key=lambda one: len(one.genotype)).genotype)
        for part in {part for one in evolution.entrants for part in one.genotype}:
            evolution.rig.grammar.check([part])
        return evolution

    def advance(self, until: int, interrupted: Callable[[], bool] = never) -> None:
        """Breed and score one generation."""
        if self.clock < until:
            parents, scores = [one.genotype for one in self.entrants], self.outcome.scores.tolist()
            settings, generation = self.scenario.evolution, self.clock + 1
            children = demes.next_generation(parents, scores, settings, self.rig.grammar, self._seed, generation)
            try:
                self._live(generation, children, interrupted)
            except AbandonedError:
                self.close()

    def _live(
        self, generation: int, genotypes: Sequence[Genotype], interrupted: Callable[[], bool], seed: int | None = None
    ) -> None:
        growth, start, task = (demes.stream(self._seed, use, generation).random for use in ("growth", "start", "task"))
        entrants = [
            Entrant(
                genotype,
                int(growth() * 2**53) if seed is None else seed,
                2 * math.pi * start(),
                tuple([task() for _ in range(CHANCES)]),
            )
            for genotype in genotypes
        ]
        self.outcome, self.entrants, self.clock = self._score(entrants, interrupted), entrants, generation
        means = self.outcome.scores.reshape(self.scenario.evolution.demes, -1).mean(axis=1)
        self._records += [
            Record("series", generation, self._figures()),
            Record("demes", generation, {"mean_scores": means.astype("<f4").tobytes()}),
            Record("champions", generation, {"champion": packing.pack(entrants_to_arrays([self.champion]))}),
        ]
        if self._rescore_every and generation % self._rescore_every == 0:
            self._records.append(self._rescore())

    def _job_size(self, workers: int) -> int:
        settings = self.scenario
        if settings.arena.together:
            return settings.evolution.deme_size
        if self.rig.assignment.engine == "pybullet":
            return 2
        most = max(LANE_COUNT, _SPIDER_STEPS_IN_A_JOB // settings.arena.steps)
        jobs = workers * math.ceil(settings.evolution.population / workers / most)
        return padded(math.ceil(settings.evolution.population / jobs))

    def _score(self, entrants: Sequence[Entrant], interrupted: Callable[[], bool]) -> Outcome:
        if self._pool is None and (self._resources.scheduler or self._resources.workers > 1):
            self._pool = WorkerPool(self._resources)
        size = self._job_size(self._pool.size if self._pool else 1)
        jobs = [entrants[first : first + size] for first in range(0, len(entrants), size)]
        if self._pool is None or (len(jobs) == 1 and not self._resources.scheduler):
            return Outcome(*np.concatenate([self.rig.outcome(job, None, interrupted) for job in jobs], axis=1))
        return Outcome(*np.concatenate(self._share_out(self._pool, jobs, interrupted), axis=1))

    def _share_out(
        self, pool: WorkerPool, batches: list[Sequence[Entrant]], interrupted: Callable[[], bool]
    ) -> list[Outcome]:
        scenario, outcomes = self.scenario.model_dump_json(), {}
        for finished in pool.run(outcome_of, deque((scenario, batch) for batch in batches)):
            if interrupted():
                break
            for (_, batch), outcome, error in finished:
                if error:
                    raise error
                outcomes[id(batch)] = outcome
        if len(outcomes) < len(batches):
            raise AbandonedError
        return [outcomes[id(batch)] for batch in batches]

    def is_same_but_for_rounding(self) -> bool:
        """Try the best spiders again. Rounding sends some of them elsewhere, but leaves others much as they were."""
        count = self.scenario.evolution.deme_size if self.scenario.arena.together else _SPIDERS_TRIED_AGAIN
        best = np.arange(count) if self.scenario.arena.together else np.argsort(-self.outcome.scores)[:count]
        again = self.rig.outcome([self.entrants[place] for place in best])
        same_end = (again.north == self.outcome.north[best]) & (again.east == self.outcome.east[best])
        alike = np.isclose(again.scores, self.outcome.scores[best], np.where(same_end, 1e-4, 0.02), equal_nan=True)
        return bool(alike.all() if same_end.all() else alike.mean() >= 0.25)

    @property
    def champion(self) -> Entrant:
        return self.entrants[int(np.argmax(self.outcome.scores))]

    def _rescore(self) -> Record:
        if self.clock not in self._rescored:
            self._rescored = {self.clock: float(self.rig.outcome([self.champion], "pybullet").scores[0])}
        return Record("rescores", self.clock, {"pybullet_score": self._rescored[self.clock]})

    def take_records(self) -> list[Record]:
        records, self._records = self._records, []
        return records

    def closing_records(self) -> list[Record]:
        return [self._rescore()] if self._rescore_every else []

    def _figures(self) -> dict[str, int | float | None]:
        scores, north, east = self.outcome
        distances = np.hypot(north, east)
        return {
            "mean_score": float(scores.mean()),
            "best_score": float(scores.max()),
            "mean_distance": float(distances.mean()),
            "mean_north": float(north.mean()),
            "moving": float(np.mean(distances > MOVED)),
        }

    def summary(self) -> dict[str, int | float | None]:
        return {**self._figures(), "pybullet_score": self._rescored.get(self.clock)}

    def save(self) -> Arrays:
        return {
            "generation": np.array([self.clock], np.int64),
            "grammar": np.frombuffer(self.scenario.brain.grammar.encode(), np.uint8),
            "outcome": np.array(self.outcome),
            **entrants_to_arrays(self.entrants),
        }

    def digest(self) -> str:
        """Streams are keyed by the seed and the generation, so those two stand for them."""
        return packing.digest(self._seed, self.save())

    def close(self) -> None:
        if self._pool:
            self._pool.close()
            self._pool = None
