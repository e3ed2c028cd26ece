"""Any part of a brain, run on recorded inputs by the same neuron code as in the world."""

import networkx as nx
import numpy as np

from geb.scenario import GebScenario
from neurogeny.compiled.draws import draw
from neurogeny.compiled.kernels import kernel
from neurogeny.compiled.structs import Array, Constant, Rows, Struct, aligned_zeros
from neurogeny.neurons import veto
from neurogeny.neurons.levels import ONE

Link = tuple[int, int, str]
"""Source, target and kind."""


class _State(Struct):
    neurons: veto.Neurons
    links: veto.Links
    episodes: Constant
    turns: Constant
    repeats: Constant
    seed: Constant
    sensed: Rows[np.int16]
    """For each turn of each episode."""
    outputs: Array[np.int16]
    vetoes: Array[np.uint32]
    driver_count: Constant
    drivers: Array[np.int64]
    """The action's output neurons."""
    drives: Array[np.int16]


@kernel
def _play(state: _State) -> None:
    tick = 0
    for _ in range(state.repeats):
        for episode in range(state.episodes):
            for block in range(state.links.blocks):
                veto.reset(state.outputs, state.vetoes, block, 0xFFFFFFFF)
            for turn in range(state.turns):
                sensed = state.sensed[episode * state.turns + turn]
                veto.update(state.neurons, state.links, sensed, state.outputs, state.vetoes, draw(state.seed, tick))
                drive = 0
                for index in range(state.driver_count):
                    drive += state.outputs[state.drivers[index]]
                state.drives[tick] = min(drive, ONE)
                tick += 1


class Bench:
    """Plays episodes to parts of one brain, each from rest. Whatever the part, a neuron gets the same noise."""

    def __init__(
        self, scenario: GebScenario, brain: nx.MultiDiGraph, action: str, episodes: np.ndarray, repeats: int, seed: int
    ) -> None:
        """`episodes` has what `Engine.inputs_of` gave, by episode and turn. Each repeat has noise of its own."""
        count, turns, _ = episodes.shape
        blocks, self._shape = max(brain) // 32 + 1, (repeats, count, turns)
        sensed = aligned_zeros((count * turns, 32 * blocks), np.int16)
        sensed[:] = episodes.reshape(count * turns, -1)[:, : 32 * blocks]
        drivers = np.array([neuron for neuron, drives in brain.nodes(data="action") if drives == action], np.int64)
        excites, inhibits = self._masks = aligned_zeros((2, 32 * blocks * blocks), np.uint32)
        self._state = _State(
            neurons=veto.Neurons(blocks, scenario.brain.noise, scenario.brain.veto_threshold),
            links=veto.Links(blocks=blocks, present=np.zeros(blocks, np.uint32), excites=excites, inhibits=inhibits),
            episodes=count,
            turns=turns,
            repeats=repeats,
            seed=seed,
            sensed=sensed,
            outputs=aligned_zeros(32 * blocks, np.int16),
            vetoes=np.zeros(blocks, np.uint32),
            driver_count=len(drivers),
            drivers=drivers,
            drives=np.zeros(repeats * count * turns, np.int16),
        )

    def drives(self, neurons: list[int], links: list[Link]) -> np.ndarray:
        """The action's drive from 0 to 1, by repeat, episode and turn, with only these neurons and links."""
        wiring = self._state.links
        wiring.width, wiring.present[:], self._masks[:] = max(neurons, default=-1) + 1, 0, 0
        for neuron in neurons:
            wiring.present[neuron >> 5] |= 1 << (neuron & 31)
        for source, target, kind in links:
            masks = wiring.inhibits if kind == "inhibitory" else wiring.excites
            masks[32 * wiring.blocks * (target >> 5) + source] |= 1 << (target & 31)
        _play(self._state)
        return self._state.drives.reshape(self._shape) / ONE
