"""Turning a plugin's Python functions into addresses that the compiled step can call."""

import ctypes
import hashlib
import inspect
import secrets
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import types
from numba.core.errors import NumbaError
from numba.extending import intrinsic

from geb.engine.calls import CALLBACK, SIGNATURE
from geb.engine.state import FAILED, Worker
from geb.engine.turn import Turn, worker_of
from neurogeny.compiled.kernels import keep_on_disk
from neurogeny.compiled.structs import SpanType
from neurogeny.errors import InputError

_linked: dict[tuple[Any, ...], Any] = {}
"""Compiled functions live as long as the process, since worlds hold their addresses."""


def _parameter_reader(kinds: tuple[type, ...]) -> Any:
    """An intrinsic that reads a span of floats as a tuple of these types."""
    result = types.Tuple([numba.typeof(kind()) for kind in kinds])

    @intrinsic
    def read(typing_context: Any, span: SpanType) -> Any:
        def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
            floats = builder.bitcast(given[0], context.get_value_type(types.float64).as_pointer())
            values = [
                builder.load(builder.gep(floats, [context.get_constant(types.int64, n)])) for n in range(len(kinds))
            ]
            return context.make_tuple(
                builder,
                result,
                [context.cast(builder, v, types.float64, k) for v, k in zip(values, result, strict=True)],
            )

        return result(span), generate

    return read


def _acting(function: Any, read: Any) -> Callable[..., None]:
    def act(turn: Turn, drive: float) -> None:
        worker = worker_of(turn)
        function(turn, drive, *read(worker.world.parameters[worker.action]))

    return act


def _tending(function: Any, read: Any) -> Callable[..., None]:
    def tend(turn: Turn, quantity: float) -> None:
        worker = worker_of(turn)
        amounts, parameters = worker.world.amounts[int(quantity)], read(worker.world.parameters[worker.action])
        finite = True
        for square in range(worker.world.squares):
            amounts[square] = function(amounts[square], *parameters)
            finite &= amounts[square] - amounts[square] == 0
        if not finite:
            raise ValueError("it gave an amount that is nan or infinite")

    return tend


def _stamp(function: Callable[..., Any], kinds: tuple[type, ...]) -> str | None:
    """A hash of all that a function's compiled form may depend on, or None if its source cannot be told."""
    source = Path(inspect.getfile(function))
    if function.__closure__ or not source.is_file():
        return None
    package = sys.modules.get(function.__module__.partition(".")[0])
    files = {source, *(path for folder in getattr(package, "__path__", []) for path in Path(folder).rglob("*.py"))}
    if function.__module__ == "geb.actions":
        files = {source}  # The rest of this package is in every stamp already.
    # Numba freezes the globals that a function reads, and they may have been set from outside its package.
    constants = [function.__globals__.get(name) for name in function.__code__.co_names]
    plain = [value for value in constants if isinstance(value, int | float | str | tuple)]
    digest = hashlib.sha256(repr((function.__qualname__, function.__code__.co_firstlineno, kinds, plain)).encode())
    for path in sorted(files):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:24]


def compiled_address(name: str, function: Callable[..., Any], parameters: tuple[Any, ...], tends: bool) -> int:
    """Compile an action's function, or one that changes a quantity, or load it from the disk cache."""
    kinds = tuple(map(type, parameters))
    if (function, kinds, tends) not in _linked:
        inner = numba.njit(function, forceinline=True, boundscheck=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)
        caller, stamp = (_tending if tends else _acting)(inner, _parameter_reader(kinds)), _stamp(function, kinds)
        # Machine code is found by name, and numba makes names unique only within the process that compiled it.
        caller.__qualname__ = caller.__name__ = f"{caller.__name__}_{stamp or secrets.token_hex(12)}"
        outer = numba.njit(caller, no_cpython_wrapper=False, no_cfunc_wrapper=True)
        if stamp:
            keep_on_disk(outer)
        try:
            outer.compile(SIGNATURE)
        except NumbaError as error:
            raise InputError(
                f"numba cannot compile the action {name}. Mend it, or mark it interpreted=True.\n{error}"
            ) from None
        _linked[function, kinds, tends] = outer
    result = _linked[function, kinds, tends].overloads[SIGNATURE.args]
    return result.library.get_pointer_to_function(result.fndesc.llvm_func_name)


class Interpreter:
    """Lets the compiled step call plain Python, and carries back what that raises."""

    def __init__(self) -> None:
        self.error: BaseException | None = None
        self._callbacks: list[Any] = []

    @property
    def is_used(self) -> bool:
        return bool(self._callbacks)

    def address(self, function: Callable[..., Any], parameters: tuple[Any, ...], tends: bool, worker: Worker) -> int:
        turn = Turn(worker.address)

        def call(result: int, exception: int, address: int, value: float) -> int:
            try:
                if tends:
                    amounts = worker.world.amounts[int(value)]
                    amounts[:] = [function(amount, *parameters) for amount in amounts.tolist()]
                    if not np.isfinite(amounts).all():
                        raise ValueError("it gave an amount that is nan or infinite")
                else:
                    function(turn, value, *parameters)
            except BaseException as error:  # ctypes would print it and go on.
                self.error, worker.mate = error, FAILED
            return 0

        self._callbacks.append(CALLBACK(call))
        return ctypes.cast(self._callbacks[-1], ctypes.c_void_p).value or 0
