"""How different two brains are, without matching their neurons one to one."""

import itertools
from collections import Counter
from collections.abc import Hashable, Iterable

import networkx as nx
import numpy as np

_Parts = list[Counter[Hashable]]


def brain_distance(first: nx.MultiDiGraph, second: nx.MultiDiGraph) -> float:
    """From 0, for brains with the same parts, to 1, for brains with nothing in common.

    It is the mean of four weighted Jaccard distances: between the counts of each sort of neuron and of each sort of
    link, with neurons sorted first by what they do (role, action, sense and kind) and then by label as well. So it
    obeys the triangle inequality, ignores neuron numbers and weights, and takes time in proportion to the links.
    """
    return _between(_parts(first), _parts(second))


def brain_distances(brains: Iterable[nx.MultiDiGraph]) -> np.ndarray:
    """The square matrix of `brain_distance` between every pair. Each brain is read once."""
    parts = [_parts(brain) for brain in brains]
    distances = np.zeros((len(parts), len(parts)))
    for first, second in itertools.combinations(range(len(parts)), 2):
        distances[first, second] = distances[second, first] = _between(parts[first], parts[second])
    return distances


def _parts(brain: nx.MultiDiGraph) -> _Parts:
    function = ("role", "action", "sense", "kind")
    links = list(brain.edges(data="kind"))
    parts: _Parts = []
    for keys in (function, (*function, "label")):
        sort = {neuron: tuple(values.get(key, "") for key in keys) for neuron, values in brain.nodes(data=True)}
        parts += Counter(sort.values()), Counter((sort[source], sort[target], kind) for source, target, kind in links)
    return parts


def _between(first: _Parts, second: _Parts) -> float:
    return sum(map(_jaccard, first, second)) / len(first)


def _jaccard(first: Counter[Hashable], second: Counter[Hashable]) -> float:
    shared = sum(min(first[part], second[part]) for part in first.keys() & second.keys())
    either = first.total() + second.total() - shared
    return 1 - shared / either if either else 0.0
