"""What organisms show their neighbours, and what they sense of them.

Each organism writes its position, and its outputs summed by channel (see `brains/wiring.py`), into `world.planes`: one
grid for each. An input neuron sums one channel over the neighbours on its side, each weighted by gain over distance.

A sensed value is a sum of whole numbers, `weight * output`. It is added up in floats, which are exact below 2**24;
and as any sum from there up saturates a neuron, the order of adding never matters.
"""

import numpy as np

from geb.engine.brains.structs import FIRST_SENSE, LONG, CacheEntry, InputGroup, Stage
from geb.engine.state import (
    CHANNELS,
    FULL_TURN,
    NOBODY,
    PLACES,
    SENSE_DRAW,
    SQUARE,
    SQUARE_BITS,
    OrganismState,
    ThreadState,
    WorldState,
)
from neurogeny.compiled.calling import call_entry
from neurogeny.compiled.draws import draw
from neurogeny.compiled.kernels import inline, routine
from neurogeny.compiled.memory import at
from neurogeny.compiled.vectors import (
    Vector,
    bits_of,
    convert,
    halves,
    join,
    lane,
    load,
    mask_of,
    maximum,
    minimum,
    multiply_add,
    pair_products,
    reinterpret,
    splat,
    store,
    store_whole,
    total,
    vector_type,
    where,
)
from neurogeny.compiled.words import lowest_bit
from neurogeny.grammars.bitstring.bits import same_bits
from neurogeny.grammars.bitstring.development import HEAD_SYMBOLS, heads_match
from neurogeny.neurons.veto import LEVELS, ONE, SATURATED

WEIGHT_BITS = 12
INTEGERS = vector_type(np.int32, 16)
_FLOATS = vector_type(np.float32, 16)
_RUN = vector_type(np.int32, 8)
_PAIRS = vector_type(np.int16, 32)
_SHORT_SUMS = vector_type(np.uint16, 32)
_MOST_SUMMED = 0xFFFF // ONE
_MOST = SATURATED << WEIGHT_BITS


@inline
def wrapped(value: int, span: int) -> int:
    """For a value less than a whole span outside."""
    return value + span * ((value < 0) - (value >= span))


@inline
def square_of(world: WorldState, x: int, y: int) -> int:
    return (y >> SQUARE_BITS) * world.length + (x >> SQUARE_BITS)


@inline
def spot_of(world: WorldState, x: int, y: int) -> int:
    """Where a position's square lies in the first plane."""
    return world.row_starts[(y >> SQUARE_BITS) + world.neighbourhood.radius] + (x >> SQUARE_BITS)


@inline
def is_repeated(world: WorldState, x: int) -> bool:
    """Whether its column is also kept at the end of the row, so that a neighbourhood never has to wrap round."""
    return x >> SQUARE_BITS < 2 * world.neighbourhood.radius


@inline
def is_occupied(world: WorldState, x: int, y: int) -> bool:
    return world.planes[spot_of(world, x, y) + PLACES * world.plane_stride] != NOBODY


@inline
def is_alive(world: WorldState, square: int) -> bool:
    row, column = divmod(square, world.length)
    return is_occupied(world, column * SQUARE, row * SQUARE)


@inline
def show_place(world: WorldState, x: int, y: int, present: bool) -> None:
    """Show that an organism stands exactly here, or that this square is empty."""
    place = (x & SQUARE - 1) | (y & SQUARE - 1) << 16 if present else NOBODY
    spot = spot_of(world, x, y) + PLACES * world.plane_stride
    world.planes[spot] = world.planes[spot + world.length * is_repeated(world, x)] = place


@inline
def sum_outputs(world: WorldState, square: int, stage: Stage) -> tuple[Vector, Vector]:
    """An organism's outputs, summed by channel and by action."""
    channels = actions = splat(INTEGERS, 0)
    outputs, index = world.outputs[square], 0
    while index < stage.output_count:
        sums, end = splat(_SHORT_SUMS, 0), min(index + _MOST_SUMMED, stage.output_count)
        while index < end:
            neuron = stage.output_neurons[index]
            sums += where(mask_of(_SHORT_SUMS, neuron.feeds), splat(_SHORT_SUMS, outputs[neuron.node]), 0)
            index += 1
        by_channel, by_action = halves(sums)
        channels, actions = channels + convert(INTEGERS, by_channel), actions + convert(INTEGERS, by_action)
    return channels, actions


