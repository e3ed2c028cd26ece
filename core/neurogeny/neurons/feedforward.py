"""The L-brain's neurons: sigmoid, delay, oscillating and constant, in networks that run from inputs to outputs."""

import math

import numpy as np

from neurogeny.compiled.kernels import inline, kernel
from neurogeny.compiled.structs import Array, Constant, Element, Float32, Int16, Int32, Struct, grown
from neurogeny.neurons.signals import Signals

KINDS = ("delay", "sigmoid", "oscillating", "constant", "input", "output")
DELAY, SIGMOID, OSCILLATING, CONSTANT, INPUT, OUTPUT = range(len(KINDS))
PERIODS, DELAYS = (90, 60, 30, 20), (5, 10, 20, 40)
_QUEUE = 64


class Unit(Element):
    kind: Int16
    detail: Int16
    """Which period, delay or output it has."""
    first: Int16
    second: Int16
    first_weight: Float32
    second_weight: Float32
    gain: Float32
    bias: Float32
    queue: Int32


class Networks(Struct):
    """Brains end to end. A brain's values are a zero, for what is not connected, then its inputs, then its units."""

    count: Constant
    inputs: Constant
    used: int
    queued: int
    starts: Array[np.int64]
    units: Array[Unit]
    values: Array[np.float32]
    queues: Array[np.float32]
    waves: Array[np.float32]

    def __init__(self, count: int, inputs: int) -> None:
        starts, waves = np.zeros(count + 1, np.int64), np.zeros(len(PERIODS), np.float32)
        super().__init__(count=count, inputs=inputs, starts=starts, units=np.zeros(0, Unit.dtype), waves=waves)

    def reserve(self, units: int) -> None:
        if self.used + units > len(self.units):
            self.units = grown(self.units, 2 * self.used + units)

    def finish(self, number: int) -> None:
        """Brain `number` has all of its units."""
        self.starts[number + 1] = self.used
        if number + 1 == self.count:
            self.values = np.zeros(self.used + self.count * (1 + self.inputs), np.float32)
            self.queues = np.zeros(self.queued, np.float32)

    def think(self, signals: Signals, step: int) -> None:
        _think(self, signals, step)

    def activity(self, number: int) -> np.ndarray:
        first, end = (self.starts[place] + place * (1 + self.inputs) for place in (number, number + 1))
        return self.values[first:end]

    def silence(self, number: int, slot: int) -> None:
        """Before the first step, make one neuron of one brain send nothing."""
        units, place = self.units[self.starts[number] : self.starts[number + 1]], slot - 1 - self.inputs
        for side in "first", "second":
            units[f"{side}_weight"][units[side] == slot] = 0
        if place >= 0:  # An input has no unit.
            units["kind"][place], units["bias"][place] = CONSTANT, 0


@inline
def add_unit(
    networks: Networks,
    number: int,
    kind: int,
    first: tuple[int, float],
    second: tuple[int, float],
    gain: float,
    bias: float,
    detail: int,
) -> int:
    """Add a neuron to the last brain, after those that feed it. Each input is a slot and a weight. Gives its slot."""
    unit = networks.units[networks.used]
    unit.kind, unit.detail, unit.gain, unit.bias, unit.queue = kind, detail, gain, bias, networks.queued
    unit.first, unit.first_weight = first
    unit.second, unit.second_weight = second
    networks.queued += _QUEUE * (kind == DELAY)
    networks.used += 1
    return networks.inputs + networks.used - networks.starts[number]


@inline
def _tanh(value: float) -> float:
    """Lambert's continued fraction: within 1e-6 of tanh, at a fraction of its cost."""
    x = min(max(value, -7.5), 7.5)
    square = x * x
    above = 654729075 + square * (91891800 + square * (2837835 + square * (25740 + square * 55)))
    under = 654729075 + square * (310134825 + square * (18918900 + square * (315315 + square * (1485 + square))))
    return x * above / under


@kernel
def _think(networks: Networks, signals: Signals, step: int) -> None:
    for timing in range(len(PERIODS)):
        networks.waves[timing] = math.sin(2 * math.pi * (step % PERIODS[timing]) / PERIODS[timing])
    for number in range(networks.count):
        start, slot = networks.starts[number], 1 + networks.inputs
        values = networks.values[start + number * slot :]
        for row in range(networks.inputs):
            values[1 + row] = signals.inputs[row][number]
        for index in range(start, networks.starts[number + 1]):
            unit = networks.units[index]
            arriving = values[unit.first] * unit.first_weight
            if unit.kind == OUTPUT:
                values[slot] = signals.outputs[unit.detail][number] = min(max(arriving, -1), 1)
            elif unit.kind == OSCILLATING:
                values[slot] = networks.waves[unit.detail]
            elif unit.kind == SIGMOID:
                values[slot] = _tanh(unit.gain * (arriving + values[unit.second] * unit.second_weight + unit.bias))
            elif unit.kind == DELAY:
                queue = networks.queues[unit.queue :]
                values[slot] = queue[(step - DELAYS[unit.detail]) & (_QUEUE - 1)]
                queue[step & (_QUEUE - 1)] = arriving
            else:
                values[slot] = unit.bias
            slot += 1
