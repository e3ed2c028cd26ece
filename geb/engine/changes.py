"""Changing a world from outside, between two steps: adding, removing and moving organisms, and setting amounts."""

from typing import Any

import numpy as np

from geb.engine.births import new_id, place_newborn, random_heading
from geb.engine.host import Host
from geb.engine.limits import check_memory
from geb.engine.sensing import is_alive, show, square_of
from geb.engine.shadow import Shadow, mirror
from geb.engine.specs import Position
from geb.engine.squares import move_to, remove
from geb.engine.state import (
    ADDED,
    ARRIVAL,
    CHANGE_STREAM,
    DEATH,
    FULL_TURN,
    MAX_ACTIONS,
    NOBODY,
    SQUARE,
    SQUARE_BITS,
    ThreadState,
    WorldState,
)
from geb.engine.step import step_key
from neurogeny.compiled.draws import draw, uniform
from neurogeny.compiled.kernels import inline, kernel
from neurogeny.compiled.structs import Array, Struct
from neurogeny.errors import InputError

_SHADOW_DRAWS = 2


class _Numbers(Struct):
    values: Array[np.float64]
    squares: Array[np.int64]
    count: int


@inline
def _key(seed: int, step: int, stream: int, counter: int) -> int:
    return draw(draw(step_key(seed, CHANGE_STREAM, step), stream), counter)


@kernel
def _fill_at_random(world: WorldState, stream: int, counter: int, numbers: _Numbers) -> None:
    key = _key(world.seed, world.step, stream, counter)
    for index in range(numbers.count):
        numbers.values[index] = uniform(draw(key, index))


@kernel
def _add(thread: ThreadState, x: int, y: int, heading: int, rank: int, slot: int, stream: int, counter: int) -> int:
    world = thread.world
    child = world.organisms[square_of(world, x, y)]
    child.id, child.actor_parent, child.mate_parent = new_id(world, world.step, rank, slot), NOBODY, NOBODY
    key = _key(world.seed, world.step, stream, counter)
    place_newborn(thread, x, y, random_heading(key) if heading < 0 else heading, key)
    world.population += 1
    world.interactions[ADDED] += 1
    return child.id


@kernel
def _remove(world: WorldState, shadow: Shadow, square: int, stream: int, counter: int) -> int:
    remove(world, square)
    world.population -= 1
    if shadow.enabled:
        mirror(shadow, DEATH, 0, _key(shadow.seed, world.step, _SHADOW_DRAWS + stream, counter))
    return world.organisms[square].id


@kernel
def _move(thread: ThreadState, square: int, x: int, y: int, heading: int) -> None:
    if heading >= 0:
        thread.world.organisms[square].heading = heading
    move_to(thread.turn, square, x, y)


@kernel
def _set_amounts(world: WorldState, quantity: int, numbers: _Numbers) -> None:
    for index in range(numbers.count):
        square = numbers.squares[index]
        world.amounts[quantity][square] = numbers.values[index]
        if world.quantities[quantity].channels and is_alive(world, square):
            show(world, square)


def _fine(position: Position) -> tuple[int, int]:
    return int(position[0] * SQUARE), int(position[1] * SQUARE)


def _fine_heading(degrees: float | None) -> int:
    return -1 if degrees is None else round(degrees % 360 * (FULL_TURN / 360)) % FULL_TURN


class Changes:
    """Those made after one step: by the scenario's events, or else from Python. Squares are taken to be valid.

    Each kind has its own draws and ids, so that a checkpoint, which lies between the two, need not count them.
    """

    def __init__(self, from_python: bool) -> None:
        self.from_python, self._stream, self._draws, self._added = from_python, int(from_python), 0, 0
        self.events: list[tuple[Any, ...]] = []
        """As rows of `Engine.events`."""
        self.arrivals: dict[int, str] = {}

    @property
    def is_used(self) -> bool:
        return bool(self.from_python or self._draws or self.events)

    def random(self, host: Host, count: int) -> np.ndarray:
        self._draws += 1
        _fill_at_random(host.world, self._stream, self._draws, numbers := _Numbers(values=np.empty(count), count=count))
        return numbers.values

    def check_room(self, host: Host, bits: int, count: int) -> None:
        """Raise unless this many more can be added."""
        if bits > host.world.pool.capacity:
            check_memory(host.scenario, bits)
        plugins = len(host.spec.in_turns)
        most = host.world.squares * ((MAX_ACTIONS + 1 - self._stream - max(1, plugins)) // 2)
        if self._added + count > most:
            raise InputError(
                f"no id is left for another organism after step {host.world.step:,}: with {plugins} actions and "
                f"processes, {most:,} can be added between two steps. {'Take a step first' if most else 'Use fewer'}."
            )

    def _rank_and_slot(self, host: Host, number: int) -> tuple[int, int]:
        """An id has a slot for each plugin that could have bred it. The added take the unused ones, from the last."""
        rounds, rank = divmod(number, host.world.squares)
        return rank, MAX_ACTIONS - 1 - self._stream - 2 * rounds

    def add(self, host: Host, genotype: str, position: Position, heading: float | None) -> int:
        """The shadow gains the same genotype, since no selection brought it."""
        world, shadow, (x, y) = host.world, host.shadow, _fine(position)
        square = (y >> SQUARE_BITS) * world.length + (x >> SQUARE_BITS)
        host.make_room_for(len(genotype))
        world.pool.write_row(world.organisms["genotype"][square], genotype)
        self._draws += 1
        arguments = x, y, _fine_heading(heading), *self._rank_and_slot(host, self._added), self._stream, self._draws
        host.call(_add, host.thread, *arguments)
        if shadow.enabled:
            shadow.pool.write_row(shadow.rows[shadow.count], genotype)
            shadow.count, shadow.longest = shadow.count + 1, max(shadow.longest, len(genotype))
        self._added, host.added, identity = self._added + 1, host.added + 1, world.organisms["id"].item(square)
        self.events.append((ARRIVAL, 0, NOBODY, NOBODY, NOBODY, identity, square))
        self.arrivals[identity] = genotype
        return identity

    def remove(self, host: Host, square: int, cause: str) -> None:
        identity = _remove(host.world, host.shadow, square, self._stream, len(self.events))
        host.other_deaths[cause] += 1
        self.events.append((DEATH, 0, NOBODY, identity, identity, NOBODY, square))

    def move(self, host: Host, square: int, position: Position, heading: float | None) -> None:
        _move(host.thread, square, *_fine(position), _fine_heading(heading))

    def set_amounts(self, host: Host, quantity: int, squares: np.ndarray, amounts: np.ndarray) -> None:
        numbers = _Numbers(values=amounts.astype(np.float64), squares=squares.astype(np.int64), count=len(squares))
        _set_amounts(host.world, quantity, numbers)
