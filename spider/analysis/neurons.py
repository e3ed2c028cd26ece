"""The neurons that can be watched or silenced, and the names that tables and pictures give them."""

import networkx as nx

from neurogeny.graphs import functional_core
from neurogeny.graphs.layout import neuron_meaning, neuron_name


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
