import contextlib
import shutil
import socket
import subprocess

import pandas as pd
import psutil
import pytest

from commands import ROOT, ask_to_stop, call, command_line, python, saved_clock, start, status, wait_for

SWEEP = """
[world]
length = 10
[sweep]
replicates = 2
"world.sensing_gain" = [2, 4]
[[sweep.cases]]
name = "=1+1"
"""
STEPS = "--steps", 12_000


@pytest.fixture(scope="module")
def scenario(tmp_path_factory):
    (path := tmp_path_factory.mktemp("sweeps") / "sweep.toml").write_text(SWEEP)
    return path


@pytest.fixture(scope="module")
def reference(scenario):
    call("geb", "sweep", scenario, *STEPS, "--workers", 1, "--out", scenario.with_name("one"))
    return scenario.with_name("one")


def digests(folder):
    return pd.read_csv(folder / "summary.csv")["digest"].tolist()


def test_the_summary_has_a_row_for_each_run_and_keeps_text_as_text(reference):
    table = pd.read_csv(reference / "summary.csv")
    assert table["world.sensing_gain"].tolist() == [2, 4, 2, 4]
    assert (set(table["state"]), set(table["case"]), table["digest"].nunique()) == ({"finished"}, {"'=1+1"}, 4)
    assert status("geb", reference / table["run"][3])["seed"] == table["seed"][3]


def test_a_sweeps_report_compares_its_cells(reference, tmp_path):
    call("geb", "report", reference, "--out", tmp_path / "r.html")
    assert "sensing_gain 4" in (tmp_path / "r.html").read_text("utf-8")


def test_two_workers_and_array_jobs_give_the_same_runs(scenario, reference, tmp_path):
    call("geb", "sweep", scenario, *STEPS, "--workers", 2, "--out", tmp_path / "two")
    jobs = [
        start("geb", "sweep", scenario, *STEPS, "--index", index, "--out", tmp_path / "array") for index in range(4)
    ]
    assert [(job.communicate(), job.returncode)[1] for job in jobs] == [0] * 4
    assert digests(tmp_path / "two") == digests(tmp_path / "array") == digests(reference)


def test_a_failed_cell_is_shown_and_the_others_finish(scenario, reference, tmp_path):
    sweep, names = shutil.copytree(reference, tmp_path / "sweep"), pd.read_csv(reference / "summary.csv")["run"]
    (sweep / names[0] / "run.sqlite").write_text("spoilt " * 999)
    shutil.rmtree(sweep / names[1])
    assert f"{names[0]} failed" in call("geb", "sweep", scenario, *STEPS, "--out", sweep, code=1).stderr
    assert [row["state"] for row in status("geb", sweep)] == ["failed", "finished", "finished", "finished"]
    shutil.rmtree(sweep / names[0])
    call("geb", "sweep", scenario, *STEPS, "--out", sweep)
    assert digests(sweep) == digests(reference)
    assert (
        "other settings"
        in call("geb", "sweep", scenario, *STEPS, "--set", "world.length=9", "--out", sweep, code=2).stderr
    )


@pytest.mark.parametrize("end", [subprocess.Popen.kill, ask_to_stop])
def test_no_worker_outlives_its_sweep(scenario, tmp_path, end):
    process = start("geb", "sweep", scenario, "--steps", 10**8, "--workers", 2, "--out", tmp_path)
    wait_for(lambda: sum(saved_clock(run) >= 0 for run in tmp_path.iterdir()) == 2)
    workers = psutil.Process(process.pid).children(recursive=True)
    end(process), process.communicate()

    def is_gone(worker):
        with contextlib.suppress(psutil.NoSuchProcess):
            return worker.status() == psutil.STATUS_ZOMBIE
        return True

    assert len(workers) >= 2
    wait_for(lambda: all(map(is_gone, workers)), 20)


def test_a_stopped_sweep_lets_its_workers_save_where_a_signal_would_kill_them(scenario, tmp_path):
    program = f"""
        import pathlib, signal, sys, threading, geb.cli, psutil
        from commands import saved_clock, wait_for

        def stop():
            wait_for(lambda: sum(saved_clock(run) >= 0 for run in pathlib.Path().iterdir()) == 2)
            signal.raise_signal(signal.SIGINT)

        psutil.Process.send_signal = lambda process, number: process.kill()  # As on Windows.
        threading.Thread(target=stop).start()
        sys.argv[1:] = "sweep", {str(scenario)!r}, "--steps", "1000000000", "--workers", "2", "--out", "."
        geb.cli.main()
    """
    assert "Saved and stopped" in python(program, cwd=tmp_path, env={"PYTHONPATH": str(ROOT / "tests")}).stderr
    assert pd.read_csv(tmp_path / "summary.csv")["state"].tolist() == ["stopped", "stopped", "waiting", "waiting"]


