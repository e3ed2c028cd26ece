"""One step of the world: every organism takes a turn, in random order."""

import numpy as np

from geb.engine.births import give_birth
from geb.engine.brains.growth import attach_brain, next_stage
from geb.engine.brains.structs import CacheEntry, Stage
from geb.engine.prefetching import FEWEST_SQUARES, prefetch_turns
from geb.engine.sensing import INTEGERS, is_alive, is_occupied, sense, show, show_channels, sum_outputs
from geb.engine.shadow import Shadow, mirror, prefetch_parents
from geb.engine.squares import DRIVES
from geb.engine.state import (
    CHANNELS,
    DEATH,
    FIRST_PLUGIN_DRAW,
    IDLE_DRAW,
    KILL,
    LONE_REPLACEMENT,
    MAX_ACTIONS,
    NOBODY,
    NOISE_DRAW,
    ORDER_STREAM,
    REPLACEMENT,
    SHADOW_STREAM,
    SQUARE,
    SQUARE_BITS,
    SQUARE_STREAM,
    TURN_STREAM,
    OrganismState,
    ThreadState,
    WorldState,
)
from geb.engine.strips import may_go
from neurogeny.compiled.calling import call_entry
from neurogeny.compiled.draws import below, draw, four_draws
from neurogeny.compiled.kernels import inline, kernel, routine
from neurogeny.compiled.memory import at, holds
from neurogeny.compiled.vectors import bits_of, convert, join, load, mask_of, minimum, reinterpret, store, where
from neurogeny.compiled.words import lowest_bit
from neurogeny.neurons import veto

DONE, NO_ROOM, WAITING = range(3)


@inline
def step_key(seed: int, stream: int, step: int) -> int:
    return draw(draw(seed, stream), step)


@inline
def take_turn(thread: ThreadState, square: int, stage_address: int) -> None:
    """One organism's turn, in the order of Channon & Damper's main loop."""
    world, organism = thread.world, thread.world.organisms[square]
    sense(thread, organism, thread.turn.key)
    _develop(thread, organism, square, stage_address)
    links, noise = at(Stage, stage_address).links, draw(thread.turn.key, NOISE_DRAW)
    veto.update(thread.neurons, links, thread.sensed, world.outputs[square], world.vetoes[square], noise)
    _act(thread, square, _decide(thread, organism, square) | world.processes)


@inline
def _develop(thread: ThreadState, organism: OrganismState, square: int, stage_address: int) -> None:
    """Take on the next stage. Its new neurons start at rest, and have sensed nothing."""
    world = thread.world
    if stage_address != organism.stage:
        network = at(Stage, stage_address).network
        for block in range(network.links.blocks):
            veto.reset(world.outputs[square], world.vetoes[square], block, network.fresh[block])
            veto.clear(thread.sensed, block, network.fresh[block])
    organism.stage, organism.passes = stage_address, min(organism.passes + 1, world.growth.max_passes)


@inline
def _decide(thread: ThreadState, organism: OrganismState, square: int) -> int:
    """Show the new outputs and sum them into drives. Returns a bit for each action that fires."""
    world, stage = thread.world, at(Stage, organism.stage)
    channels, sums = sum_outputs(world, square, stage)
    show_channels(world, square, stage, channels)
    key = draw(thread.turn.key, IDLE_DRAW)
    low = four_draws(key, 0)
    high = four_draws(key, 4) if world.growth.action_count > 8 else low
    idle = (reinterpret(INTEGERS, join(low, high)) & 0xFFFF) * world.idle_drive >> 16
    drives = where(mask_of(INTEGERS, stage.feeds >> CHANNELS), minimum(sums, veto.ONE), idle)
    store(world.drives[square], 0, convert(DRIVES, drives))
    organism.fired = bits_of(drives > load(INTEGERS, world.thresholds, 0))
    return organism.fired


@inline
def _act(thread: ThreadState, square: int, fired: int) -> None:
    """Call each action that has fired, and then each process. A child that one asks for is born when it returns."""
    world, turn = thread.world, thread.turn
    turn.actor = square
    while fired and turn.actor != NOBODY:
        plugin, actor = lowest_bit(fired), world.organisms[turn.actor]
        turn.plugin, turn.draws, turn.mate = plugin, 0, NOBODY
        turn.column, turn.row = actor.x >> SQUARE_BITS, actor.y >> SQUARE_BITS
        call_entry(world.growth.plugins[plugin].function, turn, world.drives[turn.actor][plugin] / veto.ONE)
        if turn.mate != NOBODY and turn.actor != NOBODY:
            give_birth(thread, draw(turn.key, FIRST_PLUGIN_DRAW + 2 * plugin))
        fired &= fired - 1
    turn.plugin = NOBODY


@inline
def _has_room_for_turn(thread: ThreadState) -> bool:
    """Whether there is room for all that a turn may make."""
    world = thread.world
    return (thread.log.count + world.events_in_a_turn <= thread.log.room) & (
        thread.longest + MAX_ACTIONS * world.pool.offset <= world.pool.capacity
    )


@inline
def _next_brain_stage(thread: ThreadState, organism: OrganismState) -> int:
    """The stage that an organism's next pass gives, or 0 if the cache is full."""
    cache = thread.cache
    # It may have no entry yet, or one in another thread's cache, which only that thread may add to.
    needs_entry = at(Stage, organism.stage).growing or not organism.passes
    if (
        needs_entry
        and not holds(cache.allocator, organism.entry)
        and not attach_brain(cache, organism, thread.world.pool)
    ):
        return 0
    stage = at(Stage, organism.stage)
    return (
        next_stage(cache, at(CacheEntry, organism.entry), stage, organism.passes) if stage.growing else organism.stage
    )


