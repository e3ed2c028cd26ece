"""Saving a run as it goes: checkpoints, each with the records that it covers."""

import contextlib
import itertools
import logging
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from types import TracebackType
from typing import Any, Self, cast

from neurogeny.errors import NeurogenyError
from neurogeny.runs import packing, stopping
from neurogeny.runs.database import BusyError
from neurogeny.runs.protocol import EDITS, Editable, Record, Resources, Simulation, Simulator, never
from neurogeny.runs.store import Checkpoint, Store
from neurogeny.runs.tables import LAST
from neurogeny.runs.timeline import Timeline
from neurogeny.runs.writer import Writer

log = logging.getLogger("neurogeny")


def thinned_out(checkpoints: list[tuple[int, float]]) -> list[int]:
    """The clocks to drop, so that replay takes a minute at most in a run's last hour and ten minutes before that."""
    dropped, kept = [], checkpoints[0][1]
    for (clock, seconds), (_, following) in itertools.pairwise(checkpoints[1:-2]):
        age = checkpoints[-1][1] - following
        if following - kept <= min(age / 4, 50 if age < 3600 else 500):
            dropped.append(clock)
        else:
            kept = seconds
    return dropped


class Recorder:
    """A simulation and the store that it is saved in. As a context, it saves and closes on the way out.

    The functions in `opening` make one.
    """

    def __init__(
        self, simulator: Simulator, scenario: Any, simulation: Simulation, writer: Writer, resources: Resources
    ) -> None:
        self.simulator, self.scenario, self.simulation, self.resources = simulator, scenario, simulation, resources
        self._writer, self._records, self._in_use = writer, list[Record](), threading.RLock()
        timeline = Timeline(simulator, writer.store, None)
        self.until: int | None = timeline.facts["until"]
        self._times = [(one.clock, one.seconds) for one in timeline.latest.checkpoints]
        self._saved_clock, self._seconds = [(-1, 0.0), *self._times][-1]
        self._saved_edits = len(timeline.facts.get(EDITS, ()))
        self._due, self._is_blocked = time.perf_counter() + 2, False
        if writer.lock:
            stopping.close_before_dying(self)

    @property
    def folder(self) -> Path | None:
        return self._writer.folder

    @property
    def store(self) -> Store:
        return self._writer.store

    @property
    def done(self) -> bool:
        return self.simulation.state == "extinct" or (self.until is not None and self.simulation.clock >= self.until)

    def aim_at(self, until: int | None) -> None:
        if until != self.until:
            self.until = until
            self._writer.commit(lambda store: store.set_facts(until=until))

    def advance(self, until: int | None = None, interrupted: Callable[[], bool] = never) -> list[Record]:
        """One slice of work towards `until` or the run's end, and a checkpoint if one is due. Gives the new records."""
        simulation, period, started = self.simulation, self.scenario.record.checkpoint_every, time.perf_counter()
        if until is None:
            until = LAST if self.until is None else self.until
        if period:
            until = min(until, (simulation.clock // period + 1) * period)
        with stopping.interrupts_deferred(), self._in_use:
            simulation.advance(until, lambda: interrupted() or stopping.stop_requested())
            records, now = simulation.take_records(), time.perf_counter()
            self._records += records
            self._seconds += now - started
            if now >= self._due or (period and simulation.clock % period == 0 and not self._is_blocked):
                try:
                    self.checkpoint()
                except BusyError as error:
                    self._say_blocked(error)
        return records

    def edit(self, change: Any) -> Any:
        """Change the simulation between steps, in a way that replay repeats."""
        with stopping.interrupts_deferred(), self._in_use:
            return cast(Editable, self.simulation).edit(change)

    def _say_blocked(self, error: BusyError) -> None:
        if not self._is_blocked:
            log.warning("The run cannot be saved, and is kept in memory until it can: %s.", error)
        self._is_blocked, self._due = True, time.perf_counter() + 30

    def checkpoint(self, again: bool = False, closing: list[Record] | None = None, **facts: Any) -> None:
        """Commit the state with the records that it covers, and these facts.

        `again` replaces a checkpoint of this clock. A fork's first has its parent's `closing` records.
        """
        with stopping.interrupts_deferred(), self._in_use:
            edits = self.simulation.edits if isinstance(self.simulation, Editable) else []
            is_new = again or self.simulation.clock != self._saved_clock
            if len(edits) != self._saved_edits or (edits and is_new):
                facts[EDITS] = edits
            if is_new:
                self._save(closing, facts)
            elif facts:
                self._writer.commit(lambda store: store.set_facts(**facts))
            self._saved_edits = len(edits)

    def _save(self, closing: list[Record] | None, facts: dict[str, Any]) -> None:
        simulation, started = self.simulation, time.perf_counter()
        self._records += simulation.take_records()
        if isinstance(simulation, Editable):
            simulation = simulation.unedited()
        closing_records = simulation.closing_records() if closing is None else closing
        packed = packing.pack(simulation.save())
        checkpoint = Checkpoint(
            simulation.clock, self._seconds, simulation.state, simulation.digest(), simulation.summary()
        )
        times = dict([*self._times, checkpoint[:2]])
        dropped = thinned_out(list(times.items()))

        def write(store: Store) -> None:
            store.add_records(self._records)
            store.set_closing_records(closing_records)
            store.add_checkpoint(checkpoint, packed)
            store.drop_checkpoints(dropped)
            store.set_facts(**facts)

        self._writer.commit(write)
        self._times = [(clock, seconds) for clock, seconds in times.items() if clock not in dropped]
        self._records, self._saved_clock, self._is_blocked = [], simulation.clock, False
        # Saving takes about 1% of the time, or up to 10% where that would put more than half a minute at risk.
        cost = time.perf_counter() - started
        self._due = started + cost + max(2, min(100 * cost, 30), 10 * cost)

    def save_copy(self, store: Store) -> None:
        """Fill an empty store with all that this one has, and with a checkpoint of now."""
        with stopping.interrupts_deferred(), self._in_use:
            self.store.db.copy_into(store.db)
            self._records += self.simulation.take_records()
            other = Recorder(self.simulator, self.scenario, self.simulation, Writer(store), self.resources)
            other._records, other._seconds = list(self._records), self._seconds
            other.checkpoint(closed=False)

    def close(self, failure: BaseException | None = None) -> None:
        """Save, and release the folder. A simulation that broke in mid-step leaves the run at its last checkpoint."""
        lock = self._writer.lock
        with stopping.interrupts_deferred(), self._in_use:
            try:
                if lock and lock.held:
                    self._save_at_last(failure)
            finally:
                if lock:
                    lock.release()
                stopping.forget(self)

    def _save_at_last(self, failure: BaseException | None) -> None:
        if failure or self.simulation.broken:
            cause = (str(failure) or repr(failure)) if failure else "it stopped in the middle of a step"
            if not self.simulation.broken:
                with contextlib.suppress(Exception):  # What has just failed may well fail again.
                    self.checkpoint()
            with contextlib.suppress(NeurogenyError):
                self._writer.commit(lambda store: store.set_facts(failure=cause))
            return
        while True:
            try:
                return self.checkpoint(closed=True)
            except BusyError as error:
                self._say_blocked(error)
                if len(stopping.requests) > 1:
                    raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        with contextlib.closing(self.simulation):
            self.close(error if isinstance(error, Exception) else None)

    def slices(self, interrupted: Callable[[], bool] = never, seconds: float | None = None) -> Iterator[None]:
        """Work until the run is done, asked to stop, interrupted or out of time, yielding after each slice."""
        deadline = None if seconds is None else time.monotonic() + seconds

        def is_over() -> bool:
            return interrupted() or (deadline is not None and time.monotonic() >= deadline)

        while not self.done and not is_over() and not stopping.stop_requested():
            self.advance(interrupted=is_over)
            yield
