"""The world as a plugin sees it. Nothing here can put two organisms in a square, or go beyond reach or a wall."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from numba.extending import overload_method

from geb.engine.calls import TURN, TurnType, code_of, name_code
from geb.engine.sensing import is_occupied, show, wrapped
from geb.engine.specs import LARGEST_AMOUNT
from geb.engine.squares import kill, move_to, squares_ahead, stride
from geb.engine.state import (
    ALONE,
    FIRST_PLUGIN_DRAW,
    FULL_TURN,
    MAX_ACTIONS,
    NOBODY,
    SQUARE,
    SQUARE_BITS,
    OrganismState,
    TurnState,
)
from geb.engine.walls import is_clear, is_in_sight
from neurogeny.compiled.calling import typed_as
from neurogeny.compiled.draws import draw, uniform
from neurogeny.compiled.kernels import INLINE_OPTIONS, inline, kernel, routine
from neurogeny.compiled.memory import address_of, at

Square = tuple[int, int]
"""Columns to the right of, and rows below, the square where the actor stood when the plugin was called."""

_LARGEST = 1e9
BAD_AMOUNT = "it gave an amount that is nan, infinite or huge"
METHODS: list[Any] = []
"""The compiled form of each of `Turn`'s."""


@inline
def state_of(turn: "Turn") -> TurnState:
    return at(TurnState, address_of(turn))


@inline
def _actor(turn: TurnState) -> OrganismState:
    if turn.actor == NOBODY:
        raise ValueError("the actor is dead, or this is a process of squares, which has none")
    return turn.world.organisms[turn.actor]


@inline
def _is_on_squares(turn: TurnState) -> bool:
    return turn.world.growth.first_square_process <= turn.plugin < turn.world.growth.first_sense


@inline
def _changing(turn: "Turn") -> TurnState:
    """`state_of`, for a method that changes the world."""
    state = state_of(turn)
    if state.plugin >= state.world.growth.first_sense:
        raise ValueError("a sense cannot change the world")
    return state


@inline
def _check_reach(turn: TurnState, square: Square) -> None:
    reach = turn.world.growth.plugins[turn.plugin].reach
    if (max(square[0], square[1]) > reach) | (min(square[0], square[1]) < -reach):
        raise ValueError("it used a square beyond the reach that it declares")


@inline
def _locate(turn: TurnState, square: Square) -> tuple[int, int]:
    """A square's column and row."""
    _check_reach(turn, square)
    length = turn.world.length
    return wrapped(turn.column + square[0], length), wrapped(turn.row + square[1], length)


@inline
def _index(turn: TurnState, square: Square) -> int:
    column, row = _locate(turn, square)
    return row * turn.world.length + column


@inline
def _here(turn: TurnState) -> Square:
    actor, half = _actor(turn), turn.world.length // 2
    columns = wrapped((actor.x >> SQUARE_BITS) - turn.column + half, turn.world.length)
    return columns - half, wrapped((actor.y >> SQUARE_BITS) - turn.row + half, turn.world.length) - half


@routine
def _is_seen_past_walls(turn: TurnState, square: Square) -> bool:
    here, length = (0, 0) if turn.actor == NOBODY else _here(turn), turn.world.length
    column, row = wrapped(turn.column + here[0], length), wrapped(turn.row + here[1], length)
    return is_in_sight(turn.world, column, row, square[0] - here[0], square[1] - here[1])


@inline
def _is_walled_off(turn: TurnState, square: Square) -> bool:
    """Whether a square is a wall or behind one, as the actor now stands."""
    _check_reach(turn, square)
    world = turn.world
    return (
        world.has_walls != 0
        and world.clearance[turn.row * world.length + turn.column] <= world.growth.plugins[turn.plugin].reach
        and not _is_seen_past_walls(turn, square)
    )


@inline
def _is_taken(turn: TurnState, square: Square) -> bool:
    column, row = _locate(turn, square)
    return is_occupied(turn.world, column * SQUARE, row * SQUARE)


@inline
def _occupied(turn: TurnState, square: Square) -> bool:
    return _is_taken(turn, square) and not _is_walled_off(turn, square)


@inline
def _age(turn: TurnState, organism: OrganismState) -> int:
    return turn.world.step + 1 - organism.id // (turn.world.squares * MAX_ACTIONS)


@inline
def _ask_for_child(turn: TurnState, mate: int, mate_id: int, cradle: Square) -> None:
    if _is_on_squares(turn):
        raise ValueError("a process of squares cannot breed")
    turn.child_column, turn.child_row = _locate(turn, cradle)
    turn.mate, turn.mate_id = NOBODY if _is_walled_off(turn, cradle) else mate, mate_id


