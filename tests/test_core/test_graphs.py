import itertools
import json

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg

from neurogeny import graphs
from neurogeny.errors import InputError
from neurogeny.grammars.bitstring import Brain, kept_rules
from neurogeny.graphs.drawing import draw_brain
from neurogeny.graphs.layout import MAX_LINKS, lay_out, link_shapes
from samples.brains import grown, spider_like, wired

quick = settings(max_examples=25, deadline=None, derandomize=True)
seeds = st.integers(0, 10**6)
BRAINS = {
    "axiom": grown(0, 3),
    "mixed": grown(1),
    "outputs": grown(2, 22, ["output"]).subgraph(set(range(22)) - {1, 2}).copy(),
    "inputs": grown(3, 22, ["input"]).subgraph(range(2, 22)).copy(),
    "lopsided": grown(4, 20, ["output"]),
    "large": grown(5, 160),
    "spider": spider_like(1),
    "whole spider": spider_like(2, 250),
    "empty": nx.MultiDiGraph(),
}
each_brain = pytest.mark.parametrize("brain", BRAINS.values(), ids=BRAINS)


def test_core_keeps_what_reaches_an_action_or_a_listener():
    brain = wired("i001 h000 o100 h1 o000 h11 h10", [(0, 1), (1, 2), (5, 4), (2, 6)], [(3, 2)])
    assert set(graphs.functional_core(brain)) == {0, 1, 2, 3}
    assert set(graphs.functional_core(brain, sensed=[4])) == {0, 1, 2, 3, 4, 5}
    assert len(brain) == 7
    assert len(graphs.functional_core(wired("i001 o000", [(0, 1)]))) == 0


def test_every_output_of_a_bare_brain_counts_as_an_action(tmp_path):
    assert set(graphs.functional_core(Brain([]).to_networkx())) == {0, 1, 2}
    brain = Brain(kept_rules("111011001011100000")).develop().to_networkx()
    outputs = {neuron for neuron, role in brain.nodes(data="role") if role == "output"}
    core = outputs.union(*(nx.ancestors(brain, output) for output in outputs))
    assert graphs.brain_summary(brain)["core_neurons"] == len(core) > 0
    for suffix in graphs.GRAPH_FORMATS:
        graphs.write_graph(brain, tmp_path / f"x{suffix}")
        assert set(graphs.functional_core(graphs.read_graph(tmp_path / f"x{suffix}"))) == core


def test_measures_take_numbers_as_people_have_them():
    brain = grown(1)
    assert graphs.modules(brain, np.uint8(3)) == graphs.modules(brain, 3.0) == graphs.modules(brain, 3)
    for seed in "text", -1, 2**70, np.random.default_rng(1), None:
        assert set().union(*graphs.modules(brain, seed)) == set(brain)
    assert len(graphs.feedback_loops(brain, np.int8(2))) == len(graphs.feedback_loops(brain, 2.0)) == 2
    assert graphs.feedback_loops(brain, np.inf) == graphs.feedback_loops(brain, 1e6)
    assert set(graphs.functional_core(wired("i001 o000", [(0, 1)]), np.ones(1, np.float32))) == {0, 1}
    assert lay_out(BRAINS["large"], np.uint8(2)).captions == lay_out(BRAINS["large"], 2).captions
    with pytest.raises(InputError, match="limit"):
        graphs.feedback_loops(brain, 2.5)
    with pytest.raises(InputError, match="no neuron 99"):
        graphs.brain_summary(brain, [99])


