"""Choosing a generation's champion. The best score is mostly luck, so the best few are tried again.

The winner of those trials has had some luck too, so its score comes from a third set.
"""

from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from neurogeny.runs.protocol import never
from spider.grammars import Genotype
from spider.selections import Elite
from spider.trials.evaluator import Evaluator
from spider.trials.individuals import Champion, Individual, Outcome, interval_over_headings
from spider.trials.streams import random_stream


class Effort(NamedTuple):
    rounds: tuple[tuple[int, int], ...]
    """For each, how many candidates are left, and how many more trials each has."""
    final_trials: int
    spiders_between: int
    """From one generation that has a champion to the next, by default."""
    most_steps_to_close: int
    """With longer trials than this, no checkpoint waits for a champion."""


MOST_APART = 25
"""Generations between champions by default, however small the population."""
EFFORTS = {"batched": Effort(((16, 2), (4, 8)), 32, 8000, 100_000), "pybullet": Effort(((3, 2),), 6, 240, 1000)}


def candidates_of(
    individuals: Sequence[Individual], outcome: Outcome, engine: str, archive: Sequence[Elite] = ()
) -> list[Individual]:
    """The generation's best, and then the next best that have other genotypes, from it or from an archive."""
    ranked = [(one, score) for one, score in zip(individuals, outcome.scores.tolist(), strict=True) if score == score]
    ranked.sort(key=lambda pair: -pair[1])
    if ranked:
        ranked[1:] = sorted([*ranked[1:], *(elite[:2] for elite in archive)], key=lambda pair: -pair[1])
    found: dict[Genotype, Individual] = {}
    for one, _ in ranked:
        found.setdefault(one.genotype, one)
        if len(found) == EFFORTS[engine].rounds[0][0]:
            break
    return list(found.values())


def retried(
    evaluator: Evaluator, individual: Individual, rng: Random, interrupted: Callable[[], bool] = never
) -> Champion:
    trials = individual.afresh(EFFORTS[evaluator.task.engine].final_trials, rng)
    scores = evaluator.outcome(trials, None, interrupted).scores
    mean, low, high = interval_over_headings(scores)
    return Champion(individual if np.isnan(mean) else trials[np.abs(scores - mean).argmin()], mean, low, high)


def champion_among(
    evaluator: Evaluator, candidates: Sequence[Individual], generation: int, interrupted: Callable[[], bool] = never
) -> Champion:
    """The evaluator must try each spider alone."""
    rng, left = random_stream(evaluator.scenario.seed or 0, "champion", generation), list(candidates)
    totals = np.zeros(len(left))
    for count, each in EFFORTS[evaluator.task.engine].rounds if len(left) > 1 else ():
        left, draws = left[:count], left[0].afresh(each, rng)
        trials = [draw._replace(genotype=one.genotype) for one in left for draw in draws]
        totals = totals[:count] + evaluator.outcome(trials, None, interrupted).scores.reshape(-1, each).sum(axis=1)
        order = np.argsort(-totals, kind="stable")  # One that exploded has nan, and comes last.
        left, totals = [left[place] for place in order], totals[order]
    return retried(evaluator, left[0], rng, interrupted)
