import gc
import subprocess
import sys
import weakref

import mesa
import numpy as np
import pytest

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
