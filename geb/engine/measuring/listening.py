"""Who senses whom."""

import numpy as np

from geb.engine.brains.structs import FIRST_SENSE, LONG, Stage
from geb.engine.sensing import (
    WEIGHT_BITS,
    is_alive,
    long_signal,
    neighbour_in,
    possible_sources,
    sense,
    weigh_neighbours,
)
from geb.engine.state import ThreadState
from neurogeny.compiled.kernels import kernel, routine
from neurogeny.compiled.memory import at
from neurogeny.compiled.structs import Array, Rows, Struct
from neurogeny.compiled.words import lowest_bit


class _Sources(Struct):
    squares: Array[np.int64]
    """One organism's."""
    counts: Array[np.int64]
    """For each square."""
    weights: Rows[np.float64]
    """For each square, on the left and on the right."""


@routine
def _list_sources(thread: ThreadState, square: int, found: _Sources) -> int:
    """The neighbours from whose outputs an organism's input neurons now get something. Returns how many."""
    world, count = thread.world, 0
    organism = world.organisms[square]
    stage = at(Stage, organism.stage)
    weigh_neighbours(thread, organism)
    for patch in range(world.neighbourhood.patches):
        listed = 0
        for index in range(stage.group_count):
            group = stage.input_groups[index]
            sources = possible_sources(thread, organism, group, patch) & ~listed if group.channel < FIRST_SENSE else 0
            while sources:
                place = lowest_bit(sources)
                other = neighbour_in(thread, organism, patch, place)
                if group.channel != LONG or long_signal(world, organism, group, other):
                    found.squares[count], count, listed = other, count + 1, listed | 1 << place
                sources &= sources - 1
    return count


@kernel
def _sources_of(thread: ThreadState, square: int, found: _Sources) -> int:
    return _list_sources(thread, square, found)


@kernel
def _count_sources(thread: ThreadState, found: _Sources) -> None:
    for square in range(thread.world.squares):
        found.counts[square] = _list_sources(thread, square, found) if is_alive(thread.world, square) else 0


@kernel
def _weigh_sides(thread: ThreadState, found: _Sources) -> None:
    world = thread.world
    for square in range(world.squares):
        if is_alive(world, square):
            weigh_neighbours(thread, world.organisms[square])
            for side in range(2):
                for place in range(16 * world.neighbourhood.patches):
                    found.weights[square][side] += thread.weights[side][place]


def _no_sources(thread: ThreadState, **arrays: np.ndarray) -> _Sources:
    return _Sources(squares=np.empty(16 * thread.world.neighbourhood.patches, np.int64), **arrays)


def sensed_squares(thread: ThreadState, square: int) -> np.ndarray:
    found = _no_sources(thread)
    return found.squares[: _sources_of(thread, square, found)]


def count_sources(thread: ThreadState) -> np.ndarray:
    _count_sources(thread, found := _no_sources(thread, counts=np.empty(thread.world.squares, np.int64)))
    return found.counts


def crowding(thread: ThreadState) -> np.ndarray:
    _weigh_sides(thread, found := _no_sources(thread, weights=np.zeros((thread.world.squares, 2))))
    return found.weights / 2**WEIGHT_BITS


@kernel
def _sense(thread: ThreadState, square: int) -> None:
    sense(thread, thread.world.organisms[square], square)


def inputs_of(thread: ThreadState, square: int) -> np.ndarray:
    _sense(thread, square)
    return thread.sensed.copy()
