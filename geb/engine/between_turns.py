"""Work on every organism between turns: founding a world, and growing its brains again."""

from geb.engine.births import place_founder
from geb.engine.brains.growth import attach_brain, open_cache
from geb.engine.sensing import is_alive, show
from geb.engine.state import TURN_STREAM, ThreadState
from geb.engine.step import step_key
from neurogeny.compiled.draws import draw
from neurogeny.compiled.kernels import kernel
from neurogeny.grammars.bitstring.breeding import prefetch_row


@kernel
def add_founders(thread: ThreadState) -> None:
    """Put an organism in each square whose row of the pool is filled."""
    world = thread.world
    for square in range(world.squares):
        if world.pool.sizes[square]:
            place_founder(thread, square, draw(step_key(world.seed, TURN_STREAM, 0), square))
            world.population += 1


@kernel
def regrow(thread: ThreadState, first: int, end: int) -> bool:
    """Develop these squares' organisms afresh, as far as they had come, in an empty cache. False if it fills up."""
    world, cache = thread.world, thread.cache
    open_cache(cache)
    for square in range(first, end):
        prefetch_row(world.pool, world.organisms[min(square + 4, end - 1)].genotype)
        if is_alive(world, square):
            organism = world.organisms[square]
            organism.entry, organism.stage = 0, cache.axiom
            if organism.passes and not attach_brain(cache, organism, world.pool):
                return False
            show(world, square)
    return True
