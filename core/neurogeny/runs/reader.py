"""Reading a run, finished or not, at any moment of it."""

import contextlib
import copy
import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from neurogeny.errors import DamageError, InputError, NeurogenyError
from neurogeny.runs.folders import is_being_written, open_store
from neurogeny.runs.protocol import Resources, Simulation, Simulator
from neurogeny.runs.provenance import unpackaged
from neurogeny.runs.replay import Replay
from neurogeny.runs.store import Checkpoint, Store
from neurogeny.runs.tables import Row
from neurogeny.runs.timeline import Segment, Timeline
from neurogeny.values import as_path, whole

if TYPE_CHECKING:
    import pandas as pd


class Run:
    """A run as it stood when it was opened. Open it again to see what has been written since.

    A deep copy or a pickle carries all of the run with it.
    """

    def __init__(self, simulator: Simulator, store: Store, folder: Path | None = None) -> None:
        self.simulator, self.store, self.folder = simulator, store, folder
        self._being_written = folder is None or is_being_written(folder, store.version)
        self.timeline = Timeline(simulator, store, folder)
        self.name, self.clock = self.timeline.name, self.timeline.clock
        self._is_as_made = False

    @classmethod
    def open(cls, simulator: Simulator, folder: str | Path) -> Self:
        return cls(simulator, open_store(as_path(folder)), as_path(folder).absolute())

    def __repr__(self) -> str:
        return f"<{self.simulator.name.title()} run {self.name}, at {self.simulator.unit} {self.clock:,}>"

    def reopened(self) -> Self:
        return self.open(self.simulator, self.folder) if self.folder else type(self)(self.simulator, self.store)

    def __getstate__(self) -> dict[str, Any]:
        """Without what it has worked out."""
        cached = functools.cached_property
        return {name: value for name, value in vars(self).items() if type(getattr(type(self), name, 0)) is not cached}

    def at(self, clock: int | None) -> Self:
        """The same run, as if it had stopped at an earlier step or generation. Before a fork, that is its parent."""
        if clock is None or (clock := self._reached(clock)) == self.clock:
            return self
        earlier = copy.copy(self)
        earlier.clock = clock
        return earlier

    def as_made(self) -> Self:
        """The same, with the settings that led up to this moment. They differ only at the moment of a fork."""
        if self.segment is self.timeline.segment_that_made(self.clock):
            return self
        made = copy.copy(self)
        made._is_as_made = True
        return made

    def _reached(self, clock: int) -> int:
        unit = self.simulator.unit
        if (clock := whole(clock, f"a {unit}")) > self.clock:
            raise InputError(f"{self.name} has no {unit} {clock:,}: it has reached {self.clock:,}")
        return clock

    @functools.cached_property
    def segment(self) -> Segment:
        return (self.timeline.segment_that_made if self._is_as_made else self.timeline.segment_at)(self.clock)

    @functools.cached_property
    def facts(self) -> dict[str, Any]:
        return {"failure": None, **self.timeline.facts, **self.segment.facts} | (
            {} if self.is_at_end else {"failure": None}
        )

    @property
    def scenario(self) -> Any:
        return self.segment.scenario

    @functools.cached_property
    def scenario_now(self) -> Any:
        """With the settings that the scenario's events have come to, and only the events that are still to come."""
        return self.simulator.scenario_at(self.scenario, self.clock)

    @property
    def is_at_end(self) -> bool:
        return self.clock == self.timeline.clock

    @property
    def has_started(self) -> bool:
        return bool(self.timeline.checkpoints)

    def require_started(self) -> None:
        if not self.has_started:
            raise NeurogenyError(f"{self.name} has recorded nothing yet: wait for it, or resume it if it has stopped")

    @functools.cached_property
    def _figures(self) -> Checkpoint:
        """As a checkpoint at this moment would have them."""
        known = self.segment.checkpoints
        if not self.has_started:
            return Checkpoint(0, 0.0, "running", "", {})
        if saved := next((one for one in known if one.clock == self.clock), None):
            return saved
        clocks, times = [one.clock for one in known] or [0], [one.seconds for one in known] or [0.0]
        seconds = float(np.interp(self.clock, clocks, times))
        try:
            with contextlib.closing(self.simulation_at(self.clock)) as simulation:
                return Checkpoint(self.clock, seconds, simulation.state, simulation.digest(), simulation.summary())
        except InputError as error:
            if isinstance(error, DamageError) or not (row := self._row("series")):
                raise
            return Checkpoint(row.pop("clock"), seconds, "running", "", row)

    @property
    def state(self) -> str:
        """`running`, `finished`, `stopped`, `interrupted` (killed), `failed`, `frozen` or `extinct`."""
        inner, until = self._figures.state, self.facts["until"]
        if self.facts["failure"]:
            return "failed"
        if inner == "extinct" or (self._being_written and self.is_at_end):
            return inner
        if self.has_started and until is not None and self.clock >= until:
            return "frozen" if self.is_frozen else "finished"
        return "stopped" if self.facts["closed"] or not self.is_at_end else "interrupted"

    @property
    def is_frozen(self) -> bool:
        """`state` does not say so of a run that ended early, as it then has to say whether that was saved."""
        return self._figures.state == "frozen"

    def status(self) -> dict[str, Any]:
        """A past moment is replayed. Where that is refused, its row of the series stands in, with no digest."""
        return {
            "state": self.state,
            self.simulator.unit: self.clock,
            "until": self.facts["until"],
            **self._figures.summary,
            "seed": self.scenario.seed,
            "seconds": round(self._figures.seconds, 2),
            "digest": self._figures.digest or None,
            **({"frozen": True} if self.is_frozen else {}),
            **{name: self.facts[name] for name in ("forked_from", "failure") if self.facts[name]},
            **({"needs": needs} if (needs := unpackaged(self.simulator, self.facts)) else {}),
        }

    def _row(self, table: str) -> Row | None:
        return next(self.store.rows(table, self.clock, self.clock), None)

    @functools.cached_property
    def _closing_rows(self) -> dict[str, Row]:
        if self.is_at_end:
            return self.timeline.closing_rows
        made = self.timeline.segment_that_made(self.clock)
        replay = Replay(made if made.checkpoints else self.segment, self.clock, Resources())
        with contextlib.closing(replay.advance_to(self.clock)) as simulation:
            return {row.table: {"clock": row.clock, **row.values} for row in simulation.closing_records()}

    def closing_row(self, table: str) -> Row | None:
        """The row for the run's last moment, if that lies between two that are recorded."""
        self.require_started()
        return None if self._row(table) else self._closing_rows.get(table)

    def rows(
        self, table: str, first: int = 0, columns: Sequence[str] | None = None, closed: bool = True
    ) -> Iterator[Row]:
        """A table's rows from `first` on. If it is `closed` and the run stands between two, one for now comes last."""
        self.require_started()
        yield from self.store.rows(table, whole(first, "first"), self.clock, columns)
        if closed and (row := self.closing_row(table)):
            yield row

    def table(self, name: str, closed: bool = True) -> "pd.DataFrame":
        import pandas as pd

        self.require_started()
        alike = itertools.groupby(self.store.pages(name, last=self.clock), lambda page: page[0])
        parts = [pd.DataFrame([row for _, rows in pages for row in rows], columns=names) for names, pages in alike]
        if closed and (row := self.closing_row(name)):
            parts.append(pd.DataFrame([row]).dropna(axis=1))
        if not parts:
            raise InputError(f"{self.name} has no table {name}: it is misspelt, or the run is damaged")
        table = pd.concat(parts, ignore_index=True).fillna(math.nan).infer_objects()
        return table.rename(columns={"clock": self.simulator.unit})

    @functools.cached_property
    def series(self) -> "pd.DataFrame":
        return self.table("series")

    def replay(self, clock: int, resources: Resources | None = None) -> Replay:
        """From the last checkpoint up to a clock. Nothing that is done to it touches the run."""
        self.require_started()
        return Replay(self.timeline.segment_at(clock := self._reached(clock)), clock, resources or Resources())

    def simulation_at(self, clock: int, resources: Resources | None = None) -> Simulation:
        """Rebuilt by replay, and checked against the records."""
        return self.replay(clock, resources).advance_to(self._reached(clock))
