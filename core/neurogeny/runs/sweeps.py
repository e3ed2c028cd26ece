"""Running a sweep's cells, each an ordinary run, and reading them back as one table."""

import contextlib
import csv
import json
import os
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from neurogeny.errors import InputError, NeurogenyError
from neurogeny.outputs import as_plain_text, replaced
from neurogeny.runs import opening
from neurogeny.runs.database import moved
from neurogeny.runs.filenames import FAILURE_SUFFIX, MANIFEST_NAME, STORE_NAME, SUMMARY_NAME
from neurogeny.runs.folders import holds_files, make_folder
from neurogeny.runs.grids import Cell
from neurogeny.runs.locks import Lock
from neurogeny.runs.protocol import Resources, Simulator
from neurogeny.runs.reader import Run
from neurogeny.runs.replay import require_same_plugins
from neurogeny.runs.scenarios import draft_of, with_files, with_implied_settings
from neurogeny.runs.stopping import stop_requested
from neurogeny.runs.workers import Job, WorkerPool

_JOB_SECONDS = 4.0


def _comparable(simulator: Simulator, scenario: Any) -> dict[str, Any]:
    """A scenario's settings, without those that may differ when a sweep is repeated."""
    settings = with_files(type(scenario), draft_of(simulator, scenario).settings, lambda _, file: file.data)
    return {
        key: value
        for key, value in settings.items()
        if key.partition(".")[0] not in (f"{simulator.unit}s", "description", "defaults")
    }


def _work_on(simulator: Simulator, cell: Cell, folder: Path, until: int) -> tuple[int, bool]:
    """One job, short so that no cluster works on for a sweep that has died. Gives the clock, and if done."""
    started = time.monotonic()
    if (folder / STORE_NAME).exists():
        recorder = opening.resume(simulator, folder, Resources())
    else:
        recorder = opening.start(simulator, cell.scenario, folder, until, Resources())
    with recorder:
        recorder.aim_at(until)
        deadline = time.monotonic() + min(max(_JOB_SECONDS, 100 * (time.monotonic() - started)), 30)
        for _ in recorder.slices():
            if time.monotonic() > deadline:
                break
    return recorder.simulation.clock, recorder.done


