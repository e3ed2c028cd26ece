"""A spider run, as tables, graphs and trials of its champions."""

import contextlib
import functools
import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from neurogeny.errors import DamageError, InputError, suggestion
from neurogeny.runs import opening, packing
from neurogeny.runs.protocol import Resources
from neurogeny.runs.reader import Run
from neurogeny.runs.replay import require_same_plugins
from neurogeny.runs.scenarios import scenario_from, seeded
from neurogeny.values import as_path, whole
from spider.body import FEET, FOOT_RADIUS
from spider.grammars import Grammar
from spider.grammars.loading import grammar_for
from spider.recording.arrays import individuals_from_arrays
from spider.scenario import SpiderScenario
from spider.simulator import SIMULATOR
from spider.tasks import CHANCE_ROWS, Trajectory
from spider.trials.individuals import Individual
from spider.trials.streams import random_stream

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

    from spider.trials.evaluator import Evaluator


class SpiderRun(Run):
    """The champion and its trials are those of the last generation. For an earlier one, use `run.at(generation)`."""

    @functools.cached_property
    def series(self) -> "pd.DataFrame":
        """A row for each generation. `pybullet_score` is the champion's, where it was scored again."""
        table = self.table("series")
        if next(self.store.rows("rescores", 0, self.clock), None) is None:
            return table
        return table.merge(self.table("rescores", closed=self.is_at_end), how="left")

    def demes(self) -> "pd.DataFrame":
        """`generation, deme, mean_score`."""
        import pandas as pd

        rows = [
            (row["clock"], deme, score)
            for row in self.rows("demes")
            for deme, score in enumerate(np.frombuffer(row["mean_scores"], "<f4").tolist())
        ]
        return pd.DataFrame(rows, columns=["generation", "deme", "mean_score"])

    @functools.cached_property
    def champion(self) -> Individual:
        """The generation's best spider, with the development seed and the start that it had."""
        self.require_started()
        row = self._row("champions") or {}
        if row and row.get("champion") is None:
            raise InputError(f"generation {self.clock:,} of {self.name} has no champion, as every spider exploded")
        try:
            champion = individuals_from_arrays(packing.unpack(row["champion"]))[0]
        except (KeyError, DamageError):
            raise InputError(f"the champion of generation {self.clock:,} of {self.name} is damaged") from None
        self.grammar.check(champion.genotype)  # Compiled code checks no bounds.
        return champion

    @functools.cached_property
    def grammar(self) -> Grammar:
        made = self.as_made()
        return grammar_for(made.scenario.brain, made.facts["notes"]["senses"])

    def brain(self) -> "nx.MultiDiGraph":
        """The champion's whole brain."""
        return self.grammar.graph(self.champion.genotype, self.champion.seed)

    def evaluator(self, **settings: Any) -> "Evaluator":
        """An evaluator for the run's scenario that tries each spider alone. Keywords change settings."""
        from spider.trials.evaluator import Evaluator

        made = self.as_made()
        require_same_plugins(made.segment, self.clock)
        return Evaluator(scenario_from(SIMULATOR, made.scenario, {"together": False, **settings}, continuing=True))

    def champion_copies(self, count: int) -> list[Individual]:
        """Copies of the champion at evenly spaced headings, each with its own random numbers for the task."""
        rng, count = random_stream(self.as_made().scenario.seed, "copies", 0), whole(count, "count", 1)
        return [
            self.champion._replace(
                heading=2 * math.pi * (n + 0.5) / count, chance=tuple(rng.random() for _ in range(CHANCE_ROWS))
            )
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
        evaluator, down = self.evaluator(), []
        with contextlib.closing(evaluator.trial([self.champion], keeps_trajectory=False)) as trial:
            for _ in range(whole(steps, "steps", 1)):
                trial.step()
                if trial.exploded[0]:
                    raise InputError(f"the champion of generation {self.clock:,} of {self.name} explodes when tried")
                feet = trial.skeletons()[0, FEET]
                down.append([y - FOOT_RADIUS - evaluator.task.scenery.height_at(x, z) < 0.015 for x, y, z in feet])
        return np.array(down)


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
