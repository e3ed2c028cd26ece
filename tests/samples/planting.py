"""Populations planted from several worlds, to see whether their species are recovered."""

import random

import numpy as np

import geb


def adjusted_rand_index(first, second):
    table = np.zeros((max(first) + 1, max(second) + 1))
    np.add.at(table, (first, second), 1)

    def pairs(counts):
        return (counts * (counts - 1) / 2).sum()

    rows, columns = pairs(table.sum(axis=1)), pairs(table.sum(axis=0))
    chance = rows * columns / pairs(table.sum())
    return (pairs(table) - chance) / ((rows + columns) / 2 - chance)


def written(path, genotypes):
    path.write_text("\n".join(genotypes))
    return path


def founded_by(genotypes, folder, scenario="open-ended", **settings):
    return geb.World(scenario, **{"rng": 1, "founders_file": written(folder / "founders.txt", genotypes), **settings})


def recovery(populations, folder):
    chance = random.Random(0)
    planted = [
        (source, genotype)
        for source, genotypes in enumerate(populations)
        for genotype in chance.sample(genotypes, min(len(genotypes), 400 // len(populations)))
    ]
    chance.shuffle(planted)
    sources, genotypes = zip(*planted, strict=True)
    return adjusted_rand_index(sources, founded_by(genotypes, folder).member_species)


def recovery_of_arrivals(populations, folder):
    """They are introduced together into an emptied world. Gives the adjusted Rand index, and the species' lives."""
    arrivals = [
        {"at": 100, "do": "introduce", "file": written(folder / f"{place}.txt", one)}
        for place, one in enumerate(populations)
    ]
    world = geb.World(rng=1, length=35, snapshot_every=100, events=[{"at": 100, "do": "kill", "share": 1}, *arrivals])
    world.advance(100)
    sources = {genotype: place for place, genotypes in enumerate(populations) for genotype in genotypes}
    index = adjusted_rand_index([sources[one.genotype] for one in world.agents], world.member_species)
    return index, world.history.lives
