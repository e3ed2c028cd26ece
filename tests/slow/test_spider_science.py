"""Spiders against the paper, and the batched engine against PyBullet. Run with `-s` to see the figures."""

import numpy as np
import pytest
from palmer import steering

import spider
from commands import call
from neurogeny.errors import InputError
from neurogeny.runs.scenarios import scenario_from
from samples.flailing import explosions
from spider.engines.stability import Physics
from spider.scenario import BodySettings
from spider.simulator import SIMULATOR
from spider.trials.evaluator import Evaluator

pytestmark = pytest.mark.slow
pytest.importorskip("pybullet")


def replicates(folder, scenario, column, goal):
    """Five runs, each of which stops once it has passed, or at generation 1,000."""
    for seed in range(1, 6):
        call("spider", "run", scenario, "--seed", seed, "--generations", 0, "--out", run := folder / str(seed))
        while (latest := spider.open_run(run)).clock < 1000 and latest.status()[column] < goal:
            call("spider", "resume", run, "--generations", latest.clock + 25)
        print(scenario, seed, latest.clock, latest.status()[column])
        yield latest


def kept_scores(run):
    """The champion's share of its score in PyBullet, and the share of that at 480 Hz."""
    settings = {}, {"engine": "pybullet"}, {"engine": "pybullet", "rate": 480}
    batched, bullet, fine = (
        run.evaluator(**changes).outcome(run.champion_copies(4)).scores.mean() for changes in settings
    )
    return bullet / batched, fine / bullet


def test_spiders_go_far_without_exploiting_the_engine(tmp_path):
    runs = list(replicates(tmp_path, "go-far", "mean_distance", 25))
    print(kept := np.array([kept_scores(run) for run in runs]))
    assert sum(run.status()["mean_distance"] >= 25 for run in runs) >= 4
    assert (np.median(kept, axis=0) >= 0.85).all()


def test_spiders_steer_north_by_compass(tmp_path):
    passed = [run for run in replicates(tmp_path, "go-north", "mean_north", 15) if run.status()["mean_north"] >= 15]
    print(outcomes := [steering(run) for run in passed])
    assert sum(intact >= 15 and abs(cut) < 3 and regained > 3 for intact, cut, regained in outcomes) >= 3


@pytest.mark.parametrize(("engine", "settings", "spiders"), [("batched", 200, 64), ("pybullet", 30, 4)])
def test_nothing_explodes_at_the_edge_of_what_is_accepted(engine, settings, spiders):
    rng = np.random.default_rng(1)
    for seed in range(settings):
        rate = rng.choice([120, 120, 120, 180, 240, 480, 960]).item()
        damping = 0.1 + (rate / 55 + 0.25) * rng.random() ** 0.5
        swing, gravity, friction, steps = (
            rng.choice(values).item() for values in ([0, 0.4, 0.7], [0, 1.6, 10, 50], [0, 0.1, 0.5, 2], [600, 2000])
        )
        body = BodySettings(hip_swing=float(swing)).shape
        springs = (Physics(stiffness, damping, body, rate, gravity, friction, steps) for stiffness in range(2001))
        edge = max(spring for spring in springs if not spring.fault)
        numbers = {name: value for name, value in edge._asdict().items() if name != "body"}
        evaluator = Evaluator(scenario_from(SIMULATOR, "go-far", {"seed": 1, "hip_swing": swing, **numbers}))
        assert explosions(evaluator, engine, spiders, seed) == 0, edge


@pytest.mark.parametrize(("engine", "bodies", "spiders"), [("batched", 200, 64), ("pybullet", 40, 4)])
def test_no_body_explodes_with_the_spring_that_it_is_given(engine, bodies, spiders):
    rng, tried = np.random.default_rng(1), 0
    for seed in range(bodies):
        sizes = {f"{part}_length": rng.uniform(0.2, 1.2) for part in ("thigh", "shin")}
        sizes |= {f"{part}_mass": 10 ** rng.uniform(-0.7, 0.8) for part in ("head", "thigh", "shin")}
        sizes |= {f"{axis}_range": [-rng.uniform(0, 0.75), rng.uniform(0, 0.75)] for axis in ("lift", "knee")}
        try:
            scenario = scenario_from(SIMULATOR, "go-far", {"seed": 1, "legs": rng.integers(3, 13), **sizes})
        except InputError:
            continue
        assert explosions(Evaluator(scenario), engine, spiders, seed) == 0, scenario.body
        tried += 1
    print(tried, "of", bodies, "were accepted")
    assert tried > bodies / 2


def test_a_small_population_learns_to_travel_in_pybullet(tmp_path):
    """Half of all seeds are past 2 m by generation 12, and it takes about 45 for all to be."""
    settings = {"engine": "pybullet", "demes": 2, "deme_size": 50, "steps": 600, "generations": 45, "seed": 1}
    distances = spider.evolve("go-far", tmp_path, workers=2, **settings).series["mean_distance"]
    print(distances.round(2).tolist())
    assert distances.iloc[-1] > max(2, 5 * distances[0])
    assert distances[-5:].mean() > max(2, 5 * distances[0])
