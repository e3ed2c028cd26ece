"""What a simulator provides, so that running, resuming, forking and sweeping are written once."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

Arrays = dict[str, np.ndarray]
"""Named arrays of plain numbers or bytes, never of objects."""


class Record(NamedTuple):
    """One row of a run's table. A table has at most one row for each value of the clock."""

    table: str
    clock: int
    values: Mapping[str, int | float | str | bytes | None]


@dataclass(frozen=True)
class Resources:
    """What a simulation may use. It never changes the result."""

    workers: int = 1
    scheduler: str | None = None


UNPACKAGED = "Python: "


class PluginFacts(NamedTuple):
    """What a run records of a plugin that it uses."""

    provider: str
    """The name and version of its distribution, or `UNPACKAGED` and where it was defined."""
    fingerprint: str | None
    """Of its code, unless that uses something that cannot be seen into."""
    defaults: dict[str, Any]


def never() -> bool:
    """The `interrupted` of work that nothing interrupts."""
    return False


class Simulation(Protocol):
    """A world or a population in memory. Between calls it always stands at a whole step or generation."""

    @property
    def clock(self) -> int:
        """Steps or generations done."""

    @property
    def state(self) -> str:
        """`running`; `frozen`, which is reported but goes on; or `extinct`, which ends the run."""

    @property
    def broken(self) -> bool:
        """Whether an error has left it in the middle of a step, so that it can be neither saved nor advanced."""

    def advance(self, until: int, interrupted: Callable[[], bool]) -> None:
        """Work towards the clock `until`, and return after one short slice of work, done or not.

        A slice is about a tenth of a second, or one unit if that is longer. A unit that takes long
        asks `interrupted` several times a second, and is abandoned whole if it answers yes.
        """

    def take_records(self) -> list[Record]:
        """The rows made since the last call. `start` makes those of clock 0, and `restore` makes none."""

    def closing_records(self) -> list[Record]:
        """The rows that would end each table if the run ended here, between two of its rows. Changes nothing."""

    def save(self) -> Arrays:
        """All that `restore` needs to give the same future and the same later records."""

    def summary(self) -> dict[str, int | float | None]:
        """The figures that `status` shows, such as `population`."""

    def quick_summary(self) -> dict[str, int | float | None]:
        """At least those that the progress line shows, several times a second."""

    def digest(self) -> str:
        """A hash of the simulated state and its random streams, and of nothing else."""

    def is_same_but_for_rounding(self) -> bool:
        """Whether the present code gives nearly the results that it was restored with. Asked on another processor."""

    def close(self) -> None:
        """Release workers and engines."""


EDITS = "edits"
"""The table whose row for a step has, as JSON in `changes`, the edits that came before it. Also the fact that holds
those made since the latest checkpoint's step."""


@runtime_checkable
class Editable(Protocol):
    """A simulation that can be changed between steps. An edit belongs to the next step, so the past never changes."""

    edits: list[Any]
    """Those made since its latest step. The next step records them in `EDITS`."""

    def edit(self, change: Any) -> Any:
        """Make a change that is given as plain JSON. If it raises `InputError`, nothing has changed."""

    def unedited(self) -> Simulation:
        """Itself as it was before `edits`."""


class Simulator(Protocol):
    """One kind of simulation. Importing and making it is quick: the heavy imports wait for `start` or `restore`."""

    name: str
    unit: str
    """`step` or `generation`."""
    dynamics_version: int
    """The latest. It rises whenever a scenario and seed would give a different run, and earlier ones are kept."""
    plugin_noun: str
    """Of its main kind of plugin. The name of any other starts with its own noun and a space."""
    depends_on_processor: bool
    scenario_type: type[Any]
    default_scenario: str
    progress: tuple[str, ...]
    """The keys of `summary` that a progress line shows."""

    def check(self, scenario: Any, founding: bool) -> None:
        """Raise `InputError` for what the schema cannot see: plugins, memory, and if `founding`, the founders."""

    def plugins(self, scenario: Any) -> dict[str, PluginFacts]:
        """Those that the scenario names."""

    def notes(self, scenario: Any) -> dict[str, Any]:
        """What analysis needs to know of those plugins, as plain JSON, so that a run opens without them."""

    def scenario_at(self, scenario: Any, clock: int) -> Any:
        """With the settings that it has come to by a clock, and only what it still has to do."""

    def scenario_of_fork(self, scenario: Any, parent: Any, clock: int) -> Any:
        """With only what it has to do after a clock. Raise `InputError` if it asks for something new before that."""

    def start(self, scenario: Any, resources: Resources) -> Simulation:
        """Make the simulation at clock 0. The scenario has a seed."""

    def restore(self, scenario: Any, saved: Arrays, resources: Resources) -> Simulation:
        """Go on from `save`. In a fork the seed or settings differ: raise `InputError` for those that cannot."""
