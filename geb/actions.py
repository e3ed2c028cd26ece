"""What organisms can do: the interface for actions, and the paper's five."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from neurogeny.neurons.levels import THRESHOLD

if TYPE_CHECKING:
    from geb.engine.turn import Turn

LARGEST_AMOUNT = 1e300
"""Of a quantity, so that a whole world's can be summed."""


@dataclass(frozen=True)
class Quantity:
    """A number that an action keeps for each organism or square. It is checkpointed, recorded and drawn."""

    start: float = 0.0
    each_step: Callable[..., float] | None = None
    """Takes an amount, then the action's parameters, and gives the amount one step later."""
    signal: str | None = None
    """A label of up to three symbols. Neighbours sense the amount, cut to 0..1, like an output with that label.

    They sense a square's amount while an organism stands on it.
    """


@dataclass(frozen=True)
class Action:
    """Made by `action`."""

    function: Callable[..., object]
    prefix: str
    reach: int | Callable[..., int]
    threshold: float
    organisms: Mapping[str, Quantity] = field(default_factory=dict)
    squares: Mapping[str, Quantity] = field(default_factory=dict)
    interpreted: bool = False


def action(
    *,
    prefix: str,
    reach: int | Callable[..., int],
    threshold: float = THRESHOLD,
    organisms: Mapping[str, Quantity] | None = None,
    squares: Mapping[str, Quantity] | None = None,
    interpreted: bool = False,
) -> Callable[[Callable[..., object]], Action]:
    """Make an action of `function(turn, drive, parameter=default, ...)`.

    Its drive, from 0 to 1, is the sum of the outputs whose labels start with `prefix`; it is called when that is above
    `threshold`. It may use squares up to `reach` columns and rows from the actor: a number, or a function of the
    parameters. Parameters are floats, ints or bools, and may be `Annotated` with pydantic's `Field` limits.
    A scenario can change them, the prefix and the threshold. `organisms` and `squares` name the quantities that it
    keeps. It is compiled by numba unless `interpreted`.
    """
    return lambda function: Action(function, prefix, reach, threshold, organisms or {}, squares or {}, interpreted)


Degrees = Annotated[float, Field(ge=0, le=360)]


@action(prefix="01", reach=2)
def reproduce(turn: "Turn", drive: float) -> None:
    """Mate with the organism in front. The child goes beyond it, or else replaces it unless it is fighting."""
    mate = turn.ahead()
    if turn.occupied(mate):
        beyond = turn.beyond(mate)
        if not turn.occupied(beyond):
            turn.breed(mate, beyond)
        elif not turn.fired("fight", mate):
            turn.breed(mate, mate)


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
