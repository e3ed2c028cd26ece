"""Geometry for sixteen spiders at once. A number is a vector with a lane for each, and a point is three numbers."""

from typing import Any

import numpy as np

from neurogeny.compiled.kernels import inline
from neurogeny.compiled.structs import Array, Rows
from neurogeny.compiled.vectors import Vector, load, maximum, minimum, multiply_add, splat, store, vector_type
from spider.engines import LANE_COUNT

LANES = vector_type(np.float32, LANE_COUNT)
Triple = tuple[Vector, Vector, Vector]
Space = Array[np.float32]
"""Working space, indexed in whole vectors."""


@inline
def every(value: float) -> Vector:
    return splat(LANES, value)


@inline
def get(space: Space, index: int) -> Vector:
    return load(LANES, space, LANE_COUNT * index)


@inline
def put(space: Space, index: int, value: Vector) -> None:
    store(space, LANE_COUNT * index, value)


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
def write3(table: Rows[np.float32], row: int, first: int, value: Triple) -> None:
    store(table[row], first, value[0])
    store(table[row + 1], first, value[1])
    store(table[row + 2], first, value[2])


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
def world_axes(vector: Triple, w: Vector) -> tuple[Triple, Triple, Triple]:
    """North, up and east, in the frame of a body with this quaternion: the rows of its rotation matrix."""
    x, y, z = vector
    return (
        (1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)),
        (2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)),
        (2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)),
    )
