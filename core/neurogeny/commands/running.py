"""The verbs that write a run: `run`, `resume` and `fork`."""

import re
import shlex
import sys
from pathlib import Path, PurePath, PureWindowsPath

from neurogeny.commands.program import Program, RunOptions
from neurogeny.errors import InputError
from neurogeny.machine import usable_cores
from neurogeny.runs import opening
from neurogeny.runs.filenames import STORE_NAME
from neurogeny.runs.folders import fresh_folder
from neurogeny.runs.progress import Pace, figures_line, progress_display
from neurogeny.runs.protocol import EDITS, Resources
from neurogeny.runs.reader import Run
from neurogeny.runs.recorder import Recorder
from neurogeny.runs.replay import changes_at
from neurogeny.runs.scenarios import Draft, draft_of, parse_assignments, read_scenario, seeded
from neurogeny.runs.stopping import signals_caught, stopped_at_once

_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_PART = r"(\d+\.?\d*|\.\d+) *(d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?) *"


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def as_argument(path: PurePath) -> str:
    """As it must be typed. The Windows command prompt has no single quotes, and its backslash needs none."""
    if isinstance(path, PureWindowsPath):
        return f'"{path}"' if re.search(r"[^\w.:\\-]", str(path)) else str(path)
    return shlex.quote(str(path))


def parse_duration(text: str) -> float:
    if not re.fullmatch(f"(?:{_PART})+", text.strip().lower()):
        raise InputError(f"--for {text}: write a time with its unit, such as 8h, 1h30m or 45s")
    return sum(float(number) * _UNITS[unit[0]] for number, unit in re.findall(_PART, text.lower()))


def overridden(draft: Draft, seed: int | None, assignments: list[str] | None) -> Draft:
    draft = draft.overridden(parse_assignments(assignments or []), "--set")
    return draft if seed is None else draft.changed({"seed": seed}, "--seed")


class _Runner:
    """Runs a recorder for a command. The constructor checks the options, before anything is written."""

    def __init__(self, program: Program, options: RunOptions) -> None:
        _, duration, view, workers, scheduler = options
        if scheduler and not program.distributes:
            raise InputError(f"--scheduler: one {program.name} run stays on one machine; a sweep can use a cluster")
        self.program, self.view = program, view
        self.seconds = None if duration is None else parse_duration(duration)
        self.resources = Resources(workers or usable_cores(), scheduler)
        if view:
            from neurogeny.view.display import require_display

            require_display(program.name)

    def command(self, verb: str, folder: Path) -> str:
        plugins = "".join(f" --plugins {as_argument(file)}" for file in self.program.plugin_files)
        return f"{self.program.name} {verb} {as_argument(folder)}{plugins}"

    def record(self, recorder: Recorder) -> None:
        simulation, unit, folder = recorder.simulation, self.program.unit, recorder.folder
        assert folder
        with signals_caught(), recorder:
            if recorder.until is None and self.seconds is None and not self.view:
                say("It goes on until you press Ctrl-C.")
            if self.view:
                self.program.load("watch")(recorder, self.seconds)
            else:
                pace = Pace(recorder.simulator, simulation, recorder.until, self.seconds)
                with progress_display(quiet_seconds=0) as show:
                    for _ in recorder.slices(seconds=self.seconds):
                        show(pace)
            figures = figures_line(simulation.summary(), recorder.simulator.progress)
        ending = "Extinct" if simulation.state == "extinct" else "Finished" if recorder.done else "Saved and stopped"
        frozen = " It is frozen: nothing has been born for a long time." * (simulation.state == "frozen")
        say(f"{ending} at {unit} {simulation.clock:,}: {figures}.{frozen}")
        say(f"To read about it: {self.command('report', folder)}")
        if not recorder.done:
            say(f"To go on: {self.command('resume', folder)}")


def run(
    program: Program,
    source: str | None,
    out: Path | None,
    seed: int | None,
    assignments: list[str] | None,
    options: RunOptions,
) -> None:
    runner, simulator, until = _Runner(program, options), program.load("simulator"), options.until
    draft = overridden(read_scenario(simulator, source or simulator.default_scenario), seed, assignments)
    scenario = seeded(draft.checked())
    if until is None:
        until = scenario.stop_at
    out = out or fresh_folder(Path(draft.source).stem)
    if program.plugin_files:
        simulator.warn_of_idle_plugins(scenario)
    if draft.sweep:
        say(f"This is one run of the base settings. `{program.name} sweep` runs the [sweep] table.")
    with stopped_at_once(lambda: runner.command("resume", out) if (out / STORE_NAME).exists() else ""):
        recorder = opening.start(simulator, scenario, out, until, runner.resources)
    say(f"Recording seed {scenario.seed} in {out}")
    runner.record(recorder)


def resume(program: Program, folder: Path, options: RunOptions) -> None:
    runner, simulator, until = _Runner(program, options), program.load("simulator"), options.until
    clock = Run.open(simulator, folder).clock
    if until is not None and until < clock:
        raise InputError(
            f"--{program.unit}s {until}: {folder} has already reached {program.unit} {clock:,}. "
            f"Give the {program.unit} to stop at, not a number to add"
        )
    with stopped_at_once(lambda: runner.command("resume", folder)):
        recorder = opening.resume(simulator, folder, runner.resources)
    if until is not None or (recorder.done and (runner.seconds is not None or options.view)):
        recorder.aim_at(until)
    elif recorder.done and recorder.simulation.state != "extinct":
        say(f"It has reached its end. To go further, give --{program.unit}s or --for.")
    runner.record(recorder)


def fork(
    program: Program,
    folder: Path,
    out: Path,
    at: int | None,
    seed: int | None,
    assignments: list[str] | None,
    new_code: bool,
    options: RunOptions,
) -> None:
    runner, until = _Runner(program, options), options.until
    whole = Run.open(program.load("simulator"), folder)
    parent = whole.at(at)
    parent.require_started()
    if not new_code:
        changes_at(parent.segment, parent.clock, runner.resources)  # It says best what a run lacks.
    draft = overridden(draft_of(parent.simulator, parent.scenario_now, str(folder)), seed, assignments)
    scenario = draft.checked(continues=parent.scenario)
    if program.plugin_files:
        program.load("simulator").warn_of_idle_plugins(scenario)
    if until is None and draft.origins.get(f"{program.unit}s") == "--set":
        until = scenario.stop_at
    if until is not None and until < parent.clock:
        raise InputError(f"--{program.unit}s {until}: the fork starts later, at {program.unit} {parent.clock:,}")
    if until is None and runner.seconds is None and not options.view:
        until = whole.clock if whole.facts["until"] is None else whole.facts["until"]
    with stopped_at_once(str):
        recorder = opening.fork(parent.timeline, parent.clock, scenario, out, until, runner.resources, new_code)
    if next(whole.store.rows(EDITS, parent.clock + 1), None):
        say(f"{folder} was changed from Python after that {program.unit}. The fork does not repeat those changes.")
    say(f"Forked {folder} at {program.unit} {parent.clock:,}. Recording seed {scenario.seed} in {out}")
    runner.record(recorder)
