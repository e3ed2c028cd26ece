"""Choosing parents within a deme."""

import bisect
import itertools
from collections.abc import Sequence
from random import Random

from neurogeny.grammars.lbrain.mutation import pick


def choose_parents(scores: Sequence[float], count: int, rng: Random) -> list[int]:
    """Indices drawn in proportion to score. A negative score counts as 0, and if all are 0 the choice is even."""
    bounds = list(itertools.accumulate(max(score, 0.0) for score in scores))
    if not bounds[-1]:
        return [pick(rng, len(scores)) for _ in range(count)]
    return [min(bisect.bisect(bounds, rng.random() * bounds[-1]), len(scores) - 1) for _ in range(count)]
