"""Installed outside the checkout, on other Pythons, and without vector instructions."""

import configparser
import os
import re
import shutil
import subprocess
import sys

import pytest

from commands import ROOT, call, status

pytestmark = pytest.mark.slow


def sh(*line, cwd):
    clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(list(map(str, line)), cwd=cwd, env=clean, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def environment(folder, version, *requirements):
    python = shutil.which(f"python{version}")
    if not python or subprocess.run([python, "-V"], capture_output=True).returncode:
        pytest.skip(f"there is no python{version} on the PATH")
    sh(python, "-m", "venv", "env", cwd=folder)
    sh(folder / "env/bin/pip", "install", "--quiet", *requirements, cwd=folder)
    return folder / "env/bin"


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    sh("git", "clone", "--quiet", ROOT, "source", cwd=folder)
    sh(sys.executable, "-m", "venv", "builder", cwd=folder)
    sh(folder / "builder/bin/pip", "wheel", "--quiet", "--no-deps", "./source", cwd=folder)
    return next(folder.glob("*.whl"))


@pytest.mark.parametrize("version", ["3.11", "3.13"])
def test_the_wheel_and_a_copy_of_the_template_run_everywhere(wheel, paper_run, tmp_path, version):
    template = shutil.copytree(ROOT / "plugins/template", tmp_path / "mine")
    programs = environment(tmp_path, version, wheel, template, "pytest")
    sh(programs / "geb", "run", "--seed", 3, "--steps", 14_250, "--out", "plain", cwd=tmp_path)
    assert status("geb", tmp_path / "plain")["digest"] == status("geb", paper_run)["digest"]
    for program, scenario, end in ("geb", "shout", "--steps"), ("spider", "go-home", "--generations"):
        options = end, 3, "--set", "sweep.replicates=2", "--workers", 2, "--out", scenario
        sh(programs / program, "sweep", template / f"scenarios/{scenario}.toml", *options, cwd=tmp_path)
        sh(programs / program, "report", f"{scenario}/r1", cwd=tmp_path)
        sh(programs / program, "film", f"{scenario}/r1", "--out", f"{scenario}.png", cwd=tmp_path)
    shutil.copy(ROOT / "tests/test_geb/test_mesa.py", template / "tests")
    sh(programs / "pytest", "-q", cwd=template)
    mesa = sh(programs / "python", "-c", "import mesa; print(mesa.__version__)", cwd=tmp_path)
    assert mesa.startswith("3.3" if version == "3.11" else "3.5")


@pytest.mark.parametrize(
    ("version", "mesa"), [("3.11", "3.3.*"), ("3.13", "3.4.0"), ("3.13", "3.4.*"), ("3.13", "3.5.*")]
)
def test_each_mesa_keeps_its_contract_and_draws_a_world_in_a_browser(wheel, tmp_path, version, mesa):
    if not shutil.which("chromium"):
        pytest.skip("there is no chromium on the PATH")
    # With its assets, solara's page fetches nothing from the internet.
    tools = "solara[assets]==1.58.2", "playwright", "pytest"
    programs = environment(tmp_path, version, f"{wheel}[solara]", f"mesa=={mesa}", *tools)
    sh(programs / "pytest", "-q", shutil.copy(ROOT / "tests/test_geb/test_mesa.py", tmp_path), cwd=tmp_path)
    page = ROOT / "docs/examples/mesa_page.py"
    sh(programs / "python", ROOT / "tests/samples/mesa_browser.py", page, "page.png", cwd=tmp_path)


@pytest.mark.parametrize("version", ["3.11", "3.13"])
def test_it_installs_from_a_git_address(tmp_path, version):
    programs = environment(tmp_path, version, f"git+{ROOT.as_uri()}")
    sh(programs / "geb", "run", "evolved", "--steps", 100, "--out", "run", cwd=tmp_path)
    assert status("geb", tmp_path / "run")["genotype_bits"] > 10_000


def test_a_processor_without_vector_instructions_gives_the_same_world_and_walking_spiders(paper_run, tmp_path):
    generic = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    call("geb", "run", "--seed", 3, "--steps", 14_250, "--out", tmp_path / "geb", env=generic)
    assert status("geb", tmp_path / "geb")["digest"] == status("geb", paper_run)["digest"]
    for name, env in ("ours", {}), ("generic", generic):
        call("geb", "run", "evolved", "--seed", 1, "--steps", 1000, "--out", tmp_path / name, env=env)
    assert status("geb", tmp_path / "ours")["digest"] == status("geb", tmp_path / "generic")["digest"]
    call("spider", "run", "quick", "--seed", 1, "--generations", 10, "--out", tmp_path / "spider", env=generic)
    assert status("spider", tmp_path / "spider")["moving"] > 0.5


def test_outside_readers_accept_the_ancestry_files(paper_run, tmp_path):
    programs = environment(tmp_path, "3.11", "alifedata-phyloinformatics-convert", "phylotrackpy")
    for what, name in ("pedigree", "pedigree.csv"), ("phylogeny", "phylogeny.csv"), ("newick", "tree.nwk"):
        call("geb", "export", paper_run, what, "--out", tmp_path / name)
    program = """
import alifedata_phyloinformatics_convert as convert, dendropy, pandas
from phylotrackpy import systematics
pedigree, phylogeny = pandas.read_csv("pedigree.csv"), pandas.read_csv("phylogeny.csv")
graph = convert.alife_dataframe_to_networkx_digraph(pedigree)
assert (len(graph), max(degree for _, degree in graph.out_degree)) == (len(pedigree), 2)
assert len(convert.alife_dataframe_to_dendropy_tree(phylogeny).nodes()) == len(phylogeny)
tips = dendropy.Tree.get(path="tree.nwk", schema="newick").leaf_nodes()
ends = dict(zip(phylogeny["name"], phylogeny["destruction_time"].clip(upper=14_250)))
assert {tip.taxon.label: tip.distance_from_root() for tip in tips} == ends
tracker = systematics.Systematics(lambda organism: organism)
tracker.load_from_file("phylogeny.csv", "name", True, False)
assert tracker.get_num_taxa() == len(phylogeny)
"""
    sh(programs / "python", "-c", program, cwd=tmp_path)


def test_the_lowest_declared_versions_pass_the_tests(tmp_path):
    (setup := configparser.ConfigParser()).read(ROOT / "setup.cfg")
    extras = setup["options.extras_require"]
    declared = "\n".join([setup["options"]["install_requires"], extras["cluster"], extras["video"]])
    lowest = [f"{name}=={version}" for name, version in re.findall(r"^([\w-]+)>=([\d.]+)", declared, re.MULTILINE)]
    sh("git", "clone", "--quiet", ROOT, "source", cwd=tmp_path)
    programs = environment(tmp_path, "3.11", *lowest, "--editable", "./source[dev]")
    sh(programs / "pytest", "-q", "-n", 2, cwd=tmp_path / "source")
