"""Calling a plugin's function through its address, so that the caller is compiled once whatever the plugins are.

Such a function takes a struct and a float, returns nothing, and is either compiled or plain Python.
"""

import ctypes
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numba
from numba import types
from numba.extending import intrinsic, register_model

from neurogeny.compiled import internals
from neurogeny.compiled.cache import keep_on_disk
from neurogeny.compiled.checks import require, require_integers
from neurogeny.compiled.internals import NO_C_WRAPPER, NO_PYTHON_WRAPPER
from neurogeny.compiled.spans import AddressModel, SpanType, element_address
from neurogeny.compiled.structs import StructType
from neurogeny.fingerprints import Fingerprint

Class = TypeVar("Class", bound=type)


class HandleType(StructType):
    """A struct as a plugin sees it, with no fields. Each subclass can be given methods of its own."""

    def __init_subclass__(cls) -> None:
        register_model(cls)(AddressModel)

    def __init__(self, name: str) -> None:
        super().__init__(name, {})


def typed_as(kind: StructType) -> Callable[[Class], Class]:
    """Decorates a class whose instances have an `address`, so that compiled code takes them as this type."""

    def decorate(python_class: Class) -> Class:
        internals.set_instance_type(python_class, kind)
        return python_class

    return decorate


class Entry(NamedTuple):
    address: int
    owner: Any
    """The address is good for as long as this lives."""


def checked_inline(function: Callable[..., Any], fingerprint: Fingerprint) -> Any:
    """Compile a plugin's function into its callers. It and its helpers check their indices into numpy's arrays."""
    for helper in fingerprint.compiled:
        internals.check_bounds_in(helper)
    return numba.njit(function, forceinline=True, boundscheck=True, **NO_PYTHON_WRAPPER, **NO_C_WRAPPER)


def compiled_entry(function: Callable[[Any, float], None], kind: StructType, *also_uses: Any) -> Entry:
    """Compile a function for this type of struct, or load it from disk. `also_uses` is as for `keep_on_disk`."""
    compiled = numba.njit(function, **NO_C_WRAPPER)
    keep_on_disk(compiled, *also_uses)
    return Entry(internals.compile_to_address(compiled, types.none(kind, types.float64)), compiled)


def python_entry(function: Callable[[int, float], bool]) -> Entry:
    """The function is given the struct's address. It must not raise: if it returns False, its caller does."""
    callback = internals.python_callback(function, ctypes.c_void_p, ctypes.c_double)
    return Entry(ctypes.cast(callback, ctypes.c_void_p).value or 0, callback)


@intrinsic
def call_entry(typing_context: Any, address: Any, struct: Any, value: Any) -> Any:
    """Call the function at an `Entry`'s address. What a compiled one raises is passed on."""
    require_integers(address)
    require(isinstance(struct, StructType), f"expected a struct, not {struct}")

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        internals.call_address(context, builder, given[0], types.none(struct, types.float64), given[1:])

    return types.none(types.int64, struct, types.float64), generate


def tuple_reader(kinds: tuple[type, ...]) -> Any:
    """A compiled function that reads the start of a span as a tuple of these Python types."""
    result = types.Tuple([numba.typeof(kind()) for kind in kinds])

    @intrinsic
    def read(typing_context: Any, span: Any) -> Any:
        require(isinstance(span, SpanType), f"expected a span, not {span}")

        def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
            values = []
            for place, kind in enumerate(result):
                index = internals.constant(context, types.int64, place)
                address = element_address(context, builder, (span, types.int64), (given[0], index))
                value = internals.read_element(context, builder, span.dtype, address)
                values.append(internals.cast(context, builder, value, span.dtype, kind))
            return internals.make_tuple(context, builder, result, values)

        return result(span), generate

    return read


def name_coder(encode: Callable[[str], int]) -> Any:
    """A compiled function that encodes a string which is written out in the source, and leaves a code as it is."""

    @intrinsic(prefer_literal=True)
    def code_of(typing_context: Any, name: Any) -> Any:
        if isinstance(name, types.StringLiteral):
            code = encode(name.literal_value)
            return types.int64(name), lambda context, *_: internals.constant(context, types.int64, code)
        if isinstance(name, types.Integer):
            return types.int64(types.int64), lambda context, builder, _, given: given[0]
        return None

    return code_of
