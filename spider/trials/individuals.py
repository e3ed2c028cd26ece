"""What goes into a trial, and what comes out."""

import math
from random import Random
from typing import NamedTuple, Self

import numpy as np

from neurogeny.statistics import mean_interval
from spider.grammars import Genotype
from spider.tasks.trajectories import CHANCE_ROWS


class Individual(NamedTuple):
    """A genotype, with all the random draws that decide its trial."""

    genotype: Genotype
    seed: int
    """The seed of its brain's development."""
    heading: float
    """The way that it faces at the start, in radians east of north."""
    chance: tuple[float, ...] = (0.5,) * CHANCE_ROWS
    """Its column of the task's `Trajectory.chance`."""

    def afresh(self, count: int, rng: Random, first_heading: float | None = None) -> "list[Individual]":
        """The same genotype at evenly spaced headings, each with a new development seed and new random numbers."""
        first = 2 * math.pi * rng.random() if first_heading is None else first_heading
        return [
            Individual(self.genotype, draw_seed(rng), first + 2 * math.pi * number / count, draw_chance(rng))
            for number in range(count)
        ]


def interval_over_headings(scores: np.ndarray) -> tuple[float, float, float]:
    """The mean of trials at evenly spaced headings, and its 95% interval.

    A heading's effect is no noise, so the interval is over sets of four that face all ways, or of two if there are few.
    """
    size = next(size for size in (4, 2, 1) if size == 1 or (len(scores) % size == 0 and len(scores) >= 3 * size))
    mean, low, high = map(float, mean_interval(scores.reshape(size, -1).mean(axis=0)))
    return mean, low, high


def draw_seed(rng: Random) -> int:
    return int(rng.random() * 2**53)


def draw_chance(rng: Random) -> tuple[float, ...]:
    return tuple([rng.random() for _ in range(CHANCE_ROWS)])


class Outcome(NamedTuple):
    """Each spider's score, and how far north and east it ended. All are nan for one that exploded."""

    scores: np.ndarray
    north: np.ndarray
    east: np.ndarray
    descriptors: np.ndarray
    """A row for each of the task's, if they were asked for."""

    @classmethod
    def of(cls, table: np.ndarray) -> Self:
        return cls(table[0], table[1], table[2], table[3:])

    @property
    def table(self) -> np.ndarray:
        return np.vstack(self)

    @property
    def exploded(self) -> np.ndarray:
        return np.isnan(self.scores)


class Champion(NamedTuple):
    """A genotype's mean score in fresh trials, with a 95% interval. The figures are nan if it exploded in any."""

    individual: Individual
    """The trial whose score was nearest to that mean."""
    score: float
    low: float
    high: float
