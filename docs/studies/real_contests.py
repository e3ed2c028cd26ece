"""Do contests between whole rule sets agree with real ones? `python docs/studies/real_contests.py`

A real contest edits the old rule's bits back into the carriers' genotypes, and lets both sides cross and mutate.
"""

import random

import numpy as np
import pandas as pd

import geb
from neurogeny.grammars.bitstring import Rule, kept_rules

STEPS, RULES_OF_EACH_SORT, REPLICATES = 1_000_000, 25, 12


def pairs_of(genotypes, new, old):
    """Each carrier with its edited twin, where the edit leaves it keeping the old rule and not the new."""
    for genotype in genotypes:
        if new in kept_rules(genotype, False):
            edited = genotype.replace("11" + new.bits, "11" + old.bits)
            if old in (rules := kept_rules(edited, False)) and new not in rules:
                yield genotype, edited


def real_share(pairs, new, old, population, seed):
    chance = random.Random(seed)
    founders = [one for pair in chance.choices(pairs, k=population // 2) for one in pair]
    world = geb.World("open-ended", rng=seed, shadow=False, founders=1)
    world.remove_all_agents()
    for genotype in founders:
        world.add_organism(genotype)
    world.advance(200)
    ours, theirs = (sum(rule in one.rules for one in world.agents) for rule in (new, old))
    return ours / (ours + theirs) if ours + theirs else 0.5


def compared(run, innovations):
    for row in innovations.sample(frac=1, random_state=0).itertuples():
        new, old = Rule.from_text(row.rule), Rule.from_text(row.replaced)
        genotypes = run.at(row.majority_step).genotypes()
        if len(pairs := list(pairs_of(genotypes, new, old))) >= 20:
            shares = [real_share(pairs, new, old, len(genotypes), seed) for seed in range(REPLICATES)]
            yield {"staged": row.advantage, "adaptive": row.adaptive, "real": np.mean(shares)}


if __name__ == "__main__":
    world = geb.World("open-ended", rng=11, checkpoint_every=2000)
    world.advance(STEPS)
    run = world.history
    found = run.innovations(tests=None)
    print(f"{len(found)} innovations, {found['adaptive'].sum()} adaptive. The surest:")
    print(found.nlargest(10, "low").sort_index().T.to_string())
    sorts = found.dropna(subset="replaced").groupby("adaptive")
    table = pd.DataFrame(
        row for _, sort in sorts for _, row in zip(range(RULES_OF_EACH_SORT), compared(run, sort), strict=False)
    )
    print(f"{len(table)} rules; correlation {table['staged'].corr(table['real']):.2f}")
    print(table.assign(above_half=table["real"] > 0.5).groupby("adaptive").agg(["mean", "count"]).round(2))
