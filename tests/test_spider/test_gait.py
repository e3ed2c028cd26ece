"""What the report says of a champion, checked on gaits and brains whose answers are known."""

import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import spider
from commands import ROOT
from neurogeny.errors import InputError
from neurogeny.graphs import functional_core
from spider.analysis import robustness
from spider.analysis.gait import gait
from spider.analysis.neurons import core_slots
from spider.body import HEXAPOD, LIFT, SWING
from spider.engines import has_pybullet
from spider.report import sections, sentences
from spider.report.exports import EXPORTS
from spider.report.pages import run_report
from spider.view.playback import SpiderPlayback

SMALL = {"seed": 1, "steps": 200, "demes": 1, "deme_size": 16, "rescore_every": 0, "generations": 0}
STEPS = np.arange(840)
PERIOD, TRIPODS = 67.5, {"R0": 0, "R1": 0.5, "R2": 0, "L0": 0.5, "L1": 0, "L2": 0.5}


@pytest.fixture(scope="module")
def tripod(tmp_path_factory):
    """A sine controller that walks forward on two tripods by turns. Its knees are not driven."""
    folder, weights = tmp_path_factory.mktemp("tripod"), np.zeros((6, 3, 3))
    for leg, name in enumerate(HEXAPOD.legs):
        turn = np.cos(2 * np.pi * TRIPODS[name])
        weights[leg, LIFT, 0], weights[leg, SWING, 1] = 0.9 * turn, 0.4 * turn * (1 if name[0] == "R" else -1)
    period = np.arctanh(2 * np.log(PERIOD / np.sqrt(90 * 20)) / np.log(20 / 90))
    (folder / "genes.txt").write_text(" ".join(map(str, [period, *weights.ravel()])))
    return spider.evolve("quick", folder / "run", grammar="sine", founders_file=folder / "genes.txt", **SMALL)


def legs(**contacts):
    return gait(pd.DataFrame(contacts))


def test_a_tripod_gait_has_the_period_and_phases_that_it_was_given(tripod):
    found, traces = tripod.gait(), tripod.traces()
    assert found["period"].tolist() == found["cycle"].tolist() == pytest.approx([PERIOD] * 6, abs=0.1)
    errors = (found["phase"] - pd.Series(TRIPODS) + 0.5) % 1 - 0.5
    assert errors.abs().max(skipna=False) < 0.07
    assert found["duty"].tolist() == pytest.approx(tripod.footfalls(840)[120:].mean(axis=0).tolist())
    assert found["duty"].between(0.5, 0.75).all()
    assert "stride takes 1.12 s (67.5 steps). Its footfalls repeat every stride" in sentences.stride(
        found, traces["contact"]
    )
    wave, (low, high) = np.sin(2 * np.pi * STEPS / PERIOD), HEXAPOD.ranges[LIFT]
    assert traces["neuron"][27].to_numpy() == pytest.approx(wave, abs=1e-3)
    assert traces["target"]["R0j0a0"].to_numpy() == pytest.approx(
        (high + low + 0.9 * wave * (high - low)) / 2, abs=1e-3
    )
    assert traces["angle"]["R0j0a1"].corr(traces["target"]["R0j0a1"].shift(4)) > 0.8


def test_shoves_are_not_taken_for_strides(tripod, tmp_path):
    settings = SMALL | {"task.name": "shoved", "task.every": 100, "task.speed": 6.0}
    run = spider.evolve("quick", tmp_path, grammar="sine", founders_file=tripod.folder.parent / "genes.txt", **settings)
    assert run.gait()["period"].iloc[0] == pytest.approx(PERIOD, abs=0.1)
    assert run.traces(disturbed=True)["head", "y"].max() > run.traces()["head", "y"].max() + 0.2


def test_strides_in_made_up_footfalls():
    wave = legs(**{f"R{leg}": (STEPS / 33.3 - leg / 5) % 1 < 0.1 for leg in range(5)}, L0=STEPS >= 0)
    assert wave["period"]["R0"] == pytest.approx(33.3, abs=0.05)
    assert wave["phase"].tolist() == pytest.approx([0, 0.2, 0.4, 0.6, 0.8, np.nan], abs=0.01, nan_ok=True)
    leaps = legs(R0=(STEPS % 120 < 20) | ((STEPS - 55) % 120 < 32))
    assert leaps.loc["R0", ["period", "cycle"]].tolist() == pytest.approx([60, 120], abs=0.3)


@pytest.mark.parametrize(
    ("down", "words"),
    [
        (np.repeat(np.arange(840) % 2 == 0, np.random.default_rng(0).integers(3, 40, 840))[:840], "no regular stride"),
        (STEPS < 500, "no regular stride"),
        (STEPS >= 0, "has no stride"),
    ],
)
def test_no_stride_is_found_where_there_is_none(down, words):
    found = legs(R0=down)
    assert found[["period", "phase"]].isna().all(axis=None)
    assert words in sentences.stride(found, pd.DataFrame({"R0": down}))


