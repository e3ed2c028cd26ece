"""What a plugin's author writes an action with."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from geb.engine import Quantity
from neurogeny.neurons.levels import THRESHOLD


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