@inline
def _write_channels(world: WorldState, spot: int, channels: Vector) -> None:
    planes, stride = world.planes[spot:], world.plane_stride
    for channel in range(CHANNELS):
        planes[channel * stride] = lane(channels, channel)


@inline
def show_channels(world: WorldState, square: int, stage: Stage, channels: Vector) -> None:
    for index in range(world.quantity_count):
        level = int(min(max(world.amounts[index][square], 0.0), 1.0) * ONE)
        channels = where(mask_of(INTEGERS, world.quantities[index].channels), channels + level, channels)
    channels = where(mask_of(INTEGERS, 1 << LONG), stage.long_labels, channels)
    organism = world.organisms[square]
    spot = spot_of(world, organism.x, organism.y)
    _write_channels(world, spot, channels)
    if is_repeated(world, organism.x):
        _write_channels(world, spot + world.length, channels)


@routine
def show(world: WorldState, square: int) -> None:
    """Show an organism as it now is."""
    organism = world.organisms[square]
    stage = at(Stage, organism.stage)
    show_place(world, organism.x, organism.y, True)
    show_channels(world, square, stage, sum_outputs(world, square, stage)[0])


@inline
def _patch(thread: ThreadState, patch: int, plane: int) -> Vector:
    """Of the neighbourhood that was last weighed."""
    world = thread.world
    planes = world.planes[plane * world.plane_stride + thread.column :]
    runs = world.neighbourhood.runs[thread.row][2 * patch :]
    return join(load(_RUN, planes, runs[0]), load(_RUN, planes, runs[1]))


@inline
def _pairs(x: int, y: int) -> Vector:
    """The same x and y for each lane of a patch."""
    return reinterpret(_PAIRS, splat(INTEGERS, x & 0xFFFF | y << 16))


@inline
def _shortest(offsets: Vector, span: int) -> Vector:
    return where(offsets > span >> 1, offsets - span, where(offsets < -span >> 1, offsets + span, offsets))


