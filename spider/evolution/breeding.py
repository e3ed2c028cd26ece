"""Making one generation's genotypes from the last: selection, crossover and mutation in each deme, then migration."""

import bisect
import math
from collections.abc import Sequence

from spider.evolution.migration import migrate, migrate_as_version_1
from spider.evolution.selection import choose_parents
from spider.grammars import Genotype, Grammar
from spider.scenario import DYNAMICS_VERSION, EvolutionSettings
from spider.trials.streams import random_stream


def next_generation(
    genotypes: Sequence[Genotype],
    scores: Sequence[float],
    settings: EvolutionSettings,
    grammar: Grammar,
    seed: int,
    generation: int,
    dynamics_version: int = DYNAMICS_VERSION,
) -> list[Genotype]:
    """Demes lie end to end in each list. A spider whose score is nan has exploded, and is never a parent."""
    selection, sex, mutation = (random_stream(seed, use, generation) for use in ("selection", "sex", "mutation"))
    scored = [place for place, score in enumerate(scores) if not math.isnan(score)]
    if not scored:
        return [grammar.random(mutation) for _ in genotypes]
    children, size = [], settings.deme_size
    for first in range(0, len(genotypes), size):
        # A deme that has lost all its spiders takes its parents from all the others.
        pool = scored[bisect.bisect_left(scored, first) : bisect.bisect_left(scored, first + size)] or scored
        local = [scores[place] for place in pool]
        for parent, mate in zip(choose_parents(local, size, selection), choose_parents(local, size, sex), strict=True):
            other = genotypes[pool[mate]] if sex.random() < settings.crossover else None
            children.append(grammar.child(genotypes[pool[parent]], other, mutation))
    move = migrate_as_version_1 if dynamics_version == 1 else migrate
    move(children, settings, random_stream(seed, "migration", generation))
    return children
