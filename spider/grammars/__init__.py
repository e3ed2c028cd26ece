"""The grammars that can grow a spider's brain. Each connects a grammar from `neurogeny` to senses and joints."""

from collections.abc import Iterable, Sequence
from random import Random
from typing import TYPE_CHECKING, Protocol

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
