"""A scored generation as named arrays. A run's digest is their hash, so their names and types must not change."""

from typing import NamedTuple, Self

import numpy as np

from neurogeny.errors import InputError
from neurogeny.runs.protocol import Arrays
from spider.grammars import Grammar, check_genotypes
from spider.recording.arrays import individuals_from_arrays, individuals_to_arrays
from spider.scenario import SpiderScenario
from spider.selections import Elite
from spider.selections.loading import NO_MEMORY, Memory
from spider.trials.individuals import Individual, Outcome


def _prefixed(prefix: str, arrays: Arrays) -> Arrays:
    return {prefix + name: array for name, array in arrays.items()}


def _under(prefix: str, arrays: Arrays) -> Arrays:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def _memory_to_arrays(memory: Memory) -> Arrays:
    if not memory.purpose:
        return {}
    archive = individuals_to_arrays([one.individual for one in memory.archive])
    archive["figures"] = np.array([(one.score, *one.descriptors) for one in memory.archive])
    purpose = np.frombuffer(memory.purpose.encode(), np.uint8)
    return {"purpose": purpose} | _prefixed("state.", memory.state) | _prefixed("archive.", archive)


def _memory_from_arrays(arrays: Arrays) -> Memory:
    if "purpose" not in arrays:
        return NO_MEMORY
    rows = zip(individuals_from_arrays(_under("archive.", arrays)), arrays["archive.figures"].tolist(), strict=True)
    archive = [Elite(one, score, tuple(descriptors)) for one, (score, *descriptors) in rows]
    return Memory(arrays["purpose"].tobytes().decode(), _under("state.", arrays), archive)


class SavedGeneration(NamedTuple):
    generation: int
    grammar_name: str
    individuals: list[Individual]
    outcome: Outcome
    became_strict: bool
    """Whether this is a run of dynamics version 1 that has stopped scoring explosions."""
    memory: Memory

    def to_arrays(self) -> Arrays:
        return {
            "generation": np.array([self.generation], np.int64),
            "grammar": np.frombuffer(self.grammar_name.encode(), np.uint8),
            "outcome": self.outcome.table,
            **individuals_to_arrays(self.individuals),
            **({"strict": np.ones(1, np.uint8)} if self.became_strict else {}),
            **_memory_to_arrays(self.memory),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(
            generation=int(arrays["generation"][0]),
            grammar_name=arrays["grammar"].tobytes().decode(),
            individuals=individuals_from_arrays(arrays),
            outcome=Outcome.of(arrays["outcome"]),
            became_strict="strict" in arrays,
            memory=_memory_from_arrays(arrays),
        )

    def check(self, scenario: SpiderScenario, grammar: Grammar) -> None:
        """Raise `InputError` unless this population can go on under a scenario, which a fork may have changed."""
        if len(self.individuals) != scenario.evolution.population:
            raise InputError(f"evolution: demes times deme_size must stay at {len(self.individuals):,} spiders")
        if self.grammar_name != scenario.brain.grammar:
            raise InputError("brain.grammar: a population keeps the grammar that it evolved in")
        everyone = self.individuals + [one.individual for one in self.memory.archive]
        check_genotypes(grammar, [one.genotype for one in everyone])  # A fork may have fewer cell types or legs.
