"""Moving and removing organisms. No square ever holds two."""

import numpy as np

from geb.engine.sensing import is_occupied, show, show_place, square_of
from geb.engine.state import (
    DEATH,
    FULL_TURN,
    KILL,
    NOBODY,
    SINE_BITS,
    SQUARE,
    SQUARE_BITS,
    Event,
    OrganismState,
    TurnState,
    WorldState,
)
from neurogeny.compiled.kernels import inline, routine
from neurogeny.compiled.vectors import load, store, vector_type
from neurogeny.neurons.veto import LEVELS

DRIVES = vector_type(np.int16, 16)
_ORGANISM = vector_type(np.int64, OrganismState.dtype.itemsize // 8)
_HALF = 1 << SINE_BITS - 1


@inline
def stride(world: WorldState, heading: int, distance: int) -> tuple[int, int]:
    """The change in position from going this far along a heading."""
    sine, cosine = world.sines[heading], world.sines[heading + FULL_TURN // 4]
    return (distance * sine + _HALF) >> SINE_BITS, -((distance * cosine + _HALF) >> SINE_BITS)


@inline
def squares_ahead(world: WorldState, x: int, y: int, heading: int) -> tuple[int, int]:
    """How many columns and rows away the square in front is: the first other one met in strides of a square."""
    dx, dy = stride(world, heading, SQUARE)
    x, y = (x & SQUARE - 1) + dx, (y & SQUARE - 1) + dy
    again = (x | y) >> SQUARE_BITS == 0
    return (x + dx * again) >> SQUARE_BITS, (y + dy * again) >> SQUARE_BITS


@inline
def log_event(turn: TurnState, kind: int, other: int, square: int) -> Event:
    world, event = turn.world, turn.log.events[turn.log.count]
    actor, other_organism = world.organisms[other if kind == DEATH else turn.actor], world.organisms[other]
    event.kind, event.parents, event.plugin = kind, 0, turn.plugin
    event.rank, event.square, event.child = turn.rank, square, NOBODY
    event.actor, event.other = actor.id, other_organism.id
    turn.log.count += 1
    return event


@inline
def remove(world: WorldState, square: int) -> None:
    show_place(world, world.organisms[square].x, world.organisms[square].y, False)
    world.order[world.ranks[square]] = NOBODY


@inline
def kill(turn: TurnState, square: int) -> bool:
    """An action kills only while the population is above its floor. A process always does."""
    if turn.plugin >= turn.world.growth.action_count:
        log_event(turn, DEATH, square, square)
    elif turn.world.population + turn.log.population_change > turn.population_floor:
        log_event(turn, KILL, square, square)
        turn.log.population_change -= 1
    else:
        return False
    remove(turn.world, square)
    if square == turn.actor:
        turn.actor = NOBODY
    return True


@routine
def _move_state(world: WorldState, old: int, new: int) -> None:
    """Take all that belongs to an organism to an empty square."""
    free_row = world.organisms[new].genotype
    store(world.organisms, new, load(_ORGANISM, world.organisms, old))
    world.organisms[old].genotype = free_row
    for block in range(world.blocks):
        store(world.outputs[new], 32 * block, load(LEVELS, world.outputs[old], 32 * block))
        world.vetoes[new][block] = world.vetoes[old][block]
    store(world.drives[new], 0, load(DRIVES, world.drives[old], 0))
    for index in range(world.quantity_count):
        if world.quantities[index].on_organisms:
            world.amounts[index][new] = world.amounts[index][old]
    world.ranks[new] = world.ranks[old]
    world.order[world.ranks[new]] = new
    show(world, new)


@inline
def move_to(turn: TurnState, square: int, x: int, y: int) -> bool:
    """Put an organism at a position, unless that lies in another occupied square."""
    world, organism = turn.world, turn.world.organisms[square]
    target = square_of(world, x, y)
    if (target != square) & is_occupied(world, x, y):
        return False
    show_place(world, organism.x, organism.y, target == square)
    organism.x, organism.y = x, y
    show_place(world, x, y, True)
    if target != square:
        _move_state(world, square, target)
        if square == turn.actor:
            turn.actor = target
    return True
