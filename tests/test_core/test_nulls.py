"""Modularity, triads and rewired brains, on graphs whose answers are known."""

import itertools
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from scipy.stats import chisquare

from neurogeny.graphs import TRIADS, modularity, rewired, triad_counts

KINDS = "excitatory", "inhibitory"


def brain_of(excitatory, inhibitory=()):
    brain = nx.MultiDiGraph()
    for kind, links in zip(KINDS, (excitatory, inhibitory), strict=True):
        brain.add_edges_from(links, kind=kind, weight=1.0)
    return brain


def random_brain(seed, neurons=20, density=0.2):
    return brain_of(*(nx.gnp_random_graph(neurons, density, 2 * seed + kind, directed=True).edges for kind in (0, 1)))


def links(brain):
    return tuple(sorted(brain.edges(data="kind")))


def degrees(brain):
    return [Counter((link[end], link[2]) for link in links(brain)) for end in (0, 1)]


@pytest.mark.parametrize(
    ("name", "wiring"),
    [
        ("021D", [(0, 1), (0, 2)]),
        ("021U", [(1, 0), (2, 0)]),
        ("021C", [(0, 1), (1, 2)]),
        ("030T", [(0, 1), (1, 2), (0, 2)]),
        ("030C", [(0, 1), (1, 2), (2, 0)]),
        ("300", list(itertools.permutations(range(3), 2))),
    ],
)
def test_a_triad_is_counted_once_whatever_its_repeats_and_self_links(name, wiring):
    brain = brain_of([*wiring, (0, 0), (2, 2), (3, 4)], wiring[:1])
    assert triad_counts(brain) == dict.fromkeys(TRIADS, 0) | {name: 1}


def test_triads_are_those_found_by_looking_at_every_three_neurons():
    plain = nx.DiGraph(brain := random_brain(0, 16, 0.3))
    threes = (plain.subgraph(three) for three in itertools.combinations(plain, 3))
    found = Counter(nx.triad_type(three) for three in threes if nx.is_weakly_connected(three))
    assert len(found) == 13
    assert triad_counts(brain) == found


def test_modularity_of_known_graphs():
    two_loops = [(0, 1), (1, 2), (2, 0), (3, 4), (4, 5), (5, 3)]
    assert modularity(brain_of(two_loops)) == pytest.approx(1 / 2)
    assert modularity(brain_of(two_loops, [(0, 3)])) == pytest.approx(6 / 7 - 1 / 2)
    assert modularity(brain_of(two_loops, two_loops[:3])) == pytest.approx(1 - (2 / 3) ** 2 - (1 / 3) ** 2)
    assert modularity(brain_of(itertools.permutations(range(5), 2))) == pytest.approx(0)


@pytest.mark.parametrize("neurons", [0, 1, 3])
def test_a_brain_with_no_links(neurons):
    brain = nx.empty_graph(neurons, nx.MultiDiGraph)
    assert modularity(brain) == 0
    assert triad_counts(brain) == dict.fromkeys(TRIADS, 0)
    assert nx.utils.graphs_equal(rewired(brain), brain)


@pytest.mark.parametrize(
    "wiring", [[(0, 0)], [(0, 1)], [(0, 1), (1, 0)], [(0, 1), (1, 2)], list(itertools.permutations(range(4), 2))]
)
def test_degrees_that_allow_one_wiring_give_it_back(wiring):
    brain = brain_of(wiring)
    assert {links(rewired(brain, seed)) for seed in range(5)} == {links(brain)}


@pytest.mark.parametrize("density", [0.1, 0.4, 0.8])
def test_rewiring_keeps_degrees_of_each_kind_and_forgets_the_rest(density):
    brain = random_brain(1, density=density)
    brain.graph["name"], brain.nodes[0]["role"] = "Kamas", "input"
    before, null, other = links(brain), rewired(brain, 1), rewired(brain, 2)
    assert degrees(null) == degrees(brain)
    assert (null.graph, dict(null.nodes)) == (brain.graph, dict(brain.nodes))
    assert len(set(links(null))) == len(before) and not nx.number_of_selfloops(null)
    assert links(brain) == before != links(null) == links(rewired(brain, 1)) != links(other)
    # It is as far from the original as from another null.
    kept, shared = (len(set(links(null)) & set(one)) / len(before) for one in (before, links(other)))
    assert kept == pytest.approx(shared, abs=0.1)


def test_self_links_and_repeats_stay_and_none_is_added():
    brain = random_brain(2, 8, 0.3)
    brain.add_edges_from([(0, 0), links(brain)[-1][:2]], kind=links(brain)[-1][2])

    def oddities(one):
        return {link: count for link, count in Counter(links(one)).items() if count > 1 or link[0] == link[1]}

    assert len(oddities(brain)) == 2
    for null in (rewired(brain, seed) for seed in range(20)):
        assert (oddities(null), degrees(null)) == (oddities(brain), degrees(brain))


@pytest.mark.parametrize(
    "wiring",
    [
        [(0, 1), (1, 2), (2, 0)],  # No trade reverses it.
        [(0, 2), (1, 3)],  # Every trade succeeds, and there is no path.
        [(0, 1), (1, 2), (2, 0), (0, 3), (3, 4), (4, 2)],
    ],
)
def test_every_wiring_with_those_degrees_is_equally_likely(wiring):
    brain = brain_of(wiring)
    sources, targets = zip(*wiring, strict=True)
    orders = (set(zip(sources, order, strict=True)) for order in itertools.permutations(targets))
    possible = {links(brain_of(one)) for one in orders if len(one) == len(wiring) and all(a != b for a, b in one)}
    seen = Counter(links(rewired(brain, seed)) for seed in range(30 * len(possible)))
    assert set(seen) == possible
    assert chisquare(list(seen.values())).pvalue > 0.001


def test_planted_modules_beat_their_null_and_random_wiring_does_not():
    def excess(brain, seed):
        return modularity(brain) - modularity(rewired(brain, seed))

    planted = [brain_of(nx.planted_partition_graph(4, 5, 0.8, 0.03, seed, directed=True).edges) for seed in range(15)]
    assert min(excess(brain, seed) for seed, brain in enumerate(planted)) > 0.2
    assert np.mean([excess(random_brain(seed, density=0.1), seed) for seed in range(15)]) == pytest.approx(0, abs=0.02)
