"""More tasks for spiders."""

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


@spider.task(senses=["beaconAhead", "beaconRight"], sense=_sense_beacon, goal=_beacon, additive=True)
def go_to_beacon(trajectory: spider.Trajectory, distance: Metres = 20.0) -> np.ndarray:
    """Spend time near a beacon that lies in a random direction, which two new senses give."""
    x, z = _beacon(trajectory, distance)
    return (distance - np.hypot(x - trajectory.x, z - trajectory.z)).sum(axis=0)


def _lay_bumps(scenery: spider.Scenery, height: float, spacing: float) -> None:
    scenery.terrain(scenery.rng.uniform(0, height, (128, 128)), spacing)


@spider.task(scenery=_lay_bumps, additive=True)
def rough_ground(
    trajectory: spider.Trajectory,
    height: Annotated[float, Field(gt=0, le=2)] = 0.2,
    spacing: Annotated[float, Field(ge=0.2, le=10)] = 1.0,
) -> np.ndarray:
    """Go far, over bumps of up to `height` metres that are `spacing` apart."""
    return go_far.function(trajectory)


@spider.task(additive=True)
def efficient(trajectory: spider.Trajectory, price: Annotated[float, Field(ge=0, le=10)] = 0.003) -> np.ndarray:
    """Go far, less `price` metres at each step for each watt that the joints give or take."""
    power = np.abs(trajectory.torques * trajectory.rates).sum(axis=1)
    return go_far.function(trajectory) - price * power.sum(axis=0, dtype=float)


def _shove(moment: spider.Trajectory, speed: float, every: int) -> spider.Effects | None:
    if moment.step % every or not moment.step:
        return None
    number = moment.step // every
    bearing = 2 * np.pi * (moment.chance[number % 8] + number // 8 * 0.618)
    return spider.Effects(shove=(speed * np.cos(bearing), speed / 2, speed * np.sin(bearing)))


@spider.task(act=_shove, additive=True)
def shoved(
    trajectory: spider.Trajectory,
    speed: Annotated[float, Field(ge=0, le=10)] = 2.0,
    every: Annotated[int, Field(ge=1)] = 120,
) -> np.ndarray:
    """Go far and stay upright, while being thrown up and in a random direction every so many steps."""
    return (np.hypot(trajectory.x, trajectory.z) * (trajectory.y_up > 0.5)).sum(axis=0, dtype=float)


def _break_leg(moment: spider.Trajectory, after: int, strength: float, locked: bool) -> spider.Effects | None:
    if moment.step != after:
        return None
    legs = len(moment.body.legs)
    broken = np.arange(legs).repeat(3)[:, None] == (moment.chance[0] * legs).astype(int)
    return spider.Effects(locked=broken) if locked else spider.Effects(strength=np.where(broken, strength, 1))


@spider.task(act=_break_leg, additive=True)
def broken_leg(
    trajectory: spider.Trajectory,
    after: Annotated[int, Field(ge=0)] = 60,
    strength: Annotated[float, Field(ge=0, le=1)] = 0.0,
    locked: bool = False,
) -> np.ndarray:
    """Go far, although after some steps a random leg is left with this share of its strength, or is locked."""
    return go_far.function(trajectory)
