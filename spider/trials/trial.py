"""Spiders in an arena: sensing, thinking and moving, step by step, in either engine."""

import contextlib
import functools
import math
import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from neurogeny.compiled.structs import aligned_zeros
from neurogeny.neurons.signals import Signals
from neurogeny.runs.protocol import never
from spider import body
from spider.evolution import breeding
from spider.tasks.loading import LoadedTask
from spider.engines import Arena, padded
from spider.engines.stability import speed_limit
from spider.grammars import Genotype, grammar_for
from spider.scenario import SpiderScenario
from spider.trials.senses import Sensors, sense
from spider.tasks import CHANCE_ROWS, FRAME_ROWS, Trajectory


class Individual(NamedTuple):
    genotype: Genotype
    seed: int
    """Of its development."""
    heading: float
    """At the start, in radians east of north."""
    chance: tuple[float, ...] = (0.5,) * CHANCE_ROWS
    """For the task."""


class Outcome(NamedTuple):
    """An array of each, by spider. All three are nan for one that exploded."""

    scores: np.ndarray
    north: np.ndarray
    east: np.ndarray

    @property
    def exploded(self) -> np.ndarray:
        return np.isnan(self.scores)


class TrialInterruptedError(Exception):
    """A trial was interrupted."""


class Evaluator:
    """A scenario's task and grammar, ready for trials. If it is `lenient`, no finite speed counts as an explosion."""

    def __init__(self, scenario: SpiderScenario, lenient: bool = False) -> None:
        self.scenario, self.task, self.lenient = scenario, LoadedTask(scenario), lenient
        # In version 1, what a task wrote to its arguments was part of the run.
        self.guarded = scenario.dynamics_version > 1
        self.grammar = grammar_for(scenario.brain, self.task.senses)

    def paths(
        self, individuals: Sequence[Individual], engine: str | None = None, interrupted: Callable[[], bool] = never
    ) -> Trajectory:
        """Try spiders: all together if the scenario says so, and otherwise each alone. One that explodes is all nan."""
        engine = engine or self.task.engine
        alone = engine == "pybullet" and not self.scenario.arena.together
        paths = []
        for group in [[individual] for individual in individuals] if alone else [individuals]:
            with contextlib.closing(Trial(self, group, engine)) as trial:
                paths.append(trial.run(interrupted))
        return paths[0] if len(paths) == 1 else Trajectory(*map(np.hstack, zip(*paths, strict=True)))

    def outcome(
        self, individuals: Sequence[Individual], engine: str | None = None, interrupted: Callable[[], bool] = never
    ) -> Outcome:
        path = self.paths(individuals, engine, interrupted)
        ends = path.x[-1], path.z[-1]
        if self.guarded:
            ends = ends[0].copy(), ends[1].copy()
        # numpy adds up a lone column in another order, so a lone spider is scored as one of a pair.
        scored = path if len(individuals) > 1 else Trajectory(*(np.repeat(part, 2, axis=1) for part in path))
        return Outcome(self.task.scores(scored)[: len(individuals)], ends[0].astype(float), ends[1].astype(float))


@functools.lru_cache(maxsize=8)
def _evaluator_of(scenario: str, thread: int) -> Evaluator:
    return Evaluator(SpiderScenario.model_validate_json(scenario))


def outcome_of(scenario: str, individuals: Sequence[Individual]) -> Outcome:
    """A worker's job. A evaluator has working space, so each thread has its own."""
    return _evaluator_of(scenario, threading.get_ident()).outcome(individuals)


