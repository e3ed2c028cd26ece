from pathlib import Path

import geb
import spider

SCENARIOS = Path(__file__).parent.parent / "scenarios"


def test_shouts_leave_noise():
    world = geb.World(SCENARIOS / "shout.toml", rng=1)
    assert world.summary()["mean_noise"] == 0
    world.advance(3000)
    assert world.history.series["mean_noise"].max() > 0


def test_thunder_is_loud_and_kills_some():
    world = geb.World(SCENARIOS / "shout.toml", rng=1)
    world.advance(5000)
    before = world.summary()
    world.advance(10)
    assert before["loudest"] == 2
    assert world.summary()["deaths_stress"] > before["deaths_stress"]


def test_some_spider_scores(tmp_path):
    run = spider.evolve(SCENARIOS / "go-home.toml", tmp_path / "run", generations=1, seed=1)
    assert run.series["best_score"].min() > 0


def test_beats_improve_under_truncation(tmp_path):
    methods = {"grammar": "beat", "selection": "truncation", "demes": 1, "steps": 200, "rescore_every": 0}
    scores = spider.evolve("quick", tmp_path, generations=4, seed=1, **methods).series["mean_score"]
    assert scores[4] > 1.3 * scores[0]
