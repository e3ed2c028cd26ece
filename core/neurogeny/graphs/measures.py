"""What a brain's wiring can do: its functional core, loops, generator units, modules and triads."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import Any

import networkx as nx
import numpy as np

from neurogeny.errors import InputError
from neurogeny.values import SEEDS, as_seed, whole

TRIADS = "021D", "021U", "021C", "111D", "111U", "030T", "030C", "201", "120D", "120U", "120C", "210", "300"
"""The ways to connect three neurons, as networkx names them. `030T` is a feed-forward loop, and `030C` a cycle."""


def functional_core(brain: nx.MultiDiGraph, sensed: Iterable[int] = ()) -> nx.MultiDiGraph:
    """A copy of the part that can affect an action, or one of the output neurons that others have `sensed`.

    Neurons keep their numbers. Nothing outside the core has a link into it, so it behaves as it does in the whole.
    In a brain that no simulator has wired, every output counts as an action.
    """
    ends = {neuron for neuron, action in brain.nodes(data="action") if action}
    if not ends and not brain.graph.get("wired", any("action" in neuron for neuron in brain.nodes.values())):
        ends = {neuron for neuron, role in brain.nodes(data="role") if role == "output"}
    for neuron in sensed:
        if neuron not in brain:
            raise InputError(f"sensed: this brain has no neuron {neuron}")
        ends.add(neuron)
    kept = {neuron for layer in nx.bfs_layers(brain.reverse(copy=False), list(ends)) for neuron in layer}
    core = brain.copy()
    core.remove_nodes_from(set(brain) - kept)
    return core


def feedback_loops(brain: nx.MultiDiGraph, limit: float = 100) -> list[tuple[int, ...]]:
    """The shortest loop through each link: at most `limit` different ones, shortest first.

    A loop lists its neurons in the direction of its links, from the lowest number. A dense brain has far too many
    loops to list them all; `networkx.simple_cycles` does that for a small one.
    """
    from scipy.sparse.csgraph import shortest_path

    limit = limit if limit == math.inf else whole(limit, "limit")
    if nx.is_directed_acyclic_graph(brain):
        return []
    neurons = sorted(brain)
    linked = nx.to_scipy_sparse_array(brain, neurons, weight=None)
    distances, previous = shortest_path(linked, unweighted=True, return_predecessors=True)
    sources, targets = linked.nonzero()
    way_back = distances[targets, sources]
    loops: dict[tuple[int, ...], None] = {}
    for link in np.argsort(way_back, kind="stable")[: np.isfinite(way_back).sum()]:
        if len(loops) >= limit:
            break
        backwards = [sources[link]]
        while backwards[-1] != targets[link]:
            backwards.append(previous[targets[link], backwards[-1]])
        loop = [neurons[place] for place in reversed(backwards)]
        first = loop.index(min(loop))
        loops[(*loop[first:], *loop[:first])] = None
    return sorted(loops, key=lambda loop: (len(loop), loop))


def generator_units(brain: nx.MultiDiGraph) -> list[set[int]]:
    """Groups of neurons that can keep one another active with no input, largest first.

    They are found from the wiring alone: every neuron of a group excites every other, directly or through the rest.
    """
    exciting = nx.DiGraph((source, target) for source, target, kind in brain.edges(data="kind") if kind == "excitatory")
    return _recurrent_groups(exciting)


def modules(brain: nx.MultiDiGraph, seed: Any = 0) -> list[set[int]]:
    """Groups with more links among themselves than chance would give (Louvain), largest first.

    Links of either kind and direction count alike. A neuron with no links is a module of its own.
    """
    return _largest_first(nx.community.louvain_communities(_undirected(brain), seed=as_seed(seed, -SEEDS)))


def modularity(brain: nx.MultiDiGraph, seed: Any = 0) -> float:
    """Newman's Q for the brain's `modules`: the share of links inside them, less that expected. With no links it is 0.

    A sparse brain scores well by chance, so set it against a `rewired` one.

    >>> modularity(nx.MultiDiGraph([(0, 1), (2, 3)]))
    0.5
    """
    return float(nx.community.modularity(_undirected(brain), modules(brain, seed))) if brain.size() else 0.0


def triad_counts(brain: nx.MultiDiGraph) -> dict[str, int]:
    """How many sets of three neurons are connected in each way. Self-links, repeats and links' kinds do not count.

    >>> triad_counts(nx.MultiDiGraph([(0, 1), (1, 2), (0, 2)]))["030T"]
    1
    """
    census = nx.triadic_census(brain)
    return {name: census[name] for name in TRIADS}


def brain_summary(brain: nx.MultiDiGraph, sensed: Iterable[int] = ()) -> dict[str, int]:
    """Counts that describe a brain, as one row of a table. `modules` leaves out neurons that stand alone."""
    roles = Counter(role for _, role in brain.nodes(data="role"))
    kinds = Counter(kind for *_, kind in brain.edges(data="kind"))
    core = functional_core(brain, sensed)
    return {
        "neurons": len(brain),
        "inputs": roles["input"],
        "hidden": roles["hidden"],
        "outputs": roles["output"],
        "excitatory_links": kinds["excitatory"],
        "inhibitory_links": kinds["inhibitory"],
        "core_neurons": len(core),
        "core_inputs": sum(role == "input" for _, role in core.nodes(data="role")),
        "neurons_in_loops": sum(map(len, _recurrent_groups(brain))),
        "generator_units": len(generator_units(brain)),
        "modules": sum(len(module) > 1 for module in modules(brain)),
    }


def _undirected(brain: nx.MultiDiGraph) -> nx.Graph:
    """A pair's weight is the number of links between them."""
    plain = nx.Graph()
    plain.add_nodes_from(sorted(brain))
    counts = Counter((min(pair), max(pair)) for pair in brain.edges())
    plain.add_weighted_edges_from((*pair, count) for pair, count in sorted(counts.items()))
    return plain


def _recurrent_groups(graph: nx.DiGraph) -> list[set[int]]:
    own_source = set(nx.nodes_with_selfloops(graph))
    groups = nx.strongly_connected_components(graph)
    return _largest_first(group for group in groups if len(group) > 1 or group & own_source)


def _largest_first(groups: Iterable[set[int]]) -> list[set[int]]:
    return sorted(groups, key=lambda group: (-len(group), min(group)))
