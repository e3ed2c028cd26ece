"""What a simulator tells the shared verbs."""

import pkgutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple


class Export(NamedTuple):
    formats: tuple[str, ...]
    write: Callable[..., None]
    """Takes the run, the path, and those of `options` that were given."""
    options: tuple[str, ...] = ()


class RunOptions(NamedTuple):
    """How one command works on a run."""

    until: int | None
    duration: str | None
    view: bool
    workers: int | None
    scheduler: str | None


class Flag(NamedTuple):
    """An option of `export`, `report` or `film` that only one program has."""

    name: str
    metavar: str
    """With none, it takes no value."""
    help: str
    is_count: bool = False
    """A whole number from 1 up, and not text."""


class Program(NamedTuple):
    """One simulator's command. Each part is named as `module:object`, and imported only by a verb that needs it."""

    name: str
    unit: str
    summary: str
    exports: str
    """Their names, for `--help`."""
    distributes: bool
    """Whether one run can use a cluster."""
    parts: dict[str, str]
    """`simulator`, `plugins`, `open_run`, `exports`, `report`, `sweep_report`, `watch`, `view` and `film`."""
    export_flags: tuple[Flag, ...] = ()
    report_flags: tuple[Flag, ...] = ()
    film_flags: tuple[Flag, ...] = ()
    plugin_files: tuple[Path, ...] = ()
    """Those that `--plugins` named. It is offered if there is a part `read_plugins`, which gives their plugins."""

    def load(self, part: str) -> Any:
        found = pkgutil.resolve_name(self.parts[part])
        if not self.plugin_files or part not in ("simulator", "open_run"):
            return found
        plugins = self.load("read_plugins")(self.plugin_files)
        return type(found)(plugins) if part == "simulator" else partial(found, plugins=plugins)
