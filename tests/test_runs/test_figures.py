"""The pictures of the reports as calls, and how things show themselves."""

import re
import sys

import networkx as nx
import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

import geb
import spider
from commands import call
from neurogeny.errors import InputError
from neurogeny.grammars.bitstring import Brain, kept_rules
from neurogeny.reports.figures import figure_uri
from spider.report import sentences
from spider.report.pages import run_report


def stills(page):
    return set(re.findall(r"data:image/png[^\"]+", page))


def test_every_picture_of_a_geb_report_is_a_call(spinner_run, tmp_path):
    call("geb", "report", spinner_run, "--out", tmp_path / "report.html")
    run, page = geb.open_run(spinner_run), (tmp_path / "report.html").read_text("utf-8")
    figures = run.figures
    names = "species innovations tournament strategies descent ecology actions growth activity complexity"
    made = [getattr(figures, name)() for name in names.split()]
    for species in run.leading_species():
        made += [figures.behaviour(species), figures.brain(species)]
        made += [figures.circuit(species, action) for action in ("fight", "reproduce", "turn-anticlockwise")]
        assert run.clip(species).uri in page
    assert all(isinstance(one, Figure) for one in made)
    assert len(stills(page)) > 12
    assert not stills(page) - set(map(figure_uri, made))
    with pytest.raises(InputError, match="Did you mean kills"):
        figures.series("births", "kils")


def test_every_picture_of_a_spider_report_is_a_call(spider_run, tmp_path):
    call("spider", "report", spider_run, "--out", tmp_path / "report.html")
    figures, page = spider.open_run(spider_run).figures, (tmp_path / "report.html").read_text("utf-8")
    names = set(repr(figures).partition(": ")[2].strip(">").split(", ")) - {"archive"}
    assert stills(page) == {figure_uri(getattr(figures, name)()) for name in names}
    with pytest.raises(InputError, match="archive"):
        figures.archive()


def test_every_picture_of_a_sweeps_report_is_a_call(tmp_path):
    options = "--steps", 2000, "--set", "sweep.replicates=2", "--set", "world.length=6", "--workers", 1
    call("geb", "sweep", "paper", *options, "--out", tmp_path)
    call("geb", "report", tmp_path)
    sweep = geb.open_sweep(tmp_path)
    made = [sweep.cells_figure(), *map(sweep.time_figure, sweep.measures)]
    assert stills((tmp_path / "report.html").read_text("utf-8")) == set(map(figure_uri, made))
    assert sweep.summary["births"]["r2"] == sweep.run("r2").world().births
    assert "2 finished" in sweep._repr_html_()


def test_things_show_themselves_and_names_stay_text(tmp_path, spider_run):
    world = geb.World(rng=1, length=6)
    founder = next(iter(world.agents))
    world.advance(300)
    world.save(tmp_path / "a&b $x^$")
    run, walk = geb.open_run(tmp_path / "a&b $x^$"), spider.open_run(spider_run)
    brains = Brain(kept_rules("111011001011100000")).develop(), founder.brain, run.brain(), walk.brain()
    for one in world, founder, run, run.at(0), walk, *brains, run.brain().subgraph([0]):
        assert " at 0x" not in repr(one)
        assert len(stills(one._repr_html_())) == 1
    assert "a&amp;b $x^$" in run._repr_html_()
    assert "It has died" in founder._repr_html_()
    assert f"{world.births:,} births" in world._repr_html_()
    assert nx.line_graph(run.brain())._repr_html_() is None
    results = spider.evaluate([walk.champion], "quick")
    assert "<table" in results._repr_html_()
    world.remove_all_agents(), world.step()
    assert "extinct" in world._repr_html_()
    assert "died out" in world.history._repr_html_()


def test_a_worlds_figure_has_each_organism_in_its_square():
    world = geb.World(rng=1, length=8, founders=9)
    pixels = world.figure().axes[0].images[0].get_array()
    middles = pixels[40::80, 40::80]
    assert np.flatnonzero((middles != 255).any(axis=2)).tolist() == world.organisms.squares.tolist()


def test_a_film_from_python_is_saved_whole(spider_run, tmp_path):
    film = spider.open_run(spider_run).at(3).film(seconds=0.2, size=(320, 200))
    film.save(tmp_path / "walk.gif")
    assert (Image.open(tmp_path / "walk.gif").n_frames, Image.open(tmp_path / "walk.gif").size) == (4, (320, 200))
    for wrong in {"seconds": 0}, {"seconds": "2"}, {"size": "960x600"}, {"size": (10, 10)}, {"speed": 0}:
        with pytest.raises(InputError, match=next(iter(wrong))):
            spider.open_run(spider_run).film(**wrong)


def test_a_report_says_when_pybullet_was_absent(spider_run, tmp_path, monkeypatch):
    pytest.importorskip("pybullet")
    assert sentences.without_pybullet(spider.open_run(spider_run)) == ""
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "pybullet", None)
        run = spider.evolve("quick", tmp_path, generations=0, demes=1, steps=60)
        assert "PyBullet is absent here" in run_report(run)
    assert sentences.without_pybullet(run).startswith("PyBullet was absent when this run began. No champion")
