"""A spider run, as tables, graphs and trials of its champions."""

import contextlib
import functools
import logging
import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np

from neurogeny.errors import DamageError, InputError, suggestion
from neurogeny.runs import opening, packing
from neurogeny.runs.protocol import Resources
from neurogeny.runs.reader import Run
from neurogeny.runs.replay import require_same_plugins
from neurogeny.runs.scenarios import scenario_from, seeded
from neurogeny.runs.tables import Row
from neurogeny.values import as_path, whole
from spider.grammars import Grammar
from spider.grammars.loading import grammar_for
from spider.recording.arrays import individuals_from_arrays
from spider.scenario import SpiderScenario
from spider.simulator import SIMULATOR
from spider.tasks.trajectories import Trajectory
from spider.trials.individuals import Champion, Individual, draw_chance
from spider.trials.streams import random_stream

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

    from spider.evolution.generations import Evolution
    from spider.trials.evaluator import Evaluator


class SpiderRun(Run):
    """The champion and its trials are those of the last generation. For an earlier one, use `run.at(generation)`."""

    @functools.cached_property
    def series(self) -> "pd.DataFrame":
        """A row for each generation. `champion_score` and `pybullet_score` are known for some, and for the last."""
        table = self.table("series")
        for name in "retries", "rescores":
            closing = self.timeline.closing_rows.get(name) if self.is_at_end else None
            if closing or next(self.store.rows(name, 0, self.clock), None):
                more = self.table(name, closed=self.is_at_end).drop(columns="champion", errors="ignore")
                table = table.merge(more, how="left")
        return table

    def demes(self) -> "pd.DataFrame":
        """`generation, deme, mean_score`."""
        import pandas as pd

        rows = [
            (row["clock"], deme, score)
            for row in self.rows("demes")
            for deme, score in enumerate(np.frombuffer(row["mean_scores"], "<f4").tolist())
        ]
        return pd.DataFrame(rows, columns=["generation", "deme", "mean_score"])

    def _spiders_in(self, row: Row | None) -> list[Individual]:
        if row and row.get("champion") is None:
            raise InputError(f"generation {self.clock:,} of {self.name} has no champion, as every spider exploded")
        try:
            spiders = individuals_from_arrays(packing.unpack((row or {})["champion"]))
        except (KeyError, DamageError):
            raise InputError(f"the champion of generation {self.clock:,} of {self.name} is damaged") from None
        for one in spiders:
            self.grammar.check(one.genotype)  # Compiled code checks no bounds.
        return spiders

    @functools.cached_property
    def best_trial(self) -> Individual:
        """The spider that had the generation's `best_score`, with the development seed and the start that it had."""
        self.require_started()
        return self._spiders_in(self._row("champions"))[0]

    @functools.cached_property
    def retried_champion(self) -> Champion:
        """`champion`, with its mean `score` in fresh trials, and that mean's `low` and `high`."""
        from spider.evolution.champions import candidates_of, champion_among

        self.require_started()
        is_closed = self.is_at_end and self.as_made() is self
        if row := self._row("retries") or (self.timeline.closing_rows.get("retries") if is_closed else None):
            figures = (row.get(f"champion_{name}") for name in ("score", "low", "high"))
            return Champion(self._spiders_in(row)[0], *(math.nan if one is None else one for one in figures))
        candidates = self._spiders_in(self._row("champions"))
        try:
            evaluator = self.evaluator()
        except InputError as error:
            if isinstance(error, DamageError):
                raise
            logging.getLogger("neurogeny").warning("The best trial stands in for the champion, as %s", error)
            return Champion(candidates[0], math.nan, math.nan, math.nan)
        if is_closed and not self._row("scores"):  # Format 1 kept one candidate, but its last population is at hand.
            last = cast("Evolution", self.simulation_at(self.clock))
            candidates = candidates_of(last.individuals, last.outcome, evaluator.task.engine)
        return champion_among(evaluator, candidates, self.clock)

    @property
    def champion(self) -> Individual:
        """Of the generation's best few, the one that does best when tried again, in a typical one of those trials."""
        return self.retried_champion.individual

    def best(self) -> Self:
        """The run at the generation that has the highest `champion_score`, since any fork that changed the trials."""

        def trials(segment: Any) -> Any:
            return segment.scenario.model_dump(include={"task", "arena", "body"})

        made = self.as_made().segment
        segments = self.timeline.segments[: self.timeline.segments.index(made) + 1]
        first = max((one.last + 1 for one in segments if trials(one) != trials(made)), default=self.timeline.known_from)
        scores = self.series.set_index("generation").reindex(columns=["champion_score"])["champion_score"]
        if (scores := scores.loc[first:].dropna()).empty:
            raise InputError(f"{self.name} has recorded no champion_score: choose a generation instead")
        return self.at(int(scores.idxmax()))

    def descent(self) -> "pd.DataFrame":
        """`generation, deme, place, score, changes`: the champion's ancestors, and each one's new genotype lines."""
        import pandas as pd

        from spider.evolution.descent import line_of_descent

        def changes(ancestor: Any) -> str:
            new = tuple(
                part for part in ancestor.genotype if not ancestor.parent or part not in ancestor.parent.genotype
            )
            return "\n".join(self.grammar.write(new)) if new else ""

        line = line_of_descent(self, self.champion.genotype)
        rows = [(one.generation, one.deme, one.place, one.score, changes(one)) for one in line]
        return pd.DataFrame(rows, columns=["generation", "deme", "place", "score", "changes"])

    def archive(self) -> "pd.DataFrame":
        """The spiders that a selection such as MAP-Elites keeps: each `individual`, its `score` and its descriptors."""
        import pandas as pd

        with contextlib.closing(cast("Evolution", self.simulation_at(self.clock))) as evolution:
            if not (elites := evolution.next_children()[1].archive):
                raise InputError(f"the {evolution.selection.title} keeps no archive: try map-elites")
        names = [name for name, *_ in evolution.evaluator.task.descriptors]
        rows = [
            {"score": score, **dict(zip(names, values, strict=False)), "individual": one}
            for one, score, values in elites
        ]
        return pd.DataFrame(rows).sort_values("score", ascending=False, ignore_index=True)

    @functools.cached_property
    def grammar(self) -> Grammar:
        made = self.as_made()
        return grammar_for(made.scenario, made.facts["notes"]["senses"])

    def brain(self) -> "nx.MultiDiGraph":
        """The champion's whole brain."""
        return self.grammar.graph(self.champion.genotype, self.champion.seed)

    def evaluator(self, **settings: Any) -> "Evaluator":
        """An evaluator for the run's scenario that tries each spider alone. Keywords change settings."""
        from spider.trials.evaluator import Evaluator

        made = self.as_made()
        require_same_plugins(made.segment, self.clock)
        alone = {"together": False, "engine": made.facts["notes"]["engine"]}
        return Evaluator(scenario_from(SIMULATOR, made.scenario, alone | settings, continuing=True))

    def champion_copies(self, count: int) -> list[Individual]:
        """Copies of the champion at evenly spaced headings, each with its own random numbers for the task."""
        rng, count = random_stream(self.as_made().scenario.seed, "copies", 0), whole(count, "count", 1)
        return [
            self.champion._replace(heading=2 * math.pi * (n + 0.5) / count, chance=draw_chance(rng))
            for n in range(count)
        ]

    def paths(self, count: int = 16, **settings: Any) -> Trajectory:
        """The champion's trials from evenly spaced headings. Keywords change settings, such as `engine="pybullet"`."""
        return self.evaluator(**settings).paths(self.champion_copies(count))

    def senses(self, count: int = 16, cuts: Sequence[str] | None = None) -> "pd.DataFrame":
        """By sense: whether it is `wired` to a joint, and the champion's mean score with it intact and `cut`."""
        import pandas as pd

        from neurogeny.graphs import functional_core

        made, cuts = self.as_made(), [] if cuts is None else [cuts] if isinstance(cuts, str) else list(cuts)
        known = made.facts["notes"]["senses"]
        for name in cuts:
            if name not in known:
                raise InputError(f"there is no sense {name}.{suggestion(name, known)}")
        wired = {
            word.rstrip("+-")
            for _, names in functional_core(self.brain()).nodes(data="sense")
            for word in names.split()
        }

        def score(*cut: str) -> float:
            evaluator = self.evaluator(cut_senses=[*made.scenario.body.cut_senses, *cut])
            return float(evaluator.outcome(self.champion_copies(count)).scores.mean())

        intact = score()
        rows = [(name, name in wired, intact, score(name) if name in wired else intact) for name in cuts or known]
        return pd.DataFrame(rows, columns=["sense", "wired", "intact", "cut"]).set_index("sense")

    def footfalls(self, steps: int = 480) -> np.ndarray:
        """For the champion's first steps and each leg, whether its foot is on the ground."""
        path = self.evaluator(steps=whole(steps, "steps", 1)).paths([self.champion], reads=["contacts"])
        if np.isnan(path.x).any():
            raise InputError(f"the champion of generation {self.clock:,} of {self.name} explodes when tried")
        return path.contacts[..., 0]


def open_run(folder: str | Path) -> SpiderRun:
    """Open a run, finished or still being written."""
    return SpiderRun.open(SIMULATOR, folder)


def evolve(scenario: str | Path | SpiderScenario, out: str | Path, *, workers: int = 1, **settings: Any) -> SpiderRun:
    """Record a run, as `spider run` does. Keywords change settings, such as `generations=50` or `seed=1`.

    A `KeyboardInterrupt` saves the run, which `spider resume` goes on with.
    """
    chosen = seeded(scenario_from(SIMULATOR, scenario, settings))
    resources = Resources(whole(workers, "workers", 1))
    with opening.start(SIMULATOR, chosen, as_path(out), chosen.generations, resources) as recorder:
        for _ in recorder.slices():
            pass
    return open_run(out)
