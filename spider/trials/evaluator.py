"""Scoring individuals on a scenario's task, in this process."""

import contextlib
from collections.abc import Callable, Sequence

import numpy as np

from neurogeny.runs.protocol import never
from spider.grammars.loading import grammar_for
from spider.scenario import SpiderScenario
from spider.tasks import Trajectory
from spider.tasks.loading import LoadedTask
from spider.trials.individuals import Individual, Outcome
from spider.trials.trial import Trial


class Evaluator:
    """A scenario's task and grammar, loaded once for many trials. It has working space, so threads cannot share one.

    Without `limits_speed`, no finite speed counts as an explosion, as in dynamics version 1.
    """

    def __init__(self, scenario: SpiderScenario, limits_speed: bool = True) -> None:
        self.scenario, self.task, self._limits_speed = scenario, LoadedTask(scenario), limits_speed
        self.grammar = grammar_for(scenario.brain, self.task.senses)

    def trial(
        self,
        individuals: Sequence[Individual],
        engine: str | None = None,
        keeps_trajectory: bool = True,
        spacing: float | None = None,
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
        )

    def paths(
        self, individuals: Sequence[Individual], engine: str | None = None, interrupted: Callable[[], bool] = never
    ) -> Trajectory:
        """Try spiders: all together if the scenario says so, and otherwise each alone. One that explodes is all nan."""
        alone = (engine or self.task.engine) == "pybullet" and not self.scenario.arena.together
        paths = []
        for group in [[one] for one in individuals] if alone else [individuals]:
            with contextlib.closing(self.trial(group, engine)) as trial:
                paths.append(trial.run(interrupted))
        return paths[0] if len(paths) == 1 else Trajectory(*map(np.hstack, zip(*paths, strict=True)))

    def outcome(
        self, individuals: Sequence[Individual], engine: str | None = None, interrupted: Callable[[], bool] = never
    ) -> Outcome:
        """Try spiders, and have the task score their paths."""
        path = self.paths(individuals, engine, interrupted)
        north, east = path.x[-1], path.z[-1]
        if self.scenario.isolates_task:
            north, east = north.copy(), east.copy()
        # numpy adds up a lone column in another order, so a lone spider is scored as one of a pair.
        scored = path if len(individuals) > 1 else Trajectory(*(np.repeat(part, 2, axis=1) for part in path))
        return Outcome(self.task.scores(scored)[: len(individuals)], north.astype(float), east.astype(float))
