"""The ways to get a run to record: starting, resuming, forking or copying one."""

import contextlib
import tomllib
from pathlib import Path
from typing import Any, cast

from neurogeny import __version__
from neurogeny.errors import DamageError, InputError
from neurogeny.inputs import read_text
from neurogeny.runs import locks
from neurogeny.runs.filenames import SCENARIO_NAME
from neurogeny.runs.folders import has_old_writer, new_run, open_store, remove_unstarted, require_unused
from neurogeny.runs.protocol import EDITS, Editable, Resources, Simulation, Simulator
from neurogeny.runs.provenance import present_code
from neurogeny.runs.recorder import Recorder
from neurogeny.runs.replay import changes_at, continued, saved_before
from neurogeny.runs.scenarios import Draft, as_stored, with_defaults, with_implied_settings
from neurogeny.runs.settings import setting_keys
from neurogeny.runs.store import Store
from neurogeny.runs.timeline import Timeline
from neurogeny.runs.writer import Writer


def _describe(store: Store, simulator: Simulator, scenario: Any, earlier: list[dict[str, Any]]) -> None:
    """Record the scenario of the latest segment, with its files and plugins. `earlier` are the others' facts."""
    taken = {name: digest for facts in earlier for name, digest in facts["files"].items()}
    (text, files), digests = as_stored(simulator, scenario, taken), {}
    for name, file in files.items():
        with contextlib.suppress(InputError):  # Only a run of format 1 can have lost its founders, and it needs none.
            digests[name] = store.add_file(file.data)
    providers = {name: plugin.provider for name, plugin in simulator.plugins(scenario).items()}
    store.set_facts(simulator=simulator.name, dynamics_version=scenario.dynamics_version)
    store.set_facts(scenario=text, files=digests, plugins=providers, notes=simulator.notes(scenario))


def _begin_segment(store: Store, simulator: Simulator, scenario: Any, **facts: Any) -> None:
    _describe(store, simulator, scenario, facts.get("earlier", []))
    store.set_facts(version=__version__, closed=False, failure=None, **facts)


def _repeat_last_edits(run: Timeline, simulation: Simulation) -> None:
    """Those made after a run's last step, which no checkpoint shows."""
    for change in run.facts.get(EDITS, ()) if simulation.clock == run.clock else ():
        try:
            cast(Editable, simulation).edit(change)
        except InputError as error:
            raise InputError(f"{run.name} ends with a change from Python that cannot be repeated: {error}") from None


def start(
    simulator: Simulator, scenario: Any, folder: Path | None, until: int | None, resources: Resources
) -> Recorder:
    """Start a new run in `folder`, or in a temporary file if that is None.

    A folder is a run before anything is compiled, so a kill during start-up leaves one that resumes.
    """
    code = [[0, present_code(simulator, scenario, resources)]]
    with new_run(folder) as writer, writer.store.writing():
        _begin_segment(writer.store, simulator, scenario, until=until, code=code, forked_from=None)
    try:
        recorder = Recorder(simulator, scenario, simulator.start(scenario, resources), writer, resources)
        recorder.checkpoint()
    except BaseException as error:
        if folder and writer.lock:
            writer.lock.release()
            if isinstance(error, InputError):
                writer.store.close()
                remove_unstarted(folder)
        raise
    return recorder


def resume(simulator: Simulator, folder: Path, resources: Resources) -> Recorder:
    store = open_store(folder)
    _require_unedited(Timeline(simulator, store, folder), folder)
    if store.version == 1 and has_old_writer(folder):
        raise locks.being_written(folder)
    lock = locks.Lock(folder)
    try:
        return take_up(simulator, Writer(open_store(folder), folder, lock), resources)
    except BaseException:
        lock.release()
        raise


def take_up(simulator: Simulator, writer: Writer, resources: Resources) -> Recorder:
    """Go on with the run in a store. Nothing is written until the present code is known to be able to."""
    run = Timeline(simulator, writer.store, writer.folder)
    run.store.db.check_structure()
    if run.checkpoints:
        replay = continued(run, run.clock, resources)
        simulation, is_saved = replay.simulation, replay.restored_from == run.clock
    else:
        changes_at(run.latest, 0, resources)
        simulation, is_saved = simulator.start(run.latest.scenario, resources), False
    _repeat_last_edits(run, simulation)
    scenario = with_defaults(simulator, run.latest.scenario)
    earlier, code = [segment.facts for segment in run.segments[:-1]], run.latest.facts["code"]
    if (present := present_code(simulator, scenario, resources)) != (code[-1][1] if code else None):
        code = [*code, [run.clock, present]]

    def reopen(store: Store) -> None:
        if store.version == 1:
            store.upgrade()
        _describe(store, simulator, scenario, earlier)
        store.set_facts(closed=False, failure=None, code=code, earlier=earlier)

    writer.commit(reopen)
    recorder = Recorder(simulator, scenario, simulation, writer, resources)
    recorder.checkpoint(again=not is_saved)
    return recorder


