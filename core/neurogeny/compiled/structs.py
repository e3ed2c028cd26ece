"""Named records of numbers and arrays that cost one pointer to pass between compiled functions.

    class Counter(Struct):
        limit: Constant                # compiled code cannot change it, so it may stay in a register
        total: int
        seen: Array[np.int32]          # compiled code sees a span: no bounds, no negative indices
        table: Rows[np.float32]        # `table[row]` is a span

In compiled code `span[offset:]` is the span that starts later. A span of a `Element` class gives records.
"""

import operator
import typing
import zlib
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Final

import numba
import numpy as np
from llvmlite import ir
from numba.core import types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    type_callable,
    typeof_impl,
    unbox,
)

_BYTE, _WORD = ir.IntType(8), ir.IntType(64)
_ADDRESS = _BYTE.as_pointer()

Constant = Annotated[int, Final]
Int16 = Annotated[int, np.int16]
UInt16 = Annotated[int, np.uint16]
Int32 = Annotated[int, np.int32]
Int64 = Annotated[int, np.int64]
Float32 = Annotated[float, np.float32]
Float64 = Annotated[float, np.float64]


class SpanType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"span({dtype})")


class RowsType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"rows({dtype})")


class StructType(types.Type):
    def __init__(self, name: str, fields: dict[str, tuple[int, Any, bool]], words: int = 0) -> None:
        self.words = words
        self.fields = fields  # name -> (word offset, numba type, constant while compiled code runs)
        super().__init__(name)


if TYPE_CHECKING:
    from numpy.typing import NDArray as Array
    from numpy.typing import NDArray as Rows
else:

    class Array:
        def __class_getitem__(cls, dtype: Any) -> Any:
            return Annotated[np.ndarray, SpanType(numba.from_dtype(np.dtype(dtype))), np.dtype(dtype), 1]

    class Rows:
        def __class_getitem__(cls, dtype: Any) -> Any:
            return Annotated[np.ndarray, RowsType(numba.from_dtype(np.dtype(dtype))), np.dtype(dtype), 2]


class _Number:
    def __init__(self, offset: int, kind: type) -> None:
        self.offset, self.view = offset, "_floats" if kind is float else "_integers"

    def __get__(self, struct: "Struct", owner: type) -> Any:
        return getattr(struct, self.view)[self.offset]

    def __set__(self, struct: "Struct", value: Any) -> None:
        getattr(struct, self.view)[self.offset] = value


class _Reference:
    """Keeps an array or another struct alive, and its address where compiled code finds it."""

    def __init__(self, name: str, offset: int, shape: tuple[np.dtype, int] | None) -> None:
        self.name, self.offset, self.shape = name, offset, shape

    def __set__(self, struct: "Struct", value: Any) -> None:
        if self.shape is None:
            struct._integers[self.offset] = value.address
        elif (value.dtype, value.ndim) == self.shape and value.flags.c_contiguous:
            struct._integers[self.offset] = value.ctypes.data
            if value.ndim == 2:
                struct._integers[self.offset + 1] = value.shape[1] * value.itemsize
        else:
            raise TypeError(f"{self.name} needs a contiguous array of (dtype, dimensions) = {self.shape}")
        struct.__dict__[self.name] = value


class _StructClass(type):
    """Lets compiled code name a kind of struct."""


@typeof_impl.register(_StructClass)
def _type_class(kind: Any, context: Any) -> Any:
    return types.TypeRef(kind._numba_type_)


class Struct(metaclass=_StructClass):
    """Fields are `int`, `float`, `Array[dtype]`, `Rows[dtype]` or another struct. Numbers start at 0.

    A class declared with `allocated=True` is made by compiled code, which may then set its references too.
    """

    _numba_type_: ClassVar[Any]

    def __init_subclass__(cls, allocated: bool = False) -> None:
        fields, offset = {}, 0
        for name, hint in cls.__annotations__.items():
            constant = hint == Constant or typing.get_origin(hint) is Final
            kind = typing.get_args(hint)[0] if constant else hint
            if kind in (int, float):
                fields[name] = (offset, types.int64 if kind is int else types.float64, constant)
                setattr(cls, name, _Number(offset, kind))
            elif typing.get_origin(kind) is Annotated:
                fields[name] = (offset, kind.__metadata__[0], not allocated)
                setattr(cls, name, _Reference(name, offset, kind.__metadata__[1:]))
                offset += isinstance(kind.__metadata__[0], RowsType)
            else:
                fields[name] = (offset, kind._numba_type_, not allocated)
                setattr(cls, name, _Reference(name, offset, None))
            offset += 1
        layout = ",".join(f"{name}:{field}" for name, field in fields.items())
        cls._numba_type_ = StructType(f"{cls.__name__}#{zlib.crc32(layout.encode()):x}", fields, offset)

    def __reduce__(self) -> Any:
        raise TypeError(f"a {type(self).__name__} holds addresses, so it cannot be copied or pickled")

    def __init__(self, **values: Any) -> None:
        memory = np.zeros(self._numba_type_.words, np.int64)
        self.address = memory.ctypes.data
        self._integers = memory.data.cast("B").cast("q")
        self._floats = memory.data.cast("B").cast("d")
        for name, value in values.items():
            if name not in self._numba_type_.fields:
                raise TypeError(f"{type(self).__name__} has no field {name}")
            setattr(self, name, value)