@inline
def weigh_neighbours(thread: ThreadState, organism: OrganismState) -> None:
    """Set each neighbour's weight, gain over distance, on the side where it stands. It is 0 on the other."""
    world, neighbourhood = thread.world, thread.world.neighbourhood
    column = (organism.x >> SQUARE_BITS) - neighbourhood.radius
    thread.row, thread.column = organism.y >> SQUARE_BITS, column + world.length * (column < 0)
    rightward = _pairs(world.sines[organism.heading + FULL_TURN // 4], world.sines[organism.heading])
    own = _pairs(organism.x & SQUARE - 1, organism.y & SQUARE - 1)
    masks = neighbourhood.counted[square_of(world, organism.x, organism.y) * neighbourhood.masks_in_a_square :]
    for patch in range(neighbourhood.patches):
        places = _patch(thread, patch, PLACES)
        # Without AVX-512, combining two masks takes many instructions, so this one is made into numbers.
        counted = where(mask_of(INTEGERS, masks[patch]), places - NOBODY, 0)
        offsets = reinterpret(_PAIRS, places) + load(_PAIRS, neighbourhood.corners, 32 * patch) - own
        if neighbourhood.wraps:
            offsets = _shortest(offsets, world.length * SQUARE)
        distances = np.sqrt(convert(_FLOATS, maximum(pair_products(offsets, offsets), neighbourhood.nearest_squared)))
        weights = where(counted > 0, np.floor(neighbourhood.strength / distances), 0)
        on_right = where(pair_products(offsets, rightward) > 0, weights, 0)
        store(thread.weights[0], 16 * patch, reinterpret(INTEGERS, weights) ^ reinterpret(INTEGERS, on_right))
        store(thread.weights[1], 16 * patch, on_right)


@inline
def neighbour_in(thread: ThreadState, organism: OrganismState, patch: int, place: int) -> int:
    """The square in one lane of a patch."""
    length, neighbourhood = thread.world.length, thread.world.neighbourhood
    column = (organism.x + neighbourhood.corners[32 * patch + 2 * place]) >> SQUARE_BITS
    row = (organism.y + neighbourhood.corners[32 * patch + 2 * place + 1]) >> SQUARE_BITS
    return wrapped(row, length) * length + wrapped(column, length)


@inline
def long_signal(world: WorldState, listener: OrganismState, group: InputGroup, square: int) -> int:
    """The sum of a neighbour's outputs that match an input whose label has no channel."""
    mine, source = at(CacheEntry, listener.entry).rule_set, world.organisms[square]
    wanted, stage, signal = mine.labels[group.label], at(Stage, source.stage), 0
    symbols = wanted.symbols - 1
    for index in range(stage.output_count):
        neuron = stage.output_neurons[index]
        matches = heads_match(wanted.head >> 2, min(symbols, HEAD_SYMBOLS - 1), neuron.head)
        if symbols >= HEAD_SYMBOLS and matches:
            theirs = at(CacheEntry, source.entry).rule_set
            label = theirs.labels[neuron.label]
            bits = 2 * min(symbols, label.symbols + 1)
            matches = same_bits(mine.text, wanted.position + 2, theirs.text, label.position, bits)
        signal += world.outputs[square][neuron.node] * matches
    return signal


@inline
def possible_sources(thread: ThreadState, organism: OrganismState, group: InputGroup, patch: int) -> int:
    """A mask of the neighbours in a patch that give a group something, or for a long label, that may."""
    on_side, shown = load(_FLOATS, thread.weights[group.side], 16 * patch) > 0, _patch(thread, patch, group.channel)
    if group.channel != LONG:
        return bits_of(on_side & (shown > 0))
    needs = at(CacheEntry, organism.entry).wiring[group.label].needs
    return bits_of(on_side & (shown & needs == needs))


@routine
def _sense_long_label(thread: ThreadState, organism: OrganismState, group: InputGroup) -> int:
    sensed = 0
    for patch in range(thread.world.neighbourhood.patches):
        sources = possible_sources(thread, organism, group, patch)
        while sources:
            place = lowest_bit(sources)
            signal = long_signal(thread.world, organism, group, neighbour_in(thread, organism, patch, place))
            sensed += int(thread.weights[group.side][16 * patch + place]) * signal
            sources &= sources - 1
    return sensed


@inline
def _sense_channel(thread: ThreadState, group: InputGroup) -> int:
    sums = splat(_FLOATS, 0)
    for patch in range(thread.world.neighbourhood.patches):
        weights = load(_FLOATS, thread.weights[group.side], 16 * patch)
        sums = multiply_add(weights, convert(_FLOATS, _patch(thread, patch, group.channel)), sums)
    return total(convert(INTEGERS, minimum(sums, _MOST)))


@routine
def _call_sense(thread: ThreadState, organism: OrganismState, plugin: int, key: int) -> int:
    turn, chosen = thread.sensing_turn, thread.world.growth.plugins[plugin]
    if not chosen.function:
        return 0
    turn.actor, turn.key = square_of(thread.world, organism.x, organism.y), draw(key, SENSE_DRAW)
    turn.plugin, turn.draws, turn.column, turn.row = plugin, 0, organism.x >> SQUARE_BITS, organism.y >> SQUARE_BITS
    call_entry(chosen.function, turn, 0.0)
    if not np.isfinite(turn.sensed):
        raise ValueError("it gave a value that is nan or infinite")
    turn.plugin = NOBODY
    return int(min(max(turn.sensed * chosen.gain, 0.0) * ONE, SATURATED)) << WEIGHT_BITS


@inline
def sense(thread: ThreadState, organism: OrganismState, key: int) -> None:
    """Fill `thread.sensed` with what arrives at each of an organism's input neurons. `key` is for senses' draws."""
    stage = at(Stage, organism.stage)
    for block in range(thread.world.blocks):
        store(thread.sensed, 32 * block, splat(LEVELS, 0))
    if stage.group_count:
        weigh_neighbours(thread, organism)
    for index in range(stage.group_count):
        group = stage.input_groups[index]
        if group.channel == LONG:
            sensed = _sense_long_label(thread, organism, group)
        elif group.channel < FIRST_SENSE:
            sensed = _sense_channel(thread, group)
        else:
            sensed = _call_sense(thread, organism, group.channel - FIRST_SENSE, key)
        others = load(LEVELS, thread.sensed, 32 * group.block)
        store_whole(
            thread.sensed,
            32 * group.block,
            where(mask_of(LEVELS, group.nodes), min(sensed, _MOST) >> WEIGHT_BITS, others),
        )
