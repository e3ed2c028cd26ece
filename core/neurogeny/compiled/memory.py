"""Memory that compiled code hands out piece by piece, and that is freed all at once."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from neurogeny.compiled import internals
from neurogeny.compiled.checks import CHECKED, require, require_integers
from neurogeny.compiled.kernels import inline
from neurogeny.compiled.spans import ADDRESS, WORD, SpanType, assemble, start_of
from neurogeny.compiled.structs import SPREAD, Struct, StructType, aligned_zeros


class Allocator(Struct):
    """Takers check `room` first. What they take is not zeroed.

    In checked mode structs are `SPREAD` times as large. So is every other piece, and the memory, so that the same fit.
    """

    start: int
    free: int
    end: int

    def __init__(self, size: int) -> None:
        super().__init__()
        self.size, self.memory = size, aligned_zeros(SPREAD * size, np.uint8)
        self.clear()

    def clear(self) -> None:
        self.start = self.free = self.memory.ctypes.data
        self.end = self.free + len(self.memory)


def _named(kind: Any) -> Any:
    """The numba type of a struct class, an `Element` class or a dtype that is given as an argument."""
    require(isinstance(kind, types.TypeRef | types.NumberClass | types.DType), f"expected a class or dtype, not {kind}")
    return kind.instance_type if isinstance(kind, types.TypeRef) else kind.dtype


@intrinsic
def at(typing_context: Any, kind: Any, address: Any) -> Any:
    """The struct of this class that lies at an address."""
    require(isinstance(_named(kind), StructType), "only a struct can be found by its address: a span needs a length")
    require_integers(address)
    return _named(kind)(kind, types.int64), lambda context, builder, _, given: builder.inttoptr(given[1], ADDRESS)


@intrinsic
def address_of(typing_context: Any, struct_or_span: Any) -> Any:
    require(isinstance(struct_or_span, StructType | SpanType), f"{struct_or_span} is neither a struct nor a span")

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.ptrtoint(start_of(builder, given[0]) if isinstance(struct_or_span, SpanType) else given[0], WORD)

    return types.int64(struct_or_span), generate


@intrinsic
def prefetch(typing_context: Any, address: Any) -> Any:
    """Ask for an address's cache line. Any address is safe, even in checked mode."""
    require_integers(address)

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        option = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [ADDRESS, option, option, option])
        function = internals.declare(builder, "llvm.prefetch.p0", kind)
        builder.call(function, [builder.inttoptr(given[0], ADDRESS), option(0), option(3), option(1)])

    return types.none(types.int64), generate


@intrinsic
def _size_of(typing_context: Any, kind: Any) -> Any:
    named = _named(kind)

    def generate(context: Any, *_: Any) -> Any:
        return WORD(8 * named.words if isinstance(named, StructType) else internals.size_of(context, named))

    return types.int64(kind), generate


@intrinsic
def _piece(typing_context: Any, kind: Any, address: Any, count: Any) -> Any:
    """A struct, or a span of `count` elements."""
    require_integers(count)
    named = _named(kind)
    is_struct = isinstance(named, StructType)

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        start, length = builder.inttoptr(given[1], ADDRESS), given[2]
        if CHECKED:
            too_few = builder.icmp_signed("<", length, WORD(int(is_struct)))
            internals.raise_if(context, builder, too_few, IndexError, f"took too few of {named}")
        return assemble(builder, start, length) if CHECKED and not is_struct else start

    return (named if is_struct else SpanType(named))(kind, types.int64, types.int64), generate


@inline
def room(allocator: Allocator) -> int:
    """Bytes left."""
    return (allocator.end - allocator.free) // SPREAD


@inline
def holds(allocator: Allocator, address: int) -> bool:
    return (allocator.start <= address) & (address < allocator.end)


@inline
def take(allocator: Allocator, kind: Any, count: int) -> Any:
    """A new struct of this class, or a span of `count` elements of this dtype."""
    if CHECKED and count > room(allocator) // _size_of(kind):
        raise IndexError("took more than an allocator has left")
    address = allocator.free
    allocator.free += SPREAD * ((_size_of(kind) * count + 7) & ~7)
    return _piece(kind, address, count)


@inline
def free_span(allocator: Allocator, kind: Any) -> Any:
    """All the room that is left, for a list whose length is not yet known. The next `take` keeps what was written."""
    return _piece(kind, allocator.free, room(allocator) // _size_of(kind))
