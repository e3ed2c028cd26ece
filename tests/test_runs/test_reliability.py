import os
import random
import shutil
import signal
import time
from itertools import pairwise

import pytest

import geb
import spider
from commands import (
    ROOT,
    ask_to_stop,
    call,
    contents,
    not_on_windows,
    query,
    records,
    saved_clock,
    start,
    status,
    wait_for,
)
from neurogeny.runs.recorder import thinned_out

GEB_TABLES = "series", "snapshots"
SMALL = "open-ended", "--seed", 5, "--set", "world.length=12"


def test_twenty_kills_leave_the_same_run(tmp_path):
    options = *SMALL, "--set", "record.checkpoint_every=150", "--set", "record.snapshot_every=200"
    began = time.monotonic()
    call("geb", "run", *options, "--steps", 0, "--out", tmp_path / "timing")
    start_up, chance, run = min(time.monotonic() - began, 3), random.Random(1), tmp_path / "killed"
    journals = 0
    for kill in range(20):
        before = saved_clock(run)
        process = start("geb", *(("resume", run) if (run / "run.sqlite").exists() else ("run", *options, "--out", run)))
        if kill % 3 == 0:
            time.sleep(chance.uniform(0, start_up))
        else:
            wait_for(lambda: saved_clock(run) > before)  # noqa: B023
            time.sleep(chance.uniform(0, 0.1))
            while kill % 3 == 2 and not (run / "run.sqlite-journal").exists():
                assert process.poll() is None
        process.kill(), process.communicate()
        journals += (run / "run.sqlite-journal").exists()
    assert journals, "no kill came during a checkpoint"
    assert status("geb", run)["state"] == "interrupted"
    end = saved_clock(run) + 333
    call("geb", "resume", run, "--steps", end)
    call("geb", "run", *SMALL, "--set", "record.snapshot_every=200", "--steps", end, "--out", tmp_path / "whole")
    assert status("geb", run)["digest"] == status("geb", tmp_path / "whole")["digest"]
    assert records(run, *GEB_TABLES) == records(tmp_path / "whole", *GEB_TABLES)
    assert geb.open_run(run).species.equals(geb.open_run(tmp_path / "whole").species)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_run_can_be_read_while_written_and_a_signal_saves_it(tmp_path, number):
    process = start("geb", "run", *SMALL, "--out", run := tmp_path / "run")
    wait_for(lambda: saved_clock(run) > 0)
    seen = status("geb", run)
    call("geb", "export", run, "series", "--out", tmp_path / "series.csv")
    assert "another process is writing" in call("geb", "resume", run, code=2).stderr
    ask_to_stop(process, number)
    assert f"geb resume {run}" in process.communicate()[1]
    assert (process.returncode, seen["state"], status("geb", run)["state"]) == (0, "running", "stopped")
    assert saved_clock(run) > seen["step"]


def test_a_run_stops_after_its_time(tmp_path):
    assert "Saved and stopped" in call("geb", "run", *SMALL, "--for", "0.5s", "--out", tmp_path / "run").stderr
    assert saved_clock(tmp_path / "run") > 0


def test_a_fork_shares_the_past_and_differs_only_if_asked(paper_run, tmp_path):
    call("geb", "fork", paper_run, "--at", 12_345, "--out", tmp_path / "same")
    call(
        "geb",
        "fork",
        paper_run,
        "--at",
        12_345,
        "--seed",
        9,
        "--set",
        "brain.max_neurons=40",
        "--out",
        tmp_path / "new",
    )
    parent, same, new = (status("geb", run) for run in (paper_run, tmp_path / "same", tmp_path / "new"))
    assert parent["digest"] == same["digest"] != new["digest"]
    assert records(tmp_path / "same", *GEB_TABLES) == records(paper_run, *GEB_TABLES)
    assert new["forked_from"] == {"run": str(paper_run), "step": 12_345, "seed": 3}
    refused = call("geb", "fork", paper_run, "--set", "world.length=30", "--out", tmp_path / "bad", code=2)
    assert "world.length" in refused.stderr
    assert not (tmp_path / "bad").exists()


def test_a_damaged_last_checkpoint_falls_back_in_a_copied_run(paper_run, tmp_path):
    run = shutil.copytree(paper_run, tmp_path / "copy")
    query(run, "UPDATE checkpoint_parts SET data = substr(data, 1, 500) WHERE clock = 14250")
    assert "damaged" in call("geb", "resume", run).stderr
    assert status("geb", run)["digest"] == status("geb", paper_run)["digest"]
    assert records(run, *GEB_TABLES) == records(paper_run, *GEB_TABLES)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda run: os.truncate(run / "run.sqlite", 30_000), "cut short"),
        (lambda run: (run / "run.sqlite").write_text("a shopping list " * 99), "not a neurogeny run"),
        (lambda run: query(run, "PRAGMA application_id = 7"), "not a neurogeny run"),
        (lambda run: query(run, "PRAGMA user_version = 99"), "format version 99"),
        (
            lambda run: query(run, "UPDATE facts SET value = '99' WHERE name = 'dynamics_version'"),
            "dynamics version 99",
        ),
        (lambda run: (run / "scenario.toml").write_text("seed = 1"), "has been edited"),
    ],
)
def test_a_spoilt_run_is_refused_and_left_alone(paper_run, tmp_path, spoil, words):
    spoil(run := shutil.copytree(paper_run, tmp_path / "copy"))
    before = contents(run)
    assert words in call("geb", "resume", run, "--steps", 20_000, code=2).stderr
    assert contents(run) == before


