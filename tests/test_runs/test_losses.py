"""Nothing is lost to a reader, an interrupt, a signal, a closed pipe or an output."""

import contextlib
import os
import shutil
import signal
import sqlite3
import subprocess
import threading
import time

import pytest

import geb
import spider
from commands import (
    WINDOWS,
    ask_to_stop,
    call,
    command_line,
    contents,
    install_plugins,
    not_on_windows,
    python,
    saved_clock,
    start,
    status,
    wait_for,
)
from neurogeny.errors import InputError, NeurogenyError
from neurogeny.graphs import write_graph
from neurogeny.runs import writer

NIGHT = "geb", "run", "open-ended", "--seed", 5, "--set", "world.length=12"
TERMINATED = 3 if WINDOWS else -signal.SIGTERM


@contextlib.contextmanager
def open_query(folder):
    with contextlib.closing(sqlite3.connect(folder / "run.sqlite")) as db:
        rows = db.execute("SELECT * FROM facts")
        rows.fetchone()
        yield
        rows.close()


def test_a_run_is_saved_beside_a_store_that_a_reader_holds_and_moves_back(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(writer, "_PATIENCE", 0.05)
    whole = geb.World(rng=1, length=8)
    whole.advance(900)
    with geb.World(rng=1, length=8).record(tmp_path) as world, open_query(tmp_path):
        world.advance(300)
        world.close()
        assert ("Another program is holding" in caplog.text, saved_clock(tmp_path)) == (True, 0)
        assert status("geb", tmp_path)["step"] == 300
        with geb.World.resume(tmp_path) as resumed:
            resumed.advance(300)
    with geb.World.resume(tmp_path) as resumed:
        resumed.advance(300)
    assert (saved_clock(tmp_path), set(contents(tmp_path))) == (900, {"run.sqlite", "scenario.toml", ".writer-lock"})
    assert geb.open_run(tmp_path).series.equals(whole.history.series)


def test_a_run_waits_aloud_for_a_program_that_has_locked_everyone_out(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(writer, "_PATIENCE", 0.05)
    with geb.World(rng=1, length=8).record(tmp_path) as world:
        world.advance(300)
        (db := sqlite3.connect(tmp_path / "run.sqlite", check_same_thread=False)).execute("BEGIN EXCLUSIVE")
        threading.Thread(target=lambda: (wait_for(lambda: "cannot be saved" in caplog.text), db.close())).start()
    assert saved_clock(tmp_path) == 300


def test_interrupts_lose_no_record(tmp_path):
    program = """
        import contextlib, signal, threading, geb
        signal.signal(signal.SIGINT, signal.default_int_handler)
        settings = {"rng": 1, "length": 8, "sample_every": 2, "snapshot_every": 10, "checkpoint_every": 50}
        with geb.World(**settings).record("run") as world:
            for attempt in range(20):
                with contextlib.suppress(KeyboardInterrupt):
                    threading.Timer(0.001 * attempt, signal.raise_signal, [signal.SIGINT]).start()
                    world.advance(10**7)
        whole, run = geb.World(**settings), geb.open_run("run")
        whole.advance(world.steps)
        assert 500 < run.clock < 10**6
        assert all(list(run.rows(table)) == list(whole.history.rows(table)) for table in ("series", "snapshots"))
    """
    python(program, cwd=tmp_path)
    assert status("geb", tmp_path / "run")["state"] == "stopped"


def test_an_interrupt_saves_every_generation_of_evolve(tmp_path, monkeypatch):
    from spider.selections.loading import LoadedSelection

    def breed(selection, generation, *arguments, original=LoadedSelection.children):
        if generation == 3:
            signal.raise_signal(signal.SIGINT)
        return original(selection, generation, *arguments)

    monkeypatch.setattr(LoadedSelection, "children", breed)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        spider.evolve("quick", tmp_path, demes=1, deme_size=8, steps=50)
    signal.signal(signal.SIGINT, before)
    assert [spider.open_run(tmp_path).status()[key] for key in ("state", "generation")] == ["stopped", 3]


@not_on_windows("has none of these signals")
@pytest.mark.parametrize("name", ["SIGHUP", "SIGUSR1", "SIGXCPU"])
def test_the_signals_of_shells_and_clusters_save_a_run(tmp_path, name):
    number = getattr(signal, name)
    # If the tests are under nohup, the run would rightly ignore a hang-up.
    process = start(*NIGHT, "--out", tmp_path, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
    wait_for(lambda: "Recording" in process.stderr.readline())
    time.sleep(0.2)
    process.send_signal(number)
    assert ("Saved and stopped" in process.communicate()[1], process.returncode) == (True, 0)
    assert saved_clock(tmp_path) > 0


@pytest.mark.parametrize(("ending", "code"), [("signal.raise_signal(signal.SIGTERM)", TERMINATED), ("pass", 0)])
def test_a_world_that_is_never_closed_is_saved_when_its_process_ends(tmp_path, ending, code):
    program = f"import geb, signal\nworld = geb.World(rng=1, length=6).record('.')\nworld.advance(77)\n{ending}"
    python(program, code=code, cwd=tmp_path)
    assert [geb.open_run(tmp_path).status()[key] for key in ("state", "step")] == ["stopped", 77]


@pytest.mark.parametrize("channel", ["pipe", pytest.param("openpty", marks=not_on_windows("has no pty"))])
def test_a_run_outlasts_its_pipe_or_terminal(tmp_path, channel):
    ours, theirs = getattr(os, channel)()
    process = subprocess.Popen(command_line(*NIGHT, "--for", "1s", "--out", tmp_path), stdout=theirs, stderr=theirs)
    os.close(theirs)
    os.read(ours, 1)
    os.close(ours)
    assert (process.wait(), geb.open_run(tmp_path).state) == (0, "stopped")


@not_on_windows("cannot fork")
def test_a_writer_keeps_its_lock_when_it_copies_its_folder_and_its_forked_child_does_not(tmp_path):
    program = """
        import os, shutil, subprocess, sys, time, geb
        with geb.World(rng=1, length=6).record("run") as world:
            shutil.copytree("run", "backup")
            second = subprocess.run([sys.argv[1], "resume", "run"], capture_output=True, text=True)
            assert "another process is writing" in second.stderr
            if not (child := os.fork()):
                time.sleep(60)
        geb.World.resume("run").close()
        os.kill(child, 9)
    """
    python(program.replace("sys.argv[1]", repr(command_line("geb")[0])), cwd=tmp_path)


@not_on_windows("lets only administrators make links")
def test_no_output_replaces_a_file_of_a_run_or_a_sweep(tmp_path):
    (tmp_path / "f.txt").write_text("0\n" * 25)
    call("geb", "sweep", "paper", "--steps", 5, "--set", "world.founders_file=f.txt", "--out", "s", cwd=tmp_path)
    (tmp_path / "link").symlink_to(run := tmp_path / "s/r1")
    geb.open_run(run).brain()  # Analysis keeps what it works out in the run's folder.
    before = contents(run), contents(tmp_path / "s")
    for what, out in ("genotypes", "link/Founders.txt"), ("series", "s/r1/../summary.csv"):
        assert "keeps that name" in call("geb", "export", run, what, "--out", out, code=2, cwd=tmp_path).stderr
    for out in "s/sweep.json", "s/r1/sweep.json":
        with pytest.raises(InputError, match="keeps that name"):
            write_graph(geb.open_run(run).brain(), tmp_path / out)
    assert (contents(run), contents(tmp_path / "s")) == before
    write_graph(geb.open_run(run).brain(), run / "brain.json")


ENDLESS = """
import pathlib, geb, spider

def body(turn, drive):
    while turn.step() > 5:
        turn.random()

endless = geb.action(prefix="00", reach=0, threshold=0)(body)
slow_endless = geb.action(prefix="00", reach=0, threshold=0, interpreted=True)(body)

@spider.task()
def endless_task(trajectory):
    while pathlib.Path("run/run.sqlite").exists() and spider.open_run("run").has_started:
        pass
    return trajectory.x[-1]
"""


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (("geb", "run", "--set", "world.actions=['endless']"), "the action endless"),
        (("geb", "run", "--set", "world.actions=['slow-endless']"), "the action slow-endless"),
        (("spider", "run", "--set", "task.name=endless-task", "--workers", 1), "the task endless-task"),
    ],
)
def test_a_second_ctrl_c_abandons_a_plugin_that_never_returns(tmp_path, command, words):
    env = install_plugins(tmp_path / "site", ENDLESS, actions=["endless", "slow_endless"], tasks=["endless_task"])
    small = ["--set", "arena.steps=5", "--set", "record.rescore_every=0"] * (command[0] == "spider")
    process = start(*command, *small, "--out", "run", env=env, cwd=tmp_path)
    try:
        wait_for(lambda: "Recording" in process.stderr.readline())
        for _ in range(2):
            time.sleep(1)
            ask_to_stop(process, signal.SIGINT)
        assert (words in process.communicate(timeout=60)[1], process.returncode) == (True, 1)
    finally:
        process.kill()
    assert status(command[0], tmp_path / "run")["state"] == "failed"


def test_a_programs_own_handler_runs_between_steps(tmp_path):
    program = """
        import geb, signal, sys, threading
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        with geb.World(rng=1).record(".") as world:
            threading.Timer(0.2, signal.raise_signal, [signal.SIGTERM]).start()
            world.advance(10**8)
    """
    python(program, cwd=tmp_path)
    assert (geb.open_run(tmp_path).state, saved_clock(tmp_path) > 0) == ("stopped", True)


@not_on_windows("cannot delete a folder that is in use")
def test_a_world_whose_folder_has_gone_can_be_saved_elsewhere(tmp_path):
    world = geb.World(rng=1, length=6).record(tmp_path / "run")
    world.advance(250)
    shutil.rmtree(tmp_path / "run")
    world.save(tmp_path / "saved")
    with pytest.raises(NeurogenyError, match="moved or deleted"):
        world.close()
    assert geb.open_run(tmp_path / "saved").series.equals(world.history.series)


@not_on_windows("cannot fork")
def test_a_forked_child_cannot_write_in_its_parents_run(tmp_path):
    program = """
        import os, geb, pytest
        recorded, unsaved = geb.World(rng=1, length=6).record("."), geb.World(rng=1, length=6)
        if not os.fork():
            recorded.advance(600), unsaved.advance(600)
            with pytest.raises(Exception, match="forked"):
                recorded.history
            os._exit(unsaved.history.clock != 600)
        assert os.wait()[1] == 0
        recorded.advance(300), unsaved.advance(300)
        assert recorded.history.series.equals(unsaved.history.series)
    """
    python(program, cwd=tmp_path)


def test_a_frozen_run_says_whether_it_was_saved(tmp_path):
    frozen = "geb", "run", "--set", "world.founders=1", "--set", "record.frozen_after=5"
    call(*frozen, "--for", "0.1s", "--out", tmp_path / "early")
    call(*frozen, "--steps", 9, "--out", tmp_path / "whole")
    figures = [geb.open_run(tmp_path / name).status() for name in ("early", "whole")]
    assert [(one["state"], one["frozen"]) for one in figures] == [("stopped", True), ("frozen", True)]
