"""One trial: spiders that sense, think and move, step by step, in either engine."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from neurogeny.compiled.structs import aligned_zeros
from neurogeny.neurons.signals import Signals
from neurogeny.runs.protocol import never
from spider import body
from spider.engines import Arena, padded
from spider.engines.stability import speed_limit
from spider.grammars import Grammar
from spider.scenario import SpiderScenario
from spider.tasks import FRAME_ROWS, Trajectory
from spider.tasks.loading import LoadedTask
from spider.trials import placement
from spider.trials.individuals import Individual
from spider.trials.senses import Sensors, sense
from spider.trials.streams import random_stream


class TrialInterruptedError(Exception):
    """The run was asked to stop before a trial had finished."""


class Trial:
    """Grows the individuals' brains and stands their bodies in an arena. `Evaluator.trial` makes one.

    Unless it `keeps_trajectory`, it can be stepped for ever. Spiders that can meet start at random in a square, or on
    a lattice if a `spacing` is given. Without `limits_speed`, no finite speed counts as an explosion.
    """

    def __init__(
        self,
        scenario: SpiderScenario,
        task: LoadedTask,
        grammar: Grammar,
        individuals: Sequence[Individual],
        engine: str,
        *,
        keeps_trajectory: bool,
        spacing: float | None,
        limits_speed: bool,
    ) -> None:
        self._scenario, self._task, self.engine = scenario, task, engine
        self.count, self.step_count, lanes = len(individuals), 0, padded(len(individuals))
        self._steps, self._copies_moments = scenario.arena.steps, scenario.isolates_task
        self.brains = grammar.grow([one.genotype for one in individuals], [one.seed for one in individuals])
        self.signals = Signals(
            inputs=aligned_zeros((len(task.senses), lanes), np.float32),
            outputs=aligned_zeros((len(body.JOINTS), lanes), np.float32),
        )
        self.cut = np.zeros((len(task.senses), lanes), bool)
        self.cut[task.cut_senses] = True
        self._chance = np.array([one.chance for one in individuals]).T
        self._can_meet = engine == "pybullet" and self.count > 1
        headings = [one.heading for one in individuals]
        pose = placement.standing_poses(self._places(headings, spacing), headings, task.scenery)
        self.origin = pose[:3] * np.array([[1], [0], [1]], np.float32)
        self.arena = self._make_arena(pose)
        self._frames = aligned_zeros((self._steps + 1 if keeps_trajectory else 2, FRAME_ROWS, lanes), np.float32)
        self._sensors = Sensors(
            lanes=lanes,
            speed_gain=1 / scenario.body.full_speed,
            rate_gain=scenario.body.rate_gain,
            limit_gain=1 / speed_limit(scenario.arena.gravity, task.scenery) if limits_speed else 0.0,
            pose=self.arena.pose,
            origin=self.origin,
            senses=self.signals.inputs,
            frames=self._frames.reshape(-1, lanes),
        )
        sense(self._sensors, 0, 0)

    def _places(self, headings: Sequence[float], spacing: float | None) -> np.ndarray:
        if spacing is None and self._can_meet and self._scenario.dynamics_version > 1:
            # The first heading is a random draw, so it gives each deme in each generation a stream of its own.
            return placement.scattered(self.count, random_stream(self._scenario.seed or 0, f"places/{headings[0]}", 0))
        if spacing is None:
            spacing = placement.START_SPACING if self._can_meet else 0
        return placement.lattice(self.count, spacing)

    def _make_arena(self, pose: np.ndarray) -> Arena:
        if self.engine == "pybullet":
            from spider.engines.bullet import BulletArena

            return BulletArena(self._scenario.physics, pose, self.signals.outputs, self.count, self._task.scenery)
        from spider.engines.batched import BatchedArena

        return BatchedArena(self._scenario.physics, pose, self.signals.outputs)

    @property
    def _frame(self) -> np.ndarray:
        return self._frames[self.step_count % len(self._frames), :, : self.count]

    @property
    def moment(self) -> Trajectory:
        """The present step, as a task sees it."""
        if self._copies_moments:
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
        if self._can_meet:
            for spider in np.flatnonzero(self.exploded).tolist():
                # Hold an exploded spider far above the arena, where it cannot hit the others.
                self.arena.place(spider, np.array([0, 1e6 + 1e3 * spider, 0, *body.upright(0), 0, 0, 0]))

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
        pose[body.ORIENTATION : body.VELOCITY] = body.upright(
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
