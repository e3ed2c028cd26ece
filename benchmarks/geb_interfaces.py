"""What recording, plugins, Mesa, sweeps and the commands cost."""

import itertools
import time
from functools import partial

import mesa
from harness import Row, cost_row, run_command, scenario_options, timed

import geb
from geb.recording.startup import SIMULATOR
from neurogeny.runs.protocol import Resources

SEED = 22


def cost_of_a_turn(scenario, steps, **settings):
    world = geb.World(scenario, rng=SEED, **settings)
    return timed(lambda: world.advance(steps)) / world.turns


def share_of_speed(plain, loaded):
    """Of two functions that give costs, taken by turns so that a busy moment hits both."""
    costs = [(plain(), loaded()) for _ in range(3)]
    return f"{min(first for first, _ in costs) / min(second for _, second in costs):.0%} of the speed"


def unrecorded(steps):
    settings = geb.World("open-ended", rng=SEED, shadow=False, sample_every=10**9, snapshot_every=10**9).settings
    simulation = SIMULATOR.start(settings, Resources())
    return timed(lambda: simulation.advance_to(steps)) / simulation.summary()["turns"]


def experiment_rows(scratch):
    """Both sides sense 0 from everything, so that they do much the same work. The sense takes half of all inputs."""
    laws = {"processes": ["ageing"], "senses": ["wall-ahead"], "senses.wall-ahead": {"prefix": "0", "gain": 0}}
    (source := geb.World("open-ended", rng=SEED)).advance(30_000)
    for length, steps in (30, 4000), (120, 250):
        band = "#" * length + "\n" + ("." * length + "\n") * 14
        (path := scratch / "map.txt").write_text(band * (length // 15))
        genotypes = itertools.islice(itertools.cycle(source.history.genotypes()), length**2 * 14 // 15)
        (founders := scratch / "founders.txt").write_text("\n".join(genotypes))
        full = {"length": length, "founders_file": founders}
        plain = partial(cost_of_a_turn, "open-ended", steps, sensing_gain=0, **full)
        yield Row(
            f"Geb with ageing, a sense and a wall in every 15 rows, length {length}",
            share_of_speed(plain, partial(plain, map=path, **laws)),
            "85%",
        )

    def seconds(workers):
        world = geb.World("open-ended", rng=SEED, workers=workers, map=path, **full, **laws)
        return timed(lambda: world.advance(600), time.perf_counter)

    seconds(2)
    yield Row("The same on two threads", f"{seconds(1) / seconds(2):.2f} x one")
    for what, event in ("kill", {"share": 0.01}), ("set", {"breeding.mutations": 1}):
        events = [{"every": 100, "do": what, **event}]
        plain = partial(cost_of_a_turn, "evolved", 5000)
        yield Row(f"Geb with a `{what}` event in every 100 steps", share_of_speed(plain, partial(plain, events=events)))


def mesa_rows():
    world = geb.World(rng=SEED)
    plain = timed(lambda: [world.step() for _ in range(2000)]) / 2000
    for length in (20, 64):
        world = geb.World(rng=SEED, length=length, agent_reporters={"age": "age", "heading": "heading"})
        seconds = timed(lambda: world.advance(100))  # noqa: B023
        yield Row(
            f"DataCollector with two agent reporters, length {length}", f"{seconds / world.turns * 1e6:.1f} µs an agent"
        )
    grid = {"length": [20], "seed": list(range(8))}
    seconds = timed(lambda: mesa.batch_run(geb.World, grid, max_steps=2000, display_progress=False))
    yield Row(
        "`batch_run`, 8 worlds of 2,000 steps", f"{seconds:.1f} s, {plain * 16_000 / seconds:.0%} of `step()` alone"
    )


def measure(options):
    scratch = options.scratch
    cost_of_a_turn("graze", 1)
    recording = share_of_speed(lambda: unrecorded(12_000), lambda: cost_of_a_turn("open-ended", 12_000))
    yield Row("Geb with recording and the shadow", recording, "90%")
    # An action that fires often but moves nobody leaves evolution as it was, so both sides do the same work.
    idle = {"actions.leap.distance": 1e-6, "actions.leap.threshold": 0.25}
    plugin = share_of_speed(lambda: cost_of_a_turn("paper", 10_000), lambda: cost_of_a_turn("leap", 10_000, **idle))
    yield Row("Geb with a plugin action that fires in half of all turns", plugin, "90%")
    yield from experiment_rows(scratch)
    yield from mesa_rows()

    yield cost_row("`geb --help`", "geb", "--help", target="0.3 s")
    yield cost_row("`geb run --steps 1`", "geb", "run", "--steps", 1, "--out", scratch / "one", target="3 s, 500 MB")
    large = "--steps", 1, "--out", scratch / "million", *scenario_options(world__length=1000)
    yield cost_row("The same at length 1,000", "geb", "run", *large)

    def sweep(workers):
        arguments = (
            "--steps",
            25_000,
            "--set",
            "sweep.replicates=6",
            "--workers",
            workers,
            "--out",
            scratch / f"s{workers}",
        )
        return timed(lambda: run_command("geb", "sweep", "paper", *arguments), time.perf_counter)

    yield Row("A sweep on two workers", f"{sweep(1) / sweep(2):.2f} x one", "1.8 x")
    yield cost_row("`geb report` on that sweep", "geb", "report", scratch / "s2")
