"""Finding the task plugin that a scenario names, and calling it safely."""

import copy
import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from pydantic import Field

from neurogeny.errors import InputError, NeurogenyError, suggestion
from neurogeny.plugins import PluginGroup, checked_settings, settings_type
from neurogeny.runs.protocol import PluginFacts
from neurogeny.runs.stopping import abandonable
from spider.body import SENSES
from spider.engines.scenery import Scenery
from spider.scenario import SpiderScenario
from spider.tasks import Task, Trajectory

TASKS = PluginGroup("spider.tasks", "task", Task)
GROUPS = (TASKS,)
MOST_ADDED_SENSES = 12


class LoadedTask:
    """A task with its parameters. Its answers are checked, and whatever goes wrong is reported under its name."""

    def __init__(self, scenario: SpiderScenario) -> None:
        self.name, self._seed = scenario.task.name, scenario.seed or 0
        try:
            self._plugin: Task = TASKS.load(self.name)
        except InputError as error:
            raise InputError(f"task.name: {error}") from error.__cause__
        self._settings = settings_type(f"the task {self.name}", self._plugin.function, 1, name=(str, Field()))
        given = scenario.task.model_dump()
        _, *self._parameters = checked_settings(self._settings, scenario, self.name, given, "task").values()
        self.senses = (*SENSES, *self._plugin.senses)
        places = {name.lower(): place for place, name in enumerate(self.senses)}
        if len(places) < len(self.senses) or len(self._plugin.senses) > MOST_ADDED_SENSES:
            raise InputError(f"the task {self.name} may add up to {MOST_ADDED_SENSES} senses, each with a new name")
        if bool(self._plugin.senses) != bool(self._plugin.sense):
            raise InputError(f"the task {self.name} needs both `senses` and `sense`, or neither")
        for name in scenario.body.cut_senses:
            if name.lower() not in places:
                raise InputError(f"body.cut_senses: there is no sense {name}.{suggestion(name, self.senses)}")
        self.cut_senses = [places[name.lower()] for name in scenario.body.cut_senses]
        self.needs_pybullet = bool(self._plugin.scenery) or scenario.arena.together
        self.engine = "pybullet" if self.needs_pybullet else scenario.arena.engine

    def facts(self) -> PluginFacts:
        return TASKS.facts(self.name, self._settings, *vars(self._plugin).values())

    def _call(self, function: Callable[..., Any], subject: Any, shape: tuple[int, ...] | None, what: str) -> Any:
        try:
            with abandonable():
                result = function(subject, *self._parameters)
            values = np.array(result, float) if shape else np.zeros(0)
        except Exception as error:
            raise NeurogenyError(f"the task {self.name} failed in {function.__name__}: {error!r}") from error
        if shape and values.shape != shape:
            raise NeurogenyError(f"the task {self.name} gave {what} of shape {values.shape}, not {shape}")
        if not np.isfinite(values).all():
            raise NeurogenyError(f"the task {self.name} gave {what} that are nan or infinite")
        return values

    def _call_without_exploded(
        self, function: Callable[..., Any], subject: Trajectory, rows: tuple[int, ...], what: str
    ) -> np.ndarray:
        """The task's answer for each spider. It never sees those that have exploded, which get nan."""
        exploded = np.isnan(subject.x if rows else subject.x[-1])
        if not exploded.any():
            return self._call(function, subject, (*rows, len(exploded)), what)
        values, stable = np.full((*rows, len(exploded)), np.nan), np.flatnonzero(~exploded)
        if len(stable):
            shown = stable.repeat(2) if len(stable) == 1 else stable  # numpy adds up a lone column in another order.
            values[..., shown] = self._call(function, subject.of(shown), (*rows, len(shown)), what)
        return values

    def scores(self, trajectory: Trajectory) -> np.ndarray:
        """Each spider's score. The trajectory is too big to copy, so the task may overwrite it."""
        return self._call_without_exploded(self._plugin.function, trajectory, (), "scores")

    def added_senses(self, moment: Trajectory) -> np.ndarray:
        assert self._plugin.sense
        senses = self._call_without_exploded(self._plugin.sense, moment, (len(self._plugin.senses),), "senses")
        return np.fmin(np.fmax(senses, -1), 1)  # Unlike `clip`, these leave no nan.

    def goals(self, moment: Trajectory) -> np.ndarray | None:
        return (
            self._call_without_exploded(self._plugin.goal, copy.deepcopy(moment), (2,), "goals")
            if self._plugin.goal
            else None
        )

    @functools.cached_property
    def scenery(self) -> Scenery:
        scenery = Scenery(np.random.default_rng(self._seed))
        if self._plugin.scenery:
            self._call(self._plugin.scenery, scenery, None, "")
        return copy.deepcopy(scenery)  # The task may keep the original, and change it later.
