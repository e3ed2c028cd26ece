"""Neither an explosion nor a task that writes to its arguments can spoil a run, and version 1 goes on as it was."""

import hashlib
import re
import shutil
from collections import Counter
from contextlib import closing
from random import Random

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import spider
from commands import ROOT, call, records
from neurogeny.errors import InputError
from neurogeny.runs.protocol import Resources
from neurogeny.runs.scenarios import scenario_from
from samples.flailing import brainless, explosions
from spider.body import HEXAPOD
from spider.engines import has_pybullet
from spider.report.pages import run_report
from spider.scenario import EvolutionSettings
from spider.selections.migration import migrate
from spider.simulator import SIMULATOR
from spider.tasks.loading import TASKS
from spider.trials import trial as trial_module
from spider.trials.evaluator import Evaluator
from spider.trials.placement import scattered, start_spacing

needs_pybullet = pytest.mark.skipif(not has_pybullet(), reason="PyBullet is not installed")
ENGINES = ["batched", pytest.param("pybullet", marks=needs_pybullet)]
SMALL = {"seed": 1, "steps": 120, "demes": 2, "deme_size": 24, "rescore_every": 0}


def scenario(**changes):
    return scenario_from(SIMULATOR, "quick", {**SMALL, **changes})


def unchecked(**changes):
    """Of version 2, with a spring that only version 1 accepts."""
    return scenario(dynamics_version=1, **changes).model_copy(update={"dynamics_version": 2})


def old_run(name, tmp_path):
    """Recorded by the release that had only dynamics version 1."""
    return shutil.copytree(ROOT / "tests/fixtures/spider-version-1" / name, tmp_path / name)


@pytest.fixture
def use_task(monkeypatch):
    load = type(TASKS).load
    return lambda task: monkeypatch.setattr(
        type(TASKS), "load", lambda *named: task if named[0] is TASKS else load(*named)
    )


@pytest.mark.parametrize(
    "changes",
    [
        {"damping": 3.15},
        {"damping": 2.9},
        {"damping": 2.67, "stiffness": 30},
        {"stiffness": 250, "damping": 2},
        {"stiffness": 1000, "damping": 2, "rate": 1920},
        {"gravity": 0, "steps": 2000},
        {"friction": 0, "steps": 2000},
        {"gravity": 3.7, "hip_swing": 0.7, "steps": 2000},
    ],
)
def test_what_could_explode_is_refused_with_what_would_do(changes):
    with pytest.raises(InputError, match="explode") as refusal:
        scenario(**changes)
    remedies = re.findall(r"(\w+\.\w+) = ([\d.]+)", str(refusal.value))
    assert remedies
    for key, value in remedies:
        assert scenario(**changes | {key.partition(".")[2]: float(value) if "." in value else int(value)})
    assert scenario(**changes, dynamics_version=1)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("changes", [{}, {"gravity": 0}, {"damping": 0.1, "hip_swing": 0.7, "gravity": 50}])
def test_the_stiffest_accepted_spring_is_stable(engine, changes):
    with pytest.raises(InputError) as refusal:
        scenario(**changes, steps=600, stiffness=2000)
    stiffest = int(re.search(r"body.stiffness = (\d+)", str(refusal.value))[1])
    evaluator = Evaluator(scenario(**changes, steps=600, stiffness=stiffest))
    assert explosions(evaluator, engine, 128 if engine == "batched" else 4) == 0


@needs_pybullet
def test_pybullets_finite_explosions_get_no_score(tmp_path):
    old = spider.open_run(old_run("flung", tmp_path))
    outcome = old.evaluator().outcome(old.simulation_at(0).individuals)
    assert old.series["mean_distance"][0] > 20
    assert 0 < outcome.exploded.sum() < 6
    assert np.nanmax(np.hypot(outcome.north, outcome.east)) < 2


@pytest.mark.parametrize("engine", ENGINES)
def test_one_impossible_moment_spoils_a_trial_and_no_other(engine):
    evaluator = Evaluator(scenario(together=engine == "pybullet"))
    with closing(evaluator.trial(brainless(evaluator, 2), engine, spacing=3)) as trial:
        standing = trial.arena.pose[:, 0].copy()
        trial.shove(0, (0, 0, 80))  # At its neighbour.
        for _ in range(5):
            trial.step()
        trial.arena.place(0, standing)
        path = trial.run()
    assert np.isnan([part[:, 0] for part in path[:-1]]).all()
    assert np.abs(path.z[:, 1]).max() < 0.01


