"""Do foragers come to use their senses? `python docs/studies/foragers.py`

Food limits the population, so its size says little. Instead, those born in odd steps have a sense spoiled, and their
children are counted against those of the rest, among whom they live.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from intervals import summarised

import geb

EVOLVING, TRIAL, LIFESPAN = 200_000, 5000, 100
INTACT, CUT, SCRAMBLED = range(3)


@geb.sense(prefix="0", reach=1, gain=4)
def trial_food(turn, treatment=INTACT):
    """Scrambled, it reads the food in a square beside the forager, chosen at random."""
    if treatment == INTACT or (turn.step() - turn.age()) % 2 == 0:
        return turn.get("food", turn.ahead())
    place = int(8 * turn.random())
    place += place >= 4
    return 0.0 if treatment == CUT else turn.get("food", (place % 3 - 1, place // 3 - 1))


@geb.sense(prefix="1")
def trial_energy(turn, treatment=INTACT):
    return 0.0 if treatment == CUT and (turn.step() - turn.age()) % 2 else turn.get("energy", turn.here())


def fertility_ratio(run, food, energy):
    """Children in a lifetime: of those born in odd steps, over those born in even ones."""
    treatments = {"senses.trial-food.treatment": food, "senses.trial-energy.treatment": energy}
    senses = ["trial-energy", "trial-food"]
    world = run.world(senses=senses, **treatments)
    world.advance(TRIAL)
    lives = world.history.pedigree(TRIAL)
    children = lives["ancestor_list"].str.strip("[]").value_counts()
    whole = lives[lives["origin_time"].between(run.clock + 1, world.steps - LIFESPAN)]
    means = whole["id"].astype(str).map(children).fillna(0).groupby(whole["origin_time"] % 2).mean()
    return means[1] / means[0]


def saved(world, folder):
    world.save(folder)
    return geb.open_run(folder, plugins=[trial_food, trial_energy])


def replicate(seed, folder):
    """In the control nothing mutates, so all keep the founders' brain, in which food ahead drives grazing."""
    world, control = geb.World("forage", rng=seed), geb.World("forage", rng=seed, mutations=0)
    world.advance(EVOLVING), control.advance(TRIAL)
    grown = [world.history.brain_builder.grow(one.rules).to_networkx() for one in world.agents]
    row = {
        f"grow an input for {name}": sum(name in dict(brain.nodes("sense")).values() for brain in grown) / len(grown)
        for name in ("food-ahead", "energy")
    }
    run, founders = saved(world, folder / "evolved"), saved(control, folder / "control")
    return row | {
        "nothing spoiled": fertility_ratio(run, INTACT, INTACT),
        "food-ahead cut": fertility_ratio(run, CUT, INTACT),
        "food-ahead scrambled": fertility_ratio(run, SCRAMBLED, INTACT),
        "energy cut": fertility_ratio(run, INTACT, CUT),
        "control: food-ahead cut": fertility_ratio(founders, CUT, INTACT),
    }


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        print(summarised({seed: replicate(seed, Path(scratch, str(seed))) for seed in range(1, 6)}))