@inline
def _whole(value: float) -> int:
    if not abs(value) < _LARGEST:
        raise ValueError("it gave a number that is nan or huge")
    return round(value)


@inline
def _shift(turn: TurnState, square: Square, index: int, distance: float) -> bool:
    organism = turn.world.organisms[index]
    dx, dy = stride(turn.world, _actor(turn).heading, _whole(distance * SQUARE))
    columns, rows = ((organism.x & SQUARE - 1) + dx) >> SQUARE_BITS, ((organism.y & SQUARE - 1) + dy) >> SQUARE_BITS
    _check_reach(turn, (square[0] + columns, square[1] + rows))
    if turn.world.has_walls and not is_clear(turn.world, organism.x, organism.y, dx, dy):
        return False
    span = turn.world.length * SQUARE
    # A push from one end of the reach to the other can be nearly twice as long as the world.
    x, y = wrapped(wrapped(organism.x + dx, span), span), wrapped(wrapped(organism.y + dy, span), span)
    return move_to(turn, index, x, y)


@inline
def _quantity(turn: TurnState, code: int) -> int:
    for index in range(turn.world.quantity_count):
        if turn.world.quantities[index].name == code:
            return index
    raise ValueError("it named a quantity that no plugin in this world declares")


def _exposed(method: Callable[..., Any]) -> Any:
    """Let compiled plugins call a method, and interpreted ones call the same compiled code."""

    @functools.wraps(method)
    def typed(*arguments: Any, **keywords: Any) -> Any:
        return method

    typed.__signature__ = inspect.signature(method)  # type: ignore[attr-defined]
    overload_method(TurnType, method.__name__, prefer_literal=True, jit_options=INLINE_OPTIONS)(typed)
    compiled = kernel(method)
    METHODS.append(compiled)

    @functools.wraps(method)
    def interpreted(*arguments: Any, **keywords: Any) -> Any:
        given = inspect.signature(method).bind(*arguments, **keywords).args if keywords else arguments
        return compiled(*(name_code(value) if isinstance(value, str) else value for value in given))

    return interpreted


