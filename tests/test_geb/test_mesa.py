import copy
import gc
import pickle
import signal
import subprocess
import sys
import weakref

import mesa
import numpy as np
import pytest
from mesa.experimental.continuous_space import ContinuousSpace, ContinuousSpaceAgent

import geb
from neurogeny.errors import InputError


@pytest.fixture(scope="module")
def evolved():
    world = geb.World("paper", rng=1)
    world.advance(8000)
    return world


def test_agents_answer_agent_set_queries(evolved):
    assert isinstance(evolved, mesa.Model)
    assert len(evolved.agents) == len(evolved.agents_by_type[geb.Organism]) == evolved.population
    assert evolved.agents.agg("age", max) == evolved.organisms.ages.max()
    old = evolved.agents.select(lambda one: one.age > 5 and len(one.rules) > 1)[0]
    assert set(old.genotype) == {"0", "1"}
    assert len(old.parents) == 2
    assert list(old.drives) == evolved.settings.world.actions
    assert all(0 <= part < 20 for part in old.position)
    assert np.mean([len(one.brain.to_networkx()) for one in evolved.agents]) == pytest.approx(evolved.neurons)


def test_a_founder_has_the_axiom_wired_to_reproduction():
    graph = geb.World(rng=1).agents[0].brain.to_networkx()
    assert [(n["label"], n["action"], n["sense"]) for n in graph.nodes.values()] == [
        ("01", "reproduce", ""),
        ("000", "", ""),
        ("001", "", "left: reproduce"),
    ]


def test_a_view_follows_its_organism_and_never_shows_another():
    world = geb.World(rng=2)
    world.advance(50)
    before = {one: (one.age, one.genotype, one.parents) for one in world.agents}
    world.advance(3)
    living = set(world.agents)
    assert 0 < len(living & before.keys()) < len(before)
    for one, (age, genotype, parents) in before.items():
        assert one.alive == (one in living)
        assert (one.age, one.genotype, one.parents) == (age + 3 * one.alive, genotype, parents)


def test_steps_and_advances_mix():
    mixed, plain = geb.World(rng=3), geb.World(rng=3)
    mixed.step(), mixed.advance(200), mixed.step(), plain.advance(202)
    assert (mixed.steps, getattr(mixed, "time", 202), mixed.digest()) == (202, 202, plain.digest())


def test_reporters_are_collected_at_every_step():
    world = geb.World(rng=1, length=6, model_reporters={"n": "population"}, agent_reporters={"age": "age"})
    world.advance(4)
    counts = world.datacollector.get_agent_vars_dataframe().groupby("Step").size()
    assert counts.tolist() == world.datacollector.get_model_vars_dataframe()["n"].tolist()
    assert counts.index.tolist() == [0, 1, 2, 3, 4]


def test_batch_run_in_two_processes_gives_what_single_worlds_give():
    class_arguments = {"length": [6, 9], "seed": [1, 2]}
    rows = mesa.batch_run(geb.World, class_arguments, number_processes=2, max_steps=60, display_progress=False)
    assert len(rows) == 4
    for row in rows:
        world = geb.World(rng=row["seed"], length=row["length"])
        world.advance(int(row["Step"]))
        assert (row["births"], row["genotype_bits"]) == (world.births, world.genotype_bits)


def test_a_finished_world_is_freed():
    world = geb.World(rng=1)
    world.step()
    assert world.agents[0].age >= 0
    reference = weakref.ref(world)
    del world
    gc.collect()
    assert reference() is None


def test_a_wrong_keyword_names_the_nearest_setting():
    with pytest.raises(InputError, match=r"Did you mean world\.length"):
        geb.World(lenght=30)


def test_a_world_is_saved_loaded_and_recorded(tmp_path):
    whole = geb.World("open-ended", rng=7)
    whole.advance(2500)
    world = geb.World("open-ended", rng=7)
    world.advance(1234)
    world.save(tmp_path / "saved")
    with geb.World.load(tmp_path / "saved", at=700).record(tmp_path / "recorded") as loaded:
        loaded.advance(800)
    with geb.World.resume(tmp_path / "recorded") as resumed:
        resumed.advance(1000)
    run = geb.open_run(tmp_path / "recorded")
    assert run.status()["digest"] == whole.digest()
    assert run.series.equals(whole.history.series)
    with pytest.raises(InputError, match="never overwritten"):
        world.save(tmp_path / "saved")


