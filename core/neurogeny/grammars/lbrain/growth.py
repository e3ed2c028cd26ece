"""Neurogenesis and synaptogenesis."""

import math

import numpy as np

from neurogeny.compiled.draws import below, draw
from neurogeny.compiled.kernels import inline, kernel, routine
from neurogeny.compiled.structs import Array, Constant, Element, Float64, Int32, Rows, Struct
from neurogeny.grammars.lbrain.machine import BOOLS, FLOATS, WANTS_IN, WANTS_OUT, Machine, evaluate, pop
from neurogeny.grammars.lbrain.rules import HEADER
from neurogeny.neurons.feedforward import CONSTANT, DELAY, INPUT, OSCILLATING, OUTPUT, SIGMOID, Networks, add_unit

AXES = (0, 0, 0, 1, 1, 1, 2)
SPREADS = (2.0, 1.0, 0.5, 2.0, 1.0, 0.5, 0.5)
"""Each division's axis, and how far it moves the daughters: together, an 8x8x6 lattice of unit spacing."""
MOST_CELLS = 3 * 2 ** len(AXES)
NOTHING = -1


class GrownNeuron(Element):
    x: Float64
    y: Float64
    z: Float64
    weight: Float64
    gain: Float64
    bias: Float64
    type: Int32
    kind: Int32
    rule: Int32
    timing: Int32
    """Which of the four periods or delays it has."""
    first_want: Int32
    second_want: Int32
    want_out: Int32
    first_source: Int32
    second_source: Int32
    slot: Int32
    """Where its value lies in a running network, or NOTHING if no output depends on it."""


class Embryo(Struct):
    """The settings of development, and room for one brain. Its neurons are the inputs, the outputs, then the rest."""

    reach: float
    least_happiness: Constant
    sees_position: Constant
    matches_wants: Constant
    types: Constant
    kinds: Array[np.int32]
    """Of each cell type, or NOTHING if that kind is knocked out."""
    inputs: Constant
    terminals: Constant
    machine: Machine
    genotype: Array[np.float32]
    starts: Array[np.int32]
    candidates: Rows[np.int32]
    """For each type, how many rules have it as their predicate, and then those rules."""
    untried: Array[np.int32]
    cells: Rows[np.float64]
    """x, y, z and type. The two halves hold parents and daughters by turns."""
    cell_count: int
    neurons: Array[GrownNeuron]
    count: int
    needed: Array[np.int32]


@inline
def _index_rules(embryo: Embryo, rules: int) -> None:
    for kind in range(embryo.types):
        embryo.candidates[kind][0] = 0
    start = 0
    for rule in range(rules):
        candidates = embryo.candidates[int(embryo.genotype[start])]
        candidates[0] += 1
        candidates[candidates[0]], embryo.starts[rule] = rule, start
        start += HEADER + 2 * int(embryo.genotype[start + HEADER - 1])


@routine
def _choose_rule(embryo: Embryo, cell: Array[np.float64], key: int) -> int:
    """One of the rules that apply to a cell, at random, or NOTHING. Its stacks are left in the machine.

    Trying them in random order and taking the first is a fair choice, and spares evaluating the rest.
    """
    for axis in range(3):
        embryo.machine.context[axis] = cell[axis] * embryo.sees_position
    candidates = embryo.candidates[int(cell[3])]
    for place in range(candidates[0]):
        embryo.untried[place] = candidates[1 + place]
    for left in range(candidates[0], 0, -1):
        place = below(draw(key, left), left)
        rule, embryo.untried[place] = embryo.untried[place], embryo.untried[left - 1]
        evaluate(embryo.machine, embryo.genotype[embryo.starts[rule] :])
        if pop(embryo.machine, BOOLS):
            return rule
    return NOTHING


@inline
def _set_cell(cell: Array[np.float64], x: float, y: float, z: float, kind: float) -> None:
    cell[0], cell[1], cell[2], cell[3] = x, y, z, kind


@inline
def _set_phase(machine: Machine, axis: int, count: int, is_synaptogenesis: bool) -> None:
    machine.context[3], machine.context[4], machine.context[5] = axis, count, is_synaptogenesis


@inline
def _neurogenesis(embryo: Embryo, seed: int, divisions: int) -> int:
    """Divide the axiom's three cells. Returns the row at which the last cells start."""
    parents, count = 0, 3
    for index in range(count):
        _set_cell(embryo.cells[index], 0.0, 0.0, 2.0 * (index - 1), 0.0)
    for division in range(divisions):
        _set_phase(embryo.machine, AXES[division], division, False)
        daughters, made = MOST_CELLS - parents, 0
        for index in range(count):
            parent = embryo.cells[parents + index]
            rule = _choose_rule(embryo, parent, draw(draw(seed, division), index))
            for side in range(1 if rule == NOTHING else 2):
                daughter = embryo.cells[daughters + made]
                _set_cell(daughter, parent[0], parent[1], parent[2], parent[3])
                if rule != NOTHING:
                    daughter[AXES[division]] += (2 * side - 1) * SPREADS[division]
                    daughter[3] = embryo.genotype[embryo.starts[rule] + 1 + side]
                made += 1
        parents, count = daughters, made
    embryo.cell_count = count
    return parents


