"""What was planted in a world is what analysis finds there."""

import copy
import re

import numpy as np
import pytest

import geb
from geb.analysis import watching
from geb.analysis.habits import _arming, scene_of
from geb.analysis.typical import actions_of
from samples import strategies
from samples.planting import adjusted_rand_index, recovery_of_arrivals, written


@pytest.fixture(scope="module")
def papers():
    """Three populations from step 50,000."""
    worlds = [geb.World(rng=seed, shadow=False) for seed in (21, 22, 23)]
    for world in worlds:
        world.advance(50_000)
    return [world.history.genotypes() for world in worlds]


@pytest.mark.slow
def test_three_populations_that_are_introduced_together_are_told_apart(papers, tmp_path):
    index, lives = recovery_of_arrivals(papers, tmp_path)
    assert index >= 0.9
    assert (set(lives["kind"][1:]), lives["parent"].isna().all()) == ({"arrival"}, True)


@pytest.mark.parametrize("step", [3000, 3400])
def test_an_invasion_is_dated_within_one_snapshot_and_has_no_native_parent(step, tmp_path):
    invaders = written(tmp_path / "invaders.txt", geb.World("evolved").history.genotypes())
    world = geb.World("open-ended", rng=2, events=[{"at": step, "do": "introduce", "file": invaders, "count": 30}])
    world.advance(6000)
    assert world.genotype_bits > 10_000
    arrival = world.history.lives.query("kind == 'arrival'").iloc[0]
    assert step <= arrival["origin"] < step + 1000
    assert world.history.descent().in_degree[arrival.name] == 0


def test_natives_stay_themselves_beside_a_few_newcomers(tmp_path):
    path = written(tmp_path / "new.txt", [geb.encode(strategies.SPINNER, overlapping_rules=False)] * 30)
    world = geb.World(rng=1, length=10, events=[{"at": 1000, "do": "introduce", "file": path}])
    world.advance(1000)
    assert world.history.species_counts[-1].counts == {1: world.population - 30, 2: 30}


def test_newcomers_since_the_last_snapshot_are_a_species_and_change_nothing_said_of_the_founders():
    world, evolved = geb.World(rng=2, length=10), geb.World("evolved").history.genotypes()
    world.advance(1000)
    before = world.history.behaviour().attrs
    world.advance(10)
    world.remove_all_agents()
    for genotype in evolved[:40]:
        world.add_organism(genotype)
    world.advance(300)
    run = copy.deepcopy(world).history
    assert (run.lives["kind"].tolist(), set(world.member_species)) == (["founding", "arrival"], {2})
    assert run.at(1000).behaviour(replay=True).attrs == before
    assert before["strategy"] == "passive" != run.behaviour().attrs["strategy"]


def test_islands_have_their_own_species_innovations_and_encounters():
    world = geb.World("islands", rng=9, shadow=False)
    world.advance(12_000)
    assert adjusted_rand_index((world.organisms.y > 15).astype(int), world.member_species) >= 0.9
    assert world.history.lives[world.history.lives["end"].isna()]["colour"].is_unique
    world.advance(5500)
    run, is_south = world.history, world.organisms.y > 15
    assert adjusted_rand_index(is_south.astype(int), world.member_species) >= 0.9
    assert run.lives[run.lives["end"].isna()]["colour"].is_unique
    north, south = (np.bincount(world.member_species[side]).argmax() for side in (~is_south, is_south))
    assert not run.ecology(window=3000).has_edge(north, south)
    shares = run.rule_shares().set_index(["rule", "step"])["share"]
    assert min(shares[row.rule, row.majority_step] for row in run.innovations(tests=0).itertuples()) < 0.45
    staged = next(scene_of(run, south, "staged").steps(0))
    assert staged.living().min() >= 450
    assert geb.contest(run.genotypes(), ["0"], run.scenario, steps=200, replicates=2).share > 0.85


