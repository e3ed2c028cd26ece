"""Geb on one core beside the plain C++ program, in organism turns per CPU second."""

import csv
import random
import sys
from pathlib import Path

from harness import Row, run_command, scenario_options, status_of, timed

import geb

SEED = 21


def through_command(options, name, steps, workers=1, **settings):
    """Turns per CPU second, start-up and recording included."""
    folder = options.scratch / name
    arguments = "--seed", SEED, "--steps", steps, "--workers", workers, "--out", folder, *scenario_options(**settings)
    cost = run_command("geb", "run", "open-ended", *arguments)
    return status_of("geb", folder)["turns"] / cost.cpu_seconds


def baseline_rates(options, steps, every, *arguments):
    """Its turns per CPU second from the start to each multiple of `every`."""
    if not options.baseline:
        return {}
    output = run_command(options.baseline, f"steps={steps}", f"every={every}", f"seed={SEED}", *arguments).output
    seconds, rates = 0.0, {}
    for row in csv.DictReader(output.splitlines()):
        seconds += float(row["seconds"])
        rates[int(row["step"])] = int(row["turns"]) / seconds
    return rates


def compared(rate, baseline):
    return f"{rate / 1e6:.2f}M turns/s" + (f", {rate / baseline:.1f} x baseline" if baseline else "")


def write_founders(options, genotypes, count):
    path = options.scratch / f"founders-{count}-{len(genotypes[0])}.txt"
    path.write_text("\n".join(random.Random(SEED).choices(genotypes, k=count)))
    return path


def plain_mesa_rate(genotypes):
    sys.path.append(str(Path(__file__).parent.parent / "tests"))
    from twins.world import PlainWorld

    twin = PlainWorld(geb.World("open-ended", rng=SEED).settings, genotypes)
    seconds = timed(lambda: [twin.step() for _ in range(20)])
    return twin.turns / seconds


def measure(options):
    through_command(options, "warm", 1)
    baseline = baseline_rates(options, 40_000, 40_000)
    first, young = (through_command(options, f"young-{steps}", steps) for steps in (20_000, 40_000))
    yield Row("Geb, first 40,000 steps", compared(young, baseline.get(40_000)), "14 x")

    world = geb.World("open-ended", rng=SEED)
    seconds = timed(lambda: [world.step() for _ in range(20_000)])
    yield Row("`World.step()` in a loop", f"{world.turns / seconds / first:.0%} of the command", "80%")
    genotypes = world.history.genotypes()
    yield Row("Geb against plain Mesa, one object an organism", f"{first / plain_mesa_rate(genotypes):,.0f} x")

    evolved = write_founders(options, geb.World("evolved").history.genotypes(), 400)
    old = through_command(options, "old", 40_000, world__founders_file=evolved)
    baseline = baseline_rates(options, 600, 600, f"load={evolved}")
    yield Row("Geb, evolved for 6M steps", f"{compared(old, baseline.get(600))}, {old / young:.0%} of young")

    large = through_command(options, "large", 5000, world__length=56, brain__max_neurons=96)
    baseline = baseline_rates(options, 5000, 5000, "length=56", "neurons=96")
    yield Row("Geb, length 56 and 96 neurons, first 5,000 steps", compared(large, baseline.get(5000)), "14 x")
