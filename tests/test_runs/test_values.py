"""Values as people have them, and copies that are independent."""

import copy
import pickle
import shutil

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import geb
import spider
from commands import HOME, call, python
from neurogeny.errors import InputError
from neurogeny.grammars.bitstring import Brain, kept_rules
from neurogeny.machine import cgroup_limits
from neurogeny.runs.scenarios import parse_assignments, parse_toml
from neurogeny.runs.writer import close_forgotten_stores

WAYS = [copy.copy, copy.deepcopy, lambda thing: pickle.loads(pickle.dumps(thing))]


def digest_after(steps, *scenario, **settings):
    world = geb.World(*scenario, **settings)
    world.advance(steps)
    return world.digest()


def test_numbers_of_any_kind_give_the_same_world(tmp_path):
    expected = digest_after(200, rng=1, length=8, noise=0.5)
    row = pd.DataFrame({"length": [8], "noise": [0.5], "seed": [1]}).iloc[0]
    assert digest_after(2e2, **row) == expected
    narrow = {"world": {"length": np.int8(8)}, "noise": np.float16(0.5), "shadow": np.True_, "workers": np.uint8(1)}
    assert digest_after(np.uint8(200), rng=np.uint64(1), **narrow) == expected
    (tmp_path / "s.toml").write_text("seed = 1.\nsteps = 1e6\n[world]\nlength = 8.0\n[brain]\nnoise = .5")
    assert digest_after(np.longdouble(200), tmp_path / "s.toml") == expected
    options = "--set", "world.length=8.", "--set", "brain.noise=.5", "--seed", "1.0", "--steps", "2e2", "--out=~/run"
    call("geb", "run", *options, env={HOME: str(tmp_path), "NUMBA_CACHE_DIR": cache_folder()}, cwd=tmp_path)
    assert geb.open_run(tmp_path / "run").status()["digest"] == expected


def cache_folder():
    from neurogeny.compiled.cache import _folder

    return str(_folder())


def test_a_point_needs_no_zero_but_text_stays_text():
    assert parse_toml('a = [.5, -.25,5.]\nb = "x = .5" # .5\nc = .1e1\n') == {
        "a": [0.5, -0.25, 5],
        "b": "x = .5",
        "c": 1,
    }
    assert parse_assignments(["a=.5", "b=./f.txt", "c=000", "d=5.txt"]) == {
        "a": 0.5,
        "b": "./f.txt",
        "c": "000",
        "d": "5.txt",
    }


def test_a_fraction_is_not_a_whole_number():
    world = geb.World(rng=1, length=6)
    for attempt in lambda: geb.World(length=8.5), lambda: world.advance(1.5), lambda: world.history.at(0.5):
        with pytest.raises(InputError, match=r"\.5"):
            attempt()


@pytest.mark.parametrize(
    "make",
    [
        *(np.random.SeedSequence, np.random.PCG64, np.random.default_rng),
        *(lambda n: [n, 7], lambda n: 2**100 + n, lambda n: -n, lambda n: n + 0.5, lambda n: f"run {n}"),
    ],
)
def test_any_seed_that_mesa_takes_gives_a_world_that_its_recorded_seed_repeats(make):
    first, again, other = (
        geb.World(rng=make(1), length=6),
        geb.World(seed=make(1), length=6),
        geb.World(rng=make(2), length=6),
    )
    assert first.digest() == again.digest() == geb.World(rng=first.settings.seed, length=6).digest() != other.digest()


def test_analysis_takes_numbers_from_its_own_tables_and_paths_from_home(tmp_path, monkeypatch):
    monkeypatch.setenv(HOME, str(tmp_path))
    world = geb.World(rng=1, length=8)
    world.advance(2000)
    world.save("~/run")
    run = geb.open_run("~/run")
    step, species = run.species[["step", "species"]].astype(float).iloc[1]
    assert run.at(step).rules(species) == run.at(1000).rules(1)
    assert run.pedigree(np.int8(100)).equals(run.pedigree(100.0))
    assert run.strategies(2.0, np.float32(5)).equals(run.strategies(2, 5))
    assert geb.World.load("~/run", at=np.int16(1000)).steps == 1000


