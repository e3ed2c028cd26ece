"""A brain with its like neurons merged, so that its picture can be read."""

import os
from collections import defaultdict
from collections.abc import Container
from typing import Any

import networkx as nx
import numpy as np

from neurogeny.values import whole

_FUNCTION = ("role", "action", "sense", "kind")


def merged(brain: nx.MultiDiGraph, core: Container[int] | None = None, most_links: int = 16) -> nx.MultiDiGraph:
    """A node for each group of like neurons, and a link for all those of one kind from one group to another.

    Only neurons of the same role, action, sense and kind are merged, and none in the `core` with one outside it. Those
    with the same links always are. Then, while there are over `most_links` links, so are the groups whose links are
    most alike. The graph's `exact` says whether that was never needed; if it was, a link may join only some members.

    A node has its lowest member's number, a `count`, a list of `members`, and the attributes that they share. Where
    their labels differ, its `label` is their common start and `*`. A link has a `count` and the sum of the weights.
    Links within a group go from its node to itself.
    """
    neurons = sorted(brain)
    sorts = [(core is None or neuron in core, *map(brain.nodes[neuron].get, _FUNCTION)) for neuron in neurons]
    places, exact = _groups(_linked(brain, neurons), sorts, whole(most_links, "most_links"))
    groups = [sorted(neurons[place] for place in group) for group in places]
    graph = nx.MultiDiGraph()
    graph.graph.update(brain.graph, exact=exact)
    graph.add_nodes_from((group[0], _shared(brain, group)) for group in groups)
    node_of = {neuron: group[0] for group in groups for neuron in group}
    weights = defaultdict(list)
    for source, target, link in brain.edges(data=True):
        weights[node_of[source], node_of[target], link["kind"]].append(link.get("weight", 1.0))
    for (source, target, kind), each in sorted(weights.items()):
        graph.add_edge(source, target, kind=kind, weight=sum(each), count=len(each))
    return graph


def _linked(brain: nx.MultiDiGraph, neurons: list[int]) -> np.ndarray:
    """By kind, source and target."""
    place, linked = {neuron: index for index, neuron in enumerate(neurons)}, np.zeros((2, *[len(neurons)] * 2), bool)
    for source, target, kind in brain.edges(data="kind"):
        linked[int(kind == "inhibitory"), place[source], place[target]] = True
    return linked


def _groups(linked: np.ndarray, sorts: list[Any], most_links: int) -> tuple[list[list[int]], bool]:
    """Places of neurons, grouped by average linkage, and whether all in each group have the same links."""
    differences = _differences(linked)
    sort = np.array([sorts.index(one) for one in sorts])
    differences[(sort[:, None] != sort) | np.eye(len(sorts), dtype=bool)] = np.inf
    groups, linked, exact = {place: [place] for place in range(len(sorts))}, linked.copy(), True
    while np.isfinite(least := differences.min(initial=np.inf)) and (not least or linked.sum() > most_links):
        kept, gone = divmod(int(differences.argmin()), len(sorts))
        sizes = [len(groups[kept]), len(groups[gone])]
        differences[kept] = differences[:, kept] = np.average(differences[[kept, gone]], axis=0, weights=sizes)
        differences[gone] = differences[:, gone] = np.inf
        linked[:, kept] |= linked[:, gone]
        linked[:, :, kept] |= linked[:, :, gone]
        linked[:, gone] = linked[:, :, gone] = False
        groups[kept] += groups.pop(gone)
        exact &= not least
    return list(groups.values()), exact


def _differences(linked: np.ndarray) -> np.ndarray:
    """For each pair of neurons, the share of their links that only one of them has."""
    to_itself, linked = linked.diagonal(axis1=1, axis2=2).T, linked & ~np.eye(linked.shape[1], dtype=bool)
    links = np.concatenate([*linked, *linked.transpose(0, 2, 1), to_itself], axis=1).astype(float)
    totals = links.sum(axis=1)[:, None] + links.sum(axis=1)
    # If each has a link to the other, both have it in common, going out and coming in.
    mutual = (linked & linked.transpose(0, 2, 1)).sum(axis=0)
    return (totals - 2 * links @ links.T - 4 * mutual) / np.maximum(totals, 1)


def _shared(brain: nx.MultiDiGraph, members: list[int]) -> dict[str, Any]:
    first, *others = neurons = [brain.nodes[member] for member in members]
    values = {name: value for name, value in first.items() if all(other.get(name) == value for other in others)}
    if "label" in first and "label" not in values:
        values["label"] = os.path.commonprefix([neuron["label"] for neuron in neurons]) + "*"  # noqa: RUF071 (not paths)
    return values | {"count": len(members), "members": members}
