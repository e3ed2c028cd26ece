"""Arrays as compiled code sees them.

A span is the address of its first element: `span[index]` is an element, and `span[offset:]` the span that starts later.
Rows are an address and a stride: `rows[index]` is a span. In checked mode each is followed by its length.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from neurogeny.compiled import internals
from neurogeny.compiled.checks import CHECKED, require, require_index

WORD, ADDRESS = ir.IntType(64), ir.IntType(8).as_pointer()


class SpanType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"span({dtype})")


class RowsType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"rows({dtype})")


class AddressModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, ADDRESS)


class _MembersModel(models.StructModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        numbers = ["stride"] * isinstance(kind, RowsType) + ["length"] * CHECKED
        super().__init__(manager, kind, [("start", types.voidptr), *((name, types.int64) for name in numbers)])


register_model(SpanType)(_MembersModel if CHECKED else AddressModel)
register_model(RowsType)(_MembersModel)


def assemble(builder: Any, *members: Any) -> Any:
    whole = ir.LiteralStructType([member.type for member in members])(ir.Undefined)
    for place, member in enumerate(members):
        whole = builder.insert_value(whole, member, place)
    return whole


def start_of(builder: Any, span: Any) -> Any:
    return builder.extract_value(span, 0) if CHECKED else span


def _length_of(builder: Any, span_or_rows: Any) -> Any:
    return builder.extract_value(span_or_rows, len(span_or_rows.type.elements) - 1)


def _as_word(context: Any, builder: Any, index_type: Any, index: Any) -> Any:
    return internals.cast(context, builder, index, index_type, types.int64)


def check_range(context: Any, builder: Any, kind: Any, length: Any, first: Any, count: int) -> None:
    """Raise unless `count` places from `first` on lie within `length`. As unsigned, a negative place is huge."""
    starts_outside = builder.icmp_unsigned(">", first, length)
    ends_outside = builder.icmp_signed("<", builder.sub(length, first), WORD(count))
    message = f"index out of bounds of {kind}"
    internals.raise_if(context, builder, builder.or_(starts_outside, ends_outside), IndexError, message)


def element_address(context: Any, builder: Any, kinds: Any, values: Any, size: int | None = None) -> Any:
    """Where `span[index]` lies, given the types and values of both. `size` bytes are used there, or one element."""
    (kind, index_type), (span, index) = kinds, values
    element, index = internals.size_of(context, kind.dtype), _as_word(context, builder, index_type, index)
    if CHECKED:
        check_range(
            context, builder, kind, _length_of(builder, span), index, 1 if size is None else -(-size // element)
        )
    return builder.gep(start_of(builder, span), [builder.mul(index, WORD(element))], inbounds=True)


def _vet_subscript(index: Any) -> None:
    if isinstance(index, slice | types.SliceType):
        is_tail = isinstance(index, slice) and index.stop == types.none and index.step in (None, types.none)
        require(is_tail, "the only slice of a span is span[start:], with no stop and no step")
        index = types.int64 if index.start in (None, types.none) else index.start
    require_index(index)


internals.vet_subscripts((SpanType, RowsType), _vet_subscript)


@type_callable(operator.getitem)
def _type_get(context: Any) -> Any:
    def result(container: Any, index: Any) -> Any:
        if isinstance(container, SpanType) and isinstance(index, types.SliceType):
            return container
        if isinstance(container, SpanType | RowsType):
            require_index(index)
            return container.dtype if isinstance(container, SpanType) else SpanType(container.dtype)
        return None

    return result


@type_callable(operator.setitem)
def _type_set(context: Any) -> Any:
    def result(span: Any, index: Any, value: Any) -> Any:
        if not isinstance(span, SpanType):
            return None
        require_index(index)
        are_numbers = all(isinstance(kind, types.Integer | types.Float | types.Boolean) for kind in (value, span.dtype))
        require(are_numbers or value == span.dtype, f"an element of {span} cannot be set to {value}")
        return types.none

    return result


@lower_builtin(operator.getitem, RowsType, types.Integer)
def _get_row(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    (kind, index_type), (rows, index) = signature.args, arguments
    index, stride = _as_word(context, builder, index_type, index), builder.extract_value(rows, 1)
    start = builder.gep(builder.extract_value(rows, 0), [builder.mul(index, stride)], inbounds=True)
    if not CHECKED:
        return start
    check_range(context, builder, kind, _length_of(builder, rows), index, 1)
    return assemble(builder, start, builder.udiv(stride, WORD(internals.size_of(context, kind.dtype))))


@lower_builtin(operator.getitem, SpanType, types.SliceType)
def _get_tail(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    span, offset = arguments[0], builder.extract_value(arguments[1], 0)
    start = element_address(context, builder, (signature.args[0], types.int64), (span, offset), size=0)
    return assemble(builder, start, builder.sub(_length_of(builder, span), offset)) if CHECKED else start


@lower_builtin(operator.getitem, SpanType, types.Integer)
def _get_element(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    address = element_address(context, builder, signature.args, arguments)
    return internals.read_element(context, builder, signature.return_type, address)


@lower_builtin(operator.setitem, SpanType, types.Integer, types.Any)
def _set_element(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    span, _, given = signature.args
    value = internals.cast(context, builder, arguments[2], given, span.dtype)
    address = element_address(context, builder, signature.args[:2], arguments[:2])
    internals.write_element(context, builder, span.dtype, address, value)
