"""Changing a world between two steps, in users' units. A request is checked whole before anything changes."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from geb.engine import LARGEST_AMOUNT, Engine, Position
from geb.inputs.founders import MAX_GENOTYPE_BITS
from geb.organisms.brains import BrainBuilder
from geb.organisms.population import Population
from neurogeny.errors import InputError, suggestion
from neurogeny.grammars.bitstring.bits import is_bits
from neurogeny.values import plain, whole

_FINEST = 1024
"""Positions in a square's side."""


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e15


def _heading(degrees: Any) -> float | None:
    if degrees is not None and not _is_number(degrees := plain(degrees)):
        raise InputError(f"a heading is a number of degrees, not {degrees!r}")
    return degrees


class Editor:
    """The world as an event sees it. Organisms are known by their ids. A position is (x, y), and wraps round."""

    def __init__(self, engine: Engine, brain_builder: BrainBuilder, cause: str) -> None:
        """Deaths are counted under `cause`."""
        self._open_engine: Engine | None = engine
        self._brain_builder, self._cause = brain_builder, cause
        self.step, self.length = engine.step, engine.spec.scenario.world.length
        self.walls = engine.spec.wall_grid()
        """By row and column."""
        self.walls.flags.writeable = False
        self._squares = dict(zip(engine.ids().tolist(), engine.living().tolist(), strict=True))
        self._free: list[int] = []
        self.touched: list[int] = []
        """The ids of those that it has changed."""

    def close(self) -> None:
        """A plugin might keep it, but later changes could not be replayed."""
        self._open_engine = None

    @property
    def _engine(self) -> Engine:
        if self._open_engine is None:
            raise InputError("an event can use its world only until it returns")
        return self._open_engine

    @property
    def organisms(self) -> Population:
        """A copy of the living, as they are now."""
        return Population(self._engine, self._brain_builder)

    def organism(self, identity: int) -> Population:
        """A copy of just one, which is empty if that is not alive."""
        squares = [self._squares[identity]] if identity in self._squares else []
        return Population(self._engine, self._brain_builder, np.array(squares, int))

    def amounts(self, quantity: str) -> np.ndarray:
        """A copy of a quantity, by row and column."""
        return amounts_by_square(self._engine, quantity)

    def random(self, count: int | None = None) -> Any:
        """A number in [0, 1), or an array of them, from the run's own streams."""
        return self._engine.random(1).item() if count is None else self._engine.random(whole(count, "count"))

    def shuffled(self, items: Any) -> np.ndarray:
        """An array's items in random order."""
        return np.asarray(items)[np.argsort(self.random(len(items)), kind="stable")]

    def add_organism(self, genotype: str, position: Position | None = None, heading: float | None = None) -> int:
        """A newborn with no parents, by default in any free square and facing any way. Gives its id."""
        if not isinstance(genotype, str) or not 0 < len(genotype) <= MAX_GENOTYPE_BITS or not is_bits(genotype):
            raise InputError(f"a genotype is a string of up to {MAX_GENOTYPE_BITS:,} 0s and 1s, not {genotype!r:.40}")
        heading = _heading(heading)
        self._engine.check_room(len(genotype), 1)
        position, square = self._place(self._any_free_place() if position is None else position)
        self._require_free(square)
        identity = self._engine.add(genotype, position, heading)
        self._squares[identity] = square
        self.touched.append(identity)
        return identity

    def remove_organism(self, organism: int | Sequence[int]) -> None:
        """End the life of one, or of several."""
        for identity in dict.fromkeys(self._ids(organism)):
            self._engine.remove(self._squares.pop(identity), self._cause)
            self.touched.append(identity)

    def move_organism(self, organism: int, position: Position | None = None, heading: float | None = None) -> None:
        """Put one in a free square, whatever lies between, or elsewhere in its own."""
        (identity,), heading = self._ids([organism]), _heading(heading)
        now = self.organism(identity) if position is None else None
        position, square = self._place((now.x[0], now.y[0]) if now else position)
        if square != self._squares[identity]:
            self._require_free(square)
        self._engine.move(self._squares[identity], position, heading)
        self._squares[identity] = square
        self.touched.append(identity)

    def set_quantity(self, quantity: str, amount: Any, where: Any = None) -> None:
        """`where` is one or several organisms, or for a quantity of squares, positions. Left out, it is all of them.

        `amount` is one number, or one for each: in the order of `organisms`, or by row and column.
        """
        on_organisms = _belongs_to_organisms(self._engine, quantity)
        if on_organisms and where is not None:
            squares = np.array([self._squares[identity] for identity in self._ids(where)], int)
        elif where is not None:
            is_several = isinstance(where := plain(where), list) and all(isinstance(one, list) for one in where)
            squares = np.array([self._place(one)[1] for one in (where if is_several else [where])], int)
        else:
            squares = self._engine.living() if on_organisms else np.arange(self.length**2).reshape(self.walls.shape)
        try:
            amounts = np.asarray(amount, float)
        except (TypeError, ValueError, OverflowError):
            amounts = np.array(math.nan)
        if amounts.shape not in ((), squares.shape) or not (abs(amounts) <= LARGEST_AMOUNT).all():
            given = repr(amount)[:40] if amounts.shape in ((), squares.shape) else f"one of shape {amounts.shape}"
            raise InputError(
                f"an amount of {quantity} is a finite number, or here an array of shape {squares.shape}, not {given}"
            )
        self._engine.set_amounts(quantity, squares.ravel(), np.broadcast_to(amounts, squares.shape).ravel())
        self.touched += self._engine.ids(squares.ravel()).tolist()

    def _ids(self, organisms: Any) -> list[int]:
        ids = given if isinstance(given := plain(organisms), list) else [given]
        for identity in ids:
            if isinstance(identity, bool):
                raise InputError("give the organisms' ids, not a mask: organisms.ids[mask]")
            if type(identity) is not int or identity not in self._squares:
                raise InputError(f"no organism with the id {identity!r:.40} is alive after step {self.step:,}")
        return ids

    def _place(self, position: Any) -> tuple[Position, int]:
        """As the world holds it, and its square."""
        if not (isinstance(given := plain(position), list) and len(given) == 2 and all(map(_is_number, given))):
            raise InputError(f"a position is two numbers, x and y, not {position!r:.40}")
        x, y = (math.floor(part * _FINEST) % (self.length * _FINEST) / _FINEST for part in given)
        return (x, y), int(y) * self.length + int(x)

    def _require_free(self, square: int) -> None:
        row, column = divmod(square, self.length)
        if self.walls[row, column] or self._engine.is_taken(square):
            raise InputError(f"the square ({column}, {row}) is {'a wall' if self.walls[row, column] else 'occupied'}")

    def _any_free_place(self) -> Position:
        while self._free and self._engine.is_taken(self._free[-1]):
            self._free.pop()
        if not self._free:
            if not len(free := np.setdiff1d(self._engine.spec.open_squares, self._engine.living(), assume_unique=True)):
                raise InputError(f"no square is free after step {self.step:,}: remove an organism first")
            self._free = self.shuffled(free).tolist()
        row, column = divmod(self._free.pop(), self.length)
        return column + 0.5, row + 0.5


def _belongs_to_organisms(engine: Engine, quantity: str) -> bool:
    if not isinstance(quantity, str) or quantity not in engine.quantities:
        raise InputError(f"this world has no quantity {quantity}.{suggestion(str(quantity), engine.quantities)}")
    return engine.quantities[quantity]


def amounts_by_square(engine: Engine, quantity: str) -> np.ndarray:
    """By row and column. For a quantity of organisms, an empty square has nan."""
    on_organisms, length = _belongs_to_organisms(engine, quantity), engine.spec.scenario.world.length
    amounts = engine.amounts(quantity)
    if on_organisms:
        amounts[np.setdiff1d(np.arange(length**2), engine.living(), assume_unique=True)] = math.nan
    return amounts.reshape(length, length)
