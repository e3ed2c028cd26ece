"""What a plugin's author writes it with. Parameters are floats, ints or bools, which a scenario can change.

They may be `Annotated` with pydantic's `Field` limits. Actions, processes and senses are compiled by numba unless they
are `interpreted`. They may use squares up to `reach` columns and rows away: a number, or a function of the parameters.
`organisms` and `squares` name the quantities that one keeps, and `needs` those that another plugin must keep.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, TypeVar

from geb.engine import Quantity
from neurogeny.neurons.levels import THRESHOLD

Function = Callable[..., Any]
Reach = int | Callable[..., int]
Quantities = Mapping[str, Quantity]


@dataclass(frozen=True)
class Plugin:
    function: Function

    noun: ClassVar[str]
    leading: ClassVar[int] = 1
    """How many of its function's arguments come before the parameters."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "__module__", getattr(self.function, "__module__", __name__))

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        printer.text(f"<Geb {self.noun} {getattr(self.function, '__name__', '')}>")

    def __reduce__(self) -> str:
        """It is pickled as a function is, by its name in its module."""
        return self.function.__qualname__


@dataclass(frozen=True)
class CompiledPlugin(Plugin):
    reach: Reach = 0
    organisms: Quantities = field(default_factory=dict)
    squares: Quantities = field(default_factory=dict)
    needs: Sequence[str] = ()
    interpreted: bool = False


@dataclass(frozen=True)
class Action(CompiledPlugin):
    prefix: str = ""
    threshold: float = THRESHOLD
    noun, leading = "action", 2


@dataclass(frozen=True)
class Process(CompiledPlugin):
    of: str = "organisms"
    noun = "process"


@dataclass(frozen=True)
class Sense(CompiledPlugin):
    prefix: str = ""
    gain: float = 1.0
    noun = "sense"


class Event(Plugin):
    noun = "event"


class Measure(Plugin):
    noun = "measure"


Kind = TypeVar("Kind", bound=Plugin)


def _decorator(kind: type[Kind], function: Function | None, **fields: Any) -> Any:
    """For use with or without brackets."""
    given = {name: value for name, value in fields.items() if value is not None}
    return kind(function, **given) if function else lambda later: kind(later, **given)


def action(
    *,
    prefix: str,
    reach: Reach,
    threshold: float = THRESHOLD,
    organisms: Quantities | None = None,
    squares: Quantities | None = None,
    needs: Sequence[str] = (),
    interpreted: bool = False,
) -> Callable[[Function], Action]:
    """Make an action of `function(turn, drive, parameter=default, ...)`.

    Its drive, from 0 to 1, is the sum of the outputs whose labels start with `prefix`. It is called when that is above
    `threshold`.
    """
    return lambda function: Action(
        function, reach, organisms or {}, squares or {}, needs, interpreted, prefix, threshold
    )


def process(
    function: Function | None = None,
    *,
    of: Literal["organisms", "squares"] = "organisms",
    reach: Reach = 0,
    organisms: Quantities | None = None,
    squares: Quantities | None = None,
    needs: Sequence[str] = (),
    interpreted: bool = False,
) -> Any:
    """Make a law of `function(turn, parameter=default, ...)`.

    It is called at the end of every organism's turn; or if it is `of` squares, for each open one after all the turns.
    """
    return _decorator(
        Process,
        function,
        of=of,
        reach=reach,
        organisms=organisms,
        squares=squares,
        needs=needs,
        interpreted=interpreted,
    )


def sense(
    *, prefix: str, reach: Reach = 0, gain: float = 1.0, needs: Sequence[str] = (), interpreted: bool = False
) -> Callable[[Function], Sense]:
    """Make a sense of `function(turn, parameter=default, ...)`, which gives a number and changes nothing.

    Input neurons whose labels start with `prefix` get that number times `gain`, cut to 0..4, in place of neighbours.
    """
    return lambda function: Sense(function, reach, {}, {}, needs, interpreted, prefix, gain)


def event(function: Function | None = None) -> Any:
    """Make something that a scenario's events can `do` of `function(world, parameter=default, ...)`.

    It is plain Python, and `world` is a `geb.Editor`.
    """
    return _decorator(Event, function)


def measure(function: Function | None = None) -> Any:
    """Add to the series what `function(organisms, parameter=default, ...)` gives: a number, or numbers by column name.

    It is plain Python, and `organisms` is a `geb.Population` that is never empty.
    """
    return _decorator(Measure, function)
