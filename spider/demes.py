"""One generation to the next: proportional selection within demes, and migration between them."""

import bisect
import itertools
from collections.abc import Sequence
from random import Random

from neurogeny.grammars.lbrain.mutation import pick
from spider.grammars import Genotype, Grammar
from spider.scenario import EvolutionSettings


def stream(seed: int, use: str, generation: int) -> Random:
    return Random(f"{seed}/{use}/{generation}")


def choose_parents(scores: Sequence[float], count: int, chance: Random) -> list[int]:
    """In proportion to score. A negative one counts as 0, and if all are 0 the choice is even."""
    bounds = list(itertools.accumulate(max(score, 0.0) for score in scores))
    if not bounds[-1]:
        return [pick(chance, len(scores)) for _ in range(count)]
    return [min(bisect.bisect(bounds, chance.random() * bounds[-1]), len(scores) - 1) for _ in range(count)]


def migrate(children: list[Genotype], settings: EvolutionSettings, chance: Random) -> None:
    size = settings.deme_size
    for place in range(len(children) if settings.demes > 1 else 0):
        if chance.random() < settings.migration:
            other = (place // size * size + size + pick(chance, len(children) - size)) % len(children)
            children[place], children[other] = children[other], children[place]


def next_generation(
    genotypes: Sequence[Genotype],
    scores: Sequence[float],
    settings: EvolutionSettings,
    grammar: Grammar,
    seed: int,
    generation: int,
) -> list[Genotype]:
    """Demes lie end to end in each list."""
    selection, sex, mutation = (stream(seed, use, generation) for use in ("selection", "sex", "mutation"))
    children, size = [], settings.deme_size
    for first in range(0, len(genotypes), size):
        local = scores[first : first + size]
        for parent, mate in zip(choose_parents(local, size, selection), choose_parents(local, size, sex), strict=True):
            other = genotypes[first + mate] if sex.random() < settings.crossover else None
            children.append(grammar.child(genotypes[first + parent], other, mutation))
    migrate(children, settings, stream(seed, "migration", generation))
    return children
