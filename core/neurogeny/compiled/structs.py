"""Named records of numbers and arrays that cost one pointer to pass between compiled functions.

    class Counter(Struct):
        limit: Constant                # compiled code cannot change it, so it may stay in a register
        total: int
        seen: Array[np.int32]          # compiled code sees a span: no length, no negative indices
        table: Rows[np.float32]        # `table[row]` is a span

In compiled code `span[offset:]` is the span that starts later. A span of an `Element` class gives records.
"""

import typing
import zlib
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Final

import numba
import numpy as np
from numba import types
from numba.extending import (
    NativeValue,
    lower_getattr_generic,
    lower_setattr_generic,
    register_model,
    typeof_impl,
    unbox,
)

from neurogeny.compiled import internals
from neurogeny.compiled.checks import CHECKED, require
from neurogeny.compiled.spans import ADDRESS, WORD, AddressModel, RowsType, SpanType, assemble

SPREAD = 2 if CHECKED else 1
"""In checked mode a struct's words are followed by as many again, where each array's word has its length."""

Constant = Annotated[int, Final]
FixedFloat = Annotated[float, Final]
Int8 = Annotated[int, np.int8]
Int16 = Annotated[int, np.int16]
UInt16 = Annotated[int, np.uint16]
Int32 = Annotated[int, np.int32]
Int64 = Annotated[int, np.int64]
Float32 = Annotated[float, np.float32]
Float64 = Annotated[float, np.float64]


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
            if CHECKED:
                struct._integers[struct._type.words + self.offset] = len(value)
            if value.ndim == 2:
                struct._integers[self.offset + 1] = value.shape[1] * value.itemsize
        else:
            raise TypeError(f"{self.name} needs a contiguous array of (dtype, dimensions) = {self.shape}")
        struct.__dict__[self.name] = value


class _StructClass(type):
    """Lets compiled code name a kind of struct."""


@typeof_impl.register(_StructClass)
def _type_class(kind: Any, context: Any) -> Any:
    return types.TypeRef(internals.instance_type(kind))


class Struct(metaclass=_StructClass):
    """Fields are `int`, `float`, `Array[dtype]`, `Rows[dtype]` or another struct. Numbers start at 0.

    A class declared with `allocated=True` is made by compiled code, which may then set its references too.
    """

    _type: ClassVar[StructType]

    def __init_subclass__(cls, allocated: bool = False) -> None:
        fields, offset = {}, 0
        for name, hint in cls.__annotations__.items():
            constant = hint in (Constant, FixedFloat) or typing.get_origin(hint) is Final
            kind = typing.get_args(hint)[0] if constant else hint
            if kind in (int, float):
                fields[name] = (offset, types.int64 if kind is int else types.float64, constant)
                setattr(cls, name, _Number(offset, kind))
            elif typing.get_origin(kind) is Annotated:
                fields[name] = (offset, kind.__metadata__[0], not allocated)
                setattr(cls, name, _Reference(name, offset, kind.__metadata__[1:]))
                offset += isinstance(kind.__metadata__[0], RowsType)
            else:
                fields[name] = (offset, internals.instance_type(kind), not allocated)
                setattr(cls, name, _Reference(name, offset, None))
            offset += 1
        layout = ",".join(f"{name}:{field}" for name, field in fields.items())
        cls._type = StructType(f"{cls.__name__}#{zlib.crc32(layout.encode()):x}", fields, offset)
        internals.set_instance_type(cls, cls._type)

    def __reduce__(self) -> Any:
        raise TypeError(f"a {type(self).__name__} holds addresses, so it cannot be copied or pickled")

    def __init__(self, **values: Any) -> None:
        memory = np.zeros(SPREAD * self._type.words, np.int64)
        self.address = memory.ctypes.data
        self._integers = memory.data.cast("B").cast("q")
        self._floats = memory.data.cast("B").cast("d")
        for name, value in values.items():
            if name not in self._type.fields:
                raise TypeError(f"{type(self).__name__} has no field {name}")
            setattr(self, name, value)


def tuple_of(kind: type[Struct], count: int) -> type[tuple[Any, ...]]:
    """A class of tuple to pass to compiled code. numba would work out a plain one's type in Python at every call."""
    made = type(f"{kind.__name__}Tuple", (tuple,), {})
    internals.set_instance_type(made, types.UniTuple(kind._type, count))
    typeof_impl.register(made)(lambda *_: internals.instance_type(made))  # Else the rule for tuples would apply.
    return made


class Element(np.void if TYPE_CHECKING else object, metaclass=_StructClass):  # type: ignore[misc]
    """A structured dtype, with fields such as `Int32`. Python reads its arrays by column: `points["x"]`."""

    def __init_subclass__(cls) -> None:
        cls.dtype = np.dtype([(name, hint.__metadata__[0]) for name, hint in cls.__annotations__.items()], align=True)
        internals.set_instance_type(cls, numba.from_dtype(cls.dtype))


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


register_model(StructType)(AddressModel)


@unbox(StructType)
def _unbox_struct(kind: Any, struct: Any, context: Any) -> Any:
    address = context.pyapi.object_getattr_string(struct, "address")
    pointer = context.pyapi.long_as_voidptr(address)
    context.pyapi.decref(address)
    return NativeValue(pointer)


internals.type_attributes(StructType, lambda kind, name: kind.fields[name][1] if name in kind.fields else None)


def _word(builder: Any, struct: Any, offset: int, kind: Any) -> Any:
    return builder.bitcast(builder.gep(struct, [WORD(8 * offset)], inbounds=True), kind.as_pointer())


def _places(context: Any, builder: Any, kind: StructType, struct: Any, name: str) -> list[Any]:
    """Where a field lies: in one place, or in checked mode, if it is an array, in one for each of its members."""
    offset, field, _ = kind.fields[name]
    if not (CHECKED and isinstance(field, SpanType | RowsType)):
        return [_word(builder, struct, offset, internals.llvm_type(context, field))]
    numbers = [offset + 1] * isinstance(field, RowsType) + [kind.words + offset]
    return [_word(builder, struct, offset, ADDRESS), *(_word(builder, struct, place, WORD) for place in numbers)]


@lower_getattr_generic(StructType)
def _get_field(context: Any, builder: Any, kind: Any, struct: Any, name: str) -> Any:
    members = [builder.load(place) for place in _places(context, builder, kind, struct, name)]
    if kind.fields[name][2]:
        for member in members:
            member.set_metadata("invariant.load", builder.module.add_metadata([]))
    return members[0] if len(members) == 1 else assemble(builder, *members)


@lower_setattr_generic(StructType)
def _set_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    (kind, given), (struct, value) = signature.args, arguments
    _, field, constant = kind.fields[name]
    require(not constant, f"compiled code cannot set {name}")
    value, places = internals.cast(context, builder, value, given, field), _places(context, builder, kind, struct, name)
    for member, place in enumerate(places):
        builder.store(value if len(places) == 1 else builder.extract_value(value, member), place)
