"""The project's shape: its imports, and that its manual is true."""

import ast
import doctest
import importlib
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import scenario_reference
from commands import ROOT

SOURCES = {
    "neurogeny": "core/neurogeny",
    "geb": "geb",
    "spider": "spider",
    "neurogeny_plugins": "plugins/neurogeny_plugins",
}
MAY_IMPORT = {"neurogeny": set(), "geb": {"neurogeny"}, "spider": {"neurogeny"}, "neurogeny_plugins": {"geb", "spider"}}
# From the bottom up. A module may import from its own layer and those below.
LAYERS = {
    "geb": [
        "actions engine founders limits repertoire scenario",
        "brains collecting organism population simulation simulator snapshots surveys world",
        "analysis run",
        "report view",
        "__init__ cli exports",
    ],
    "spider": [
        "body engines scenario senses tasks",
        "assignment demes evolution genotype_files grammars simulator storing trials",
        "run",
        "report view",
        "__init__ cli exports",
    ],
}
WORLDS_HISTORY = {("world", "run"), ("world", "analysis")}
PAGES = sorted([*ROOT.glob("docs/*.md"), ROOT / "README.md"])


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


@pytest.mark.parametrize("package", SOURCES)
def test_imports_point_one_way(package):
    layer = {name: height for height, names in enumerate(LAYERS.get(package, [])) for name in names.split()}
    for path in (ROOT / SOURCES[package]).rglob("*.py"):
        own = path.relative_to(ROOT / SOURCES[package]).parts[0].removesuffix(".py")
        for top, *rest in imports(path):
            assert top not in SOURCES.keys() - MAY_IMPORT[package] - {package}, f"{path} imports {top}"
            if top == package and layer and (own, rest[0]) not in WORLDS_HISTORY:
                assert layer[rest[0]] <= layer[own], f"{path} imports {top}.{rest[0]}"
            if package == "neurogeny_plugins" and top in SOURCES and rest:
                assert rest[0] in ("actions", "tasks"), f"{path} goes beyond the public API"


def test_the_scenario_reference_matches_the_schemas():
    assert scenario_reference.PAGE.read_text() == scenario_reference.page(), "run python tests/scenario_reference.py"


def test_links_in_the_manual_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\(([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page} links to {target}"


def examples(language):
    found = {page.name: re.findall(f"```{language}\n(.*?)```", page.read_text(), re.DOTALL) for page in PAGES}
    return [pytest.param("\n".join(blocks), id=name) for name, blocks in found.items() if blocks]


@pytest.mark.parametrize("program", examples("python"))
def test_the_manuals_python_runs(program, tmp_path):
    result = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("script", examples("sh"))
def test_the_manuals_commands_run(script, tmp_path):
    """Hours become seconds. Blocks marked `bash` need a display, a cluster or an install, and are tested apart."""
    script, path = (
        re.sub(r"--for \d+h", "--for 1s", script),
        f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    )
    result = subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()


def test_examples_in_docstrings_hold():
    for package, folder in SOURCES.items():
        for path in (ROOT / folder).rglob("*.py"):
            if ">>> " in path.read_text():
                parts = package, *path.relative_to(ROOT / folder).with_suffix("").parts
                assert not doctest.testmod(importlib.import_module(".".join(parts).removesuffix(".__init__"))).failed
