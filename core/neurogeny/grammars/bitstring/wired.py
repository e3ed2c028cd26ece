"""Many grown brains, wired by label to a body whose inputs and outputs run from -1 to 1.

Each input and output has two labels, for its positive and negative sides. A neuron meets those whose label starts with
its own, or starts its own, so short labels act broadly and long ones specialise.
"""

from collections.abc import Sequence

import numpy as np

from neurogeny.compiled.draws import draw
from neurogeny.compiled.kernels import kernel
from neurogeny.compiled.memory import at
from neurogeny.compiled.structs import Array, Constant, Rows, Struct, aligned_zeros
from neurogeny.compiled.vectors import convert, load, mask_of, saturating_add, splat, store, total, vector_type, where
from neurogeny.grammars.bitstring.brain import Brain
from neurogeny.grammars.bitstring.development import Network
from neurogeny.neurons import veto
from neurogeny.neurons.signals import Signals

Sides = tuple[str, str]
_SUMS = vector_type(np.int32, 32)


def meeting(label: str, terminals: Sequence[Sides]) -> list[int]:
    """The sides that a label meets: twice the terminal's place, and one more for its negative side."""
    sides = [side for pair in terminals for side in pair]
    return [place for place, side in enumerate(sides) if side.startswith(label) or label.startswith(side)]


class WiredBrains(Struct):
    count: Constant
    blocks: Constant
    inputs: Constant
    outputs: Constant
    neurons: veto.Neurons
    networks: Array[np.int64]
    seeds: Array[np.int64]
    masks: Rows[np.uint32]
    """For each brain: by block, and by side of each input and then each output, the neurons that meet it."""
    levels: Rows[np.int16]
    vetoes: Rows[np.uint32]
    sensed: Array[np.int16]

    def __init__(self, brains: Sequence[Brain], inputs: Sequence[Sides], outputs: Sequence[Sides]) -> None:
        """The brains are of one size, noise and threshold, and have stopped growing."""
        self._brains, blocks = brains, -(-brains[0].max_neurons // 32)
        masks = np.zeros((len(brains), blocks, 2 * (len(inputs) + len(outputs))), np.uint32)
        known: dict[tuple[str, str], list[int]] = {}
        for row, brain in zip(masks, brains, strict=True):
            for number, label, role, _ in brain.neurons:
                if role != "hidden":
                    if (role, label) not in known:
                        terminals, first = (inputs, 0) if role == "input" else (outputs, 2 * len(inputs))
                        known[role, label] = [first + side for side in meeting(label, terminals)]
                    row[number >> 5, known[role, label]] |= 1 << (number & 31)
        super().__init__(
            count=len(brains),
            blocks=blocks,
            inputs=len(inputs),
            outputs=len(outputs),
            neurons=brains[0].constants,
            networks=np.array([brain.network_address for brain in brains]),
            seeds=np.array([brain.seed for brain in brains]),
            masks=masks.reshape(len(brains), -1),
            levels=aligned_zeros((len(brains), 32 * blocks), np.int16),
            vetoes=np.zeros((len(brains), blocks), np.uint32),
            sensed=aligned_zeros(32 * blocks, np.int16),
        )

    def think(self, signals: Signals, step: int) -> None:
        _think(self, signals, step)

    def activity(self, number: int) -> np.ndarray:
        return self.levels[number] / veto.ONE

    def silence(self, number: int, slot: int) -> None:
        """Before the first step, make one neuron neither excite nor veto. It changes the `Brain` that was given."""
        _remove(self, number, slot)


@kernel
def _remove(brains: WiredBrains, number: int, neuron: int) -> None:
    at(Network, brains.networks[number]).links.present[neuron >> 5] &= ~(1 << (neuron & 31))


@kernel
def _think(brains: WiredBrains, signals: Signals, step: int) -> None:
    sides = 2 * (brains.inputs + brains.outputs)
    for number in range(brains.count):
        masks, levels = brains.masks[number], brains.levels[number]
        for block in range(brains.blocks):
            sensed = splat(veto.LEVELS, 0)
            for row in range(brains.inputs):
                value = signals.inputs[row][number]
                met = mask_of(veto.LEVELS, masks[block * sides + 2 * row + (value < 0)])
                sensed = where(met, saturating_add(sensed, int(abs(value) * veto.ONE)), sensed)
            store(brains.sensed, 32 * block, sensed)
        links, key = at(Network, brains.networks[number]).links, draw(brains.seeds[number], step)
        veto.update(brains.neurons, links, brains.sensed, levels, brains.vetoes[number], key)
        for row in range(brains.outputs):
            positive = negative = 0
            for block in range(brains.blocks):
                side, values = (
                    block * sides + 2 * (brains.inputs + row),
                    convert(_SUMS, load(veto.LEVELS, levels, 32 * block)),
                )
                positive += total(where(mask_of(_SUMS, masks[side]), values, 0)) if masks[side] else 0
                negative += total(where(mask_of(_SUMS, masks[side + 1]), values, 0)) if masks[side + 1] else 0
            signals.outputs[row][number] = (min(positive, veto.ONE) - min(negative, veto.ONE)) / veto.ONE
