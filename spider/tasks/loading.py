"""Finding the task plugin that a scenario names, and calling it safely."""

import contextlib
import copy
import functools
import inspect
import weakref
from collections.abc import Callable, Collection, Iterator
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
from spider.tasks import Task
from spider.tasks.trajectories import Effects, Trajectory

TASKS = PluginGroup("spider.tasks", "task", Task)
MOST_ADDED_SENSES = 12
_HARDEST_SHOVE = 20.0
_GAIT = ("duty", 0.0, 1.0), ("height", 0.0, 1.5)
_READS = weakref.WeakKeyDictionary[Callable[..., Any], set[str]]()
"""The readings that each function has been seen to use. A trial that did not keep one is run again, the first time."""


def _describe_gait(trajectory: Trajectory, *_: Any) -> list[np.ndarray]:
    """The share of the time that feet are down, and the head's mean height as a share of that at the start."""
    height = trajectory.y.mean(axis=0, dtype=float) / trajectory.body.standing_height
    return [np.count_nonzero(trajectory.contacts, axis=(0, 1)) / trajectory.contacts[..., 0].size, height]


_READS[_describe_gait] = {"contacts"}


class LoadedTask:
    """A task with its parameters. Its answers are checked, and whatever goes wrong is reported under its name."""

    def __init__(self, scenario: SpiderScenario, plugin: Task | None = None) -> None:
        """A `plugin` takes the place of the one that the scenario names."""
        self.name, self._seed = scenario.task.name, scenario.seed or 0
        try:
            self._plugin: Task = plugin or TASKS.load(self.name)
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
        if bool(self._plugin.descriptors) != bool(self._plugin.describe):
            raise InputError(f"the task {self.name} needs both `descriptors` and `describe`, or neither")
        self.descriptors, self._describe = self._plugin.descriptors or _GAIT, self._plugin.describe or _describe_gait
        if any(not low < high for _, low, high in self.descriptors):
            raise InputError(f"each descriptor of the task {self.name} needs a least value and then a greater")
        self.acts, self.is_additive = bool(self._plugin.act), self._plugin.additive
        for name in scenario.body.cut_senses:
            if name.lower() not in places:
                raise InputError(f"body.cut_senses: there is no sense {name}.{suggestion(name, self.senses)}")
        self.cut_senses = [places[name.lower()] for name in scenario.body.cut_senses]
        self.needs_pybullet = bool(self._plugin.scenery) or scenario.arena.together
        self.engine = "pybullet" if self.needs_pybullet else scenario.arena.engine

    @property
    def about(self) -> str:
        """The first paragraph of its docstring."""
        return " ".join((inspect.getdoc(self._plugin.function) or "").partition("\n\n")[0].split())

    def facts(self) -> PluginFacts:
        # Runs of format 1 have a fingerprint of the first five.
        parts = list(vars(self._plugin).values())
        return TASKS.facts(self.name, self._settings, *parts[:5], *filter(None, parts[5:]))

    def reads(self, describes: bool, if_untried: Collection[str] = ()) -> set[str]:
        functions = self._plugin.function, *[self._describe] * describes
        return {name for function in functions for name in tuple(_READS.get(function, if_untried))}

    @contextlib.contextmanager
    def _calling(self, function: Callable[..., Any]) -> Iterator[None]:
        try:
            with abandonable():
                yield
        except NeurogenyError:
            raise
        except Exception as error:
            raise NeurogenyError(
                f"the task {self.name} failed in {getattr(function, '__name__', function)}: {error!r}"
            ) from error

    def _call(self, function: Callable[..., Any], subject: Any, shape: tuple[int, ...] | None, what: str) -> Any:
        with self._calling(function):
            result = function(subject, *self._parameters)
            values = np.array(result, float) if shape else np.zeros(0)
        if shape and values.shape != shape:
            raise NeurogenyError(f"the task {self.name} gave {what} of shape {values.shape}, not {shape}")
        if not np.isfinite(values).all():
            raise NeurogenyError(f"the task {self.name} gave {what} that are nan or infinite")
        return values

    def _call_without_exploded(
        self, function: Callable[..., Any], subject: Trajectory, rows: tuple[int, ...], what: str
    ) -> np.ndarray:
        """The task's answer for each spider. It never sees those that have exploded, which get nan."""
        exploded = np.isnan(subject.x if subject.x.ndim == 1 else subject.x[-1])
        if not exploded.any():
            return self._call(function, subject, (*rows, len(exploded)), what)
        values, stable = np.full((*rows, len(exploded)), np.nan), np.flatnonzero(~exploded)
        if len(stable):
            shown = stable.repeat(2) if len(stable) == 1 else stable  # numpy adds up a lone column in another order.
            values[..., shown] = self._call(function, subject.of(shown), (*rows, len(shown)), what)
        return values

    def _call_noting_reads(
        self, function: Callable[..., Any], trajectory: Trajectory, rows: tuple[int, ...], what: str
    ) -> np.ndarray:
        reads = set[str]()

        def read(name: str) -> np.ndarray:
            reads.add(name)
            return trajectory.reading(name)

        watched = Trajectory(*trajectory).with_readings(trajectory.body, trajectory.step, read)
        values = self._call_without_exploded(function, watched, rows, what)
        _READS[function] = reads | _READS.get(function, set())
        return values

    def scores(self, trajectory: Trajectory) -> np.ndarray:
        """Each spider's score. The trajectory is too big to copy, so the task may overwrite it."""
        return self._call_noting_reads(self._plugin.function, trajectory, (), "scores")

    def described(self, trajectory: Trajectory) -> np.ndarray:
        """A row for each descriptor."""
        copied = trajectory.changed(np.copy) if self._plugin.describe else trajectory
        return self._call_noting_reads(self._describe, copied, (len(self.descriptors),), "descriptors")

    def effects(self, moment: Trajectory) -> tuple[np.ndarray, Effects]:
        """The spiders that have not exploded, and what is done to them."""
        assert self._plugin.act
        stable, joints = np.flatnonzero(moment.x == moment.x), len(moment.body.joints)
        if not len(stable):
            return stable, Effects()
        with self._calling(self._plugin.act):
            given = self._plugin.act(moment if len(stable) == len(moment.x) else moment.of(stable), *self._parameters)
        if given is None:
            return stable, Effects()
        if not isinstance(given, Effects):
            raise NeurogenyError(f"the task {self.name} gave a {type(given).__name__} in `act`, not Effects or None")
        limits = (3, -_HARDEST_SHOVE, _HARDEST_SHOVE), (joints, 0, 1), (joints, 0, 1)
        checked = (
            None if value is None else self._checked_effect(name, value, (rows, len(stable)), low, high)
            for name, value, (rows, low, high) in zip(Effects._fields, given, limits, strict=True)
        )
        return stable, Effects(*checked)

    def _checked_effect(self, name: str, value: Any, shape: tuple[int, int], low: float, high: float) -> np.ndarray:
        try:
            values = np.array(np.broadcast_arrays(*value) if isinstance(value, tuple | list) else value, float)
            values = np.broadcast_to(values[:, None] if values.ndim == 1 else values, shape)
        except (ValueError, TypeError):
            raise NeurogenyError(f"the task {self.name} gave a {name} that does not fit the shape {shape}") from None
        if not ((low <= values) & (values <= high)).all():
            raise NeurogenyError(f"the task {self.name} gave a {name} that is not from {low:g} to {high:g}")
        return values

    def added_senses(self, moment: Trajectory) -> np.ndarray:
        assert self._plugin.sense
        senses = self._call_without_exploded(self._plugin.sense, moment, (len(self._plugin.senses),), "senses")
        return np.fmin(np.fmax(senses, -1), 1)  # Unlike `clip`, these leave no nan.

    def goals(self, moment: Trajectory) -> np.ndarray | None:
        return (
            self._call_without_exploded(self._plugin.goal, moment.changed(np.copy), (2,), "goals")
            if self._plugin.goal
            else None
        )

    @functools.cached_property
    def scenery(self) -> Scenery:
        scenery = Scenery(np.random.default_rng(self._seed))
        if self._plugin.scenery:
            self._call(self._plugin.scenery, scenery, None, "")
        return copy.deepcopy(scenery)  # The task may keep the original, and change it later.
