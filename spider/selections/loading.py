"""Finding the selection that a scenario names, calling it safely, and keeping its state."""

import importlib.util
import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from neurogeny.errors import InputError, NeurogenyError
from neurogeny.plugins import ConfiguredPlugin, PluginGroup
from neurogeny.runs.protocol import Arrays
from neurogeny.runs.stopping import abandonable
from neurogeny.values import SEEDS
from spider.grammars import Grammar, check_genotypes
from spider.grammars.vectors import VectorGrammar
from spider.scenario import SpiderScenario
from spider.selections import Child, Elite, Generation, Selection
from spider.tasks.loading import LoadedTask
from spider.trials.individuals import Individual, Outcome

SELECTIONS = PluginGroup("spider.selections", "selection", Selection)


class Memory(NamedTuple):
    """What a selection keeps from one generation to the next."""

    purpose: str
    """A fork with another selection, task, body or brain starts afresh."""
    state: Arrays
    archive: list[Elite]


NO_MEMORY = Memory("", {}, [])


class LoadedSelection(ConfiguredPlugin):
    def __init__(self, scenario: SpiderScenario, task: LoadedTask, grammar: Grammar) -> None:
        super().__init__(SELECTIONS, scenario.selection, scenario, "evolution.selection")
        self._scenario, self._task, self._grammar, self.describes = scenario, task, grammar, self.plugin.describes
        if (module := self.plugin.needs) and not importlib.util.find_spec(module):
            raise InputError(f"evolution.selection: the {self.title} needs {module}: pip install {module}")
        if self.plugin.vectors and not isinstance(grammar, VectorGrammar):
            raise InputError(
                f"evolution.selection: the {self.title} needs genotypes that are vectors, such as those of the "
                f"brain.grammar sine or direct, and not {scenario.brain.grammar}"
            )
        if scenario.evolution.population < self.plugin.fewest:
            raise InputError(f"evolution.selection: the {self.title} needs {self.plugin.fewest} spiders or more")
        # Settings that later releases add have defaults, and so leave this as it is.
        settings = scenario.model_dump(
            include={
                "task": True,
                "body": True,
                "arena": True,
                "brain": True,
                "grammars": True,
                "evolution": {"trials"},
            },
            exclude_defaults=True,
        )
        self._purpose = f"{self.title} {json.dumps(settings, sort_keys=True)}"

    def first_memory(self) -> Memory:
        """One that describes always has a purpose, which says what the generation's descriptors are of."""
        return Memory(self._purpose, {}, []) if self.describes else NO_MEMORY

    def has_forgotten(self, memory: Memory) -> bool:
        return memory.purpose != self._purpose

    def children(
        self, number: int, individuals: Sequence[Individual], outcome: Outcome, memory: Memory
    ) -> tuple[list[Child], Memory]:
        """Those of a generation. The memory that it is given does not change."""
        generation = Generation(self._scenario, self._grammar, number, individuals, outcome)
        if outcome.exploded.all():
            return generation.newcomers(), memory
        generation.ranges = [(low, high) for _, low, high in self._task.descriptors]
        if not self.has_forgotten(memory):
            generation.state = {name: array.copy() for name, array in memory.state.items()}
            generation.archive = list(memory.archive)
        try:
            with abandonable():
                children = list(self.plugin.function(generation, *self.parameters))
            state = {str(name): np.array(value) for name, value in sorted(generation.state.items())}
        except Exception as error:
            raise NeurogenyError(f"the {self.title} failed: {error!r}") from error
        try:
            self._check(generation, children, state)
        except InputError as error:
            raise NeurogenyError(f"the {self.title} gave what cannot be used: {error}") from None
        is_kept = state or generation.archive
        return children, Memory(self._purpose, state, generation.archive) if is_kept else self.first_memory()

    def _check(self, generation: Generation, children: list[Child], state: Arrays) -> None:
        count = len(generation.individuals)
        if len(children) != count or not all(isinstance(one, Child) for one in children):
            raise InputError(
                f"it must give a list of {count:,}, each a spider.Child, as `generation.from_vectors` does"
            )
        if any(array.dtype.kind not in "biuf" for array in state.values()):
            raise InputError("its state may hold only arrays of numbers")
        if not all(isinstance(one, Elite) and isinstance(one.individual, Individual) for one in generation.archive):
            raise InputError("its archive may hold only spider.Elite, each with one of a generation's individuals")
        for genotype, parent, seed in children:
            if not (isinstance(genotype, tuple) and genotype and isinstance(genotype[0], bytes)):
                raise InputError(f"a child's genotype is a tuple of bytes, not a {type(genotype).__name__}")
            for number, end in (parent, count), (seed, SEEDS):
                if number is not None and not (isinstance(number, int | np.integer) and 0 <= number < end):
                    raise InputError(f"a child's parent or seed is {number!r}, not a whole number from 0 to {end - 1}")
        if others := [one.genotype for one in children if one.genotype not in generation.made]:
            check_genotypes(self._grammar, others)