def test_a_headless_run_imports_no_graphics_or_mesa(tmp_path):
    program = "import sys, geb.cli\ntry: geb.cli.main()\nfinally: print(*sys.modules)"
    command = [sys.executable, "-c", program, "run", "--steps", "10", "--out", tmp_path / "run"]
    modules = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "numba" in modules
    assert not {"pygame", "matplotlib", "mesa", "pandas"} & set(modules)


needs_3_5 = pytest.mark.skipif(not hasattr(mesa.Model, "run_for"), reason="it came with Mesa 3.5")


@geb.process(interpreted=True)
def rest(turn: geb.Turn) -> None:
    """Nothing happens."""


class Counting(geb.World):
    def __init__(self, limit=5, length=8, **kwargs):
        super().__init__(length=length, plugins=[rest], processes=["rest"], **kwargs)
        self.limit, self.seen, self.side = limit, [], self.settings.world.length

    def step(self):
        super().step()
        self.seen.append(self.steps)
        if len(self.seen) >= self.limit:
            self.running = False


class StopsFirst(geb.World):
    def step(self):
        self.running = self.running and self.steps < 3
        super().step()


def test_a_subclass_stops_the_model():
    by_run_model, by_advance, early = Counting(rng=1), Counting(rng=1), StopsFirst(rng=1, length=6)
    by_run_model.run_model(), by_advance.advance(100), early.run_model()
    assert by_run_model.seen == by_advance.seen == [1, 2, 3, 4, 5]
    assert (early.steps, early.running) == (3, False)
    plain = geb.World(rng=1, length=6)
    plain.running = False
    plain.step(), plain.advance(3)
    assert (plain.steps, plain.running) == (4, False)


def test_advance_goes_past_the_scenarios_end():
    for world in geb.World(rng=1, length=6, steps=3), Counting(rng=1, limit=99, steps=3):
        world.advance(6)
        assert (world.steps, world.running) == (6, False)


def test_a_subclass_is_loaded_with_its_own_attributes_and_plugins(tmp_path):
    world = Counting(rng=1, limit=9, length=7)
    world.advance(4)
    world.save(tmp_path / "run")
    world.advance(2)
    for way in Counting.load, Counting.resume:
        with way(tmp_path / "run", limit=2) as loaded:
            assert (type(loaded), loaded.loaded, loaded.side, loaded.steps) == (Counting, True, 7, 4)
            loaded.run_model()
            assert (loaded.seen, loaded.digest(), getattr(loaded, "time", 6)) == ([5, 6], world.digest(), 6)
    assert Counting.load(tmp_path / "run", noise=0.25).settings.brain.noise == 0.25
    with pytest.raises(InputError, match="keeps its settings"):
        Counting.resume(tmp_path / "run", noise=0.25)


def test_a_subclass_of_any_shape_is_loaded(tmp_path):
    class Strict(geb.World):
        def __init__(self, scenario, rng, length, workers, noise):
            super().__init__(scenario, rng=rng, length=length, workers=workers)
            self.noise, self.space = noise, ContinuousSpace([[0, 1]], random=self.random)

    class Later(Counting):
        def __init__(self, **kwargs):
            super().__init__(**kwargs)

    given = {"scenario": "paper", "rng": 1, "length": 6, "noise": 0.5}
    (world := Strict(**given, workers=1)).step()
    world.save(tmp_path / "run")
    with Strict.resume(tmp_path / "run", **given) as resumed:
        assert (resumed.noise, resumed.settings, resumed.digest()) == (0.5, world.settings, world.digest())
    assert Strict.load(tmp_path / "run", **given).settings == world.settings
    assert Later.load(tmp_path / "run", limit=3).limit == 3


def test_an_interrupt_waits_for_the_whole_step(request):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # A script's background job ignores it.
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))

    def step_of(world):
        if world.steps == 3:
            signal.raise_signal(signal.SIGINT)
        return world.steps

    world = geb.World(rng=1, length=6, model_reporters={"step": step_of})
    with pytest.raises(KeyboardInterrupt):
        world.advance(10)
    world.advance(2)
    assert world.datacollector.get_model_vars_dataframe()["step"].tolist() == [0, 1, 2, 3, 4, 5]
    assert getattr(world, "time", 5) == 5


