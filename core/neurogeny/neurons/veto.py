"""The recurrent veto neuron of Cliff, Harvey & Husbands, as Channon & Damper use it.

Values are integers in which `ONE` is 1.0. Neurons go in blocks of 32, and a mask has a bit for each in a block.
"""

import numpy as np

from neurogeny.compiled.draws import four_draws
from neurogeny.compiled.kernels import inline
from neurogeny.compiled.structs import Array, Constant, Struct, aligned_zeros
from neurogeny.compiled.vectors import (
    Vector,
    bits_of,
    convert,
    load,
    mask_of,
    maximum,
    minimum,
    reinterpret,
    saturating_add,
    splat,
    store,
    store_whole,
    vector_type,
    where,
)
from neurogeny.compiled.words import lowest_bit
from neurogeny.neurons.levels import ONE

SATURATED = 4 * ONE
"""No larger input makes a difference."""
LEVELS = vector_type(np.int16, 32)
MASKS = vector_type(np.uint32, 32)
_HALF, _FRACTIONS, _WIDE = (vector_type(kind, 16) for kind in (np.int16, np.uint16, np.uint32))


class Links(Struct, allocated=True):
    """Who excites and inhibits whom: `excites[32 * blocks * block + source]` is a mask of targets in that block."""

    blocks: int
    width: int
    """Every neuron's number is below this."""
    present: Array[np.uint32]
    excites: Array[np.uint32]
    inhibits: Array[np.uint32]


class Neurons(Struct):
    """The constants of the neuron, and working space for one network."""

    noise: Constant
    threshold: Constant
    sums: Array[np.int16]
    vetoed: Array[np.uint32]

    def __init__(self, blocks: int, noise: float, threshold: float) -> None:
        sums, vetoed = aligned_zeros(32 * blocks, np.int16), np.zeros(blocks, np.uint32)
        super().__init__(noise=round(noise * ONE), threshold=round(threshold * ONE), sums=sums, vetoed=vetoed)


@inline
def _draw_noise(neurons: Neurons, key: int, first: int) -> Vector:
    """For sixteen neurons from this one on, uniform from `-noise` to `noise`. Block b's is drawn with `key + b`."""
    fractions = reinterpret(_FRACTIONS, four_draws(key + (first >> 5), first >> 2 & 4))
    choices = splat(_FRACTIONS, 2 * neurons.noise + 1)
    return convert(_HALF, convert(_WIDE, fractions) * convert(_WIDE, choices) >> 16) - neurons.noise


@inline
def _update(
    neurons: Neurons,
    links: Links,
    sensed: Array[np.int16],
    outputs: Array[np.int16],
    vetoes: Array[np.uint32],
    key: int,
    halves: int,
) -> None:
    """The neurons lie in so many halves of blocks."""
    blocks = halves + 1 >> 1
    for block in range(blocks):
        row = 32 * links.blocks * block
        sums, vetoed = load(LEVELS, sensed, 32 * block), ~np.int64(links.present[block])
        half = 0
        while half < halves:
            # Most neurons are silent, or reach none in this block. The rest are listed, up to 64 at a time.
            first, end, sources, vetoing = 16 * half, min(half + 4, halves), 0, 0
            while half < end:
                own = int(vetoes[half >> 1]) >> 16 * (half & 1) & 0xFFFF
                linked = load(_WIDE, links.excites, row + 16 * half) | load(_WIDE, links.inhibits, row + 16 * half)
                active = (bits_of(load(_HALF, outputs, 16 * half) > 0) | own) & bits_of(linked != 0)
                sources, vetoing, half = sources | active << 16 * (half & 3), vetoing | own << 16 * (half & 3), half + 1
            while sources:
                place = lowest_bit(sources)
                output = splat(LEVELS, outputs[first + place])
                sums = saturating_add(sums, where(mask_of(LEVELS, links.excites[row + first + place]), output, 0))
                vetoed |= links.inhibits[row + first + place] & -(vetoing >> place & 1)
                sources &= sources - 1
        store(neurons.sums, 32 * block, sums)
        neurons.vetoed[block] = vetoed

    for half in range(halves):
        first = 16 * half
        noisy = saturating_add(load(_HALF, neurons.sums, first), _draw_noise(neurons, key, first))
        is_vetoed = mask_of(_HALF, neurons.vetoed[first >> 5] >> (first & 16))
        store(outputs, first, where(is_vetoed, 0, minimum(maximum(noisy >> 1, 0), ONE)))
    for block in range(blocks):
        vetoes[block] = bits_of(load(LEVELS, neurons.sums, 32 * block) >= neurons.threshold) & links.present[block]
    for half in range(halves, 2 * links.blocks):  # A fork that shrinks brains leaves old values here.
        store_whole(outputs, 16 * half, splat(_HALF, 0))
        vetoes[half >> 1] &= 0xFFFF * (half & 1)


@inline
def update(
    neurons: Neurons,
    links: Links,
    sensed: Array[np.int16],
    outputs: Array[np.int16],
    vetoes: Array[np.uint32],
    key: int,
) -> None:
    """Update all neurons together, overwriting `outputs` and `vetoes`."""
    if links.width <= 16:  # Most brains are small, and this copy of the code is compiled with no loops over blocks.
        _update(neurons, links, sensed, outputs, vetoes, key, 1)
    elif links.width <= 32:
        _update(neurons, links, sensed, outputs, vetoes, key, 2)
    else:
        _update(neurons, links, sensed, outputs, vetoes, key, links.width + 15 >> 4)


@inline
def clear(levels: Array[np.int16], block: int, mask: int) -> None:
    store_whole(levels, 32 * block, where(mask_of(LEVELS, mask), 0, load(LEVELS, levels, 32 * block)))


@inline
def reset(outputs: Array[np.int16], vetoes: Array[np.uint32], block: int, mask: int) -> None:
    """Put these neurons of a block at rest."""
    clear(outputs, block, mask)
    vetoes[block] &= ~mask
