import math
import shutil

import networkx as nx
import pandas as pd
import pytest
from PIL import Image

import geb
from commands import call, install_plugins, not_on_windows, status
from geb.analysis.ancestry import newick
from geb.report.exports import EXPORTS
from geb.report.run_page import run_report
from neurogeny.graphs import read_graph


@pytest.fixture(scope="module")
def run(paper_run):
    return geb.open_run(paper_run)


@pytest.mark.parametrize(
    ("what", "columns"),
    [
        ("series", "step population births kills turns genotype_bits rules neurons mating_only fighting spinning"),
        ("species", "step species count"),
        ("activity", "step diversity median_normalised new_activity"),
        ("complexity", "step complexity"),
        ("modes", "step change novelty complexity ecology"),
        ("ethogram", "species mating fighting strategy"),
        ("phylogeny", "id ancestor_list origin_time destruction_time"),
    ],
)
def test_a_table_has_its_columns(run, tmp_path, what, columns):
    EXPORTS[what].write(run, tmp_path / "x.csv")
    assert set(columns.split()) <= set(pd.read_csv(tmp_path / "x.csv").dropna(axis=1, how="all")) | {"destruction_time"}


@pytest.mark.parametrize("what", ["brain", "ecology", "descent"])
def test_a_graph_is_read_back_whole_and_drawn(run, tmp_path, what):
    graph = getattr(run, what)()
    for suffix in (".graphml", ".gexf", ".json"):
        EXPORTS[what].write(run, path := tmp_path / f"x{suffix}")
        back = read_graph(path)
        assert sorted(back.edges(data="kind")) == sorted(graph.edges(data="kind"))
        for node, values in graph.nodes.items():
            assert {key: value for key, value in values.items() if value != ""}.items() <= back.nodes[node].items()
    EXPORTS[what].write(run, tmp_path / "x.png")
    EXPORTS[what].write(run, tmp_path / "x.svg")
    assert Image.open(tmp_path / "x.png").width > 300


def test_genotypes_of_a_past_step_found_a_new_world(paper_run, tmp_path):
    call("geb", "export", paper_run, "genotypes", "--at", 10_300, "--out", tmp_path / "g.txt")
    call("geb", "run", "--steps", 0, "--set", "world.founders_file=g.txt", "--out", "new", cwd=tmp_path)
    then, now = geb.open_run(paper_run).series.set_index("step").loc[10_300], status("geb", tmp_path / "new")
    assert [now[key] for key in ("population", "genotype_bits", "rules")] == then[
        ["population", "genotype_bits", "rules"]
    ].tolist()


def test_a_pedigree_accounts_for_every_birth_and_has_every_ancestor(run, tmp_path):
    table, series = run.pedigree(window=50), run.series.set_index("step")
    born = table[table["ancestor_list"] != "[none]"]
    assert len(born) == series["births"][14_250] - series["births"][14_200]
    assert (table["destruction_time"] == math.inf).sum() == series["population"][14_250]
    EXPORTS["pedigree"].write(run, tmp_path / "p.json", window=50)
    graph = read_graph(tmp_path / "p.json")
    assert (len(graph), nx.is_directed_acyclic_graph(graph)) == (len(table), True)


def test_newick_nests_offshoots_in_their_parents():
    table = pd.DataFrame(
        {"id": [1, 2, 3, 4], "ancestor_list": ["[none]", "[1]", "[2,1]", "[1]"], "origin_time": [0, 5, 7, 9]}
    )
    table["destruction_time"] = [10, 8, math.inf, 12]
    assert newick(table, 20) == "(((1:1,4:3):4,(2:1,3:13):2):5);\n"


def test_a_wrong_export_is_refused_and_nothing_is_written(paper_run, tmp_path):
    assert (
        "Did you mean series?" in call("geb", "export", paper_run, "seris", "--out", tmp_path / "x.csv", code=2).stderr
    )
    assert ".csv" in call("geb", "export", paper_run, "series", "--out", tmp_path / "x.xlsx", code=2).stderr
    assert (
        "14,250"
        in call("geb", "export", paper_run, "series", "--at", 10**6, "--out", tmp_path / "x.csv", code=2).stderr
    )
    assert not list(tmp_path.iterdir())


@not_on_windows("allows no < in a name")
def test_a_report_stands_alone_and_keeps_names_as_text(paper_run, tmp_path):
    call("geb", "report", folder := shutil.copytree(paper_run, tmp_path / "<script>$x^$"))
    text = (folder / "report.html").read_text("utf-8")
    assert "Geb: &lt;script&gt;" in text
    assert ("<script" in text, "://" in text, "14,250 steps" in text) == (False, False, True)
    assert text.count('src="data:image/') == text.count("src=") >= 8


def test_a_short_run_gets_an_honest_report():
    short = geb.World(rng=1)
    short.advance(10)
    text = run_report(short.history)
    assert all(words in text for words in ("10 steps", "too short to say anything", "None of the paper"))


def test_a_world_that_dies_out_stops_and_says_so(tmp_path):
    source = "import geb\n@geb.action(prefix='00', reach=0, threshold=0)\ndef perish(turn, drive):\n"
    env = install_plugins(
        tmp_path / "site", source + "    if turn.step() > 30:\n        turn.kill(turn.here())\n", actions=["perish"]
    )
    errors = call(
        "geb", "run", "--set", "world.actions=['reproduce', 'perish']", "--out", run := tmp_path / "run", env=env
    ).stderr
    assert "Extinct at step 3" in errors
    assert (status("geb", run)["state"], status("geb", run)["population"]) == ("extinct", 0)
    assert "It died out at step 3" in run_report(geb.open_run(run))
    call("geb", "film", run, "--out", tmp_path / "end.png", env=env)
