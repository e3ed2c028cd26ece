"""Births and founders: breeding a genotype, and putting the new organism in its square."""

from geb.engine.brains.structs import Stage
from geb.engine.sensing import is_occupied, sense, show_channels, show_place, square_of, sum_outputs
from geb.engine.squares import DRIVES, log_event, remove
from geb.engine.state import ALONE, BIRTH, FULL_TURN, MAX_ACTIONS, NOBODY, REPLACEMENT, SQUARE, ThreadState, WorldState
from neurogeny.compiled.draws import below, draw
from neurogeny.compiled.kernels import inline, routine
from neurogeny.compiled.memory import at
from neurogeny.compiled.vectors import splat, store
from neurogeny.grammars.bitstring.breeding import breed_into
from neurogeny.neurons import veto

_COPYING_DRAW, BREEDING_DRAW, _HEADING_DRAW, _FIRST_PRIMING_DRAW = -3, -1, 0, 1


@inline
def new_id(world: WorldState, step: int, rank: int, plugin: int) -> int:
    """An id that depends on no other birth."""
    return (step * world.squares + rank) * MAX_ACTIONS + plugin


@inline
def random_heading(key: int) -> int:
    return below(draw(key, _HEADING_DRAW), FULL_TURN)


@routine
def place_newborn(thread: ThreadState, x: int, y: int, heading: int, key: int) -> None:
    """Start an organism, with the axiom for its brain, in an empty square whose `genotype` has been filled in.

    It senses once, and its neurons are updated. Its brain starts to develop on its first turn, in the next step.
    """
    world = thread.world
    square = square_of(world, x, y)
    child, stage = world.organisms[square], at(Stage, thread.cache.axiom)
    child.x, child.y, child.heading = x, y, heading
    child.entry, child.stage, child.passes, child.fired = 0, thread.cache.axiom, 0, 0
    world.ranks[square] = world.squares  # No turn has this rank: it waits for the next step.
    store(world.drives[square], 0, splat(DRIVES, 0))
    for block in range(world.blocks):
        store(world.outputs[square], 32 * block, splat(veto.LEVELS, 0))
        world.vetoes[square][block] = 0
    for index in range(world.quantity_count):
        if world.quantities[index].on_organisms:
            world.amounts[index][square] = world.quantities[index].start

    if world.growth.plugin_count > world.growth.first_sense:
        show_place(world, x, y, True)  # A sense may ask about the child itself. Doing this early slows the rest.
    sense(thread, child, key)
    for update in range(world.priming_updates):
        noise = draw(key, _FIRST_PRIMING_DRAW + update)
        veto.update(thread.neurons, stage.links, thread.sensed, world.outputs[square], world.vetoes[square], noise)
    show_place(world, x, y, True)
    show_channels(world, square, stage, sum_outputs(world, square, stage)[0])
    thread.longest = max(thread.longest, world.pool.sizes[child.genotype])


@inline
def _row_to_copy(world: WorldState, mother: int, father: int, chance: int) -> int:
    """A list of rules cannot be crossed, so a child takes one whole."""
    if world.stock:
        return world.squares + 1 + below(chance, world.stock)
    return father if chance & 1 else mother


@inline
def give_birth(thread: ThreadState, key: int) -> None:
    """Make the child that a plugin asked for, if mate and square still allow it."""
    world, turn = thread.world, thread.turn
    other, parents = (turn.actor, 1) if turn.mate == ALONE else (turn.mate, world.parents)
    actor, mate = world.organisms[turn.actor], world.organisms[other]
    x, y = turn.child_column * SQUARE + SQUARE // 2, turn.child_row * SQUARE + SQUARE // 2
    square = square_of(world, x, y)
    replaces = square == turn.mate
    if mate.id != turn.mate_id or not is_occupied(world, mate.x, mate.y) or is_occupied(world, x, y) != replaces:
        return

    row = thread.spare_genotype
    # A lone parent is crossed with itself, which is how its child's genotype can change length.
    mother, father = actor.genotype, mate.genotype if parents == 2 else actor.genotype
    if world.growth.listed_rules:
        mother = father = _row_to_copy(world, mother, father, draw(key, _COPYING_DRAW))
    breed_into(world.pool, row, mother, father, draw(key, BREEDING_DRAW))
    event = log_event(turn, REPLACEMENT if replaces else BIRTH, other, square)
    event.child, event.parents = new_id(world, world.step + 1, turn.rank, turn.plugin), parents
    if replaces:
        x, y = mate.x, mate.y
        remove(world, square)
    else:
        turn.log.population_change += 1
    child = world.organisms[square]
    child.id, child.actor_parent, child.mate_parent = event.child, event.actor, event.other if parents == 2 else NOBODY
    child.genotype, thread.spare_genotype = row, child.genotype  # The empty square's row becomes the spare.
    place_newborn(thread, x, y, random_heading(key), key)


@inline
def place_founder(thread: ThreadState, square: int, key: int) -> None:
    world, founder = thread.world, thread.world.organisms[square]
    founder.id, founder.actor_parent, founder.mate_parent = new_id(world, 0, square, 0), NOBODY, NOBODY
    row, column = divmod(square, world.length)
    place_newborn(thread, column * SQUARE + SQUARE // 2, row * SQUARE + SQUARE // 2, random_heading(key), key)
