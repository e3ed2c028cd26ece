"""Scoring individuals on a scenario's task, in this process."""

import contextlib
import functools
from collections.abc import Callable, Collection, Sequence
from random import Random

import numpy as np

from neurogeny.runs.protocol import never
from spider.grammars import Grammar
from spider.grammars.loading import grammar_for
from spider.scenario import SpiderScenario
from spider.tasks import Task
from spider.tasks.loading import LoadedTask
from spider.tasks.trajectories import READINGS, Trajectory
from spider.trials.individuals import Individual, Outcome
from spider.trials.trial import Trial


def _side_by_side(parts: Sequence[np.ndarray]) -> np.ndarray:
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-1)


class Evaluator:
    """A scenario's task and grammar, loaded once for many trials. It has working space, so threads cannot share one.

    Without `limits_speed`, no finite speed counts as an explosion, as in dynamics version 1. A `task` or a `grammar`
    takes the place of the scenario's.
    """

    def __init__(
        self,
        scenario: SpiderScenario,
        limits_speed: bool = True,
        task: Task | None = None,
        grammar: Grammar | None = None,
    ) -> None:
        self.scenario, self.task, self._limits_speed = scenario, LoadedTask(scenario, task), limits_speed
        self.grammar = grammar or grammar_for(scenario, self.task.senses)

    def trial(
        self,
        individuals: Sequence[Individual],
        engine: str | None = None,
        keeps_trajectory: bool = True,
        spacing: float | None = None,
        reads: Collection[str] = (),
    ) -> Trial:
        """A trial at its first step, which the caller must close. The engine is the scenario's unless one is given."""
        return Trial(
            self.scenario,
            self.task,
            self.grammar,
            individuals,
            engine or self.task.engine,
            keeps_trajectory=keeps_trajectory,
            spacing=spacing,
            limits_speed=self._limits_speed,
            reads=reads,
        )

    def groups(self, individuals: Sequence[Individual], engine: str | None = None) -> list[Sequence[Individual]]:
        """Those that share a trial: all if the scenario says so or they cannot meet, and otherwise each alone."""
        alone = (engine or self.task.engine) == "pybullet" and not self.scenario.arena.together
        return [[one] for one in individuals] if alone else [individuals]

    def paths(
        self,
        individuals: Sequence[Individual],
        engine: str | None = None,
        interrupted: Callable[[], bool] = never,
        reads: Collection[str] = (),
    ) -> Trajectory:
        """Try spiders. One that explodes is all nan. If a reading is needed that it was not told of, it tries again."""
        paths = []
        for group in self.groups(individuals, engine):
            with contextlib.closing(self.trial(group, engine, reads=reads)) as trial:
                paths.append(trial.run(interrupted))
        again = functools.cache(lambda: self.paths(individuals, engine, reads=set(READINGS) - set(reads)))

        def read(name: str) -> np.ndarray:
            return _side_by_side([path.reading(name) for path in paths]) if name in reads else again().reading(name)

        head = Trajectory(*map(_side_by_side, zip(*paths, strict=True)))
        return head.with_readings(paths[0].body, paths[0].step, read)

    def scored(self, path: Trajectory, describes: bool = False) -> Outcome:
        """The task may overwrite the path."""
        north, east, count = path.x[-1], path.z[-1], path.x.shape[1]
        if self.scenario.isolates_task:
            north, east = north.copy(), east.copy()
        # numpy adds up a lone column in another order, so a lone spider is scored as one of a pair.
        path = path if count > 1 else path.of([0, 0])
        descriptors = self.task.described(path)[:, :count] if describes else np.zeros((0, count))
        return Outcome(self.task.scores(path)[:count], north.astype(float), east.astype(float), descriptors)

    def outcome(
        self,
        individuals: Sequence[Individual],
        engine: str | None = None,
        interrupted: Callable[[], bool] = never,
        describes: bool = False,
    ) -> Outcome:
        """Try spiders once, and have the task score their paths."""
        return self.scored(self.paths(individuals, engine, interrupted, self.task.reads(describes)), describes)

    def mean_outcome(
        self, individuals: Sequence[Individual], interrupted: Callable[[], bool] = never, describes: bool = False
    ) -> Outcome:
        """Over `evolution.trials`. Where they ended is from the first."""
        outcome, count = self.outcome(individuals, None, interrupted, describes), self.scenario.evolution.trials
        if count == 1:
            return outcome
        others = [one.afresh(count, Random(repr(one[1:])), one.heading)[1:] for one in individuals]
        tables = [self.outcome(batch, None, interrupted, describes).table for batch in zip(*others, strict=True)]
        mean = sum(tables, outcome.table) / count
        mean[1:3] = np.where(np.isnan(mean[0]), np.nan, outcome.table[1:3])
        return Outcome.of(mean)