@inline
def _take_parameters(neuron: GrownNeuron, machine: Machine) -> None:
    neuron.gain = neuron.bias = 0.0
    neuron.timing = 0
    if neuron.kind == SIGMOID:
        neuron.gain = 4 * max(0.01, (1 + math.tanh(pop(machine, FLOATS))) / 2)
    if neuron.kind == SIGMOID or neuron.kind == CONSTANT:
        neuron.bias = math.tanh(pop(machine, FLOATS))
    if neuron.kind == DELAY or neuron.kind == OSCILLATING:
        neuron.timing = 2 * int(pop(machine, BOOLS)) + int(pop(machine, BOOLS))
    weight = pop(machine, FLOATS)
    neuron.weight = math.tanh(weight) if weight else 1.0
    neuron.first_want, neuron.second_want = int(pop(machine, WANTS_IN)), int(pop(machine, WANTS_IN))
    neuron.want_out = int(pop(machine, WANTS_OUT))


@inline
def _differentiate(embryo: Embryo, first_cell: int, seed: int) -> None:
    """One more rule turns each protoneuron into a neuron, or none does and it is lost."""
    _set_phase(embryo.machine, -1, -1, True)
    embryo.count = embryo.terminals
    for index in range(embryo.cell_count):
        cell, neuron = embryo.cells[first_cell + index], embryo.neurons[embryo.count]
        neuron.rule = _choose_rule(embryo, cell, draw(draw(seed, len(AXES)), index))
        if neuron.rule != NOTHING:
            neuron.type = embryo.genotype[embryo.starts[neuron.rule] + 1]
            neuron.x, neuron.y, neuron.z, neuron.kind = cell[0], cell[1], cell[2], embryo.kinds[neuron.type]
            _take_parameters(neuron, embryo.machine)
            embryo.count += neuron.kind != NOTHING


@routine
def _best_axon(embryo: Embryo, target: GrownNeuron, want: int) -> int:
    """The upstream neuron within reach that is happiest with an input; on a tie the nearest, and then the first."""
    best, best_merit, limit = NOTHING, -1.0, embryo.reach**2
    for index in range(embryo.count):
        source = embryo.neurons[index]
        happiness = int(source.want_out == target.type) + int(source.type == want) if embryo.matches_wants else 2
        if happiness >= embryo.least_happiness:
            squared = (source.x - target.x) ** 2 + (source.y - target.y) ** 2 + (source.z - target.z) ** 2
            merit = 2 * limit * (happiness + 1) - squared
            if (source.x > target.x) & (squared <= limit) & (merit > best_merit + 1e-9):
                best, best_merit = index, merit
    return best


@inline
def _wire(embryo: Embryo, neuron: GrownNeuron) -> None:
    listens = neuron.kind == SIGMOID or neuron.kind == DELAY or neuron.kind == OUTPUT
    neuron.first_source = _best_axon(embryo, neuron, neuron.first_want) if listens else NOTHING
    neuron.second_source = _best_axon(embryo, neuron, neuron.second_want) if neuron.kind == SIGMOID else NOTHING


@inline
def _wire_backward(embryo: Embryo) -> int:
    """Wire the outputs and whatever feeds them, and list those in order of falling x. Returns how many they are."""
    for index in range(embryo.count):
        embryo.neurons[index].slot = 1 + index if embryo.neurons[index].kind == INPUT else NOTHING
    listed, wired = embryo.terminals - embryo.inputs, 0
    for place in range(listed):
        embryo.needed[place] = embryo.inputs + place
    while wired < listed:
        neuron = embryo.neurons[embryo.needed[wired]]
        _wire(embryo, neuron)
        for source in (neuron.first_source, neuron.second_source):
            if source != NOTHING and embryo.neurons[source].slot == NOTHING:
                embryo.neurons[source].slot, embryo.needed[listed] = 0, source
                listed += 1
        wired += 1
    for end in range(1, listed):
        place, moved = end, embryo.needed[end]
        while place and embryo.neurons[embryo.needed[place - 1]].x < embryo.neurons[moved].x:
            embryo.needed[place] = embryo.needed[place - 1]
            place -= 1
        embryo.needed[place] = moved
    return listed


@inline
def _axon(embryo: Embryo, source: int) -> tuple[int, float]:
    return (0, 0.0) if source == NOTHING else (embryo.neurons[source].slot, embryo.neurons[source].weight)


@kernel
def grow(embryo: Embryo, rules: int, seed: int, networks: Networks, number: int) -> None:
    """Develop `embryo.genotype`, and add the part that can reach an output to `networks`, as brain `number`."""
    _index_rules(embryo, rules)
    _differentiate(embryo, _neurogenesis(embryo, seed, len(AXES)), seed)
    for place in range(_wire_backward(embryo)):
        index = embryo.needed[place]
        neuron = embryo.neurons[index]
        if neuron.kind != OUTPUT or neuron.first_source != NOTHING:
            first, second = _axon(embryo, neuron.first_source), _axon(embryo, neuron.second_source)
            detail = index - embryo.inputs if neuron.kind == OUTPUT else neuron.timing
            neuron.slot = add_unit(networks, number, neuron.kind, first, second, neuron.gain, neuron.bias, detail)


@kernel
def divide(embryo: Embryo, rules: int, seed: int, divisions: int) -> int:
    """Develop `embryo.genotype` for only so many divisions. Returns the row at which its cells start."""
    _index_rules(embryo, rules)
    return _neurogenesis(embryo, seed, divisions)


@kernel
def wire_all(embryo: Embryo) -> None:
    """Also make the synapses that no output depends on."""
    for index in range(embryo.count):
        _wire(embryo, embryo.neurons[index])
