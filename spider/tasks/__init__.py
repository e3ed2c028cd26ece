"""What spiders are scored on: the interface for tasks, and the paper's two."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

FRAME_ROWS = 9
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


class Solid(NamedTuple):
    shape: str
    centre: tuple[float, float, float]
    size: tuple[float, float, float]
    mass: float


@dataclass
class Scenery:
    """What a task puts in the PyBullet arena. Places are (north, up, east) in metres from its centre."""

    rng: np.random.Generator
    """Seeded by the run, so that every trial has the same scenery."""
    solids: list[Solid] = field(default_factory=list)
    heights: np.ndarray | None = None
    spacing: float = 1.0

    def box(self, centre: Sequence[float], size: Sequence[float], mass: float = 0.0) -> None:
        """With no mass, it is fixed in place."""
        self.solids.append(Solid("box", _triple(centre), _triple(size), float(mass)))

    def sphere(self, centre: Sequence[float], radius: float, mass: float = 0.0) -> None:
        self.solids.append(Solid("sphere", _triple(centre), _triple([2 * radius] * 3), float(mass)))

    def terrain(self, heights: np.ndarray, spacing: float) -> None:
        """A grid of heights from 0 up, centred on the arena: rows go north and columns east. Beyond it is flat."""
        self.heights, self.spacing = np.array(heights, float), float(spacing)
        if self.heights.ndim != 2 or not 2 <= min(self.heights.shape) <= max(self.heights.shape) <= 1024:
            raise ValueError("terrain is a grid of 2 to 1,024 heights each way")
        if not (np.isfinite(self.heights).all() and self.heights.min() >= 0 and self.spacing > 0):
            raise ValueError("terrain needs finite heights from 0 up, and a spacing above 0")

    def height_at(self, x: Any, z: Any) -> Any:
        """Of the ground, between the terrain's points."""
        if self.heights is None:
            return np.zeros_like(x)
        from scipy.ndimage import map_coordinates

        middle = (np.array(self.heights.shape) - 1) / 2
        places = np.array([np.ravel(x), np.ravel(z)]) / self.spacing + middle[:, None]
        return map_coordinates(self.heights, places, order=1).reshape(np.shape(x))

    def height_near(self, x: float, z: float, radius: float) -> float:
        """Of the highest terrain within this many metres north, south, east or west."""
        if self.heights is None:
            return 0.0
        rows, columns = (
            np.abs((np.arange(count) - (count - 1) / 2) * self.spacing - centre) <= radius + self.spacing
            for count, centre in zip(self.heights.shape, (x, z), strict=True)
        )
        return float(self.heights[np.ix_(rows, columns)].max(initial=0))


def _triple(values: Sequence[float]) -> tuple[float, float, float]:
    x, y, z = map(float, values)
    if not np.isfinite([x, y, z]).all():
        raise ValueError("a place or size is nan or infinite")
    return x, y, z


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
