"""Walls, processes, senses and births with one parent, in the engine."""

import dataclasses
import math

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import geb
from geb.engine.threads import StripThreads
from neurogeny.errors import InputError, NeurogenyError
from samples import laws
from twins.open_world import OpenWorld, Outside


def assert_same(world, twin):
    real, plain = world.organisms, twin.living
    assert real.ids.tolist() == [one.identity for one in plain]
    assert list(zip(real.x * 1024, real.y * 1024, strict=True)) == [(one.x, one.y) for one in plain]
    assert np.rint(real.headings * 6144 / 360).tolist() == [one.heading for one in plain]
    assert (real.drives * 1024).tolist() == [one.drives for one in plain]
    assert real.quantities["energy"].tolist() == [one.amounts["energy"] for one in plain]
    assert world.amounts("food").ravel().tolist() == [twin.ground[square]["food"] for square in twin.all_squares]
    assert [real.genotype(place) for place in range(len(real))] == [one.genotype for one in plain]
    engine = world._simulation.engine
    assert {cause: count for cause, count in engine.deaths().items() if count} == twin.deaths
    shadow = engine._host.shadow
    assert [shadow.pool.read(row) for row in shadow.rows[: shadow.count]] == twin.shadow


@settings(max_examples=12, deadline=None, derandomize=True, phases=[Phase.generate])
@given(
    seed=st.integers(0, 2**31),
    length=st.integers(7, 10),
    radius=st.integers(1, 4),
    floor=st.sampled_from([0, 25]),
    neurons=st.sampled_from([20, 40]),
)
def test_a_world_with_everything_equals_the_twin(tmp_path_factory, seed, length, radius, floor, neurons):
    folder = tmp_path_factory.mktemp("world")
    more = {"sensing_radius": radius, "population_floor": floor, "max_neurons": neurons}
    world = geb.World(rng=seed, plugins=laws.ALL, **laws.everything(folder, length, seed), **more)
    engine = world._simulation.engine
    twin = OpenWorld(engine.spec, engine.genotypes())
    for step in range(1, 15):
        world.step(), twin.step()
        events = Outside(twin, 0)
        if step % 10 == 3:
            twin.kill(events, 0.3, [1, 0, 4, length])
        if step % 10 == 4:
            twin.introduce(events, (folder / "immigrants.txt").read_text("utf-8").split(), [0, 1, 4, 4])
        if step in (5, 9):
            twin.use(engine.spec, events)
            assert (twin.settings.breeding.parents, bool(twin.walls)) == {5: (1, True), 9: (2, False)}[step]
        if step in (4, 7):
            edits, (first, second, *_) = Outside(twin, 1), twin.living
            x, y = first.x, first.y
            world.remove_organism(first.identity), edits.remove(first, "python")
            old = second.x, second.y
            world.move_organism(second.identity, (x / 1024, y / 1024)), second.go_to(x, y)
            world.add_organism("110" * 50, np.divide(old, 1024), 90), edits.add("110" * 50, *old, 1536)
            world.set_quantity("energy", 2.5, second.identity), second.amounts.update(energy=2.5)
        assert_same(world, twin)
    assert twin.deaths.keys() >= {"event", "python"}


