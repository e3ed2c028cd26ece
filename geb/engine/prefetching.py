"""Fetching what coming turns will need. In a large world, a turn would otherwise spend most of its time on memory.

Nothing here changes the world, so it does no harm if an organism dies or moves before its turn.
"""

from geb.engine.brains.structs import Stage
from geb.engine.sensing import square_of, wrapped
from geb.engine.squares import squares_ahead
from geb.engine.state import CHANNELS, NOBODY, PLACES, SQUARE, SQUARE_BITS, OrganismState, ThreadState, WorldState
from neurogeny.compiled.kernels import inline
from neurogeny.compiled.memory import address_of, at, prefetch
from neurogeny.grammars.bitstring.breeding import prefetch_row

FEWEST_SQUARES = 1500
_LINE = 64


@inline
def _square_of_turn(thread: ThreadState, turn: int) -> int:
    if thread.uses_strip:
        return thread.world.order[thread.strip.schedule[turn].rank] if turn < thread.strip.count else NOBODY
    return thread.world.order[turn] if turn < thread.world.ranked else NOBODY


@inline
def _fetch(address: int, size: int) -> None:
    for offset in range(0, size, _LINE):
        prefetch(address + offset)


@inline
def _fetch_square(world: WorldState, square: int) -> None:
    prefetch(address_of(world.organisms[square:]))
    _fetch(address_of(world.outputs[square]), _LINE * world.blocks)
    prefetch(address_of(world.vetoes[square]))
    prefetch(address_of(world.drives[square]))
    prefetch(address_of(world.ranks[square:]))


@inline
def _square_in_front(world: WorldState, organism: OrganismState) -> int:
    columns, rows = squares_ahead(world, organism.x, organism.y, organism.heading)
    span = world.length * SQUARE
    return square_of(world, wrapped(organism.x + columns * SQUARE, span), wrapped(organism.y + rows * SQUARE, span))


@inline
def _fetch_surroundings(world: WorldState, organism: OrganismState, stage: Stage) -> None:
    row, column, radius = organism.y >> SQUARE_BITS, organism.x >> SQUARE_BITS, world.neighbourhood.radius
    for index in range(2 * radius + 1):
        planes = world.planes[world.row_starts[row + index] + column :]
        prefetch(address_of(planes[PLACES * world.plane_stride :]))
        for group in range(min(stage.group_count, 3)):
            prefetch(address_of(planes[min(stage.input_groups[group].channel, PLACES) * world.plane_stride :]))
    for channel in range(CHANNELS):
        prefetch(address_of(world.planes[world.row_starts[row + radius] + column + channel * world.plane_stride :]))


@inline
def prefetch_turns(thread: ThreadState) -> None:
    """Each stage of fetching reads what the one before has brought."""
    world = thread.world
    square = _square_of_turn(thread, thread.taken + 6)
    if square != NOBODY:
        _fetch_square(world, square)
    square = _square_of_turn(thread, thread.taken + 4)
    if square != NOBODY:
        organism = world.organisms[square]
        _fetch_square(world, _square_in_front(world, organism))
        prefetch_row(world.pool, organism.genotype)
        _fetch(organism.stage, 4 * _LINE)
        if organism.entry:
            _fetch(organism.entry, 2 * _LINE)
    square = _square_of_turn(thread, thread.taken + 2)
    if square != NOBODY:
        _fetch_brain(world, world.organisms[square])


@inline
def _fetch_brain(world: WorldState, organism: OrganismState) -> None:
    stage = at(Stage, organism.stage)
    prefetch_row(world.pool, world.organisms[_square_in_front(world, organism)].genotype)
    _fetch_surroundings(world, organism, stage)
    if organism.passes:
        # A stage lies just after its network, and a rule set just after its entry.
        _fetch(address_of(stage.network), min(organism.stage - address_of(stage.network), 24 * _LINE))
        if stage.growing:
            _fetch(stage.next - 8 * _LINE if stage.next else organism.entry + 2 * _LINE, 11 * _LINE)