@pytest.fixture
def cluster(tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address, local = (
        f"tcp://127.0.0.1:{port}",
        ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
    )
    lines = [("scheduler", "--port", port), *[("worker", address, "--nthreads", 1, "--no-nanny")] * 2]
    processes = [
        subprocess.Popen(command_line("dask", *line, *local), cwd=tmp_path, stderr=subprocess.DEVNULL) for line in lines
    ]
    try:
        with pytest.importorskip("distributed").Client(address, timeout=90) as client:
            client.wait_for_workers(2, 90)
        yield address, processes[1:], processes[0]
    finally:
        for process in processes:
            process.kill(), process.wait()


def test_a_dask_cluster_gives_the_same_runs_though_a_worker_is_killed(
    scenario, reference, spider_run, cluster, tmp_path
):
    address, workers, _ = cluster
    call(
        "spider",
        "run",
        "quick",
        "--seed",
        1,
        "--generations",
        15,
        "--scheduler",
        address,
        "--out",
        tmp_path / "spiders",
    )
    assert status("spider", tmp_path / "spiders")["digest"] == status("spider", spider_run)["digest"]
    process = start("geb", "sweep", scenario, *STEPS, "--scheduler", address, "--out", sweep := tmp_path / "sweep")
    wait_for(lambda: len(list(sweep.glob("*/run.sqlite"))) >= 2)
    workers[0].kill()
    errors = process.communicate()[1]
    assert process.returncode == 0, errors
    assert digests(sweep) == digests(reference)


def test_a_lost_scheduler_is_named_and_leaves_a_summary_and_saved_runs(scenario, cluster, tmp_path):
    address, _, scheduler = cluster
    sweep = start("geb", "sweep", scenario, "--steps", 10**9, "--scheduler", address, "--out", tmp_path / "sweep")
    small = "--set", "arena.steps=50", "--set", "evolution.demes=1", "--generations", 10**6
    spiders = start("spider", "run", *small, "--scheduler", address, "--out", tmp_path / "spiders")
    wait_for(lambda: saved_clock(tmp_path / "spiders") >= 0 and list(tmp_path.glob("sweep/*/run.sqlite")))
    scheduler.kill()
    for process in sweep, spiders:
        errors = process.communicate(timeout=90)[1]
        assert (process.returncode, "has been lost" in errors, "Traceback" in errors) == (1, True, False), errors
    assert len(pd.read_csv(tmp_path / "sweep/summary.csv")) == 4


def test_a_dead_worker_fails_one_cell_in_plain_words(scenario, tmp_path):
    process = start("geb", "sweep", scenario, "--steps", 10**9, "--workers", 2, "--out", tmp_path)
    wait_for(lambda: sum(saved_clock(run) >= 0 for run in tmp_path.iterdir()) == 2)
    max(psutil.Process(process.pid).children(recursive=True), key=lambda child: child.memory_info().rss).kill()
    wait_for(lambda: list(tmp_path.glob("*.failed.txt")))
    ask_to_stop(process)
    assert "a worker process died" in process.communicate()[1]
    assert pd.read_csv(tmp_path / "summary.csv")["state"].tolist().count("failed") == 1


def test_cells_added_to_a_sweep_keep_its_dynamics_version(tmp_path):
    options = "geb", "sweep", "paper", "--steps", 1, "--workers", 1, "--out", tmp_path
    call(*options, "--set", "dynamics_version=1")
    call(*options, "--set", "sweep.replicates=2")
    assert "dynamics_version = 1" in (tmp_path / "r2/scenario.toml").read_text("utf-8")


def test_a_sweep_refuses_another_length_of_trial(tmp_path):
    options = "spider", "sweep", "quick", "--generations", 0, "--set", "evolution.demes=1", "--out", tmp_path
    call(*options, "--set", "arena.steps=5")
    assert "other settings" in call(*options, "--set", "arena.steps=6", code=2).stderr
