"""The graph of a Geb brain, whose outputs matter if they drive an action or if a neighbour hears them."""

from collections.abc import Iterable

import networkx as nx

from neurogeny.graphs import functional_core
from neurogeny.graphs.brains import BrainGraph


def sensed_outputs(brain: nx.MultiDiGraph, listeners: Iterable[nx.MultiDiGraph]) -> set[int]:
    """The output neurons of a brain that some input of these brains would match."""
    inputs = [neuron for other in listeners for neuron in other.nodes.values() if neuron["role"] == "input"]
    starts = tuple({neuron["label"][1:] for neuron in inputs if "plugin" not in neuron})
    return {n for n, neuron in brain.nodes.items() if neuron["role"] == "output" and neuron["label"].startswith(starts)}


class GebBrainGraph(BrainGraph):
    def core(self) -> nx.MultiDiGraph:
        """What can affect an action, or a signal that its own kind hears."""
        return functional_core(self, sensed_outputs(self, [self]))
