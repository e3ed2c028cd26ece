"""The world as an action sees it. Nothing here can put two organisms in a square, or touch one beyond reach."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from numba.extending import overload_method

from geb.actions import LARGEST_AMOUNT
from geb.engine.calls import TURN, TurnType, code_of, name_code
from geb.engine.sensing import is_occupied, show
from geb.engine.squares import kill, move_to, squares_ahead, stride, wrapped
from geb.engine.state import FIRST_ACTION_DRAW, FULL_TURN, NOBODY, SQUARE, SQUARE_BITS, Organism, Worker
from neurogeny.compiled.draws import draw, uniform
from neurogeny.compiled.kernels import OPTIONS, inline, kernel
from neurogeny.compiled.memory import address_of, at

Square = tuple[int, int]
"""Columns to the right of, and rows below, the square where the actor stood when the action began."""

_LARGEST = 1e9
BAD_AMOUNT = "it gave an amount that is nan, infinite or huge"
METHODS: list[Any] = []
"""The compiled form of each of `Turn`'s."""


@inline
def worker_of(turn: "Turn") -> Worker:
    return at(Worker, address_of(turn))


@inline
def _actor(worker: Worker) -> Organism:
    if worker.actor == NOBODY:
        raise ValueError("the actor is dead")
    return worker.world.organisms[worker.actor]


@inline
def _check_reach(worker: Worker, square: Square) -> None:
    reach = worker.world.growth.actions[worker.action].reach
    if (max(square[0], square[1]) > reach) | (min(square[0], square[1]) < -reach):
        raise ValueError("it used a square beyond the reach that it declares")


@inline
def _locate(worker: Worker, square: Square) -> tuple[int, int]:
    """A square's column and row."""
    _check_reach(worker, square)
    length = worker.world.length
    return wrapped(worker.column + square[0], length), wrapped(worker.row + square[1], length)


@inline
def _index(worker: Worker, square: Square) -> int:
    column, row = _locate(worker, square)
    return row * worker.world.length + column


@inline
def _occupied(worker: Worker, square: Square) -> bool:
    column, row = _locate(worker, square)
    return is_occupied(worker.world, column * SQUARE, row * SQUARE)


@inline
def _here(worker: Worker) -> Square:
    actor, half = _actor(worker), worker.world.length // 2
    columns = wrapped((actor.x >> SQUARE_BITS) - worker.column + half, worker.world.length)
    return columns - half, wrapped((actor.y >> SQUARE_BITS) - worker.row + half, worker.world.length) - half


@inline
def _whole(value: float) -> int:
    if not abs(value) < _LARGEST:
        raise ValueError("it gave a number that is nan or huge")
    return round(value)


@inline
def _shift(worker: Worker, square: Square, index: int, distance: float) -> bool:
    organism = worker.world.organisms[index]
    dx, dy = stride(worker.world, _actor(worker).heading, _whole(distance * SQUARE))
    columns, rows = ((organism.x & SQUARE - 1) + dx) >> SQUARE_BITS, ((organism.y & SQUARE - 1) + dy) >> SQUARE_BITS
    _check_reach(worker, (square[0] + columns, square[1] + rows))
    span = worker.world.length * SQUARE
    # A push from one end of the reach to the other can be nearly twice as long as the world.
    x, y = wrapped(wrapped(organism.x + dx, span), span), wrapped(wrapped(organism.y + dy, span), span)
    return move_to(worker, index, x, y)


@inline
def _quantity(worker: Worker, code: int) -> int:
    for index in range(worker.world.quantity_count):
        if worker.world.quantities[index].name == code:
            return index
    raise ValueError("it named a quantity that no action in this world declares")


def _exposed(method: Callable[..., Any]) -> Any:
    """Let compiled actions call a method, and interpreted ones call the same compiled code."""

    @functools.wraps(method)
    def typed(*arguments: Any, **keywords: Any) -> Any:
        return method

    typed.__signature__ = inspect.signature(method)  # type: ignore[attr-defined]
    overload_method(TurnType, method.__name__, prefer_literal=True, jit_options={**OPTIONS, "forceinline": True})(typed)
    compiled = kernel(method)
    METHODS.append(compiled)

    @functools.wraps(method)
    def interpreted(*arguments: Any, **keywords: Any) -> Any:
        given = inspect.signature(method).bind(*arguments, **keywords).args if keywords else arguments
        return compiled(*(name_code(value) if isinstance(value, str) else value for value in given))

    return interpreted


