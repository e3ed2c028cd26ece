import random

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import geb
from geb.engine import BIRTH, KILL, host
from geb.engine.threads import StripThreads
from geb.organisms.population import Population
from geb.recording.startup import SIMULATOR
from geb.scenario import PAPER_ACTIONS
from neurogeny.grammars.bitstring import Rule
from neurogeny.runs.protocol import Resources
from neurogeny.runs.scenarios import scenario_from
from twins.world import PlainWorld


def scenario(name="paper", **changes):
    return scenario_from(SIMULATOR, name, {"seed": 1, **changes})


def start(chosen, founders=None, workers=1):
    return SIMULATOR.start(chosen, Resources(workers), founders)


def random_genotypes(seed, count, size, ones=0.5):
    chance = random.Random(seed)
    return ["".join("01"[chance.random() < ones] for _ in range(size)) for _ in range(count)]


def assert_same_as_twin(chosen, founders, steps):
    simulation, twin = start(chosen, founders), PlainWorld(chosen, founders)
    for step in range(1, steps + 1):
        simulation.advance_to(step), twin.step()
        real, plain = Population(simulation.engine, simulation.brain_builder), twin.living
        assert real.ids.tolist() == [one.identity for one in plain]
        assert list(zip(real.x * 1024, real.y * 1024, strict=True)) == [(one.x, one.y) for one in plain]
        assert np.rint(real.headings * 6144 / 360).tolist() == [one.heading for one in plain]
        assert (real.drives * 1024).tolist() == [one.drives for one in plain]
    assert simulation.engine.genotypes() == [one.genotype for one in plain]
    for place, one in enumerate(plain):
        outputs = real.brain(place).outputs
        assert [outputs[node.number] * 1024 for node in one.brain.nodes] == [node.output for node in one.brain.nodes]
    shadow = simulation.engine._host.shadow
    assert [shadow.pool.read(row) for row in shadow.rows[: shadow.count]] == twin.shadow
    assert simulation.summary()["turns"] == twin.turns
    assert simulation.engine.complexity() == max(len(one.brain.used) for one in plain)


@pytest.mark.parametrize("stem", [13, 14, 15, 16, 40])
def test_long_labels_and_many_outputs_are_sensed_as_in_the_twin(stem):
    def genotype(heard, said):
        first, second = "1" * stem + said, "1" * stem + "00"
        rules = [Rule("01", first, second, "000100"), Rule("001", "0" + "1" * stem + heard, "", "000000")]
        rules += [Rule(first, first, first, "000100"), Rule("000", "000", "", "000000")]
        return "".join(f"11{rule.bits}" for rule in rules)

    founders = [genotype(heard, said) for heard in ("", "0", "1") for said in ("", "0", "1")] * 3
    assert_same_as_twin(scenario(length=6, max_neurons=140, overlapping_rules=False, sensing_gain=0.01), founders, 9)


def test_the_widest_neighbourhood_equals_the_twin():
    chosen = scenario(length=61, sensing_radius=30, sensing_gain=0.05)
    assert_same_as_twin(chosen, random_genotypes(1, 70, 100), 3)


