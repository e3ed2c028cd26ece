import random

import networkx as nx
import numpy as np
import pytest

import geb
from geb.analysis.activity import Carriers, Presence, activity_table, interpolated_median, modes_table
from geb.analysis.behaviour import ethograms
from geb.analysis.species import species_name
from geb.engine import Census
from neurogeny.errors import InputError
from neurogeny.grammars.bitstring import kept_rules
from neurogeny.grammars.bitstring.genotypes import text_of_rules
from neurogeny.graphs import functional_core
from samples import strategies
from samples.planting import founded_by, recovery
from twins import bitstring as twin


@pytest.fixture(scope="module")
def run(paper_run):
    return geb.open_run(paper_run)


@pytest.fixture(scope="module")
def evolved():
    return geb.World("evolved", rng=1)


@pytest.fixture(scope="module")
def populations(tmp_path_factory):
    """Five worlds, each evolved from a different long random genotype."""
    worlds = []
    for seed in range(5):
        genotype = f"{random.Random(seed).getrandbits(12_000):b}"
        world = founded_by([genotype] * 144, tmp_path_factory.mktemp("founders"), length=12)
        world.advance(1500)
        worlds.append(world.history.genotypes())
    return worlds


@pytest.mark.parametrize("count", [2, 3, 5])
@pytest.mark.slow
def test_planted_species_are_recovered(populations, tmp_path, count):
    assert recovery(populations[:count], tmp_path) >= 0.9


def test_clones_and_their_single_mutants_are_one_species(run, evolved, tmp_path):
    chance = random.Random(0)
    for genotype in [evolved.agents[0].genotype, *chance.sample(run.genotypes(), 8)]:
        places = [chance.randrange(len(genotype)) for _ in range(200)]
        mutants = [genotype[:place] + "10"[int(genotype[place])] + genotype[place + 1 :] for place in places]
        assert set(founded_by([genotype] * 200 + mutants, tmp_path, "paper").member_species) == {1}


def test_species_counts_sum_to_the_population_and_never_depend_on_the_future(spinner_run):
    run = geb.open_run(spinner_run)
    totals = run.species.groupby("step")["count"].sum()
    assert totals.index.tolist() == [*range(0, 27_001, 1000), 27_250]
    assert totals.tolist() == run.series.set_index("step")["population"][totals.index].tolist()
    for step in 9000, 25_000, 26_000:
        assert geb.open_run(spinner_run).at(step).species.equals(run.species[run.species["step"] <= step])
    assert len(run.lives) > 1
    assert len({species_name(species) for species in range(1, 30_000)}) == 29_999


def test_a_species_has_a_typical_genotype_rules_and_brain(run):
    for species in run.lives.index:
        assert tuple(kept_rules(run.genotype(species))) == run.rules(species_name(species).upper())
    assert len(run.genotypes(run.species_id())) == max(run.species_counts[-1].counts.values())
    with pytest.raises(InputError, match="no species 999"):
        run.brain(999)


def test_ecology_counts_add_up_to_kills_and_births(run):
    series = run.series.set_index("step")
    for graph, start in (run.ecology(), 0), (run.ecology(window=3000), 11_000):
        for kind, column in ("kills", "kills"), ("mates_with", "births"):
            counted = sum(edge["count"] for *_, edge in graph.edges(data=True) if edge["kind"] == kind)
            assert counted == series[column][14_250] - series[column][start]


def test_ecology_shows_who_kills_whom(evolved, tmp_path):
    killers = [one.genotype for one in evolved.agents][:200]
    harmless = next(bits for seed in range(99) if _is_harmless(bits := f"{random.Random(seed).getrandbits(3000):b}"))
    world = founded_by(killers + [harmless] * 200, tmp_path, mutations=0)
    first, last = world.member_species[[0, -1]]
    world.advance(8)
    kills = {
        (a, b): edge["count"] for a, b, edge in world.history.ecology().edges(data=True) if edge["kind"] == "kills"
    }
    assert first != last
    assert kills[first, first] > 10 * kills.get((last, last), 0)


def _is_harmless(genotype):
    rules = kept_rules(genotype, False)
    return len(rules) > 3 and not any(label.startswith("100") for rule in rules for label in rule[1:3])


def test_constructed_brains_are_named_rightly():
    expected = {
        strategies.SPINNER: "spinner",
        strategies.REBEL: "rebel",
        strategies.FORWARD_AND_KILL: "forward-and-kill",
        strategies.DO_EVERYTHING: "do-everything",
        strategies.PACIFIST: "breeder",
        (): "undeveloped",
    }
    world, texts = geb.World(rng=1, max_neurons=40), [text_of_rules(rules) for rules in expected]
    census = Census(np.ones(6, int), np.array(list(map(len, texts))), np.concatenate(texts))
    for seed in range(3):
        table = ethograms(world.history.brain_builder, census, range(6), seed)
        assert table["strategy"].tolist() == list(expected.values())
    assert table["turning"][0] < -0.5
    assert world.history.ethogram()["strategy"].tolist() == ["undeveloped"]