class Turn:
    """What an action may see and do. Names of actions and quantities must be written out as strings in its source."""

    _numba_type_ = TURN

    def __init__(self, address: int) -> None:
        self.address = address

    @_exposed
    def step(self) -> int:
        """The number of the step that is under way."""
        return worker_of(self).world.step + 1

    @_exposed
    def random(self) -> float:
        """A number in [0, 1), from a stream that belongs to this action and turn."""
        worker = worker_of(self)
        worker.draws += 1
        return uniform(draw(draw(worker.key, FIRST_ACTION_DRAW + 2 * worker.action + 1), worker.draws))

    @_exposed
    def heading(self) -> float:
        """The actor's heading in degrees, clockwise from up."""
        return _actor(worker_of(self)).heading * (360 / FULL_TURN)

    @_exposed
    def here(self) -> Square:
        """The actor's square: (0, 0) until it moves."""
        return _here(worker_of(self))

    @_exposed
    def ahead(self) -> Square:
        """The square in front of the actor."""
        worker = worker_of(self)
        actor, here = _actor(worker), _here(worker)
        columns, rows = squares_ahead(worker.world, actor.x, actor.y, actor.heading)
        return here[0] + columns, here[1] + rows

    @_exposed
    def beyond(self, square: Square) -> Square:
        """The square in front of another's occupant, or of its centre if it is empty, along the actor's heading."""
        worker = worker_of(self)
        other = worker.world.organisms[_index(worker, square)]
        x, y = (other.x, other.y) if _occupied(worker, square) else (SQUARE // 2, SQUARE // 2)
        columns, rows = squares_ahead(worker.world, x, y, _actor(worker).heading)
        return square[0] + columns, square[1] + rows

    @_exposed
    def occupied(self, square: Square) -> bool:
        return _occupied(worker_of(self), square)

    @_exposed
    def fired(self, action: str, square: Square) -> bool:
        """Whether a square's occupant had this action's drive above its threshold in its latest turn."""
        worker = worker_of(self)
        growth, named = worker.world.growth, 0
        for index in range(growth.action_count):
            named |= (growth.actions[index].name == code_of(action)) << index
        return _occupied(worker, square) & (worker.world.organisms[_index(worker, square)].fired & named != 0)

    @_exposed
    def rotate(self, degrees: float) -> None:
        """Turn the actor clockwise."""
        actor = _actor(worker_of(self))
        actor.heading = (actor.heading + _whole(degrees * (FULL_TURN / 360))) % FULL_TURN

    @_exposed
    def move(self, distance: float) -> bool:
        """Move the actor this many squares along its heading, unless it would end in another occupied square."""
        worker = worker_of(self)
        return _shift(worker, _here(worker), worker.actor, distance)

    @_exposed
    def push(self, square: Square, distance: float) -> bool:
        """Move a square's occupant along the actor's heading, on the same terms."""
        worker = worker_of(self)
        return _occupied(worker, square) and _shift(worker, square, _index(worker, square), distance)

    @_exposed
    def kill(self, square: Square) -> bool:
        """Kill a square's occupant, if there is one and the population is above its floor."""
        worker = worker_of(self)
        _actor(worker)
        return _occupied(worker, square) and kill(worker, _index(worker, square))

    @_exposed
    def breed(self, mate: Square, cradle: Square) -> None:
        """Ask for a child with a square's occupant, to be born when the action returns. The last request counts.

        It is born if the mate is still there, and `cradle` is empty or is the mate's square, whom it then replaces.
        The mate must not be the actor.
        """
        worker = worker_of(self)
        index = _index(worker, mate)
        if index == worker.actor and worker.world.dynamics_version > 1:
            raise ValueError("it asked the actor to breed with itself")
        worker.cradle_column, worker.cradle_row = _locate(worker, cradle)
        worker.mate = index if _occupied(worker, mate) and index != worker.actor else NOBODY
        worker.mate_id = worker.world.organisms[index].id

    @_exposed
    def get(self, quantity: str, square: Square) -> float:
        """The amount of a quantity in a square, or in its occupant. An absent organism has none."""
        worker = worker_of(self)
        index = _quantity(worker, code_of(quantity))
        if worker.world.quantities[index].on_organisms and not _occupied(worker, square):
            return 0.0
        return worker.world.amounts[index][_index(worker, square)]

    @_exposed
    def set(self, quantity: str, square: Square, amount: float) -> None:
        """Change that amount. If the quantity is a signal, neighbours sense the change at once."""
        worker = worker_of(self)
        index = _quantity(worker, code_of(quantity))
        if not abs(amount) <= LARGEST_AMOUNT:
            raise ValueError(BAD_AMOUNT)
        worker.world.amounts[index][_index(worker, square)] = amount
        if worker.world.quantities[index].channels and _occupied(worker, square):
            show(worker.world, _index(worker, square))
