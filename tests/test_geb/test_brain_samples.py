"""Samples of brains, their measures and nulls, in a run and across a sweep."""

import shutil
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import geb
from commands import ROOT, call
from geb.analysis import brain_samples
from geb.analysis.brain_samples import brain_measures, sample_brains, sweep_brain_measures
from geb.engine import Census, components_of
from geb.recording.startup import GebSimulator
from neurogeny.errors import InputError
from neurogeny.graphs import modularity, triad_counts

SWEEP = """
simulator = "geb"
extends = "paper"
steps = 3000
world.length = 10

[sweep]
replicates = 3
"record.shadow" = [true, false]
"""


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    folder = tmp_path_factory.mktemp("brains")
    (folder / "sweep.toml").write_text(SWEEP)
    call("geb", "sweep", folder / "sweep.toml", "--out", folder / "sweep", "--workers", 1)
    return folder / "sweep"


@pytest.fixture
def run(sweep):
    return geb.open_run(sweep / "shadow-true_r1")


@pytest.fixture
def old_run(tmp_path):
    return geb.open_run(shutil.copytree(ROOT / "tests/fixtures/geb-format-1", tmp_path / "old"))


@pytest.fixture
def no_replay(monkeypatch):
    def refuse(*_):
        pytest.fail("it was replayed")

    monkeypatch.setattr(GebSimulator, "start", refuse)
    monkeypatch.setattr(GebSimulator, "restore", refuse)


def wiring(brain):
    return tuple(brain.nodes(data="label")), tuple(brain.edges(data="kind"))


def test_a_sample_of_everyone_has_the_brains_of_the_replayed_world(run):
    then = run.at(2000)
    builder = then.brain_builder
    for age in (None, 2):
        grown = [builder.grow(builder.rules_of(genotype), age).to_networkx() for genotype in then.genotypes()]
        assert Counter(map(wiring, sample_brains(then, 10_000, age=age))) == Counter(map(wiring, grown))


def test_organisms_are_drawn_and_not_rule_sets():
    census = Census.of([bytes(8), bytes(16)], [90, 10])
    rare = [(brain_samples._drawn(census, 10, seed).lengths == 2).mean() for seed in range(300)]
    assert np.mean(rare) == pytest.approx(0.1, abs=0.02)


def test_a_snapshot_needs_no_replay_and_rows_measure_the_sampled_brains(run, no_replay):
    then = run.at(2000)
    table = brain_measures(then, 12, seed=1)
    real, null, shadow = (table[table["source"] == source] for source in ("real", "rewired", "shadow"))
    for rows, brains in ((real, sample_brains(then, 12, 1)), (shadow, sample_brains(then, 12, 1, shadow=True))):
        assert len(rows) == 12
        assert rows[["step", "species", "name"]].to_dict("records") == [brain.graph for brain in brains]
        assert rows["modularity"].tolist() == [modularity(brain) for brain in brains]
        assert rows["triad_021C"].tolist() == [triad_counts(brain)["021C"] for brain in brains]
    kept = ["brain", "species", "neurons", "excitatory_links", "inhibitory_links"]
    assert real[kept].to_numpy().tolist() == null[kept].to_numpy().tolist()
    assert real["modularity"].tolist() != null["modularity"].tolist()
    assert set(real["brain"]).isdisjoint(shadow["brain"]) and not table.attrs
    assert table.equals(brain_measures(then, 12, seed=1)) and not table.equals(brain_measures(then, 12, seed=2))


def test_a_species_is_sampled_while_it_lives(tmp_path):
    few = geb.encode(["01 -> 010, 100, 000000", "010 -> 010, 010, 000000", "100 -> 100, 110, 000000"])
    many = geb.encode(["000 -> 000, 100, 000000", "001 -> 001, 001, 000000"])
    (tmp_path / "invaders.txt").write_text(f"{few}\n" * 30 + f"{many}\n" * 70)
    events = [{"at": 1000, "do": "introduce", "file": str(tmp_path / "invaders.txt")}]
    world = geb.World("paper", rng=1, length=10, events=events)
    world.advance(1000)
    run = world.history
    counts, builder = run.counts_by(1000).counts, run.brain_builder
    rare = min(counts, key=counts.get)
    planted = wiring(builder.grow(builder.rules_of(few)).to_networkx())
    assert [wiring(brain) for brain in sample_brains(run, species=rare)] == [planted] * 30
    assert set(brain_measures(run, 5, species=rare)["species"]) == {rare}
    with pytest.raises(InputError, match="not alive at step 1,000: try step 0"):
        sample_brains(run, species=run.at(0).species_id())


