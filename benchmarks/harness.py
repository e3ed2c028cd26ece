"""What every benchmark shares: its options, the rows it gives, and timing a command."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).parent.parent
# A child's peak memory starts at its parent's, so commands are started from a small process.
_LAUNCHER = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss, file=sys.stderr)
sys.exit(status != 0)
"""


@dataclass(frozen=True)
class Options:
    scratch: Path
    """An empty folder for runs and other output."""
    baseline: Path | None = None
    """The plain C++ Geb program, if there is one to compare with."""
    run: Path | None = None
    """A long Geb run to read, if there is one."""
    against: str | None = None
    """An earlier commit to compare with, if there is one."""


class Row(NamedTuple):
    what: str
    measured: str
    """The figure with its unit, such as `14.2 x baseline`."""
    target: str = ""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str


def run_command(program: str | Path, *arguments: object, **environment: object) -> Cost:
    """Run a program, found beside this Python unless it is a path, and say what it took."""
    path = program if isinstance(program, Path) else Path(sys.executable).with_name(program)
    result = subprocess.run(
        [sys.executable, "-Sc", _LAUNCHER, path, *map(str, arguments)],
        capture_output=True,
        text=True,
        env=os.environ | {name: str(value) for name, value in environment.items()},
    )
    if result.returncode:
        raise RuntimeError(f"{result.args[3:]} failed:\n{result.stderr}")
    seconds, cpu_seconds, kilobytes = map(float, result.stderr.splitlines()[-1].split())
    return Cost(seconds, cpu_seconds, kilobytes / 1024, result.stdout)


def scenario_options(**settings: object) -> list[str]:
    """`world__length=80` as `--set world.length=80`."""
    return [word for key, value in settings.items() for word in ("--set", f"{key.replace('__', '.')}={value}")]


def status_of(program: str, folder: Path) -> dict[str, Any]:
    return json.loads(run_command(program, "status", folder, "--json").output)


def timed(work: Callable[[], object], clock: Callable[[], float] = time.process_time) -> float:
    started = clock()
    work()
    return clock() - started


def cost_row(what: str, program: str, *arguments: object, target: str = "") -> Row:
    cost = run_command(program, *arguments)
    return Row(what, f"{cost.seconds:.2f} s, {cost.megabytes:.0f} MB", target)
