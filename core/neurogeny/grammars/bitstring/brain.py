"""One brain, grown and run from Python with no world around it."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from neurogeny.compiled.draws import draw
from neurogeny.compiled.kernels import kernel
from neurogeny.compiled.memory import Allocator, address_of, at
from neurogeny.compiled.structs import Array, Rows, Struct
from neurogeny.errors import InputError
from neurogeny.grammars.bitstring import development
from neurogeny.grammars.bitstring.bits import Words
from neurogeny.grammars.bitstring.decoding import AXIOM_LABELS
from neurogeny.grammars.bitstring.development import AXIOM_NODES, ROLES, Network, RuleSet
from neurogeny.grammars.bitstring.genotypes import Rule, text_of_rules
from neurogeny.neurons import veto
from neurogeny.neurons.levels import NOISE, THRESHOLD
from neurogeny.values import SEEDS, as_seed, counted, whole

if TYPE_CHECKING:
    from neurogeny.graphs.brains import BrainGraph

_MOST_NEURONS = 2**15 - 1
"""Compiled code numbers them in 16 bits."""


class Neuron(NamedTuple):
    number: int
    label: str
    role: str
    rule: int
    """The place among the brain's rules of the one that gave it its label, or -1 for the axiom."""


class _State(Struct):
    allocator: Allocator
    neurons: veto.Neurons
    text: Words
    rule_set: int
    network: int
    count: int
    nodes: Rows[np.int32]
    links: Rows[np.uint32]
    sensed: Array[np.int16]
    outputs: Array[np.int16]
    vetoes: Array[np.uint32]


@kernel
def _begin(state: _State, words: int, rules: int) -> None:
    state.rule_set = address_of(development.read_rule_set(state.allocator, state.text, words, rules))
    state.network = address_of(development.axiom(state.allocator))


@kernel
def _idle(state: _State, rule: int) -> None:
    development.make_idle(at(RuleSet, state.rule_set), rule)


@kernel
def _develop(state: _State, max_neurons: int) -> bool:
    network = development.develop(state.allocator, at(RuleSet, state.rule_set), at(Network, state.network), max_neurons)
    for block in range(network.links.blocks):
        veto.reset(state.outputs, state.vetoes, block, network.fresh[block] | ~network.links.present[block])
    state.network = address_of(network)
    return bool(network.settled)


@kernel
def _describe(state: _State) -> int:
    network = at(Network, state.network)
    for place in range(network.count):
        number, row = network.order[place], state.nodes[place]
        row[0], row[1], row[2] = number, network.nodes[number].label, network.nodes[number].role
    for index in range(32 * network.links.blocks**2):
        state.links[0][index], state.links[1][index] = network.links.excites[index], network.links.inhibits[index]
    state.count = network.count
    return network.links.blocks


@kernel
def _update(state: _State, seed: int, tick: int) -> None:
    links = at(Network, state.network).links
    veto.update(state.neurons, links, state.sensed, state.outputs, state.vetoes, draw(seed, tick))


