"""The verbs that read a run: `status`, `export`, `report`, `view` and `film`."""

import json
import re
import sys
from pathlib import Path
from typing import Any

from neurogeny.commands.program import Program
from neurogeny.errors import InputError, suggestion
from neurogeny.outputs import format_of, writable_path, write_text
from neurogeny.runs.filenames import MANIFEST_NAME
from neurogeny.runs.progress import figure_text
from neurogeny.runs.reader import Run
from neurogeny.runs.sweeps import Sweep
from neurogeny.values import as_path


def _wrote(path: Path) -> None:
    print(f"Wrote {path}", file=sys.stderr)


def status(program: Program, folder: Path, as_json: bool) -> None:
    simulator = program.load("simulator")
    if (folder / MANIFEST_NAME).exists():
        rows = Sweep(simulator, folder).summary()
        width = max(len(row["run"]) for row in rows)
        cells = [(row["run"], row["state"], figure_text(row.get(program.unit)), row.get("failure", "")) for row in rows]
        lines = [f"{name:{width}}  {state:11}  {clock:>11}  {failure}" for name, state, clock, failure in cells]
        print(json.dumps(rows, indent=1) if as_json else "\n".join(map(str.rstrip, lines)))
        return
    figures = Run.open(simulator, folder).status()
    width = max(map(len, figures))
    lines = [f"{key:{width}}  {value if key == 'seed' else figure_text(value)}" for key, value in figures.items()]
    print(json.dumps(figures, indent=1) if as_json else "\n".join(lines))


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def export(program: Program, folder: Path, what: str, out: Path, at: int | None, **options: Any) -> None:
    exports, what = program.load("exports"), what.lower()
    if what not in exports:
        raise InputError(f"there is no export called {what}.{suggestion(what, exports)}")
    format_of(writable_path(out), exports[what].formats)
    given = _given(options)
    if unused := given.keys() - set(exports[what].options):
        raise InputError(f"--{min(unused)} means nothing for the export {what}")
    exports[what].write(program.load("open_run")(folder).at(at), out, **given)
    _wrote(out)


def report(program: Program, folder: Path, out: Path | None, **flags: Any) -> None:
    from neurogeny.reports.page import INCOMPLETE

    given = _given(flags)
    out = out or folder / "report.html"
    format_of(out, (".html", ".htm"))
    if (folder / MANIFEST_NAME).exists():
        if given:
            raise InputError(f"--{min(given)} means nothing for a sweep")
        subject, part = Sweep(program.load("simulator"), folder), "sweep_report"
    else:
        subject, part = program.load("open_run")(folder), "report"
    text = program.load(part)(subject, **given)
    # What the earlier one needed may be gone for good.
    if INCOMPLETE in text and (old := as_path(out)).is_file() and INCOMPLETE.encode() not in old.read_bytes():
        raise InputError(f"a report made now would be incomplete, so the old {out} is kept. Give --out, or delete it")
    write_text(text, out)
    _wrote(out)


def _run_to_show(program: Program, folder: Path, at: int | None) -> Run:
    """The whole run, once it is known to have reached `at`."""
    run = program.load("open_run")(folder)
    run.require_started()
    run.at(at)
    return run


def view(program: Program, folder: Path, at: int | None) -> None:
    from neurogeny.view.display import require_display

    run = _run_to_show(program, folder, at)
    require_display(program.name)
    program.load("view")(run, at)


def film(program: Program, folder: Path, out: Path, at: int | None, seconds: float, size: str, **flags: Any) -> None:
    from neurogeny.view.films import Film

    if not (sides := re.fullmatch(r"(\d{1,6})x(\d{1,6})", size.lower())):
        raise InputError(f"--size {size}: write width and height, as in 960x600")
    planned = Film(out, seconds, (int(sides[1]), int(sides[2])))
    run = _run_to_show(program, folder, at)
    program.load("film")(run, planned, at, **flags)
    _wrote(out)
