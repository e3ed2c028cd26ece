"""Making one generation from the last: the interface for selection plugins, and what they are given."""

import bisect
import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, NamedTuple

import numpy as np

from neurogeny.runs.protocol import Arrays
from spider.grammars import Genotype, Grammar
from spider.grammars.vectors import VectorGrammar
from spider.scenario import SpiderScenario
from spider.selections.migration import migrate, migrate_as_version_1
from spider.trials.individuals import Individual, Outcome, draw_seed
from spider.trials.streams import random_stream

Chooser = Callable[[Sequence[float], int, Random], Sequence[int]]
"""From one deme's scores, a count and a generator, the places of that many parents."""


class Child(NamedTuple):
    genotype: Genotype
    parent: int | None = None
    """Its place in the last generation, if it has one there."""
    seed: int | None = None
    """A development seed, in place of a new one."""


class Elite(NamedTuple):
    individual: Individual
    score: float
    descriptors: tuple[float, ...]


class Generation:
    """One that has been scored. Demes lie end to end, and a spider whose score is nan has exploded."""

    def __init__(
        self,
        scenario: SpiderScenario,
        grammar: Grammar,
        number: int,
        individuals: Sequence[Individual],
        outcome: Outcome,
    ) -> None:
        self._scenario, self.grammar, self.number, self.individuals = scenario, grammar, number, list(individuals)
        self.scores, self.descriptors = outcome.scores.copy(), outcome.descriptors.T.copy()
        self._mutation, self.rng = self._stream("mutation"), np.random.default_rng(draw_seed(self._stream("plugin")))
        self.ranges: list[tuple[float, float]] = []
        """Of each descriptor, which is a column of `descriptors`."""
        self.made: set[Genotype] = set()
        """Those that the grammar has made here, which need no check."""
        self.state: Arrays = {}
        """Arrays of numbers, which the next generation gets as they were left. Checkpoints keep them."""
        self.archive: list[Elite] = []
        """The same, for spiders. `run.archive()` gives them."""

    def _stream(self, use: str) -> Random:
        return random_stream(self._scenario.seed or 0, use, self.number + 1)

    def children(self, choose: Chooser) -> list[Child]:
        """Those of the parents that are chosen in each deme, with elites, crossover, mutation and migration."""
        settings, selection, sex = self._scenario.evolution, self._stream("selection"), self._stream("sex")
        scored, children = np.flatnonzero(~np.isnan(self.scores)).tolist(), list[Child]()
        for first in range(0, settings.population, settings.deme_size):
            # A deme that has lost all its spiders takes its parents from all the others.
            ends = (bisect.bisect_left(scored, end) for end in (first, first + settings.deme_size))
            pool = scored[slice(*ends)] or scored
            elites = sorted(pool, key=lambda place: -self.scores[place])[: settings.elites] if settings.elites else []
            children += [Child(self.individuals[one].genotype, one, self.individuals[one].seed) for one in elites]
            local, count = self.scores[pool].tolist(), settings.deme_size - len(elites)
            for parent, mate in zip(choose(local, count, selection), choose(local, count, sex), strict=True):
                other = self.individuals[pool[mate]].genotype if sex.random() < settings.crossover else None
                genotype = self.grammar.child(self.individuals[pool[parent]].genotype, other, self._mutation)
                children.append(Child(genotype, pool[parent]))
                self.made.add(genotype)
        if settings.elites:  # Migration pairs children by their places, so elites must not always come first.
            for first in range(0, settings.population, size := settings.deme_size):
                children[first : first + size] = sorted(children[first : first + size], key=lambda _: sex.random())
        move = migrate_as_version_1 if self._scenario.dynamics_version == 1 else migrate
        move(children, settings, self._stream("migration"))
        return children

    def mutant(self, genotype: Genotype) -> Child:
        self.made.add(child := self.grammar.child(genotype, None, self._mutation))
        return Child(child)

    def newcomers(self) -> list[Child]:
        """A whole generation of random genotypes."""
        return [Child(self.grammar.random(self._mutation)) for _ in self.individuals]

    @property
    def vectors(self) -> np.ndarray:
        """A row for each spider, if the grammar is a `VectorGrammar`."""
        assert isinstance(self.grammar, VectorGrammar), "the selection must say `vectors=True`"
        return np.array([self.grammar.vector(one.genotype) for one in self.individuals])

    def from_vectors(self, vectors: Any) -> list[Child]:
        assert isinstance(self.grammar, VectorGrammar), "the selection must say `vectors=True`"
        return [Child(self.grammar.genotype(vector)) for vector in vectors]


@dataclass(frozen=True)
class Selection:
    """Made by `selection`."""

    function: Callable[..., Sequence[Child]]
    describes: bool
    vectors: bool
    needs: str
    fewest: int


def selection(
    function: Callable[..., Sequence[Child]] | None = None,
    /,
    *,
    describes: bool = False,
    vectors: bool = False,
    needs: str = "",
    fewest: int = 1,
) -> Any:
    """Make a plugin of `function(generation, parameter=default, ...)`, which gives as many children as it has spiders.

    It gets descriptors only if it `describes`. A scenario is refused if it asks for `vectors` and the grammar has none,
    if a module that it `needs` is not installed, or if there are under `fewest` spiders.
    """
    made = functools.partial(Selection, describes=describes, vectors=vectors, needs=needs, fewest=fewest)
    return made(function) if function else made
