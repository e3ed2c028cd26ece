"""A spider run, as tables, graphs and trials of its champions."""

import contextlib
import functools
import logging
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np

from neurogeny.errors import DamageError, InputError
from neurogeny.runs import packing
from neurogeny.runs.reader import Run
from neurogeny.runs.replay import require_same_plugins
from neurogeny.runs.scenarios import scenario_from
from neurogeny.runs.tables import Row
from neurogeny.values import whole
from spider.grammars import Grammar
from spider.grammars.loading import grammar_for
from spider.recording.arrays import individuals_from_arrays
from spider.simulator import SIMULATOR
from spider.tasks.trajectories import Trajectory
from spider.trials.individuals import Champion, Individual, draw_chance
from spider.trials.streams import random_stream

if TYPE_CHECKING:
    import pandas as pd

    from spider.analysis.neurons import SpiderBrainGraph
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

    @property
    def champion_scores(self) -> "pd.Series":
        """By generation, those that were recorded."""
        return self.series.set_index("generation").reindex(columns=["champion_score"])["champion_score"].dropna()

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
        if (scores := self.champion_scores.loc[first:]).empty:
            raise InputError(f"{self.name} has recorded no champion_score: choose a generation instead")
        return self.at(int(scores.idxmax()))

    def champion_afresh(self) -> Champion:
        """The champion's genotype in new trials. The recorded score of `best()` is a winner's, so it flatters."""
        from spider.evolution.champions import retried

        return retried(
            self.evaluator(), self.champion, random_stream(self.as_made().scenario.seed, "afresh", self.clock)
        )

    def _evolution(self) -> "contextlib.closing[Evolution]":
        return contextlib.closing(cast("Evolution", self.simulation_at(self.clock)))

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
        from spider.analysis.population import archive

        with self._evolution() as evolution:
            return archive(evolution)

    def archive_grid(self) -> "pd.DataFrame":
        """The archive's best score in each cell. The first descriptor labels the columns, and the second the rows."""
        from spider.analysis.population import archive_grid

        with self._evolution() as evolution:
            return archive_grid(evolution)

    @functools.cached_property
    def grammar(self) -> Grammar:
        made = self.as_made()
        return grammar_for(made.scenario, made.facts["notes"]["senses"])

    def brain(self) -> "SpiderBrainGraph":
        """The champion's whole brain."""
        from spider.analysis.neurons import SpiderBrainGraph

        return SpiderBrainGraph(self.grammar.graph(self.champion.genotype, self.champion.seed))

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
        """By sense: whether it is `wired` to a joint, the champion's mean score `intact` and with it `cut`, and the
        `loss`, with its interval from `low` to `high`.
        """
        from spider.analysis.lesions import sense_losses

        return sense_losses(self.evaluator, self.brain(), self.champion_copies(count), cuts)

    def lesions(self, count: int = 16, neurons: Sequence[int] | None = None) -> "pd.DataFrame":
        """By neuron of the functional core: its `name` and `role`, the champion's mean score `intact` and with it
        `silenced`, and the `loss`, with its interval from `low` to `high`. The greatest loss is first.
        """
        from spider.analysis.lesions import neuron_losses

        return neuron_losses(self.evaluator(), self.brain(), self.champion_copies(count), neurons)

    def robustness(self, count: int = 16) -> "pd.DataFrame":
        """`setting, value, rate, score, loss, low, high`: the champion in other physics. The first row changes none."""
        from spider.analysis.robustness import robustness

        return robustness(self.evaluator, self.champion_copies(count))

    def traces(self, steps: int | None = None, disturbed: bool = False) -> "pd.DataFrame":
        """The champion's trial by step. Its columns are in groups: `neuron`, `target`, `angle`, `contact` and `head`.

        The task's shoves and injuries are left out unless it is `disturbed`, since they would hide its own rhythm.
        """
        from spider.analysis.traces import traces, usual_steps

        steps = usual_steps(self.as_made().scenario) if steps is None else whole(steps, "steps", 1)
        evaluator = self.evaluator(steps=steps)
        evaluator.task.acts &= bool(disturbed)
        if (table := traces(evaluator, self.brain(), self.champion)) is None:
            raise InputError(f"the champion of generation {self.clock:,} of {self.name} explodes when tried")
        return table

    def footfalls(self, steps: int = 480) -> np.ndarray:
        """For the champion's first steps and each leg, whether its foot is on the ground."""
        return self.traces(steps)["contact"].to_numpy()

    def gait(self, steps: int | None = None) -> "pd.DataFrame":
        """By leg: `duty`, `phase` and `steadiness`, with the stride's `period`, `cycle` and `regularity`."""
        from spider.analysis.gait import gait

        return gait(self.traces(steps)["contact"])

    def development(self) -> "pd.DataFrame":
        """`stage, x, y, z, cell_type, kind`: the champion's L-brain at first, after each division, and as neurons."""
        from spider.analysis.development import development

        return development(self.grammar, self.champion)

    def population(self, deme: int = 0) -> "pd.DataFrame":
        """By place in a deme: `heading, start_north, start_east`, how far `north, east` of that it ended, `score`."""
        from spider.analysis.population import population

        with self._evolution() as evolution:
            return population(evolution, self.as_made().scenario, whole(deme, "deme"))
