"""A whole generation: where a deme's spiders started and ended, and the archive that a selection keeps."""

import contextlib

import numpy as np
import pandas as pd

from neurogeny.errors import InputError
from spider.evolution.generations import Evolution
from spider.scenario import SpiderScenario
from spider.trials.evaluator import Evaluator

_USUAL_CELLS = 16


def population(evolution: Evolution, scenario: SpiderScenario, deme: int) -> pd.DataFrame:
    """As it was scored under `scenario`. Spiders that were tried alone all started at 0."""
    if deme >= scenario.evolution.demes:
        raise InputError(f"there is no deme {deme:,}: the last is {scenario.evolution.demes - 1:,}")
    size = scenario.evolution.deme_size
    places = slice(deme * size, (deme + 1) * size)
    individuals, starts = evolution.individuals[places], np.zeros((2, size))
    if scenario.arena.together:
        with contextlib.closing(Evaluator(scenario).trial(individuals, keeps_trajectory=False)) as trial:
            starts = trial.origin[[0, 2], :size]
    scores, north, east = evolution.outcome.table[:3, places]
    columns = {"heading": [one.heading for one in individuals], "start_north": starts[0], "start_east": starts[1]}
    return pd.DataFrame(columns | {"north": north, "east": east, "score": scores}).rename_axis("place")


def archive(evolution: Evolution) -> pd.DataFrame:
    if not (elites := evolution.next_children()[1].archive):
        raise InputError(f"the {evolution.selection.title} keeps no archive: try map-elites")
    names = [name for name, *_ in evolution.evaluator.task.descriptors]
    rows = [
        {"score": score, **dict(zip(names, values, strict=False)), "individual": one} for one, score, values in elites
    ]
    return pd.DataFrame(rows).sort_values("score", ascending=False, ignore_index=True)


def archive_grid(evolution: Evolution) -> pd.DataFrame:
    """As in MAP-Elites, a value beyond its descriptor's range counts in the cell at that end."""
    elites, scenario = archive(evolution), evolution.scenario
    if not (descriptors := [one for one in evolution.evaluator.task.descriptors[:2] if one[0] in elites]):
        raise InputError(f"the archive of the {evolution.selection.title} has no descriptors")
    cells = evolution.selection.parameters[0] if scenario.selection == "map-elites" else _USUAL_CELLS
    axes, places = [pd.Index([0.0])] * 2, np.zeros((2, len(elites)), int)
    for axis, (name, low, high) in enumerate(descriptors):
        axes[axis] = pd.Index(low + (np.arange(cells) + 0.5) * (high - low) / cells, name=name)
        places[axis] = np.clip((cells * (elites[name] - low) + 1e-6) / (high - low), 0, cells - 1)  # As pyribs rounds.
    grid = np.full((len(axes[1]), len(axes[0])), np.nan)
    np.fmax.at(grid, (places[1], places[0]), elites["score"].to_numpy())
    return pd.DataFrame(grid, index=axes[1], columns=axes[0])
