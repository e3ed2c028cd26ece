"""Plugins of every kind, and a world that uses all that a scenario can ask for."""

import random
from pathlib import Path

import geb

ACTIONS = ["reproduce", "fight", "graze", "push", "leap", "turn-anticlockwise", "turn-clockwise", "move"]


@geb.process(reach=2)
def sprout(turn, chance=0.05):
    """Scatter a child, and now and then stumble, or smother an elder."""
    there = int(5 * turn.random()) - 2, int(5 * turn.random()) - 2
    if turn.random() < chance:
        turn.move(0.9)
        turn.breed_alone(there)
    elif turn.age_at(there) > turn.age() + 3:
        turn.kill(there)


@geb.process(of="squares", reach=1)
def lightning(turn, chance=0.01):
    if turn.random() < chance and turn.position()[0] > 2:
        turn.kill((1, 1))


@geb.sense(prefix="01", reach=2)
def crowding(turn):
    count = 0
    for column in range(-2, 3):
        count += turn.occupied((column, 1))
    return count / 3 - turn.random()


@geb.event
def scatter(world, count=2):
    for identity in world.shuffled(world.organisms.ids)[:count]:
        world.remove_organism(identity)
        world.add_organism("1101" * 30)
    world.set_quantity("food", world.random(world.length**2).reshape(world.length, -1))


@geb.measure
def eastings(organisms, scale=1.0):
    return scale * organisms.x.mean()


ALL = sprout, lightning, crowding, eastings
"""Those that `everything` names."""


def write_map(path, length, share, seed):
    chance = random.Random(seed)
    path.write_text(
        "".join("".join(".#"[chance.random() < share] for _ in range(length)) + "\n" for _ in range(length))
    )
    return path


def write_genotypes(path, count, bits, seed):
    chance = random.Random(seed)
    path.write_text("".join("".join(chance.choices("01", k=bits)) + "\n" for _ in range(count)))
    return path


def everything(folder, length=9, seed=0):
    """The settings of a world in which all that can happen does. Its events are at steps 3 to 9, and then repeat."""
    folder, chance = Path(folder), random.Random(seed)
    rows = (" ".join(str(chance.randrange(4)) for _ in range(length)) for _ in range(length))
    (folder / "soil.txt").write_text("\n".join(rows))
    immigrants = write_genotypes(folder / "immigrants.txt", 6, 1500, seed)
    return {
        "world.length": length,
        "world.founders_file": write_genotypes(folder / "first.txt", length**2 // 2, 300, seed + 1),
        "world.map": write_map(folder / "walls.txt", length, 0.15, seed),
        "world.amounts.fertility": folder / "soil.txt",
        "world.actions": ACTIONS,
        "world.processes": ["pasture", "ageing", "sprout", "lightning", "metabolism"],
        "world.senses": ["energy", "food-ahead", "wall-ahead", "crowding"],
        "world.idle_drive": 0.8,  # So that every action fires in some turns.
        "processes.ageing.lifespan": 9,
        "processes.metabolism.upkeep": 0.11,
        "senses.energy.prefix": "001",  # The axiom's input, so that a newborn uses it.
        "senses.food-ahead.prefix": "1",
        "senses.food-ahead.gain": 3,
        "senses.wall-ahead.prefix": "000",
        "record.measures": ["ages", "eastings"],
        "events": [
            {"every": 10, "from": 3, "do": "kill", "share": 0.3, "region": [1, 0, 4, length]},
            {"every": 10, "from": 4, "do": "introduce", "file": immigrants, "region": [0, 1, 4, 4]},
            {"every": 20, "from": 5, "do": "map", "file": write_map(folder / "moved.txt", length, 0.1, seed + 1)},
            {"every": 20, "from": 5, "do": "set", "breeding.parents": 1, "breeding.mutations": 3},
            {"every": 20, "from": 9, "do": "set", "breeding.parents": 2, "world.map": ""},
        ],
    }
