"""Bringing organisms into the world."""

from geb.engine.blueprints import Stage
from geb.engine.sensing import is_occupied, sense, show_channels, show_place, square_of, sum_outputs
from geb.engine.squares import DRIVES, log_event, remove
from geb.engine.state import BIRTH, FULL_TURN, MAX_ACTIONS, NOBODY, REPLACEMENT, SQUARE, Worker, World
from neurogeny.compiled.draws import below, draw
from neurogeny.compiled.kernels import inline, routine
from neurogeny.compiled.memory import at
from neurogeny.compiled.vectors import splat, store
from neurogeny.grammars.bitstring.breeding import breed_into
from neurogeny.neurons import veto

_BREEDING_DRAW, _HEADING_DRAW, _FIRST_PRIMING_DRAW = -1, 0, 1


@inline
def new_id(world: World, step: int, rank: int, action: int) -> int:
    """An id that depends on no other birth."""
    return (step * world.squares + rank) * MAX_ACTIONS + action


@routine
def settle(worker: Worker, x: int, y: int, key: int) -> None:
    """Make an organism of the genotype that an empty square holds. It senses once, and primes its axiom."""
    world = worker.world
    square = square_of(world, x, y)
    child, stage = world.organisms[square], at(Stage, worker.library.axiom)
    child.x, child.y, child.heading = x, y, below(draw(key, _HEADING_DRAW), FULL_TURN)
    child.blueprint, child.stage, child.passes, child.fired = 0, worker.library.axiom, 0, 0
    world.ranks[square] = world.squares  # Past every rank: the newborn wait for the next step.
    store(world.drives[square], 0, splat(DRIVES, 0))
    for block in range(world.blocks):
        store(world.outputs[square], 32 * block, splat(veto.LEVELS, 0))
        world.vetoes[square][block] = 0
    for index in range(world.quantity_count):
        if world.quantities[index].on_organisms:
            world.amounts[index][square] = world.quantities[index].start

    sense(worker, child)
    for update in range(world.priming_updates):
        noise = draw(key, _FIRST_PRIMING_DRAW + update)
        veto.update(worker.neurons, stage.links, worker.sensed, world.outputs[square], world.vetoes[square], noise)
    show_place(world, x, y, True)
    show_channels(world, square, stage, sum_outputs(world, square, stage)[0])
    worker.longest = max(worker.longest, world.pool.sizes[child.genotype])
    worker.growth_in_step += 1


@inline
def give_birth(worker: Worker, key: int) -> None:
    """Make the child that an action asked for, if mate and square still allow it."""
    world = worker.world
    actor, mate = world.organisms[worker.actor], world.organisms[worker.mate]
    x, y = worker.cradle_column * SQUARE + SQUARE // 2, worker.cradle_row * SQUARE + SQUARE // 2
    square = square_of(world, x, y)
    replaces = square == worker.mate
    if mate.id != worker.mate_id or not is_occupied(world, mate.x, mate.y) or is_occupied(world, x, y) != replaces:
        return

    row = worker.spare_genotype
    breed_into(world.pool, row, actor.genotype, mate.genotype, draw(key, _BREEDING_DRAW))
    event = log_event(worker, REPLACEMENT if replaces else BIRTH, worker.mate, square)
    event.child = new_id(world, world.step + 1, worker.rank, worker.action)
    if replaces:
        x, y = mate.x, mate.y
        remove(worker, square)
    child = world.organisms[square]
    child.id, child.actor_parent, child.mate_parent = event.child, event.actor, event.other
    child.landmark = event.actor_landmark
    child.genotype, worker.spare_genotype = row, child.genotype
    settle(worker, x, y, key)


@inline
def found(worker: Worker, square: int, key: int) -> None:
    world, founder = worker.world, worker.world.organisms[square]
    founder.id, founder.actor_parent, founder.mate_parent = new_id(world, 0, square, 0), NOBODY, NOBODY
    row, column = divmod(square, world.length)
    settle(worker, column * SQUARE + SQUARE // 2, row * SQUARE + SQUARE // 2, key)
