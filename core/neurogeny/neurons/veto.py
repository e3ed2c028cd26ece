"""The recurrent veto neuron of Cliff, Harvey & Husbands, as Channon & Damper use it.

Values are integers in which `ONE` is 1.0. Neurons go in blocks of 32, and a mask has a bit for each in a block.
"""

import numpy as np

from neurogeny.compiled.draws import draw_lanes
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
    store,
    union,
    vector_type,
    where,
)
from neurogeny.neurons.levels import ONE

SATURATED = 4 * ONE
"""No larger input makes a difference."""
LEVELS = vector_type(np.int16, 32)
MASKS = vector_type(np.uint32, 32)
_HALF_WORDS = vector_type(np.uint16, 32)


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
def draw_noise(neurons: Neurons, key: int) -> Vector:
    """A block's noise, uniform from `-noise` to `noise`."""
    fractions = convert(MASKS, reinterpret(_HALF_WORDS, draw_lanes(key)))
    return convert(LEVELS, fractions * (2 * neurons.noise + 1) >> 16) - neurons.noise


@inline
def update(
    neurons: Neurons,
    links: Links,
    sensed: Array[np.int16],
    outputs: Array[np.int16],
    vetoes: Array[np.uint32],
    key: int,
) -> None:
    """Update all neurons together, overwriting `outputs` and `vetoes`. Block b's noise is drawn with `key + b`."""
    for block in range(links.blocks):
        row = 32 * links.blocks * block
        sums = load(LEVELS, sensed, 32 * block)
        for source in range(links.width):
            sums = where(mask_of(LEVELS, links.excites[row + source]), saturating_add(sums, outputs[source]), sums)
        vetoed = ~links.present[block]
        for sources in range(links.blocks):
            vetoed |= union(where(mask_of(MASKS, vetoes[sources]), load(MASKS, links.inhibits, row + 32 * sources), 0))
        store(neurons.sums, 32 * block, sums)
        neurons.vetoed[block] = vetoed

    for block in range(links.blocks):
        sums = load(LEVELS, neurons.sums, 32 * block)
        level = minimum(maximum(saturating_add(sums, draw_noise(neurons, key + block)) >> 1, 0), ONE)
        store(outputs, 32 * block, where(mask_of(LEVELS, neurons.vetoed[block]), 0, level))
        vetoes[block] = bits_of(sums >= neurons.threshold) & links.present[block]


@inline
def clear(levels: Array[np.int16], block: int, mask: int) -> None:
    store(levels, 32 * block, where(mask_of(LEVELS, mask), 0, load(LEVELS, levels, 32 * block)))


@inline
def reset(outputs: Array[np.int16], vetoes: Array[np.uint32], block: int, mask: int) -> None:
    """Put these neurons of a block at rest."""
    clear(outputs, block, mask)
    vetoes[block] &= ~mask