@typed_as(TURN)
class Turn:
    """What an action, a process or a sense may see and do. A wall, and all behind it, is empty and has no amounts.

    Names of actions and quantities must be written out as strings in the plugin's source.
    """

    def __init__(self, address: int) -> None:
        self.address = address

    @_exposed
    def step(self) -> int:
        """The number of the step that is under way."""
        return state_of(self).world.step + 1

    @_exposed
    def random(self) -> float:
        """A number in [0, 1), from a stream that belongs to this plugin and turn."""
        turn = state_of(self)
        turn.draws += 1
        return uniform(draw(draw(turn.key, FIRST_PLUGIN_DRAW + 2 * turn.plugin + 1), turn.draws))

    @_exposed
    def heading(self) -> float:
        """The actor's heading in degrees, clockwise from up."""
        return _actor(state_of(self)).heading * (360 / FULL_TURN)

    @_exposed
    def length(self) -> int:
        """Of the world's side, in squares."""
        return state_of(self).world.length

    @_exposed
    def position(self) -> tuple[float, float]:
        """The actor's x and y in the world, in squares. For a process of squares, the centre of its square."""
        turn = state_of(self)
        if _is_on_squares(turn):
            return turn.column + 0.5, turn.row + 0.5
        return _actor(turn).x / SQUARE, _actor(turn).y / SQUARE

    @_exposed
    def age(self) -> int:
        """The actor's, in steps: 1 in its first turn."""
        return _age(state_of(self), _actor(state_of(self)))

    @_exposed
    def age_at(self, square: Square) -> int:
        """That of a square's occupant, or -1 if it has none."""
        turn = state_of(self)
        return _age(turn, turn.world.organisms[_index(turn, square)]) if _occupied(turn, square) else -1

    @_exposed
    def here(self) -> Square:
        """The actor's square, which is (0, 0) until it moves; or the square that a process of squares is at."""
        turn = state_of(self)
        return (0, 0) if _is_on_squares(turn) else _here(turn)

    @_exposed
    def ahead(self) -> Square:
        """The square in front of the actor."""
        turn = state_of(self)
        actor, here = _actor(turn), _here(turn)
        columns, rows = squares_ahead(turn.world, actor.x, actor.y, actor.heading)
        return here[0] + columns, here[1] + rows

    @_exposed
    def beyond(self, square: Square) -> Square:
        """The square in front of another's occupant, or of its centre if it is empty, along the actor's heading."""
        turn = state_of(self)
        other = turn.world.organisms[_index(turn, square)]
        x, y = (other.x, other.y) if _occupied(turn, square) else (SQUARE // 2, SQUARE // 2)
        columns, rows = squares_ahead(turn.world, x, y, _actor(turn).heading)
        return square[0] + columns, square[1] + rows

    @_exposed
    def occupied(self, square: Square) -> bool:
        return _occupied(state_of(self), square)

    @_exposed
    def wall(self, square: Square) -> bool:
        """Whether a square is a wall, or lies behind one."""
        return _is_walled_off(state_of(self), square)

    @_exposed
    def free(self, square: Square) -> bool:
        """Whether a child could be born there: it has no occupant, and no wall is in the way."""
        turn = state_of(self)
        return not _is_taken(turn, square) and not _is_walled_off(turn, square)

    @_exposed
    def fired(self, action: str, square: Square) -> bool:
        """Whether a square's occupant had this action's drive above its threshold in its latest turn."""
        turn = state_of(self)
        growth, named = turn.world.growth, 0
        for index in range(growth.action_count):
            named |= (growth.plugins[index].name == code_of(action)) << index
        return _occupied(turn, square) & (turn.world.organisms[_index(turn, square)].fired & named != 0)

    @_exposed
    def rotate(self, degrees: float) -> None:
        """Turn the actor clockwise."""
        actor = _actor(_changing(self))
        actor.heading = (actor.heading + _whole(degrees * (FULL_TURN / 360))) % FULL_TURN

    @_exposed
    def move(self, distance: float) -> bool:
        """Go this many squares along the heading, unless that would end in an occupied one or touch a wall."""
        turn = _changing(self)
        return _shift(turn, _here(turn), turn.actor, distance)

    @_exposed
    def push(self, square: Square, distance: float) -> bool:
        """Move a square's occupant along the actor's heading, on the same terms."""
        turn = _changing(self)
        return _occupied(turn, square) and _shift(turn, square, _index(turn, square), distance)

    @_exposed
    def kill(self, square: Square) -> bool:
        """Kill a square's occupant, if there is one. An action cannot while the population is at its floor."""
        turn = _changing(self)
        if not _is_on_squares(turn):
            _actor(turn)
        return _occupied(turn, square) and kill(turn, _index(turn, square))

    @_exposed
    def needs_mate(self) -> bool:
        """False if `breeding.parents` is 1. A mate then gives the child nothing."""
        return state_of(self).world.parents == 2

    @_exposed
    def breed(self, mate: Square, cradle: Square) -> None:
        """Ask for a child with a square's occupant, to be born when the plugin returns. The last request counts.

        It is born if the mate is still there, and `cradle` is free or is the mate's square, whom it then replaces.
        The mate must not be the actor.
        """
        turn = _changing(self)
        index = _index(turn, mate)
        if index == turn.actor and turn.world.dynamics_version > 1:
            raise ValueError("it asked the actor to breed with itself")
        is_there = _occupied(turn, mate) and index != turn.actor
        _ask_for_child(turn, index if is_there else NOBODY, turn.world.organisms[index].id, cradle)

    @_exposed
    def breed_alone(self, cradle: Square) -> None:
        """Ask for a child of the actor alone. It is born if `cradle` is free when the plugin returns."""
        turn = _changing(self)
        _ask_for_child(turn, ALONE, _actor(turn).id, cradle)

    @_exposed
    def get(self, quantity: str, square: Square) -> float:
        """The amount of a quantity in a square, or in its occupant. An absent organism has none."""
        turn = state_of(self)
        index = _quantity(turn, code_of(quantity))
        if _is_walled_off(turn, square) or (turn.world.quantities[index].on_organisms and not _is_taken(turn, square)):
            return 0.0
        return turn.world.amounts[index][_index(turn, square)]

    @_exposed
    def set(self, quantity: str, square: Square, amount: float) -> None:
        """Change that amount. If the quantity is a signal, neighbours sense the change at once."""
        turn = _changing(self)
        index = _quantity(turn, code_of(quantity))
        if not abs(amount) <= LARGEST_AMOUNT:
            raise ValueError(BAD_AMOUNT)
        if _is_walled_off(turn, square):
            return
        turn.world.amounts[index][_index(turn, square)] = amount
        if turn.world.quantities[index].channels and _is_taken(turn, square):
            show(turn.world, _index(turn, square))
