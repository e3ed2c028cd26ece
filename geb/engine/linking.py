"""Turning a plugin's Python functions into addresses that the compiled step can call."""

import dis
import inspect
import linecache
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np

from geb.engine.allocation import living_in
from geb.engine.calls import TURN
from geb.engine.sensing import is_alive
from geb.engine.specs import LARGEST_AMOUNT, PluginSpec
from geb.engine.state import ThreadState
from geb.engine.turn import BAD_AMOUNT, METHODS, Turn, state_of
from neurogeny.compiled.calling import Entry, checked_inline, compiled_entry, python_entry, tuple_reader
from neurogeny.errors import InputError
from neurogeny.fingerprints import Fingerprint, nested_codes

EACH_STEP = "each_step"
"""A quantity's function. The other roles that a function can have are the nouns of plugins."""

_linked: dict[tuple[Any, ...], Any] = {}
"""Compiled functions live as long as the process, with the arrays that they read, since worlds hold their addresses."""


def _acting(function: Any, read: Any) -> Callable[..., None]:
    def act(turn: Turn, drive: float) -> None:
        state = state_of(turn)
        function(turn, drive, *read(state.world.parameters[state.plugin]))

    return act


def _applying(function: Any, read: Any) -> Callable[..., None]:
    def apply(turn: Turn, _: float) -> None:
        state = state_of(turn)
        function(turn, *read(state.world.parameters[state.plugin]))

    return apply


def _sensing(function: Any, read: Any) -> Callable[..., None]:
    def sense(turn: Turn, _: float) -> None:
        state = state_of(turn)
        state.sensed = np.float64(function(turn, *read(state.world.parameters[state.plugin])))

    return sense


def _updating(function: Any, read: Any) -> Callable[..., None]:
    def update(turn: Turn, quantity: float) -> None:
        state = state_of(turn)
        world = state.world
        amounts, parameters = world.amounts[int(quantity)], read(world.parameters[state.plugin])
        on_squares, sound = not world.quantities[int(quantity)].on_organisms, True
        for square in range(world.squares):
            if on_squares or is_alive(world, square):
                amounts[square] = function(amounts[square], *parameters)
                sound &= abs(amounts[square]) <= LARGEST_AMOUNT
        if not sound:
            raise ValueError(BAD_AMOUNT)

    return update


_WRAPPERS = {"action": _acting, "process": _applying, "sense": _sensing, EACH_STEP: _updating}


def _in_brief(error: Exception, function: Callable[..., Any]) -> str:
    """numba's reason and the plugin's line, without the hundreds of lines on what called what."""
    file = inspect.getfile(function)
    if not (place := re.search(rf"{re.escape(file)} \((\d+)\)", str(error))):
        return str(error)
    reason = re.split(r'\n\s*(?:There are \d+ candidate|During: |File ")', str(error))[0]
    lines = [line for line in reason.splitlines() if line and not line.startswith(("Failed in ", "- Resolution"))]
    return "\n".join([*lines, f"{file}, line {place[1]}: {linecache.getline(file, int(place[1])).strip()}"])


def compiled_address(plugin: PluginSpec, function: Callable[..., Any], role: str) -> int:
    """Compile one of a plugin's functions, or load it from the disk cache."""
    function = getattr(function, "py_func", function)
    kinds, fingerprint = tuple(map(type, plugin.parameters.values())), Fingerprint(function)
    if (key := (function, fingerprint.hex, kinds, role)) not in _linked or not fingerprint.is_exact:
        try:
            outer = _WRAPPERS[role](checked_inline(function, fingerprint), tuple_reader(kinds))
            entry = compiled_entry(outer, TURN, *METHODS)
        except Exception as error:  # numba raises many kinds.
            raise InputError(
                f"numba cannot compile the {plugin.noun} {plugin.name}. Mend it, or mark it interpreted=True."
                f"{' It must return a number.' * (role == 'sense')}\n{_in_brief(error, function)}"
            ) from None
        _linked[key] = entry, fingerprint.arrays, _linked.get(key)
    return _linked[key][0].address


class Abilities(NamedTuple):
    """What a function's code shows that it may do. Of code that cannot be seen into, all is assumed."""

    loops: bool = True
    """And so might never return."""
    moves: bool = True
    pushes: bool = True
    kills: bool = True


def abilities_of(function: Callable[..., Any] | None, interpreted: bool) -> Abilities:
    if function is None:
        return Abilities(False, False, False, False)
    if (
        interpreted
        or not (seen := Fingerprint(numba.njit(getattr(function, "py_func", function)))).decides_machine_code
    ):
        return Abilities()
    codes = [code for one in seen.compiled for code in nested_codes(one.py_func.__code__)]
    names = {name for code in codes for name in (*code.co_names, *code.co_consts) if isinstance(name, str)}
    loops = any("BACKWARD" in dis.opname[operation] for code in codes for operation in code.co_code[::2])
    return Abilities(loops, "move" in names, "push" in names, "kill" in names)


class Interpreter:
    """Lets the compiled step call plain Python, and carries back what that raises."""

    def __init__(self, thread: ThreadState) -> None:
        self._thread = thread
        self.error: BaseException | None = None
        self._callbacks: list[Entry] = []

    @property
    def is_used(self) -> bool:
        return bool(self._callbacks)

    def address(self, plugin: PluginSpec, function: Callable[..., Any], role: str) -> int:
        state = self._thread.sensing_turn if role == "sense" else self._thread.turn
        world, turn, parameters = state.world, Turn(state.address), tuple(plugin.parameters.values())

        def call(address: int, value: float) -> bool:
            try:
                if role == EACH_STEP:
                    amounts = world.amounts[int(value)]
                    kept = living_in(world) if world.quantities[int(value)]["on_organisms"] else slice(None)
                    amounts[kept] = [function(amount, *parameters) for amount in amounts[kept].tolist()]
                    if not (abs(amounts) <= LARGEST_AMOUNT).all():
                        raise ValueError(BAD_AMOUNT)
                elif role == "sense":
                    state.sensed = float(function(turn, *parameters))
                else:
                    function(turn, *[value] * (role == "action"), *parameters)
            except BaseException as error:  # ctypes would print it and go on.
                self.error = error
                return False
            return True

        self._callbacks.append(python_entry(call))
        return self._callbacks[-1].address
