from collections import Counter
from random import Random

import pandas as pd
import psutil
import pytest
from PIL import Image

import spider
from commands import ask_to_stop, call, records, saved_clock, start, status, wait_for
from neurogeny.graphs import read_graph
from spider.engines import INSTALL_PYBULLET, has_pybullet
from spider.scenario import EvolutionSettings
from spider.selections.migration import migrate
from spider.selections.parents import choose_parents

TABLES = "series", "demes", "champions", "retries", "scores"


def test_selection_is_in_proportion_to_positive_scores():
    counts = Counter(choose_parents([3.0, -5.0, 1.0, 0.0], 4000, Random(1)))
    assert (counts[0], counts[1], counts[3]) == (pytest.approx(3000, abs=100), 0, 0)
    assert set(choose_parents([0.0, -1.0, 0.0], 50, Random(1))) == {0, 1, 2}


def test_migrants_change_places_with_other_demes():
    homes = [place // 50 for place in range(16_000)]
    moved = list(homes)
    migrate(moved, EvolutionSettings(demes=320), Random(1))
    assert sorted(moved) == homes
    assert sum(a != b for a, b in zip(homes, moved, strict=True)) == pytest.approx(160, abs=50)


def test_the_quick_scenario_learns_to_walk(spider_run):
    series = spider.open_run(spider_run).series
    assert series["generation"].tolist() == list(range(16))
    assert series["moving"][0] < 0.25 < 0.6 < series["moving"][15]
    if has_pybullet():
        assert series["pybullet_score"][15] == pytest.approx(series["champion_score"][15], rel=0.3)


@pytest.mark.parametrize(
    "settings",
    [
        ["evolution.demes=3", "evolution.crossover=0.2"],
        ["evolution.demes=2", "brain.grammar=geb"],
        ["evolution.demes=1", "brain.grammar=sine", "evolution.selection=cma-es", "task.name=shoved"],
        ["evolution.demes=1", "evolution.selection=map-elites", "evolution.trials=2", "body.legs=5"],
        ["evolution.demes=2", "evolution.deme_size=3", "arena.engine=pybullet"],
        ["evolution.demes=2", "evolution.deme_size=3", "arena.together=true"],
    ],
)
def test_workers_and_kills_never_change_a_run(tmp_path, settings):
    if "evolution.deme_size=3" in settings:
        pytest.importorskip("pybullet")
    settings = [*settings, "arena.steps=100", "record.checkpoint_every=2", "record.rescore_every=0"]
    options = ["quick", "--seed", 2, *(word for setting in settings for word in ("--set", setting))]
    process = start(
        "spider", "run", *options, "--generations", 10**6, "--workers", 2, "--out", run := tmp_path / "killed"
    )
    wait_for(lambda: saved_clock(run) > 0)
    process.kill(), process.communicate()
    end = "--generations", saved_clock(run) + 3, "--workers", 1
    call("spider", "resume", run, *end)
    call("spider", "run", *options, *end, "--out", tmp_path / "whole")
    assert status("spider", run)["digest"] == status("spider", tmp_path / "whole")["digest"]
    assert records(run, *TABLES) == records(tmp_path / "whole", *TABLES)


def test_a_signal_abandons_a_long_generation(spider_run, tmp_path):
    pytest.importorskip("pybullet")
    slow = "--set", "arena.engine=pybullet", "--set", "arena.steps=20000"
    process = start("spider", "fork", spider_run, *slow, "--generations", 99, "--out", tmp_path / "fork")
    while "Forked" not in process.stderr.readline():
        assert process.poll() is None
    wait_for(lambda: len(psutil.Process(process.pid).children()) > 1)
    ask_to_stop(process)
    assert "Saved and stopped at generation 15" in process.communicate(timeout=30)[1]


def test_an_exported_champion_founds_a_new_run(spider_run, tmp_path):
    call("spider", "export", spider_run, "champion", "--at", 12, "--out", tmp_path / "champion.txt")
    founded = spider.evolve("quick", tmp_path / "run", founders_file=tmp_path / "champion.txt", generations=0, demes=1)
    earlier = spider.open_run(spider_run).at(12)
    assert founded.best_trial[:2] == earlier.champion[:2]
    assert founded.evaluator().outcome([earlier.best_trial]).scores[0] == earlier.series["best_score"][12]
    at_any_heading = earlier.evaluator().outcome(earlier.champion_copies(48)).scores.mean()
    assert founded.series["mean_score"][0] == pytest.approx(at_any_heading, rel=0.3)


def test_exports_report_and_film(spider_run, tmp_path):
    from spider.report.exports import EXPORTS

    run = spider.open_run(spider_run)
    for what, name in ("series", "s.csv"), ("demes", "d.csv"), ("brain", "b.graphml"), ("brain", "b.png"):
        EXPORTS[what].write(run, tmp_path / name)
    by_deme = pd.read_csv(tmp_path / "d.csv").groupby("generation")["mean_score"].mean()
    assert by_deme.tolist() == pytest.approx(pd.read_csv(tmp_path / "s.csv")["mean_score"].tolist(), rel=1e-5)
    assert read_graph(tmp_path / "b.graphml").nodes[0]["x"] == 4.5
    call("spider", "report", spider_run, "--out", tmp_path / "r.html")
    text, last = (tmp_path / "r.html").read_text("utf-8"), run.series.iloc[-1]
    assert text.count("<img") == 13
    assert f"scores {last['champion_score']:,.0f} (95% interval {last['champion_low']:,.0f} to" in text
    assert f"(luckiest) trial of generation 15 scored {last['best_score']:,.0f}" in text
    assert f"tried afresh, and scores {run.best().champion_afresh().score:,.0f}" in text
    film = "spider", "film", spider_run, "--seconds", 0.5, "--size", "480x300", "--out", tmp_path / "f.gif"
    call(*film, "--spiders", 1, "--speed", 0.25)
    assert Image.open(tmp_path / "f.gif").n_frames == 10
    assert "--speed nan" in call(*film, "--speed", "nan", code=2).stderr


def test_without_pybullet_evolution_runs_and_says_so_once(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['pybullet'] = None\n")
    env, small = {"PYTHONPATH": str(tmp_path)}, ["--set", "evolution.demes=1", "--generations", 2, "--workers", 1]
    assert call("spider", "run", *small, "--out", tmp_path / "run", env=env).stderr.count(INSTALL_PYBULLET) == 1
    assert INSTALL_PYBULLET in call("spider", "run", "paper", "--out", tmp_path / "paper", env=env, code=2).stderr
