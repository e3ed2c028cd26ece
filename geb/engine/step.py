"""One step of the world: every organism takes a turn, in random order."""

import numpy as np

from geb.engine.births import give_birth
from geb.engine.blueprints import Blueprint, Stage, adopt, landmark_of, next_stage
from geb.engine.calls import call_action
from geb.engine.foresight import FEWEST_SQUARES, look_ahead
from geb.engine.sensing import INTEGERS, is_occupied, sense, show, show_channels, sum_outputs
from geb.engine.shadow import Shadow, mirror
from geb.engine.squares import DRIVES
from geb.engine.state import (
    CHANNELS,
    FAILED,
    FIRST_ACTION_DRAW,
    IDLE_DRAW,
    KILL,
    LANDMARKS,
    MAX_ACTIONS,
    NOBODY,
    NOISE_DRAW,
    ORDER_STREAM,
    SHADOW_STREAM,
    SQUARE,
    SQUARE_BITS,
    TURN_STREAM,
    Organism,
    Worker,
    World,
)
from geb.engine.strips import may_go
from neurogeny.compiled.draws import below, draw, draw_lanes
from neurogeny.compiled.kernels import inline, kernel, routine
from neurogeny.compiled.memory import at, holds
from neurogeny.compiled.vectors import bits_of, convert, load, mask_of, minimum, reinterpret, store, where
from neurogeny.compiled.words import lowest_bit
from neurogeny.neurons import veto

DONE, NO_ROOM, WAITING = range(3)


@inline
def step_key(seed: int, stream: int, step: int) -> int:
    return draw(draw(seed, stream), step)


@inline
def take_turn(worker: Worker, square: int, grown: int) -> None:
    """One organism's turn, in the order of Channon & Damper's main loop."""
    world, organism = worker.world, worker.world.organisms[square]
    sense(worker, organism)
    _develop(worker, organism, square, grown)
    links, noise = at(Stage, grown).links, draw(worker.key, NOISE_DRAW)
    veto.update(worker.neurons, links, worker.sensed, world.outputs[square], world.vetoes[square], noise)
    _act(worker, square, _decide(worker, organism, square))


@inline
def _develop(worker: Worker, organism: Organism, square: int, grown: int) -> None:
    """Take on the next stage. Its new neurons start at rest, and have sensed nothing."""
    world = worker.world
    if grown != organism.stage:
        network = at(Stage, grown).network
        for block in range(network.links.blocks):
            veto.reset(world.outputs[square], world.vetoes[square], block, network.fresh[block])
            veto.clear(worker.sensed, block, network.fresh[block])
    organism.stage, organism.passes = grown, min(organism.passes + 1, world.growth.max_passes)


@inline
def _decide(worker: Worker, organism: Organism, square: int) -> int:
    """Show the new outputs and sum them into drives. Returns a bit for each action that fires."""
    world, stage = worker.world, at(Stage, organism.stage)
    channels, sums = sum_outputs(world, square, stage)
    show_channels(world, square, stage, channels)
    idle = (reinterpret(INTEGERS, draw_lanes(draw(worker.key, IDLE_DRAW))) & 0xFFFF) * world.idle_drive >> 16
    drives = where(mask_of(INTEGERS, stage.feeds >> CHANNELS), minimum(sums, veto.ONE), idle)
    store(world.drives[square], 0, convert(DRIVES, drives))
    organism.fired = bits_of(drives > load(INTEGERS, world.thresholds, 0))
    return organism.fired


@inline
def _act(worker: Worker, square: int, fired: int) -> None:
    world = worker.world
    worker.actor = square
    while fired and worker.actor != NOBODY:
        action, actor = lowest_bit(fired), world.organisms[worker.actor]
        worker.action, worker.draws, worker.mate = action, 0, NOBODY
        worker.column, worker.row = actor.x >> SQUARE_BITS, actor.y >> SQUARE_BITS
        call_action(world.growth.actions[action].function, worker, world.drives[worker.actor][action] / veto.ONE)
        if worker.mate == FAILED:
            raise RuntimeError("an interpreted action failed")
        if worker.mate != NOBODY and worker.actor != NOBODY:
            give_birth(worker, draw(worker.key, FIRST_ACTION_DRAW + 2 * action))
        fired &= fired - 1
    worker.action = NOBODY


@inline
def _is_ready(worker: Worker) -> bool:
    """Whether there is room for all that a turn may make."""
    world = worker.world
    return (worker.event_count + world.events_in_a_turn <= worker.event_room) & (
        worker.longest + MAX_ACTIONS * world.pool.offset <= world.pool.capacity
    )


