"""The neurons that can be watched or silenced, and the names that tables and pictures give them."""

from typing import TYPE_CHECKING

import networkx as nx

from neurogeny.graphs import functional_core
from neurogeny.graphs.brains import BrainGraph
from neurogeny.graphs.layout import neuron_meaning, neuron_name

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_ROWS = 64


def core_slots(brain: nx.MultiDiGraph) -> dict[int, int]:
    """For each neuron of the functional core that is run, its place in the brain's activity."""
    return {number: slot for number, slot in functional_core(brain).nodes(data="slot", default=-1) if slot >= 0}


def caption(brain: nx.MultiDiGraph, number: int) -> str:
    """Such as `#40 oscillating, period 60` or `#41 delay 10`. It is empty if the neuron's sense or joint says all."""
    neuron = brain.nodes[number]
    if not (words := neuron_name(neuron)):
        return ""
    if (label := str(neuron.get("label", ""))).isalpha():
        words = label
    if "period" in neuron:
        words += f", period {neuron['period']:g}"
    if "delay" in neuron:
        words += f" {neuron['delay']:g}"
    return f"#{number} {words}"


def full_name(brain: nx.MultiDiGraph, number: int) -> str:
    return f"{caption(brain, number)} {neuron_meaning(brain.nodes[number])}".strip()


def has_weights(brain: nx.MultiDiGraph) -> bool:
    return any(abs(weight) != 1 for *_, weight in brain.edges(data="weight", default=1))


class SpiderBrainGraph(BrainGraph):
    def figure(self, title: str = "") -> "Figure":
        """The functional core: the neurons that can move a joint, with their periods, delays and weights."""
        from neurogeny.graphs.drawing import draw_brain

        core = self.core()
        nx.set_node_attributes(core, {number: caption(core, number) for number in core}, "caption")
        return draw_brain(core, title, weights=has_weights(core), max_rows=_MOST_ROWS)
