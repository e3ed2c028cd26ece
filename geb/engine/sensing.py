"""What organisms show their neighbours, and what they sense of them.

A sensed value is a sum of whole numbers, `weight * output`. It is added up in floats, which are exact below 2**24;
and as any sum from there up saturates a neuron, the order of adding never matters.
"""

import numpy as np

from geb.engine.blueprints import LONG, Blueprint, Ear, Stage
from geb.engine.state import CHANNELS, FULL_TURN, NOBODY, PLACES, SQUARE, SQUARE_BITS, Organism, Worker, World
from neurogeny.compiled.kernels import inline, routine
from neurogeny.compiled.memory import at
from neurogeny.compiled.vectors import (
    Vector,
    bits_of,
    convert,
    join,
    lane,
    load,
    mask_of,
    maximum,
    minimum,
    multiply_add,
    splat,
    store,
    total,
    vector_type,
    where,
)
from neurogeny.compiled.words import lowest_bit
from neurogeny.grammars.bitstring.bits import same_bits
from neurogeny.neurons.veto import LEVELS, ONE, SATURATED

WEIGHT_BITS = 12
INTEGERS = vector_type(np.int32, 16)
_FLOATS = vector_type(np.float32, 16)
_RUN = vector_type(np.int32, 8)
_MOST = SATURATED << WEIGHT_BITS


@inline
def square_of(world: World, x: int, y: int) -> int:
    return (y >> SQUARE_BITS) * world.length + (x >> SQUARE_BITS)


@inline
def spot_of(world: World, x: int, y: int) -> int:
    """Where a position's square lies in the first plane."""
    return world.row_starts[(y >> SQUARE_BITS) + world.window.radius] + (x >> SQUARE_BITS)


@inline
def is_repeated(world: World, x: int) -> bool:
    return x >> SQUARE_BITS < 2 * world.window.radius


@inline
def is_occupied(world: World, x: int, y: int) -> bool:
    return world.planes[spot_of(world, x, y) + PLACES * world.plane_stride] != NOBODY


@inline
def show_place(world: World, x: int, y: int, present: bool) -> None:
    """Show that an organism stands exactly here, or that this square is empty."""
    place = (x & SQUARE - 1) | (y & SQUARE - 1) << 16 if present else NOBODY
    spot = spot_of(world, x, y) + PLACES * world.plane_stride
    world.planes[spot] = world.planes[spot + world.length * is_repeated(world, x)] = place


@inline
def sum_outputs(world: World, square: int, stage: Stage) -> tuple[Vector, Vector]:
    """An organism's outputs, summed by channel and by action."""
    channels = actions = splat(INTEGERS, 0)
    outputs = world.outputs[square]
    for index in range(stage.voice_count):
        voice = stage.voices[index]
        channels = where(mask_of(INTEGERS, voice.feeds), channels + outputs[voice.node], channels)
        actions = where(mask_of(INTEGERS, voice.feeds >> CHANNELS), actions + outputs[voice.node], actions)
    return channels, actions


@inline
def _write_channels(world: World, spot: int, channels: Vector) -> None:
    planes, stride = world.planes[spot:], world.plane_stride
    for channel in range(CHANNELS):
        planes[channel * stride] = lane(channels, channel)


@inline
def show_channels(world: World, square: int, stage: Stage, channels: Vector) -> None:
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
def show(world: World, square: int) -> None:
    """Show an organism as it now is."""
    organism = world.organisms[square]
    stage = at(Stage, organism.stage)
    show_place(world, organism.x, organism.y, True)
    show_channels(world, square, stage, sum_outputs(world, square, stage)[0])


@inline
def _patch(worker: Worker, patch: int, plane: int) -> Vector:
    planes = worker.world.planes[plane * worker.world.plane_stride :]
    return join(load(_RUN, planes, worker.runs[2 * patch]), load(_RUN, planes, worker.runs[2 * patch + 1]))


@inline
def _shortest(offsets: Vector, span: int) -> Vector:
    return where(2 * offsets > span, offsets - span, where(2 * offsets < -span, offsets + span, offsets))


