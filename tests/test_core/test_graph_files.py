"""A graph file is read back as it was, by us and by others, or is not written."""

import json
import math
import re

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from commands import HOME
from neurogeny.errors import InputError
from neurogeny.graphs import GRAPH_FORMATS, read_graph, write_graph
from samples import gephi
from samples.brains import grown, wired

XML = (".graphml", ".gexf")
each_format, each_xml = pytest.mark.parametrize("suffix", GRAPH_FORMATS), pytest.mark.parametrize("suffix", XML)


def contents(graph):
    edges = graph.edges(keys=True, data=True) if graph.is_multigraph() else graph.edges(data=True)
    keyed = {(source, target, *(key or [0])): values for source, target, *key, values in edges}
    return graph.is_directed(), graph.graph, list(graph.nodes.items()), keyed


def with_nodes(name, *values):
    graph = nx.DiGraph()
    graph.add_nodes_from((node, {name: value}) for node, value in enumerate(values))
    return graph


def with_keys(*keys):
    return nx.MultiDiGraph([(0, 1, key, {"count": place}) for place, key in enumerate(keys)])


def whole_graph(**values):
    return nx.DiGraph([(0, 1)], **values)


KEPT = {
    "text ids": nx.DiGraph([("a b", '<"é">'), (" a\n", "a b")]),
    "text ids that look like numbers": nx.DiGraph([("1", "01")]),
    "fractions as ids": nx.Graph([(0.5, 2)]),
    "infinity": with_nodes("age", math.inf, -math.inf, 3),
    "awkward text": with_nodes("a<\t>", "", " ", "a\r\nb\t", "]]>&amp;?>", "Infinity", "Infinity,\n", "🕷"),
    "64 bits": with_nodes("seed", 2**63 - 1, -(2**63)),
    "some labels": nx.compose(nx.path_graph(3, nx.DiGraph), with_nodes("label", "a", "")),
    "names": with_nodes("name", "Bafo", "Kizun"),
    "text keys": with_keys("kills", "mates"),
    "one text key": with_keys("kills"),
    "keys out of order": with_keys(5, 0),
    "its own weights": nx.DiGraph([(0, 1, {"count": 3, "weight": 0.5}), (1, 0, {"count": 2})]),
    "graph attributes": whole_graph(name="a?>b", step=5, mode="dynamic", id="x", start=True, sizes=[1, {"a": None}]),
}
ONLY_JSON = {
    "node ids.* not tuple": nx.grid_2d_graph(2, 2),
    "node ids.* not int and str": nx.DiGraph([(1, "1")]),
    "empty text": nx.DiGraph([("", "a")]),
    "'sizes'.* not list": with_nodes("sizes", [1, 2]),
    "'place'.* not dict": with_nodes("place", {"x": 1}),
    "'mixed'.* not int and str": with_nodes("mixed", 1, "a"),
    "'mixed'.* not bool and float": with_nodes("mixed", True, 0.5),
    "x07.*'name'": with_nodes("name", "a\a"),
    "x00.*node ids": nx.DiGraph([("a\0", "b")]),
    "ud800.*'name'": with_nodes("name", "\ud800"),
    "x1b.*name": whole_graph(name="\x1b"),
    "'seed' has more than 64 bits": with_nodes("seed", 2**63),
    "'size' is too large": with_nodes("size", 2**53 + 1, 0.5),
    "edge keys.* not int and str": with_keys(0, "a"),
}
NEVER = {
    "'place' cannot be of type tuple": with_nodes("place", (1, 2)),
    "'sizes' cannot be of type ndarray": with_nodes("sizes", np.arange(3)),
    "'when' cannot be of type datetime64": with_nodes("when", np.datetime64(1, "ns")),
    "'sizes' cannot hold nan": with_nodes("sizes", [math.nan]),
    "keys of a dict in the node attribute 'sizes'": with_nodes("sizes", {1: 2}),
    "should be text, not 7": with_nodes(7, 1),
    "reserve the node attribute name 'self'": with_nodes("self", 1),
    "node id cannot be of type frozenset": nx.DiGraph([(frozenset(), 1)]),
    "edge key cannot be of type tuple": with_keys((1, 2)),
    "graph attribute 'seen' cannot be of type set": whole_graph(seen={1}),
    "digits|64 bits": with_nodes("huge", 10**5000),
}


def assert_kept(graph, path):
    before = repr(contents(graph))
    write_graph(graph, path)
    assert contents(read_graph(path)) == contents(graph)
    assert repr(contents(graph)) == before


@each_format
@pytest.mark.parametrize("name", KEPT)
def test_a_graph_comes_back_as_it_was_and_can_be_written_again(tmp_path, name, suffix):
    assert_kept(KEPT[name], tmp_path / f"x{suffix}")
    assert_kept(read_graph(tmp_path / f"x{suffix}"), tmp_path / f"y{suffix}")


@pytest.mark.parametrize("cause", ONLY_JSON)
def test_what_xml_cannot_hold_is_refused_and_json_keeps_it(tmp_path, cause):
    for suffix in XML:
        with pytest.raises(InputError, match=f"x{suffix}.*{cause}.*json"):
            write_graph(ONLY_JSON[cause], tmp_path / f"x{suffix}")
    assert not list(tmp_path.iterdir())
    assert_kept(ONLY_JSON[cause], tmp_path / "x.json")


