"""Running a sweep's cells, each an ordinary run, and reading them back as one table."""

import contextlib
import csv
import json
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path
from typing import Any

from neurogeny.errors import InputError, NeurogenyError
from neurogeny.outputs import as_plain_text, written_whole
from neurogeny.runs.crews import Crew
from neurogeny.runs.folders import Lock, holds_files, make_folder
from neurogeny.runs.grids import Cell
from neurogeny.runs.protocol import Resources, Simulator
from neurogeny.runs.reader import Run
from neurogeny.runs.recorder import Recorder
from neurogeny.runs.stopping import stop_requested
from neurogeny.runs.store import FILE_NAME

MANIFEST_NAME, SUMMARY_NAME = "sweep.json", "summary.csv"
_SITTING_SECONDS = 4.0


def _comparable(run_or_cell: Run | Cell) -> Any:
    """A scenario's settings, without those that may differ between one run's sittings."""

    def strip(table: dict[str, Any]) -> dict[str, Any]:
        kept = {key: value for key, value in table.items() if key not in ("steps", "generations", "description")}
        return {
            key: strip(value) if isinstance(value, dict) else value.read_bytes() if isinstance(value, Path) else value
            for key, value in kept.items()
        }

    return strip(run_or_cell.scenario.model_dump())


def _work_on(simulator: Simulator, cell: Cell, folder: Path, until: int) -> tuple[int, bool]:
    """One sitting, short so that no cluster works on for a sweep that has died. Gives the clock, and if done."""
    started = time.monotonic()
    if (folder / FILE_NAME).exists():
        recorder = Recorder.resume(simulator, folder, Resources())
    else:
        recorder = Recorder.start(simulator, cell.scenario, folder, until, Resources())
    with recorder:
        recorder.aim_at(until)
        deadline = time.monotonic() + min(max(_SITTING_SECONDS, 100 * (time.monotonic() - started)), 30)
        for _ in recorder.slices(stop_requested.is_set):
            if time.monotonic() > deadline:
                break
    return recorder.simulation.clock, recorder.done


class Sweep:
    """A folder of runs, with `sweep.json` to list them."""

    def __init__(self, simulator: Simulator, folder: Path) -> None:
        self.simulator, self.folder = simulator, folder
        try:
            manifest = json.loads((folder / MANIFEST_NAME).read_bytes())
            kind, self.cells = manifest["simulator"], list(manifest["cells"])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"{folder} is not a sweep, or its {MANIFEST_NAME} is damaged: {error}") from None
        if kind != simulator.name:
            raise InputError(f"{folder} is a sweep of {kind}: use that command, not {simulator.name}")

    @classmethod
    def prepare(cls, simulator: Simulator, folder: Path, cells: Sequence[Cell]) -> "Sweep":
        """Make the folder, or take up the sweep that is in it."""
        if folder.is_file() or (holds_files(folder) and not (folder / MANIFEST_NAME).exists()):
            raise InputError(f"{folder} exists and is neither empty nor a sweep: choose another")
        listed = [{**cell._asdict(), "scenario": None, "seed": cell.scenario.seed} for cell in cells]
        if (folder / MANIFEST_NAME).exists():
            seeds = {cell["name"]: cell["seed"] for cell in listed}
            if any(seeds.get(cell["name"]) != cell["seed"] for cell in cls(simulator, folder).cells):
                raise InputError(f"{folder} holds a sweep with other cells or another seed: choose another folder")
        make_folder(folder)
        manifest = [{key: value for key, value in cell.items() if key != "scenario"} for cell in listed]
        with written_whole(folder / MANIFEST_NAME) as draft:
            draft.write_text(json.dumps({"simulator": simulator.name, "cells": manifest}, indent=1), encoding="utf-8")
        return cls(simulator, folder)

    def _failure_path(self, name: str) -> Path:
        return self.folder / f"{name}.failed.txt"

    def _clock_of(self, cell: Cell, until: int) -> tuple[int, bool]:
        try:
            run = Run.open(self.simulator, self.folder / cell.name)
        except NeurogenyError:
            return 0, False  # Not begun; or damaged, which its first sitting will report.
        if _comparable(run) != _comparable(cell):
            raise InputError(f"{run.folder} was run with other settings: give this sweep another folder")
        return run.clock, bool(run.checkpoints) and (run.clock >= until or run.state == "extinct")

    def work(
        self, cells: Sequence[Cell], until: int | None, resources: Resources, show: Callable[[float, int], None]
    ) -> dict[str, str]:
        """Finish what these cells lack, showing the share done and the cells left. Returns why any failed."""
        targets = {cell.name: cell.scenario.stop_at if until is None else until for cell in cells}
        reached = {cell.name: self._clock_of(cell, targets[cell.name]) for cell in cells}
        waiting = deque(cell for cell in cells if not reached[cell.name][1])
        busy: dict[Future[Any], tuple[int, Cell]] = {}
        failures = {}
        workers = max(1, min(resources.workers, len(waiting)))
        with contextlib.closing(Crew(Resources(workers, resources.scheduler))) as crew:
            while busy or (waiting and not stop_requested.is_set()):
                if stop_requested.is_set():
                    crew.ask_to_stop()
                else:
                    free = sorted(set(range(crew.size)) - {place for place, _ in busy.values()})
                    for place in free[: len(waiting)]:
                        cell = waiting.popleft()
                        self._failure_path(cell.name).unlink(missing_ok=True)
                        folder = (self.folder / cell.name).absolute()
                        busy[crew.submit(place, _work_on, self.simulator, cell, folder, targets[cell.name])] = (
                            place,
                            cell,
                        )
                for future in wait(busy, 0.25, FIRST_COMPLETED).done:
                    _, cell = busy.pop(future)
                    if (error := future.exception()) is None:
                        reached[cell.name] = future.result()
                        if not reached[cell.name][1]:
                            waiting.appendleft(cell)
                    elif not stop_requested.is_set():
                        failures[cell.name] = str(error) if isinstance(error, NeurogenyError) else repr(error)
                        with contextlib.suppress(OSError):
                            self._failure_path(cell.name).write_text(failures[cell.name] + "\n", encoding="utf-8")
                shares = (1 if done else clock / max(1, targets[name]) for name, (clock, done) in reached.items())
                show(sum(shares) / len(cells), len(waiting) + len(busy))
        self.write_summary()
        return failures

    def runs(self) -> Iterator[tuple[dict[str, Any], Run]]:
        """Each cell that has recorded something, with its entry in the manifest."""
        for cell in self.cells:
            with contextlib.suppress(NeurogenyError):
                if (run := Run.open(self.simulator, self.folder / cell["name"])).checkpoints:
                    yield cell, run

    def summary(self) -> list[dict[str, Any]]:
        """One row for each cell: its settings, and its run's status."""
        rows = []
        for index, cell in enumerate(self.cells):
            row = {"index": index, "run": cell["name"], "case": cell["case"], **cell["settings"]}
            row |= {"replicate": cell["replicate"], "seed": cell["seed"], "state": "waiting"}
            if (self.folder / cell["name"] / FILE_NAME).exists():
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
        with written_whole(self.folder / SUMMARY_NAME) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list({key: None for row in rows for key in row}), lineterminator="\n")
            writer.writeheader()
            writer.writerows({key: as_plain_text(value) for key, value in row.items()} for row in rows)
        lock.release()