def islands(folder, length=12):
    """Four of them, parted by a straight wall and by diagonal ones whose squares meet only at their corners."""
    rows, columns = np.indices((length, length))
    bands, diagonals = rows % (length // 2) == 0, (rows + columns) % (length // 2) == 0
    (folder / "map.txt").write_text("\n".join("".join(row) for row in np.where(bands | diagonals, "#", ".")))
    names = 2 * (rows // (length // 2)) + (rows + columns) // (length // 2) % 2
    return folder / "map.txt", np.where(bands | diagonals, -1, names)


@geb.process(organisms={"home": geb.Quantity(-1.0)}, squares={"island": geb.Quantity()})
def passport(turn, lifespan=0):
    """Fails the run if anyone is found on another island than that of its first turn, or past its time."""
    if turn.age() == 1:
        turn.set("home", turn.here(), turn.get("island", turn.here()))
    if turn.get("home", turn.here()) != turn.get("island", turn.here()) or turn.get("island", turn.here()) < 0:
        raise ValueError("it has crossed a wall")
    if turn.age() > lifespan:
        raise ValueError("it is too old")


def walled_world(folder, **changes):
    path, names = islands(folder)
    np.savetxt(folder / "names.txt", names)
    return geb.World(
        rng=1,
        plugins=[passport, laws.sprout],
        **{
            "world.length": 12,
            "world.map": path,
            "world.amounts.island": folder / "names.txt",
            "world.actions": laws.ACTIONS,
            "world.processes": ["passport", "ageing", "sprout"],
            "world.idle_drive": 0.8,
            "processes.ageing.lifespan": 8,
            "processes.passport.lifespan": 8,
            "processes.sprout.chance": 0.9,
            "world.population_floor": 40,
            "actions.push.distance": 4,
            "actions.leap.distance": 8,
            **changes,
        },
    )


def test_in_100_000_steps_nobody_outlives_its_lifespan_or_crosses_a_wall(tmp_path):
    world = walled_world(tmp_path, shadow=False)
    world.advance(100_000)
    series = world.history.series
    assert (world.steps, world.state) == (100_000, "running")
    assert min(series["deaths_ageing"].iloc[-1], series["fired_leap"].sum(), series["fired_push"].sum()) > 1000


@pytest.mark.parametrize(
    ("changes", "words"), [({"world.map": ""}, "crossed a wall"), ({"processes.ageing.lifespan": 9}, "too old")]
)
def test_that_check_can_fail(tmp_path, changes, words):
    with pytest.raises(NeurogenyError, match=f"the process passport .*{words}"):
        walled_world(tmp_path, **changes).advance(200)


@pytest.mark.parametrize("parents", [1, 2])
def test_nobody_is_born_or_seen_on_another_island(tmp_path, parents):
    path, names = islands(tmp_path)
    chosen = {
        "length": 12,
        "map": path,
        "actions": laws.ACTIONS,
        "idle_drive": 0.8,
        "population_floor": 60,
        "parents": parents,
    }
    world = geb.World(rng=2, founders_file=laws.write_genotypes(tmp_path / "g.txt", 100, 400, 1), **chosen)
    world.remove_organism(world.organisms.ids[names.ravel()[world.organisms.squares] == 3])
    seen = 0
    for _ in range(300):
        world.step()
        engine, squares = world._simulation.engine, world.organisms.squares
        assert set(names.ravel()[squares]) <= {0, 1, 2}
        for square in squares[:10].tolist():
            seen += len(sensed := engine.sensed_squares(square))
            assert set(names.ravel()[sensed]) <= {names.ravel()[square]}
    assert min(seen, world.births) > 100


def test_a_process_ignores_the_floor_and_its_deaths_are_not_kills():
    world = geb.World(rng=1, length=5, population_floor=25, actions=["move"], processes=["ageing"])
    world.advance(100)
    assert (world.steps, world.state, world.kills, world.summary()["deaths_ageing"]) == (50, "extinct", 0, 25)


def test_metabolism_starves_those_who_do_not_eat():
    world = geb.World(
        rng=1, length=5, actions=["move"], **{"world.processes": ["metabolism"], "processes.metabolism.upkeep": 0.125}
    )
    world.advance(3)
    assert world.summary()["mean_energy"] == 0.125
    world.advance(3)
    assert (world.steps, world.summary()["deaths_metabolism"]) == (4, 25)


def test_a_lone_founder_fills_a_world_without_sex():
    world = geb.World(
        rng=1, length=6, founders=1, parents=1, snapshot_every=100, **{"actions.reproduce.threshold": 0.2}
    )
    world.advance(500)
    assert world.population > 30
    assert {len(one.parents) for one in world.agents} == {1}
    assert not world.history.pedigree(20)["ancestor_list"].str.contains(",").any()
    kinds = {kind for *_, kind in world.history.ecology().edges(keys=True)}
    assert ("replaces" in kinds, "mates_with" in kinds) == (True, False)


@geb.sense(prefix="001")
def light(turn, level=0.5):
    return level


@pytest.mark.parametrize(
    ("level", "gain", "output"), [(0.5, 1, 0.25), (0.5, 3, 0.75), (0.5, 0, 0), (-1, 1, 0), (1e300, 1e6, 1)]
)
def test_a_sense_excites_its_neurons_in_place_of_their_neighbours(level, gain, output):
    changes = {"senses.light.level": level, "senses.light.gain": gain}
    world = geb.World(rng=1, length=5, noise=0, plugins=[light], senses=["light"], **changes)
    world.advance(5)
    brain = world.agents[0].brain
    assert (brain.outputs[2], brain.to_networkx().nodes[2]["sense"]) == (output, "light")
    assert world.history.brain().nodes[2]["sense"] == "light"


def meddle(turn, how=0):
    if how == 0:
        turn.rotate(1.0)
    elif how == 1:
        turn.occupied((2, 0))
    elif how == 2:
        turn.breed_alone((1, 0))
    return math.nan


@pytest.mark.parametrize(
    ("noun", "how", "words"),
    [("sense", 0, "cannot change"), ("sense", 1, "beyond the reach"), ("sense", 3, "nan"), ("process", 2, "has none")],
)
def test_a_plugin_that_oversteps_is_named(noun, how, words):
    plugin = geb.sense(prefix="001", reach=1)(meddle) if noun == "sense" else geb.process(meddle, of="squares", reach=1)
    table = {"sense": "senses", "process": "processes"}[noun]
    with pytest.raises(NeurogenyError, match=f"the {noun} meddle failed .*{words}"):
        geb.World(rng=1, plugins=[plugin], **{f"world.{table}": ["meddle"], f"{table}.meddle.how": how}).step()


def test_interpreted_plugins_give_the_same_world(tmp_path):
    slow = [dataclasses.replace(one, interpreted=True) for one in laws.ALL[:3]]
    worlds = [
        geb.World(rng=1, plugins=[*some, laws.eastings], **laws.everything(tmp_path)) for some in (slow, laws.ALL[:3])
    ]
    for world in worlds:
        world.advance(12)
    assert worlds[0].digest() == worlds[1].digest()


def test_two_plugins_share_a_quantity_only_if_one_says_so():
    assert geb.World("graze", processes=["metabolism"]).summary()["mean_energy"] == 0.5
    greedy = geb.process(organisms={"energy": geb.Quantity()})(meddle)
    with pytest.raises(InputError, match="both declare the quantity energy"):
        geb.World(plugins=[greedy], processes=["metabolism", "meddle"])


@pytest.mark.parametrize(("threads", "floor"), [(2, 0), (3, 20)])
def test_threads_give_the_same_world_with_plugins_that_do_not_push(threads, floor, tmp_path, monkeypatch):
    monkeypatch.setattr(StripThreads, "_notice_crowding", lambda *_: shared.append(1))
    chosen, shared = laws.everything(tmp_path, 132) | {"population_floor": floor, "snapshot_every": 10}, []
    chosen["processes.metabolism.upkeep"] = 0.05
    chosen["world.actions"] = [name for name in laws.ACTIONS if name != "push"]
    alone, together = (geb.World(rng=1, plugins=laws.ALL, workers=count, **chosen) for count in (1, threads))
    alone.advance(20), together.advance(20)
    assert len(shared) == 20
    assert alone.digest() == together.digest()
    assert list(alone.history.rows("snapshots")) == list(together.history.rows("snapshots"))


def test_threads_survive_a_whole_generation_dying_at_once(monkeypatch):
    monkeypatch.setattr(StripThreads, "_notice_crowding", lambda *_: shared.append(1))
    world, shared = (
        geb.World(rng=1, length=64, workers=2, population_floor=20, actions=["move"], processes=["ageing"]),
        [],
    )
    world.advance(60)
    assert (world.steps, world.state, len(shared)) == (50, "extinct", 50)
