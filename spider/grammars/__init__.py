"""The grammars that can grow a spider's brain. Each wires one of the core's to the body."""

from collections.abc import Iterable, Sequence
from random import Random
from typing import TYPE_CHECKING, Protocol

from spider.scenario import BrainSettings

if TYPE_CHECKING:
    import networkx as nx

    from neurogeny.neurons.signals import Brains

Genotype = tuple[bytes, ...]
"""Parts that relatives may share."""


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


def grammar_for(settings: BrainSettings, senses: Sequence[str]) -> Grammar:
    if settings.grammar == "geb":
        from spider.grammars.bitstring import BitStringGrammar

        return BitStringGrammar(settings, senses)
    from spider.grammars.lbrain import LBrainGrammar

    return LBrainGrammar(settings, senses)
