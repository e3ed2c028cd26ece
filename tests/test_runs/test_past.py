"""A run's past is never silently different."""

import shlex
import shutil

import networkx as nx
import numpy as np
import pytest

import geb
import spider
from commands import ROOT, call, contents, install_plugins, not_on_windows, python, query, records, status
from geb.report.run_page import run_report
from neurogeny.errors import InputError
from neurogeny.reports.page import about

FIXTURES = ROOT / "tests/fixtures"
PLUGINS = """
import geb
import spider

@geb.action(prefix="000", reach=0, threshold=0)
def spin(turn, drive, degrees=30.5):
    turn.rotate(1 * degrees * drive)

@spider.task()
def rise(trajectory, gain=1.0):
    return (2 * gain * trajectory.y + trajectory.x).sum(axis=0)
"""
SMALL = {"seed": 1, "demes": 1, "deme_size": 16, "steps": 100, "rescore_every": 0}


def installed(folder, *change):
    source = PLUGINS.replace(*change) if change else PLUGINS
    return install_plugins(folder / "site", source, actions=["spin"], tasks=["rise"])


@pytest.fixture(scope="module")
def spun(tmp_path_factory):
    """A run with a plugin, and in `later` the same run a little longer."""
    folder = tmp_path_factory.mktemp("spun")
    options = "--seed", 1, "--set", "world.length=8", "--set", 'world.actions=["reproduce", "spin"]'
    for name, steps in ("run", 1000), ("later", 1200):
        call("geb", "run", *options, "--steps", steps, "--out", folder / name, env=installed(folder))
    return folder


@pytest.mark.parametrize("change", [("import geb\n", "# A remark.\nimport geb\n"), ("=30.5", "=90"), ("1 *", "1.0 *")])
def test_an_edit_that_changes_nothing_or_only_a_default_keeps_the_run(spun, tmp_path, change):
    env, run = installed(tmp_path, *change), shutil.copytree(spun / "run", tmp_path / "run")
    call("geb", "fork", run, "--at", 550, "--steps", 1200, "--out", tmp_path / "fork", env=env)
    call("geb", "resume", run, "--steps", 1200, env=env)
    assert len({geb.open_run(one).status()["digest"] for one in (run, tmp_path / "fork", spun / "later")}) == 1
    assert "degrees = 30" in (run / "scenario.toml").read_text("utf-8")


def test_an_edit_that_changes_the_past_is_refused_by_name(spun, tmp_path):
    env, run = installed(tmp_path, "1 *", "3 *"), shutil.copytree(spun / "run", tmp_path / "run")
    before = contents(run)
    assert "the action spin" in call("geb", "resume", run, "--steps", 1200, env=env, code=2).stderr
    program = f"""
        import geb, pytest
        run = geb.open_run({str(run)!r})
        attempts = [run.at(1).genotypes, run.at(0).world, run.world, run.pedigree, lambda: run.at(550).series]
        for attempt in [*attempts, lambda: geb.knock_out(run, neuron="o01")]:
            with pytest.raises(ValueError, match="the action spin"):
                attempt()
        assert len(run.genotypes()) == run.status()["population"]
        assert run.at(500).status()["births"] == run.series["births"][5]
    """
    python(program, env=env)
    assert "the action spin" in call("geb", "film", run, "--at", 0, "--out", tmp_path / "f.gif", env=env, code=2).stderr
    assert contents(run) == before
    env = installed(tmp_path, "threshold=0)", "threshold=0.1, squares={'new': geb.Quantity()})")
    call("geb", "fork", run, "--new-code", "--steps", 1200, "--out", tmp_path / "fork", env=env)
    assert status("geb", tmp_path / "fork")["digest"] != status("geb", spun / "later")["digest"]


def test_an_edited_task_is_refused_by_name_and_an_edited_default_is_not_used(tmp_path):
    evolve = f"import spider; spider.evolve('quick', 'run', generations=2, name='rise', **{SMALL})"
    python(evolve, env=installed(tmp_path), cwd=tmp_path)
    edited = installed(tmp_path, "2 * gain", "2.01 * gain")
    assert "the task rise" in call("spider", "resume", tmp_path / "run", "--generations", 3, env=edited, code=2).stderr
    paths = "import spider; spider.open_run('run').paths()"
    assert "the task rise" in python(paths, env=edited, cwd=tmp_path, code=1).stderr
    call("spider", "resume", tmp_path / "run", "--generations", 3, env=installed(tmp_path, "=1.0", "=50.0"))
    scores = spider.open_run(tmp_path / "run").series["mean_score"]
    assert scores[3] < 2 * scores[2]


