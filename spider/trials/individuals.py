"""What goes into a trial, and what comes out."""

from typing import NamedTuple

import numpy as np

from spider.grammars import Genotype
from spider.tasks import CHANCE_ROWS


class Individual(NamedTuple):
    """A genotype, with all the random draws that decide its trial."""

    genotype: Genotype
    seed: int
    """The seed of its brain's development."""
    heading: float
    """The way that it faces at the start, in radians east of north."""
    chance: tuple[float, ...] = (0.5,) * CHANCE_ROWS
    """Its column of the task's `Trajectory.chance`."""


class Outcome(NamedTuple):
    """Each spider's score, and how far north and east it ended. All three are nan for one that exploded."""

    scores: np.ndarray
    north: np.ndarray
    east: np.ndarray

    @property
    def exploded(self) -> np.ndarray:
        return np.isnan(self.scores)