def test_an_existing_run_or_folder_is_never_overwritten(paper_run, tmp_path):
    before = contents(paper_run)
    (tmp_path / "scenario.toml").write_text("mine")
    assert "never overwritten" in call("geb", "run", "--steps", 1, "--out", paper_run, code=2).stderr
    assert "not an empty folder" in call("geb", "run", "--steps", 1, "--out", tmp_path, code=2).stderr
    assert "use that command" in call("spider", "status", paper_run, code=2).stderr
    assert (contents(paper_run), contents(tmp_path)) == (before, {"scenario.toml": b"mine"})


@not_on_windows("has no limit on the size of a process's files")
def test_a_full_disk_leaves_a_run_that_resumes(paper_run, tmp_path):
    import resource

    run = shutil.copytree(paper_run, tmp_path / "copy")
    room = (run / "run.sqlite").stat().st_size + 4096

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    assert "full" in call("geb", "resume", run, "--steps", 19_000, code=1, preexec_fn=limit_files).stderr
    assert status("geb", run)["digest"] == status("geb", paper_run)["digest"]
    call("geb", "resume", run, "--steps", 14_300)
    assert status("geb", run)["state"] == "finished"


@not_on_windows("has no POSIX permissions")
def test_a_read_only_run_can_be_read_but_not_resumed(paper_run, tmp_path):
    run = shutil.copytree(paper_run, tmp_path / "copy")
    for path in [*run.iterdir(), run]:
        path.chmod(0o555)

    def obey_permissions():
        if os.geteuid() == 0:
            import ctypes

            assert ctypes.CDLL(None).prctl(24, 1) == 0  # PR_CAPBSET_DROP, CAP_DAC_OVERRIDE

    before = contents(run)
    assert status("geb", run, preexec_fn=obey_permissions)["step"] == 14_250
    assert "read-only" in call("geb", "resume", run, "--steps", 20_000, code=2, preexec_fn=obey_permissions).stderr
    assert "denied" in call("geb", "run", "--out", run / "new", code=2, preexec_fn=obey_permissions).stderr
    assert contents(run) == before


def test_thinning_keeps_replay_short_and_checkpoints_few():
    kept = []
    for clock in range(8 * 3600 // 2):
        kept.append((clock, 2.0 * clock))
        dropped = set(thinned_out(kept))
        kept = [one for one in kept if one[0] not in dropped]
    gaps = [(later[1], later[1] - earlier[1]) for earlier, later in pairwise(kept)]
    assert max(gap for end, gap in gaps if end > 7 * 3600) <= 60
    assert max(gap for _, gap in gaps) <= 600
    assert kept[0][0] == 0
    assert len(kept) < 300


def test_the_first_formats_geb_run_still_opens_and_resumes(tmp_path):
    run = shutil.copytree(ROOT / "tests/fixtures/geb-format-1", tmp_path / "old")
    old = geb.open_run(run)
    assert old.simulation_at(2999).clock == 2999
    assert old.species.groupby("step")["count"].sum().iloc[-1] == old.status()["population"]
    assert len(old.activity()) == 4
    call("geb", "resume", run, "--steps", 5000)
    call("geb", "run", run / "scenario.toml", "--steps", 5000, "--out", tmp_path / "new")
    assert records(run, "series") == records(tmp_path / "new", "series")
    # A snapshot now has samples too, and no landmarks. What both formats hold must agree.
    resumed, new = (
        [
            [one.census.texts, *map(list, (one.census.counts, one.interactions, *one.components)), one.complexity]
            for one in geb.open_run(folder).snapshots()
        ]
        for folder in (run, tmp_path / "new")
    )
    assert resumed == new
    assert records(run, "snapshots")[0][4:] == records(tmp_path / "new", "snapshots")[0][4:]
    assert status("geb", run)["digest"] == "c11e602761fc647d007aec75111eaf236f365e6e09012ff274485f1fb1883bcc"


def test_the_first_formats_spider_run_still_opens_and_resumes(tmp_path):
    run = shutil.copytree(ROOT / "tests/fixtures/spider-format-1", tmp_path / "old")
    old = spider.open_run(run)
    assert old.evaluator().outcome([old.best_trial]).scores[0] == pytest.approx(old.status()["best_score"], rel=0.05)
    assert old.retried_champion.low <= old.retried_champion.score <= old.retried_champion.high
    call("spider", "resume", run, "--generations", 4)
    assert spider.open_run(run).descent()["generation"].tolist() == [0, 1, 2, 3, 4]
    assert spider.open_run(run).series["generation"].tolist() == [0, 1, 2, 3, 4]
