import itertools
import json
import random
from collections import Counter

import networkx as nx
import numpy as np
import pytest

import geb
from geb.analysis.circuits import circuit
from geb.analysis.lesions import Bench
from geb.analysis.typical import telling_age, typical_member
from geb.engine import Census
from neurogeny.errors import InputError
from neurogeny.grammars.bitstring import Rule
from neurogeny.grammars.bitstring.genotypes import text_of_rules
from neurogeny.graphs import read_graph, write_graph
from samples.planting import founded_by
from samples.strategies import (
    ANTICLOCKWISE,
    CLOCKWISE,
    FIGHT,
    FORWARD_AND_KILL,
    INHERIT,
    MATE,
    MOVE,
    PACIFIST,
    REBEL,
    SPINNER,
    with_outputs,
)
from twins import bitstring as twin

BLANK = (Rule("", "", "", INHERIT),)
# Its output fights at age 1, moves at age 2, and is then lost.
FADING = (Rule("01", FIGHT, "", INHERIT), Rule(FIGHT, MOVE, "", INHERIT), Rule(MOVE, "", "", INHERIT))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    genotypes = [geb.encode(rules, overlapping_rules=False) for rules in (SPINNER, REBEL, PACIFIST)]
    return founded_by(genotypes * 70, tmp_path_factory.mktemp("founders"), max_neurons=40).history


def names(graph):
    return Counter(neuron["role"][0] + neuron["label"] for neuron in graph.nodes.values())


def census_of(*members):
    return Census.of([text_of_rules(rules).tobytes() for rules, _ in members], [count for _, count in members])


def twin_drives(graph, action, episode, seed=0):
    """The plain twin, wired as this graph is. An episode has, for each turn, what arrives at each neuron."""
    brain, drives = twin.Brain([]), []
    nodes = {number: twin.Node(number, neuron["label"], neuron["role"]) for number, neuron in graph.nodes.items()}
    brain.nodes = list(nodes.values())
    brain.links = [(nodes[one], nodes[other], kind == "inhibitory") for one, other, kind in graph.edges(data="kind")]
    for tick, sensed in enumerate(episode):
        for number, node in nodes.items():
            node.sensed = int(sensed[number])
        brain.update(twin.draw(seed, tick))
        drives.append(sum(node.output for number, node in nodes.items() if graph.nodes[number]["action"] == action))
    return np.minimum(drives, twin.ONE) / twin.ONE


def twin_among(graph, action, *sides):
    """Drives, once warmed up, with neighbours on these sides."""
    sensed = {number: 4 * twin.ONE * sense.startswith(sides) for number, sense in graph.nodes(data="sense")}
    return twin_drives(graph, action, [sensed] * 300)[50:]


@pytest.mark.parametrize(
    ("rules", "action", "label"),
    [
        (SPINNER, "reproduce", MATE),
        (SPINNER, "turn-anticlockwise", ANTICLOCKWISE),
        (FORWARD_AND_KILL, "fight", FIGHT),
        (FORWARD_AND_KILL, "move", MOVE),
    ],
)
def test_a_circuit_driven_by_neighbours_has_the_inputs_and_only_its_own_output(run, rules, action, label):
    found, whole = circuit(run, 1, rules, action), run.brain_builder.grow(rules).to_networkx()
    hidden = names(found)["h1"]
    assert names(found) == {"i0": 1, "i1": 1, "h1": hidden, "o" + label: 1}
    assert all(found.nodes[number] == whole.nodes[number] for number in found)
    assert set(found.edges(data="kind")) < set(whole.edges(data="kind"))
    assert (found.graph["passed"], found.graph["grown"], found.graph["whole_neurons"]) == (True, True, len(whole))
    assert found.graph["whole"] == pytest.approx(found.graph["live"], abs=0.1)
    assert found.graph["circuit"] == pytest.approx(found.graph["whole"], abs=0.1)
    assert found.graph["whole"] > 0.8
    assert twin_among(found, action, "left", "right").mean() > 0.8
    assert twin_among(found, action).mean() < 0.3


def test_a_rebel_fights_by_a_generator_that_needs_no_inputs(run):
    found = circuit(run, 1, REBEL, "fight")
    assert set(names(found)) == {"o" + FIGHT}
    assert len(found) < 8
    assert not nx.is_directed_acyclic_graph(found)
    assert found.graph["whole_response"] < 0.05
    assert (twin_among(found, "fight") > 0.5).mean() > 0.85


@pytest.mark.parametrize(
    ("action", "label", "near", "far"),
    [("turn-anticlockwise", ANTICLOCKWISE, "left", "right"), ("turn-clockwise", CLOCKWISE, "right", "left")],
)
def test_a_rebels_turning_circuit_keeps_its_response_to_each_side(run, action, label, near, far):
    found = circuit(run, 1, REBEL, action)
    assert set(names(found)) == {"i0", "i1", "h1", "o" + label}
    assert found.graph["passed"]
    assert found.graph["circuit_response"] > 0.05
    assert twin_among(found, action, near).mean() > 0.6
    assert twin_among(found, action, far).mean() < 0.2
    assert twin_among(found, action, near, far).mean() < 0.2


