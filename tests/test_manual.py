"""The manual is true."""

import doctest
import importlib
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import scenario_reference
from commands import ROOT, SOURCES, not_on_windows

PAGES = sorted([*ROOT.glob("docs/*.md"), ROOT / "README.md"])


def test_the_scenario_reference_matches_the_schemas():
    assert scenario_reference.PAGE.read_text("utf-8") == scenario_reference.page(), (
        "run python tests/scenario_reference.py"
    )


def test_links_in_the_manual_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\(([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page} links to {target}"


def test_the_files_and_functions_that_the_architecture_names_exist():
    named = re.findall(r"`([\w/]+\.pyi?)(?::(\w+(?:\.\w+)?))?`", (ROOT / "docs/architecture.md").read_text("utf-8"))
    files = [path for folder in (*SOURCES.values(), "tests") for path in (ROOT / folder).rglob("*.py*")]
    assert len(named) > 50
    for file, name in named:
        texts = [path.read_text("utf-8") for path in files if path.as_posix().endswith(f"/{file}")]
        patterns = [rf"(def|class) {part}\b|^{part}\b" for part in name.split(".") if part]
        assert any(all(re.search(one, text, re.MULTILINE) for one in patterns) for text in texts), (file, name)


def examples(language):
    found = {page.name: re.findall(f"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL) for page in PAGES}
    return [pytest.param("\n".join(blocks), id=name) for name, blocks in found.items() if blocks]


@pytest.mark.parametrize("program", examples("python"))
def test_the_manuals_python_runs(program, tmp_path):
    result = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@not_on_windows("has no bash")
@pytest.mark.parametrize("script", examples("sh"))
def test_the_manuals_commands_run(script, tmp_path):
    """Hours become seconds. Blocks marked `bash` need a display, a cluster or an install, and are tested apart."""
    script, path = (
        re.sub(r"--for \d+h", "--for 1s", script),
        f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    )
    readme = (ROOT / "README.md").read_text("utf-8")
    for name, text in re.findall(r"Save this[^`]* as `(\S+)`.*?```\w+\n(.*?)```", readme, re.DOTALL):
        (tmp_path / name).write_text(text)
    result = subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()


def test_examples_in_docstrings_hold():
    for package, folder in SOURCES.items():
        for path in (ROOT / folder).rglob("*.py"):
            if ">>> " in path.read_text("utf-8"):
                parts = package, *path.relative_to(ROOT / folder).with_suffix("").parts
                assert not doctest.testmod(importlib.import_module(".".join(parts).removesuffix(".__init__"))).failed
