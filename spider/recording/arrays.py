"""Spiders as plain arrays, for checkpoints and the record of champions."""

import itertools
from collections.abc import Sequence

import numpy as np

from neurogeny.runs.protocol import Arrays
from spider.grammars import Genotype
from spider.trials.individuals import Individual


def _slices(sizes: np.ndarray) -> list[slice]:
    return [slice(*ends) for ends in itertools.pairwise([0, *np.cumsum(sizes).tolist()])]


def individuals_to_arrays(individuals: Sequence[Individual]) -> Arrays:
    """Each distinct part of a genotype is kept once."""
    places: dict[bytes, int] = {}
    indices = [places.setdefault(part, len(places)) for one in individuals for part in one.genotype]
    return {
        "parts": np.frombuffer(b"".join(places), np.uint8),
        "part_sizes": np.array(list(map(len, places)), np.int64),
        "genotypes": np.array(indices, np.int32),
        "genotype_sizes": np.array([len(one.genotype) for one in individuals], np.int32),
        "seeds": np.array([one.seed for one in individuals], np.int64),
        "draws": np.array([(one.heading, *one.chance) for one in individuals]),
    }


def individuals_from_arrays(arrays: Arrays) -> list[Individual]:
    text = arrays["parts"].tobytes()
    parts = [text[span] for span in _slices(arrays["part_sizes"])]
    listed = [parts[index] for index in arrays["genotypes"].tolist()]
    genotypes: list[Genotype] = [tuple(listed[span]) for span in _slices(arrays["genotype_sizes"])]
    rows = zip(genotypes, arrays["seeds"].tolist(), arrays["draws"].tolist(), strict=True)
    return [Individual(genotype, seed, heading, tuple(chance)) for genotype, seed, (heading, *chance) in rows]