@inline
def weigh_neighbours(worker: Worker, organism: Organism) -> None:
    """Set each neighbour's weight, gain over distance, on the side where it stands. It is 0 on the other."""
    world, window = worker.world, worker.world.window
    row, column = organism.y >> SQUARE_BITS, (organism.x >> SQUARE_BITS) - window.radius
    column += world.length * (column < 0)
    sine, cosine = world.sines[organism.heading], world.sines[organism.heading + FULL_TURN // 4]
    x, y, strength = organism.x & SQUARE - 1, organism.y & SQUARE - 1, window.strength
    for patch in range(window.patches):
        for run in range(2 * patch, 2 * patch + 2):
            worker.runs[run] = world.row_starts[row + window.rows[run]] + column + window.columns[run]
        places = _patch(worker, patch, PLACES)
        dx = load(INTEGERS, window.dx, 16 * patch) + (places & 0xFFFF) - x
        dy = load(INTEGERS, window.dy, 16 * patch) + (places >> 16) - y
        if window.wraps:
            dx, dy = _shortest(dx, world.length * SQUARE), _shortest(dy, world.length * SQUARE)
        distances = np.sqrt(convert(_FLOATS, maximum(dx * dx + dy * dy, window.nearest_squared)))
        weights = np.floor(strength / distances)
        counted = (places != NOBODY) & mask_of(INTEGERS, window.counted[patch])
        on_right = dx * cosine + dy * sine > 0
        store(worker.weights[0], 16 * patch, where(counted & ~on_right, weights, 0))
        store(worker.weights[1], 16 * patch, where(counted & on_right, weights, 0))


@inline
def neighbour_in(worker: Worker, organism: Organism, patch: int, place: int) -> int:
    """The square in one lane of a patch."""
    length, window = worker.world.length, worker.world.window
    column = (organism.x + window.dx[16 * patch + place]) >> SQUARE_BITS
    row = (organism.y + window.dy[16 * patch + place]) >> SQUARE_BITS
    column += length * ((column < 0) - (column >= length))
    row += length * ((row < 0) - (row >= length))
    return row * length + column


@inline
def long_signal(world: World, listener: Organism, ear: Ear, square: int) -> int:
    """The sum of a neighbour's outputs that match an input whose label has no channel."""
    mine, speaker = at(Blueprint, listener.blueprint).rule_set, world.organisms[square]
    theirs, stage = at(Blueprint, speaker.blueprint).rule_set, at(Stage, speaker.stage)
    position, symbols = mine.labels[ear.label].position + 2, mine.labels[ear.label].symbols - 1
    signal = 0
    for index in range(stage.voice_count):
        voice = stage.voices[index]
        label = theirs.labels[voice.label]
        if label.symbols >= symbols and same_bits(mine.text, position, theirs.text, label.position, 2 * symbols):
            signal += world.outputs[square][voice.node]
    return signal


@inline
def may_be_heard(worker: Worker, organism: Organism, ear: Ear, patch: int) -> int:
    """A mask of the neighbours in a patch that give an ear something, or for a long label, that may."""
    on_side, shown = load(_FLOATS, worker.weights[ear.side], 16 * patch) > 0, _patch(worker, patch, ear.channel)
    if ear.channel != LONG:
        return bits_of(on_side & (shown > 0))
    needs = at(Blueprint, organism.blueprint).wiring[ear.label].needs
    return bits_of(on_side & (shown & needs == needs))


@routine
def _hear_long_label(worker: Worker, organism: Organism, ear: Ear) -> int:
    heard = 0
    for patch in range(worker.world.window.patches):
        speakers = may_be_heard(worker, organism, ear, patch)
        while speakers:
            place = lowest_bit(speakers)
            signal = long_signal(worker.world, organism, ear, neighbour_in(worker, organism, patch, place))
            heard += int(worker.weights[ear.side][16 * patch + place]) * signal
            speakers &= speakers - 1
    return heard


@inline
def _hear_channel(worker: Worker, ear: Ear) -> int:
    sums = splat(_FLOATS, 0)
    for patch in range(worker.world.window.patches):
        weights = load(_FLOATS, worker.weights[ear.side], 16 * patch)
        sums = multiply_add(weights, convert(_FLOATS, _patch(worker, patch, ear.channel)), sums)
    return total(convert(INTEGERS, minimum(sums, _MOST)))


@inline
def sense(worker: Worker, organism: Organism) -> None:
    """Fill `worker.sensed` with what arrives at each of an organism's input neurons."""
    stage = at(Stage, organism.stage)
    for block in range(worker.world.blocks):
        store(worker.sensed, 32 * block, splat(LEVELS, 0))
    if stage.ear_count:
        weigh_neighbours(worker, organism)
    for index in range(stage.ear_count):
        ear = stage.ears[index]
        heard = _hear_long_label(worker, organism, ear) if ear.channel == LONG else _hear_channel(worker, ear)
        others = load(LEVELS, worker.sensed, 32 * ear.block)
        store(
            worker.sensed, 32 * ear.block, where(mask_of(LEVELS, ear.nodes), min(heard, _MOST) >> WEIGHT_BITS, others)
        )