class Brain:
    """Starts as the axiom. Neurons keep their numbers as it grows.

    >>> brain = Brain([Rule("01", "100", "110", "000000")]).develop(passes=1)
    >>> [neuron.label for neuron in brain.neurons]
    ['100', '110', '000', '001']
    """

    def __init__(
        self,
        rules: Iterable[Rule],
        max_neurons: int = 20,
        noise: float = NOISE,
        veto_threshold: float = THRESHOLD,
        seed: int = 0,
        idle_rules: Iterable[Rule] = (),
    ) -> None:
        """`idle_rules` are among `rules`, but leave their nodes as they are."""
        self.rules, self.max_neurons = tuple(rules), max(whole(max_neurons, "max_neurons"), AXIOM_NODES)
        if self.max_neurons > _MOST_NEURONS:
            raise InputError(f"max_neurons is past the limit of {_MOST_NEURONS:,}")
        self.seed = as_seed(seed, -SEEDS)
        self._noise, self._veto_threshold, self._idle_rules = float(noise), float(veto_threshold), tuple(idle_rules)
        self.updates = 0
        self._grow_axiom()

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in vars(self).items() if name not in ("_allocators", "_state")}
        return state | {"_activity": (self._state.outputs, self._state.vetoes)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Compiled code holds addresses, so a copy is grown afresh."""
        vars(self).update(state)
        self._grow_axiom()
        self.develop(state["passes"]).set_activity(*vars(self).pop("_activity"))

    def _grow_axiom(self) -> None:
        self.passes = 0
        self.settled = self.max_neurons == AXIOM_NODES
        text, blocks = text_of_rules(self.rules), -(-self.max_neurons // 32)
        self._network_bytes = development.network_bytes.py_func(self.max_neurons)  # type: ignore[attr-defined]
        rule_bytes = development.rule_set_bytes.py_func(len(self.rules), len(text))  # type: ignore[attr-defined]
        # The rule set stays in the first allocator. The other two take turns to hold the latest network.
        self._allocators = [Allocator(size + self._network_bytes) for size in (rule_bytes, 0, 0)]
        self._state = _State(
            allocator=self._allocators[0],
            neurons=veto.Neurons(blocks, self._noise, self._veto_threshold),
            text=text,
            nodes=np.zeros((self.max_neurons, 3), np.int32),
            links=np.zeros((2, 32 * blocks * blocks), np.uint32),
            sensed=np.zeros(32 * blocks, np.int16),
            outputs=np.zeros(32 * blocks, np.int16),
            vetoes=np.zeros(blocks, np.uint32),
        )
        _begin(self._state, len(text), len(self.rules))
        for rule in self._idle_rules:
            _idle(self._state, self.rules.index(rule))

    def develop(self, passes: int = 99) -> "Brain":
        """Make this many more passes, or as many as change anything."""
        for _ in range(whole(passes, "passes")):
            if self.settled:
                break
            self._state.allocator = self._allocators[1 + self.passes % 2]
            self._state.allocator.clear()
            self.settled = _develop(self._state, self.max_neurons)
            self.passes += 1
        return self

    def update(self, sensed: Mapping[int, float] | None = None) -> np.ndarray:
        """One update, with these values arriving at the input neurons of these numbers. Returns `outputs`."""
        self._state.sensed[:] = 0
        for number, value in (sensed or {}).items():
            self._state.sensed[whole(number, "a neuron's number")] = min(round(float(value) * veto.ONE), veto.SATURATED)
        _update(self._state, self.seed, self.updates)
        self.updates += 1
        return self.outputs

    @property
    def constants(self) -> veto.Neurons:
        return self._state.neurons

    @property
    def network_address(self) -> int:
        """For compiled code. It is good until the brain develops further or is freed."""
        return self._state.network

    @property
    def outputs(self) -> np.ndarray:
        """Each neuron's output from 0 to 1, by number."""
        return self._state.outputs / veto.ONE

    @property
    def vetoes(self) -> np.ndarray:
        """Whether each neuron's veto is on, by number."""
        return np.unpackbits(self._state.vetoes.view(np.uint8), bitorder="little").astype(bool)

    def set_activity(self, outputs: np.ndarray, vetoes: np.ndarray) -> None:
        """Take over a state in the form that compiled code keeps it."""
        self._state.outputs[:], self._state.vetoes[:] = outputs, vetoes

    @property
    def neurons(self) -> list[Neuron]:
        """In the order in which development rewrites them."""
        _describe(self._state)
        labels = [*AXIOM_LABELS, *(label for rule in self.rules for label in (rule.replacement, rule.new))]
        return [
            Neuron(number, labels[label], ROLES[role], max(-1, (label - AXIOM_NODES) // 2))
            for number, label, role in self._state.nodes[: self._state.count].tolist()
        ]

    @property
    def links(self) -> list[tuple[int, int, str]]:
        """Each link's source, target and kind: `excitatory` or `inhibitory`."""
        blocks = _describe(self._state)
        masks = self._state.links[:, : 32 * blocks * blocks].copy().view(np.uint8).reshape(2, blocks, 32 * blocks, 4)
        kinds, target_blocks, sources, targets = np.nonzero(np.unpackbits(masks, axis=3, bitorder="little"))
        names = np.array(["excitatory", "inhibitory"])[kinds].tolist()
        return sorted(zip(sources.tolist(), (32 * target_blocks + targets).tolist(), names, strict=True))

    def __repr__(self) -> str:
        neurons, rules = counted(len(self.neurons), "neuron"), counted(len(self.rules), "rule")
        return f"<Brain: {neurons}, from {rules}, at pass {self.passes}>"

    def _repr_html_(self) -> str:
        from neurogeny.reports.notebooks import as_html

        return as_html(repr(self), [self.to_networkx().figure()])

    def _empty_graph(self) -> "BrainGraph":
        from neurogeny.graphs.brains import BrainGraph

        return BrainGraph(wired=False)

    def to_networkx(self) -> "BrainGraph":
        """Nodes are neuron numbers. No output has an action and no input a sense until a simulator wires them."""
        graph = self._empty_graph()
        for number, label, role, rule in self.neurons:
            graph.add_node(number, label=label, role=role, action="", sense="", rule=rule)
        graph.add_edges_from((source, target, {"kind": kind, "weight": 1.0}) for source, target, kind in self.links)
        return graph
