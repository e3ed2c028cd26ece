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
from spider.grammars import Grammar
from spider.grammars.vectors import VectorGrammar
from spider.scenario import SpiderScenario
from spider.selections import Child, Elite, Generation, Selection
from spider.tasks.loading import LoadedTask
from spider.trials.individuals import Individual, Outcome

SELECTIONS = PluginGroup("spider.selections", "selection", Selection)
_EXTRAS = {"cma": "cma", "ribs": "map-elites"}


class Memory(NamedTuple):
    """What a selection keeps from one generation to the next."""

    purpose: str
    """A fork with another selection, task or body starts afresh."""
    state: Arrays
    archive: list[Elite]


NO_MEMORY = Memory("", {}, [])


class LoadedSelection(ConfiguredPlugin):
    def __init__(self, scenario: SpiderScenario, task: LoadedTask, grammar: Grammar) -> None:
        super().__init__(SELECTIONS, scenario.selection, scenario, "evolution.selection")
        self._scenario, self._task, self._grammar, self.describes = scenario, task, grammar, self.plugin.describes
        if (module := self.plugin.needs) and not importlib.util.find_spec(module):
            package = f"'neurogeny[{_EXTRAS[module]}]'" if module in _EXTRAS else module
            raise InputError(f"evolution.selection: the {self.title} needs {module}: pip install {package}")
        if self.plugin.vectors and not isinstance(grammar, VectorGrammar):
            raise InputError(
                f"evolution.selection: the {self.title} needs genotypes that are vectors, such as those of the "
                f"brain.grammar sine or direct, and not {scenario.brain.grammar}"
            )
        # Settings that later releases add have defaults, and so leave this as it is.
        settings = scenario.model_dump(include={"task", "body", "arena"}, exclude_defaults=True)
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
        if len(children) != len(individuals) or not all(isinstance(one, Child) for one in children):
            raise NeurogenyError(f"the {self.title} must give a list of {len(individuals):,}, each a spider.Child")
        if any(array.dtype.kind not in "biuf" for array in state.values()):
            raise NeurogenyError(f"the {self.title} may keep only arrays of numbers in its state")
        is_kept = state or generation.archive
        return children, Memory(self._purpose, state, generation.archive) if is_kept else self.first_memory()
