"""Growing and running L-brains from Python, for any body."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from neurogeny.grammars.lbrain import growth
from neurogeny.grammars.lbrain.growth import MOST_CELLS, NOTHING, Embryo, GrownNeuron
from neurogeny.grammars.lbrain.machine import Machine
from neurogeny.grammars.lbrain.rules import Genotype
from neurogeny.grammars.lbrain.settings import MAX_RULES, LBrainSettings
from neurogeny.neurons.feedforward import DELAY, DELAYS, INPUT, KINDS, OSCILLATING, OUTPUT, PERIODS, Networks

if TYPE_CHECKING:
    import networkx as nx


class Terminal(NamedTuple):
    """An input or output neuron, which the body provides."""

    name: str
    type: int
    position: tuple[float, float, float]


class BrainGrower:
    """Grows brains between one set of inputs and outputs."""

    def __init__(self, settings: LBrainSettings, inputs: Sequence[Terminal], outputs: Sequence[Terminal]) -> None:
        self.inputs, self.outputs, terminals = inputs, outputs, [*inputs, *outputs]
        neurons = np.zeros(len(terminals) + MOST_CELLS + 1, GrownNeuron.dtype)
        fixed = neurons[: len(terminals)]
        for name in ("rule", "first_want", "second_want", "want_out"):
            fixed[name] = NOTHING
        fixed["x"], fixed["y"], fixed["z"] = np.transpose([terminal.position for terminal in terminals])
        fixed["type"], fixed["weight"] = [terminal.type for terminal in terminals], 1
        fixed["kind"] = [INPUT] * len(inputs) + [OUTPUT] * len(outputs)
        made = [NOTHING if name in settings.knocked_out else kind for kind, name in enumerate(KINDS[:4])]
        kinds = np.repeat(made, settings.type_counts).astype(np.int32)
        self.embryo = Embryo(
            reach=settings.reach,
            least_happiness=settings.least_happiness,
            sees_position=int("position-tokens" not in settings.knocked_out),
            matches_wants=int("want-matching" not in settings.knocked_out),
            types=len(kinds),
            kinds=kinds,
            inputs=len(inputs),
            terminals=len(terminals),
            machine=Machine(),
            starts=np.zeros(MAX_RULES, np.int32),
            candidates=np.zeros((len(kinds), MAX_RULES + 1), np.int32),
            untried=np.zeros(MAX_RULES, np.int32),
            cells=np.zeros((2 * MOST_CELLS, 4)),
            neurons=neurons,
            needed=np.zeros(len(neurons), np.int32),
        )

    def grow(self, genotypes: Sequence[Genotype], seeds: Sequence[int]) -> Networks:
        """Brains to run together. A seed settles which rule is used where several apply."""
        networks = Networks(len(genotypes), len(self.inputs))
        for number, (genotype, seed) in enumerate(zip(genotypes, seeds, strict=True)):
            networks.reserve(len(self.embryo.neurons))
            self.embryo.genotype = np.frombuffer(b"".join(genotype), np.float32)
            growth.grow(self.embryo, len(genotype), seed, networks, number)
            networks.finish(number)
        return networks

    def stages(self, genotype: Genotype, seed: int) -> list[np.ndarray]:
        """The first cells, and those after each division. A row has a cell's x, y, z and type."""
        self.embryo.genotype, stages = np.frombuffer(b"".join(genotype), np.float32), []
        for divisions in range(len(growth.AXES) + 1):
            first = growth.divide(self.embryo, len(genotype), seed, divisions)
            stages.append(self.embryo.cells[first : first + self.embryo.cell_count].copy())
        return stages

    def graph(self, genotype: Genotype, seed: int) -> "nx.MultiDiGraph":
        """The whole brain. A neuron's `slot` is its place in `Networks.activity`, or -1 if it is never run."""
        import networkx as nx

        self.grow([genotype], [seed])
        growth.wire_all(self.embryo)
        graph, neurons = nx.MultiDiGraph(), self.embryo.neurons[: self.embryo.count]
        names = [terminal.name for terminal in (*self.inputs, *self.outputs)]
        for number, neuron in enumerate(neurons):
            kind, name = int(neuron["kind"]), names[number] if number < len(names) else ""
            timing = {DELAY: {"delay": DELAYS[neuron["timing"]]}, OSCILLATING: {"period": PERIODS[neuron["timing"]]}}
            graph.add_node(
                number,
                label=name or f"{KINDS[kind]} {neuron['type']}",
                role=KINDS[kind] if name else "hidden",
                kind=KINDS[kind],
                action=name * (kind == OUTPUT),
                sense=name * (kind == INPUT),
                cell_type=int(neuron["type"]),
                **{key: neuron[key].item() for key in ("rule", "x", "y", "z", "gain", "bias", "slot")},
                **timing.get(kind, {}),
            )
        for target, sources in enumerate(neurons[["first_source", "second_source"]].tolist()):
            for source in sources:
                if source != NOTHING:
                    weight = float(neurons["weight"][source])
                    graph.add_edge(source, target, kind="excitatory" if weight > 0 else "inhibitory", weight=weight)
        return graph
