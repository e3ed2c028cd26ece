"""Every kind of access to memory, tried at places in and out of bounds. Only for checked mode."""

import contextlib

import numpy as np

from neurogeny.compiled.calling import tuple_reader
from neurogeny.compiled.kernels import kernel
from neurogeny.compiled.memory import Allocator, address_of, free_span, prefetch, room, take
from neurogeny.compiled.structs import Array, Element, Int32, Rows, Struct
from neurogeny.compiled.vectors import lane, lane_numbers, load, splat, store, vector_type
from neurogeny.compiled.words import publish, published

PLACES = [-(2**63), -1, *range(12), 2**61, 2**63 - 1]
"""Eight times 2**61 wraps round to 0."""
FOUR_WORDS, THREE_BYTES = vector_type(np.int64, 4), vector_type(np.int8, 3)
TABLE = np.arange(3)
ACCESSES = {}
read_pair = tuple_reader((int, float))


class Point(Element):
    x: Int32
    y: Int32


class Piece(Struct, allocated=True):
    words: Array[np.int64]
    table: Rows[np.int16]


class Memory(Struct):
    words: Array[np.int64]
    points: Array[Point]
    table: Rows[np.int16]
    unset: Array[np.int64]
    allocator: Allocator


def _memory():
    words, points, table = np.zeros(8, np.int64), np.zeros(2, Point.dtype), np.zeros((3, 5), np.int16)
    return Memory(words=words, points=points, table=table, allocator=Allocator(64))


def allows(places):
    def register(function):
        ACCESSES[function.__name__] = kernel(function), places

    return register


@allows(range(8))
def read(memory, place):
    return memory.words[place]


@allows(range(8))
def write(memory, place):
    memory.words[place] = 1


@allows(range(2))
def record(memory, place):
    memory.points[place].y = 1


@allows(())
def unset_array(memory, place):
    return memory.unset[place]


@allows(range(3))
def row(memory, place):
    return address_of(memory.table[place])


@allows(range(5))
def into_the_next_row(memory, place):
    return memory.table[1][place]


@allows(range(9))
def tail(memory, place):
    return address_of(memory.words[place:])


@allows(range(5))
def in_a_tail(memory, place):
    return memory.words[3:][place]


@allows(range(5))
def vector_load(memory, place):
    return lane(load(FOUR_WORDS, memory.words, place), 0)


@allows(range(4))
def vector_store_into_part_of_an_element(memory, place):
    store(memory.table[0], place, splat(THREE_BYTES, 1))


@allows(range(4))
def vector_lane(memory, place):
    return lane(lane_numbers(FOUR_WORDS), place)


@allows(range(8))
def atomic_write(memory, place):
    publish(memory.words[place:], 1)


@allows(range(8))
def atomic_read(memory, place):
    return published(memory.words[place:])


@allows(range(7))
def parameters(memory, place):
    return read_pair(memory.words[place:])


@allows(range(9))
def taking(memory, place):
    take(memory.allocator, np.int64, place)
    assert room(memory.allocator) == 64 - 8 * place


@allows(range(3))
def into_the_next_piece(memory, place):
    piece = take(memory.allocator, Piece, 1)
    piece.words = take(memory.allocator, np.int64, 3)
    take(memory.allocator, np.int64, 2)
    piece.words[place] = 1


@allows(range(3))
def rows_in_a_piece(memory, place):
    piece = take(memory.allocator, Piece, 1)
    piece.table = memory.table
    return piece.table[place][4]


@allows(range(6))
def free_room(memory, place):
    take(memory.allocator, np.int64, 2)
    free_span(memory.allocator, Point)[place].x = 1


@allows(range(-3, 3))
def numpy_array(memory, place):
    return TABLE[place]


@allows(PLACES)
def prefetching(memory, place):
    prefetch(address_of(memory.words) + place)


def outcomes():
    """For each access, the places at which it raised no `IndexError`."""
    passed = {name: [] for name in ACCESSES}
    for name, (access, _) in ACCESSES.items():
        for place in PLACES:
            with contextlib.suppress(IndexError):
                access(_memory(), place)
                passed[name].append(place)
    return passed
