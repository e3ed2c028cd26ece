"""Terrain and solids, which a task may add to the PyBullet arena."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np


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
        """Add a box. One with no mass is fixed in place."""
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
        """The height of the ground, interpolated between the terrain's points."""
        if self.heights is None:
            return np.zeros_like(x)
        from scipy.ndimage import map_coordinates

        middle = (np.array(self.heights.shape) - 1) / 2
        places = np.array([np.ravel(x), np.ravel(z)]) / self.spacing + middle[:, None]
        return map_coordinates(self.heights, places, order=1).reshape(np.shape(x))

    def height_near(self, x: float, z: float, radius: float) -> float:
        """The greatest height of the terrain within this many metres north, south, east or west."""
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
