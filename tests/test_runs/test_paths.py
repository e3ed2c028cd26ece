"""Folders that lie on a network, have odd names, or move."""

import contextlib
import gc
import shutil
import sqlite3
from pathlib import Path, PurePosixPath, PureWindowsPath

import psutil
import pytest

import geb
from commands import WINDOWS, call, contents, not_on_windows, saved_clock, start, wait_for
from neurogeny.commands.running import as_argument
from neurogeny.errors import NeurogenyError
from neurogeny.runs import writer
from neurogeny.runs.database import address

moves_open_files = not_on_windows("cannot move a folder that is in use")


@pytest.mark.parametrize("path", [r"\\server\share\run.sqlite", r"\\?\UNC\server\share\run.sqlite"])
@not_on_windows("would look for that server")
def test_sqlite_takes_a_windows_network_path_for_a_file(path):
    with pytest.raises(sqlite3.OperationalError, match="unable to open database file"):
        sqlite3.connect(address(PureWindowsPath(path), "ro"), uri=True)


def test_a_folders_name_may_hold_what_a_uri_gives_meaning_to(tmp_path):
    with geb.World(rng=1, length=6).record(folder := tmp_path / "50%25 #1 &mode=ro; Ελλάδα") as world:
        world.advance(10)
    geb.open_run(folder).brain()
    assert ([*tmp_path.iterdir()], (folder / "analysis.sqlite").exists()) == ([folder], True)


def test_a_hint_quotes_a_folder_for_the_shell_of_its_system():
    names = "runs/night-2", "C:/my runs/a", "R&D"
    assert [as_argument(PureWindowsPath(name)) for name in names] == [r"runs\night-2", r'"C:\my runs\a"', '"R&D"']
    assert [as_argument(PurePosixPath(name)) for name in names] == ["runs/night-2", "'C:/my runs/a'", "'R&D'"]


def test_a_closed_world_leaves_no_file_open_in_its_folder(tmp_path):
    def open_files():
        return [file.path for file in psutil.Process().open_files() if tmp_path in Path(file.path).parents]

    with geb.World(rng=1, length=6).record(tmp_path) as world:
        world.advance(10)
        assert open_files()
    if not WINDOWS:  # Elsewhere an open file is in nobody's way, so it may wait for the collector.
        gc.collect()
    assert not open_files()


def small_run(folder, seed=2):
    geb.World(rng=seed, length=6).save(folder)


@moves_open_files
@pytest.mark.parametrize("name", ["run", "."])
@pytest.mark.parametrize("newcomer", [id, Path.touch, Path.mkdir, small_run])
def test_a_world_says_that_its_folder_has_moved_and_can_be_saved(tmp_path, monkeypatch, name, newcomer):
    small_run(tmp_path / "run", seed=1)
    monkeypatch.chdir(tmp_path / "run" if name == "." else tmp_path)
    world = geb.World.resume(name)
    world.advance(50)
    (tmp_path / "run").rename(tmp_path / "moved")
    newcomer(tmp_path / "run")
    world.save(tmp_path / "saved")
    with pytest.raises(NeurogenyError, match="moved or deleted"):
        world.close()
    assert [geb.open_run(tmp_path / one).clock for one in ("moved", "saved")] == [0, 50]


@moves_open_files
def test_a_spare_store_is_not_copied_over_a_run_that_has_taken_its_folders_place(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "_PATIENCE", 0.01)
    world = geb.World(rng=1, length=6, checkpoint_every=10).record(run := tmp_path / "run")
    with contextlib.closing(sqlite3.connect(run / "run.sqlite")) as db:
        db.executescript("BEGIN; SELECT * FROM facts")
        world.advance(15)
    run.rename(tmp_path / "moved")
    small_run(run)
    before = contents(run)
    with pytest.raises(NeurogenyError, match="moved or deleted"):
        world.close()
    assert (contents(run), geb.open_run(tmp_path / "moved").clock) == (before, 10)


@moves_open_files
def test_the_reader_of_a_moved_run_leaves_the_journal_of_a_newcomer_alone(paper_run, tmp_path):
    reader = geb.open_run(run := shutil.copytree(paper_run, tmp_path / "run"))
    run.rename(tmp_path / "moved")
    small_run(run)
    assert list(reader.rows("snapshots")) == list(geb.open_run(paper_run).rows("snapshots"))
    with contextlib.closing(sqlite3.connect(run / "run.sqlite")) as db:
        db.executescript("PRAGMA synchronous = OFF; BEGIN; DELETE FROM facts")
        before = contents(run), contents(tmp_path / "moved")
        with pytest.raises(NeurogenyError, match="moved or deleted"):
            list(reader.rows("series"))
        assert (contents(run), contents(tmp_path / "moved")) == before


@moves_open_files
def test_a_run_goes_on_when_a_link_to_it_is_pointed_elsewhere(tmp_path):
    (tmp_path / "run").mkdir()
    (link := tmp_path / "latest").symlink_to("run")
    with geb.World(rng=1, length=6).record(link) as world:
        link.unlink()
        world.advance(50)
    assert saved_clock(tmp_path / "run") == 50


@moves_open_files
def test_a_sweep_stops_when_its_folder_moves_and_makes_no_other(tmp_path):
    options = "--set", "sweep.replicates=3", "--set", "record.checkpoint_every=100", "--steps", 10**9, "--workers", 1
    process = start("geb", "sweep", "paper", *options, "--out", "sweep", cwd=tmp_path)
    try:
        wait_for(lambda: saved_clock(tmp_path / "sweep/r1") > 0)
        (tmp_path / "sweep").rename(tmp_path / "moved")
        errors = process.communicate(timeout=60)[1]
    finally:
        process.kill()
    assert ("sweep has been moved" in errors, "summary" in errors, process.returncode) == (True, False, 1), errors
    assert ([path.name for path in tmp_path.iterdir()], saved_clock(tmp_path / "moved/r1") > 0) == (["moved"], True)


@not_on_windows("cannot move a folder that is in use")
def test_a_moved_sweep_leaves_alone_another_that_takes_its_name(tmp_path):
    def files():
        return {path: path.read_bytes() for path in (tmp_path / "sweep").rglob("*") if path.is_file()}

    sweep = "geb", "sweep", "paper", "--set", "sweep.replicates=2", "--workers", 1
    call(*sweep, "--steps", 10, "--seed", 5, "--out", "new", cwd=tmp_path)
    process = start(*sweep, "--steps", 10**9, "--out", "sweep", cwd=tmp_path)
    try:
        wait_for(lambda: saved_clock(tmp_path / "sweep/r1") >= 0)
        (tmp_path / "sweep").rename(tmp_path / "moved")
        (tmp_path / "new").rename(tmp_path / "sweep")
        before = files()
        assert "sweep has been moved" in process.communicate(timeout=60)[1]
    finally:
        process.kill()
    assert files() == before
