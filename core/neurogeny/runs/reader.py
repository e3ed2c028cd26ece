"""Reading a run, finished or not, and rebuilding any moment of it."""

import copy
import functools
import logging
import math
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from neurogeny.errors import InputError, NeurogenyError
from neurogeny.runs import packing
from neurogeny.runs.folders import is_being_written, open_store
from neurogeny.runs.protocol import Arrays, Resources, Simulation, Simulator, never
from neurogeny.runs.scenarios import Draft
from neurogeny.runs.store import Checkpoint, Row, Store

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger("neurogeny")


class Run:
    """A run as it stood when it was opened. Open it again to see what has been written since."""

    def __init__(self, simulator: Simulator, store: Store) -> None:
        self.simulator, self.store = simulator, store
        self.folder = store.path.parent if store.path else None
        self.name = self.folder.resolve().name if self.folder else "unsaved"
        self._being_written = self.folder is None or is_being_written(self.folder)
        with store.transaction():
            self.facts, self.checkpoints = store.facts(), store.checkpoints()
            self._closing_rows: dict[str, Row] | None = store.closing_rows()
        if (kind := self.facts.get("simulator")) != simulator.name:
            raise InputError(f"{self.folder} is a run of {kind}: use that command, not {simulator.name}")
        self.clock = self.checkpoints[-1].clock if self.checkpoints else 0

    @classmethod
    def open(cls, simulator: Simulator, folder: str | Path) -> Self:
        return cls(simulator, open_store(Path(folder)))

    @property
    def draft(self) -> Draft:
        source = str(self.folder or self.name)
        table = {"dynamics_version": 1, **tomllib.loads(self.facts["scenario"])}
        return Draft(self.simulator, source).changed(table, source, self.folder or Path())

    @functools.cached_property
    def scenario(self) -> Any:
        return self.draft.parsed()

    @property
    def state(self) -> str:
        """`running`, `finished`, `stopped`, `interrupted` (killed), `failed`, `frozen` or `extinct`."""
        inner, until = self.checkpoints[-1].state if self.checkpoints else "running", self.facts["until"]
        if self.facts["failure"]:
            return "failed"
        if inner != "running" or self._being_written:
            return inner
        if self.checkpoints and until is not None and self.clock >= until:
            return "finished"
        return "stopped" if self.facts["closed"] else "interrupted"

    def status(self) -> dict[str, Any]:
        latest = self.checkpoints[-1] if self.checkpoints else Checkpoint(0, 0.0, "", "", {})
        return {
            "state": self.state,
            self.simulator.unit: latest.clock,
            "until": self.facts["until"],
            **latest.summary,
            "seed": self.scenario.seed,
            "seconds": round(latest.seconds, 2),
            "digest": latest.digest or None,
            **{name: self.facts[name] for name in ("forked_from", "failure") if self.facts[name]},
        }

    def at(self, clock: int | None) -> Self:
        """The same run, as if it had stopped at an earlier step or generation."""
        if clock is None or clock == self.clock:
            return self
        self._require_reached(clock)
        earlier = copy.copy(self)
        for name in list(vars(earlier)):
            if isinstance(getattr(type(self), name, None), functools.cached_property):
                delattr(earlier, name)
        earlier.clock, earlier._closing_rows = clock, None
        return earlier

    def _require_reached(self, clock: int) -> None:
        if not 0 <= clock <= self.clock:
            raise InputError(f"{self.name} has no {self.simulator.unit} {clock:,}: it has reached {self.clock:,}")

    def require_started(self) -> None:
        if not self.checkpoints:
            raise NeurogenyError(f"{self.name} has recorded nothing yet: wait for it, or resume it if it has stopped")

    def closing_row(self, table: str) -> Row | None:
        """The row for the run's last moment, if that lies between two that are recorded."""
        self.require_started()
        if self.store.latest_clock(table, self.clock) == self.clock:
            return None
        if self._closing_rows is None:
            simulation = self.simulation_at(self.clock)
            self._closing_rows = {row.table: {"clock": row.clock, **row.values} for row in simulation.closing_records()}
            simulation.close()
        return self._closing_rows.get(table)

    def rows(
        self, table: str, first: int = 0, columns: Sequence[str] | None = None, closed: bool = True
    ) -> Iterator[Row]:
        """A table's rows from `first` on. If it is `closed` and the run stands between two, one for now comes last."""
        self.require_started()
        yield from self.store.rows(table, first, self.clock, columns)
        if closed and (row := self.closing_row(table)):
            yield row

    def table(self, name: str, closed: bool = True) -> "pd.DataFrame":
        import pandas as pd

        self.require_started()
        pages = [pd.DataFrame(page, columns=names) for names, page in self.store.pages(name, last=self.clock)]
        if closed and (row := self.closing_row(name)):
            pages.append(pd.DataFrame([row]).dropna(axis=1))
        table = pd.concat(pages, ignore_index=True).fillna(math.nan).infer_objects()
        return table.rename(columns={"clock": self.simulator.unit})

    @functools.cached_property
    def series(self) -> "pd.DataFrame":
        return self.table("series")

    def saved_before(self, clock: int) -> tuple[int, Arrays] | None:
        """The latest sound checkpoint at or before a clock."""
        for known, _ in reversed(self.store.checkpoint_times()):
            if known <= clock and (packed := self.store.packed_state(known)):
                try:
                    return known, packing.unpack(packed)
                except packing.DAMAGE:
                    log.warning("The checkpoint at %s %s is damaged: using the one before.", self.simulator.unit, known)
        return None

    def require_same_dynamics(self) -> None:
        """Refuse to simulate what would not be the same run, and point out what might not be."""
        recorded, ours = self.facts["dynamics_version"], self.simulator.dynamics_version
        if recorded > ours:
            raise InputError(
                f"{self.name} has dynamics version {recorded}, and this neurogeny has {ours}. Its records can be read, "
                f"but to go on or replay it, install neurogeny {self.facts['version']}"
            )
        try:
            installed = self.simulator.plugins(self.scenario)
        except InputError as error:
            needed = ", ".join(sorted(set(self.facts["plugins"].values())))
            raise InputError(f"{self.name} cannot be simulated, as {error} It was recorded with {needed}.") from None
        for name, version in installed.items():
            # The dynamics version vouches for the plugins that come with neurogeny.
            if (before := self.facts["plugins"].get(name)) != version and not version.startswith("neurogeny "):
                log.warning(
                    "The plugin %s was from %s and is now from %s, so the run may differ.", name, before, version
                )

    def simulation_before(self, clock: int, resources: Resources) -> Simulation:
        """Restored from the nearest checkpoint, or started afresh if there is none."""
        self.require_same_dynamics()
        if saved := self.saved_before(clock):
            return self.simulator.restore(self.scenario, saved[1], resources)
        if origin := self.facts["forked_from"]:
            unit = self.simulator.unit
            raise InputError(
                f"{self.name} was forked at {unit} {origin[unit]:,} and has no sound checkpoint by {unit} {clock:,}: "
                f"look in {origin['run']}"
            )
        return self.simulator.start(self.scenario, resources)

    def simulation_at(self, clock: int, resources: Resources | None = None) -> Simulation:
        """Rebuilt by replay. Nothing that is done to it touches the run."""
        self._require_reached(clock)
        simulation = self.simulation_before(clock, resources or Resources())
        while simulation.clock < clock and simulation.state != "extinct":
            simulation.advance(clock, never)
            simulation.take_records()
        return simulation
