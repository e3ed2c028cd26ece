"""The grammars that can make a spider's brain from a genotype, and the interface for more."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from random import Random
from typing import TYPE_CHECKING, NamedTuple, Protocol

from neurogeny.errors import InputError
from spider.body import Body
from spider.scenario import BrainSettings

if TYPE_CHECKING:
    import networkx as nx

    from neurogeny.neurons.signals import Brains

Genotype = tuple[bytes, ...]
"""A sequence of parts, such as rules. Relatives share the parts that they have in common."""


class Grammar(Protocol):
    def random(self, rng: Random) -> Genotype: ...

    def child(self, parent: Genotype, mate: Genotype | None, rng: Random) -> Genotype: ...

    def grow(self, genotypes: Sequence[Genotype], seeds: Sequence[int]) -> "Brains": ...

    def graph(self, genotype: Genotype, seed: int) -> "nx.MultiDiGraph": ...

    def write(self, genotype: Genotype) -> list[str]:
        """Lines that a person can read."""

    def read(self, line: str) -> bytes:
        """The part that one of those lines stands for, or an `InputError`."""

    def check(self, parts: Iterable[bytes]) -> None:
        """Raise `InputError` unless these parts can be a genotype under the present settings."""


def check_genotypes(grammar: Grammar, genotypes: Sequence[Genotype]) -> None:
    """Compiled code checks no bounds. Relatives share most of their parts, so each is checked once."""
    if not all(isinstance(part, bytes) for genotype in genotypes for part in genotype):
        raise InputError("each part of a genotype is bytes")
    grammar.check(sorted(genotypes, key=len)[-1])
    for part in {part for genotype in genotypes for part in genotype}:
        grammar.check([part])


class Robot(NamedTuple):
    """What a brain is for."""

    senses: tuple[str, ...]
    body: Body
    brain: BrainSettings


@dataclass(frozen=True)
class GrammarPlugin:
    function: Callable[..., Grammar]


def grammar(function: Callable[..., Grammar]) -> GrammarPlugin:
    """Make a plugin of `function(robot, parameter=default, ...)`, which gives a `Grammar` such as a `VectorGrammar`."""
    return GrammarPlugin(function)
