"""Two controllers with no development, to compare the grammars with."""

import functools
from typing import TYPE_CHECKING, Annotated

import numpy as np
from pydantic import Field

from spider.grammars import Genotype, Robot, grammar
from spider.grammars.vectors import VectorGrammar, add_link, add_neuron

if TYPE_CHECKING:
    import networkx as nx

_Rate = Annotated[float, Field(ge=0, le=1)]
_Change = Annotated[float, Field(ge=0, le=10)]
_SLOWEST, _FASTEST = 90, 20
"""Periods, in steps. They are those of the L-brain's oscillators."""
_CLOCK = "sine", "cosine", "bias"


def _periods(genes: np.ndarray) -> np.ndarray:
    return np.sqrt(_SLOWEST * _FASTEST) * (_FASTEST / _SLOWEST) ** (np.tanh(genes.astype(float)) / 2)


class Network:
    """The first gene is the clock's period. Then come the weights into the hidden neurons, and into the joints.

    Hidden neurons hear the clock, each other and the senses. Joints hear the clock and the hidden neurons.
    """

    def __init__(self, senses: int, hidden: int, genes: np.ndarray) -> None:
        self._speeds, count, own = 2 * np.pi / _periods(genes[0]), genes.shape[1], len(_CLOCK) + hidden
        self.inward = genes[1 : 1 + hidden * (own + senses)].reshape(hidden, own + senses, count)
        self.outward = genes[1 + hidden * (own + senses) :].reshape(-1, own, count)
        self._values = np.zeros((own + senses, count), np.float32)
        self._values[_CLOCK.index("bias")], self._own = 1, own
        self.hidden = self._values[:own]
        """With the clock."""

    def __call__(self, senses: np.ndarray, step: int) -> np.ndarray:
        values, phases = self._values, self._speeds * step
        values[0], values[1] = np.sin(phases), np.cos(phases)
        commands = np.einsum("jin,in->jn", self.outward, self.hidden)
        if len(self.inward):
            values[self._own :] = senses
            np.tanh(np.einsum("jin,in->jn", self.inward, values), values[len(_CLOCK) : self._own])
        return commands

    def silence(self, spider: int, row: int) -> None:
        self.inward[:, row, spider] = self.outward[:, row, spider] = 0


class NetworkGrammar(VectorGrammar):
    def __init__(self, robot: Robot, name: str, hidden: int, rate: float, change: float) -> None:
        own, network = len(_CLOCK) + hidden, functools.partial(Network, len(robot.senses), hidden)
        network.__name__ = name  # type: ignore[attr-defined]
        size = 1 + hidden * (own + len(robot.senses)) + len(robot.body.joints) * own
        super().__init__(robot, size, network, rate=rate, change=change)
        self._network = network

    def graph(self, genotype: Genotype, seed: int) -> "nx.MultiDiGraph":
        genes, graph, senses = self.vector(genotype)[:, None], self.terminals(), len(self.robot.senses)
        network, joints, period = self._network(genes), range(senses, len(graph)), round(_periods(genes[0]).item(), 1)
        own = [add_neuron(graph, name, "oscillating", period=period) for name in _CLOCK[:2]]
        own += [add_neuron(graph, "bias", "constant")]
        own += [add_neuron(graph, f"sigmoid {number}", "sigmoid") for number in range(len(network.inward))]
        layers = (own[len(_CLOCK) :], [*own, *range(senses)], network.inward), (joints, own, network.outward)
        for targets, sources, weights in layers:
            for (target, source), weight in np.ndenumerate(weights[..., 0]):
                add_link(graph, sources[source], targets[target], weight)
        return graph


@grammar
def sine(robot: Robot, rate: _Rate = 0.1, change: _Change = 0.3) -> NetworkGrammar:
    """A blind pattern generator: one period, and each joint's own amplitude, phase and middle."""
    return NetworkGrammar(robot, "sine", 0, rate, change)


@grammar
def direct(
    robot: Robot, hidden: Annotated[int, Field(ge=1, le=64)] = 6, rate: _Rate = 0.05, change: _Change = 0.3
) -> NetworkGrammar:
    """A recurrent network with a clock, and a gene for each weight."""
    return NetworkGrammar(robot, "direct", hidden, rate, change)