@needs_pybullet
def test_a_long_fall_is_no_explosion(use_task):
    use_task(spider.task(scenery=lambda scenery: scenery.terrain(np.full((2, 2), 150.0), 0.1))(lambda path: path.y[0]))
    evaluator = Evaluator(scenario(steps=360))
    with closing(evaluator.trial(brainless(evaluator, 1), "pybullet")) as trial:
        trial.shove(0, (5, 3, 0))
        assert trial.run().vel_y.min() < -50


@pytest.mark.parametrize("sign", [1, -1, 0])
def test_explosions_are_counted_and_never_seen_scored_or_bred(use_task, caplog, sign):
    def sense(moment):
        assert np.abs(moment[:-1]).max() < 100
        return [moment.y]

    def score(trajectory):
        assert np.abs(trajectory[:-1]).max() < 100
        return sign * trajectory.y.sum(axis=0)

    use_task(spider.task(senses=["height"], sense=sense)(score))
    evolution = SIMULATOR.start(unchecked(stiffness=700, damping=0.2, mutation_rate=0), Resources())
    exploded, figures = evolution.outcome.exploded, evolution.summary()
    wrecks = {one.genotype for one, lost in zip(evolution.individuals, exploded, strict=True) if lost}
    sound = evolution.evaluator.outcome([one for one in evolution.individuals if one.genotype not in wrecks])
    assert figures["exploded"] == len(wrecks) > 1
    assert (figures["mean_score"], figures["mean_north"]) == (sound.scores.mean(), sound.north.mean())
    assert evolution.champion.individual.genotype not in wrecks
    for generation in 1, 2:
        evolution.advance(generation)
        assert not wrecks & {one.genotype for one in evolution.individuals}
    assert caplog.text.count("exploded in the physics") == 1


def test_a_deme_that_has_all_exploded_is_settled_from_the_others():
    evolution = SIMULATOR.start(scenario(mutation_rate=0, deme_size=2), Resources())
    evolution.outcome.scores[:] = np.nan, np.nan, np.nan, -1
    assert [child.genotype for child in evolution.next_children()[0]] == [evolution.individuals[3].genotype] * 4


def test_a_run_goes_on_when_every_spider_explodes(monkeypatch, tmp_path):
    monkeypatch.setattr(trial_module, "speed_limit", lambda *_: 1e-6)
    run = spider.evolve(scenario(rescore_every=1), tmp_path, generations=1)
    assert run.series["exploded"].tolist() == [48, 48]
    assert run.series.drop(columns=["generation", "exploded"]).isna().all(axis=None)
    assert run.demes()["mean_score"].isna().all()
    with pytest.raises(InputError, match="no champion"):
        run.brain()
    assert "there is no champion" in run_report(run)


@needs_pybullet
def test_a_champion_that_explodes_when_tried_again_shows_no_result(monkeypatch, tmp_path):
    run = spider.evolve(scenario(rescore_every=5), tmp_path, generations=0)
    monkeypatch.setattr(trial_module, "speed_limit", lambda *_: 1e-6)
    assert run.simulation_at(0).closing_records()[-1].values == {"pybullet_score": None}
    assert np.isnan(run.paths(2).x).all()
    assert run.senses(2)[["intact", "cut"]].isna().all(axis=None)
    with pytest.raises(InputError, match="explodes"):
        run.footfalls()
    assert "it explodes in the physics" in run_report(run)


def test_a_version_1_run_that_stopped_at_an_explosion_goes_on(tmp_path):
    folder = old_run("blown-up", tmp_path)
    (before,) = records(folder, "series")
    for end in 4, 8:
        call("spider", "resume", folder, "--generations", end, "--workers", 1)
    series = spider.open_run(folder).series
    assert [row[:-1] for row in records(folder, "series")[0][:3]] == before
    assert series["exploded"].sum() > 0
    assert series["exploded"].notna().is_monotonic_increasing  # Once it has begun to count them, it keeps on.
    assert series["mean_distance"].iloc[-1] < 2


@needs_pybullet
def test_version_1_still_records_what_it_did_and_warns(tmp_path, caplog):
    old = spider.open_run(old_run("flung", tmp_path))
    figures = SIMULATOR.start(old.scenario, Resources()).summary()
    assert list(figures)[:-4] == list(old.series.columns[1:])
    assert figures["mean_distance"] > 2
    assert "Do not trust" in caplog.text


