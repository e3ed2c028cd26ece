"""Work between turns: founding a world, and growing its brains again in an emptied library."""

from geb.engine.births import found
from geb.engine.blueprints import adopt, landmark_of, open_library, text_hash
from geb.engine.foresight import fetch_genotype
from geb.engine.sensing import is_occupied, show
from geb.engine.state import SQUARE, TURN_STREAM, Worker, World
from geb.engine.step import step_key
from neurogeny.compiled.draws import draw
from neurogeny.compiled.kernels import inline, kernel
from neurogeny.compiled.structs import Struct
from neurogeny.grammars.bitstring.bits import Words


@inline
def is_alive(world: World, square: int) -> bool:
    row, column = divmod(square, world.length)
    return is_occupied(world, column * SQUARE, row * SQUARE)


@kernel
def add_founders(worker: Worker) -> None:
    """Put an organism in each square whose row of the pool is filled."""
    world = worker.world
    for square in range(world.squares):
        if world.pool.sizes[square]:
            found(worker, square, draw(step_key(world.seed, TURN_STREAM, 0), square))
    world.population, worker.growth_in_step = worker.growth_in_step, 0


@kernel
def regrow(worker: Worker, first: int, end: int) -> bool:
    """Develop these squares' organisms afresh, as far as they had come, in an empty library. False if it fills up."""
    world, library = worker.world, worker.library
    open_library(library)
    for square in range(first, end):
        fetch_genotype(world, world.organisms[min(square + 4, end - 1)])
        if is_alive(world, square):
            organism = world.organisms[square]
            organism.blueprint, organism.stage = 0, library.axiom
            if organism.passes and not adopt(library, organism, world.pool):
                return False
            show(world, square)
    return True


@kernel
def decode_newborn(worker: Worker) -> bool:
    """Give a blueprint to all that have none. False if the library fills up."""
    world = worker.world
    for square in range(world.squares):
        organism = world.organisms[square]
        if not organism.blueprint and is_alive(world, square) and not adopt(worker.library, organism, world.pool):
            return False
    return True


@kernel
def assign_landmarks(worker: Worker) -> None:
    """Every organism has a blueprint."""
    world = worker.world
    for square in range(world.squares):
        if is_alive(world, square):
            world.organisms[square].landmark = landmark_of(worker.library, world.organisms[square].blueprint)


class Text(Struct):
    words: Words


@kernel
def knock_out_code(text: Text, bits: int, salt: int) -> int:
    return text_hash(text.words, 0, bits, salt)
