"""Short vectors for compiled code, with the usual operators acting on every lane.

LLVM splits a vector that is wider than the processor's, so the same code gives the same result everywhere.
A scalar beside a vector is converted to its lane type, but a float only to floats. Comparisons give masks: vectors of
booleans.
"""

import operator
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from neurogeny.compiled import internals
from neurogeny.compiled.checks import CHECKED, require, require_index, require_integers
from neurogeny.compiled.spans import WORD, SpanType, check_range, element_address

Vector = Any
"""For annotations: a value of some `VectorType`."""

HAS_AVX512 = internals.has_feature("avx512f")

_INDEX = ir.IntType(32)
# What an operation allows its lanes to be.
_FLOATS, _INTEGERS, _MASKS = (types.Float,), (types.Integer,), (types.Boolean,)
_NUMBERS, _BITS, _ANY = _FLOATS + _INTEGERS, _INTEGERS + _MASKS, _FLOATS + _INTEGERS + _MASKS


class VectorType(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        self.is_float = isinstance(dtype, types.Float)
        self.is_signed = getattr(dtype, "signed", False)
        self.bits = lanes * getattr(dtype, "bitwidth", 1)
        super().__init__(f"{dtype}x{lanes}")


def vector_type(dtype: Any, lanes: int) -> Any:
    """A kind of vector, to be kept in a module constant and given to `splat`, `load` or `convert`."""
    return VectorType(numba.from_dtype(np.dtype(dtype)), lanes)


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, ir.VectorType(internals.llvm_type_in(manager, kind.dtype), kind.lanes))


def _shuffle(builder: Any, vector: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INDEX, len(lanes)), list(lanes)))


def _as_vector(context: Any, builder: Any, value: Any, given: Any, kind: Any) -> Any:
    if isinstance(given, VectorType):
        return value
    blank = ir.Constant(internals.llvm_type(context, kind), ir.Undefined)
    first = builder.insert_element(blank, internals.cast(context, builder, value, given, kind.dtype), _INDEX(0))
    return _shuffle(builder, first, [0] * kind.lanes)


def _vector(kind: Any, allowed: tuple[type, ...] = _ANY) -> Any:
    """`kind`, which must be a vector with lanes of an allowed sort."""
    names = " or ".join(sort.__name__.lower() for sort in allowed)
    require(isinstance(kind, VectorType) and isinstance(kind.dtype, allowed), f"expected {names} lanes, not {kind}")
    return kind


def _named(kind: Any, allowed: tuple[type, ...] = _ANY) -> Any:
    """The kind of vector that an argument names."""
    require(isinstance(kind, types.TypeRef), f"expected a vector_type, not {kind}")
    return _vector(kind.instance_type, allowed)


def _common(*operands: Any, allowed: tuple[type, ...] = _ANY) -> Any:
    """The one kind of vector among operands that are otherwise scalars which suit its lanes."""
    kind = _vector(next((one for one in operands if isinstance(one, VectorType)), operands[0]), allowed)
    scalars = _ANY if kind.is_float else _BITS if isinstance(kind.dtype, types.Integer) else _MASKS
    for operand in operands:
        require(operand == kind or isinstance(operand, scalars), f"cannot mix {kind} with {operand}")
    return kind


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    vector = arguments[0].type
    lane = f"i{vector.element.width}" if isinstance(vector.element, ir.IntType) else vector.element.intrinsic_name
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    function = internals.declare(builder, f"llvm.{name}.v{vector.count}{lane}", signature)
    return builder.call(function, arguments)


def _define_operator(
    symbols: tuple[Any, ...], allowed: tuple[type, ...], emit: Callable[..., Any], gives_mask: bool = False
) -> None:
    def result(left: Any, right: Any) -> Any:
        if not isinstance(left, VectorType) and not isinstance(right, VectorType):
            return None
        kind = _common(left, right, allowed=allowed)
        return VectorType(types.boolean, kind.lanes) if gives_mask else kind

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = _common(*signature.args)
        operands = (_as_vector(context, builder, *pair, kind) for pair in zip(arguments, signature.args, strict=True))
        return emit(builder, kind, *operands)

    for symbol in symbols:
        type_callable(symbol)(lambda context: result)
        lower_builtin(symbol, VectorType, VectorType)(generate)
        for scalar in (types.Number, types.Boolean):
            lower_builtin(symbol, VectorType, scalar)(generate)
            lower_builtin(symbol, scalar, VectorType)(generate)


