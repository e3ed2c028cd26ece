"""A champion's line of descent. The run's generations are bred again from their recorded scores, with no trials."""

import contextlib
from typing import Any, NamedTuple, cast

from neurogeny.errors import InputError
from neurogeny.runs import packing
from neurogeny.runs.progress import with_progress
from neurogeny.runs.protocol import Resources
from neurogeny.runs.reader import Run
from spider.evolution.generations import Evolution
from spider.grammars import Genotype


class Ancestor(NamedTuple):
    generation: int
    place: int
    deme: int
    score: float
    genotype: Genotype
    parent: Any
    """An `Ancestor`, or None for the first."""


def _ancestors(evolution: Evolution, earlier: list[Ancestor]) -> list[Ancestor]:
    parents = [None if place is None else earlier[place] for place in evolution.parents] if earlier else []
    if earlier and not any(parents) and any(one.score == one.score for one in earlier):
        raise InputError(f"under the {evolution.selection.title}, a spider has no parent in the generation before")
    size, scores = evolution.scenario.evolution.deme_size, evolution.outcome.scores.tolist()
    return [
        Ancestor(
            evolution.clock, place, place // size, scores[place], one.genotype, parents[place] if parents else None
        )
        for place, one in enumerate(evolution.individuals)
    ]


def line_of_descent(run: Run, genotype: Genotype) -> list[Ancestor]:
    """Oldest first, of the best spider of the run's last generation that has this genotype."""
    first = max(run.timeline.checkpoints[0].clock, run.timeline.known_from)
    if run.clock < first:
        raise InputError(f"{run.name} has no checkpoint before generation {first:,}, where it was forked")
    evolution = cast(Evolution, run.simulation_at(first))
    living = _ancestors(evolution, [])
    for generation in with_progress(range(first + 1, run.clock + 1), run.clock - first, "Breeding the run again"):
        scenario = run.timeline.segment_that_made(generation).scenario
        if scenario is not evolution.scenario:
            with contextlib.closing(evolution):
                evolution = Evolution.restore(scenario, evolution.save(), Resources())
        row = next(run.store.rows("scores", generation, generation), None)
        if row and not evolution.selection.describes:
            evolution.skip(packing.unpack(row["scores"])["scores"])
        else:  # Format 1 has no scores.
            evolution.advance(generation)
            evolution.take_records()
        living = _ancestors(evolution, living)
    if not (found := [one for one in living if one.genotype == genotype and one.score == one.score]):
        raise InputError(f"{run.name} does not breed again as it was recorded: its code or processor has changed")
    line = [max(found, key=lambda one: one.score)]
    while line[-1].parent:
        line.append(line[-1].parent)
    return line[::-1]
