"""The two selections that choose parents within each deme."""

import bisect
import itertools
from collections.abc import Sequence
from random import Random
from typing import Annotated

from pydantic import Field

from neurogeny.grammars.lbrain.mutation import pick
from spider.selections import Child, Generation, selection


def choose_parents(scores: Sequence[float], count: int, rng: Random) -> list[int]:
    """Indices drawn in proportion to score. A negative score counts as 0, and if all are 0 the choice is even."""
    bounds = list(itertools.accumulate(max(score, 0.0) for score in scores))
    if not bounds[-1]:
        return [pick(rng, len(scores)) for _ in range(count)]
    return [min(bisect.bisect(bounds, rng.random() * bounds[-1]), len(scores) - 1) for _ in range(count)]


@selection()
def proportional(generation: Generation) -> list[Child]:
    """The paper's: parents are chosen in proportion to their scores, above 0."""
    return generation.children(choose_parents)


@selection()
def tournament(generation: Generation, size: Annotated[int, Field(ge=1, le=1000)] = 4) -> list[Child]:
    """Each parent is the best of `size` that are drawn at random."""

    def choose(scores: Sequence[float], count: int, rng: Random) -> list[int]:
        return [max((pick(rng, len(scores)) for _ in range(size)), key=scores.__getitem__) for _ in range(count)]

    return generation.children(choose)