def _instruction(floating: str, signed: str, unsigned: str) -> Callable[..., Any]:
    def emit(builder: Any, kind: Any, left: Any, right: Any) -> Any:
        return getattr(builder, floating if kind.is_float else signed if kind.is_signed else unsigned)(left, right)

    return emit


def _comparison(sign: str) -> Callable[..., Any]:
    def emit(builder: Any, kind: Any, left: Any, right: Any) -> Any:
        if kind.is_float:
            return (builder.fcmp_unordered if sign == "!=" else builder.fcmp_ordered)(sign, left, right)
        return (builder.icmp_signed if kind.is_signed else builder.icmp_unsigned)(sign, left, right)

    return emit


def _choice(sign: str) -> Callable[..., Any]:
    """Compare and select, which x86 does in one instruction. A nan on the left gives the right operand."""
    return lambda builder, kind, left, right: builder.select(_comparison(sign)(builder, kind, left, right), left, right)


def minimum(left: Vector, right: Vector) -> Vector:
    raise NotImplementedError("only in compiled code")


def maximum(left: Vector, right: Vector) -> Vector:
    raise NotImplementedError("only in compiled code")


def saturating_add(left: Vector, right: Vector) -> Vector:
    raise NotImplementedError("only in compiled code")


for _name, (_allowed, _instructions) in {
    "add": (_NUMBERS, ("fadd", "add", "add")),
    "sub": (_NUMBERS, ("fsub", "sub", "sub")),
    "mul": (_NUMBERS, ("fmul", "mul", "mul")),
    "truediv": (_FLOATS, ("fdiv", "", "")),
    "and": (_BITS, ("", "and_", "and_")),
    "or": (_BITS, ("", "or_", "or_")),
    "xor": (_BITS, ("", "xor", "xor")),
    "lshift": (_INTEGERS, ("", "shl", "shl")),
    "rshift": (_INTEGERS, ("", "ashr", "lshr")),
}.items():
    _symbols = (getattr(operator, f"__{_name}__"), getattr(operator, f"__i{_name}__"))
    _define_operator(_symbols, _allowed, _instruction(*_instructions))
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _define_operator((getattr(operator, _name),), _ANY, _comparison(_sign), gives_mask=True)
_define_operator((minimum,), _NUMBERS, _choice("<"))
_define_operator((maximum,), _NUMBERS, _choice(">"))
_define_operator(
    (saturating_add,),
    _INTEGERS,
    lambda builder, kind, left, right: _call(
        builder, "sadd.sat" if kind.is_signed else "uadd.sat", left.type, left, right
    ),
)


def _define_unary(symbol: Any, allowed: tuple[type, ...], emit: Callable[..., Any]) -> None:
    type_callable(symbol)(lambda context: lambda kind: _vector(kind, allowed) if isinstance(kind, VectorType) else None)
    lower_builtin(symbol, VectorType)(lambda _, builder, signature, given: emit(builder, signature.args[0], given[0]))


_define_unary(
    operator.neg, _NUMBERS, lambda builder, kind, value: builder.fneg(value) if kind.is_float else builder.neg(value)
)
_define_unary(operator.invert, _BITS, lambda builder, kind, value: builder.not_(value))
_define_unary(abs, _FLOATS, lambda builder, kind, value: _call(builder, "fabs", value.type, value))
_define_unary(np.sqrt, _FLOATS, lambda builder, kind, value: _call(builder, "sqrt", value.type, value))
_define_unary(np.floor, _FLOATS, lambda builder, kind, value: _call(builder, "floor", value.type, value))


@intrinsic
def splat(typing_context: Any, kind: Any, value: Any) -> Any:
    """`value` in every lane."""
    vector = _common(_named(kind), value)
    return vector(kind, value), lambda context, builder, _, given: _as_vector(context, builder, given[1], value, vector)


