"""Studies of spiders, most with ten replicates: `python docs/studies/spiders.py methods|wants|legs|ranks|tasks`

`python docs/studies/spiders.py engines RUN...` tries the champions of long runs in both engines.
"""

import sys
import tempfile

import numpy as np
import pandas as pd
from intervals import summarised
from scipy.stats import spearmanr

import spider

SEEDS = range(1, 11)
METHODS = {
    "l-brain, proportional": {"selection": "proportional"},
    **{name: {"grammar": name, "selection": "tournament"} for name in ("l-brain", "geb", "sine", "direct")},
    **{f"{name}, cma-es": {"grammar": name, "selection": "cma-es"} for name in ("sine", "direct")},
}
TASKS = {"go-far": {}, "go-to-beacon": {"task.distance": 5.0, "reach": 12.0}}
WANTS = {
    "as it is": {},
    "no want-matching": {"knocked_out": ["want-matching"]},
    "any happy factor": {"least_happiness": 0},
}


def replicated(measure, scenario, **settings):
    figures = {}
    for seed in SEEDS:
        with tempfile.TemporaryDirectory() as folder:
            figures[seed] = measure(spider.evolve(scenario, folder, seed=seed, rescore_every=0, **settings))
    return figures


def methods():
    def measure(run):
        scores = run.series.set_index("generation")["champion_score"]
        return {f"after {192 * (generation + 1):,}": scores[generation] for generation in (9, 99)}

    size = {"demes": 4, "deme_size": 48, "steps": 600, "generations": 99, "champion_every": 9}
    for task, own in TASKS.items():
        for name, settings in METHODS.items():
            print(task, name, summarised(replicated(measure, task, **size, **own, **settings)), sep="\n", flush=True)


def wants():
    def measure(run):
        series, founders = run.series, run.simulation_at(0).individuals[:50]
        brains = [run.grammar.graph(one.genotype, one.seed) for one in founders]
        wired = [one.in_degree(number) for one in brains for number, role in one.nodes(data="role") if role == "output"]
        distances = {f"metres at {last}": series["mean_distance"][last - 4 : last + 1].mean() for last in (30, 150)}
        return {"joints wired": np.mean(wired), "moving": series["moving"][0], **distances}

    for name, settings in WANTS.items():
        print(name, summarised(replicated(measure, "quick", generations=150, **settings)), sep="\n", flush=True)


def kept(run, **settings):
    """The share of its score that the champion keeps in PyBullet, over eight headings."""
    batched, bullet = (
        spider.evaluate([run.champion], run.scenario, trials=8, engine=engine, workers=1, **settings).scores[0]
        for engine in ("batched", "pybullet")
    )
    return bullet / batched


def legs():
    for count in 4, 6, 8:
        shares = np.sort(list(replicated(kept, "quick", legs=count).values()))
        print(f"{count} legs: median {np.median(shares):.2f}", shares.round(2), flush=True)


def ranks():
    def measure(run):
        young = run.simulation_at(4)
        moving = np.flatnonzero(np.hypot(young.outcome.north, young.outcome.east) > 0.5)
        again = young.evaluator.outcome([young.individuals[one] for one in moving], "pybullet").scores
        return {"spiders": len(moving), "correlation": spearmanr(young.outcome.scores[moving], again)[0]}

    print(summarised(replicated(measure, "quick", generations=4)))


def tasks():
    """One run of each."""
    with tempfile.TemporaryDirectory() as folder:
        run = spider.evolve("go-to-beacon", f"{folder}/beacon", seed=1, generations=250, rescore_every=0)
        blind = run.evaluator(cut_senses=["beaconAhead", "beaconRight"]).outcome(run.simulation_at(250).individuals)
        print("beacon", run.series["mean_score"].iloc[[0, -1]].round().tolist(), "blind", blind.scores.mean().round())
        print(run.senses().round(), flush=True)
        run = spider.evolve("rough-ground", f"{folder}/rough", seed=1, generations=20)
        print("rough ground", run.series["mean_distance"].iloc[[0, -1]].round(2).tolist())


def engines(*folders):
    def lucky(run):
        again = spider.evaluate([run.best_trial], run.scenario, engine="pybullet").scores[0]
        return again / run.series["best_score"].iloc[-1]

    def nudged(run):
        """The same trial in its own engine, from a heading that differs by a thousandth of a radian."""
        one = run.best_trial._replace(heading=run.best_trial.heading + 0.001)
        return spider.evaluate([one], run.scenario).scores[0] / run.series["best_score"].iloc[-1]

    def finer(run):
        return kept(run, rate=480)

    for run in map(spider.open_run, folders):
        moments = [run.at(run.clock - 10 * back) for back in range(10)]
        table = pd.DataFrame({one.__name__: list(map(one, moments)) for one in (lucky, nudged, kept, finer)})
        print(run.name, table.describe().loc[["min", "50%", "max"]].round(2), sep="\n", flush=True)


if __name__ == "__main__":
    {one.__name__: one for one in (methods, wants, legs, ranks, tasks, engines)}[sys.argv[1]](*sys.argv[2:])
