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


def founded_by(genotypes, folder, scenario="open-ended", **settings):
    (folder / "founders.txt").write_text("\n".join(genotypes))
    return geb.World(scenario, **{"rng": 1, "founders_file": folder / "founders.txt", **settings})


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
