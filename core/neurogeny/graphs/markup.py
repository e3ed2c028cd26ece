"""GraphML and GEXF as Gephi needs them, which networkx's writers cannot give.

Gephi's importers (ImporterGraphML, ImporterGEXF and ImportContainerImpl, in github.com/gephi/gephi):

- drop an edge whose id they have seen;
- merge edges that join one pair, unless their types differ. The type is the edge element's `label` in GraphML and its
  `kind` in GEXF;
- show a node's `label`, and weigh an edge by its `weight`;
- in older versions, take GraphML's keys `d3` and `d7` for labels, whatever they hold.

What only `read_graph` needs goes in a note: an XML processing instruction, which other readers pass over.
"""

import itertools
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from io import BytesIO
from typing import Any

import networkx as nx

from neurogeny.errors import InputError

KEY = "edge_key"
"""The attribute that holds a multigraph's keys, if they are not just 0, 1, ... for each pair."""

_TYPES = {bool: "boolean", int: "long", float: "double", str: "string"}
_NODE_TYPES: dict[str, Callable[[str], Any]] = {"long": int, "double": float, "string": str}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ESCAPES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}
)
_NOTE = re.compile(rb"<\?xml[^>]*>\s*<\?neurogeny ([^>]*)\?>")
_USE_JSON = "A .json file can hold it."

Values = dict[str, Any]
Edge = tuple[Any, Any, Any, Values]
"""Source, target, key and attributes. Only a multigraph's keys are not `None`."""


@dataclass
class Parts:
    """A graph in Python's own types. The writers add to it, so it serves once."""

    directed: bool
    graph: Values
    nodes: dict[Any, Values]
    edges: list[Edge]


def graphml(parts: Parts) -> Iterator[str]:
    yield _opening(parts, label_all=False)
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    # The note has the graph's lists and dicts.
    single = {name: value for name, value in parts.graph.items() if type(value) in _TYPES}
    columns = {"graph": _columns("graph", [single]), **_node_and_edge_columns(parts)}
    for scope, named in columns.items():
        for name, (column, kind) in named.items():
            yield f'  <key id="{column}" for="{scope}" attr.name="{_text(name)}" attr.type="{kind}"/>\n'

    def data(scope: str, values: Values) -> str:
        return "".join(f'<data key="{columns[scope][name][0]}">{_text(value)}</data>' for name, value in values.items())

    yield f'  <graph edgedefault="{_direction(parts)}">{data("graph", single)}\n'
    for node, values in parts.nodes.items():
        yield f'    <node id="{_text(node)}">{data("node", values)}</node>\n'
    for ends, label, values in _edges(parts):
        yield f"    <edge{_marks(**ends, label=label)}>{data('edge', values)}</edge>\n"
    yield "  </graph>\n</graphml>\n"


def gexf(parts: Parts) -> Iterator[str]:
    yield _opening(parts, label_all=True)
    yield '<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">\n'
    name = _checked_text(str(parts.graph.get("name", "")), "the graph's name")
    yield f'  <graph defaultedgetype="{_direction(parts)}" mode="static" name="{_text(name)}">\n'
    columns = _node_and_edge_columns(parts)
    # These are marks on the element itself, and their types are fixed.
    for scope, name, kinds, meaning in (
        ("node", "label", ("string",), "text"),
        ("edge", "label", ("string",), "text"),
        ("edge", "weight", ("long", "double"), "a number"),
    ):
        if name in columns[scope] and columns[scope].pop(name)[1] not in kinds:
            raise InputError(f"in GEXF the {scope} attribute {name!r} must be {meaning}. {_USE_JSON}")
    _require_fractions((values["weight"] for *_, values in parts.edges if "weight" in values), "an edge's 'weight'")
    for scope, named in columns.items():
        yield f'    <attributes class="{scope}" mode="static">\n'
        for name, (column, kind) in named.items():
            yield f'      <attribute id="{column}" title="{_text(name)}" type="{kind}"/>\n'
        yield "    </attributes>\n"

    def element(scope: str, values: Values, **marks: Any) -> str:
        named = columns[scope]
        marks |= {name: value for name, value in values.items() if name not in named}
        inner = "".join(
            f'<attvalue for="{named[name][0]}" value="{_text(value)}"/>'
            for name, value in values.items()
            if name in named
        )
        return f"      <{scope}{_marks(**marks)}>{inner and f'<attvalues>{inner}</attvalues>'}</{scope}>\n"

    yield "    <nodes>\n"
    yield from (element("node", values, id=node) for node, values in parts.nodes.items())
    yield "    </nodes>\n    <edges>\n"
    yield from (element("edge", values, **ends, kind=kind) for ends, kind, values in _edges(parts))
    yield "    </edges>\n  </graph>\n</gexf>\n"


