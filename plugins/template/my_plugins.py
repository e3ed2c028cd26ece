"""One plugin of each kind, to copy and change."""

import math
from collections.abc import Callable, Sequence
from random import Random
from typing import Annotated

import numpy as np
from pydantic import Field

import geb
import spider


def fade(noise: float, kept: float) -> float:
    return noise * kept


@geb.action(prefix="000", reach=0, squares={"noise": geb.Quantity(each_step=fade, signal="000")})
def shout(turn: "geb.Turn", drive: float, kept: Annotated[float, Field(ge=0, le=1)] = 0.9) -> None:
    """Leave a noise in this square, which neighbours sense while anyone stands there, and which fades."""
    turn.set("noise", turn.here(), drive)


@geb.process(needs=["noise"])
def stress(turn: "geb.Turn", risk: Annotated[float, Field(ge=0, le=1)] = 0.01) -> None:
    """Noise may kill whoever stands in it."""
    if turn.random() < risk * turn.get("noise", turn.here()):
        turn.kill(turn.here())


@geb.sense(prefix="100", reach=1, needs=["noise"])
def noise_ahead(turn: "geb.Turn") -> float:
    """The noise in the square in front, even if nobody stands there."""
    return turn.get("noise", turn.ahead())


@geb.event
def thunder(world: "geb.Editor", loudness: float = 1.0) -> None:
    """Fill the world with noise."""
    world.set_quantity("noise", loudness)


@geb.measure
def loudest(organisms: "geb.Population") -> float:
    """The most noise that any organism stands in."""
    return organisms.quantities["noise"].max()


def sense_home(moment: spider.Trajectory, turn_at: float) -> list[np.ndarray]:
    """How far ahead the start lies, in tens of metres."""
    return [-(moment.x * moment.x_front + moment.z * moment.z_front) / 10]


@spider.task(senses=["homeAhead"], sense=sense_home)
def go_home(trajectory: spider.Trajectory, turn_at: Annotated[float, Field(gt=0, lt=1)] = 0.5) -> np.ndarray:
    """Be far from the start partway through, and as near as can be at the end."""
    distance = np.hypot(trajectory.x, trajectory.z)
    return 2 * distance[int(turn_at * len(distance))] - distance[-1]


@spider.grammar
def beat(robot: spider.Robot, period: Annotated[float, Field(gt=0)] = 40.0) -> spider.VectorGrammar:
    """Every joint swings at one period, and a gene gives each its phase."""

    def controller(genes: np.ndarray) -> Callable[[np.ndarray, int], np.ndarray]:
        return lambda senses, step: np.sin(2 * np.pi * step / period + 3 * genes)

    return spider.VectorGrammar(robot, len(robot.body.joints), controller)


@spider.selection()
def truncation(generation: spider.Generation, share: Annotated[float, Field(gt=0, le=1)] = 0.25) -> list[spider.Child]:
    """Only the best share of each deme are parents."""

    def choose(scores: Sequence[float], count: int, random: Random) -> list[int]:
        best = np.argsort(scores)[-math.ceil(share * len(scores)) :]
        return random.choices(best.tolist(), k=count)

    return generation.children(choose)
