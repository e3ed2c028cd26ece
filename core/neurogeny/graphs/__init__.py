"""Any brain as a networkx graph: its measures and their nulls, its layout and its files.

A brain is a `MultiDiGraph` whose nodes are neuron numbers, with these plain attributes:

- `label`: in a bit-string brain, a string of bits.
- `role`: `input`, `hidden` or `output`.
- `action`: the action or joint that an output drives, or `""`.
- `sense`: what an input reads, or `""`.
- `rule`: the index of the rule that made the neuron, or -1 for the axiom.
- In an L-brain also `kind` (`sigmoid`, `delay`, ...) and the position `x`, `y`, `z`.

A link has a `kind`, `excitatory` or `inhibitory`, and a `weight`. Both kinds may join one pair.
Until a simulator gives it actions and senses, the graph itself has `wired=False`.

Pictures come from `neurogeny.graphs.drawing`, which imports matplotlib.
"""

from neurogeny.graphs.distance import brain_distance, brain_distances
from neurogeny.graphs.files import GRAPH_FORMATS, read_graph, write_graph
from neurogeny.graphs.measures import (
    TRIADS,
    brain_summary,
    feedback_loops,
    functional_core,
    generator_units,
    modularity,
    modules,
    triad_counts,
)
from neurogeny.graphs.merging import merged
from neurogeny.graphs.nulls import rewired

__all__ = [
    "GRAPH_FORMATS",
    "TRIADS",
    "brain_distance",
    "brain_distances",
    "brain_summary",
    "feedback_loops",
    "functional_core",
    "generator_units",
    "merged",
    "modularity",
    "modules",
    "read_graph",
    "rewired",
    "triad_counts",
    "write_graph",
]
