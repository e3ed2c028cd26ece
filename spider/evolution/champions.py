"""Choosing a generation's champion. The best score is mostly luck, so the best few are tried again.

The winner of those trials has had some luck too, so its score comes from a third set.
"""

from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from neurogeny.runs.protocol import never
from neurogeny.statistics import mean_interval
from spider.grammars import Genotype
from spider.trials.evaluator import Evaluator
from spider.trials.individuals import Champion, Individual, Outcome
from spider.trials.streams import random_stream


class Effort(NamedTuple):
    rounds: tuple[tuple[int, int], ...]
    """For each, how many candidates are left, and how many more trials each has."""
    final_trials: int
    spiders_between: int
    """From one generation that has a champion to the next, by default."""
    most_steps_to_close: int
    """With longer trials than this, no checkpoint waits for a champion."""


EFFORTS = {"batched": Effort(((16, 2), (4, 8)), 32, 8000, 100_000), "pybullet": Effort(((3, 2),), 6, 240, 1000)}


def candidates_of(individuals: Sequence[Individual], outcome: Outcome, engine: str) -> list[Individual]:
    """The best that have different genotypes, best first."""
    found: dict[Genotype, Individual] = {}
    for place in np.argsort(-outcome.scores, kind="stable")[: np.count_nonzero(~outcome.exploded)].tolist():
        found.setdefault(individuals[place].genotype, individuals[place])
        if len(found) == EFFORTS[engine].rounds[0][0]:
            break
    return list(found.values())


def retried(
    evaluator: Evaluator, individual: Individual, rng: Random, interrupted: Callable[[], bool] = never
) -> Champion:
    trials = individual.afresh(EFFORTS[evaluator.task.engine].final_trials, rng)
    scores = evaluator.outcome(trials, None, interrupted).scores
    mean, low, high = map(float, mean_interval(scores))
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