def test_a_subclass_never_repeats_its_start_on_a_loaded_world(tmp_path):
    class Warmed(geb.World):
        def __init__(self, careful=False):
            super().__init__(rng=1, length=6)
            if not (careful and self.loaded):
                self.advance(10)

    Warmed().save(tmp_path / "run")
    with pytest.raises(InputError, match=r"if not self\.loaded"):
        Warmed.resume(tmp_path / "run")
    with Warmed.resume(tmp_path / "run", careful=True) as resumed:
        assert resumed.steps == 10


def test_other_agents_never_share_an_organisms_id():
    world = geb.World(rng=1, length=6, agent_reporters={"age": "age"})
    others = [mesa.Agent(world) for _ in range(40)]
    world.advance(3)
    assert [one.unique_id for one in others] == list(range(-1, -41, -1))
    assert len(world.agents) == world.population + 40
    assert world.datacollector.get_agent_vars_dataframe().index.is_unique


def test_agent_sets_follow_the_world_and_their_copies_do_not():
    world = geb.World(rng=1, length=8)
    everyone, organisms, then = world.agents, world.agents_by_type[geb.Organism], copy.copy(world.agents)
    founders = list(everyone)
    world.advance(30)
    other = mesa.Agent(world)
    assert organisms.get("unique_id") == world.organisms.ids.tolist() != then.get("unique_id")
    assert list(everyone) == [*organisms, other]
    assert list(everyone - organisms) == [other]
    assert list(then) == founders
    organisms.do("remove")
    assert list(everyone) == [other]


def test_the_space_is_a_torus_that_follows_the_world():
    world = geb.World(rng=1, length=8)
    space = world.space
    assert isinstance(space, ContinuousSpace)
    hunter = ContinuousSpaceAgent(space, world)
    hunter.position = [8.25, 0.25]
    world.advance(200)
    world.move_organism(mover := next(iter(world.agents)), np.floor(next(iter(world.agents)).position) + 0.125)
    for one in world, pickle.loads(pickle.dumps(world)):
        offsets = abs(np.column_stack([world.organisms.x, world.organisms.y]) - 0.25)
        near = world.organisms.ids[np.hypot(*np.minimum(offsets, 8 - offsets).T) <= 2]
        found, _ = one.space.get_agents_in_radius([0.25, 0.25], 2)
        assert sorted(agent.unique_id for agent in found) == [-1, *sorted(near)]
        assert len(near) > 4
    assert space.calculate_distances(mover.position, [mover])[0].tolist() == [0]
    assert hunter.position.tolist() == [0.25, 0.25]
    late, space.label = ContinuousSpaceAgent(space, world), "kept"
    late.position = [1, 1]
    world.step()
    late.remove(), hunter.remove()
    assert (set(space.agents), space.label) == (set(world.agents), "kept")
    world.remove_all_agents()
    assert not space.agents


@needs_3_5
def test_time_and_events_keep_in_step_with_advance():
    world, calls = geb.World(rng=1, length=6), []
    world.advance(7), world.run_for(2.5), world.advance(3)
    assert (world.time, world.steps) == (12.5, 12)

    def note():
        calls.append(world.steps)

    world.schedule_event(note, at=15)
    world.advance(5)
    assert (calls, world.time, world.steps) == ([15], 17.5, 17)


@needs_3_5
def test_a_data_recorder_sees_every_step_and_every_organism():
    from mesa.experimental.data_collection import DataRecorder

    world, twin = geb.World(rng=1, length=6), geb.World(rng=1, length=6)
    world.recorder = DataRecorder(world)
    world.data_registry.track_agents(world.agents, "ages", "age").record(world.recorder)
    world.advance(10)
    world = copy.deepcopy(world)
    world.advance(10)
    table = world.recorder.get_table_dataframe("ages")
    for step in range(20):
        assert table[table["time"] == step]["unique_id"].tolist() == twin.organisms.ids.tolist()
        twin.step()
    world.remove_all_agents()
    with pytest.raises(RuntimeError, match="closed"):
        world.data_registry["ages"].data  # noqa: B018


@needs_3_5
def test_a_mesa_scenario_gives_settings():
    from mesa.experimental.scenarios import Scenario

    world = geb.World(scenario=(given := Scenario(extends="open-ended", length=9, rng=4)))
    assert world.scenario is given
    assert world.digest() == geb.World("open-ended", length=9, rng=4).digest()
