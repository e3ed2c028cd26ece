"""Writing a run: starting, resuming and forking one, and saving it as it goes."""

import contextlib
import itertools
import time
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from neurogeny import __version__
from neurogeny.errors import InputError, NeurogenyError
from neurogeny.inputs import read_text
from neurogeny.runs import packing
from neurogeny.runs.folders import SCENARIO_NAME, Lock, new_run_folder, open_store, remove_unstarted, require_unused
from neurogeny.runs.protocol import Record, Resources, Simulation, Simulator, never
from neurogeny.runs.reader import Run
from neurogeny.runs.scenarios import Draft, as_toml
from neurogeny.runs.store import PATIENCE, BusyError, Checkpoint, Store

_BRIEF_PATIENCE = 0.25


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


def _facts(simulator: Simulator, scenario: Any, text: str, until: int | None) -> dict[str, Any]:
    return {
        "simulator": simulator.name,
        "version": __version__,
        "dynamics_version": simulator.dynamics_version,
        "plugins": simulator.plugins(scenario),
        "notes": simulator.notes(scenario),
        "scenario": text,
        "until": until,
        "closed": False,
        "failure": None,
        "forked_from": None,
    }


class Recorder:
    """A simulation and the store that it is saved in. As a context, it saves and closes on the way out."""

    def __init__(self, simulator: Simulator, scenario: Any, simulation: Simulation, store: Store, lock: Lock | None):
        self.simulator, self.scenario, self.simulation, self.store = simulator, scenario, simulation, store
        self.until: int | None = store.facts()["until"]
        self._lock, self._records = lock, list[Record]()
        self._saved_clock, self._seconds = ([(-1, 0.0), *store.checkpoint_times()])[-1]
        self._due = time.perf_counter() + 2

    @classmethod
    def unsaved(cls, simulator: Simulator, scenario: Any, simulation: Simulation, past: Run | None = None) -> Self:
        """Record in a temporary file, after the records of `past` if the simulation comes from a run."""
        store = Store(None, create=True)
        store.set_facts(**_facts(simulator, scenario, as_toml(scenario), None))
        if past:
            with store.transaction(write=True):
                _inherit(store, past, simulation.clock)
        recorder = cls(simulator, scenario, simulation, store, None)
        recorder.checkpoint()
        return recorder

    @classmethod
    def start(cls, simulator: Simulator, scenario: Any, folder: Path, until: int | None, resources: Resources) -> Self:
        """The folder is a run before anything is compiled, so a kill during start-up leaves one that resumes."""
        with new_run_folder(folder, simulator, scenario) as (store, lock, text), store.transaction(write=True):
            store.set_facts(**_facts(simulator, scenario, text, until))
        try:
            return cls._take_up(simulator, folder, resources, lock)
        except InputError:
            lock.release()
            remove_unstarted(folder)
            raise

    @classmethod
    def resume(cls, simulator: Simulator, folder: Path, resources: Resources) -> Self:
        _require_unedited(Run.open(simulator, folder))
        return cls._take_up(simulator, folder, resources, Lock(folder))

    @classmethod
    def _take_up(cls, simulator: Simulator, folder: Path, resources: Resources, lock: Lock) -> Self:
        try:
            run = Run.open(simulator, folder)
            simulation = run.simulation_before(run.clock, resources)
            first_records = simulation.take_records()
            with run.store.transaction(write=True):
                run.store.rewind(-1 if first_records else simulation.clock)
                run.store.set_facts(closed=False, failure=None)
            recorder = cls(simulator, run.scenario, simulation, run.store, lock)
            recorder._records = first_records
            if first_records or simulation.clock < run.clock:
                recorder.checkpoint()
        except BaseException:
            lock.release()
            raise
        return recorder

    @classmethod
    def fork(cls, parent: Run, scenario: Any, folder: Path, until: int | None, resources: Resources) -> Self:
        """A run with the parent's records and state at the parent's clock, that goes on under `scenario`."""
        require_unused(folder)
        parent.require_started()
        with contextlib.closing(parent.simulation_at(parent.clock, resources)) as original:
            simulation = parent.simulator.restore(scenario, original.save(), resources)
        with new_run_folder(folder, parent.simulator, scenario) as (store, lock, text):
            with store.transaction(write=True):
                store.set_facts(**_facts(parent.simulator, scenario, text, until))
                _inherit(store, parent, parent.clock)
            cls(parent.simulator, scenario, simulation, store, None).checkpoint()
        return cls(parent.simulator, scenario, simulation, open_store(folder), lock)

    def copy_to(self, folder: Path | None) -> Self:
        """A recorder of the same simulation, with all that this one has, in a new run folder or a temporary file."""
        self.checkpoint()
        if folder is None:
            self.store.copy_into(store := Store(None, create=True), {})
            return type(self)(self.simulator, self.scenario, self.simulation, store, None)
        with new_run_folder(folder, self.simulator, self.scenario) as (store, lock, text):
            self.store.copy_into(store, {"scenario": text, "closed": False})
        return type(self)(self.simulator, self.scenario, self.simulation, open_store(folder), lock)

    @property
    def folder(self) -> Path | None:
        return self.store.path.parent if self.store.path else None

    @property
    def done(self) -> bool:
        return self.simulation.state == "extinct" or (self.until is not None and self.simulation.clock >= self.until)

    def aim_at(self, until: int | None) -> None:
        if until != self.until:
            self.until = until
            self.store.set_facts(until=until)

    def advance(self, until: int | None = None, interrupted: Callable[[], bool] = never) -> list[Record]:
        """One slice of work towards `until` or the run's end, and a checkpoint if one is due. Gives the new records."""
        simulation, period, started = self.simulation, self.scenario.record.checkpoint_every, time.perf_counter()
        if until is None:
            until = 2**62 if self.until is None else self.until
        if period:
            until = min(until, (simulation.clock // period + 1) * period)
        simulation.advance(until, interrupted)
        records, now = simulation.take_records(), time.perf_counter()
        self._records += records
        self._seconds += now - started
        due = now >= self._due or (period and simulation.clock % period == 0)
        if due and simulation.clock != self._saved_clock:
            # If a reader is in the way, the records wait in memory for the next try.
            with contextlib.suppress(BusyError):
                self.checkpoint(_BRIEF_PATIENCE)
        return records

    def checkpoint(self, patience: float = PATIENCE) -> None:
        """Commit the state with the records that it covers."""
        simulation, store, started = self.simulation, self.store, time.perf_counter()
        if simulation.clock == self._saved_clock:
            return
        packed, closing = packing.pack(simulation.save()), simulation.closing_records()
        checkpoint = Checkpoint(
            simulation.clock, self._seconds, simulation.state, simulation.digest(), simulation.summary()
        )
        self._records += simulation.take_records()
        self._due = started + 5
        with store.transaction(write=True, patience=patience):
            store.add_records(self._records)
            store.set_closing_records(closing)
            store.add_checkpoint(checkpoint, packed)
            store.drop_checkpoints(thinned_out(store.checkpoint_times()))
        self._records, self._saved_clock = [], simulation.clock
        # Saving takes about 1% of the time, or up to 10% where that would put more than half a minute at risk.
        cost = time.perf_counter() - started
        self._due = started + cost + max(2, min(100 * cost, 30), 10 * cost)

    def close(self, failure: BaseException | None = None) -> None:
        """After a failure the simulation may be in mid-step, so the run keeps its last checkpoint."""
        try:
            if failure is None:
                self.checkpoint()
                self.store.set_facts(closed=True)
            else:
                with contextlib.suppress(NeurogenyError):
                    self.store.set_facts(failure=str(failure) or repr(failure))
        finally:
            self.store.close()
            if self._lock:
                self._lock.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        with contextlib.closing(self.simulation):
            self.close(error)

    def slices(self, interrupted: Callable[[], bool], seconds: float | None = None) -> Iterator[None]:
        """Work until the run is done, interrupted or out of time, yielding after each slice."""
        deadline = None if seconds is None else time.monotonic() + seconds

        def stopping() -> bool:
            return interrupted() or (deadline is not None and time.monotonic() >= deadline)

        while not self.done and not stopping():
            self.advance(interrupted=stopping)
            yield


def _inherit(store: Store, parent: Run, clock: int) -> None:
    store.copy_records(parent.store, clock)
    origin = {"run": str(parent.folder.resolve()) if parent.folder else parent.name, parent.simulator.unit: clock}
    store.set_facts(forked_from={**origin, "seed": parent.scenario.seed})


def _require_unedited(run: Run) -> None:
    """The store's copy of the scenario is the one that counts, so an edit to the file would be silently ignored."""
    assert run.folder
    path = run.folder / SCENARIO_NAME
    if path.exists():
        try:
            table = tomllib.loads(read_text(path, 2**20))
        except tomllib.TOMLDecodeError:
            table = {}
        table.setdefault("dynamics_version", 1)
        if Draft(run.simulator, "").changed(table, str(path), run.folder).settings != run.draft.settings:
            raise InputError(
                f"{path} has been edited, but a run keeps its settings. Undo the edit or delete the file; "
                f"to go on with other settings, use `{run.simulator.name} fork --set`"
            )