def test_pruning_to_the_functional_core_leaves_actions_unchanged(run):
    pruned_away, chance = 0, random.Random(1)
    for genotype in run.genotypes()[::6]:
        graph = run.brain_builder.grow(kept_rules(genotype)).to_networkx()
        core, whole, pruned = functional_core(graph), *(twin.Brain(twin.kept_rules(genotype, True)) for _ in range(2))
        for _ in range(99):
            whole.develop(), pruned.develop()
        pruned.nodes = [node for node in pruned.nodes if node.number in core]
        pruned.links = [link for link in pruned.links if link[0].number in core and link[1].number in core]
        pruned_away += len(graph) - len(core)
        for key in range(15):
            sensed = [chance.randrange(2000) for _ in range(32)]
            for brain in (whole, pruned):
                for node in brain.nodes:
                    node.sensed = sensed[node.number] * (node.role == "input")
                brain.update(key)
            acting = [[n.output for n in brain.nodes if graph.nodes[n.number]["action"]] for brain in (whole, pruned)]
            assert acting[0] == acting[1]
    assert pruned_away > 50


def test_activity_matches_a_worked_example():
    a, b, c = 1, 2, 3
    table = activity_table(
        [
            Presence(0, {a, b}, {a, b}),
            Presence(1, {a, b, c}, {b}),  # Activity: a 1, b 1. Normalised: a 1, b 0.
            Presence(2, {a, c}, {b, c}),  # Activity: a 2, c 1. Normalised: a 2, c 0, and b falls to -1 while absent.
            Presence(3, {a, b, c}, set()),  # Activity: a 3, c 2. Normalised: a 3, c 1.
            Presence(4, {b}, {a}),  # Activity: b 2, kept through its absence. Normalised: b 0, a 2.
        ],
        threshold=2,
    )
    assert table["diversity"].tolist() == [0, 2, 2, 2, 1]
    assert table["total_activity"].tolist() == [0, 2, 3, 5, 2]
    assert table["median_activity"].tolist()[1:] == [0.5, 1, 2, 1.5]
    assert table["total_normalised"].tolist() == [0, 1, 2, 4, 0]
    assert table["median_normalised"].tolist()[1:] == [0, 0, 1, -0.5]
    assert table["new_activity"].tolist() == [0, 0, 1, 0, 0]
    assert table.attrs["lowest"] == -1
    assert interpolated_median([1, 2, 2, 2, 7]) == 1.5


def test_modes_match_a_worked_example():
    def census(step, *rule_sets):
        owners = [place for place, rules in enumerate(rule_sets) for _ in rules]
        return Carriers(step, np.concatenate(rule_sets), np.array(owners), np.ones(len(owners)))

    table = modes_table([census(0, [1, 2]), census(1, [1, 2, 3]), census(2, [1], [3]), census(3, [2]), census(4, [2])])
    assert table.drop(columns="step").to_numpy().tolist() == [
        [0] * 4,
        [2, 2, 2, 1],
        [1, 1, 1, 1],
        [0] * 4,
        [1, 0, 1, 0],
    ]


@pytest.mark.parametrize(("steps", "bar"), [(12_000, 0), (24_000, 1), pytest.param(120_000, 2, marks=pytest.mark.slow)])
@pytest.mark.slow
def test_a_second_shadow_scored_as_real_stays_near_zero(steps, bar):
    """Real activity builds up with time, and takes about 80,000 steps to be sure of passing 2."""
    real, control = (geb.World("evolved", rng=1, shadow_seed=seed, snapshot_every=400) for seed in (0, 1))
    real.advance(steps), control.advance(steps)
    neutral = real.history.activity(control=control.history)["median_normalised"][-10:].mean()
    assert abs(neutral) < 1
    assert real.history.activity()["median_normalised"][-10:].mean() > max(bar, neutral + 1)


def test_knocking_out_the_fight_neurons_stops_the_killing():
    world = geb.World("evolved", rng=1)
    world.advance(200)
    brain = max((one.brain.to_networkx() for one in world.agents), key=lambda graph: "fight" in str(graph.nodes.data()))
    label = next(neuron["label"] for neuron in brain.nodes.values() if neuron["action"] == "fight")
    kills = geb.knock_out(world.history, neuron=f"o{label}", steps=20, replicates=4).loc["kills"]
    assert kills["high"] < 0
    assert kills["knocked_out"] < kills["control"] / 2
    rule = next(rule for rule in world.history.rules() if "01".startswith(rule.predecessor))
    assert geb.knock_out(world.history, rule=rule, steps=20, replicates=4)["high"]["kills"] < 0
    with pytest.raises(InputError, match="no organism"):
        geb.knock_out(world.history, neuron="o" + "10" * 20)


@pytest.mark.slow
def test_an_evolved_epoch_beats_the_first(evolved):
    result = geb.contest(evolved.history.genotypes(), ["0"], "open-ended", steps=100, replicates=20)
    assert result.history.iloc[0].tolist() == [0.5] * 20
    assert result.low > 0.5


def test_descent_has_every_species_under_its_parent(spinner_run):
    graph = (run := geb.open_run(spinner_run)).descent()
    splits = nx.DiGraph((a, b) for a, b, kind in graph.edges(data="kind") if kind != "merge")
    assert set(graph) == set(run.species["species"]) == nx.descendants(splits, 1) | {1}
