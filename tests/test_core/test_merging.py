import itertools
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from neurogeny.graphs import functional_core
from neurogeny.graphs.drawing import draw_brain
from neurogeny.graphs.layout import lay_out, link_shapes
from neurogeny.graphs.merging import merged
from samples.brains import grown, spider_like, wired

BRAINS = [grown(0), grown(1), grown(2, size=60), spider_like(0)]
# An input excites two hidden neurons. These excite three that fight, which excite one another.
LAYERED = wired(
    "i01 h000 h001 o100 o100 o100 o01",
    [(0, 1), (0, 2), *itertools.product((1, 2), (3, 4, 5)), *itertools.permutations((3, 4, 5), 2)],
    [(0, 6)],
)


def groups(graph):
    return [members for _, members in graph.nodes(data="members")]


def words(figure):
    return [text.get_text() for text in figure.axes[0].texts]


def test_neurons_with_the_same_links_become_one():
    graph = merged(LAYERED)
    assert groups(graph) == [[0], [1, 2], [3, 4, 5], [6]]
    assert list(graph.edges(data="count")) == [(0, 1, 2), (0, 6, 1), (1, 3, 6), (3, 3, 6)]
    assert [graph.nodes[node]["label"] for node in graph] == ["01", "00*", "100", "01"]
    assert graph.graph["exact"]


def test_neurons_with_other_links_are_merged_only_in_a_crowd_and_the_most_alike_first():
    brain = wired("i01 i11 h0 h0 h0 o100", [(0, 2), (0, 3), (1, 3), (2, 5), (3, 5)], [(1, 4), (4, 5)])
    assert len(merged(brain)) == len(brain)
    fewer = merged(brain, most_links=6)
    assert (groups(fewer), fewer.graph["exact"]) == ([[0], [1], [2, 3], [4], [5]], False)
    assert any("only some" in text for text in words(draw_brain(fewer)))
    assert not any("only some" in text for text in words(draw_brain(brain, merge=True)))


@pytest.mark.parametrize("brain", BRAINS)
def test_every_neuron_and_link_is_counted_once_and_only_like_ones_together(brain):
    core = functional_core(brain)
    graph = merged(brain, core)
    node_of = {member: node for node, members in graph.nodes(data="members") for member in members}
    assert sorted(itertools.chain(*groups(graph))) == sorted(brain)
    assert Counter((node_of[one], node_of[other], kind) for one, other, kind in brain.edges(data="kind")) == {
        (one, other, link["kind"]): link["count"] for one, other, link in graph.edges(data=True)
    }
    for member, node in node_of.items():
        assert (member in core) == (node in core)
        for name in "role", "action", "sense", "kind":
            assert brain.nodes[member].get(name) == graph.nodes[node].get(name)
    assert graph.number_of_edges() < brain.number_of_edges()


@pytest.mark.parametrize("brain", BRAINS)
def test_in_an_exact_merging_any_two_members_could_change_places(brain):
    graph, links = merged(brain, most_links=10**6), set(brain.edges(data="kind"))
    group_of = {member: members for members in groups(graph) for member in members}
    for first, second in itertools.combinations(brain, 2):
        swap = {first: second, second: first}
        is_same = links == {(swap.get(one, one), swap.get(other, other), kind) for one, other, kind in links}
        is_alike = all(
            brain.nodes[first].get(name) == brain.nodes[second].get(name)
            for name in ("role", "action", "sense", "kind")
        )
        assert (second in group_of[first]) == (is_same and is_alike)


def test_a_merged_picture_gives_the_counts_and_covers_no_word():
    figure = draw_brain(LAYERED, "Layers", merge=True)
    assert {"3\N{MULTIPLICATION SIGN} o100", "fight", "2\N{MULTIPLICATION SIGN} h00*"} <= set(words(figure))
    assert sorted(filter(str.isdigit, words(figure))) == ["2", "6", "6"]
    FigureCanvasAgg(figure).draw()
    boxes = [part.get_window_extent() for part in (*figure.axes[0].texts, figure.axes[0].get_legend())]
    assert not any(first.overlaps(second) for first, second in itertools.combinations(boxes, 2))
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_the_two_loops_of_a_group_stand_clear_of_it_and_of_each_other():
    both_ways = [(0, 1), (1, 0)]
    layout = lay_out(merged(wired("o100 o100", both_ways, both_ways)))
    loops = link_shapes(layout, layout.points * 100, 0, 5).curves - layout.points * 100
    distances = np.linalg.norm(loops, axis=2)
    assert distances.min() > 4.99
    assert distances.max(axis=1).min() > 15
    assert loops[0, :, 1].max() < loops[1, :, 1].min()


def test_an_empty_brains_picture_says_so():
    empty = nx.MultiDiGraph(note="It never fights.")
    assert len(merged(empty)) == 0
    assert words(draw_brain(empty, "Fighting", merge=True)) == ["Fighting", "No neurons.\nIt never fights."]
