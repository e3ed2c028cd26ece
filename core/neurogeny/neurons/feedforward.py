"""The L-brain's neurons: sigmoid, delay, oscillating and constant, in networks that run from inputs to outputs."""

import functools
import math

import numpy as np

from neurogeny.compiled.kernels import inline, kernel
from neurogeny.compiled.structs import Array, Constant, Element, Float32, Int16, Int32, Rows, Struct, grown
from neurogeny.compiled.vectors import Vector, convert, load, maximum, minimum, store, vector_type
from neurogeny.neurons.signals import Signals

KINDS = ("delay", "sigmoid", "oscillating", "constant", "input", "output")
DELAY, SIGMOID, OSCILLATING, CONSTANT, INPUT, OUTPUT = range(len(KINDS))
PERIODS, DELAYS = (90, 60, 30, 20), (5, 10, 20, 40)
_QUEUE, _LANES = 64, 8
_FIRST_INPUT = 1 + len(PERIODS)
_SINGLES, _DOUBLES = vector_type(np.float32, _LANES), vector_type(np.float64, _LANES)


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
    depth: Int32
    """How many units lie on the longest path to it."""


class Networks(Struct):
    """Brains end to end. A brain's slots are a zero, for what is not connected, then its inputs, then its units."""

    count: Constant
    inputs: Constant
    used: int
    starts: Array[np.int64]
    units: Array[Unit]

    def __init__(self, count: int, inputs: int) -> None:
        super().__init__(
            count=count, inputs=inputs, starts=np.zeros(count + 1, np.int64), units=np.zeros(0, Unit.dtype)
        )

    def reserve(self, units: int) -> None:
        if self.used + units > len(self.units):
            self.units = grown(self.units, 2 * self.used + units)

    def finish(self, number: int) -> None:
        """Brain `number` has all of its units."""
        self.starts[number + 1] = self.used

    @functools.cached_property
    def _schedule(self) -> "_Schedule":
        return _Schedule(self)

    def think(self, signals: Signals, step: int) -> None:
        _think(self._schedule, signals, step)

    def activity(self, number: int) -> np.ndarray:
        """By slot."""
        first, end = (self.starts[place] + place * (1 + self.inputs) for place in (number, number + 1))
        return self._schedule.values[self._schedule.places[first:end]]

    def silence(self, number: int, slot: int) -> None:
        """Before the first step, make one neuron of one brain send nothing."""
        units, place = self.units[self.starts[number] : self.starts[number + 1]], slot - 1 - self.inputs
        vars(self).pop("_schedule", None)
        for side in "first", "second":
            units[f"{side}_weight"][units[side] == slot] = 0
        if place >= 0:  # An input has no unit.
            units["kind"][place], units["bias"][place] = CONSTANT, 0


