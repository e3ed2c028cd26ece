"""How much of the machine this process may use. A container or a cluster job has less than the whole."""

import contextlib
import os
from pathlib import Path

import psutil

from neurogeny.errors import InputError


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def cgroup_limits(root: Path = Path("/")) -> list[int]:
    """The memory limits of this process's control groups and of those above them, in versions 1 and 2."""
    limits, listing = [], root / "proc/self/cgroup"
    for line in listing.read_text().splitlines() if listing.exists() else []:
        _, controllers, group = line.split(":", 2)
        if not controllers or "memory" in controllers.split(","):
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            for level in (Path(group.lstrip("/")), *Path(group.lstrip("/")).parents):
                with contextlib.suppress(OSError, ValueError):  # With no limit, the file is absent or says `max`.
                    limits.append(int((root / "sys/fs/cgroup" / controllers / level / name).read_text()))
    return limits


def require_memory(needed: int, what: str) -> None:
    """Refuse what cannot fit, before the system has to kill it."""
    if needed > (available := min([psutil.virtual_memory().total, *cgroup_limits()])):
        needs, has = (f"{size / 2**30:,.1f} GB" for size in (needed, available))
        raise InputError(f"{what} needs about {needs} of memory, but only {has} may be used here")