class Element(np.void if TYPE_CHECKING else object, metaclass=_StructClass):  # type: ignore[misc]
    """A structured dtype, with fields such as `Int32`. Python reads its arrays by column: `points["x"]`."""

    def __init_subclass__(cls) -> None:
        cls.dtype = np.dtype([(name, hint.__metadata__[0]) for name, hint in cls.__annotations__.items()], align=True)
        cls._numba_type_ = numba.from_dtype(cls.dtype)


def aligned_zeros(shape: int | tuple[int, ...], dtype: Any) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + size].view(dtype).reshape(shape)


def grown(array: np.ndarray, *shape: int) -> np.ndarray:
    """A larger copy of `array`, padded with zeros."""
    larger = aligned_zeros(shape, array.dtype)
    larger[tuple(slice(size) for size in array.shape)] = array
    return larger


@register_model(SpanType)
@register_model(StructType)
class AddressModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _ADDRESS)


@register_model(RowsType)
class _RowsModel(models.StructModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, [("start", types.voidptr), ("stride", types.int64)])


@unbox(StructType)
def _unbox_struct(kind: Any, struct: Any, context: Any) -> Any:
    address = context.pyapi.object_getattr_string(struct, "address")
    pointer = context.pyapi.long_as_voidptr(address)
    context.pyapi.decref(address)
    return NativeValue(pointer)


@infer_getattr
class _StructFields(AttributeTemplate):
    key = StructType

    def generic_resolve(self, struct: Any, name: str) -> Any:
        return struct.fields[name][1] if name in struct.fields else None


def _word(builder: Any, struct: Any, offset: int, kind: Any) -> Any:
    return builder.bitcast(builder.gep(struct, [_WORD(8 * offset)], inbounds=True), kind.as_pointer())


@lower_getattr_generic(StructType)
def _get_field(context: Any, builder: Any, kind: Any, struct: Any, name: str) -> Any:
    offset, field, constant = kind.fields[name]
    value = builder.load(_word(builder, struct, offset, context.get_value_type(field)))
    if constant:
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


@lower_setattr_generic(StructType)
def _set_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    offset, field, constant = signature.args[0].fields[name]
    if constant:
        raise numba.TypingError(f"compiled code cannot set {name}")
    value = context.cast(builder, arguments[1], signature.args[1], field)
    builder.store(value, _word(builder, arguments[0], offset, value.type))


def element_address(context: Any, builder: Any, span_type: Any, span: Any, index_type: Any, index: Any) -> Any:
    """For intrinsics: where a span's element lies."""
    size = context.get_abi_sizeof(context.get_data_type(span_type.dtype))
    offset = builder.mul(context.cast(builder, index, index_type, types.int64), _WORD(size))
    return builder.gep(span, [offset], inbounds=True)


def _element(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    span, index = signature.args[:2]
    address = element_address(context, builder, span, arguments[0], index, arguments[1])
    return builder.bitcast(address, context.get_data_type(span.dtype).as_pointer())


@type_callable(operator.getitem)
def _type_get(context: Any) -> Any:
    def result(container: Any, index: Any) -> Any:
        if isinstance(container, SpanType) and isinstance(index, types.SliceType):
            return container
        if isinstance(container, SpanType | RowsType) and isinstance(index, types.Integer):
            return container.dtype if isinstance(container, SpanType) else SpanType(container.dtype)
        return None

    return result


@type_callable(operator.setitem)
def _type_set(context: Any) -> Any:
    return lambda span, index, value: types.none if isinstance(span, SpanType) else None


@lower_builtin(operator.getitem, RowsType, types.Integer)
def _get_row(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    rows, index = arguments
    offset = builder.mul(context.cast(builder, index, signature.args[1], types.int64), builder.extract_value(rows, 1))
    return builder.gep(builder.extract_value(rows, 0), [offset], inbounds=True)


@lower_builtin(operator.getitem, SpanType, types.SliceType)
def _get_tail(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    start = builder.extract_value(arguments[1], 0)
    return element_address(context, builder, signature.args[0], arguments[0], types.int64, start)


@lower_builtin(operator.getitem, SpanType, types.Integer)
def _get_element(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return context.unpack_value(builder, signature.return_type, _element(context, builder, signature, arguments))


@lower_builtin(operator.setitem, SpanType, types.Integer, types.Any)
def _set_element(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    span, _, given = signature.args
    value = context.cast(builder, arguments[2], given, span.dtype)
    context.pack_value(builder, span.dtype, value, _element(context, builder, signature, arguments))
