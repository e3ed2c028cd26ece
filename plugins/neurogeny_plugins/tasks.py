"""Two more tasks for spiders."""

from typing import Annotated

import numpy as np
from pydantic import Field

import spider
from spider.tasks import go_far

Metres = Annotated[float, Field(gt=0, le=1000)]


def _beacon(moment: spider.Trajectory, distance: float) -> tuple[np.ndarray, np.ndarray]:
    bearing = 2 * np.pi * moment.chance[0]
    return distance * np.cos(bearing), distance * np.sin(bearing)


def _sense_beacon(moment: spider.Trajectory, distance: float) -> tuple[np.ndarray, np.ndarray]:
    x, z = _beacon(moment, distance)
    north, east = x - moment.x, z - moment.z
    away = np.maximum(np.hypot(north, east), 1)
    ahead, right = north * moment.x_front + east * moment.z_front, east * moment.x_front - north * moment.z_front
    return ahead / away, right / away


@spider.task(senses=["beaconAhead", "beaconRight"], sense=_sense_beacon, goal=_beacon)
def go_to_beacon(trajectory: spider.Trajectory, distance: Metres = 20.0) -> np.ndarray:
    """Spend time near a beacon that lies in a random direction, which two new senses give."""
    x, z = _beacon(trajectory, distance)
    return (distance - np.hypot(x - trajectory.x, z - trajectory.z)).sum(axis=0)


def _lay_bumps(scenery: spider.Scenery, height: float, spacing: float) -> None:
    scenery.terrain(scenery.rng.uniform(0, height, (128, 128)), spacing)


@spider.task(scenery=_lay_bumps)
def rough_ground(
    trajectory: spider.Trajectory,
    height: Annotated[float, Field(gt=0, le=2)] = 0.2,
    spacing: Annotated[float, Field(ge=0.2, le=10)] = 1.0,
) -> np.ndarray:
    """Go far, over bumps of up to `height` metres that are `spacing` apart."""
    return go_far.function(trajectory)
