"""Turning a plugin's Python functions into addresses that the compiled step can call."""

import dis
from collections.abc import Callable
from typing import Any

import numba

from geb.engine.calls import TURN
from geb.engine.sensing import is_alive
from geb.engine.specs import LARGEST_AMOUNT
from geb.engine.state import TurnState
from geb.engine.turn import BAD_AMOUNT, METHODS, Turn, state_of
from neurogeny.compiled.calling import Entry, checked_inline, compiled_entry, python_entry, tuple_reader
from neurogeny.errors import InputError
from neurogeny.fingerprints import Fingerprint

_linked: dict[tuple[Any, ...], Any] = {}
"""Compiled functions live as long as the process, with the arrays that they read, since worlds hold their addresses."""


def _acting(function: Any, read: Any) -> Callable[..., None]:
    def act(turn: Turn, drive: float) -> None:
        state = state_of(turn)
        function(turn, drive, *read(state.world.parameters[state.action]))

    return act


def _updating(function: Any, read: Any) -> Callable[..., None]:
    def update(turn: Turn, quantity: float) -> None:
        state = state_of(turn)
        world = state.world
        amounts, parameters = world.amounts[int(quantity)], read(world.parameters[state.action])
        on_squares, sound = not world.quantities[int(quantity)].on_organisms, True
        for square in range(world.squares):
            if on_squares or is_alive(world, square):
                amounts[square] = function(amounts[square], *parameters)
                sound &= abs(amounts[square]) <= LARGEST_AMOUNT
        if not sound:
            raise ValueError(BAD_AMOUNT)

    return update


def compiled_address(name: str, function: Callable[..., Any], parameters: tuple[Any, ...], each_step: bool) -> int:
    """Compile an action's function, or one that changes a quantity, or load it from the disk cache."""
    function = getattr(function, "py_func", function)
    kinds, fingerprint = tuple(map(type, parameters)), Fingerprint(function)
    if (key := (function, fingerprint.hex, kinds, each_step)) not in _linked or not fingerprint.is_exact:
        try:
            outer = (_updating if each_step else _acting)(checked_inline(function, fingerprint), tuple_reader(kinds))
            entry = compiled_entry(outer, TURN, *METHODS)
        except Exception as error:  # numba raises many kinds.
            raise InputError(
                f"numba cannot compile the action {name}. Mend it, or mark it interpreted=True.\n{error}"
            ) from None
        _linked[key] = entry, fingerprint.arrays, _linked.get(key)
    return _linked[key][0].address


def may_loop(function: Callable[..., Any]) -> bool:
    """Whether an action's own code has a loop, and so might never return."""
    fingerprint = Fingerprint(numba.njit(getattr(function, "py_func", function)))
    functions = [one.py_func for one in fingerprint.compiled]
    return not fingerprint.decides_machine_code or any(
        "BACKWARD" in dis.opname[code] for one in functions for code in one.__code__.co_code[::2]
    )


class Interpreter:
    """Lets the compiled step call plain Python, and carries back what that raises."""

    def __init__(self, state: TurnState, living: Callable[[], Any]) -> None:
        """`living` gives the occupied squares."""
        self._state, self._living = state, living
        self.error: BaseException | None = None
        self._callbacks: list[Entry] = []

    @property
    def is_used(self) -> bool:
        return bool(self._callbacks)

    def address(self, function: Callable[..., Any], parameters: tuple[Any, ...], each_step: bool) -> int:
        world, turn = self._state.world, Turn(self._state.address)

        def call(address: int, value: float) -> bool:
            try:
                if each_step:
                    amounts = world.amounts[int(value)]
                    kept = self._living() if world.quantities[int(value)]["on_organisms"] else slice(None)
                    amounts[kept] = [function(amount, *parameters) for amount in amounts[kept].tolist()]
                    if not (abs(amounts) <= LARGEST_AMOUNT).all():
                        raise ValueError(BAD_AMOUNT)
                else:
                    function(turn, value, *parameters)
            except BaseException as error:  # ctypes would print it and go on.
                self.error = error
                return False
            return True

        self._callbacks.append(python_entry(call))
        return self._callbacks[-1].address