def test_loops_and_generators_of_a_known_brain():
    brain = wired("h0 h0 h0 h0 h0 o01", [(0, 1), (1, 2), (2, 0), (3, 4), (2, 5)], [(4, 3), (0, 1)])
    assert graphs.feedback_loops(brain) == [(3, 4), (0, 1, 2)]
    assert graphs.feedback_loops(brain, limit=1) == [(3, 4)]
    assert graphs.generator_units(brain) == [{0, 1, 2}]
    assert graphs.brain_summary(brain) == {
        **{"neurons": 6, "inputs": 0, "hidden": 5, "outputs": 1, "excitatory_links": 5, "inhibitory_links": 2},
        **{"core_neurons": 4, "core_inputs": 0, "neurons_in_loops": 5, "generator_units": 1, "modules": 2},
    }


@quick
@given(seeds)
def test_loops_are_real_and_cover_every_link_that_lies_on_one(seed):
    def links(loops):
        return {link for loop in loops for link in itertools.pairwise([*loop, loop[0]])}

    brain = grown(seed, 9)
    assert links(graphs.feedback_loops(brain, limit=10**6)) == links(nx.simple_cycles(brain))


def test_loops_of_a_dense_brain_whose_loops_are_all_long():
    layers = np.arange(512).reshape(8, 64).tolist()
    links = [link for index in range(8) for link in itertools.product(layers[index - 1], layers[index])]
    loops = graphs.feedback_loops(wired("h0 " * 512, links))
    assert [len(loop) for loop in loops] == [8] * 100


def test_modules_are_two_cliques_joined_by_one_link():
    links = [*itertools.permutations(range(5), 2), *itertools.permutations(range(5, 9), 2), (0, 5)]
    assert graphs.modules(wired("h0 " * 10, links)) == [set(range(5)), set(range(5, 9)), {9}]


def test_distance_of_known_brains():
    axiom = wired("i001 h000 o01", [(0, 1), (1, 2)])
    assert graphs.brain_distance(axiom, nx.relabel_nodes(axiom, {0: 7, 2: 0})) == 0
    assert graphs.brain_distance(axiom, wired("o100 o111", [(0, 1)])) == 1
    # The neurons agree, and the links share one sort in three.
    assert graphs.brain_distance(axiom, wired("i001 h000 o01", [(0, 1)], [(1, 2)])) == pytest.approx(1 / 3)


@quick
@given(seeds)
def test_distance_is_a_metric(seed):
    brains = [grown(seed, 8), grown(seed, 12), grown(seed, 20), grown(seed + 1, 12)]
    distances = graphs.brain_distances(brains)
    assert distances[2, 1] == graphs.brain_distance(brains[1], brains[2]) > 0
    for a, b, c in itertools.permutations(range(4), 3):
        assert distances[a, c] <= distances[a, b] + distances[b, c] + 1e-12


@pytest.mark.parametrize("suffix", graphs.GRAPH_FORMATS)
@pytest.mark.parametrize("name", ["axiom", "mixed", "spider", "empty"])
def test_a_brain_is_read_back_whole(tmp_path, name, suffix):
    def links(graph):
        return sorted((*ends, values["kind"], values["weight"]) for *ends, values in graph.edges(data=True))

    graphs.write_graph(BRAINS[name], tmp_path / f"brain{suffix}")
    again = graphs.read_graph(tmp_path / f"brain{suffix}")
    assert dict(again.nodes(data=True)) == dict(BRAINS[name].nodes(data=True))
    assert links(again) == links(BRAINS[name])


@pytest.mark.parametrize("suffix", [".graphml", ".GEXF", ".json"])
def test_values_from_numpy_and_pandas_are_kept(tmp_path, suffix):
    ecology = nx.MultiDiGraph()
    ecology.add_node(np.int64(4), name="<b>é & co", share=1, ended=None, alive=np.True_)
    ecology.add_node(9, name="=1+1", share=np.float32(0.25), ended=float("nan"), alive=False)
    ecology.add_edge(4, 9, key="kills", count=np.int32(3))
    ecology.add_edge(4, 9, key="mates", count=5)
    graphs.write_graph(ecology, tmp_path / f"ecology{suffix}")
    again = graphs.read_graph(tmp_path / f"ecology{suffix}")
    assert dict(again.nodes(data="name")) == {4: "<b>é & co", 9: "=1+1"}
    assert dict(again.nodes(data="share")) == {4: 1, 9: 0.25}
    assert dict(again.nodes(data="alive")) == {4: True, 9: False}
    assert "ended" not in again.nodes[9]
    assert sorted(again.edges(data="count")) == [(4, 9, 3), (4, 9, 5)]


