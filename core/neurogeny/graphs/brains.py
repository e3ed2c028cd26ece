"""A brain's graph, which can draw itself."""

from typing import TYPE_CHECKING

import networkx as nx

from neurogeny.graphs.measures import functional_core
from neurogeny.values import counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class BrainGraph(nx.MultiDiGraph):
    """To networkx it is any `MultiDiGraph`. Its copies and subgraphs draw themselves too."""

    def core(self) -> nx.MultiDiGraph:
        return functional_core(self)

    def figure(self, title: str = "") -> "Figure":
        """Like neurons are merged, and those outside its `core` are faint."""
        from neurogeny.graphs.drawing import draw_brain

        return draw_brain(self, title, self.core(), merge=True)

    def __repr__(self) -> str:
        subject = f"Circuit ({self.graph['action']})" if "action" in self.graph else "Brain"
        owner = f" of {self.name}" if self.name else ""
        return f"<{subject}{owner}: {counted(len(self), 'neuron')}, {counted(self.number_of_edges(), 'link')}>"

    def _repr_html_(self) -> str | None:
        from neurogeny.reports.notebooks import as_html

        # networkx makes graphs of this class that are no brains, such as line graphs.
        is_brain = all("role" in one for one in self.nodes.values()) and all(
            "kind" in one for one in self.edges.values()
        )
        return as_html(repr(self), [self.figure()]) if is_brain else None
