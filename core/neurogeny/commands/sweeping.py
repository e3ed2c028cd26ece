"""The `sweep` verb."""

import time
from pathlib import Path

from neurogeny.commands.program import Program
from neurogeny.commands.running import overridden, say
from neurogeny.errors import InputError, NeurogenyError
from neurogeny.machine import usable_cores
from neurogeny.runs.filenames import MANIFEST_NAME, SUMMARY_NAME
from neurogeny.runs.grids import cells_of
from neurogeny.runs.progress import in_words, progress_display
from neurogeny.runs.protocol import Resources
from neurogeny.runs.scenarios import read_scenario
from neurogeny.runs.stopping import signals_caught, stop_requested
from neurogeny.runs.sweeps import Sweep


def sweep(
    program: Program,
    source: str,
    out: Path,
    seed: int | None,
    assignments: list[str] | None,
    until: int | None,
    workers: int | None,
    scheduler: str | None,
    index: int | None,
) -> None:
    simulator = program.load("simulator")
    draft = overridden(read_scenario(simulator, source), seed, assignments)
    if (out / MANIFEST_NAME).exists():
        draft = draft.with_fallbacks(Sweep(simulator, out).fixed_settings, str(out / MANIFEST_NAME))
    cells = cells_of(draft)
    if index is not None and index >= len(cells):
        raise InputError(f"--index {index}: this sweep's cells are numbered from 0 to {len(cells) - 1}")
    if until is None and any(cell.scenario.stop_at is None for cell in cells):
        raise InputError(f"a sweep needs an end: give --{program.unit}s, or set {program.unit}s in the scenario")
    chosen = cells if index is None else [cells[index]]
    prepared, started, first_share = Sweep.prepare(simulator, out, cells), time.monotonic(), None

    def describe(share: float, left: int) -> tuple[float, str]:
        gained = share - (first_share or 0)
        remaining = f", {in_words((time.monotonic() - started) * (1 - share) / gained)} left" if gained > 0 else ""
        return share, f"{share:.0%} done, {left} of {len(chosen)} runs to finish{remaining}"

    with signals_caught(), progress_display(quiet_seconds=0) as show:

        def report(share: float, left: int) -> None:
            nonlocal first_share
            first_share = share if first_share is None else first_share
            show(lambda: describe(share, left))

        try:
            failures = prepared.work(chosen, until, Resources(workers or usable_cores(), scheduler), report)
        except NeurogenyError:
            if not prepared.has_moved:
                say(f"Stopped. Repeat the command to go on. The summary is {out / SUMMARY_NAME}")
            raise
        ending = "Saved and stopped. Repeat the command to go on" if stop_requested() else "Finished"
    for name, cause in failures.items():
        say(f"{name} failed: {cause}")
    say(f"{ending}. The summary is {out / SUMMARY_NAME}")
    if failures:
        raise NeurogenyError(f"{len(failures)} of {len(chosen)} runs failed. Repeat the command to try them again")