def test_on_a_processor_that_rounds_otherwise_spiders_go_on_but_are_not_replayed(tmp_path, monkeypatch, caplog):
    from neurogeny.runs import opening, provenance
    from neurogeny.runs.protocol import Resources
    from spider import body
    from spider.simulator import SIMULATOR

    run = spider.evolve("quick", tmp_path, generations=2, **SMALL)
    monkeypatch.setattr(provenance, "_processor", lambda: "another")
    monkeypatch.setattr(body.Body, "standing_height", body.HEXAPOD.standing_height + 1e-6)
    with pytest.raises(InputError, match="the processor"):
        run.simulation_at(1)
    assert run.at(1).status()["best_score"] == run.series["best_score"][1]
    with opening.resume(SIMULATOR, tmp_path, Resources()) as recorder:
        assert recorder.simulation.is_same_but_for_rounding()
        recorder.advance(3)
    assert "another processor" in caplog.text
    assert spider.open_run(tmp_path).at(2).series[:2].equals(run.series[:2])
    closing = ["champion_score", "champion_low", "champion_high"]  # Only a run's end is sure to have these.
    assert spider.open_run(tmp_path).at(2).series.drop(columns=closing).equals(run.series.drop(columns=closing))
    assert spider.open_run(tmp_path).series["mean_score"][2] == run.series["mean_score"][2]


def same_graph(first, second):
    return nx.utils.graphs_equal(first, second)


@not_on_windows("cannot delete a folder that is in use")
def test_before_its_step_a_fork_is_its_parent(paper_run, tmp_path):
    parent = geb.open_run(copy := shutil.copytree(paper_run, tmp_path / "parent"))
    world = geb.World.load(copy, at=12_000, max_neurons=60, seed=9, **{"world.actions": ["reproduce", "move", "graze"]})
    world.advance(100)
    world.history.world(max_neurons=30).save(tmp_path / "fork")
    shutil.rmtree(copy)
    fork, parent = geb.open_run(tmp_path / "fork"), geb.open_run(paper_run)
    ours, theirs = fork.at(10_050), parent.at(10_050)
    assert ours.scenario == theirs.scenario
    assert ours.series.equals(theirs.series)
    assert (ours.status()["digest"], ours.genotypes()) == (theirs.status()["digest"], theirs.genotypes())
    assert ours.ethogram().equals(theirs.ethogram())
    assert same_graph(fork.at(12_000).brain(), parent.at(12_000).brain())
    assert [fork.at(step).scenario.brain.max_neurons for step in (11_999, 12_000, 12_100)] == [20, 60, 30]
    assert fork.strategies(moments=14).loc[:12_000].equals(parent.at(12_000).strategies(moments=13))
    births, pedigree = fork.series.set_index("step")["births"], fork.pedigree(200)
    assert (pedigree["ancestor_list"] != "[none]").sum() == births[12_100] - births[11_900]


def test_a_spider_fork_grows_and_tries_past_champions_as_they_were(spider_run, tmp_path):
    changes = "--set", "brain.reach=2", "--set", "task.name=go-to-beacon"
    call("spider", "fork", spider_run, *changes, "--generations", 16, "--workers", 1, "--out", tmp_path)
    fork, parent = spider.open_run(tmp_path), spider.open_run(spider_run)
    for generation in 10, 15:
        assert same_graph(fork.at(generation).brain(), parent.at(generation).brain())
        assert fork.at(generation).senses(2).equals(parent.at(generation).senses(2))
    assert fork.at(15).status()["pybullet_score"] in (None, parent.status()["pybullet_score"])
    assert "beaconAhead" in fork.senses(2).index


def test_the_status_of_a_past_moment_is_that_of_a_run_that_ended_there(tmp_path):
    short, long = geb.World(rng=1, length=8), geb.World(rng=1, length=8)
    short.advance(1050), long.advance(2000)
    then = long.history.at(np.int64(1050))
    assert then.status() | {"seconds": 0} == short.history.status() | {"seconds": 0, "state": "stopped"}
    assert then.series.equals(short.history.series)
    runs = [spider.evolve("quick", tmp_path / str(end), generations=end, **SMALL) for end in (1, 2)]
    ours, theirs = runs[1].at(np.uint8(1)).status(), runs[0].status()
    assert [ours[key] for key in ("generation", "best_score", "digest")] == [1, theirs["best_score"], theirs["digest"]]


def test_a_founders_file_is_read_once(tmp_path):
    (path := tmp_path / "founders.txt").write_text("0110\n" * 20)
    world = geb.World(rng=1, length=6, founders_file=path)
    world.advance(10)
    path.write_text("1\n")
    world.save(tmp_path / "edited")
    path.unlink()
    world.history.world(seed=2).save(tmp_path / "deleted")
    (tmp_path / "edited/founders.txt").write_text("spoilt")
    geb.World.load(tmp_path / "edited", noise=0.1).save(tmp_path / "again")
    assert {(tmp_path / name / "founders.txt").read_text("utf-8") for name in ("deleted", "again")} == {"0110\n" * 20}


