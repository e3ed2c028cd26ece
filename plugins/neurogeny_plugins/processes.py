"""Laws that Geb's paper does without: old age, hunger, and food that grows only in places."""

from typing import Annotated

from pydantic import Field

import geb


@geb.process
def ageing(turn: "geb.Turn", lifespan: Annotated[int, Field(ge=1)] = 50) -> None:
    """Die at the end of the turn in which age reaches the lifespan."""
    if turn.age() >= lifespan:
        turn.kill(turn.here())


@geb.process(organisms={"energy": geb.Quantity(start=0.5)})
def metabolism(turn: "geb.Turn", upkeep: Annotated[float, Field(ge=0)] = 0.02) -> None:
    """Spend energy in every turn, and die when none is left. A newborn has 0.5."""
    energy = turn.get("energy", turn.here()) - upkeep
    turn.set("energy", turn.here(), energy)
    if energy <= 0:
        turn.kill(turn.here())


@geb.process(of="squares", squares={"food": geb.Quantity(start=1.0, shared=True), "fertility": geb.Quantity(start=1.0)})
def pasture(turn: "geb.Turn", growth: Annotated[float, Field(ge=0, le=1)] = 0.02) -> None:
    """Bring each square's food a share of the way to its fertility, in every step."""
    food = turn.get("food", turn.here())
    turn.set("food", turn.here(), food + growth * (turn.get("fertility", turn.here()) - food))
