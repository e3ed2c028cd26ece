"""Graphs as GraphML, GEXF and node-link JSON files."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

from neurogeny.outputs import GRAPH_FORMATS, format_of, written_whole

# networkx gives attributes of these names a meaning of their own in some format, and would not read them back.
_RESERVED_ON_NODES = {"id", "pid", "parents", "start", "end", "spells", "slices", "viz"}
_RESERVED_ON_EDGES = {"id", "key", "source", "target", "type", "start", "end", "spells", "slices", "viz"}


def write_graph(graph: nx.Graph, path: str | Path) -> None:
    """Write a brain, an ecology or a descent in the format that the extension names.

    Attributes are numbers, text or booleans; one that is `None` or nan is left out. GEXF has no place for attributes of
    the graph itself, other than its name.
    """
    suffix, plain = format_of(path, GRAPH_FORMATS), _plain_copy(graph)
    with written_whole(path) as draft:
        if suffix == ".graphml":
            nx.write_graphml(plain, draft)
        elif suffix == ".gexf":
            nx.write_gexf(plain, draft)
        else:
            draft.write_text(json.dumps(nx.node_link_data(plain, edges="edges"), indent=1) + "\n", encoding="utf-8")


def read_graph(path: str | Path, node_type: type = int) -> nx.Graph:
    """Read what `write_graph` wrote. From GraphML and GEXF it is a multigraph only if two edges join one pair."""
    suffix = format_of(path, GRAPH_FORMATS)
    if suffix == ".json":
        return nx.node_link_graph(json.loads(Path(path).read_bytes()), edges="edges")
    return (nx.read_graphml if suffix == ".graphml" else nx.read_gexf)(path, node_type=node_type)


def _plain_copy(graph: nx.Graph) -> nx.Graph:
    plain = graph.__class__()
    plain.graph.update(_plain_attributes([graph.graph], set())[0])
    nodes = _plain_attributes([values for _, values in graph.nodes(data=True)], _RESERVED_ON_NODES)
    plain.add_nodes_from(zip(map(_plain, graph), nodes, strict=True))
    edges = _plain_attributes([values for *_, values in graph.edges(data=True)], _RESERVED_ON_EDGES)
    for (source, target), values in zip(graph.edges(), edges, strict=True):
        plain.add_edge(_plain(source), _plain(target), **values)
    return plain


def _plain_attributes(rows: list[Mapping[str, Any]], reserved: set[str]) -> list[dict[str, Any]]:
    plain = [{name: _plain(value) for name, value in row.items() if not _missing(value)} for row in rows]
    if clashes := reserved.intersection(name for row in plain for name in row):
        raise ValueError(f"graph files reserve the attribute name {min(clashes)!r}: rename it")
    # GEXF types an attribute by its first value, so a whole number must not come before a fraction.
    fractional = {name for row in plain for name, value in row.items() if isinstance(value, float)}
    for row in plain:
        row.update({name: float(row[name]) for name in fractional & row.keys() if isinstance(row[name], int)})
    return plain


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _missing(value: Any) -> bool:
    return value is None or (isinstance(value, float | np.floating) and math.isnan(value))
