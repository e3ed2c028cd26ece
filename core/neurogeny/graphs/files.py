"""Graphs as GraphML, GEXF and node-link JSON files."""

import json
import math
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

from neurogeny.errors import InputError
from neurogeny.graphs.markup import KEY, Edge, Parts, Values, gexf, graphml, read_markup
from neurogeny.outputs import GRAPH_FORMATS, format_of, written_whole
from neurogeny.values import as_path

# networkx gives attributes of these names a meaning of their own in some format, and would not read them back.
_RESERVED_ON_BOTH = {"id", "start", "end", "spells", "slices", "viz", "self"}
_RESERVED = {
    "graph": set(),
    "node": _RESERVED_ON_BOTH | {"pid", "parents", "node_for_adding"},
    "edge": _RESERVED_ON_BOTH
    | {"key", "source", "target", "type", "networkx_key", KEY}
    | {"u_for_edge", "v_for_edge", "u_of_edge", "v_of_edge"},
}
_SINGLE = (bool, int, float, str)


def write_graph(graph: nx.Graph, path: str | Path) -> None:
    """Write a graph in the format that the extension names, or raise `InputError` if it could not be read back.

    Attributes are numbers, text or booleans; one that is `None` or nan is left out. In GraphML and GEXF each attribute
    has one type, and so have the node ids and the edge keys. JSON also holds lists, dicts, and tuples as node ids.
    """
    path = as_path(path)
    suffix = format_of(path, GRAPH_FORMATS)
    try:
        parts = _parts(graph)
        if suffix == ".json":
            lines = [_node_link(parts, graph.is_multigraph())]
        else:
            lines = list((graphml if suffix == ".graphml" else gexf)(parts))
    except (ValueError, RecursionError) as error:
        raise InputError(f"cannot write {path}: {error}") from None
    with written_whole(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(lines)


def read_graph(path: str | Path, node_type: Callable[[Any], Any] | None = None) -> nx.Graph:
    """Read what `write_graph` wrote. Nodes keep their type, unless `node_type` gives another.

    From GraphML and GEXF it is a multigraph only if two edges join one pair, or if edges have keys of their own.
    """
    path = as_path(path)
    suffix = format_of(path, GRAPH_FORMATS)
    try:
        if suffix == ".json":
            graph = nx.node_link_graph(json.loads(path.read_bytes()), edges="edges")
        else:
            graph, written_type = read_markup(path.read_bytes(), suffix)
            node_type = node_type or written_type
        renamed = nx.relabel_nodes(graph, node_type) if node_type else graph
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    except MemoryError:
        raise
    except Exception as error:  # networkx checks little, so a malformed file can raise nearly anything.
        raise InputError(f"cannot read {path} as a graph: {type(error).__name__}: {error}") from error
    if len(renamed) < len(graph):
        raise InputError(f"cannot read {path}: node_type gives two nodes the same id")
    return renamed


def _node_link(parts: Parts, multigraph: bool) -> str:
    nodes = [{**values, "id": node} for node, values in parts.nodes.items()]
    edges = [
        {**values, "source": source, "target": target, **({"key": key} if multigraph else {})}
        for source, target, key, values in parts.edges
    ]
    whole = {"directed": parts.directed, "multigraph": multigraph, "graph": parts.graph, "nodes": nodes, "edges": edges}
    # JSON has no word for infinity, but readers round this number to it. No text ends a line unquoted.
    return re.sub(r"Infinity(?=,?\n)", "1e999", json.dumps(whole, indent=1)) + "\n"


def _parts(graph: nx.Graph) -> Parts:
    ids = {node: _node_id(node) for node in graph}
    nodes = {ids[node]: _attributes(values, "node") for node, values in graph.nodes.items()}
    edges = [
        (ids[source], ids[target], key, _attributes(values, "edge")) for source, target, key, values in _edges(graph)
    ]
    return Parts(graph.is_directed(), _attributes(graph.graph, "graph"), nodes, edges)


def _edges(graph: nx.Graph) -> Iterator[Edge]:
    if graph.is_multigraph():
        for source, target, key, values in graph.edges(keys=True, data=True):
            yield source, target, _single(key, "an edge key"), values
    else:
        yield from ((source, target, None, values) for source, target, values in graph.edges(data=True))


def _node_id(node: Any) -> Any:
    return tuple(_single(part, "a node id") for part in node) if isinstance(node, tuple) else _single(node, "a node id")


def _attributes(values: Mapping[Any, Any], scope: str) -> Values:
    kept = {}
    for name, value in values.items():
        if _missing(value):
            continue
        if not isinstance(name, str) or not name:
            raise InputError(f"the name of a {scope} attribute should be text, not {name!r}")
        if name in _RESERVED[scope]:
            raise InputError(f"graph files reserve the {scope} attribute name {name!r}: rename it")
        kept[str(name)] = _nested(value, f"the {scope} attribute {name!r}")
    return kept


def _nested(value: Any, what: str) -> Any:
    if isinstance(value, list):
        return [_nested(inner, what) for inner in value]
    if isinstance(value, dict):
        if not all(isinstance(name, str) for name in value):
            raise InputError(f"the keys of a dict in {what} should be text")
        return {name: _nested(inner, what) for name, inner in value.items()}
    return None if value is None else _single(value, what)


def _single(value: Any, what: str) -> Any:
    # Not `values.plain`, which would turn the weight 1.0 into 1.
    if isinstance(value, np.generic) and value.dtype.kind in "biufU":
        value = float(value) if isinstance(value, np.floating) else value.item()
    if type(value) not in _SINGLE:
        raise InputError(f"{what} cannot be of type {type(value).__name__}: use a number, text or a boolean")
    if _missing(value):
        raise InputError(f"{what} cannot hold nan")
    return value


def _missing(value: Any) -> bool:
    if isinstance(value, float | np.floating):
        return math.isnan(value)
    # pandas is slow to import, and has been if the value is its NA.
    return value is None or value is getattr(sys.modules.get("pandas"), "NA", None)