@inline
def _stage_after_turn(worker: Worker, organism: Organism) -> int:
    """The stage that an organism's next pass gives, or 0 if the library is full."""
    library = worker.library
    if at(Stage, organism.stage).growing or not organism.passes:
        # It has no blueprint yet, or one in another thread's library, which only that thread may add to.
        if not holds(library.allocator, organism.blueprint) and not adopt(library, organism, worker.world.pool):
            return 0
        if not organism.passes:
            organism.landmark = landmark_of(library, organism.blueprint)
    stage = at(Stage, organism.stage)
    return (
        next_stage(library, at(Blueprint, organism.blueprint), stage, organism.passes)
        if stage.growing
        else organism.stage
    )


@routine
def take_turns(worker: Worker) -> int:
    """Take the rest of this step's turns, or of its strip's. It may stop between turns, and go on when called again."""
    world = worker.world
    turn_key = step_key(world.seed, TURN_STREAM, world.step + 1)
    while worker.taken < (worker.strip.count if worker.shares else world.due):
        worker.rank = worker.strip.appointments[worker.taken].rank if worker.shares else worker.taken
        if worker.shares and not may_go(worker.strip, worker.taken):
            return WAITING
        if world.squares >= FEWEST_SQUARES:
            look_ahead(worker)
        square = world.order[worker.rank]
        if square != NOBODY:
            grown = _stage_after_turn(worker, world.organisms[square])
            if not grown or not _is_ready(worker):
                return NO_ROOM
            worker.key = draw(turn_key, worker.rank)
            take_turn(worker, square, grown)
            worker.turns += 1
        worker.taken += 1
    return DONE


@routine
def shuffle(world: World) -> None:
    """Rank the living at random, by Fisher and Yates' method."""
    due = 0
    for row in range(world.length):
        for column in range(world.length):
            world.order[due] = row * world.length + column
            due += is_occupied(world, column * SQUARE, row * SQUARE)
    key = step_key(world.seed, ORDER_STREAM, world.step + 1)
    for rank in range(due - 1, -1, -1):
        other = below(draw(key, rank), rank + 1)
        square = world.order[other]
        world.order[other], world.order[rank], world.ranks[square] = world.order[rank], square, rank
    world.due, world.order_step = due, world.step + 1


@inline
def _mirror_events(worker: Worker, shadow: Shadow) -> bool:
    key = step_key(shadow.seed, SHADOW_STREAM, worker.world.step + 1)
    while shadow.mirrored < worker.event_count:
        if shadow.longest + shadow.pool.offset > shadow.pool.capacity:
            return False
        mirror(shadow, worker.events[shadow.mirrored].kind, draw(key, shadow.mirrored))
        shadow.mirrored += 1
    shadow.mirrored = 0
    return True


@inline
def _tend_quantities(worker: Worker) -> None:
    """Let each plugin's quantities change with time."""
    world = worker.world
    for index in range(world.quantity_count):
        quantity = world.quantities[index]
        if quantity.each_step:
            worker.action, worker.mate = quantity.action, NOBODY
            call_action(quantity.each_step, worker, np.float64(index))
            if worker.mate == FAILED:
                raise RuntimeError("an interpreted action failed")
            worker.action = NOBODY
            for square in range(world.squares if quantity.channels else 0):
                if is_occupied(world, square % world.length * SQUARE, square // world.length * SQUARE):
                    show(world, square)


@routine
def finish_step(worker: Worker, shadow: Shadow) -> bool:
    """Account for the step's events. False if the shadow stopped for lack of room."""
    world = worker.world
    if shadow.enabled and not _mirror_events(worker, shadow):
        return False
    kills = 0
    for index in range(worker.event_count):
        event = worker.events[index]
        world.interactions[(event.kind * LANDMARKS + event.actor_landmark) * LANDMARKS + event.other_landmark] += 1
        kills += event.kind == KILL
    _tend_quantities(worker)
    world.step += 1
    world.kills += kills
    world.births += worker.event_count - kills
    world.last_birth = world.step if worker.event_count > kills else world.last_birth
    world.population += worker.growth_in_step
    world.turns += worker.turns
    worker.growth_in_step = worker.turns = 0
    return True


@kernel
def advance(worker: Worker, shadow: Shadow, until: int) -> bool:
    """Go on to a step, or to extinction. False if it stopped early for lack of room: make some, and call again."""
    world = worker.world
    while world.step < until and world.population:
        if world.order_step <= world.step:
            shuffle(world)
            worker.taken = worker.event_count = 0
        if take_turns(worker) != DONE or not finish_step(worker, shadow):
            return False
    return True