@pytest.mark.parametrize("setting", ["world.founders_file=f.txt", "world.founders=5", "sweep.replicates=2"])
def test_a_fork_refuses_what_it_would_ignore(paper_run, tmp_path, setting):
    (tmp_path / "f.txt").write_text("0\n")
    errors = call("geb", "fork", paper_run, "--set", setting, "--out", "fork", code=2, cwd=tmp_path).stderr
    assert (setting.partition("=")[0] in errors, (tmp_path / "fork").exists()) == (True, False)


def test_a_fork_stops_at_the_steps_that_it_is_set(paper_run, tmp_path):
    call("geb", "fork", paper_run, "--at", 5000, "--set", "steps=5100", "--out", tmp_path)
    assert status("geb", tmp_path)["step"] == 5100


@not_on_windows("cannot delete a folder that is in use")
def test_a_fork_of_format_1_reads_its_past_with_its_parents_settings_or_says_why_not(tmp_path):
    fork = shutil.copytree(FIXTURES / "geb-format-1-fork", tmp_path / "fork")
    with pytest.raises(InputError, match="parent is no longer"):
        geb.open_run(fork).at(2000).brain()
    assert "Its parent cannot be found" in run_report(geb.open_run(fork))
    parent = shutil.copytree(FIXTURES / "geb-format-1", tmp_path / "geb-format-1")
    expected = geb.open_run(parent).at(2000).brain()
    assert same_graph(geb.open_run(fork).at(2000).brain(), expected)
    geb.World.resume(fork).close()
    shutil.rmtree(parent)
    assert same_graph(geb.open_run(fork).at(2000).brain(), expected)


def test_with_no_offset_genotypes_keep_their_length_but_a_stored_run_goes_on_as_it_was(tmp_path):
    (path := tmp_path / "founders.txt").write_text("0110\n0110111\n" * 18)
    world = geb.World(rng=1, length=6, crossover_offset=0, founders_file=path)
    world.advance(600)
    assert world.births > 1000
    assert set(world.organisms.genotype_bits) <= {4, 7}
    old = shutil.copytree(FIXTURES / "geb-format-1-offset-0", tmp_path / "old")
    before = records(old, "series")[0]
    call("geb", "resume", old, "--steps", 600)
    assert status("geb", old)["digest"] == "028e2050237add069b6b77c8fbd1460f16cf2d7b8341d43e8e64068bbe7256c4"
    assert (query(old, "PRAGMA user_version"), records(old, "series")[0][:4]) == ([(2,)], before)
    geb.World.resume(old).close()
    assert geb.World(old / "scenario.toml").settings.dynamics_version == 1


def test_a_sweep_refuses_a_plugin_that_has_changed_since_its_first_cells(tmp_path):
    options = "geb", "sweep", "paper", "--steps", 50, "--set", "world.actions=['reproduce', 'spin']", "--out", "sweep"
    call(*options, env=installed(tmp_path), cwd=tmp_path)
    before, more = contents(tmp_path / "sweep"), ("--set", "sweep.replicates=2")
    assert (
        "the action spin" in call(*options, *more, env=installed(tmp_path, "1 *", "3 *"), cwd=tmp_path, code=2).stderr
    )
    assert contents(tmp_path / "sweep") == before


def test_a_forks_report_says_how_to_repeat_it(tmp_path):
    world = geb.World(rng=1, length=6)
    world.advance(150)
    fork = world.history.world(seed=8, sensing_gain=1, sample_every=75, **{"world.actions": ["reproduce", "move"]})
    fork.advance(100)
    assert fork.history.at(150).series.equals(world.history.series)
    _, commands, _, scenario = about(fork.history).blocks
    (tmp_path / "scenario.toml").write_text(scenario.text)
    for line in commands.text.splitlines():
        call(*shlex.split(line), cwd=tmp_path)
    assert status("geb", tmp_path / "run-1")["digest"] == fork.digest()


def test_a_fork_can_leave_behind_a_parameter_that_its_plugin_has_lost(tmp_path):
    options = "--set", "world.actions=['spin']", "--set", "actions.spin.degrees=5", "--steps", 5
    call("geb", "run", *options, "--out", "run", env=installed(tmp_path), cwd=tmp_path)
    options = "--new-code", "--set", "actions.spin.degrees=", "--set", "actions.spin.angle=5", "--steps", 9
    call("geb", "fork", "run", *options, "--out", "fork", env=installed(tmp_path, "degrees", "angle"), cwd=tmp_path)
    assert status("geb", tmp_path / "fork")["step"] == 9


def test_a_fork_that_shrinks_brains_has_the_digest_of_the_first_release(tmp_path):
    call("geb", "run", "evolved", "--seed", 1, "--steps", 50, "--set", "brain.max_neurons=70", "--out", tmp_path / "a")
    call("geb", "fork", tmp_path / "a", "--set", "brain.max_passes=2", "--steps", 52, "--out", tmp_path / "b")
    assert status("geb", tmp_path / "b")["digest"].startswith("ecdee50399ff")