def fork(
    parent: Timeline,
    clock: int,
    scenario: Any,
    folder: Path | None,
    until: int | None,
    resources: Resources,
    new_code: bool = False,
) -> Recorder:
    """A run with the parent's past and state up to a clock, that goes on under `scenario`.

    With `new_code`, a checkpoint is taken as it is, whatever has become of the parent's plugins.
    """
    if folder:
        require_unused(folder)
    simulator, segment = parent.simulator, parent.segment_at(clock)
    scenario, closing = simulator.scenario_of_fork(scenario, segment.scenario, clock), None
    if new_code and (found := saved_before(segment, clock)) and found[0] == clock:
        saved, digest = found[1], segment.digests[clock]
    else:
        with contextlib.closing(continued(parent, clock, resources).simulation) as original:
            saved, digest, closing = original.save(), original.digest(), original.closing_records()
    scenario = with_defaults(simulator, scenario)
    simulation = simulator.restore(scenario, saved, resources)
    if simulation.state == "extinct" and not (clock == parent.clock and parent.checkpoints[-1].state == "extinct"):
        raise InputError("these settings would leave nobody alive")
    _repeat_last_edits(parent, simulation)
    earlier = [one.facts for one in parent.segments[: parent.segments.index(segment)]]
    earlier.append({**segment.facts, "end_digest": digest})
    name = str(parent.folder.resolve()) if parent.folder else parent.name
    origin = {"run": name, simulator.unit: clock, "seed": segment.scenario.seed}
    code = [[clock, present_code(simulator, scenario, resources)]]
    with new_run(folder) as writer:
        with writer.store.writing():
            _begin_segment(
                writer.store, simulator, scenario, until=until, code=code, forked_from=origin, earlier=earlier
            )
            for digest in {digest for facts in earlier for digest in facts["files"].values()}:
                writer.store.add_file(parent.store.file(digest))
            _inherit(writer.store, parent, clock)
        Recorder(simulator, scenario, simulation, Writer(writer.store), resources).checkpoint(closing=closing)
    return Recorder(simulator, scenario, simulation, writer, resources)


def _inherit(store: Store, parent: Timeline, clock: int) -> None:
    for table in parent.store.tables():
        for page in parent.store.pages(table, last=clock):
            store.add_page(table, page)
    for checkpoint in parent.checkpoints:
        with contextlib.suppress(DamageError):
            if checkpoint.clock < clock and (packed := parent.store.packed_state(checkpoint.clock)):
                store.add_checkpoint(checkpoint, packed)


def copy_of(recorder: Recorder, folder: Path | None) -> Recorder:
    """A recorder of the same simulation, with all that this one has, in a new folder or a temporary file.

    Nothing is written to this one's store, whose folder may be full or gone.
    """
    with new_run(folder) as writer:
        recorder.save_copy(writer.store)
    return Recorder(recorder.simulator, recorder.scenario, recorder.simulation, writer, recorder.resources)


def _require_unedited(run: Timeline, folder: Path) -> None:
    """The store's copy of the scenario is the one that counts, so an edit to the file would be silently ignored."""
    if (path := folder / SCENARIO_NAME).exists():
        try:
            table = tomllib.loads(read_text(path, 2**20))
        except tomllib.TOMLDecodeError:
            table = {}
        written = Draft(run.simulator, "").changed(with_implied_settings(table), str(path), folder).settings
        # Since the file was written, the store may have gained a plugin's defaults, or a later release's settings.
        usual = {key: field.default for key, field in setting_keys(run.simulator.scenario_type)}
        stored = {
            key: value
            for key, value in run.latest.draft.settings.items()
            if key in written or not (key.startswith("defaults.") or usual.get(key) == value)
        }
        if written != stored:
            raise InputError(
                f"{path} has been edited, but a run keeps its settings. Undo the edit or delete the file; "
                f"to go on with other settings, use `{run.simulator.name} fork --set`"
            )
