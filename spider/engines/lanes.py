"""Geometry for several spiders at once. A number is a vector with a lane for each, and a point is three numbers.

`read` and `write` reach a table that has a column for every spider. `get` and `put` reach the working space of the
group that is being stepped, at a field that `layout` has placed.
"""

import itertools
from typing import Any, TypeVar

import numpy as np

from neurogeny.compiled.kernels import inline
from neurogeny.compiled.structs import Array, Rows
from neurogeny.compiled.vectors import (
    HAS_AVX512,
    Vector,
    load,
    maximum,
    minimum,
    multiply_add,
    splat,
    store,
    vector_type,
)

LANE_COUNT = 16 if HAS_AVX512 else 8
"""With more than a register holds, most values would be spilled to memory. No result depends on it."""
LANES = vector_type(np.float32, LANE_COUNT)
Triple = tuple[Vector, Vector, Vector]
Space = Array[np.float32]
"""Working space, indexed in whole vectors."""
Fields = TypeVar("Fields", bound=tuple[int, ...])


def layout(widths: Fields) -> Fields:
    """Lay a named tuple's fields end to end: from the width of each, where it starts.

    Compiled code sees the result as constants, so a name costs nothing.

    >>> from collections import namedtuple
    >>> layout(namedtuple("Ball", "centre radius size")(3, 1, 0))
    Ball(centre=0, radius=3, size=4)
    """
    return type(widths)(*itertools.accumulate(widths[:-1], initial=0))  # type: ignore[arg-type]


@inline
def broadcast(value: float) -> Vector:
    return splat(LANES, value)


@inline
def get(space: Space, index: int) -> Vector:
    return load(LANES, space, LANE_COUNT * index)


@inline
def put(space: Space, index: int, value: Vector) -> None:
    store(space, LANE_COUNT * index, value)


@inline
def add(space: Space, index: int, value: Any) -> None:
    put(space, index, get(space, index) + value)


@inline
def subtract(space: Space, index: int, value: Vector) -> None:
    put(space, index, get(space, index) - value)


@inline
def part(space: Space, index: int) -> Space:
    """The working space that starts at a field."""
    return space[LANE_COUNT * index :]


@inline
def get3(space: Space, index: int) -> Triple:
    return get(space, index), get(space, index + 1), get(space, index + 2)


@inline
def put3(space: Space, index: int, value: Triple) -> None:
    put(space, index, value[0])
    put(space, index + 1, value[1])
    put(space, index + 2, value[2])


@inline
def read(table: Rows[np.float32], row: int, first: int) -> Vector:
    """One row of the batch of spiders that starts at column `first`."""
    return load(LANES, table[row], first)


@inline
def read3(table: Rows[np.float32], row: int, first: int) -> Triple:
    return read(table, row, first), read(table, row + 1, first), read(table, row + 2, first)


@inline
def write(table: Rows[np.float32], row: int, first: int, value: Vector) -> None:
    store(table[row], first, value)


@inline
def write3(table: Rows[np.float32], row: int, first: int, value: Triple) -> None:
    write(table, row, first, value[0])
    write(table, row + 1, first, value[1])
    write(table, row + 2, first, value[2])


@inline
def read_quaternion(table: Rows[np.float32], row: int, first: int) -> tuple[Triple, Vector]:
    """Its (x, y, z), and its w."""
    return read3(table, row, first), read(table, row + 3, first)


@inline
def write_quaternion(table: Rows[np.float32], row: int, first: int, vector: Triple, w: Vector) -> None:
    write3(table, row, first, vector)
    write(table, row + 3, first, w)


@inline
def clamp(value: Vector, low: Any, high: Any) -> Vector:
    return minimum(maximum(value, low), high)


@inline
def plus(a: Triple, b: Triple) -> Triple:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inline
def times(a: Triple, factor: Any) -> Triple:
    return a[0] * factor, a[1] * factor, a[2] * factor


@inline
def along(a: Triple, b: Triple, factor: Any) -> Triple:
    """`a + b * factor`."""
    return multiply_add(b[0], factor, a[0]), multiply_add(b[1], factor, a[1]), multiply_add(b[2], factor, a[2])


@inline
def dot(a: Triple, b: Triple) -> Vector:
    return multiply_add(a[2], b[2], multiply_add(a[1], b[1], a[0] * b[0]))


@inline
def cross(a: Triple, b: Triple) -> Triple:
    return (
        multiply_add(a[1], b[2], -(a[2] * b[1])),
        multiply_add(a[2], b[0], -(a[0] * b[2])),
        multiply_add(a[0], b[1], -(a[1] * b[0])),
    )


@inline
def sine_and_cosine(angle: Vector) -> tuple[Vector, Vector]:
    """Taylor's series, good to 1e-5 over a joint's range."""
    angle = clamp(angle, -1.5, 1.5)
    square = angle * angle
    odd = multiply_add(multiply_add(square, -1 / 5040, 1 / 120), square, -1 / 6)
    even = multiply_add(multiply_add(multiply_add(square, 1 / 40320, -1 / 720), square, 1 / 24), square, -1 / 2)
    return multiply_add(odd * square, angle, angle), multiply_add(even, square, 1)


@inline
def world_axes(quaternion: tuple[Triple, Vector]) -> tuple[Triple, Triple, Triple]:
    """North, up and east, in the frame of a body with this quaternion: the rows of its rotation matrix."""
    (x, y, z), w = quaternion
    return (
        (1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)),
        (2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)),
        (2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)),
    )
