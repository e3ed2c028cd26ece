"""Bit operations on 64-bit words. Words are signed throughout: numba turns a mix of signed and unsigned into floats."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from neurogeny.compiled import internals
from neurogeny.compiled.checks import require, require_integers
from neurogeny.compiled.kernels import inline
from neurogeny.compiled.spans import WORD, SpanType, element_address

_ZERO_IS_DEFINED = ir.IntType(1)(0)


@intrinsic
def shift_down(typing_context: Any, word: Any, count: Any) -> Any:
    """`word >> count` with zeros shifted in, for a count from 0 to 63."""
    require_integers(word, count)
    return types.int64(types.int64, types.int64), lambda context, builder, _, given: builder.lshr(*given)


@intrinsic
def funnel(typing_context: Any, low: Any, high: Any, count: Any) -> Any:
    """The 64 bits that start `count % 64` bits into `low` and go on into `high`."""
    require_integers(low, high, count)

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        function = internals.declare(builder, "llvm.fshr.i64", ir.FunctionType(WORD, [WORD] * 3))
        return builder.call(function, [given[1], given[0], given[2]])

    return types.int64(types.int64, types.int64, types.int64), generate


@intrinsic
def lowest_bit(typing_context: Any, word: Any) -> Any:
    """The position of the lowest 1, or 64 if there is none."""
    require_integers(word)
    return types.int64(types.int64), lambda context, builder, _, given: builder.cttz(given[0], _ZERO_IS_DEFINED)


@intrinsic
def count_bits(typing_context: Any, word: Any) -> Any:
    require_integers(word)
    return types.int64(types.int64), lambda context, builder, _, given: builder.ctpop(given[0])


@inline
def low_bits(count: int) -> int:
    """A word whose lowest `count` bits are 1, for any count from 0 up."""
    return -1 if count >= 64 else (1 << count) - 1


def _require_words(span: Any) -> None:
    require(span == SpanType(types.int64), f"threads share words through a span of int64, not {span}")


def _first_word(context: Any, builder: Any, kind: Any, span: Any) -> Any:
    return builder.bitcast(element_address(context, builder, (kind, types.int64), (span, WORD(0))), WORD.as_pointer())


@intrinsic
def publish(typing_context: Any, span: Any, value: Any) -> Any:
    """Write a span's first word for other threads. One that sees it sees all that this thread wrote before."""
    _require_words(span)
    require_integers(value)

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        builder.store_atomic(given[1], _first_word(context, builder, span, given[0]), "release", 8)

    return types.none(span, types.int64), generate


@intrinsic
def published(typing_context: Any, span: Any) -> Any:
    _require_words(span)

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.load_atomic(_first_word(context, builder, span, given[0]), "acquire", 8)

    return types.int64(span), generate
