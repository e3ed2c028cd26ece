"""Work between turns: founding a world, and growing its brains again in an emptied library."""

from geb.engine.births import found
from geb.engine.blueprints import Blueprint, Stage, find_blueprint, has_room, next_stage, open_library, text_hash
from geb.engine.sensing import is_occupied, show
from geb.engine.state import SQUARE, TURN_STREAM, Worker, World
from geb.engine.step import step_key
from neurogeny.compiled.arena import at
from neurogeny.compiled.chance import draw
from neurogeny.compiled.kernels import inline, kernel
from neurogeny.compiled.structs import Struct
from neurogeny.grammars.bitstring.bits import Words


@inline
def is_alive(world: World, square: int) -> bool:
    row, column = divmod(square, world.length)
    return is_occupied(world, column * SQUARE, row * SQUARE)


@kernel
def add_founders(worker: Worker) -> bool:
    """Put an organism in each square whose row of the pool is filled. False if it stopped for lack of room."""
    world = worker.world
    for square in range(world.squares):
        if world.pool.sizes[square] and not is_alive(world, square):
            if not has_room(worker.library, 0):
                return False
            found(worker, square, draw(step_key(world.seed, TURN_STREAM, 0), square))
            world.population, worker.growth_in_step = world.population + 1, 0
    return True


@kernel
def regrow(worker: Worker) -> bool:
    """Develop every organism afresh, as far as it had come, in an empty library. False if they do not fit."""
    world, library = worker.world, worker.library
    open_library(library)
    for square in range(world.squares):
        if not is_alive(world, square):
            continue
        if not has_room(library, 0):
            return False
        organism = world.organisms[square]
        organism.blueprint = find_blueprint(
            library, world.pool.words[organism.genotype], world.pool.sizes[organism.genotype]
        )
        organism.stage = library.axiom
        for passes in range(organism.passes):
            if not at(Stage, organism.stage).growing:
                break
            organism.stage = next_stage(library, at(Blueprint, organism.blueprint), at(Stage, organism.stage), passes)
            if not organism.stage:
                return False
        show(world, square)
    return True


class Text(Struct):
    words: Words


@kernel
def knock_out_code(text: Text, bits: int, salt: int) -> int:
    return text_hash(text.words, 0, bits, salt)
