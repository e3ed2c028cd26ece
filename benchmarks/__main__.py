"""Print the table of benchmarks: `python benchmarks [NAME]... [OPTION]...`."""

import argparse
import importlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import ROOT, Options

import geb

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
names = sorted({path.stem for path in Path(__file__).parent.glob("*.py")} - {"__main__", "harness"})
parser = argparse.ArgumentParser(prog="python benchmarks", description="Time neurogeny. Use an otherwise idle machine.")
parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(names)}; all of them by default")
parser.add_argument("--baseline", type=Path, help="a plain C++ Geb program to compare with")
parser.add_argument("--run", type=Path, help="a long Geb run, to time reading it")
parser.add_argument("--against", metavar="COMMIT", help="an earlier commit, for `paired` to time by turns with this")
parser.add_argument("--avx2", action="store_true", help="compile for AVX2 alone; build the baseline to match")


def checked(arguments):
    """Find every mistake before the first slow row."""
    if unknown := set(arguments.names) - set(names):
        parser.error(f"no benchmark is called {min(unknown)}: choose from {', '.join(names)}")
    if not Path(geb.__file__).samefile(ROOT / "geb/__init__.py"):
        parser.error("this would time an installed copy, not the working tree: pip install --editable .")
    if "paired" in arguments.names and not arguments.against:
        parser.error("paired needs --against COMMIT")
    if arguments.against:
        found = subprocess.run(
            ["git", "-C", ROOT, "rev-parse", "--verify", "--quiet", "--short", f"{arguments.against}^{{commit}}"],
            capture_output=True,
            text=True,
        )
        if found.returncode:
            parser.error(f"--against {arguments.against}: there is no such commit")
        arguments.against = found.stdout.strip()
    if arguments.baseline and not os.access(arguments.baseline, os.X_OK):
        parser.error(f"--baseline {arguments.baseline}: there is no such program")
    if arguments.run:
        status = subprocess.run(
            [Path(sys.executable).with_name("geb"), "status", arguments.run, "--json"], capture_output=True, text=True
        )
        if status.returncode or json.loads(status.stdout)["step"] < 10**6:
            parser.error(f"--run: {status.stderr.strip() or 'it needs a million steps or more'}")
    return arguments


if __name__ == "__main__":
    arguments = checked(parser.parse_args())
    if arguments.avx2:
        os.environ["NUMBA_CPU_NAME"] = "haswell"
        os.environ["NUMBA_CPU_FEATURES"] = "+avx2,+fma,+bmi,+bmi2,+lzcnt,+popcnt,+movbe,+f16c"
    print("| what | measured | target |\n|---|---|---|")
    for name in arguments.names or names:
        with tempfile.TemporaryDirectory() as scratch:
            baseline = arguments.baseline and arguments.baseline.resolve()
            options = Options(Path(scratch), baseline, arguments.run, arguments.against)
            for row in importlib.import_module(name).measure(options):
                print("|", " | ".join(row), "|", flush=True)
