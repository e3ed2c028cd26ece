"""What spiders are scored on: the interface for task plugins, and the paper's two tasks.

Runs record a fingerprint of their task that includes its module's name, so those two must stay in this module.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from spider.engines.scenery import Scenery as Scenery
from spider.tasks.trajectories import Trajectory


@dataclass(frozen=True)
class Task:
    """Made by `task`."""

    function: Callable[..., Any]
    senses: tuple[str, ...] = ()
    sense: Callable[..., Any] | None = None
    scenery: Callable[..., None] | None = None
    goal: Callable[..., Any] | None = None
    act: Callable[..., Any] | None = None
    descriptors: tuple[tuple[str, float, float], ...] = ()
    describe: Callable[..., Any] | None = None
    additive: bool = False


def task(
    function: Callable[..., Any] | None = None,
    /,
    *,
    senses: Sequence[str] = (),
    sense: Callable[..., Any] | None = None,
    scenery: Callable[..., None] | None = None,
    goal: Callable[..., Any] | None = None,
    act: Callable[..., Any] | None = None,
    descriptors: Mapping[str, tuple[float, float]] | None = None,
    describe: Callable[..., Any] | None = None,
    additive: bool = False,
) -> Any:
    """Make a task of `function(trajectory, parameter=default, ...)`, which gives each spider's score.

    Parameters are floats, ints or bools, and may be `Annotated` with pydantic's `Field` limits. Each function below
    gets them too, in the same order. `sense(moment, ...)` gives an array for each name in `senses`, cut to -1..1.
    `scenery(scenery, ...)` fills a `Scenery`, and makes the task run in PyBullet. `goal(moment, ...)` gives x and z of
    a place to mark in pictures. `act(moment, ...)` gives `Effects` or None. `describe(trajectory, ...)` gives an array
    for each of the `descriptors`, which have their least and greatest values. A task is `additive` if its score is the
    sum of what it gives for each step alone.
    """
    ranges = tuple((name, float(low), float(high)) for name, (low, high) in (descriptors or {}).items())

    def made(function: Callable[..., Any]) -> Task:
        return Task(function, tuple(senses), sense, scenery, goal, act, ranges, describe, additive)

    return made(function) if function else made


@task(additive=True)
def go_far(trajectory: Trajectory) -> np.ndarray:
    """Spend time far from the start."""
    return np.sqrt(trajectory.x**2 + trajectory.z**2).sum(axis=0, dtype=float)


@task(additive=True)
def go_north(trajectory: Trajectory) -> np.ndarray:
    """Spend time to the north, or for half the reward, to the east or west."""
    return (trajectory.x + 0.5 * np.abs(trajectory.z)).sum(axis=0, dtype=float)