def test_the_check_fails_a_circuit_that_was_cut_too_far(run, monkeypatch):
    monkeypatch.setattr("geb.analysis.circuits._SEARCH_MARGIN", 5)
    found = circuit(run, 1, SPINNER, "fight")
    assert not found.graph["passed"]
    assert found.graph["circuit"] < found.graph["whole"] - 0.1


def test_an_action_that_is_lost_with_age_is_found_in_the_young_brain(run):
    # Its sixteen outputs fight at age 4, and are then lost.
    labels = ["01", "0001", "00001", "000001", FIGHT]
    dividing = [Rule(old, new, new, INHERIT) for old, new in itertools.pairwise(labels)]
    found = circuit(run, 1, (*dividing, Rule(FIGHT, "", "", INHERIT)), "fight")
    assert (found.graph["age"], found.graph["grown"], found.graph["whole_neurons"]) == (4, False, 18)
    assert found.graph["live"] > 0.5
    assert 0 < names(found)["o" + FIGHT] < 16


@pytest.mark.parametrize(
    ("rules", "action", "words"),
    [
        (PACIFIST, "fight", "no output"),
        (BLANK, "reproduce", "no output"),
        ((Rule("01", FIGHT, "", INHERIT), Rule("000", "", "", INHERIT)), "fight", "noise"),
        ((Rule("01", MOVE, "", INHERIT), Rule("000", "", "", INHERIT)), "move", "noise"),
    ],
)
def test_an_action_that_is_not_produced_has_an_empty_circuit(run, rules, action, words):
    found = circuit(run, 1, rules, action)
    assert (len(found), found.graph["produced"], found.graph["action"]) == (0, False, action)
    assert words in found.graph["note"]


def test_an_unknown_action_is_refused(run):
    with pytest.raises(InputError, match="Did you mean fight"):
        circuit(run, 1, SPINNER, "fihgt")


def test_a_seed_gives_one_circuit_which_a_file_can_hold(run, tmp_path):
    write_graph(circuit(run, 1, REBEL, "fight", seed=5), tmp_path / "circuit.graphml")
    again, read = circuit(run, 1, REBEL, "fight", seed=5), read_graph(tmp_path / "circuit.graphml")
    assert (read.graph, set(read.edges())) == (again.graph, set(again.edges()))
    assert circuit(run, 1, REBEL, "fight", seed=6).graph != again.graph


def test_any_part_of_a_brain_runs_exactly_as_its_twin_does(run):
    chance, builder = random.Random(0), run.brain_builder
    brain = builder.grow((*REBEL, Rule(FIGHT, FIGHT, FIGHT, "011001"))).to_networkx()
    assert len(brain) == 40
    episodes = np.random.default_rng(0).integers(1500, size=(1, 40, 64)).astype(np.int16)
    bench = Bench(builder.scenario, brain, "turn-clockwise", episodes, repeats=1, seed=7)
    fights = Bench(builder.scenario, brain, "fight", episodes // 8, repeats=1, seed=7)
    for size in 40, 30, 20, 10:
        part = brain.subgraph(chance.sample(sorted(brain), size)).copy()
        part.remove_edges_from(chance.sample(list(part.edges), part.number_of_edges() // 2))
        kept = list(part), list(part.edges(data="kind"))
        assert bench.drives(*kept)[0, 0].tolist() == twin_drives(part, "turn-clockwise", episodes[0], 7).tolist()
        assert fights.drives(*kept)[0, 0].tolist() == twin_drives(part, "fight", episodes[0] // 8, 7).tolist()


def test_the_typical_member_is_wired_as_most_are_though_it_is_not_the_commonest(run):
    # Two of the spinners have an extra output each, so the plain one lies between them.
    spinners = [with_outputs(MATE, FIGHT, ANTICLOCKWISE, *extra) for extra in ([MATE], [], [FIGHT])]
    members = census_of((BLANK, 5), (PACIFIST, 3), *((rules, 4) for rules in spinners))
    assert json.dumps(typical_member(run.brain_builder, members)) == "[3, 0.6]"


def test_the_typical_member_has_each_feature_that_most_have_even_if_few_have_them_all(run):
    actions = [(MATE, FIGHT), (MATE, MOVE), (FIGHT, MOVE), (MATE, FIGHT, MOVE)]
    members = census_of(*zip([with_outputs(*labels) for labels in actions], [3, 3, 3, 1], strict=True))
    assert typical_member(run.brain_builder, members) == (3, 0.1)


def test_a_large_species_is_sampled_by_its_organisms(run):
    rare = [((*PACIFIST, Rule(f"1111{number:010b}", "", "", INHERIT)), 1) for number in range(600)]
    assert typical_member(run.brain_builder, census_of(*rare, (SPINNER, 1800))) == (600, 0.75)


def test_a_brain_that_loses_its_outputs_is_shown_before_it_does(run):
    assert [telling_age(run.brain_builder, rules) for rules in (SPINNER, FADING, BLANK)] == [None, 2, 0]
