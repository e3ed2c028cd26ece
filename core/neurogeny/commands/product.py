"""What a simulator's package tells the shared commands."""

import pkgutil
from collections.abc import Callable
from typing import Any, NamedTuple


class Export(NamedTuple):
    formats: tuple[str, ...]
    write: Callable[..., None]
    """Takes the run, the path, and those of `options` that were given."""
    options: tuple[str, ...] = ()


class Sitting(NamedTuple):
    """How one command works on a run."""

    until: int | None
    duration: str | None
    view: bool
    workers: int | None
    scheduler: str | None


class Product(NamedTuple):
    """Each part is named as `module:object`, and imported only by a verb that needs it."""

    name: str
    unit: str
    summary: str
    exports: str
    """Their names, for `--help`."""
    distributes: bool
    """Whether one run can use a cluster."""
    parts: dict[str, str]
    """`simulator`, `plugins`, `open_run`, `exports`, `report`, `sweep_report`, `watch`, `view` and `film`."""

    def load(self, part: str) -> Any:
        return pkgutil.resolve_name(self.parts[part])
