"""The project's shape: which module may import which. Imports inside functions and for type checkers count too."""

import ast
import re

import networkx as nx
import pytest

from commands import ROOT, SOURCES

MAY_IMPORT = {"neurogeny": set(), "geb": {"neurogeny"}, "spider": {"neurogeny"}, "neurogeny_plugins": {"geb", "spider"}}
# From the bottom up. A part may import only from itself and from lower layers.
LAYERS = {
    "geb": "scenario < engine < plugins inputs < actions organisms < changes < recording < analysis < run"
    " < view < report < experiments model < __init__ cli",
    "spider": "body < engines < scenario < grammars tasks < trials < selections < recording < evolution < simulator"
    " < analysis < run learning < view < report < __init__ cli",
}
FILES = {
    ".".join((package, *path.relative_to(ROOT / folder).with_suffix("").parts)).removesuffix(".__init__"): path
    for package, folder in SOURCES.items()
    for pattern in ("*.py", "*.pyi")  # A stub lists what its package imports on first use.
    for path in (ROOT / folder).rglob(pattern)
}


def imported_by(module):
    for node in ast.walk(ast.parse(FILES[module].read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level or FILES[module].suffix == ".pyi", f"{module} has a relative import"
            source = ".".join(filter(None, [module if node.level else "", node.module]))
            yield from (name if (name := f"{source}.{alias.name}") in FILES else source for alias in node.names)


IMPORTS = nx.DiGraph((module, other) for module in FILES for other in imported_by(module) if other in FILES)


def part_of(module):
    """Its package, and the folder or loose module in that."""
    return (*module.split("."), "__init__")[:2]


def test_no_modules_import_each_other():
    assert IMPORTS.has_edge("geb.run", "geb.analysis.lives")  # An import inside a function.
    assert [group for group in nx.strongly_connected_components(IMPORTS) if len(group) > 1] == []


def test_packages_import_only_those_below_them():
    for module, other in IMPORTS.edges:
        (package, _), (other_package, other_part) = part_of(module), part_of(other)
        assert other_package in {package, *MAY_IMPORT[package]}, f"{module} imports {other}"
        if package == "neurogeny_plugins" != other_package:
            assert other_part in ("__init__", "actions", "tasks"), f"{module} goes beyond the public API"


@pytest.mark.parametrize("package", LAYERS)
def test_a_simulators_imports_point_down_its_layers(package):
    height = {name: index for index, layer in enumerate(LAYERS[package].split("<")) for name in layer.split()}
    for module, other in IMPORTS.edges:
        (first, part), (second, other_part) = part_of(module), part_of(other)
        if first == second == package and part != other_part:
            assert height[other_part] < height[part], f"{module} imports {other}"


@pytest.mark.parametrize("package", LAYERS)
def test_a_simulator_has_few_loose_modules(package):
    assert len(list((ROOT / package).glob("*.py"))) <= 6


def test_gebs_engine_is_used_only_through_its_interface():
    inside = {module for module in FILES if module.startswith("geb.engine.")}
    assert {user for module in inside & set(IMPORTS) for user in IMPORTS.predecessors(module)} - inside == {
        "geb.engine"
    }


def test_the_core_does_not_name_the_simulators():
    for module, path in FILES.items():
        if part_of(module)[0] == "neurogeny":
            assert not re.findall(r"(?i)\b(geb|spider)", path.read_text("utf-8")), module
