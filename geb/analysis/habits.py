"""Watching one species: in the real world if that is quick to reach, and else in one staged from its census."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, cast

import numpy as np

from geb.analysis import watching
from geb.analysis.behaviour import ethograms
from geb.analysis.species_run import SpeciesRun
from geb.analysis.staging import Stage, everyone_in, tags_in
from geb.analysis.typical import with_output
from geb.engine import Engine
from geb.recording.simulation import GebSimulation

REPLAY, STAGED = "replay", "staged"
_QUICK_TURNS, _TURNS, _MOST_STEPS, _SETTLING, _PROBED = 8_000_000, 20_000, 300, 12, 15


class Scene(NamedTuple):
    source: str
    step: int
    steps: Callable[[int], Iterator[Engine]]
    """The world as it is at first, and after each of this many steps."""
    species_in: Callable[[Engine], np.ndarray]


def source_for(run: SpeciesRun, species: int, replay: bool | None = None) -> str:
    """Unless `replay` says, the real world is used if its prime is the run's end or near its start.

    Other checkpoints fall where the clock put them, so to use those would make the answer depend on the machine.
    """
    step = run.prime(species).step
    is_early = not run.timeline.segments[0].first and step * run.scenario.world.length**2 <= _QUICK_TURNS
    return REPLAY if (step == run.timeline.clock or is_early if replay is None else replay) else STAGED


def _replayed(run: SpeciesRun, step: int) -> Scene:
    then = run.at(step)
    (replay := run.replay(step)).advance_to(step)

    def steps(count: int) -> Iterator[Engine]:
        start = replay.simulation.clock
        return (cast(GebSimulation, replay.advance_to(later)).engine for later in range(start, start + count + 1))

    def species_in(engine: Engine) -> np.ndarray:
        if len(living := then.species_counts[-1].species) == 1:
            return np.full(engine.population, living[0])
        census, rule_sets = engine.census()
        return then.sorter.species_of(census)[rule_sets]

    return Scene(REPLAY, step, steps, species_in)


def _staged(run: SpeciesRun, species: int) -> Scene:
    then = run.at(run.prime(species).step)
    (census, members), rng = then.census(), np.random.default_rng(species)
    stage, everyone = Stage(then.world_spec, census.counts.sum()), everyone_in(census, members == species)

    def steps(count: int) -> Iterator[Engine]:
        engine = stage.reenact(stage.newborns_for(everyone, rng), rng)
        engine.advance(_SETTLING)
        return watching.steps_of(engine, count)

    return Scene(STAGED, then.clock, steps, lambda engine: tags_in(engine) * species)


def scene_of(run: SpeciesRun, species: int, source: str) -> Scene:
    return _replayed(run, run.prime(species).step) if source == REPLAY else _staged(run, species)


def habits_of(run: SpeciesRun, species: int, source: str) -> dict[str, Any]:
    """As plain JSON: the `table` by age, its `strategy` and `description`, and its `source` and `step`."""
    scene, size = scene_of(run, species, source), run.prime(species).counts[species]
    turns = watching.watch(scene.steps(min(max(_TURNS // size, 15), _MOST_STEPS)), scene.species_in)
    turns, builder = turns[turns["group"] == species], run.at(scene.step).as_made().brain_builder
    members, scenario = run.members(species), builder.scenario
    everyone = np.repeat(np.arange(len(members.counts)), members.counts)
    facing = float(ethograms(builder, members, everyone[:: 1 + len(everyone) // _PROBED].tolist())["facing"].mean())
    verbs = watching.verbs(turns, scenario.world.actions, scenario.breeding.parents)
    described = watching.describe(turns, verbs, facing, with_output(builder, members, "fight")[1])
    return {"table": watching.by_age(turns).to_dict("list"), **described, "source": scene.source, "step": scene.step}
