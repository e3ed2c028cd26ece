"""Analysis against planted truths, controls and the live world, on seeds that were not used to tune it.

Run with `-s` to see the figures.
"""

import itertools
import re

import numpy as np
import pytest

import geb
from geb.analysis.typical import actions_of
from geb.analysis.variants import as_rule, code_of
from geb.report import sentences
from samples.planting import adjusted_rand_index, recovery_of_arrivals, written

pytestmark = pytest.mark.slow
SEEDS = range(31, 39)


@pytest.fixture(scope="module")
def papers():
    worlds = [geb.World(rng=seed, shadow=False, checkpoint_every=2000) for seed in SEEDS]
    for world in worlds:
        world.advance(50_000)
    return [world.history for world in worlds]


def test_three_paper_populations_are_recovered(papers, tmp_path):
    populations = [run.genotypes() for run in papers]
    indices = [recovery_of_arrivals(trio, tmp_path)[0] for trio in itertools.combinations(populations, 3)]
    print(f"{len(indices)} trios: median {np.median(indices):.2f}, least {min(indices):.2f}", np.sort(indices)[:8])
    assert np.median(indices) >= 0.9


def test_invasions_are_dated_within_one_snapshot(papers, tmp_path):
    lags = []
    for seed, source in zip(SEEDS, papers, strict=True):
        step, path = 5000 + 120 * (seed - SEEDS[0]), written(tmp_path / "invaders.txt", source.genotypes())
        world = geb.World(rng=seed + 100, events=[{"at": step, "do": "introduce", "file": path, "count": 60}])
        world.advance(8000)
        lags.append(world.history.lives.query("kind == 'arrival'")["origin"].min() - step)
    print(lags)
    assert all(0 <= lag < 1000 for lag in lags)


def test_islands_have_their_own_species():
    indices = []
    for seed in SEEDS[:5]:
        (world := geb.World("islands", rng=seed, shadow=False)).advance(19_000)
        indices.append(adjusted_rand_index((world.organisms.y > 15).astype(int), world.member_species))
    print(np.round(indices, 2))
    assert np.median(indices) >= 0.9


def silent_variant(rule):
    others = (rule._replace(links=f"{bits:06b}") for bits in range(64))
    return next((other for other in others if other != rule and code_of(other) == code_of(rule)), None)


def test_controls_are_seldom_called_an_advantage(papers):
    called = {"itself": [], "silent": []}
    for run in papers:
        for seed, row in enumerate(run.innovations(tests=0).itertuples()):
            then, rule = run.at(row.majority_step), as_rule(row.rule)
            for name, other in ("itself", rule), ("silent", silent_variant(rule)):
                if other:
                    result = then.advantage(rule, other, seed=2 * seed + (name == "silent"))
                    called[name].append(result["low"] > 0.5)
    print({name: f"{sum(each)} of {len(each)}" for name, each in called.items()})
    assert all(np.mean(each) <= 0.1 for each in called.values())


def test_evolved_populations_beat_the_founder(papers):
    shares = [geb.contest(run.genotypes(), ["0"], replicates=4).share for run in papers]
    print(np.round(shares, 3))
    assert min(shares) >= 0.85


def test_nearly_all_the_living_have_a_description(papers):
    left = []
    for run in papers:
        counts, table = run.species_counts[-1].counts, run.descriptions()
        lacking = table.index[table["description"].str.startswith("Only")]
        left.append(sum(counts.get(one, 0) for one in lacking) / sum(counts.values()))
    print(left)
    assert max(left) < 0.1


@pytest.mark.parametrize("replay", [True, False])
def test_what_a_description_says_of_mating_and_fighting_is_so_in_the_live_world(papers, replay):
    errors = []
    for run in papers:
        said, world, turns = run.behaviour(replay=replay).attrs["description"], run.world(), []
        builder = run.brain_builder
        for _ in range(100):
            world.step()
            turns += [(one.age, one.drives, one.rules) for one in world.agents if one.species == run.species_id()]
        for verb, first, share in re.findall(r"(mate|fight) from age (\d+), in (\d+)%", said):
            action = {"mate": "reproduce"}.get(verb, verb)
            whose = {rules for *_, rules in turns}
            if verb == "fight" and "and those fight" in said:
                whose = {one for one in whose if "fight" in actions_of(builder, builder.grow(one))}
            fired = [
                drives[action] > 500 / 1024 for age, drives, rules in turns if age >= int(first) and rules in whose
            ]
            live = np.mean(fired)
            errors.append(abs(live - int(share) / 100))
    print(f"{len(errors)} figures: median error {np.median(errors):.3f}, greatest {max(errors):.3f}")
    assert np.median(errors) < 0.05


def test_what_is_said_of_a_rules_rise_is_so_in_the_live_world(papers):
    def share(run, step, rule):
        return np.mean([code_of(as_rule(rule)) in map(code_of, one.rules) for one in run.at(step).world().agents])

    said = [(run, sentences.of_innovation(row)) for run in papers for _, row in run.innovations(0).iterrows()]
    for run, sentence in said:
        rule, first, most = re.match(r"`(.*?)` had appeared by step (\S+), .* at step ([\d,]+\d)", sentence).groups()
        assert share(run, int(first.replace(",", "")), rule) > 0
        assert share(run, int(most.replace(",", "")), rule) > 0.5
    print(len(said), "sentences")