def test_a_tripod_needs_its_clock_and_not_its_knees_or_senses(tripod):
    losses = tripod.lesions(4).set_index("name")
    assert (losses["loss"].filter(regex="j1a0|bias") == 0).sum() == 7
    assert losses.loc["#28 cosine, period 67.5", "low"] > 0.8 * losses["intact"].iloc[0]
    assert losses.loc["R1j0a1", "loss"] != 0
    assert "j1a0" not in sentences.lesions(losses.reset_index())
    assert sentences.senses(tripod.senses(2)) == "None of its senses reaches its joints."
    with pytest.raises(InputError, match="no neuron 0"):
        tripod.lesions(neurons=[0])


@pytest.mark.parametrize("grammar", ["l-brain", "geb", "direct"])
def test_a_silent_neuron_changes_only_its_own_brain(tmp_path, spider_run, grammar):
    run = (
        spider.open_run(spider_run)
        if grammar == "l-brain"
        else spider.evolve("quick", tmp_path, grammar=grammar, **SMALL)
    )
    brain, evaluator = run.brain(), run.evaluator(steps=60)
    slots, intact = core_slots(brain), evaluator.paths([run.champion]).x[:, 0]
    trial = evaluator.trial([run.champion] * (len(slots) + 2))
    for place, slot in enumerate(slots.values()):
        trial.brains.silence(place, slot)
        trial.brains.silence(len(slots), slot)
    paths = trial.run().x
    assert (paths[:, -1] == intact).all()
    assert (paths[:, :-2] != intact[:, None]).any()
    assert not trial.signals.outputs[:, len(slots)].any()
    if grammar != "geb":  # There a sense has several neurons.
        wired = {name: number for number, name in functional_core(brain).nodes(data="sense") if name}
        for name in list(wired)[:2]:
            assert run.lesions(2, [wired[name]])["silenced"].item() == run.senses(2, name)["cut"].item()


def test_other_physics_is_what_it_says(tripod, monkeypatch):
    changes = tripod.robustness(2).set_index(["setting", "value"])
    assert changes.loc[("stiffness", 75), "rate"] == 240
    assert (("engine", "pybullet") in changes.index) == has_pybullet()
    for change, settings in (("friction", 0.25), {}), (("stiffness", 75), {"rate": 240}):
        scores = tripod.evaluator(**dict([change]), **settings).outcome(tripod.champion_copies(2)).scores
        assert changes.loc[change, "score"] == scores.mean()
        assert changes.loc[change, "loss"] == pytest.approx(changes["score"].iloc[0] - scores.mean())
    monkeypatch.setitem(robustness.FACTORS, "friction", (10,))
    for module in robustness, sections:
        monkeypatch.setattr(module, "has_pybullet", bool)
    text = run_report(tripod)
    assert ("were not tried: friction 5." in text, "not tried in PyBullet" in text) == (True, True)


def test_development_ends_in_the_brain_that_was_tried(tmp_path, spider_run):
    (tmp_path / "full.txt").write_text("0 -> 0 0 if true\n")
    full = spider.evolve("quick", tmp_path / "run", founders_file=tmp_path / "full.txt", **SMALL).development()
    assert full.groupby("stage").size().tolist() == [3, 6, 12, 24, 48, 96, 192, 384, 384]
    cells = spider.open_run(spider_run).development()
    last, neurons = (set(map(tuple, cells[cells["stage"] == stage][["x", "y", "z"]].to_numpy())) for stage in (7, 8))
    assert set() < neurons <= last


def test_a_population_and_an_archive_are_those_that_were_scored(tmp_path):
    settings = SMALL | {"selection": "map-elites", "selections.map-elites.cells": 5, "generations": 2}
    run = spider.evolve("quick", tmp_path, grammar="sine", **settings)
    deme, last = run.population(), run.series.iloc[-1]
    assert [deme["score"].mean(), deme["north"].mean()] == pytest.approx(last[["mean_score", "mean_north"]].tolist())
    grid = run.archive_grid()
    assert grid.columns.tolist() == pytest.approx([0.1, 0.3, 0.5, 0.7, 0.9])
    assert sorted(grid.stack().dropna()) == sorted(run.archive()["score"])


def test_exports(tripod, spider_run, tmp_path):
    for name in "neurons", "joints", "gait", "population":
        EXPORTS[name].write(tripod, tmp_path / f"{name}.csv")
    assert list(pd.read_csv(tmp_path / "joints.csv"))[::18] == ["step", "target_L2j1a0", "angle_L2j1a0"]
    with pytest.raises(InputError, match="only an L-brain"):
        EXPORTS["development"].write(tripod, tmp_path / "no.png")
    EXPORTS["activity"].write(spider.open_run(spider_run), tmp_path / "activity.gif", best=True)
    assert Image.open(tmp_path / "activity.gif").n_frames > 10


def test_slow_motion_moves_between_steps(tripod):
    slow, plain = SpiderPlayback(tripod, count=1), SpiderPlayback(tripod, count=1)
    for _ in range(21):
        slow.advance(0.5)
    plain.advance(10)
    before = plain.skeletons()
    plain.advance(1)
    assert slow.skeletons() == pytest.approx((before + plain.skeletons()) / 2)


def test_an_old_run_is_reported_without_recorded_champions(tmp_path):
    run = spider.open_run(shutil.copytree(ROOT / "tests/fixtures/spider-format-1", tmp_path / "run"))
    text = run_report(run)
    assert ("95% interval" in text, "--best" in text, "under dynamics version 2" in text) == (True, False, True)
