"""Calling an action through its address, so that the step is compiled once whatever the actions are."""

import ctypes
import zlib
from typing import Any

from numba.core import types
from numba.extending import intrinsic, register_model

from neurogeny.compiled.structs import AddressModel, StructType


class TurnType(StructType):
    """A `TurnState` as an action sees it: it has methods, but no fields."""


register_model(TurnType)(AddressModel)
TURN = TurnType("Turn", {})
SIGNATURE = types.none(TURN, types.float64)
CALLBACK = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_double)
"""`SIGNATURE` in numba's calling convention: places for a result and an exception come first, and 0 means success."""
FAILED = -100
"""What an interpreted action returns if it has raised. numba gives this status no meaning."""


@intrinsic
def call_action(typing_context: Any, address: Any, turn: Any, drive: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        convention = context.call_conv
        kind = convention.get_function_type(SIGNATURE.return_type, SIGNATURE.args)
        function = builder.inttoptr(given[0], kind.as_pointer())
        status, _ = convention.call_function(builder, function, SIGNATURE.return_type, SIGNATURE.args, given[1:])
        with builder.if_then(builder.icmp_signed("==", status.code, status.code.type(FAILED)), likely=False):
            convention.return_user_exc(builder, RuntimeError, ("an interpreted action failed",))
        with builder.if_then(status.is_error, likely=False):
            convention.return_status_propagate(builder, status)

    return types.none(types.int64, turn, types.float64), generate


def name_code(name: str) -> int:
    """The number by which compiled code knows an action or a quantity."""
    return zlib.crc32(name.encode())


@intrinsic(prefer_literal=True)
def code_of(typing_context: Any, name: Any) -> Any:
    """`name_code` of a name that is written out in the source, or a code as it is."""
    if isinstance(name, types.StringLiteral):
        code = name_code(name.literal_value)
        return types.int64(name), lambda context, *_: context.get_constant(types.int64, code)
    if isinstance(name, types.Integer):
        return types.int64(types.int64), lambda context, builder, _, given: given[0]
    return None
