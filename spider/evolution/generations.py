"""The loop of generations: breed, score, record. This is the `Simulation` that the shared run loop drives."""

import math
from collections.abc import Callable, Sequence
from typing import Self

import numpy as np

from neurogeny.runs import packing
from neurogeny.runs.protocol import Arrays, Record, Resources, never
from spider.evolution import breeding
from spider.evolution.explosions import ExplosionPolicy
from spider.evolution.rescoring import Rescorer
from spider.grammars import Genotype
from spider.grammars.files import read_genotype
from spider.recording import tables
from spider.recording.checkpoints import SavedGeneration
from spider.scenario import SpiderScenario
from spider.tasks import CHANCE_ROWS
from spider.trials.evaluator import Evaluator
from spider.trials.individuals import Individual, Outcome
from spider.trials.parallel import ParallelEvaluator
from spider.trials.streams import random_stream
from spider.trials.trial import TrialInterruptedError

_SPIDERS_TRIED_AGAIN = 32


class Evolution:
    """A population. Between calls, `individuals` and `outcome` are those of the scored generation `clock`."""

    broken = False
    """Never true, because a generation that fails leaves the one before it unchanged."""

    def __init__(self, scenario: SpiderScenario, resources: Resources, strict: bool = False) -> None:
        """This has no spiders yet: use `start` or `restore`."""
        self.scenario, self.evaluator, self.clock, self.state = scenario, Evaluator(scenario), 0, "running"
        self.individuals, self.outcome = list[Individual](), Outcome(*np.zeros((3, 0)))
        self._seed, self._records = scenario.seed or 0, list[Record]()
        self._parallel = ParallelEvaluator(self.evaluator, resources)
        self._explosions = ExplosionPolicy(scenario, strict)
        self._rescorer = Rescorer(self.evaluator, self._explosions)

    @classmethod
    def start(cls, scenario: SpiderScenario, resources: Resources) -> Self:
        """Make and score the founders."""
        evolution, count = cls(scenario, resources), scenario.evolution.population
        grammar, development_seed = evolution.evaluator.grammar, None
        if path := scenario.evolution.founders_file:
            genotype, development_seed = read_genotype(grammar, path)
            genotypes = [genotype] * count
        else:
            rng = random_stream(evolution._seed, "founders", 0)
            genotypes = [grammar.random(rng) for _ in range(count)]
        evolution._score_and_record(0, evolution._draw_individuals(0, genotypes, development_seed), never)
        return evolution

    @classmethod
    def restore(cls, scenario: SpiderScenario, saved: Arrays, resources: Resources) -> Self:
        checkpoint = SavedGeneration.from_arrays(saved)
        evolution = cls(scenario, resources, checkpoint.became_strict)
        checkpoint.check(scenario, evolution.evaluator.grammar)
        evolution.clock = checkpoint.generation
        evolution.individuals, evolution.outcome = checkpoint.individuals, checkpoint.outcome
        return evolution

    def advance(self, until: int, interrupted: Callable[[], bool] = never) -> None:
        """Breed and score one generation."""
        if self.clock < until:
            parents, scores = [one.genotype for one in self.individuals], self.outcome.scores.tolist()
            scenario, grammar, generation = self.scenario, self.evaluator.grammar, self.clock + 1
            children = breeding.next_generation(
                parents, scores, scenario.evolution, grammar, self._seed, generation, scenario.dynamics_version
            )
            try:
                self._score_and_record(generation, self._draw_individuals(generation, children), interrupted)
            except TrialInterruptedError:
                self.close()

    def _draw_individuals(
        self, generation: int, genotypes: Sequence[Genotype], development_seed: int | None = None
    ) -> list[Individual]:
        """Give each genotype a development seed, a heading and random numbers for the task."""
        growth, start, task = (random_stream(self._seed, use, generation) for use in ("growth", "start", "task"))
        return [
            Individual(
                genotype,
                seed=int(growth.random() * 2**53) if development_seed is None else development_seed,
                heading=2 * math.pi * start.random(),
                chance=tuple([task.random() for _ in range(CHANCE_ROWS)]),
            )
            for genotype in genotypes
        ]

    def _score_and_record(
        self, generation: int, individuals: list[Individual], interrupted: Callable[[], bool]
    ) -> None:
        outcome = self._parallel.outcome(individuals, interrupted)
        outcome = self._explosions.generation_outcome(outcome, individuals, interrupted)
        self.outcome, self.individuals, self.clock = outcome, individuals, generation
        self._records += tables.generation_records(
            generation, outcome, self.champion, self.scenario.evolution.demes, self._explosions.strict
        )
        if self._rescorer.is_due(generation):
            self._records.append(self._rescore())

    def is_same_but_for_rounding(self) -> bool:
        """Whether the best spiders score much as they did, when tried again on this processor.

        Gaits are chaotic, so other rounding changes some paths entirely. It is enough that a quarter stay alike.
        """
        count = self.scenario.evolution.deme_size if self.scenario.arena.together else _SPIDERS_TRIED_AGAIN
        best = np.arange(count) if self.scenario.arena.together else np.argsort(-self.outcome.scores)[:count]
        again = self.evaluator.outcome([self.individuals[place] for place in best])
        same_end = (again.north == self.outcome.north[best]) & (again.east == self.outcome.east[best])
        alike = np.isclose(again.scores, self.outcome.scores[best], np.where(same_end, 1e-4, 0.02), equal_nan=True)
        return bool(alike.all() if same_end.all() else alike.mean() >= 0.25)

    @property
    def champion(self) -> Individual | None:
        """The spider with the best score, or None if every one exploded."""
        return None if self.outcome.exploded.all() else self.individuals[int(np.nanargmax(self.outcome.scores))]

    def _rescore(self) -> Record:
        return tables.rescore_record(self.clock, self._rescorer.score(self.clock, self.champion))

    def take_records(self) -> list[Record]:
        records, self._records = self._records, []
        return records

    def closing_records(self) -> list[Record]:
        return [self._rescore()] if self._rescorer.period else []

    def summary(self) -> tables.Statistics:
        statistics = tables.statistics(self.outcome, self._explosions.strict)
        return {**statistics, "pybullet_score": self._rescorer.known_score(self.clock)}

    quick_summary = summary

    def save(self) -> Arrays:
        became_strict = self.scenario.dynamics_version == 1 and self._explosions.strict
        grammar = self.scenario.brain.grammar
        return SavedGeneration(self.clock, grammar, self.individuals, self.outcome, became_strict).to_arrays()

    def digest(self) -> str:
        """The seed and the generation decide every random stream, so no stream's state needs hashing."""
        return packing.digest(self._seed, self.save())

    def close(self) -> None:
        self._parallel.close()
