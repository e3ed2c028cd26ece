"""Spiders as Gymnasium environments, which `gymnasium.make_vec("spider:Spider-v0", num_envs=N)` and `make` give."""

from operator import itemgetter
from pathlib import Path
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from neurogeny.errors import InputError
from neurogeny.machine import require_memory
from neurogeny.values import whole
from spider.body import CONTROL_RATE
from spider.grammars import Robot
from spider.grammars.controllers import FunctionGrammar
from spider.learning.evaluation import scenario_alone
from spider.scenario import MOST_SPIDERS, SpiderScenario
from spider.tasks import Task
from spider.tasks.loading import LoadedTask
from spider.tasks.trajectories import CHANCE_ROWS, FRAME_ROWS, READINGS
from spider.trials.evaluator import Evaluator
from spider.trials.individuals import Individual
from spider.trials.trial import Trial

_FASTEST_JOINT = 1000.0
_CHECKED_STEPS = 20


def _check_additive(scenario: SpiderScenario, task: Task | None, robot: Robot) -> None:
    """Try the task's claim on a short trial, since a false one would give wrong rewards."""
    short = scenario.model_copy(update={"arena": scenario.arena.model_copy(update={"steps": _CHECKED_STEPS})})
    waves: Any = FunctionGrammar(robot, [lambda _, step: np.sin(step / 3 + np.arange(len(robot.body.joints)))])
    evaluator = Evaluator(short, task=task, grammar=waves)
    path = evaluator.paths([Individual(FunctionGrammar.genotype(0), 0, 1.0)], reads=READINGS)
    rewards = [
        evaluator.scored(path.changed(itemgetter([row]), path.step[[row]])).scores for row in range(_CHECKED_STEPS)
    ]
    if abs(sum(rewards) - evaluator.scored(path).scores) > 1e-3 * np.abs(rewards).sum() + 1e-6:
        raise InputError(f"the task {evaluator.task.name} says it is additive, but its steps' scores do not add up")


