"""What spiders are scored on: the interface for task plugins, and the paper's two tasks.

Runs record a fingerprint of their task that includes its module's name, so those two must stay in this module.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

FRAME_ROWS = 9
"""The arrays of a `Trajectory` that change at each step: all but `chance`."""
CHANCE_ROWS = 8


class Trajectory(NamedTuple):
    """Heads through a trial. Each array has a row for each step and a column for each spider.

    The functions that a task calls during a trial get one moment of it, whose arrays have one value for each spider.
    """

    x: np.ndarray
    """Metres north of the spider's own start."""
    y: np.ndarray
    """Metres up."""
    z: np.ndarray
    """Metres east of its start."""
    vel_x: np.ndarray
    vel_y: np.ndarray
    vel_z: np.ndarray
    x_front: np.ndarray
    """The north part of the way that it faces: 1 for north, and -1 for south."""
    z_front: np.ndarray
    y_up: np.ndarray
    """1 when it is upright."""
    chance: np.ndarray
    """Eight rows of numbers in [0, 1), drawn for each spider's trial."""

    def of(self, spiders: np.ndarray) -> "Trajectory":
        """A copy with only the spiders that have these numbers."""
        return Trajectory(*(part.take(spiders, axis=-1) for part in self))


@dataclass(frozen=True)
class Task:
    """Made by `task`."""

    function: Callable[..., Any]
    senses: tuple[str, ...] = ()
    sense: Callable[..., Any] | None = None
    scenery: Callable[..., None] | None = None
    goal: Callable[..., Any] | None = None


def task(
    *,
    senses: Sequence[str] = (),
    sense: Callable[..., Any] | None = None,
    scenery: Callable[..., None] | None = None,
    goal: Callable[..., Any] | None = None,
) -> Callable[[Callable[..., Any]], Task]:
    """Make a task of `function(trajectory, parameter=default, ...)`, which gives each spider's score.

    Parameters are floats, ints or bools, and may be `Annotated` with pydantic's `Field` limits. Each function below
    gets them too, in the same order. `sense(moment, ...)` gives an array for each name in `senses`, cut to -1..1.
    `scenery(scenery, ...)` fills a `Scenery`, and makes the task run in PyBullet. `goal(moment, ...)` gives x and z of
    a place to mark in pictures.
    """
    return lambda function: Task(function, tuple(senses), sense, scenery, goal)


@task()
def go_far(trajectory: Trajectory) -> np.ndarray:
    """Spend time far from the start."""
    return np.sqrt(trajectory.x**2 + trajectory.z**2).sum(axis=0, dtype=float)


@task()
def go_north(trajectory: Trajectory) -> np.ndarray:
    """Spend time to the north, or for half the reward, to the east or west."""
    return (trajectory.x + 0.5 * np.abs(trajectory.z)).sum(axis=0, dtype=float)
