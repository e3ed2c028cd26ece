"""Large Geb worlds, and two cores."""

import time
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

from geb_engine import SEED, write_founders
from harness import Row, run_command, timed

import geb
from geb.engine.threads import StripThreads


def seconds_a_turn(world, steps):
    before = world.turns
    return timed(lambda: world.advance(steps), time.perf_counter) / (world.turns - before)


def faster(one, other, steps, other_steps):
    """How many times as fast the other world is. They take turns, so that a busy moment hits both."""
    pairs = [(seconds_a_turn(one, steps), seconds_a_turn(other, other_steps)) for _ in range(6)]
    return sum(first for first, _ in pairs) / sum(second for _, second in pairs)


def serial_seconds_a_turn(world, steps):
    """All that is not work which every thread does at once."""
    shared, before = [], world.turns

    def each(threads, job, original=StripThreads.each):
        started, results = time.perf_counter(), original(threads, job)
        shared.append(time.perf_counter() - started)
        return results

    with mock.patch.object(StripThreads, "each", each):
        return (timed(lambda: world.advance(steps), time.perf_counter) - sum(shared)) / (world.turns - before)


def measure(options):
    def run(name):
        return run_command("geb", "run", "--seed", SEED, "--steps", 20_000, "--out", options.scratch / name).seconds

    (source := geb.World("open-ended", rng=SEED)).advance(20_000)
    genotypes, alone = source.history.genotypes(), min(run("first"), run("alone"))
    with ThreadPoolExecutor(2) as pool:
        yield Row("Two independent runs", f"{2 * alone / max(pool.map(run, 'ab')):.2f} x one")

    def full(length, workers=1):
        founders = write_founders(options, genotypes, length**2)
        world = geb.World("open-ended", rng=SEED, length=length, founders_file=founders, workers=workers)
        world.advance(30)
        return world

    share = faster(full(20), full(200), 1000, 30)  # In fewer steps the small one would not refill the caches.
    yield Row("Geb, length 200, full of step 20,000's organisms", f"{share:.0%} of length 20", "70%")
    yield Row("Geb, length 160 on two threads", f"{faster(full(160), full(160, 2), 40, 40):.2f} x one", "1.6 x")
    share = serial_seconds_a_turn(full(400, 2), 40) / seconds_a_turn(full(400), 40)
    yield Row("The serial share of a step at length 400", f"{share:.1%}", "under 5%")
