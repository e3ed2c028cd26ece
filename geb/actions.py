"""The paper's five actions. They are plugins like any other."""

import math
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from geb.plugins.interface import action

if TYPE_CHECKING:
    from geb.engine import Turn

Degrees = Annotated[float, Field(ge=0, le=360)]


@action(prefix="01", reach=2)
def reproduce(turn: "Turn", drive: float) -> None:
    """Mate with the organism in front. The child goes beyond it, or else replaces it unless it is fighting.

    Where births have one parent, the child goes in front, and replaces any occupant on the same terms.
    """
    front = turn.ahead()
    if turn.occupied(front):
        beyond = turn.beyond(front)
        if turn.needs_mate() and turn.free(beyond):
            turn.breed(front, beyond)
        elif not turn.fired("fight", front):
            turn.breed(front, front)
    elif not turn.needs_mate():
        turn.breed_alone(front)


@action(prefix="100", reach=1)
def fight(turn: "Turn", drive: float) -> None:
    """Kill the organism in front."""
    turn.kill(turn.ahead())


@action(prefix="101", reach=0, threshold=0)
def turn_anticlockwise(turn: "Turn", drive: float, degrees: Degrees = 60.0) -> None:
    """Turn anticlockwise, in proportion to the drive."""
    turn.rotate(-degrees * drive)


@action(prefix="110", reach=0, threshold=0)
def turn_clockwise(turn: "Turn", drive: float, degrees: Degrees = 60.0) -> None:
    """Turn clockwise, in proportion to the drive."""
    turn.rotate(degrees * drive)


@action(prefix="111", reach=lambda distance: math.ceil(distance), threshold=0)
def move(turn: "Turn", drive: float, distance: Annotated[float, Field(ge=0, le=16)] = 1.0) -> None:
    """Move forward, in proportion to the drive, if there is room."""
    turn.move(distance * drive)
