"""Where a `World` gets its recorder: from a scenario, or from a run that it copies or resumes."""

import inspect
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, cast

from geb.model import mesa_versions
from geb.plugins.finding import Plugins
from geb.plugins.interface import Plugin
from geb.recording.startup import GebSimulator
from neurogeny.errors import InputError
from neurogeny.runs import opening
from neurogeny.runs.protocol import Resources
from neurogeny.runs.reader import Run
from neurogeny.runs.recorder import Recorder
from neurogeny.runs.scenarios import scenario_from, seeded
from neurogeny.values import as_path, as_seed, whole

Source = Callable[[Iterable[Plugin], dict[str, Any]], Recorder]
"""Takes any further plugins, and changed settings."""


def _threads(workers: int) -> Resources:
    return Resources(whole(workers, "workers", 1))


def _simulator(plugins: Iterable[Plugin], more: Iterable[Plugin]) -> GebSimulator:
    """Of two with one name, that of `plugins` is kept."""
    given = (one for lot in (more, plugins) for one in Plugins(lot).given)
    return GebSimulator({(one.noun, one.function.__name__): one for one in given}.values())


def _changed(run: Run, settings: dict[str, Any]) -> Any:
    return scenario_from(run.simulator, run.scenario_now, settings, continuing=True) if settings else run.scenario_now


def _fork(run: Run, workers: int, new_code: bool, settings: dict[str, Any]) -> Recorder:
    run.require_started()
    return opening.fork(run.timeline, run.clock, _changed(run, settings), None, None, _threads(workers), new_code)


def start(scenario: Any, rng: Any, workers: int, plugins: Iterable[Plugin], settings: dict[str, Any]) -> Recorder:
    if mesa_versions.is_scenario(scenario):
        settings = dict(scenario) | settings
        scenario, own_rng = settings.pop("extends", "paper"), settings.pop("rng")
        rng = own_rng if rng is None else rng
    if rng is not None:
        seed = as_seed(rng)
        if settings.get("seed") is not None and as_seed(settings["seed"]) != seed:
            raise InputError("give the seed as rng or as seed, not as both")
        settings["seed"] = seed
    simulator = GebSimulator(plugins)
    chosen = seeded(scenario_from(simulator, scenario, settings))
    simulator.warn_of_idle_plugins(chosen)
    return opening.start(simulator, chosen, None, None, _threads(workers))


def from_folder(folder: str | Path, at: int | None, workers: int, plugins: Iterable[Plugin], new_code: bool) -> Source:
    return lambda more, settings: _fork(Run.open(_simulator(plugins, more), folder).at(at), workers, new_code, settings)


def from_run(run: Run, workers: int, plugins: Iterable[Plugin], new_code: bool) -> Source:
    def source(more: Iterable[Plugin], settings: dict[str, Any]) -> Recorder:
        if not (further := _simulator(plugins, more).available.given):
            return _fork(run, workers, new_code, settings)
        simulator = _simulator(further, cast(GebSimulator, run.simulator).available.given)
        return _fork(Run(simulator, run.store, run.folder).at(run.clock), workers, new_code, settings)

    return source


def resumed(folder: str | Path, workers: int, plugins: Iterable[Plugin]) -> Source:
    def source(more: Iterable[Plugin], settings: dict[str, Any]) -> Recorder:
        simulator = _simulator(plugins, more)
        if settings and _changed(run := Run.open(simulator, folder), settings) != run.scenario_now:
            raise InputError(f"{', '.join(settings)}: a resumed run keeps its settings. To change one, use World.load")
        recorder = opening.resume(simulator, as_path(folder).absolute(), _threads(workers))
        recorder.aim_at(None)
        return recorder

    return source


def named_by(subclasses: Iterable[type]) -> set[str]:
    """The keywords that the first one's `__init__` takes for itself, or passes on to a later one that does."""
    names = set[str]()
    for kind in subclasses:
        if "__init__" in vars(kind):
            parameters = inspect.signature(vars(kind)["__init__"]).parameters
            names |= parameters.keys()
            if all(one.kind != one.VAR_KEYWORD for one in parameters.values()):
                return names
    return names | {"model_reporters", "agent_reporters"}