def test_a_notebooks_environment_does_not_stop_a_picture(paper_run, tmp_path):
    env = {"MPLBACKEND": "module://matplotlib_inline.backend_inline"}
    call("geb", "export", paper_run, "brain", "--out", tmp_path / "b.png", env=env | {"NUMBA_DISABLE_JIT": "1"})
    python("import neurogeny.graphs.drawing", env=env)


@pytest.mark.parametrize("way", WAYS)
def test_a_copy_of_a_world_has_the_same_future_and_is_its_own(way, tmp_path):
    with geb.World("graze", rng=1, length=8, model_reporters={"n": "population"}, agent_reporters={"a": "age"}).record(
        tmp_path
    ) as world:
        world.advance(150)
        world.note, oldest = ["mine"], world.agents.sort("age")[0].unique_id
        other, before = way(world), world.digest()
        other.note.append("theirs")
        assert other.agents.sort("age")[0].unique_id == oldest
        other.step(), other.advance(99)
        assert (world.steps, world.digest(), world.note, other.steps) == (150, before, ["mine"], 250)
    assert geb.open_run(tmp_path).clock == 150
    world.advance(100)
    assert (world.digest(), other.agents[0].model) == (other.digest(), other)
    assert world.history.series.equals(other.history.series)
    assert world.datacollector.model_vars == other.datacollector.model_vars


@pytest.mark.parametrize("way", WAYS)
def test_a_copy_of_a_brain_is_its_own(way, paper_run):
    living = max(geb.World.load(paper_run).agents, key=lambda one: len(one.brain.neurons))
    for brain in living.brain, Brain(kept_rules(living.genotype), seed=3).develop(1):
        brain.update({2: 1.0})
        other, before = way(brain), brain.outputs.tolist()
        future = other.develop().update({2: 0.5}).tolist()
        assert brain.outputs.tolist() == before
        assert brain.develop().update({2: 0.5}).tolist() == future
        assert nx.utils.graphs_equal(brain.to_networkx(), other.to_networkx())


@pytest.mark.parametrize("way", WAYS[1:])
def test_a_copy_of_a_run_needs_no_folder(way, paper_run, spider_run, tmp_path):
    ours = geb.open_run(shutil.copytree(paper_run, tmp_path / "geb")).at(10_010)
    theirs = spider.open_run(shutil.copytree(spider_run, tmp_path / "spider"))
    expected = ours.genotypes(), ours.species.to_json(), theirs.brain().edges, theirs.status()
    ours, theirs = way(ours), way(theirs)
    close_forgotten_stores()
    shutil.rmtree(tmp_path)
    assert (ours.genotypes(), ours.species.to_json(), theirs.brain().edges, theirs.status()) == expected


def test_what_cannot_be_done_to_a_world_raises():
    world = geb.World(rng=1, length=6)
    with pytest.raises(AttributeError, match="move_organism"):
        world.agents[0].pos = 1, 1
    with pytest.raises(ValueError, match="read-only"):
        world.organisms.x[0] = 3


def test_run_model_stops_at_the_scenarios_steps():
    world = geb.World(rng=1, length=6, steps=7)
    world.run_model()
    assert world.steps == 7
    world.advance(3)
    assert world.steps == 10


def test_memory_limits_come_from_every_level_of_either_kind_of_cgroup(tmp_path, monkeypatch):
    files = {
        "proc/self/cgroup": "4:cpu:/a\n3:memory:/slurm/job\n0::/user/job\n",
        "sys/fs/cgroup/memory/slurm/memory.limit_in_bytes": "3000\n",
        "sys/fs/cgroup/user/job/memory.max": "max\n",
        "sys/fs/cgroup/user/memory.max": "2000\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert cgroup_limits(tmp_path) == [3000, 2000]
    monkeypatch.setattr("neurogeny.machine.cgroup_limits", lambda: [2**29])
    with pytest.raises(InputError, match=r"only 0\.5 GB"):
        geb.World(length=1000)
    with pytest.raises(InputError, match=r"only 0\.5 GB"):
        spider.evolve("go-far", tmp_path / "run", demes=1000)
