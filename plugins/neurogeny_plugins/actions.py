"""Three more things for Geb's organisms to do. The paper's actions leave the labels that start with `00` free."""

import math
from typing import Annotated

from pydantic import Field

import geb

Squares = Annotated[float, Field(gt=0, le=8)]
Share = Annotated[float, Field(ge=0, le=1)]


@geb.action(prefix="0000", reach=lambda distance: 1 + math.ceil(distance))
def push(turn: "geb.Turn", drive: float, distance: Squares = 1.0) -> None:
    """Push the organism in front away, if there is room behind it."""
    turn.push(turn.ahead(), distance)


@geb.action(prefix="0001", reach=lambda distance: math.ceil(distance))
def leap(turn: "geb.Turn", drive: float, distance: Squares = 3.0) -> None:
    """Jump forward over whatever is between, if there is room to land."""
    turn.move(distance * drive)


def _regrow(food: float, bite: float, regrowth: float, cost: float) -> float:
    return food + regrowth * (1 - food)


@geb.action(
    prefix="001",
    reach=1,
    squares={"food": geb.Quantity(start=1.0, each_step=_regrow, signal="001")},
    organisms={"energy": geb.Quantity(shared=True)},
)
def graze(turn: "geb.Turn", drive: float, bite: Share = 0.5, regrowth: Share = 0.05, cost: Share = 0.25) -> None:
    """Eat food, which regrows, and spend the energy on a child in any empty square beside the grazer.

    The paper's world has no hunger, so food has to buy something: here a birth that needs no room beyond the mate.
    """
    here = turn.here()
    eaten = bite * drive * turn.get("food", here)
    energy = turn.get("energy", here) + eaten
    turn.set("food", here, turn.get("food", here) - eaten)
    mate, cradle = turn.ahead(), (int(3 * turn.random()) - 1, int(3 * turn.random()) - 1)
    if energy >= cost and turn.free(cradle):
        if not turn.needs_mate():
            turn.breed_alone(cradle)
            energy -= cost
        elif turn.occupied(mate):
            turn.breed(mate, cradle)
            energy -= cost
    turn.set("energy", here, energy)