class Sweep:
    """A folder of runs, with `sweep.json` to list them."""

    def __init__(self, simulator: Simulator, folder: Path) -> None:
        self.simulator, self.folder = simulator, folder
        self._place = folder.absolute()
        try:
            manifest, self._identity = json.loads((folder / MANIFEST_NAME).read_bytes()), folder.stat()
            kind, self.cells = manifest["simulator"], list(manifest["cells"])
            self.fixed_settings = with_implied_settings(manifest.get("fixed_settings", {}))
            """What later cells take from the first, so that an upgrade does not make them differ."""
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"{folder} is not a sweep, or its {MANIFEST_NAME} is damaged: {error}") from None
        if kind != simulator.name:
            raise InputError(f"{folder} is a sweep of {kind}: use that command, not {simulator.name}")

    @classmethod
    def prepare(cls, simulator: Simulator, folder: Path, cells: Sequence[Cell]) -> "Sweep":
        """Make the folder, or take up the sweep that is in it if these cells are the same experiment."""
        if folder.is_file() or (holds_files(folder) and not (folder / MANIFEST_NAME).exists()):
            raise InputError(f"{folder} exists and is neither empty nor a sweep: choose another")
        listed = [{**cell._asdict(), "scenario": None, "seed": cell.scenario.seed} for cell in cells]
        if (folder / MANIFEST_NAME).exists():
            seeds = {cell["name"]: cell["seed"] for cell in listed}
            earlier = cls(simulator, folder)
            if any(seeds.get(cell["name"]) != cell["seed"] for cell in earlier.cells):
                raise InputError(f"{folder} holds a sweep with other cells or another seed: choose another folder")
            earlier._require_same_experiment(cells)
        make_folder(folder)
        manifest = [{key: value for key, value in cell.items() if key != "scenario"} for cell in listed]
        defaults = {name: table for cell in cells for name, table in cell.scenario.defaults.items()}
        fixed = {"dynamics_version": cells[0].scenario.dynamics_version, "defaults": defaults}
        with replaced(folder / MANIFEST_NAME) as draft:
            text = json.dumps({"simulator": simulator.name, "fixed_settings": fixed, "cells": manifest}, indent=1)
            draft.write_text(text, encoding="utf-8")
        return cls(simulator, folder)

    def _require_same_experiment(self, cells: Sequence[Cell]) -> None:
        """Its replicates are compared, so no setting or plugin may change between one and the next."""
        wanted, checked, compared = {cell.name: cell.scenario for cell in cells}, set[str](), set[str]()
        for cell, run in self.runs():
            if (variant := json.dumps([cell["case"], cell["settings"]])) not in compared:
                compared.add(variant)
                ours, theirs = (_comparable(self.simulator, one) for one in (wanted[cell["name"]], run.scenario))
                if ours != theirs:
                    raise InputError(f"{run.folder} was run with other settings: give this sweep another folder")
            if not checked.issuperset(run.facts["plugins"]):
                checked.update(run.facts["plugins"])
                require_same_plugins(run.segment, run.clock)

    @property
    def has_moved(self) -> bool:
        """Or been deleted. Another folder may have taken its name."""
        return not (self._place / MANIFEST_NAME).exists() or not os.path.samestat(self._place.stat(), self._identity)

    def _failure_path(self, name: str) -> Path:
        return self.folder / f"{name}{FAILURE_SUFFIX}"

    def _clock_of(self, cell: Cell, until: int) -> tuple[int, bool]:
        try:
            run = Run.open(self.simulator, self.folder / cell.name)
        except NeurogenyError:
            return 0, False  # Not begun; or damaged, which its first job will report.
        return run.clock, run.has_started and (run.clock >= until or run.state == "extinct")

    def work(
        self, cells: Sequence[Cell], until: int | None, resources: Resources, show: Callable[[float, int], None]
    ) -> dict[str, str]:
        """Finish what these cells lack, showing the share done and the cells left. Returns why any failed."""
        targets = {cell.name: cell.scenario.stop_at if until is None else until for cell in cells}
        reached = {cell.name: self._clock_of(cell, targets[cell.name]) for cell in cells}
        waiting = deque[Job](
            (self.simulator, cell, (self.folder / cell.name).absolute(), targets[cell.name])
            for cell in cells
            if not reached[cell.name][1]
        )
        failures: dict[str, str] = {}
        workers = max(1, min(resources.workers, len(waiting)))
        try:
            with contextlib.closing(WorkerPool(Resources(workers, resources.scheduler))) as pool:
                for _, cell, *_ in waiting:
                    self._failure_path(cell.name).unlink(missing_ok=True)
                for finished in pool.run(_work_on, waiting):
                    if self.has_moved:  # The next job would begin its cell again, in a new folder at the old path.
                        raise moved(self.folder)
                    for job, result, error in finished:
                        name = job[1].name
                        if error is None:
                            reached[name] = result
                            waiting.extendleft([] if result[1] else [job])
                        elif not stop_requested():
                            failures[name] = str(error) if isinstance(error, NeurogenyError) else repr(error)
                            with contextlib.suppress(OSError):
                                self._failure_path(name).write_text(failures[name] + "\n", encoding="utf-8")
                    shares = (1 if done else clock / max(1, targets[name]) for name, (clock, done) in reached.items())
                    show(sum(shares) / len(cells), sum(not done for _, done in reached.values()) - len(failures))
        finally:
            if not self.has_moved:
                self.write_summary()
        return failures

    def runs(self) -> Iterator[tuple[dict[str, Any], Run]]:
        """Each cell that has recorded something, with its entry in the manifest."""
        for cell in self.cells:
            with contextlib.suppress(NeurogenyError):
                if (run := Run.open(self.simulator, self.folder / cell["name"])).has_started:
                    yield cell, run

    def summary(self) -> list[dict[str, Any]]:
        """One row for each cell: its settings, and its run's status."""
        rows = []
        for index, cell in enumerate(self.cells):
            row = {"index": index, "run": cell["name"], "case": cell["case"], **cell["settings"]}
            row |= {"replicate": cell["replicate"], "seed": cell["seed"], "state": "waiting"}
            if (self.folder / cell["name"] / STORE_NAME).exists():
                try:
                    row |= Run.open(self.simulator, self.folder / cell["name"]).status()
                except NeurogenyError as error:
                    row |= {"state": "failed", "failure": str(error)}
            with contextlib.suppress(FileNotFoundError):
                row |= {"failure": self._failure_path(cell["name"]).read_text("utf-8").strip(), "state": "failed"}
            rows.append(row)
        return rows

    def write_summary(self) -> None:
        # The jobs of an array take turns, so that the last to finish leaves the whole table.
        lock = Lock(self.folder, patience=600)
        rows = self.summary()
        with replaced(self.folder / SUMMARY_NAME) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list({key: None for row in rows for key in row}), lineterminator="\n")
            writer.writeheader()
            writer.writerows({key: as_plain_text(value) for key, value in row.items()} for row in rows)
        lock.release()
