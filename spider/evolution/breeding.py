"""Demes: where their spiders start, proportional selection within them, and migration between them."""

import bisect
import itertools
import math
from collections.abc import Sequence
from random import Random

import numpy as np

from neurogeny.grammars.lbrain.mutation import pick
from spider.body import SPAN
from spider.grammars import Genotype, Grammar
from spider.scenario import EvolutionSettings

START_SPACING = SPAN + 0.1
"""The least distance between two spiders at the start."""
_COVER = 0.4
"""The share of a deme's square that is taken up. Discs that are dropped at random jam at 0.55."""


def stream(seed: int, use: str, generation: int) -> Random:
    return Random(f"{seed}/{use}/{generation}")


def scattered(count: int, rng: Random) -> np.ndarray:
    """Rows north and east: random places in a square about the centre, where no two spiders touch."""
    side, places, misses = START_SPACING * math.sqrt(count * math.pi / 4 / _COVER), np.zeros((0, 2)), 0
    while len(places) < count:
        place = np.array([rng.random() - 0.5, rng.random() - 0.5]) * side
        if (((places - place) ** 2).sum(axis=1) >= START_SPACING**2).all():
            places, misses = np.vstack([places, place]), 0
        elif (misses := misses + 1) > 1000:  # By a freak, there is no room left.
            side *= 1.001
    return places.T


def choose_parents(scores: Sequence[float], count: int, rng: Random) -> list[int]:
    """In proportion to score. A negative one counts as 0, and if all are 0 the choice is even."""
    bounds = list(itertools.accumulate(max(score, 0.0) for score in scores))
    if not bounds[-1]:
        return [pick(rng, len(scores)) for _ in range(count)]
    return [min(bisect.bisect(bounds, rng.random() * bounds[-1]), len(scores) - 1) for _ in range(count)]


def migrate(children: list[Genotype], settings: EvolutionSettings, rng: Random) -> None:
    """Put each child in one pair with a child of another deme, and let each pair swap with the setting's chance.

    With an odd number of demes, some make a ring of three. A deme's children are in no order, so seats can be matched.
    """
    size, count = settings.deme_size, settings.demes
    for seat in range(size):
        places = sorted(range(seat, count * size, size), key=lambda _: rng.random())
        for first, last in itertools.pairwise([*range(0, count - 1, 2), count]):
            if rng.random() < settings.migration:
                for one, other in itertools.pairwise(places[first:last]):
                    children[one], children[other] = children[other], children[one]


def _migrate_doubly(children: list[Genotype], settings: EvolutionSettings, rng: Random) -> None:
    """Dynamics version 1: each child may start a swap, so about twice the setting's share move."""
    size = settings.deme_size
    for place in range(len(children) if settings.demes > 1 else 0):
        if rng.random() < settings.migration:
            other = (place // size * size + size + pick(rng, len(children) - size)) % len(children)
            children[place], children[other] = children[other], children[place]


def next_generation(
    genotypes: Sequence[Genotype],
    scores: Sequence[float],
    settings: EvolutionSettings,
    grammar: Grammar,
    seed: int,
    generation: int,
    dynamics_version: int = 2,
) -> list[Genotype]:
    """Demes lie end to end in each list. A spider whose score is nan has exploded, and is never a parent."""
    selection, sex, mutation = (stream(seed, use, generation) for use in ("selection", "sex", "mutation"))
    sound = [place for place, score in enumerate(scores) if not math.isnan(score)]
    if not sound:
        return [grammar.random(mutation) for _ in genotypes]
    children, size = [], settings.deme_size
    for first in range(0, len(genotypes), size):
        # A deme that has lost all its spiders is settled from the others.
        pool = sound[bisect.bisect_left(sound, first) : bisect.bisect_left(sound, first + size)] or sound
        local = [scores[place] for place in pool]
        for parent, mate in zip(choose_parents(local, size, selection), choose_parents(local, size, sex), strict=True):
            other = genotypes[pool[mate]] if sex.random() < settings.crossover else None
            children.append(grammar.child(genotypes[pool[parent]], other, mutation))
    move = _migrate_doubly if dynamics_version == 1 else migrate
    move(children, settings, stream(seed, "migration", generation))
    return children
