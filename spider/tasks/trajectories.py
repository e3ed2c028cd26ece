"""What a task sees of its spiders, and what it can do to them."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

from spider.body import Body

FRAME_ROWS = 9
"""The head's arrays that change at each step: all but `chance`."""
CHANCE_ROWS = 8
READINGS = "angles", "rates", "torques", "contacts"


class _Head(NamedTuple):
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


class Trajectory(_Head):
    """Spiders through a trial. Each array has a row for each step and a column for each spider.

    The `READINGS` have an axis between those, for the joints or the feet, and cost nothing unless they are read.
    The functions that a task calls during a trial get one moment of it, whose arrays have no axis of steps.
    """

    body: Body
    step: Any
    """Control steps taken, 60 to a second: a number in a moment, and a column in a trajectory."""

    def with_readings(self, body: Body, step: Any, read: Callable[[str], np.ndarray]) -> Self:
        self.body, self.step, self._read, self._readings = body, step, read, dict[str, np.ndarray]()
        return self

    def reading(self, name: str) -> np.ndarray:
        if name not in self._readings:
            self._readings[name] = self._read(name)
        return self._readings[name]

    @property
    def angles(self) -> np.ndarray:
        """In radians, in the order of `body.joints`."""
        return self.reading("angles")

    @property
    def rates(self) -> np.ndarray:
        """In radians a second."""
        return self.reading("rates")

    @property
    def torques(self) -> np.ndarray:
        """Of the joints' springs over the step, in newton metres."""
        return self.reading("torques")

    @property
    def contacts(self) -> np.ndarray:
        """Whether each foot is on the ground, in the order of `body.legs`."""
        return self.reading("contacts")

    def changed(self, change: Callable[[np.ndarray], np.ndarray], step: Any = None) -> "Trajectory":
        """With each array changed. `chance` is too, unless a new `step` says that the change is one of time."""
        chance = change(self.chance) if step is None else self.chance
        return Trajectory(*map(change, self[:-1]), chance).with_readings(  # type: ignore[call-arg]
            self.body, self.step if step is None else step, lambda name: change(self.reading(name))
        )

    def of(self, spiders: Any) -> "Trajectory":
        """A copy with only the spiders that have these numbers."""
        return self.changed(lambda part: part.take(spiders, axis=-1))

    def last(self) -> "Trajectory":
        """Its last moment."""
        return self.changed(lambda part: part[-1], len(self.x))

    def __getstate__(self) -> None:
        """A pickle or a deep copy has only the head's arrays."""


class Effects(NamedTuple):
    """What a task does to its spiders before a step. Each array has a column for each, or one for all."""

    shove: Any = None
    """Three rows: the metres a second to add to the north, up and east."""
    strength: Any = None
    """A row for each joint: the share of its stiffness that it has from now on."""
    locked: Any = None
    """A row for each joint: whether it holds its present angle from now on."""