@pytest.mark.parametrize("step", [2000, None])
def test_format_1_gets_the_shadow_as_it_was_before_its_reset(old_run, step):
    then = old_run.at(step)
    census, snapshot = brain_samples._shadow(then, None), then.snapshot()
    assert snapshot.shadow_sample is None
    components = set(components_of(census.text, census.lengths)[0])
    assert components <= set(snapshot.shadow_components) and not components <= set(snapshot.components[0])
    assert set(brain_measures(then, 3)["source"]) == {"real", "rewired", "shadow"}


def test_replay_gives_the_shadow_that_a_new_run_records(run):
    assert brain_samples._replayed_shadow(run.at(2000)).texts == run.at(2000).snapshot().shadow_sample.texts


def test_a_slow_replay_is_not_made(old_run, no_replay, monkeypatch, caplog):
    monkeypatch.setattr(type(old_run), "replay_seconds", lambda *_: 600)
    table = brain_measures(old_run.at(2000), 3)
    assert table["source"].tolist() == ["real"] * 3 + ["rewired"] * 3
    assert "did not record its shadow's rules" in table.attrs["no_shadow"] in caplog.text
    with pytest.raises(InputError, match="did not record"):
        sample_brains(old_run.at(2000), shadow=True)


def test_a_sweeps_intervals_are_over_its_replicates(sweep, no_replay):
    table = sweep_brain_measures(sweep, at=2000, sample=4)
    assert set(table["step"]) == {2000} and set(table["replicates"]) == {3}
    assert table.groupby("record.shadow")["source"].agg(set).to_dict() == {
        False: {"real", "rewired", "real - rewired"},
        True: {"real", "rewired", "shadow", "real - rewired", "real - shadow"},
    }
    assert sorted(table.attrs["no_shadow"]) == [f"shadow-false_r{replicate}" for replicate in (1, 2, 3)]


def test_a_sweeps_differences_are_paired(sweep):
    table = sweep_brain_measures(sweep, at=1000, sample=None).set_index(["record.shadow", "source", "measure"])
    tables = [brain_measures(geb.open_run(folder).at(1000), None) for folder in sweep.glob("shadow-true_r?")]
    means = pd.DataFrame([one.groupby("source")["neurons"].mean() for one in tables])
    interval = stats.ttest_rel(means["real"], means["shadow"]).confidence_interval()
    expected = [(means["real"] - means["shadow"]).mean(), *interval]
    assert table.loc[True, "real - shadow", "neurons"][["mean", "low", "high"]].tolist() == pytest.approx(expected)


def test_a_sweep_that_cannot_be_compared_is_refused(sweep, tmp_path):
    with pytest.raises(InputError, match="is not a sweep"):
        sweep_brain_measures(sweep / "shadow-true_r1")
    with pytest.raises(InputError, match="shadow-true_r1 has no step 4,000"):
        sweep_brain_measures(sweep, at=4000)
    with pytest.raises(InputError, match="sample should be"):
        sweep_brain_measures(sweep, sample=0)
    copy = shutil.copytree(sweep, tmp_path / "copy")
    shutil.rmtree(copy / "shadow-true_r2")
    with pytest.raises(InputError, match="shadow-true_r2 has not begun"):
        sweep_brain_measures(copy)
    shutil.copytree(ROOT / "tests/fixtures/geb-format-1", copy / "shadow-true_r2")
    with pytest.raises(InputError, match=r"stops at step .* finish the sweep"):
        sweep_brain_measures(copy)


def test_one_replicate_has_no_interval_and_an_extinct_world_no_brains(tmp_path):
    scenario = (
        SWEEP.partition("[sweep]")[0] + '[[events]]\nat = 1500\ndo = "kill"\nshare = 1\n[sweep]\nreplicates = 1\n'
    )
    (tmp_path / "doomed.toml").write_text(scenario)
    call("geb", "sweep", tmp_path / "doomed.toml", "--out", tmp_path / "doomed", "--workers", 1)
    table = sweep_brain_measures(tmp_path / "doomed", at=1000, sample=3)
    assert table["mean"].notna().all() and table[["low", "high"]].isna().all(axis=None)
    with pytest.raises(InputError, match="died out at step 1,500"):
        sweep_brain_measures(tmp_path / "doomed")