class _Schedule(Struct):
    """All brains' units in groups of one kind, each of which needs only those before it. A group is one plain loop."""

    count: Constant
    inputs: Constant
    group_count: Constant
    groups: Rows[np.int64]
    """For each: its kind, its first unit, and the end of its units."""
    values: Array[np.float32]
    """A zero, each period's wave, a row for each input, and the units."""
    first_unit: Constant
    sources: Rows[np.int32]
    weights: Rows[np.float32]
    """These two have a row for the first inputs of the units, and one for the second."""
    gains: Array[np.float32]
    biases: Array[np.float32]
    details: Array[np.int32]
    brains: Array[np.int32]
    queues: Rows[np.float32]
    """A row for each recent step, and a column for each delay."""

    def __init__(self, networks: Networks) -> None:
        count, inputs, units = networks.count, networks.inputs, networks.units[: networks.used]
        brains = np.repeat(np.arange(count, dtype=np.int32), np.diff(networks.starts))
        is_run = np.isin(units["kind"], (DELAY, SIGMOID, OUTPUT))
        depths = np.where(units["kind"] == OUTPUT, units["depth"].max(initial=0), units["depth"])
        keys = np.where(is_run, depths * len(KINDS) + units["kind"], -1)
        order = np.argsort(keys, kind="stable")
        keys, firsts, sizes = np.unique(keys[order], return_index=True, return_counts=True)
        groups = np.column_stack([keys % len(KINDS), firsts, firsts + sizes])[keys >= 0]
        first_unit = _FIRST_INPUT + inputs * count
        super().__init__(count=count, inputs=inputs, group_count=len(groups), groups=groups, first_unit=first_unit)

        origins = networks.starts[:-1] + np.arange(count) * (1 + inputs)
        self.places = places = np.zeros(len(units) + count * (1 + inputs), np.int32)
        """For each brain's slots, end to end, where they lie in `values`."""
        places[origins + 1 + np.arange(inputs)[:, None]] = np.arange(_FIRST_INPUT, first_unit).reshape(inputs, count)
        units, brains = units[order], brains[order]
        own = np.where(units["kind"] == OSCILLATING, 1 + units["detail"], first_unit + np.arange(len(units)))
        places[order + (brains + 1) * (1 + inputs)] = own

        self.sources = places[origins[brains] + [units["first"], units["second"]]]
        self.weights = np.array([units["first_weight"], units["second_weight"]])
        self.gains, self.biases = units["gain"].copy(), units["bias"].copy()
        self.details, self.brains = units["detail"].astype(np.int32), brains
        self.values = np.zeros(first_unit + len(units) + _LANES, np.float32)
        self.values[first_unit:-_LANES] = units["bias"] * (units["kind"] == CONSTANT)
        self.queues = np.zeros((_QUEUE, np.count_nonzero(units["kind"] == DELAY)), np.float32)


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
    unit.kind, unit.detail, unit.gain, unit.bias, unit.depth = kind, detail, gain, bias, 0
    unit.first, unit.first_weight = first
    unit.second, unit.second_weight = second
    for slot in unit.first, unit.second:
        if slot > networks.inputs:
            unit.depth = max(unit.depth, networks.units[networks.starts[number] + slot - 1 - networks.inputs].depth + 1)
    networks.used += 1
    return networks.inputs + networks.used - networks.starts[number]


@inline
def _tanh(value: Vector) -> Vector:
    """Lambert's continued fraction: within 1e-6 of tanh, at a fraction of its cost."""
    x = minimum(maximum(value, -7.5), 7.5)
    square = x * x
    above = 654729075 + square * (91891800 + square * (2837835 + square * (25740 + square * 55)))
    under = 654729075 + square * (310134825 + square * (18918900 + square * (315315 + square * (1485 + square))))
    return x * above / under


@inline
def _arriving(schedule: _Schedule, side: int, unit: int) -> float:
    return schedule.values[schedule.sources[side][unit]] * schedule.weights[side][unit]


@kernel
def _think(schedule: _Schedule, signals: Signals, step: int) -> None:
    values, levels, queue = schedule.values, schedule.values[schedule.first_unit :], 0
    for timing in range(len(PERIODS)):
        values[1 + timing] = math.sin(2 * math.pi * (step % PERIODS[timing]) / PERIODS[timing])
    for row in range(schedule.inputs):
        for brain in range(schedule.count):
            values[_FIRST_INPUT + row * schedule.count + brain] = signals.inputs[row][brain]
    for group in range(schedule.group_count):
        kind, first, end = schedule.groups[group][0], schedule.groups[group][1], schedule.groups[group][2]
        if kind == SIGMOID:
            for unit in range(first, end):
                total = _arriving(schedule, 0, unit) + _arriving(schedule, 1, unit) + schedule.biases[unit]
                levels[unit] = schedule.gains[unit] * total
            for unit in range(first, end, _LANES):  # What it spoils past the end has yet to be worked out.
                store(levels, unit, convert(_SINGLES, _tanh(convert(_DOUBLES, load(_SINGLES, levels, unit)))))
        elif kind == DELAY:
            for unit in range(first, end):
                levels[unit] = schedule.queues[step - DELAYS[schedule.details[unit]] & _QUEUE - 1][queue]
                schedule.queues[step & _QUEUE - 1][queue] = _arriving(schedule, 0, unit)
                queue += 1
        else:
            for unit in range(first, end):
                levels[unit] = _arriving(schedule, 0, unit)
            for unit in range(first, end, _LANES):
                store(levels, unit, minimum(maximum(load(_SINGLES, levels, unit), -1), 1))
            for unit in range(first, end):
                signals.outputs[schedule.details[unit]][schedule.brains[unit]] = levels[unit]