@each_format
@pytest.mark.parametrize("cause", NEVER)
def test_what_no_file_can_hold_is_refused(tmp_path, cause, suffix):
    with pytest.raises(InputError, match=cause):
        write_graph(NEVER[cause], tmp_path / f"x{suffix}")
    assert not list(tmp_path.iterdir())


@st.composite
def any_graph(draw):
    sorts = [st.integers(-2, 2), st.integers(), st.floats(allow_nan=False), st.text(max_size=3), st.booleans()]
    columns = st.sampled_from([*sorts, st.one_of(sorts), st.lists(st.one_of(sorts), max_size=2)])
    names = st.sampled_from(["label", "name", "weight", "count", "kind", "x", "mode", "node_default"])

    def rows():
        return st.fixed_dictionaries({}, optional=draw(st.dictionaries(names, columns, max_size=3)))

    graph = draw(st.sampled_from([nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph]))()
    graph.graph.update(draw(rows()))
    graph.add_nodes_from(draw(st.lists(st.tuples(draw(st.sampled_from(sorts)), rows()), min_size=1, max_size=3)))
    keys = [draw(st.sampled_from([st.none(), *sorts]))] * graph.is_multigraph()
    ends = st.sampled_from(list(graph))
    graph.add_edges_from(draw(st.lists(st.tuples(ends, ends, *keys, rows()), max_size=5)))
    return graph


@settings(max_examples=150, deadline=None, derandomize=True)
@given(any_graph())
def test_any_graph_is_kept_or_refused(tmp_path_factory, graph):
    folder, refusals = tmp_path_factory.mktemp("any"), {}
    for suffix in GRAPH_FORMATS:
        try:
            assert_kept(graph, folder / f"x{suffix}")
        except InputError as error:
            refusals[suffix] = str(error)
    assert ".json" not in refusals
    assert all(words.startswith("cannot write") for words in refusals.values())
    assert {path.suffix for path in folder.iterdir()} == set(GRAPH_FORMATS) - refusals.keys()


@each_format
def test_a_blank_from_pandas_is_left_out(tmp_path, suffix):
    write_graph(with_nodes("parent", pd.NA, np.uint8(200)), tmp_path / f"x{suffix}")
    assert dict(read_graph(tmp_path / f"x{suffix}").nodes) == {0: {}, 1: {"parent": 200}}


def test_infinity_is_spelt_as_java_and_strict_json_read_it(tmp_path):
    for suffix in GRAPH_FORMATS:
        write_graph(KEPT["infinity"], tmp_path / f"x{suffix}")
    assert all("-Infinity" in (tmp_path / f"x{suffix}").read_text("utf-8") for suffix in XML)
    assert (
        json.loads((tmp_path / "x.json").read_text("utf-8"), parse_constant=pytest.fail)["nodes"][1]["age"] == -math.inf
    )
    assert igraph.Graph.Read_GraphML(str(tmp_path / "x.graphml")).vs["age"] == [math.inf, -math.inf, 3]


@each_xml
def test_gephi_keeps_every_link_between_one_pair(tmp_path, suffix):
    write_graph(wired("i001 o01", [(0, 1), (0, 1), (1, 0)], [(0, 1)]), tmp_path / f"x{suffix}")
    links = [("0", "1", "excitatory"), ("0", "1", "excitatory 2"), ("0", "1", "inhibitory"), ("1", "0", "excitatory")]
    assert gephi.imported(tmp_path / f"x{suffix}") == ({"0": "001", "1": "01"}, dict.fromkeys(links, 1))
    write_graph(nx.MultiGraph([(0, 1), (1, 0), (0, 1)]), tmp_path / f"x{suffix}")
    assert len(gephi.imported(tmp_path / f"x{suffix}")[1]) == 3


@each_xml
def test_files_that_networkx_wrote_are_read(tmp_path, suffix):
    write, path = nx.write_graphml if suffix == ".graphml" else nx.write_gexf, tmp_path / f"x{suffix}"
    write(grown(1), path)
    assert sorted(read_graph(path).edges(data="kind")) == sorted(grown(1).edges(data="kind"))
    write(nx.DiGraph([("a", "1")]), path)
    assert list(read_graph(path).edges) == [("a", "1")]


@each_format
def test_paths_may_start_at_home_and_nodes_may_change_type(tmp_path, monkeypatch, suffix):
    monkeypatch.setenv(HOME, str(tmp_path))
    write_graph(nx.DiGraph([("1", "2"), ("2", "02")]), f"~/x{suffix}")
    assert (tmp_path / f"x{suffix}").exists()
    with pytest.raises(InputError, match="same id"):
        read_graph(f"~/x{suffix}", node_type=int)
    write_graph(nx.DiGraph([(1, 2)]), f"~/x{suffix}")
    assert list(read_graph(f"~/x{suffix}", node_type=str).edges) == [("1", "2")]


@each_format
def test_a_missing_or_malformed_file_is_named(tmp_path, suffix):
    write_graph(grown(1), good := tmp_path / f"good{suffix}")
    path = tmp_path / f"bad{suffix}"
    with pytest.raises(InputError, match=f"{re.escape(str(path))}: No such file"):
        read_graph(path)
    for content in b"", b"\xff\0", b"[1]", b"{}", b"<html/>", good.read_bytes()[:900]:
        path.write_bytes(content)
        with pytest.raises(InputError, match=re.escape(str(path))):
            read_graph(path)
