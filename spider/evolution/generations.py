"""A population of spiders with its records, as the run loop drives it. It always stands at a scored generation."""

import contextlib
import functools
import logging
import math
from collections import deque
from collections.abc import Callable, Sequence
from typing import Self

import numpy as np

from neurogeny.errors import InputError, NeurogenyError
from neurogeny.runs import packing
from neurogeny.runs.protocol import Arrays, Record, Resources, never
from neurogeny.runs.workers import WorkerPool
from spider.evolution import breeding
from spider.tasks.loading import INSTALL_PYBULLET, has_pybullet
from spider.engines import LANE_COUNT, padded
from spider.grammars.files import read_genotype
from spider.grammars import Genotype
from spider.scenario import SpiderScenario
from spider.recording.arrays import individuals_from_arrays, individuals_to_arrays
from spider.tasks import CHANCE_ROWS
from spider.trials.trial import TrialInterruptedError, Individual, Outcome, Evaluator, outcome_of

MOVED = 1.0
"""Metres from its start that a spider must end to count as moving."""
_SPIDER_STEPS_IN_A_JOB = 850_000
_SPIDERS_BETWEEN_RESCORES = 16_000
_SPIDERS_TRIED_AGAIN = 32
_EXPLODED = (
    "Some spiders exploded in the physics. They get no score and no children, and the series counts them as "
    "`exploded`. A higher arena.rate helps."
)
_ALL_EXPLODED = "Every spider of a generation exploded, so the next one starts again from random genotypes."
_CHAMPION_EXPLODED = "A champion exploded when it was scored again in PyBullet, so it has no pybullet_score."
_EXCUSED = (
    "Some spiders exploded in the physics, and dynamics version 1 records that as their score. "
    "Do not trust these figures: start a new run, with dynamics_version = 2."
)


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
        self.scenario, self.evaluator, self.clock, self.state = scenario, Evaluator(scenario), 0, "running"
        self.individuals, self.outcome = list[Individual](), Outcome(*np.zeros((3, 0)))
        self._resources, self._seed = resources, scenario.seed or 0
        self._pool: WorkerPool | None = None
        # Version 1 scored any explosion that stayed finite, and stopped at the first that did not. Its runs must
        # repeat, so they do the same until they reach that point.
        self._lenient = Evaluator(scenario, lenient=True) if scenario.dynamics_version == 1 else None
        self._said = set[str]()
        self._records, self._rescored = list[Record](), dict[int, float | None]()
        period = scenario.record.rescore_every
        self._rescore_every = (
            max(5, _SPIDERS_BETWEEN_RESCORES // scenario.evolution.population) if period is None else period
        )
        if self.evaluator.task.engine == "pybullet":
            self._rescore_every = 0
        elif self._rescore_every and not has_pybullet():
            self._rescore_every = 0
            _say_pybullet_is_missing()

    @classmethod
    def start(cls, scenario: SpiderScenario, resources: Resources) -> Self:
        evolution, count = cls(scenario, resources), scenario.evolution.population
        grammar, seed = evolution.evaluator.grammar, None
        if path := scenario.evolution.founders_file:
            genotype, seed = read_genotype(grammar, path)
            genotypes = [genotype] * count
        else:
            rng = breeding.stream(evolution._seed, "founders", 0)
            genotypes = [grammar.random(rng) for _ in range(count)]
        evolution._evaluate_generation(0, genotypes, never, seed)
        return evolution

    @classmethod
    def restore(cls, scenario: SpiderScenario, saved: Arrays, resources: Resources) -> Self:
        evolution = cls(scenario, resources)
        evolution.clock, evolution.individuals = int(saved["generation"][0]), individuals_from_arrays(saved)
        evolution.outcome = Outcome(*saved["outcome"])
        if "strict" in saved:
            evolution._lenient = None
        if len(evolution.individuals) != scenario.evolution.population:
            raise InputError(f"evolution: demes times deme_size must stay at {len(evolution.individuals):,} spiders")
        if saved["grammar"].tobytes().decode() != scenario.brain.grammar:
            raise InputError("brain.grammar: a population keeps the grammar that it evolved in")
        # Compiled code checks no bounds, and a fork may have fewer cell types.
        evolution.evaluator.grammar.check(max(evolution.individuals, key=lambda one: len(one.genotype)).genotype)
        for part in {part for one in evolution.individuals for part in one.genotype}:
            evolution.evaluator.grammar.check([part])
        return evolution

    def advance(self, until: int, interrupted: Callable[[], bool] = never) -> None:
        """Breed and score one generation."""
        if self.clock < until:
            parents, scores = [one.genotype for one in self.individuals], self.outcome.scores.tolist()
            settings, generation = self.scenario.evolution, self.clock + 1
            children = breeding.next_generation(
                parents, scores, settings, self.evaluator.grammar, self._seed, generation, self.scenario.dynamics_version
            )
            try:
                self._evaluate_generation(generation, children, interrupted)
            except TrialInterruptedError:
                self.close()

    def _evaluate_generation(
        self, generation: int, genotypes: Sequence[Genotype], interrupted: Callable[[], bool], seed: int | None = None
    ) -> None:
        growth, start, task = (breeding.stream(self._seed, use, generation).random for use in ("growth", "start", "task"))
        individuals = [
            Individual(
                genotype,
                int(growth() * 2**53) if seed is None else seed,
                2 * math.pi * start(),
                tuple([task() for _ in range(CHANCE_ROWS)]),
            )
            for genotype in genotypes
        ]
        outcome = self._score(individuals, interrupted)
        if outcome.exploded.any():
            outcome = self._after_explosions(outcome, individuals, interrupted)
        self.outcome, self.individuals, self.clock = outcome, individuals, generation
        scores = outcome.scores.reshape(self.scenario.evolution.demes, -1)
        with np.errstate(invalid="ignore"):  # A deme with no spider left has no mean.
            means = np.nansum(scores, axis=1) / (~np.isnan(scores)).sum(axis=1)
        champion = self.champion and packing.pack(individuals_to_arrays([self.champion]))
        self._records += [
            Record("series", generation, self._figures()),
            Record("demes", generation, {"mean_scores": means.astype("<f4").tobytes()}),
            Record("champions", generation, {"champion": champion}),
        ]
        if self._rescore_every and generation % self._rescore_every == 0:
            self._records.append(self._rescore())

    def _say_once(self, warning: str) -> None:
        if warning not in self._said:
            self._said.add(warning)
            logging.getLogger("neurogeny").warning(warning)

    def _after_explosions(
        self, outcome: Outcome, individuals: Sequence[Individual], interrupted: Callable[[], bool]
    ) -> Outcome:
        if excused := self._excused(outcome, individuals, None, interrupted):
            return excused
        self._lenient = None
        self._say_once(_EXPLODED)
        if outcome.exploded.all():
            self._say_once(_ALL_EXPLODED)
        return outcome

    def _excused(
        self, outcome: Outcome, individuals: Sequence[Individual], engine: str | None, interrupted: Callable[[], bool]
    ) -> Outcome | None:
        """What version 1 recorded in place of an outcome with explosions, if this run keeps to that and it could."""
        if not self._lenient:
            return None
        table, size = np.array(outcome), self._job_size(1)
        for first in range(0, len(individuals), size):
            if outcome.exploded[job := slice(first, first + size)].any():
                # An explosion may overflow in the task, which is then refused.
                with contextlib.suppress(NeurogenyError), np.errstate(all="ignore"):
                    table[:, job] = self._lenient.outcome(individuals[job], engine, interrupted)
        if (excused := Outcome(*table)).exploded.any():
            return None
        self._say_once(_EXCUSED)
        return excused

    def _job_size(self, workers: int) -> int:
        settings = self.scenario
        if settings.arena.together:
            return settings.evolution.deme_size
        if self.evaluator.task.engine == "pybullet":
            return 2
        most = max(LANE_COUNT, _SPIDER_STEPS_IN_A_JOB // settings.arena.steps)
        jobs = workers * math.ceil(settings.evolution.population / workers / most)
        return padded(math.ceil(settings.evolution.population / jobs))

    def _score(self, individuals: Sequence[Individual], interrupted: Callable[[], bool]) -> Outcome:
        if self._pool is None and (self._resources.scheduler or self._resources.workers > 1):
            self._pool = WorkerPool(self._resources)
        size = self._job_size(self._pool.size if self._pool else 1)
        jobs = [individuals[first : first + size] for first in range(0, len(individuals), size)]
        if self._pool is None or (len(jobs) == 1 and not self._resources.scheduler):
            return Outcome(*np.concatenate([self.evaluator.outcome(job, None, interrupted) for job in jobs], axis=1))
        return Outcome(*np.concatenate(self._share_out(self._pool, jobs, interrupted), axis=1))

    def _share_out(
        self, pool: WorkerPool, batches: list[Sequence[Individual]], interrupted: Callable[[], bool]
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
            raise TrialInterruptedError
        return [outcomes[id(batch)] for batch in batches]

    def is_same_but_for_rounding(self) -> bool:
        """Try the best spiders again. Rounding sends some of them elsewhere, but leaves others much as they were."""
        count = self.scenario.evolution.deme_size if self.scenario.arena.together else _SPIDERS_TRIED_AGAIN
        best = np.arange(count) if self.scenario.arena.together else np.argsort(-self.outcome.scores)[:count]
        again = self.evaluator.outcome([self.individuals[place] for place in best])
        same_end = (again.north == self.outcome.north[best]) & (again.east == self.outcome.east[best])
        alike = np.isclose(again.scores, self.outcome.scores[best], np.where(same_end, 1e-4, 0.02), equal_nan=True)
        return bool(alike.all() if same_end.all() else alike.mean() >= 0.25)

    @property
    def champion(self) -> Individual | None:
        """None if every spider exploded."""
        return None if self.outcome.exploded.all() else self.individuals[int(np.nanargmax(self.outcome.scores))]

    def _pybullet_score(self) -> float | None:
        if not (champion := self.champion):
            return None
        outcome = self.evaluator.outcome([champion], "pybullet")
        if found := self._excused(outcome, [champion], "pybullet", never) if outcome.exploded[0] else outcome:
            return float(found.scores[0])
        self._say_once(_CHAMPION_EXPLODED)
        return None

    def _rescore(self) -> Record:
        if self.clock not in self._rescored:
            self._rescored = {self.clock: self._pybullet_score()}
        return Record("rescores", self.clock, {"pybullet_score": self._rescored[self.clock]})

    def take_records(self) -> list[Record]:
        records, self._records = self._records, []
        return records

    def closing_records(self) -> list[Record]:
        return [self._rescore()] if self._rescore_every else []

    def _figures(self) -> dict[str, int | float | None]:
        exploded = self.outcome.exploded
        scores, north, east = (part[~exploded] for part in self.outcome)
        distances = np.hypot(north, east)
        measures = {
            "mean_score": scores.mean,
            "best_score": scores.max,
            "mean_distance": distances.mean,
            "mean_north": north.mean,
            "moving": (distances > MOVED).mean,
        }
        figures = {name: float(measure()) if len(scores) else None for name, measure in measures.items()}
        return figures if self._lenient else {**figures, "exploded": int(exploded.sum())}

    def summary(self) -> dict[str, int | float | None]:
        return {**self._figures(), "pybullet_score": self._rescored.get(self.clock)}

    def save(self) -> Arrays:
        past_version_1 = self.scenario.dynamics_version == 1 and not self._lenient
        return {
            "generation": np.array([self.clock], np.int64),
            "grammar": np.frombuffer(self.scenario.brain.grammar.encode(), np.uint8),
            "outcome": np.array(self.outcome),
            **individuals_to_arrays(self.individuals),
            **({"strict": np.ones(1, np.uint8)} if past_version_1 else {}),
        }

    def digest(self) -> str:
        """Streams are keyed by the seed and the generation, so those two stand for them."""
        return packing.digest(self._seed, self.save())

    def close(self) -> None:
        if self._pool:
            self._pool.close()
            self._pool = None
