"""Who senses whom."""

import numpy as np

from geb.engine.brains.structs import FIRST_SENSE, LONG, Stage
from geb.engine.sensing import is_alive, long_signal, neighbour_in, possible_sources, weigh_neighbours
from geb.engine.state import LANDMARKS, ThreadState
from neurogeny.compiled.kernels import kernel, routine
from neurogeny.compiled.memory import at
from neurogeny.compiled.structs import Array, Rows, Struct
from neurogeny.compiled.words import lowest_bit


class _Sources(Struct):
    squares: Array[np.int64]
    """One organism's."""
    counts: Rows[np.int64]
    """By the landmarks of listener and source."""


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
def _count_pairs(thread: ThreadState, found: _Sources) -> None:
    world = thread.world
    for square in range(world.squares):
        if is_alive(world, square):
            counts = found.counts[world.organisms[square].landmark]
            for index in range(_list_sources(thread, square, found)):
                counts[world.organisms[found.squares[index]].landmark] += 1


def _no_sources(thread: ThreadState) -> _Sources:
    squares = np.empty(16 * thread.world.neighbourhood.patches, np.int64)
    return _Sources(squares=squares, counts=np.zeros((LANDMARKS, LANDMARKS), np.int64))


def sensed_squares(thread: ThreadState, square: int) -> np.ndarray:
    found = _no_sources(thread)
    return found.squares[: _sources_of(thread, square, found)]


def count_listening(thread: ThreadState) -> np.ndarray:
    """Every pair of a listener and a neighbour that it senses, by their landmarks."""
    _count_pairs(thread, found := _no_sources(thread))
    return found.counts