class SpiderVectorEnv(VectorEnv):
    """An action is a command from -1 to 1 for each joint. `observation_names` lists an observation's parts.

    An episode is a trial, and its rewards add up to the task's score: step by step if the task is `additive`, and else
    all at the end. All episodes are truncated together. A spider that explodes sees and earns 0 until then.
    """

    metadata: ClassVar = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": [], "render_fps": CONTROL_RATE}  # type: ignore[misc]

    def __init__(
        self,
        num_envs: int = 1,
        scenario: str | Path | SpiderScenario = "go-far",
        task: str | Task | None = None,
        render_mode: None = None,
        **settings: Any,
    ) -> None:
        """Keywords change settings."""
        if render_mode:
            raise InputError("this environment draws nothing, so it has no render_mode")
        if whole(num_envs, "num_envs", 1) > MOST_SPIDERS:
            raise InputError(f"num_envs is at most {MOST_SPIDERS:,}")
        self.scenario, plugin = scenario_alone(scenario, task, settings)
        self._task, body, self.num_envs = LoadedTask(self.scenario, plugin), self.scenario.body.shape, int(num_envs)
        robot = Robot(self._task.senses, body, self.scenario.brain)
        idle: Any = FunctionGrammar(robot, [None])  # type: ignore[list-item]
        self._evaluator, self._trials = Evaluator(self.scenario, task=plugin, grammar=idle), list[Trial]()
        if self._task.is_additive:
            _check_additive(self.scenario, plugin, robot)
        else:
            rows = FRAME_ROWS + len(READINGS) * len(body.joints)
            require_memory(4 * rows * self.scenario.arena.steps * num_envs, f"the trajectories of {num_envs:,} spiders")
        parts = {"angle": (body.joints, np.pi), "rate": (body.joints, _FASTEST_JOINT), "contact": (body.legs, 1)}
        self.observation_names = [*self._task.senses, *(f"{one} {part}" for part in parts for one in parts[part][0])]
        bounds = np.array([1] * len(self._task.senses) + [most for names, most in parts.values() for _ in names], "f4")
        self.single_observation_space = Box(-bounds, bounds)
        self.single_action_space = Box(-1, 1, (len(body.joints),))
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[np.ndarray, dict]:
        if options and not np.all(options.get("reset_mask", True)):
            raise InputError("all of this environment's spiders are reset together")
        super().reset(seed=self.scenario.seed if seed is None and self._np_random is None else seed)
        self.close_extras()
        rows, genotype = self.np_random.random((self.num_envs, 1 + CHANCE_ROWS)).tolist(), FunctionGrammar.genotype(0)
        spiders = [Individual(genotype, 0, 2 * np.pi * turn, tuple(chance)) for turn, *chance in rows]
        is_whole = not self._task.is_additive
        self._trials = [
            self._evaluator.trial(group, keeps_trajectory=is_whole, reads=READINGS * is_whole)
            for group in self._evaluator.groups(spiders)
        ]
        return self._observed()

    def _observed(self) -> tuple[np.ndarray, dict]:
        rows, first = np.empty((len(self.observation_names), self.num_envs), np.float32), 0
        for trial in self._trials:
            trial.finish_sensing()
            parts = trial.signals.inputs, trial.arena.angles(), trial.arena.rates(), trial.arena.contacts()
            np.concatenate([part[:, : trial.count] for part in parts], out=rows[:, first : first + trial.count])
            first += trial.count
        exploded = np.concatenate([trial.exploded for trial in self._trials])
        if exploded.any():
            rows[:, exploded] = 0
        return rows.T, {"exploded": exploded, "_exploded": np.ones(self.num_envs, bool)}

    def _rewards(self, trial: Trial) -> np.ndarray:
        if self._task.is_additive:
            now = trial.moment
            return self._task.scores(now.changed(lambda part: part[None], np.array([[now.step]])))
        is_over = trial.step_count == self.scenario.arena.steps
        return self._evaluator.scored(trial.run()).scores if is_over else np.zeros(trial.count)

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict]:
        if not self._trials:
            raise gymnasium.error.ResetNeeded("call reset before step")
        none, first = np.zeros(self.num_envs, bool), 0
        if self._trials[0].step_count == self.scenario.arena.steps:
            observations, info = self.reset()
            return observations, np.zeros(self.num_envs), none, none.copy(), info
        if (actions := np.asarray(actions, np.float32)).shape != self.action_space.shape or np.isnan(actions).any():
            given = "some are nan" if np.isnan(actions).any() else f"these have {actions.shape}"
            raise InputError(f"actions are numbers with the shape {self.action_space.shape}, and {given}")
        for trial in self._trials:
            trial.signals.outputs[:, : trial.count] = actions[first : first + trial.count].T
            trial.move()
            first += trial.count
        rewards, (observations, info) = np.concatenate(list(map(self._rewards, self._trials))), self._observed()
        rewards[info["exploded"]] = 0
        return observations, rewards, none, none | (trial.step_count == self.scenario.arena.steps), info

    def close_extras(self, **_: Any) -> None:
        while self._trials:
            self._trials.pop().close()


class SpiderEnv(gymnasium.Env):
    """One spider. Many together are hundreds of times as fast."""

    metadata: ClassVar = {"render_modes": [], "render_fps": CONTROL_RATE}  # type: ignore[misc]

    def __init__(self, **settings: Any) -> None:
        self._vector = vector = SpiderVectorEnv(1, **settings)
        self.observation_space, self.action_space = vector.single_observation_space, vector.single_action_space
        self.observation_names = vector.observation_names

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        self._vector.np_random = self.np_random
        return self._vector.reset()[0][0], {"exploded": False}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict]:
        observations, rewards, _, truncated, info = self._vector.step(np.asarray(action)[None])
        return observations[0], float(rewards[0]), False, bool(truncated[0]), {"exploded": bool(info["exploded"][0])}

    def close(self) -> None:
        self._vector.close()
