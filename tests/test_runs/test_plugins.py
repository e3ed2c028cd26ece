import time
import tomllib

import pandas as pd
import pytest

import geb
import spider
from commands import ROOT, call, install_plugins, records, saved_clock, start, status, wait_for
from geb.scenario import PAPER_ACTIONS

SOURCE = """
import dataclasses

import numpy as np

import geb
import spider

def fade(amount, step):
    return 0.9 * amount

@geb.action(prefix="00", reach=1, threshold=0.4, squares={"mark": geb.Quantity(each_step=fade, signal="01")},
            organisms={"marks": geb.Quantity(start=1.0)})
def mark(turn, drive, step=1.0):
    turn.set("mark", turn.ahead(), turn.random() * drive)
    turn.set("marks", turn.here(), turn.get("marks", turn.here()) + step * 1)

slow_mark = dataclasses.replace(mark, interpreted=True)

@geb.action(prefix="00", reach=0, threshold=0)
def trespass(turn, drive, after=300):
    if turn.step() > after:
        turn.kill(turn.ahead())

@geb.action(prefix="00", reach=0, threshold=0, interpreted=True)
def throw(turn, drive, after=300):
    if turn.step() > after:
        raise KeyError("no such luck")

@geb.action(prefix="00", reach=0)
def uncompilable(turn, drive):
    open("file")

@geb.action(prefix="00", reach=2, threshold=0)
def havoc(turn, drive):
    there = int(5 * turn.random()) - 2, int(5 * turn.random()) - 2
    turn.breed(turn.ahead(), there)
    turn.push(turn.ahead(), 0.9)
    turn.move(0.9 * turn.random())
    if turn.random() < 0.1:
        turn.kill(there)

@spider.task()
def hopeless(trajectory):
    return trajectory.x[-1] * np.nan

def furnish(scenery):
    scenery.box((0, 3, 0), (0.6, 0.6, 0.6), mass=30)
    scenery.sphere((2, 0.5, 0), 0.5)

@spider.task(scenery=furnish)
def stay_up(trajectory):
    return trajectory.y.min(axis=0)
"""
NAMES = {
    "actions": ["mark", "slow_mark", "trespass", "throw", "uncompilable", "havoc", "absent"],
    "tasks": ["hopeless", "stay_up"],
}
TINY_SPIDERS = (
    "--set",
    "evolution.demes=1",
    "--set",
    "evolution.deme_size=2",
    "--set",
    "arena.steps=90",
    "--generations",
    1,
)


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    return install_plugins(tmp_path_factory.mktemp("site"), SOURCE, **NAMES)


def run_with(action, folder, *more):
    actions = f"world.actions={[*PAPER_ACTIONS, action]}"
    return "geb", "run", "--seed", 1, "--set", "world.length=8", "--set", actions, "--out", folder, *more


def test_an_interpreted_action_gives_the_same_world(env, tmp_path):
    for name in ("mark", "slow-mark"):
        call(*run_with(name, tmp_path / name, "--steps", 200), env=env)
    assert records(tmp_path / "mark", "series", "snapshots") == records(tmp_path / "slow-mark", "series", "snapshots")
    assert status("geb", tmp_path / "mark")["mean_mark"] > 0


def test_a_second_run_compiles_nothing_and_an_edit_takes_effect(tmp_path):
    source = SOURCE.replace("step * 1", f"step * 1 + drive * 0 * {time.time_ns()}")  # Code that no cache has seen.
    env = install_plugins(tmp_path / "site", source, **NAMES)
    assert "Compiling" in call(*run_with("mark", tmp_path / "first", "--steps", 50), env=env).stderr
    assert "Compiling" not in call(*run_with("mark", tmp_path / "second", "--steps", 50), env=env).stderr
    install_plugins(tmp_path / "site", source.replace("step * 1", "step * 5"), **NAMES)
    call(*run_with("mark", tmp_path / "edited", "--steps", 50), env=env)
    assert status("geb", tmp_path / "edited")["mean_marks"] > status("geb", tmp_path / "second")["mean_marks"]


def test_a_stateful_plugin_resumes_exactly_and_its_run_opens_without_it(env, tmp_path):
    process = start(*run_with("mark", run := tmp_path / "killed", "--set", "record.checkpoint_every=700"), env=env)
    wait_for(lambda: saved_clock(run) > 0)
    process.kill(), process.communicate()
    end = "--steps", saved_clock(run) + 500
    assert "no action called mark" in call("geb", "resume", run, *end, code=2).stderr
    newer = install_plugins(tmp_path / "site", SOURCE, version="2.0", **NAMES)
    assert "was from trial 1.0 and is now from trial 2.0" in call("geb", "resume", run, *end, env=newer).stderr
    call(*run_with("mark", tmp_path / "whole", *end), env=env)
    assert status("geb", run)["digest"] == status("geb", tmp_path / "whole")["digest"]
    call("geb", "report", run)
    assert "mean_mark" in (run / "report.html").read_text("utf-8")
    call("geb", "film", run, "--colour", "marks", "--out", tmp_path / "marks.png", env=env)


