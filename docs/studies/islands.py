"""Do the islands' populations diverge, and what happens when they meet? `python docs/studies/islands.py`"""

from collections import Counter

import pandas as pd
from intervals import summarised

import geb

MEETING, AFTERWARDS = 50_000, (0, 100, 300, 1000)
WORD_BITS = 24


def halves(world, traits):
    """The traits of each of the northern half's organisms, and of the southern half's."""
    found = [], []
    for one in world.agents:
        found[one.position[1] >= world.settings.world.length / 2].append(traits(one))
    return found


def words(organism):
    genotype = organism.genotype
    return {genotype[start : start + WORD_BITS] for start in range(len(genotype) - WORD_BITS + 1)}


def shares(sets):
    return Counter({rule: count / len(sets) for rule, count in Counter(r for rules in sets for r in rules).items()})


def fixation_index(world):
    """Nei's G_ST over the presence of each kept rule: 0 if the halves are alike, and at most 1."""
    north, south = map(shares, halves(world, lambda one: set(one.rules)))
    pairs = [(north[rule], south[rule]) for rule in north | south]
    return sum(((p - q) / 2) ** 2 for p, q in pairs) / sum((p + q) / 2 * (1 - (p + q) / 2) for p, q in pairs)


def replicate(seed):
    world, control = geb.World("islands", rng=seed), geb.World("islands", rng=seed, map="")
    world.advance(MEETING), control.advance(MEETING)
    row = {"G_ST, islands": fixation_index(world), "G_ST, no walls": fixation_index(control)}
    # An island's marks are the stretches of genotype that a tenth of it has, and that nobody on the other has.
    north, south = map(shares, halves(world, words))
    marks = [
        {word for word in ours if ours[word] >= 0.1 and not theirs[word]}
        for ours, theirs in [(north, south), (south, north)]
    ]
    for steps in AFTERWARDS:
        world.advance(MEETING + steps - world.steps)
        has = pd.DataFrame([[not own.isdisjoint(words(one)) for own in marks] for one in world.agents])
        row[f"+{steps}: G_ST"] = fixation_index(world)
        row[f"+{steps}: have the commoner island's marks"] = has.mean().max()
        row[f"+{steps}: have the rarer island's marks"] = has.mean().min()
        row[f"+{steps}: have both"] = has.all(axis=1).mean()
    return row


if __name__ == "__main__":
    print(summarised({seed: replicate(seed) for seed in range(1, 6)}))
