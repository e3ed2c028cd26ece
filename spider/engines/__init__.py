"""The two physics engines. Each moves bodies toward joint targets, and knows nothing of brains or tasks.

`batched` is ours, built from `state`, `dynamics`, `contacts` and `lanes`. `bullet` is PyBullet, which loads `urdf`.
"""

import importlib.util
from typing import Protocol

import numpy as np

PADDING = 16
"""Arrays have a column for each spider, padded to a multiple of this."""
LOCKED = -1.0
"""In place of a joint's strength: it holds its present angle."""
INSTALL_PYBULLET = "conda install -c conda-forge pybullet, or on Linux pip install pybullet (see docs/platforms.md)"


def has_pybullet() -> bool:
    return importlib.util.find_spec("pybullet") is not None


def padded(count: int) -> int:
    return -(-count // PADDING) * PADDING


class Arena(Protocol):
    """Some spiders' bodies and the ground that they stand on, in one of the engines."""

    pose: np.ndarray
    """Rows as `body` lists them, brought up to date in place by `step`."""

    def step(self) -> None:
        """One control step toward the commands, from -1 to 1, in the array that the arena was made with."""

    def angles(self) -> np.ndarray:
        """A row for each joint. Like the three below, it may change at the next step, and may have spare columns."""

    def rates(self) -> np.ndarray: ...

    def torques(self) -> np.ndarray:
        """Of the springs, averaged over the last control step."""

    def contacts(self) -> np.ndarray:
        """A row for each foot: whether anything is pushing on it."""

    def shove(self, changes: np.ndarray) -> None:
        """Add to each spider's velocity: rows for north, up and east."""

    def impair(self, strengths: np.ndarray) -> None:
        """From now on each joint has this share of its stiffness, or is `LOCKED`."""

    def place(self, spider: int, pose: np.ndarray) -> None:
        """Give a spider another position, orientation and velocity."""

    def solids(self) -> np.ndarray:
        """A row for each solid of the scenery: where it is now, and its quaternion."""

    def close(self) -> None:
        """Release the engine."""
