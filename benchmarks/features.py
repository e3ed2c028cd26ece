"""Each feature at a usual size and at ten times that, in a process of its own, so that its peak memory is known."""

import itertools
import sys
from pathlib import Path

from harness import Row, run_command, scenario_options

SEED = 29
PYTHON = {
    "`World.step()` on `forage`, 1,000 times": "w = geb.World('forage', rng=29); [w.step() for _ in range(1000 * n)]",
    "Adding and removing 1,000 organisms from Python": """
w = geb.World('evolved', rng=29); genotype = w.history.genotypes()[0]
for _ in range(1000 * n):
    w.remove_organism(w.organisms.ids[0]); w.add_organism(genotype); w.step()
""",
    "`geb.encode`, 30 evolved rule sets": """
w = geb.World('paper', rng=29); w.advance(5000)
[geb.encode(one.rules) for one in list(w.agents)[: 30 * n]]
""",
    "`spider.evaluate`, 1,024 direct networks with traces": """
genes = np.random.default_rng(29).normal(0, 0.5, (1024 * n, 271))
spider.evaluate(genes, 'quick', grammar='direct', traces=['x'], workers=1)
""",
    "The vector environment, 600 steps of 1,024": """
import gymnasium
env = gymnasium.make_vec('spider:Spider-v0', num_envs=1024 * n); env.reset(seed=29); actions = env.action_space.sample()
for step in range(600):
    env.step(actions if step % 40 < 20 else -actions)
""",
}
SPIDERS = {
    "`quick`": {},
    "12 legs": {"body__legs": 12},
    "`efficient`": {"task__name": "efficient"},
    "`broken-leg`": {"task__name": "broken-leg"},
    "`direct` under CMA-ES": {"brain__grammar": "direct", "evolution__selection": "cma-es"},
    "`sine` under MAP-Elites": {"brain__grammar": "sine", "evolution__selection": "map-elites"},
}


def both_sizes(what, cost_at):
    cost_at(1)  # It may have to compile.
    return Row(what, "; ".join(f"{one.seconds:.1f} s, {one.megabytes:.0f} MB" for one in map(cost_at, (1, 10))))


def measure(options):
    folders = (options.scratch / str(number) for number in itertools.count())

    def geb_run(scenario, times):
        return run_command("geb", "run", scenario, "--seed", SEED, "--steps", 5000 * times, "--out", next(folders))

    def spider_run(settings, times):
        size = {"evolution__demes": 4 * times, "evolution__deme_size": 50, "record__rescore_every": 0}
        arguments = "--seed", SEED, "--generations", 5, "--workers", 1, *scenario_options(**size, **settings)
        return run_command("spider", "run", "quick", *arguments, "--out", next(folders))

    def python(code, times):
        return run_command(Path(sys.executable), "-c", f"import geb, spider, numpy as np\nn = {times}\n{code}")

    for name in "islands", "mortal", "extinction", "asexual", "forage":
        yield both_sizes(f"`geb run {name}`, 5,000 steps", lambda times, name=name: geb_run(name, times))
    for what, settings in SPIDERS.items():
        yield both_sizes(f"Five generations of 200 spiders: {what}", lambda times, own=settings: spider_run(own, times))
    for what, code in PYTHON.items():
        yield both_sizes(what, lambda times, code=code: python(code, times))
