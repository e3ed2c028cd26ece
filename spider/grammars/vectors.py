"""Genotypes that are vectors of numbers, as optimisers such as CMA-ES need."""

from collections.abc import Callable, Iterable, Sequence
from random import Random
from typing import TYPE_CHECKING, Any

import numpy as np

from neurogeny.errors import InputError
from spider.engines import padded
from spider.grammars import Genotype, Robot
from spider.grammars.controllers import ControlledBrains, Controller, commands_of, name_of

if TYPE_CHECKING:
    import networkx as nx

MOST_GENES = 20_000


def _generator(rng: Random) -> np.random.Generator:
    return np.random.default_rng(int(rng.random() * 2**53))


class VectorGrammar:
    """`controller(genes)` makes a `Controller` for a batch, from an array with a row for each of `size` genes and a
    column for each spider.

    A founder's genes are normal about 0, with the deviation `spread`. Each of a child's has the chance `rate` of a
    normal change with the deviation `change`.
    """

    def __init__(
        self,
        robot: Robot,
        size: int,
        controller: Callable[[np.ndarray], Controller],
        spread: float = 0.5,
        rate: float = 0.1,
        change: float = 0.3,
    ) -> None:
        if not 1 <= size <= MOST_GENES:
            raise InputError(f"a vector has 1 to {MOST_GENES:,} genes, not {size:,}")
        self.robot, self.size, self.spread, self._rate, self._change = robot, size, spread, rate, change
        self._controller, self._name = controller, name_of(controller)
        # Five spiders, since no body has as many joints or senses, so that swapped axes show.
        genes, senses = np.random.default_rng(0).random((size, 5), np.float32), np.zeros((len(robot.senses), 5), "f4")
        commands_of(self._made(genes), senses, 0, len(robot.body.joints), self._name)

    def _made(self, genes: np.ndarray) -> Controller:
        try:
            return self._controller(genes)
        except Exception as error:
            raise InputError(
                f"the controller {self._name} must take genes, and give a function of senses and step: {error!r}"
            ) from error

    def genotype(self, vector: Any) -> Genotype:
        try:
            genes = np.asarray(vector, "<f8")
        except (ValueError, TypeError):
            raise InputError(f"a genotype for {self._name} is {self.size:,} numbers, not {vector!r:.40}") from None
        if genes.shape != (self.size,) or not np.isfinite(genes).all():
            given = f"has the shape {genes.shape}" if np.isfinite(genes).all() else "is not finite"
            raise InputError(f"a genotype for {self._name} is {self.size:,} numbers here, and this one {given}")
        return (genes.tobytes(),)

    def vector(self, genotype: Genotype) -> np.ndarray:
        return np.frombuffer(genotype[0], "<f8")

    def random(self, rng: Random) -> Genotype:
        return self.genotype(_generator(rng).normal(0, self.spread, self.size))

    def child(self, parent: Genotype, mate: Genotype | None, rng: Random) -> Genotype:
        """With a mate, each gene is from either."""
        genes, generator = self.vector(parent), _generator(rng)
        if mate:
            genes = np.where(generator.random(self.size) < 0.5, genes, self.vector(mate))
        changes = generator.normal(0, self._change, self.size) * (generator.random(self.size) < self._rate)
        return self.genotype(genes + changes)

    def grow(self, genotypes: Sequence[Genotype], seeds: Sequence[int]) -> ControlledBrains:
        # With spare columns, since numpy adds up a lone one in another order.
        rows = [self.vector(genotypes[place % len(genotypes)]) for place in range(padded(len(genotypes)))]
        genes = np.ascontiguousarray(np.transpose(rows), np.float32)
        return ControlledBrains(self._made(genes), genes.shape[1], self._name, self.robot)

    def terminals(self) -> "nx.MultiDiGraph":
        """A graph of the senses and the joints, whose numbers are their slots, for `graph` to add to."""
        import networkx as nx

        graph = nx.MultiDiGraph()
        for role, names in ("input", self.robot.senses), ("output", self.robot.body.joints):
            for name in names:
                ends = {"sense": name * (role == "input"), "action": name * (role == "output")}
                graph.add_node(len(graph), label=name, role=role, kind=role, **ends, rule=-1, slot=len(graph))
        return graph

    def graph(self, genotype: Genotype, seed: int) -> "nx.MultiDiGraph":
        """Unless a subclass knows better, the controller is one node between all senses and all joints."""
        middle = add_neuron(graph := self.terminals(), self._name, "controller", slot=-1)
        for number in range(middle):
            add_link(graph, *((number, middle) if number < len(self.robot.senses) else (middle, number)), 1.0)
        return graph

    def write(self, genotype: Genotype) -> list[str]:
        return [" ".join(map(repr, self.vector(genotype).tolist()))]

    def read(self, line: str) -> bytes:
        try:
            numbers = [float(word) for word in line.replace(",", " ").split()]
        except ValueError as error:
            raise InputError(f"a genotype for {self._name} is one line of numbers: {error}") from None
        return self.genotype(numbers)[0]

    def check(self, parts: Iterable[bytes]) -> None:
        if len(parts := list(parts)) != 1 or len(parts[0]) % 8:
            raise InputError(f"a genotype for {self._name} is one line of numbers")
        self.genotype(np.frombuffer(parts[0], "<f8"))


def add_neuron(graph: "nx.MultiDiGraph", label: str, kind: str, **more: Any) -> int:
    """A hidden one. Gives its number, which is also its slot unless that is given."""
    plain = {"label": label, "role": "hidden", "kind": kind, "sense": "", "action": "", "rule": -1, "slot": len(graph)}
    graph.add_node(len(graph), **plain | more)
    return len(graph) - 1


def add_link(graph: "nx.MultiDiGraph", source: int, target: int, weight: float) -> None:
    graph.add_edge(source, target, kind="excitatory" if weight > 0 else "inhibitory", weight=float(weight))