@pytest.mark.parametrize(("name", "cause"), [("trespass", "beyond the reach"), ("throw", "no such luck")])
def test_an_action_that_fails_is_named_and_leaves_the_run_resumable(env, tmp_path, name, cause):
    errors = call(*run_with(name, tmp_path, "--set", "record.checkpoint_every=200"), env=env, code=1).stderr
    assert all(words in errors for words in (f"the action {name} failed in step 301", cause))
    assert (status("geb", tmp_path)["state"], saved_clock(tmp_path) >= 200) == ("failed", True)
    call("geb", "resume", tmp_path, "--steps", 300, env=env)


@pytest.mark.parametrize(("name", "cause"), [("uncompilable", "numba cannot compile"), ("absent", "failed to load")])
def test_an_action_that_cannot_start_is_named_and_leaves_nothing(env, tmp_path, name, cause):
    errors = call(*run_with(name, tmp_path / "run"), env=env, code=2).stderr
    assert (name in errors, cause in errors, (tmp_path / "run").exists()) == (True, True, False)


def test_plugins_are_listed_and_change_no_run_that_does_not_name_them(env, paper_run, tmp_path):
    listed = call("geb", "plugins", env=env).stdout
    assert all(words in listed for words in ("trial 1.0, trial_plugins:mark", "FAILED: the action absent", "graze"))
    call("geb", "run", "--seed", 3, "--steps", 900, "--out", tmp_path / "run", env=env)
    assert records(tmp_path / "run", "series")[0] == records(paper_run, "series")[0][:10]


def test_a_name_with_two_providers_is_refused(tmp_path):
    env = install_plugins(tmp_path, "from geb.actions import fight", name="rival", actions=["fight"])
    assert "provided by both" in call("geb", "check", "paper", env=env, code=2).stderr


def test_a_reckless_action_cannot_break_the_world(env, tmp_path):
    call(*run_with("havoc", tmp_path / "run", "--steps", 300, "--set", "actions.havoc.threshold=0.3"), env=env)
    call("geb", "export", tmp_path / "run", "pedigree", "--window", 300, "--out", tmp_path / "p.csv", env=env)
    pedigree, end = pd.read_csv(tmp_path / "p.csv"), status("geb", tmp_path / "run")
    living = (pedigree["destruction_time"] == float("inf")).sum()
    assert (len(pedigree), living) == (64 + end["births"], end["population"])


def test_a_task_that_gives_nan_is_named(env, tmp_path):
    errors = call(
        "spider", "run", *TINY_SPIDERS, "--set", "task.name=hopeless", "--out", tmp_path, env=env, code=1
    ).stderr
    assert "the task hopeless gave scores that are nan" in errors


def test_scenery_gets_pybullet_unasked_and_acts_on_spiders(env, tmp_path):
    pytest.importorskip("pybullet")
    call("spider", "run", *TINY_SPIDERS, "--set", "task.name=stay-up", "--seed", 1, "--out", tmp_path / "run", env=env)
    assert status("spider", tmp_path / "run")["best_score"] < 0.7  # The falling box squashed it.
    call("spider", "film", tmp_path / "run", "--out", tmp_path / "scene.png", env=env)


@pytest.mark.parametrize("name", ["push", "leap", "graze"])
def test_a_bundled_action_changes_the_world(name):
    used, unused = (
        geb.World(name, rng=1, founders=200, **{f"actions.{name}.threshold": limit}) for limit in (0.1, 1.0)
    )
    for world in (used, unused):
        world.advance(300)
    assert (used.summary()[f"fired_{name}"] > 0, unused.summary()[f"fired_{name}"]) == (True, 0)
    assert used.births != unused.births


def test_the_beacon_adds_two_senses(tmp_path):
    run = spider.evolve("go-to-beacon", tmp_path, generations=0, demes=1, steps=200, seed=1, rescore_every=0)
    assert [sense for _, sense in run.brain().nodes(data="sense") if sense][9:] == ["beaconAhead", "beaconRight"]


def test_the_templates_own_tests_pass(tmp_path):
    source = (ROOT / "plugins/template/my_plugins.py").read_text("utf-8")
    declared = tomllib.loads((ROOT / "plugins/template/pyproject.toml").read_text("utf-8"))["project"]["entry-points"]
    kinds = {
        group.partition(".")[2]: [one.partition(":")[2] for one in points.values()]
        for group, points in declared.items()
    }
    env = install_plugins(tmp_path, source, name="my", **kinds)
    call("pytest", "-q", "-p", "no:cacheprovider", "-c", "pyproject.toml", env=env, cwd=ROOT / "plugins/template")


def test_actions_compiled_by_different_processes_are_not_confused(tmp_path):
    source = "import geb\n" + "".join(
        f"@geb.action(prefix='{bit}', reach=0, threshold=0, squares=dict({name}=geb.Quantity()))\n"
        f"def {name}(turn, drive):\n    turn.set('{name}', turn.here(), {bit + 1}.0)  # {tmp_path}\n"
        for bit, name in enumerate(["one", "two"])
    )
    env = install_plugins(tmp_path / "site", source, actions=["one", "two"])
    for number, names in enumerate([["one"], ["two"], ["one", "two"]]):
        call(
            "geb",
            "run",
            "--steps",
            9,
            "--set",
            f"world.actions={names}",
            "--out",
            run := tmp_path / str(number),
            env=env,
        )
    assert (status("geb", run)["mean_one"], status("geb", run)["mean_two"]) == (1, 2)