@intrinsic
def lane_numbers(typing_context: Any, kind: Any) -> Any:
    """0, 1, 2 and so on."""
    vector = _named(kind, _NUMBERS)
    return vector(kind), lambda context, *_: ir.Constant(
        internals.llvm_type(context, vector), list(range(vector.lanes))
    )


def _require_place(span: Any, index: Any) -> None:
    require(isinstance(span, SpanType), f"expected a span, not {span}")
    require(isinstance(index, types.Integer), f"an index must be an integer, not {index}")


def _address(context: Any, builder: Any, kinds: Any, values: Any, vector: Any) -> Any:
    require_index(kinds[1])  # Not while typing: numba would try again, and forget that the index is a literal.
    address = element_address(context, builder, kinds, values, size=vector.bits // 8)
    return builder.bitcast(address, internals.llvm_type(context, vector).as_pointer())


@intrinsic(prefer_literal=True)
def load(typing_context: Any, kind: Any, span: Any, index: Any) -> Any:
    """The vector whose bytes start at `span[index]`."""
    vector = _named(kind, _NUMBERS)
    _require_place(span, index)

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.load(_address(context, builder, (span, index), given[1:], vector), align=1)

    return vector(kind, span, index), generate


def _storing(is_volatile: bool) -> Any:
    def store(typing_context: Any, span: Any, index: Any, vector: Any) -> Any:
        _require_place(span, index)

        def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
            address = _address(context, builder, (span, index), given[:2], vector)
            if is_volatile:
                internals.store_volatile(builder, given[2], address)
            else:
                builder.store(given[2], address, align=1)

        return types.none(span, index, _vector(vector, _NUMBERS)), generate

    return intrinsic(prefer_literal=True)(store)


store = _storing(is_volatile=False)
"""`store(span, index, vector)` writes the vector's bytes from `span[index]` on."""
store_whole = _storing(is_volatile=True)
"""The same, where only some lanes change. LLVM would write just those, which is slow, and stalls the next load."""


@intrinsic
def where(typing_context: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    """Lanes of `chosen` where the mask is true, else of `otherwise`. One of them may be a scalar."""
    kind = _common(chosen, otherwise)
    require(_vector(mask, _MASKS).lanes == kind.lanes, f"{mask} and {kind} differ in their number of lanes")

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        first = _as_vector(context, builder, given[1], chosen, kind)
        return builder.select(given[0], first, _as_vector(context, builder, given[2], otherwise, kind))

    return kind(mask, chosen, otherwise), generate


@intrinsic
def multiply_add(typing_context: Any, left: Any, right: Any, addend: Any) -> Any:
    """`left * right + addend` for floats, fused if the processor can: the last bit then depends on the processor."""
    kind = _common(left, right, addend, allowed=_FLOATS)

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        operands = [_as_vector(context, builder, *pair, kind) for pair in zip(given, signature.args, strict=True)]
        return _call(builder, "fmuladd", operands[0].type, *operands)

    return kind(left, right, addend), generate


@intrinsic
def pair_products(typing_context: Any, left: Any, right: Any) -> Any:
    """For each two neighbouring lanes of 16 bits, the sum of their products in 32. On x86 it is one instruction."""
    require(_common(_vector(left), _vector(right)).dtype == types.int16, f"expected int16 lanes, not {left}")

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        products = builder.mul(*(builder.sext(one, ir.VectorType(_INDEX, left.lanes)) for one in given))
        return builder.add(*(_shuffle(builder, products, range(first, left.lanes, 2)) for first in (0, 1)))

    return VectorType(types.int32, left.lanes // 2)(left, right), generate


@intrinsic
def convert(typing_context: Any, kind: Any, vector: Any) -> Any:
    """Each lane as another type. Floats are cut towards zero, and integers lose their high bits."""
    target = _named(kind, _NUMBERS)
    require(_vector(vector).lanes == target.lanes, f"{vector} and {target} differ in their number of lanes")
    require(target.is_float or target.is_signed or not vector.is_float, "floats convert only to signed integers")

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        if vector.is_float != target.is_float:
            name = "fptosi" if vector.is_float else "sitofp" if vector.is_signed else "uitofp"
        elif target.bits < vector.bits:
            name = "fptrunc" if vector.is_float else "trunc"
        else:
            name = "fpext" if vector.is_float else "sext" if vector.is_signed else "zext"
        return getattr(builder, name)(given[1], internals.llvm_type(context, target))

    return target(kind, vector), generate


@intrinsic
def reinterpret(typing_context: Any, kind: Any, vector: Any) -> Any:
    """The same bytes as another kind of vector."""
    target = _named(kind, _NUMBERS)
    require(_vector(vector, _NUMBERS).bits == target.bits, f"{vector} and {target} differ in size")
    return target(kind, vector), lambda context, builder, _, given: builder.bitcast(
        given[1], internals.llvm_type(context, target)
    )


@intrinsic(prefer_literal=True)
def lane(typing_context: Any, vector: Any, index: Any) -> Any:
    """One lane's value."""
    require_integers(index)

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        require(0 <= getattr(index, "literal_value", 0) < vector.lanes, f"{vector} has no such lane")
        place = internals.cast(context, builder, given[1], index, types.int64)
        if CHECKED:
            check_range(context, builder, vector, WORD(vector.lanes), place, 1)
        return builder.extract_element(given[0], place)

    return _vector(vector).dtype(vector, index), generate


def _reduction(signed: str, unsigned: str) -> Any:
    def reduce(typing_context: Any, vector: Any) -> Any:
        name = f"vector.reduce.{signed if _vector(vector, _INTEGERS).is_signed else unsigned}"
        return vector.dtype(vector), lambda _, builder, __, given: _call(builder, name, given[0].type.element, given[0])

    return intrinsic(reduce)


# Each of these takes integer lanes and gives one number of their type.
total = _reduction("add", "add")
least = _reduction("smin", "umin")


@intrinsic
def join(typing_context: Any, low: Any, high: Any) -> Any:
    """Two vectors of one kind, end to end."""
    _common(_vector(low), _vector(high))
    lanes = ir.Constant(ir.VectorType(_INDEX, 2 * low.lanes), list(range(2 * low.lanes)))
    joined = VectorType(low.dtype, 2 * low.lanes)
    return joined(low, high), lambda context, builder, _, given: builder.shuffle_vector(*given, lanes)


@intrinsic
def halves(typing_context: Any, vector: Any) -> Any:
    """The two that `join` would make it from."""
    count = _vector(vector).lanes // 2
    result = types.UniTuple(VectorType(vector.dtype, count), 2)

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        parts = [_shuffle(builder, given[0], range(first, first + count)) for first in (0, count)]
        return internals.make_tuple(context, builder, result, parts)

    return result(vector), generate


@intrinsic
def bits_of(typing_context: Any, mask: Any) -> Any:
    """A mask as an integer, lane 0 in the lowest bit."""
    require(_vector(mask, _MASKS).lanes <= 64, f"{mask} has more lanes than a word has bits")

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.zext(builder.bitcast(given[0], ir.IntType(mask.lanes)), ir.IntType(64))

    return types.int64(mask), generate


@intrinsic
def mask_of(typing_context: Any, kind: Any, bits: Any) -> Any:
    """The mask for vectors of this kind whose lanes are an integer's low bits."""
    mask = VectorType(types.boolean, _named(kind).lanes)
    require_integers(bits)
    require(mask.lanes <= getattr(bits, "bitwidth", 1), f"{bits} has too few bits for {mask.lanes} lanes")

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        low = builder.trunc(given[1], ir.IntType(mask.lanes))
        if HAS_AVX512:
            return builder.bitcast(low, internals.llvm_type(context, mask))
        # Each lane tests its bit in a copy of the number. Left to itself, LLVM would fill Arm's lanes one by one.
        width, lanes = _named(kind).bits // mask.lanes, range(mask.lanes)
        count, piece = -(-mask.lanes // width), ir.IntType(width)
        pieces = builder.bitcast(builder.zext(low, ir.IntType(count * width)), ir.VectorType(piece, count))
        copies = _shuffle(builder, pieces, [lane // width for lane in lanes])
        own = ir.Constant(copies.type, [1 << lane % width for lane in lanes])
        return builder.icmp_unsigned("==", builder.and_(copies, own), own)

    return mask(kind, bits), generate
