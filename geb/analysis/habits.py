"""Watching one species: in the real world if that is quick to reach, and else in one staged from its census."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from geb.analysis import watching
from geb.analysis.behaviour import ethograms
from geb.analysis.species_run import SpeciesRun
from geb.analysis.staging import everyone_in, surroundings, tags_in
from geb.analysis.typical import actions_of
from geb.engine import Engine
from geb.organisms.brains import BrainBuilder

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
    """The world goes on from that step with no events or edits, so that only what lived then is watched."""
    then = run.at(step)
    return Scene(
        REPLAY, step, lambda count: watching.steps_of(then.simulation_at(step).engine, count), then.sorter.species_in
    )


def _staged(run: SpeciesRun, species: int) -> Scene:
    then, rng = run.at(run.prime(species).step), np.random.default_rng(species)
    stage, census, is_member = surroundings(run, species)
    everyone = everyone_in(census, is_member)

    def steps(count: int) -> Iterator[Engine]:
        engine = stage.reenact(stage.newborns_for(everyone, rng), rng)
        engine.advance(_SETTLING)
        return watching.steps_of(engine, count)

    return Scene(STAGED, then.clock, steps, lambda engine: tags_in(engine) * species)


def scene_of(run: SpeciesRun, species: int, source: str) -> Scene:
    return _replayed(run, run.prime(species).step) if source == REPLAY else _staged(run, species)


def _arming(builder: BrainBuilder) -> Callable[[Engine], np.ndarray]:
    """Tells which of the living have an output for fighting once they are grown."""
    known: dict[bytes, bool] = {}

    def armed_in(engine: Engine) -> np.ndarray:
        census, rule_sets = engine.census()
        for place, text in enumerate(census.texts):
            if text not in known:
                known[text] = "fight" in actions_of(builder, builder.grow(census.rules(place)))
        return np.array([known[text] for text in census.texts])[rule_sets]

    return armed_in


def habits_of(run: SpeciesRun, species: int, source: str) -> dict[str, Any]:
    """As plain JSON: the `table` by age, its `strategy` and `description`, and its `source` and `step`."""
    scene, size = scene_of(run, species, source), run.prime(species).counts[species]
    builder, members = run.at(scene.step).as_made().brain_builder, run.members(species)
    steps = scene.steps(min(max(_TURNS // size, 15), _MOST_STEPS))
    turns = watching.watch(steps, scene.species_in, _arming(builder))
    turns, everyone = turns[turns["group"] == species], np.repeat(np.arange(len(members.counts)), members.counts)
    facing = float(ethograms(builder, members, everyone[:: 1 + len(everyone) // _PROBED].tolist())["facing"].mean())
    verbs = watching.verbs(turns, builder.scenario.world.actions, builder.scenario.breeding.parents)
    described = watching.describe(turns, verbs, facing)
    return {"table": watching.by_age(turns).to_dict("list"), **described, "source": scene.source, "step": scene.step}
