"""The files that belong to a run or a sweep."""

import contextlib
import re
from pathlib import Path

STORE_NAME, SCENARIO_NAME, LOCK_NAME = "run.sqlite", "scenario.toml", ".writer-lock"
MANIFEST_NAME, SUMMARY_NAME, FAILURE_SUFFIX = "sweep.json", "summary.csv", ".failed.txt"
MEMO_NAME = "analysis.sqlite"
SPARE_PREFIX = "run.sqlite.spare-"
"""With a number, where a run is saved while another program holds its store."""


def owner_of(path: Path) -> str | None:
    """`run` or `sweep`, if the path is one that such a folder keeps for itself."""
    name, folder = path.name.lower(), path.parent
    if (folder / MANIFEST_NAME).exists():
        is_own = name in (MANIFEST_NAME, SUMMARY_NAME, LOCK_NAME) or name.endswith(FAILURE_SUFFIX)
        return "sweep" if is_own else None
    if not (folder / STORE_NAME).exists():
        return None
    if name in (SCENARIO_NAME, LOCK_NAME, MANIFEST_NAME) or ".sqlite" in name:
        return "run"
    with contextlib.suppress(FileNotFoundError):
        if re.search(f'= *"{re.escape(name)}"', (folder / SCENARIO_NAME).read_text("utf-8", "replace")):
            return "run"
    return None