def read_markup(content: bytes, suffix: str) -> tuple[nx.Graph, Callable[[str], Any]]:
    """The graph, less what was added for other tools and with text for nodes; and the type that they should have."""
    found = (nx.read_graphml if suffix == ".graphml" else nx.read_gexf)(BytesIO(content), node_type=str)
    if not (match := _NOTE.match(content)):
        return found, int if all(re.fullmatch("0|-?[1-9][0-9]*", node) for node in found) else str
    note = json.loads(match[1])
    graph = found.__class__()
    if any(key is not None for *_, key in found.edges(data=KEY)):
        graph = nx.MultiDiGraph() if found.is_directed() else nx.MultiGraph()
    graph.graph.update(note["graph"])

    def own(values: Values, *added: str) -> Values:
        return {name: value for name, value in values.items() if value is not None and name not in added}

    graph.add_nodes_from((node, own(values, *note["added"]["node"])) for node, values in found.nodes.items())
    for source, target, values in found.edges(data=True):
        key = [values.get(KEY)] if graph.is_multigraph() else []
        graph.add_edge(source, target, *key, **own(values, "id", KEY, *note["added"]["edge"]))
    return graph, _NODE_TYPES[note["nodes"]]


def _opening(parts: Parts, label_all: bool) -> str:
    """Add labels, weights and keys to the parts, and give the file's first lines, which say what was added."""
    added: dict[str, list[str]] = {"node": [], "edge": []}
    node_names = {name for values in parts.nodes.values() for name in values}
    if "label" not in node_names and (label_all or "name" in node_names):
        added["node"].append("label")
        for node, values in parts.nodes.items():
            values["label"] = str(values.get("name", node))
    edges = [values for *_, values in parts.edges]
    if all("weight" not in values and type(values.get("count")) in (int, float) for values in edges):
        added["edge"].append("weight")
        for values in edges:
            values["weight"] = values["count"]
    if _has_own_keys(parts):
        for *_, key, values in parts.edges:
            values[KEY] = key
    kind = _type_of(list(parts.nodes), "the node ids")
    if kind not in _NODE_TYPES or "" in parts.nodes:
        raise InputError(f"a node id cannot be a boolean or empty text. {_USE_JSON}")
    note = json.dumps({"graph": parts.graph, "nodes": kind, "added": added}).replace(">", "\\u003e")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<?neurogeny {note}?>\n'


def _edges(parts: Parts) -> Iterator[tuple[Values, str | None, Values]]:
    """Each edge's id and ends, a type that no other edge between that pair has, and its attributes."""
    ids = itertools.count()
    for (source, target), edges in _by_pair(parts):
        uses: Counter[str] = Counter()
        for *_, key, values in edges:
            kind = stem = str(values.get("kind", key if isinstance(key, str) else "")).strip()
            while kind in uses:
                uses[stem] += 1
                kind = f"{stem} {uses[stem]}".strip()
            uses[kind] = 1
            yield {"id": next(ids), "source": source, "target": target}, kind or None, values


def _by_pair(parts: Parts) -> Iterator[tuple[tuple[Any, Any], Iterator[Edge]]]:
    """networkx lists the edges of one pair together."""
    return itertools.groupby(parts.edges, lambda edge: edge[:2])


def _has_own_keys(parts: Parts) -> bool:
    return any(key not in (None, place) for _, edges in _by_pair(parts) for place, (_, _, key, _) in enumerate(edges))


def _direction(parts: Parts) -> str:
    return "directed" if parts.directed else "undirected"


def _node_and_edge_columns(parts: Parts) -> dict[str, dict[str, tuple[str, str]]]:
    edges = (values for *_, values in parts.edges)
    return {"node": _columns("node", parts.nodes.values()), "edge": _columns("edge", edges)}


def _columns(scope: str, rows: Iterable[Mapping[str, Any]]) -> dict[str, tuple[str, str]]:
    """Each attribute's id and type."""
    found: dict[str, list[Any]] = {}
    for row in rows:
        for name, value in row.items():
            found.setdefault(name, []).append(value)
    columns = {}
    for number, (name, values) in enumerate(found.items()):
        what = "the edge keys" if (scope, name) == ("edge", KEY) else f"the {scope} attribute {name!r}"
        columns[_checked_text(name, what)] = f"{scope[0]}{number}", _type_of(values, what)
    return columns


def _type_of(values: list[Any], what: str) -> str:
    """The one type under which all of these are read back as they are."""
    types = set(map(type, values))
    if types == {int, float}:
        _require_fractions(values, what)
        return _TYPES[float]
    if len(types) > 1 or types - _TYPES.keys():
        names = " and ".join(sorted(kind.__name__ for kind in types))
        raise InputError(f"{what} should be all numbers, all text or all booleans, not {names}. {_USE_JSON}")
    if types == {int} and not -(2**63) <= min(values) <= max(values) < 2**63:
        raise InputError(f"a whole number in {what} has more than 64 bits. {_USE_JSON}")
    if types == {str}:
        _checked_text("".join(values), what)
    return _TYPES[types.pop() if types else int]


def _require_fractions(numbers: Iterable[float], what: str) -> None:
    if any(type(number) is int and abs(number) > 2**53 for number in numbers):
        raise InputError(f"a whole number in {what} is too large to store as a fraction. {_USE_JSON}")


def _checked_text(text: str, what: str) -> str:
    if found := _NOT_XML.search(text):
        raise InputError(f"XML has no character {found[0]!r}, which is in {what}. {_USE_JSON}")
    return text


def _marks(**marks: Any) -> str:
    return "".join(f' {name}="{_text(value)}"' for name, value in marks.items() if value is not None)


def _text(value: Any) -> str:
    # JSON spells booleans and infinity as Java does.
    return value.translate(_ESCAPES) if type(value) is str else str(value) if type(value) is int else json.dumps(value)
