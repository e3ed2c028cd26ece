"""Print the table of benchmarks: `python benchmarks [NAME]... [OPTION]...`."""

import argparse
import importlib
import os
import tempfile
from pathlib import Path

from harness import Options

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
names = sorted({path.stem for path in Path(__file__).parent.glob("*.py")} - {"__main__", "harness"})
parser = argparse.ArgumentParser(prog="python benchmarks", description="Time neurogeny. Use an otherwise idle machine.")
parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(names)}; all of them by default")
parser.add_argument("--baseline", type=Path, help="a plain C++ Geb program to compare with")
parser.add_argument("--run", type=Path, help="a long Geb run, to time reading it")
parser.add_argument("--against", metavar="COMMIT", help="an earlier commit, for `paired` to time by turns with this")
parser.add_argument("--avx2", action="store_true", help="compile for AVX2 alone; build the baseline to match")

if __name__ == "__main__":
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(names):
        parser.error(f"no benchmark is called {min(unknown)}")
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