@needs_pybullet
def test_version_1_migrates_and_stands_on_its_lattice_as_it_did(tmp_path):
    """The children depend only on the stored scores, so this holds however a processor rounds."""
    old = spider.open_run(old_run("together", tmp_path))
    evolution = old.simulation_at(2)
    assert evolution.digest() == old.status()["digest"]
    evolution.advance(3)
    children = repr([one.genotype for one in evolution.individuals]).encode()
    assert hashlib.sha256(children).hexdigest()[:16] == "9fc1496abe5f7b7a"
    with closing(evolution.evaluator.trial(evolution.individuals[:4], "pybullet")) as trial:
        assert trial.origin[[0, 2], :4] == pytest.approx(0.85 * np.array([[-1, -1, 1, 1], [-1, 1, -1, 1]]))


@pytest.mark.parametrize("migration", [0, 0.01, 0.3, 0.8, 1])
@pytest.mark.parametrize(("count", "size"), [(16, 50), (2, 50), (3, 7), (5, 1)])
def test_the_share_that_changes_deme_is_the_setting(migration, count, size):
    settings, rng = EvolutionSettings(demes=count, deme_size=size, migration=migration), Random(1)
    homes, moves = [place // size for place in range(count * size)], Counter()
    for _ in range(20_000 // len(homes)):
        migrate(moved := list(homes), settings, rng)
        assert sorted(moved) == homes
        moves.update(zip(moved, homes, strict=True))
    share = sum(number for (start, end), number in moves.items() if start != end) / moves.total()
    assert share == pytest.approx(migration, abs=4 * (3 * migration * (1 - migration) / moves.total()) ** 0.5)
    assert migration < 0.3 or sum(start != end for start, end in moves) == count * (count - 1)


@pytest.mark.parametrize("count", [2, 50, 500])
def test_a_deme_is_scattered_in_a_small_square_with_no_two_touching(count):
    places = scattered(count, start_spacing(HEXAPOD), Random(count))
    assert pdist(places.T).min() > HEXAPOD.span
    assert np.abs(places).max() < 1.2 * count**0.5
    assert len(np.unique(places)) == 2 * count


@needs_pybullet
def test_places_follow_from_the_seed_and_differ_by_deme_and_generation():
    def places(seed):
        evolution = SIMULATOR.start(scenario(together=True, deme_size=2, steps=1, seed=seed), Resources())
        for generation in 0, 1:
            evolution.advance(generation)
            for deme in evolution.individuals[:2], evolution.individuals[2:]:
                with closing(evolution.evaluator.trial(deme, "pybullet")) as trial:
                    yield trial.origin.tobytes()

    assert len({*places(1), *places(1), *places(2)}) == 8


def scribbler(writes):
    """A task that, if it `writes`, spoils everything that it is given once it has its answer."""
    kept = []

    def answer(result, subject):
        for part in [*subject, *(scenery.heights for scenery in kept)] * writes:
            part[...] = 7
        return result

    def lay(scenery):
        scenery.terrain(np.full((9, 9), 0.1), 1)
        kept.append(scenery)

    return lambda scenery: spider.task(
        senses=["luck"],
        sense=lambda moment: answer([moment.chance[0] - moment.x_front], moment),
        goal=lambda moment: answer(moment.chance[:2].copy(), moment),
        scenery=lay if scenery else None,
    )(lambda trajectory: answer((trajectory.x + trajectory.y).sum(axis=0) + trajectory.chance[0], trajectory))


@pytest.mark.parametrize("scenery", [False, pytest.param(True, marks=needs_pybullet)])
def test_a_task_that_writes_to_its_arguments_changes_nothing(use_task, scenery):
    digests = set()
    for writes in False, True:
        use_task(scribbler(writes)(scenery))
        evolution = SIMULATOR.start(scenario(steps=30, deme_size=2 if scenery else 24), Resources())
        evolution.advance(1)
        digests.add(evolution.digest())
    assert len(digests) == 1
    path = evolution.evaluator.paths(evolution.individuals[:2])
    evolution.evaluator.task.goals(path.last())
    assert max(part.max() for part in path) < 7


def test_in_version_1_what_a_task_writes_is_still_part_of_the_run(use_task):
    use_task(scribbler(writes=True)(scenery=False))
    assert SIMULATOR.start(scenario(steps=3, dynamics_version=1), Resources()).summary()["mean_north"] == 7
