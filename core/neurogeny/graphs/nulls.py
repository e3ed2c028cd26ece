"""Brains wired by chance, against which to judge a real one's measures."""

from collections import Counter
from typing import Any

import networkx as nx
import numpy as np

from neurogeny.values import as_seed

_TRIES_PER_LINK = 100


def rewired(brain: nx.MultiDiGraph, seed: Any = 0) -> nx.MultiDiGraph:
    """A copy wired at random, in which every neuron has as many links in and out, of each kind, as it had.

    Links of one kind trade targets, and never so as to make a self-link or repeat a link. Any that the brain already
    has stay where they are. Where the degrees allow no other wiring, as in a star, the copy is wired like the original.

    >>> star = nx.MultiDiGraph([(0, 1), (0, 2), (0, 3)])
    >>> sorted(rewired(star).edges())
    [(0, 1), (0, 2), (0, 3)]
    """
    random, null = np.random.default_rng(as_seed(seed)), nx.create_empty_copy(brain)
    by_kind: dict[Any, list[tuple[Any, Any, dict[str, Any]]]] = {}
    for link in brain.edges(data=True):
        by_kind.setdefault(link[2].get("kind"), []).append(link)
    for links in by_kind.values():
        sources, targets, attributes = zip(*links, strict=True)
        null.add_edges_from(zip(sources, _traded(sources, targets, random), attributes, strict=True))
    return null


def _traded(sources: tuple[Any, ...], first_targets: tuple[Any, ...], random: np.random.Generator) -> list[Any]:
    """New targets for links of one kind, by the chain of Rao, Jana and Bandyopadhyay (1996).

    Two links trade targets, or a loop of three is reversed, which trades alone cannot always do. A try that fails
    counts too, so that every wiring is in the end equally likely. `networkx.directed_edge_swap` will not do: it needs
    a path of three links, so it never changes a brain whose inputs go straight to its outputs.
    """
    pairs, targets = list(zip(sources, first_targets, strict=True)), list(first_targets)
    taken = Counter(pairs)
    free = {pair: link for link, pair in enumerate(pairs) if taken[pair] == 1 and pair[0] != pair[1]}
    fixed = taken.keys() - free.keys()
    for one, other in random.choice(list(free.values()), (_TRIES_PER_LINK * len(free), 2)).tolist():
        moves: tuple[tuple[int, Any], ...] = (one, targets[other]), (other, targets[one])
        if targets[one] == sources[other] and (third := free.get((targets[other], sources[one]))) is not None:
            moves = (one, sources[third]), (other, sources[one]), (third, sources[other])
        for link, target in moves:
            if (pair := (sources[link], target)) in free or pair in fixed or pair[0] == target:
                break
        else:
            for link, target in moves:
                free[sources[link], target] = free.pop((sources[link], targets[link]))
                targets[link] = target
    return targets
