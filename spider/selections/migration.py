"""Swapping children between demes, in a list where the demes lie end to end."""

import itertools
from random import Random
from typing import Any

from neurogeny.grammars.lbrain.mutation import pick
from spider.scenario import EvolutionSettings


def migrate(children: list[Any], settings: EvolutionSettings, rng: Random) -> None:
    """Put each child in one pair with a child of another deme, and let each pair swap with the setting's chance.

    A deme's children are in no order, so it is fair to pair those that have the same position in their demes. With an
    odd number of demes, the last three children swap in a ring.
    """
    size, count = settings.deme_size, settings.demes
    for position in range(size):
        places = sorted(range(position, count * size, size), key=lambda _: rng.random())
        for first, last in itertools.pairwise([*range(0, count - 1, 2), count]):
            if rng.random() < settings.migration:
                for one, other in itertools.pairwise(places[first:last]):
                    children[one], children[other] = children[other], children[one]


def migrate_as_version_1(children: list[Any], settings: EvolutionSettings, rng: Random) -> None:
    """Each child may start a swap, so about twice the setting's share move."""
    size = settings.deme_size
    for place in range(len(children) if settings.demes > 1 else 0):
        if rng.random() < settings.migration:
            other = (place // size * size + size + pick(rng, len(children) - size)) % len(children)
            children[place], children[other] = children[other], children[place]
