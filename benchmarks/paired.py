"""The working tree against an earlier commit. They take turns, so that a busy moment hits both."""

import shutil
import statistics
import subprocess
import sys

from harness import ROOT, Row, run_command, status_of

import geb

SEED, PAIRS = 27, 3


def installed(commit, scratch):
    """The folder that holds its packages. It shares this Python's libraries."""
    source, site = scratch / "source", scratch / "site"
    subprocess.run(["git", "clone", "--quiet", ROOT, source], check=True)
    subprocess.run(["git", "-C", source, "checkout", "--quiet", commit], check=True)
    pip = sys.executable, "-m", "pip", "install", "--quiet", "--no-deps"
    subprocess.run([*pip, "--target", site, source], check=True, capture_output=True)
    return site


def measure(options):
    if not options.against:
        return
    site, scratch = installed(options.against, options.scratch), options.scratch

    def seconds(side, program, *arguments):
        shutil.rmtree(out := scratch / f"run-{side}", ignore_errors=True)
        path, own = (site / "bin" / program, {"PYTHONPATH": site}) if side == "earlier" else (program, {})
        arguments = "run", *arguments, "--seed", SEED, "--workers", 1, "--out", out
        return run_command(path, *arguments, NUMBA_CACHE_DIR=scratch / f"cache-{side}", **own).cpu_seconds

    def compared(what, target, program, *arguments):
        ratios = [seconds("earlier", program, *arguments) / seconds("now", program, *arguments) for _ in range(PAIRS)]
        digests = {status_of(program, scratch / f"run-{side}")["digest"] for side in ("earlier", "now")}
        if program == "geb" and len(digests) > 1:  # A spider seed's run depends on the dynamics version.
            raise RuntimeError(f"{what}: the two gave different runs")
        spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
        return Row(what, f"{statistics.median(ratios):.2f} x {options.against} ({spread})", target)

    for program, *short in ("geb", "--steps", 1100), ("spider", "quick", "--generations", 0):
        earlier, now = (seconds(side, program, *short) for side in ("earlier", "now"))
        yield Row(
            f"The first `{program} run`", f"{now:.1f} s, where {options.against} takes {earlier:.1f}", "half the time"
        )

    yield compared("Geb, first 20,000 steps", "", "geb", "open-ended", "--steps", 20_000)
    populations = {"6 million": geb.World("evolved").history}
    if options.run:
        populations["a million"] = geb.open_run(options.run).at(10**6)
    for age, run in populations.items():
        (founders := scratch / "founders.txt").write_text("\n".join(run.genotypes()))
        setting = "--set", f"world.founders_file={founders}"
        yield compared(f"Geb, evolved for {age} steps", "2 x", "geb", "open-ended", "--steps", 40_000, *setting)
    alone = "--set", "record.rescore_every=0"
    yield compared("Spiders, 12 generations of `go-far`", "1.5 x", "spider", "go-far", "--generations", 12, *alone)
