"""Memory that compiled code hands out piece by piece, and that is freed all at once."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from neurogeny.compiled.kernels import inline
from neurogeny.compiled.structs import SpanType, Struct, StructType, aligned_zeros

_WORD, _ADDRESS = ir.IntType(64), ir.IntType(8).as_pointer()


class Allocator(Struct):
    """Takers check `room` first. What they take is not zeroed."""

    start: int
    free: int
    end: int

    def __init__(self, size: int) -> None:
        super().__init__()
        self.memory = aligned_zeros(size + 256, np.uint8)  # A vector may be read past the last piece.
        self.size = size
        self.clear()

    def clear(self) -> None:
        self.start = self.free = self.memory.ctypes.data
        self.end = self.free + self.size


@intrinsic
def at(typing_context: Any, kind: Any, address: Any) -> Any:
    """The struct of this class, or the span of this dtype, that lies at an address."""
    named = kind.instance_type if isinstance(kind, types.TypeRef) else kind.dtype
    result = named if isinstance(named, StructType) else SpanType(named)
    return result(kind, types.int64), lambda context, builder, _, given: builder.inttoptr(given[1], _ADDRESS)


@intrinsic
def address_of(typing_context: Any, struct_or_span: Any) -> Any:
    return types.int64(struct_or_span), lambda context, builder, _, given: builder.ptrtoint(given[0], _WORD)


@intrinsic
def prefetch(typing_context: Any, address: Any) -> Any:
    """Ask for an address's cache line. Any address is safe."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        option = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [_ADDRESS, option, option, option])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [builder.inttoptr(given[0], _ADDRESS), option(0), option(3), option(1)])

    return types.none(types.int64), generate


@intrinsic
def _size_of(typing_context: Any, kind: Any) -> Any:
    named = kind.instance_type if isinstance(kind, types.TypeRef) else kind.dtype

    def generate(context: Any, *_: Any) -> Any:
        is_struct = isinstance(named, StructType)
        return _WORD(8 * named.words if is_struct else context.get_abi_sizeof(context.get_data_type(named)))

    return types.int64(kind), generate


@inline
def room(allocator: Allocator) -> int:
    """Bytes left."""
    return allocator.end - allocator.free


@inline
def holds(allocator: Allocator, address: int) -> bool:
    return (allocator.start <= address) & (address < allocator.end)


@inline
def take(allocator: Allocator, kind: Any, count: int) -> Any:
    """A new struct of this class, or a span of `count` elements of this dtype."""
    address = allocator.free
    allocator.free += (_size_of(kind) * count + 7) & ~7
    return at(kind, address)
