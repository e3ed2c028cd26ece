"""`spider.evaluate` and the vector environment, beside the bare engine and Gymnasium's MuJoCo Ant."""

import importlib.util
import time

import numpy as np
from harness import Row, timed

import spider
from neurogeny.runs.scenarios import scenario_from
from spider.simulator import SIMULATOR
from spider.trials.evaluator import Evaluator

SPIDERS, STEPS = 1024, 1000


def rate(work, count=SPIDERS * STEPS, clock=time.process_time):
    return count / min(timed(work, clock) for _ in range(3))


def stepping(env, actions):
    def work():
        env.reset(seed=1)
        for row in actions:
            env.step(row)

    return work


def measure(options):
    run = spider.evolve("quick", options.scratch / "run", seed=25, generations=30, demes=16, deme_size=SPIDERS // 16)
    spiders = run.simulation_at(run.clock).individuals
    evaluator = Evaluator(scenario_from(SIMULATOR, "go-far", {"steps": STEPS}))
    own = rate(lambda: evaluator.paths(spiders))
    alone = rate(lambda: spider.evaluate(spiders, steps=STEPS, workers=1))
    yield Row(
        "`spider.evaluate`, 1,024 L-brains",
        f"{alone / 1e6:.2f}M spider-steps/s, {alone / own:.0%} of the engine",
        "80%",
    )
    both = rate(lambda: spider.evaluate(spiders, steps=STEPS, workers=2), clock=time.perf_counter)
    yield Row("The same on two cores", f"{both / alone:.2f} x one")
    genes = np.random.default_rng(1).normal(0, 0.5, (SPIDERS, 55))
    waves = rate(lambda: spider.evaluate(genes, grammar="sine", steps=STEPS, workers=1))
    yield Row("The same for 1,024 pattern generators", f"{waves / 1e6:.2f}M spider-steps/s")
    for task in "efficient", "shoved":
        other = rate(lambda task=task: spider.evaluate(spiders, task=task, steps=STEPS, workers=1))
        yield Row(f"The same L-brains at `{task}`", f"{other / alone:.0%} of the speed")
    if not importlib.util.find_spec("gymnasium"):
        return
    import gymnasium

    env = gymnasium.make_vec("spider:Spider-v0", num_envs=SPIDERS, steps=STEPS)
    actions = np.sin(np.arange(STEPS)[:, None, None] / 5 + 6 * genes[:, :18]).astype(np.float32)
    vector = rate(stepping(env, actions))
    yield Row(
        "The vector environment, 1,024 spiders",
        f"{vector / 1e6:.2f}M steps/s, {vector / own:.0%} of the engine",
        "80%",
    )
    if importlib.util.find_spec("mujoco"):
        ants = gymnasium.make_vec("Ant-v5", num_envs=16)
        theirs = rate(stepping(ants, actions[:300, :16, :8]), 300 * 16)
        yield Row(
            "Gymnasium's Ant, whose step is three of ours in time",
            f"{theirs:,.0f} steps/s; ours is {vector / theirs:.0f} x",
        )
