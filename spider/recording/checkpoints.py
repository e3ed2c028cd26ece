"""A scored generation as named arrays. A run's digest is their hash, so their names and types must not change."""

from typing import NamedTuple, Self

import numpy as np

from neurogeny.errors import InputError
from neurogeny.runs.protocol import Arrays
from spider.grammars import Grammar
from spider.recording.arrays import individuals_from_arrays, individuals_to_arrays
from spider.scenario import SpiderScenario
from spider.trials.individuals import Individual, Outcome


class SavedGeneration(NamedTuple):
    generation: int
    grammar_name: str
    individuals: list[Individual]
    outcome: Outcome
    became_strict: bool
    """Whether this is a run of dynamics version 1 that has stopped scoring explosions."""

    def to_arrays(self) -> Arrays:
        return {
            "generation": np.array([self.generation], np.int64),
            "grammar": np.frombuffer(self.grammar_name.encode(), np.uint8),
            "outcome": np.array(self.outcome),
            **individuals_to_arrays(self.individuals),
            **({"strict": np.ones(1, np.uint8)} if self.became_strict else {}),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(
            generation=int(arrays["generation"][0]),
            grammar_name=arrays["grammar"].tobytes().decode(),
            individuals=individuals_from_arrays(arrays),
            outcome=Outcome(*arrays["outcome"]),
            became_strict="strict" in arrays,
        )

    def check(self, scenario: SpiderScenario, grammar: Grammar) -> None:
        """Raise `InputError` unless this population can go on under a scenario, which a fork may have changed."""
        if len(self.individuals) != scenario.evolution.population:
            raise InputError(f"evolution: demes times deme_size must stay at {len(self.individuals):,} spiders")
        if self.grammar_name != scenario.brain.grammar:
            raise InputError("brain.grammar: a population keeps the grammar that it evolved in")
        # Compiled code checks no bounds, and a fork may have fewer cell types.
        grammar.check(max(self.individuals, key=lambda one: len(one.genotype)).genotype)
        for part in {part for one in self.individuals for part in one.genotype}:
            grammar.check([part])
