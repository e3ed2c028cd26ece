"""Bit operations on 64-bit words. Words are signed throughout: numba turns a mix of signed and unsigned into floats."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from neurogeny.compiled.kernels import inline

_WORD = ir.IntType(64)
_ZERO_IS_DEFINED = ir.IntType(1)(0)


@intrinsic
def shift_down(typing_context: Any, word: Any, count: Any) -> Any:
    """`word >> count` with zeros shifted in, for a count from 0 to 63."""
    return types.int64(types.int64, types.int64), lambda context, builder, _, given: builder.lshr(*given)


@intrinsic
def funnel(typing_context: Any, low: Any, high: Any, count: Any) -> Any:
    """The 64 bits that start `count % 64` bits into `low` and go on into `high`."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(_WORD, [_WORD] * 3), "llvm.fshr.i64")
        return builder.call(function, [given[1], given[0], given[2]])

    return types.int64(types.int64, types.int64, types.int64), generate


@intrinsic
def lowest_bit(typing_context: Any, word: Any) -> Any:
    """The position of the lowest 1, or 64 if there is none."""
    return types.int64(types.int64), lambda context, builder, _, given: builder.cttz(given[0], _ZERO_IS_DEFINED)


@intrinsic
def count_bits(typing_context: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, _, given: builder.ctpop(given[0])


@inline
def low_bits(count: int) -> int:
    """A word whose lowest `count` bits are 1, for any count from 0 up."""
    return -1 if count >= 64 else (1 << count) - 1


@intrinsic
def publish(typing_context: Any, span: Any, value: Any) -> Any:
    """Write a span's first word for other threads. One that sees it sees all that this thread wrote before."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        builder.store_atomic(given[1], builder.bitcast(given[0], _WORD.as_pointer()), "release", 8)

    return types.none(span, types.int64), generate


@intrinsic
def published(typing_context: Any, span: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.load_atomic(builder.bitcast(given[0], _WORD.as_pointer()), "acquire", 8)

    return types.int64(span), generate