def test_json_is_node_link_data(tmp_path):
    graphs.write_graph(grown(0, 3), tmp_path / "brain.json")
    assert len(json.loads((tmp_path / "brain.json").read_text("utf-8"))["edges"]) == 2


def test_bad_files_are_refused_and_nothing_is_left(tmp_path):
    with pytest.raises(InputError, match="graphml"):
        graphs.write_graph(grown(0), tmp_path / "brain.dot")
    (tmp_path / "folder.json").mkdir()
    with pytest.raises(InputError, match="cannot write"):
        graphs.write_graph(grown(0), tmp_path / "folder.json")
    with pytest.raises(ValueError, match="'end'"):
        graphs.write_graph(nx.DiGraph([(0, 1, {"end": 5})]), tmp_path / "descent.gexf")
    assert [path.name for path in tmp_path.iterdir()] == ["folder.json"]


@each_brain
@pytest.mark.parametrize("rows", [12, 32])
def test_layout_names_every_neuron_and_keeps_roles_apart(brain, rows):
    layout = lay_out(brain, rows)
    assert sorted(layout.neurons) == sorted(brain)
    assert sorted(place for caption in layout.captions for place in caption.places) == list(range(len(brain)))
    assert layout.rows <= rows
    assert len(layout.links) == min(MAX_LINKS, brain.number_of_edges())
    assert bool(layout.note) == (brain.number_of_edges() > MAX_LINKS)
    for side in -1, 1:
        assert np.all(np.diff([caption.y for caption in layout.captions if caption.side == side]) > 0.999 / rows)
    if {"input", "output"} <= set(layout.roles):
        sides = set(zip(layout.roles, np.sign(layout.points[:, 0]), strict=True))
        assert not sides & {("input", 1), ("output", -1)}


def test_layout_ignores_the_order_in_which_a_brain_was_built():
    brain, backwards = grown(1), nx.MultiDiGraph()
    backwards.add_nodes_from(reversed(list(brain.nodes(data=True))))
    backwards.add_edges_from(reversed(list(brain.edges(data=True))))
    assert lay_out(brain).captions == lay_out(backwards).captions
    assert lay_out(brain).neurons == lay_out(backwards).neurons
    assert np.array_equal(lay_out(brain).links, lay_out(backwards).links)


@pytest.mark.parametrize("neurons", ["i001 o01", "i001 i001 o01 o01"])
def test_four_links_between_one_pair_take_four_paths(neurons):
    layout = lay_out(wired(neurons, [(0, 1), (1, 0)], [(0, 1), (1, 0)]))
    middles = link_shapes(layout, layout.points * 100, 0, 5).curves[:, 8]
    assert min(np.hypot(*(a - b)) for a, b in itertools.combinations(middles, 2)) > 2


@each_brain
def test_no_word_in_a_drawing_is_covered_or_cut_off(brain):
    figure = draw_brain(brain, "A $x^$ brain", graphs.functional_core(brain))
    FigureCanvasAgg(figure).draw()
    axes = figure.axes[0]
    boxes = [part.get_window_extent() for part in (*axes.texts, axes.get_legend())]
    assert not any(first.overlaps(second) for first, second in itertools.combinations(boxes, 2))
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
    links = [path.vertices for lines in axes.collections if lines.zorder == 1 for path in lines.get_paths()]
    assert bool(links) == bool(brain.number_of_edges())
    if links:
        assert not any(box.count_contains(axes.transData.transform(np.concatenate(links))) for box in boxes)