@routine
def take_turns(thread: ThreadState) -> int:
    """Take the rest of this step's turns, or of its strip's. It may stop between turns, and go on when called again."""
    world = thread.world
    turn_key = step_key(world.seed, TURN_STREAM, world.step + 1)
    while thread.taken < (thread.strip.count if thread.uses_strip else world.ranked):
        thread.turn.rank = thread.strip.schedule[thread.taken].rank if thread.uses_strip else thread.taken
        if thread.uses_strip and not may_go(thread.strip, thread.taken):
            return WAITING
        if world.squares >= FEWEST_SQUARES:
            prefetch_turns(thread)
        square = world.order[thread.turn.rank]
        if square != NOBODY:
            stage_address = _next_brain_stage(thread, world.organisms[square])
            if not stage_address or not _has_room_for_turn(thread):
                return NO_ROOM
            thread.turn.key = draw(turn_key, thread.turn.rank)
            take_turn(thread, square, stage_address)
            thread.turns += 1
        thread.taken += 1
    return DONE


@routine
def shuffle(world: WorldState) -> None:
    """Rank the living at random, by Fisher and Yates' method."""
    ranked = 0
    for row in range(world.length):
        for column in range(world.length):
            world.order[ranked] = row * world.length + column
            ranked += is_occupied(world, column * SQUARE, row * SQUARE)
    key = step_key(world.seed, ORDER_STREAM, world.step + 1)
    for rank in range(ranked - 1, -1, -1):
        other = below(draw(key, rank), rank + 1)
        square = world.order[other]
        world.order[other], world.order[rank], world.ranks[square] = world.order[rank], square, rank
    world.ranked, world.order_step = ranked, world.step + 1


@inline
def _mirror_events(thread: ThreadState, shadow: Shadow) -> bool:
    key = step_key(shadow.seed, SHADOW_STREAM, thread.world.step + 1)
    fetched, count_then = shadow.mirrored if thread.world.squares >= FEWEST_SQUARES else thread.log.count, shadow.count
    while shadow.mirrored < thread.log.count:
        while fetched < min(shadow.mirrored + 8, thread.log.count):
            event = thread.log.events[fetched]
            count_then = prefetch_parents(shadow, count_then, event.kind, event.parents, draw(key, fetched))
            fetched += 1
        if shadow.longest + shadow.pool.offset > shadow.pool.capacity:
            return False
        event = thread.log.events[shadow.mirrored]
        mirror(shadow, event.kind, event.parents, draw(key, shadow.mirrored))
        shadow.mirrored += 1
    shadow.mirrored = 0
    return True


@inline
def _update_quantities(thread: ThreadState) -> None:
    """Let each plugin's quantities change with time."""
    world = thread.world
    for index in range(world.quantity_count):
        quantity = world.quantities[index]
        if quantity.each_step:
            thread.turn.plugin = quantity.plugin
            call_entry(quantity.each_step, thread.turn, np.float64(index))
            thread.turn.plugin = NOBODY
            for square in range(world.squares if quantity.channels else 0):
                if is_alive(world, square):
                    show(world, square)


@inline
def _run_square_processes(thread: ThreadState) -> None:
    """Each in turn goes over the open squares, row by row."""
    world, turn = thread.world, thread.turn
    key, turn.actor = step_key(world.seed, SQUARE_STREAM, world.step + 1), NOBODY
    for plugin in range(world.growth.first_square_process, world.growth.first_sense):
        turn.plugin = plugin
        for row in range(world.length):
            for column in range(world.length):
                if not world.has_walls or world.clearance[row * world.length + column]:
                    turn.key, turn.draws = draw(key, row * world.length + column), 0
                    turn.column, turn.row = column, row
                    call_entry(world.growth.plugins[plugin].function, turn, 0.0)
    turn.plugin, world.squares_step = NOBODY, world.step + 1


@inline
def _count_events(thread: ThreadState) -> None:
    world, births, kills, deaths = thread.world, 0, 0, 0
    for index in range(thread.log.count):
        event = thread.log.events[index]
        births += event.parents > 0
        kills += event.kind == KILL
        if event.kind == DEATH:
            world.deaths[event.plugin] += 1
            deaths += 1
        elif (event.parents != 1) | (event.kind == REPLACEMENT):
            world.interactions[LONE_REPLACEMENT if event.parents == 1 else event.kind] += 1
    world.kills += kills
    world.births += births
    world.last_birth = world.step + 1 if births else world.last_birth
    world.population += thread.log.population_change - deaths
    world.turns += thread.turns
    thread.log.population_change = thread.turns = 0


@routine
def finish_step(thread: ThreadState, shadow: Shadow) -> bool:
    """All that follows the turns. False if it stopped for lack of room."""
    world = thread.world
    if world.events_on_squares and world.squares_step <= world.step:
        if thread.log.count + world.events_on_squares > thread.log.room:
            return False
        _run_square_processes(thread)
    if shadow.enabled and not _mirror_events(thread, shadow):
        return False
    _update_quantities(thread)
    _count_events(thread)
    world.step += 1
    return True


@kernel
def advance(thread: ThreadState, shadow: Shadow, until: int) -> bool:
    """Go on to a step, or to the first that ends with nobody alive.

    False if it stopped early for lack of room: make some, and call again.
    """
    world = thread.world
    while world.step < until:
        if world.order_step <= world.step:
            shuffle(world)
            thread.taken = thread.log.count = 0
        if take_turns(thread) != DONE or not finish_step(thread, shadow):
            return False
        if not world.population:
            break
    return True