@settings(max_examples=30, deadline=None, derandomize=True, phases=[Phase.generate])
@given(
    seed=st.integers(0, 2**62),
    length=st.integers(5, 9),
    radius=st.integers(0, 4),
    neurons=st.sampled_from([3, 20, 40]),
    overlapping=st.booleans(),
    gain=st.sampled_from([0.25, 4.0]),
    floor=st.sampled_from([0, 20]),
    bits=st.sampled_from([60, 300, 1100]),
    ones=st.sampled_from([0.5, 0.35]),
)
def test_worlds_of_random_genotypes_equal_the_twin(seed, length, radius, neurons, overlapping, gain, floor, bits, ones):
    chosen = scenario(
        seed=seed,
        length=length,
        sensing_radius=radius,
        max_neurons=neurons,
        overlapping_rules=overlapping,
        sensing_gain=gain,
        population_floor=floor,
    )
    assert_same_as_twin(chosen, random_genotypes(seed, length * length * 3 // 4, bits, ones), 10)


@pytest.mark.parametrize("name", ["paper", "open-ended"])
def test_an_evolved_world_equals_the_twin(name):
    evolved = start(scenario(name, length=12))
    evolved.advance_to(30_000)
    assert_same_as_twin(scenario(name, length=12), evolved.engine.genotypes(), 40)


def test_births_and_deaths_account_for_a_population_of_one_to_a_square():
    simulation = start(scenario(length=10), random_genotypes(3, 70, 400))
    kills = 0
    for step in range(1, 200):
        before = simulation.summary()["population"]
        simulation.advance_to(step)
        kinds, living = simulation.engine.events()["kind"], Population(simulation.engine, simulation.brain_builder)
        kills += np.sum(kinds == KILL)
        assert (
            len(living) == simulation.summary()["population"] == before + np.sum(kinds == BIRTH) - np.sum(kinds == KILL)
        )
        assert (living.y.astype(int) * 10 + living.x.astype(int)).tolist() == living.squares.tolist()
        assert len(set(living.ids)) == len(living)
    assert kills == simulation.summary()["kills"] > 0


def test_one_seed_gives_one_digest_however_it_is_run():
    stepped, advanced = geb.World("open-ended", rng=4), geb.World("open-ended", rng=4, shadow=False, snapshot_every=7)
    for _ in range(1500):
        stepped.step()
    advanced.advance(1500)
    other = geb.World("open-ended", rng=5)
    other.advance(1500)
    assert stepped.digest() == advanced.digest() != other.digest()


def test_a_restored_world_has_the_same_future_and_records():
    first = start(scenario(snapshot_every=500))
    first.advance_to(4321)
    first.take_records()
    second = SIMULATOR.restore(first.scenario, first.save(), Resources())
    first.advance_to(6000), second.advance_to(6000)
    assert (first.digest(), first.take_records()) == (second.digest(), second.take_records())


def test_a_cramped_brain_cache_changes_nothing(monkeypatch):
    founders = random_genotypes(1, 25, 500)
    roomy = start(scenario(length=5), founders)
    monkeypatch.setattr(host, "_CACHE_BYTES", 2**12)
    cramped = start(scenario(length=5), founders)
    roomy.advance_to(3000), cramped.advance_to(3000)
    assert (roomy.digest(), roomy.take_records()) == (cramped.digest(), cramped.take_records())


def test_brains_of_512_neurons_and_genotypes_of_a_million_bits_run():
    simulation = start(scenario(length=5, max_neurons=512), random_genotypes(2, 1, 10**6) * 25)
    simulation.advance_to(20)
    assert simulation.summary()["genotype_bits"] == pytest.approx(10**6, abs=50)
    assert_same_as_twin(scenario(length=5, max_neurons=512, sensing_radius=1), ["111010110011000100"] * 3, 10)


def test_a_world_without_births_is_frozen():
    world = geb.World(rng=1, founders=1, frozen_after=50)
    world.advance(49)
    assert world.state == "running"
    world.step()
    assert world.state == "frozen"


@pytest.mark.parametrize(("threads", "actions"), [(2, PAPER_ACTIONS), (3, PAPER_ACTIONS[::-1])])
def test_threads_give_the_same_world_and_records(threads, actions, monkeypatch):
    monkeypatch.setattr(StripThreads, "_notice_crowding", lambda *_: shared.append(1))
    chosen = scenario("open-ended", length=100, snapshot_every=10, sample_every=5, **{"world.actions": actions})
    founders, shared = random_genotypes(5, 300, 400) * 30, []
    alone, together = (start(chosen, founders, workers) for workers in (1, threads))
    alone.advance_to(40), together.advance_to(40)
    assert len(shared) == 40
    assert (alone.digest(), alone.take_records()) == (together.digest(), together.take_records())


def test_measuring_a_world_changes_nothing():
    def memory(engine):
        host = engine._host
        return host.world.organisms.tobytes(), host.world.interactions.tobytes(), host.thread.cache.vacancies

    watched, alone = (start(scenario(length=10, snapshot_every=50)) for _ in range(2))
    engine = watched.engine
    for step in range(1990, 2110):
        watched.advance_to(step)
        before = memory(engine)
        watched.summary(), watched.closing_records(), watched.save(), engine.organisms()
        engine.sensed_squares(int(engine.organisms().squares[0]))
        assert memory(engine) == before
    alone.advance_to(2109)
    assert (watched.digest(), watched.take_records()) == (alone.digest(), alone.take_records())


def test_a_populations_list_of_actions_is_its_own():
    touched, untouched = (geb.World("push", rng=1, length=12) for _ in range(2))
    touched.organisms.actions.reverse()
    touched.advance(3000), untouched.advance(3000)
    assert touched.summary() == untouched.summary()
    assert touched.history.reopened().world().digest() == untouched.digest()
