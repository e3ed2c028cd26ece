"""The loop of generations: breed, score, record. This is the `Simulation` that the shared run loop drives."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Self

import numpy as np

from neurogeny.runs import packing
from neurogeny.runs.protocol import Arrays, Record, Resources, never
from spider.evolution import champions
from spider.evolution.explosions import ExplosionPolicy
from spider.evolution.rescoring import Rescorer
from spider.grammars.files import read_genotype
from spider.recording import tables
from spider.recording.checkpoints import SavedGeneration
from spider.scenario import SpiderScenario
from spider.selections import Child
from spider.selections.loading import NO_MEMORY, LoadedSelection, Memory
from spider.trials.evaluator import Evaluator
from spider.trials.individuals import Champion, Individual, Outcome, draw_chance, draw_seed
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
        self.individuals, self.outcome = list[Individual](), Outcome.of(np.zeros((3, 0)))
        self._seed, self._records = scenario.seed or 0, list[Record]()
        self.selection = LoadedSelection(scenario, self.evaluator.task, self.evaluator.grammar)
        self.memory, self.parents = NO_MEMORY, list[int | None]()
        """Each spider's parent's place is known only for a generation that was bred since the last `restore`."""
        self._parallel = ParallelEvaluator(self.evaluator, resources, self.selection.describes)
        self._effort, self._champions = champions.EFFORTS[self.evaluator.task.engine], dict[int, Champion | None]()
        apart = self._effort.spiders_between // (scenario.evolution.population * scenario.evolution.trials)
        self._champion_every = scenario.record.champion_every or min(max(1, apart), champions.MOST_APART)
        self._explosions = ExplosionPolicy(scenario, strict)
        self._rescorer = Rescorer(self.evaluator)
        self._goes_on = False
        """Whether it is in the middle of a run, whose checkpoints do not wait for PyBullet."""

    @classmethod
    def start(cls, scenario: SpiderScenario, resources: Resources) -> Self:
        """Make and score the founders."""
        evolution, count = cls(scenario, resources), scenario.evolution.population
        grammar = evolution.evaluator.grammar
        if path := scenario.evolution.founders_file:
            genotype, development_seed = read_genotype(grammar, path)
            founders = [Child(genotype, seed=development_seed)] * count
        else:
            rng = random_stream(evolution._seed, "founders", 0)
            founders = [Child(grammar.random(rng)) for _ in range(count)]
        evolution._score_and_record(0, founders, evolution.selection.first_memory(), never)
        return evolution

    @classmethod
    def restore(cls, scenario: SpiderScenario, saved: Arrays, resources: Resources) -> Self:
        checkpoint = SavedGeneration.from_arrays(saved)
        evolution = cls(scenario, resources, checkpoint.became_strict)
        checkpoint.check(scenario, evolution.evaluator.grammar)
        evolution.clock, evolution.memory = checkpoint.generation, checkpoint.memory
        evolution.individuals, evolution.outcome = checkpoint.individuals, checkpoint.outcome
        return evolution

    def advance(self, until: int, interrupted: Callable[[], bool] = never) -> None:
        """Breed and score one generation."""
        if self.clock < until:
            try:
                self._score_and_record(self.clock + 1, *self.next_children(interrupted), interrupted)
            except TrialInterruptedError:
                self.close()
        self._goes_on = self.clock < until and not interrupted()

    def next_children(self, interrupted: Callable[[], bool] = never) -> tuple[list[Child], Memory]:
        """Changes nothing."""
        outcome = self.outcome
        if self.selection.describes and self.selection.has_forgotten(self.memory):
            outcome = self._parallel.outcome(self.individuals, interrupted)  # A fork may need other descriptors.
        return self.selection.children(self.clock, self.individuals, outcome, self.memory)

    def skip(self, scores: np.ndarray) -> None:
        """Breed one generation, and take these as its scores. It makes no records."""
        children, self.memory = self.next_children()
        self.individuals, self.parents = self._drawn(self.clock + 1, children), [one.parent for one in children]
        self.outcome, self.clock = Outcome.of(np.array([scores, *np.full((2, len(scores)), np.nan)])), self.clock + 1

    def _drawn(self, generation: int, children: Sequence[Child]) -> list[Individual]:
        """Give each a development seed, a heading and random numbers for the task."""
        growth, start, task = (random_stream(self._seed, use, generation) for use in ("growth", "start", "task"))
        return [
            Individual(
                genotype, draw_seed(growth) if seed is None else seed, 2 * math.pi * start.random(), draw_chance(task)
            )
            for genotype, _, seed in children
        ]

    def _score_and_record(
        self, generation: int, children: list[Child], memory: Memory, interrupted: Callable[[], bool]
    ) -> None:
        individuals = self._drawn(generation, children)
        outcome = self._parallel.outcome(individuals, interrupted)
        outcome = self._explosions.generation_outcome(outcome, individuals, interrupted)
        candidates = champions.candidates_of(individuals, outcome, self.evaluator.task.engine, memory.archive)
        if is_due := generation % self._champion_every == 0:
            self._choose(generation, candidates, interrupted)
        self.outcome, self.individuals, self.clock, self.memory = outcome, individuals, generation, memory
        self.parents = [one.parent for one in children]
        self._records += tables.generation_records(
            generation, outcome, candidates, self.scenario.evolution.demes, self._explosions.strict
        )
        self._records += [tables.retry_record(generation, self.champion)] if is_due else []
        self._records += [self._rescore()] if self._rescorer.is_due(generation) else []

    def is_same_but_for_rounding(self) -> bool:
        """Whether the best spiders score much as they did, when tried again on this processor.

        Gaits are chaotic, so other rounding changes some paths entirely. It is enough that a quarter stay alike.
        """
        count = self.scenario.evolution.deme_size if self.scenario.arena.together else _SPIDERS_TRIED_AGAIN
        best = np.arange(count) if self.scenario.arena.together else np.argsort(-self.outcome.scores)[:count]
        again = self.evaluator.mean_outcome([self.individuals[place] for place in best])
        same_end = (again.north == self.outcome.north[best]) & (again.east == self.outcome.east[best])
        alike = np.isclose(again.scores, self.outcome.scores[best], np.where(same_end, 1e-4, 0.02), equal_nan=True)
        return bool(alike.all() if same_end.all() else alike.mean() >= 0.25)

    @functools.cached_property
    def _alone(self) -> Evaluator:
        arena = self.scenario.arena.model_copy(update={"together": False, "engine": self.evaluator.task.engine})
        return Evaluator(self.scenario.model_copy(update={"arena": arena}))

    def _choose(self, generation: int, candidates: list[Individual], interrupted: Callable[[], bool]) -> None:
        champion = champions.champion_among(self._alone, candidates, generation, interrupted) if candidates else None
        self._champions = {generation: champion}

    @property
    def champion(self) -> Champion | None:
        """None if every spider exploded. Asking again for the same generation runs no new trial."""
        if self.clock not in self._champions:
            engine = self.evaluator.task.engine
            candidates = champions.candidates_of(self.individuals, self.outcome, engine, self.memory.archive)
            self._choose(self.clock, candidates, never)
        return self._champions[self.clock]

    @property
    def _closes_with_champion(self) -> bool:
        return self.scenario.arena.steps <= self._effort.most_steps_to_close

    def _rescore(self) -> Record:
        return tables.rescore_record(self.clock, self._rescorer.score(self.clock, self.champion))

    def take_records(self) -> list[Record]:
        records, self._records = self._records, []
        return records

    def closing_records(self) -> list[Record]:
        records = [tables.retry_record(self.clock, self.champion)] if self._closes_with_champion else []
        return records + ([self._rescore()] if self._rescorer.closes and not self._goes_on else [])

    def _summary(self, champion: Champion | None) -> tables.Statistics:
        statistics = tables.statistics(self.outcome, self._explosions.strict) | tables.champion_figures(champion)
        return {**statistics, "pybullet_score": self._rescorer.known_score(self.clock)}

    def summary(self) -> tables.Statistics:
        """A generation that was restored may be a fork's parent's, whose champion these settings cannot give."""
        can_choose = self._closes_with_champion and self.parents
        return self._summary(self.champion if can_choose else self._champions.get(self.clock))

    def quick_summary(self) -> tables.Statistics:
        """With the latest champion that has been chosen."""
        return self._summary(next(iter(self._champions.values()), None))

    def save(self) -> Arrays:
        became_strict = self.scenario.dynamics_version == 1 and self._explosions.strict
        grammar = self.scenario.brain.grammar
        return SavedGeneration(
            self.clock, grammar, self.individuals, self.outcome, became_strict, self.memory
        ).to_arrays()

    def digest(self) -> str:
        """The seed and the generation decide every random stream, so no stream's state needs hashing."""
        return packing.digest(self._seed, self.save())

    def close(self) -> None:
        self._parallel.close()