def test_fighting_is_dated_among_those_who_can_fight(tmp_path):
    kinds = strategies.SPINNER, *[strategies.PACIFIST] * 3
    genotypes = [geb.encode(rules, overlapping_rules=False) for rules in kinds] * 50
    settings = {"max_neurons": 40, "mutations": 0, "crossover_offset": 0}
    run = geb.World("open-ended", rng=3, founders_file=written(tmp_path / "f.txt", genotypes), **settings).history
    builder, steps = run.brain_builder, watching.steps_of(run.simulation_at(0).engine, 60)
    turns = watching.watch(steps, lambda now: 0 * now.ids(), _arming(builder))
    first = next(age for age in range(9) if "fight" in actions_of(builder, builder.grow(strategies.SPINNER, age)))
    said = watching.describe(turns, {"fighting": "fight"}, 0)["description"]
    assert int(re.search(r"and those fight from age (\d+)", said)[1]) in (first, first + 1)


STRAIGHT_FIGHTER = strategies.with_outputs(strategies.MATE, strategies.FIGHT)


@pytest.mark.parametrize(
    ("rules", "strategy", "words"),
    [
        (strategies.SPINNER, "spinner", "While fighting they turn anticlockwise"),
        (strategies.REBEL, "rebel", "hardly ever mate, and fight from age"),
        (STRAIGHT_FIGHTER, "straight-fighter", "While fighting they hold their heading"),
        (strategies.PACIFIST, "breeder", "hardly ever fight. They hold their heading and move forward"),
    ],
)
@pytest.mark.parametrize("replay", [True, False])
def test_designed_organisms_are_described_rightly(rules, strategy, words, replay, tmp_path):
    """The floor keeps the fighters from wiping each other out."""
    path = written(tmp_path / "designed.txt", [geb.encode(rules, overlapping_rules=False)] * 150)
    events = [{"at": 10, "do": "kill", "share": 1}, {"at": 10, "do": "introduce", "file": path}]
    settings = {"max_neurons": 40, "mutations": 0, "crossover_offset": 0, "population_floor": 140, "snapshot_every": 10}
    world = geb.World("open-ended", rng=3, events=events, **settings)
    world.advance(20)
    table = world.history.behaviour(replay=replay)
    assert (table.attrs["strategy"], table.attrs["source"]) == (strategy, "replay" if replay else "staged")
    assert words in table.attrs["description"]
    assert table["share"].sum() == pytest.approx(1)


def test_behaviour_is_what_the_live_world_shows(paper_run):
    world = geb.World.load(paper_run)
    table, fired = world.history.behaviour().set_index("age"), {age: [] for age in range(1, 5)}
    for _ in range(150):
        world.step()
        for one in world.agents.select(lambda one: one.age in fired):
            fired[one.age].append([one.drives[action] > 500 / 1024 for action in ("reproduce", "fight")])
    for age, turns in fired.items():
        assert table.loc[age, ["mating", "fighting"]].tolist() == pytest.approx(np.mean(turns, axis=0), abs=0.06)


def test_the_ecologys_intervals_cover_the_true_counts(tmp_path):
    """Two designed clones on a pair of islands, which cannot cross, so each kill's species is known from its place."""
    fighters, spinners = (
        geb.encode(rules, overlapping_rules=False) for rules in (STRAIGHT_FIGHTER, strategies.SPINNER)
    )
    founders = written(tmp_path / "founders.txt", [fighters] * 420 + [spinners] * 420)
    settings = {"max_neurons": 40, "mutations": 0, "crossover_offset": 0, "overlapping_rules": False}
    world, kills = geb.World("islands", rng=1, founders_file=founders, snapshot_every=20, **settings), [0, 0]
    north, south = world.member_species[[0, -1]]
    for _ in range(600):
        world.step()
        events = world._simulation.engine.events()
        kills += np.bincount(events["square"][events["kind"] == 0] // 450, minlength=2)
    graph = world.history.ecology()
    edges = [graph.edges[species, species, "kills"] for species in (north, south)]
    assert sum(edge["count"] for edge in edges) == world.kills
    assert all(edge["low"] <= count <= edge["high"] < 1.5 * count for edge, count in zip(edges, kills, strict=True))
