"""Short runs of both engines, at sizes where an index is most likely to be one out."""

import itertools
import random
from pathlib import Path

import geb
import spider
from neurogeny.grammars.bitstring import Brain, Rule, breed, kept_rules, read_rules
from samples import laws
from spider.engines import has_pybullet

EDGES = 1, 63, 64, 65, 127, 128, 511, 512, 513, 1023, 1024, 1025
"""Genotypes' lengths: a word has 64 bits and a block 512."""
DOUBLING = "111010110011000100"
"""Every neuron divides in every pass, so a brain is soon as large as it may be."""
ACTIONS = ["reproduce", "fight", "graze", "push", "leap", "turn-anticlockwise", "turn-clockwise", "move"]


def genotypes():
    rng = random.Random(1)
    plain = [DOUBLING, *(symbol * size for symbol in "01" for size in (64, 512))]
    return plain + ["".join(rng.choices("01", k=size)) for size in EDGES]


def _founders(folder, count):
    path = Path(folder, f"founders-{count}.txt")
    path.write_text("\n".join(itertools.islice(itertools.cycle(genotypes()), count)))
    return path


def _lived(world, steps):
    world.advance(steps)
    assert world.births
    return world.digest()


def small_worlds(folder):
    sizes = itertools.product([(5, 0), (5, 1), (5, 3), (7, 3), (9, 5)], [3, 33, 65], [0, 1, 1000])
    for seed, ((length, radius), neurons, offset) in enumerate(sizes):
        world = geb.World(
            rng=seed,
            length=length,
            sensing_radius=radius,
            max_neurons=neurons,
            crossover_offset=offset,
            overlapping_rules=seed % 2 == 0,
            founders_file=_founders(folder, length**2 - seed % 2),
            population_floor=length**2 // 2,
            idle_drive=1.0,
            noise=2.0,  # With these, even the simplest brains act.
            sample_every=10,
            snapshot_every=25,
            knocked_out_rules=["any -> 1, 0, 011100"] * (seed % 4 == 0),
            knocked_out_neurons=["h000"] * (seed % 4 == 0),
            **{"world.actions": ACTIONS} if seed % 5 < 2 else {},
        )
        yield _lived(world, 100)


def evolved_worlds(folder):
    """They are large enough to prefetch. The second is read back as the analysis reads it."""
    yield _lived(geb.World("evolved", rng=1, length=39, sensing_radius=5, max_neurons=33), 20)
    world = geb.World("evolved", rng=2, length=41, snapshot_every=10)
    yield _lived(world, 25)
    world.save(Path(folder, "saved"))
    yield _lived(geb.World.load(Path(folder, "saved"), at=20), 5)
    yield world.history.strategies(moments=2).to_json()


def threaded_worlds(folder):
    for length, workers in (65, 2), (97, 3):
        settings = {"length": length, "sensing_radius": 3, "founders_file": _founders(folder, length**2)}
        yield _lived(geb.World(rng=1, workers=workers, **settings), 5)


def open_worlds(folder):
    """With walls, events, edits and every kind of plugin. The last has threads."""
    for length, radius, neurons in (5, 3, 3), (9, 4, 33), (41, 5, 20), (66, 2, 20):
        (inner := Path(folder, f"open-{length}")).mkdir()
        settings = laws.everything(inner, length) | {"sensing_radius": radius, "max_neurons": neurons}
        if length > 64:
            settings |= {
                "world.actions": ACTIONS[:3],
                "world.founders_file": "",
                "world.processes": ["metabolism", "lightning"],
            }
            settings = {key: value for key, value in settings.items() if "ageing" not in key and "fertility" not in key}
        world = geb.World(rng=1, plugins=laws.ALL, workers=2, **settings)
        world.advance(4)
        world.remove_organism(world.organisms.ids[-1])
        world.add_organism("1" * 2048)
        world.set_quantity("food", 1.0, (length - 1, length - 1))
        yield _lived(world, 12)


def lone_brains(folder):
    for genotype, neurons in itertools.product(genotypes(), [3, 32, 33, 65]):
        brain = Brain(kept_rules(genotype), neurons).develop()
        yield len(read_rules(genotype)), brain.update({2: 1.0}).tolist(), len(brain.links)
    yield len(Brain([Rule("", "0" * 31, "1" * 32, "111111")], 65).develop().neurons)
    yield [breed(*pair, seed=1) for pair in itertools.product(genotypes(), repeat=2)]


def spiders(folder):
    brains = [{"grammar": "l-brain"}] + [
        {"grammar": "geb", "max_neurons": neurons, "genotype_bits": bits}
        for neurons, bits in [(3, 64), (33, 512), (65, 513)]
    ]
    tasks = itertools.cycle(["go-far", "go-north", "go-to-beacon"])
    for seed, (count, brain) in enumerate(itertools.product([1, 17], brains)):
        settings = {"task.name": next(tasks), "demes": 1, "deme_size": count, "steps": 61, "rescore_every": 0, **brain}
        run = spider.evolve("quick", Path(folder, f"spiders-{seed}"), seed=seed, generations=2, **settings)
        yield run.status()["digest"]
    if has_pybullet():
        settings = {"task.name": "rough-ground", "engine": "pybullet", "demes": 1, "deme_size": 3, "steps": 61}
        yield spider.evolve("quick", Path(folder, "rough"), seed=1, generations=1, **settings).status()["digest"]


def outcomes(folder):
    """What each kind of run gives, as text."""
    Path(folder).mkdir()
    runs = small_worlds, evolved_worlds, threaded_worlds, open_worlds, lone_brains, spiders
    return {run.__name__: [str(outcome) for outcome in run(folder)] for run in runs}