class Trial:
    """Unless it `keeps` its trajectory, it can go on for ever.

    Spiders that can meet start at random in a square; or given a `spacing`, on a lattice.
    """

    def __init__(
        self, evaluator: Evaluator, individuals: Sequence[Individual], engine: str, keeps: bool = True, spacing: float | None = None
    ) -> None:
        scenario, task, lanes = evaluator.scenario, evaluator.task, padded(len(individuals))
        self._task, self.count, self.step_count, self.engine = task, len(individuals), 0, engine
        self._steps, self._guarded = scenario.arena.steps, evaluator.guarded
        self.brains = evaluator.grammar.grow([one.genotype for one in individuals], [one.seed for one in individuals])
        self.signals = Signals(
            inputs=aligned_zeros((len(task.senses), lanes), np.float32),
            outputs=aligned_zeros((len(body.JOINTS), lanes), np.float32),
        )
        self.cut = np.zeros((len(task.senses), lanes), bool)
        self.cut[task.cut] = True
        self._chance = np.array([one.chance for one in individuals]).T
        self._shared = engine == "pybullet" and self.count > 1
        pose = self._starting_pose(individuals, self._places(scenario, individuals, spacing))
        self.origin = pose[:3] * np.array([[1], [0], [1]], np.float32)
        self.arena = self._make_arena(scenario, pose)
        self._frames = aligned_zeros((self._steps + 1 if keeps else 2, FRAME_ROWS, lanes), np.float32)
        self._sensors = Sensors(
            lanes=lanes,
            speed_gain=1 / scenario.body.full_speed,
            rate_gain=scenario.body.rate_gain,
            limit_gain=0.0 if evaluator.lenient else 1 / speed_limit(scenario.arena.gravity, task.scenery),
            pose=self.arena.pose,
            origin=self.origin,
            senses=self.signals.inputs,
            frames=self._frames.reshape(-1, lanes),
        )
        sense(self._sensors, 0, 0)

    def _places(self, scenario: SpiderScenario, individuals: Sequence[Individual], spacing: float | None) -> np.ndarray:
        if spacing is None and self._shared and scenario.dynamics_version > 1:
            # The first heading is drawn from the seed, and tells this deme and generation from all others.
            return breeding.scattered(self.count, breeding.stream(scenario.seed or 0, f"places/{individuals[0].heading}", 0))
        if spacing is None:
            spacing = breeding.START_SPACING if self._shared else 0
        side = math.ceil(math.sqrt(self.count))
        return (np.array(np.divmod(np.arange(self.count), side)) - (side - 1) / 2) * spacing

    def _starting_pose(self, individuals: Sequence[Individual], places: np.ndarray) -> np.ndarray:
        lanes = padded(self.count)
        pose = np.zeros((body.POSE_ROWS, lanes), np.float32)
        pose[[0, 2], : self.count] = places
        pose[1] = body.STANDING_HEIGHT
        if self._task.scenery.heights is not None:
            pose[1] += [self._task.scenery.height_near(x, z, body.SPAN / 2) for x, z in pose[[0, 2]].T]
        headings = [one.heading for one in individuals] + [0.0] * (lanes - self.count)
        pose[body.ORIENTATION : body.VELOCITY] = body.turned(np.array(headings))
        return pose

    def _make_arena(self, scenario: SpiderScenario, pose: np.ndarray) -> Arena:
        if self.engine == "pybullet":
            from spider.engines.bullet import BulletArena

            return BulletArena(scenario, pose, self.signals.outputs, self.count, self._task.scenery)
        from spider.engines.batched import BatchedArena

        return BatchedArena(scenario, pose, self.signals.outputs)

    @property
    def _frame(self) -> np.ndarray:
        return self._frames[self.step_count % len(self._frames), :, : self.count]

    @property
    def moment(self) -> Trajectory:
        if self._guarded:
            return Trajectory(*self._frame.copy(), self._chance.copy("K"))  # type: ignore[call-arg]
        return Trajectory(*self._frame, self._chance)  # type: ignore[call-arg]

    @property
    def exploded(self) -> np.ndarray:
        """For each spider, whether it has at any time moved as no real one could."""
        return np.isnan(self._frame[0])

    def step(self, cuts: bool = True) -> None:
        """Think on what was last sensed, move, and sense again."""
        if len(self._task.senses) > len(body.SENSES):
            self.signals.inputs[len(body.SENSES) :, : self.count] = self._task.added_senses(self.moment)
        if cuts:
            self.signals.inputs[self.cut] = 0
        self.brains.think(self.signals, self.step_count)
        self.arena.step()
        self.step_count += 1
        sense(self._sensors, self.step_count % len(self._frames), (self.step_count - 1) % len(self._frames))
        if self._shared:
            for spider in np.flatnonzero(self.exploded).tolist():
                # Held high and apart, a wreck cannot knock the others about.
                self.arena.place(spider, np.array([0, 1e6 + 1e3 * spider, 0, *body.turned(0), 0, 0, 0]))

    def run(self, interrupted: Callable[[], bool] = never) -> Trajectory:
        """Go on to the end of the trial."""
        cuts = bool(self.cut.any())
        while self.step_count < self._steps:
            if self.step_count % 16 == 0 and interrupted():
                raise TrialInterruptedError
            self.step(cuts)
        self._frames[..., np.flatnonzero(self.exploded)] = np.nan
        return Trajectory(*self._frames[1:, :, : self.count].transpose(1, 0, 2), self._chance)  # type: ignore[call-arg]

    def skeletons(self) -> np.ndarray:
        return body.skeletons(self.arena.pose[:, : self.count], self.arena.angles()[:, : self.count])

    def turn(self, spider: int, radians: float) -> None:
        """Pick a spider up, and set it down upright and turned to the right."""
        pose, now = self.arena.pose[:, spider].copy(), self.moment
        pose[body.ORIENTATION : body.VELOCITY] = body.turned(
            math.atan2(now.z_front[spider], now.x_front[spider]) + radians
        )
        pose[1] = self._task.scenery.height_near(pose[0], pose[2], body.SPAN / 2) + body.STANDING_HEIGHT + 0.2
        pose[body.VELOCITY :] = 0
        self.arena.place(spider, pose)

    def shove(self, spider: int, velocity: Sequence[float]) -> None:
        pose = self.arena.pose[:, spider].copy()
        pose[body.VELOCITY :] += velocity
        self.arena.place(spider, pose)

    def close(self) -> None:
        self.arena.close()
