"""Exports as other tools read them."""

import io
import json
import math
import subprocess
import sys

import dendropy
import igraph
import networkx as nx
import pandas as pd
import pytest
from Bio import Phylo

import geb
from commands import call
from geb.analysis.ancestry import newick
from geb.report.exports import EXPORTS
from neurogeny.errors import InputError
from neurogeny.graphs import read_graph
from samples import gephi


@pytest.fixture(scope="module")
def run(spinner_run):
    return geb.open_run(spinner_run)


def assert_others_read(graph, path):
    weights = sorted(values.get("weight", values.get("count", 1)) for *_, values in graph.edges(data=True))
    labels = {str(node): values.get("label", values.get("name", str(node))) for node, values in graph.nodes.items()}
    shown, edges = gephi.imported(path)
    assert (shown, sorted(edges.values())) == (labels, weights)
    assert {kind for *_, kind in edges} >= {kind for *_, kind in graph.edges(data="kind")}
    theirs = (nx.read_graphml if path.suffix == ".graphml" else nx.read_gexf)(path, node_type=int)
    assert sorted(theirs.edges(data="kind")) == sorted(graph.edges(data="kind"))
    if path.suffix == ".graphml":
        other = igraph.Graph.Read_GraphML(str(path))
        ids = list(map(int, other.vs["id"]))
        found = [(ids[edge.source], ids[edge.target], edge.attributes().get("kind")) for edge in other.es]
        assert sorted(found) == sorted(graph.edges(data="kind"))


@pytest.mark.parametrize("suffix", [".graphml", ".gexf"])
@pytest.mark.parametrize("what", ["brain", "ecology", "descent", "pedigree"])
def test_others_find_every_edge_weight_and_name(run, tmp_path, what, suffix):
    for each in suffix, ".json":
        EXPORTS[what].write(run, tmp_path / f"x{each}", **({"window": 5} if what == "pedigree" else {}))
    graph = read_graph(tmp_path / "x.json") if what == "pedigree" else getattr(run, what)()
    assert graph.number_of_edges() > 0
    assert_others_read(graph, tmp_path / f"x{suffix}")
    back = read_graph(tmp_path / f"x{suffix}")
    assert (back.graph, dict(back.nodes)) == (graph.graph, dict(graph.nodes))
    assert list(back.edges(data=True)) == list(graph.edges(data=True))


@pytest.mark.parametrize("suffix", [".graphml", ".gexf"])
def test_others_read_a_spiders_brain(spider_run, tmp_path, suffix):
    for each in suffix, ".json":
        call("spider", "export", spider_run, "brain", "--out", tmp_path / f"x{each}")
    assert_others_read(read_graph(tmp_path / "x.json"), tmp_path / f"x{suffix}")


def test_a_pedigree_graph_gives_whole_steps_to_the_dead_alone(run, tmp_path):
    EXPORTS["pedigree"].write(run, tmp_path / "x.json", window=5)
    ends = [end for _, end in read_graph(tmp_path / "x.json").nodes(data="destruction_time")]
    assert ({type(end) for end in ends}, ends.count(None)) == ({int, type(None)}, run.series["population"].iloc[-1])


def test_phylotrackpy_knows_which_species_are_alive(run, tmp_path):
    EXPORTS["phylogeny"].write(run, tmp_path / "command.csv")
    run.phylogeny().to_csv(tmp_path / "python.csv", index=False)
    # In its own process, since loading puts numpy's `max` and `all` in the caller's globals.
    program = """
import sys
from phylotrackpy.systematics import Systematics
tracker = Systematics(lambda organism: organism)
tracker.load_from_file(sys.argv[1], "name", False, False)
print([tracker.get_num_taxa(), sorted(taxon.get_id() for taxon in tracker.get_active_taxa())])
"""
    for name in "command.csv", "python.csv":
        found = json.loads(subprocess.check_output([sys.executable, "-c", program, tmp_path / name]))
        assert found == [len(run.lives), sorted(run.species_counts[-1].counts)]


@pytest.mark.parametrize("what", ["phylogeny", "pedigree"])
def test_newick_readers_find_every_end_and_fork_at_its_step(run, tmp_path, what):
    options = {"window": 20} if what == "pedigree" else {}
    EXPORTS[what].write(run, path := tmp_path / "x.nwk", **options)
    table = getattr(run, what)(**options)
    assert newick(table) == path.read_text("utf-8")
    names = table.get("name", table["id"]).astype(str)
    ends = dict(zip(names, table["destruction_time"].clip(upper=run.clock), strict=True))

    tree = Phylo.read(path, "newick")
    depths = tree.depths()
    assert {tip.name: depths[tip] for tip in tree.get_terminals()} == ends
    assert all(clade.confidence is None and (clade.branch_length or 0) >= 0 for clade in depths)
    assert depths[tree.root] == 0
    ways = {tip.name: {tip} for tip in tree.get_terminals()}
    for clade in tree.get_nonterminals():
        for tip in clade.get_terminals():
            ways[tip.name].add(clade)
    name_of = dict(zip(table["id"].astype(str), names, strict=True))
    for name, listed, origin in zip(names, table["ancestor_list"], table["origin_time"], strict=True):
        if parent := name_of.get(listed.strip("[]").split(",")[0]):
            assert max(depths[clade] for clade in ways[name] & ways[parent]) == origin

    other = dendropy.Tree.get(path=path, schema="newick")
    other.calc_node_root_distances()
    assert {tip.taxon.label: tip.root_distance for tip in other.leaf_nodes()} == ends


def test_newick_of_a_line_deeper_than_the_stack():
    count = 20_000
    table = pd.DataFrame({"id": range(count), "origin_time": range(count), "destruction_time": math.inf})
    text = newick(table.assign(ancestor_list=["[none]", *(f"[{parent}]" for parent in range(count - 1))]), count)
    assert text.startswith(f"((0:{count - 1},(1:{count - 2},")
    assert text.count("(") == text.count(")") == count


def test_newick_quotes_names_and_must_know_when_the_living_end():
    table = pd.DataFrame([(1, "[none]", 0, math.inf, "a (b): c")])
    table.columns = ["id", "ancestor_list", "origin_time", "destruction_time", "name"]
    (tip,) = Phylo.read(io.StringIO(newick(table, 8.0)), "newick").get_terminals()
    assert (tip.name, tip.branch_length) == ("a (b): c", 8)
    with pytest.raises(InputError, match="last_step"):
        newick(table)
