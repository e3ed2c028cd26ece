"""One trial: spiders that sense, think and move, step by step, in either engine."""

import math
from collections.abc import Callable, Collection, Sequence

import numpy as np

from neurogeny.compiled.structs import aligned_zeros
from neurogeny.neurons.signals import Signals
from neurogeny.runs.protocol import never
from spider.body import ORIENTATION, SENSES, VELOCITY, upright
from spider.engines import LOCKED, Arena, padded
from spider.engines.stability import speed_limit
from spider.grammars import Grammar
from spider.scenario import SpiderScenario
from spider.tasks.loading import LoadedTask
from spider.tasks.trajectories import FRAME_ROWS, Trajectory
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
    Its trajectory has the head's motion, and the readings that it `reads`.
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
        reads: Collection[str] = (),
    ) -> None:
        self._scenario, self._task, self.engine, self.body = scenario, task, engine, scenario.body.shape
        self.count, self.step_count, lanes = len(individuals), 0, padded(len(individuals))
        self._steps, self._copies_moments = scenario.arena.steps, scenario.isolates_task
        self.brains = grammar.grow([one.genotype for one in individuals], [one.seed for one in individuals])
        self.signals = Signals(
            inputs=aligned_zeros((len(task.senses), lanes), np.float32),
            outputs=aligned_zeros((len(self.body.joints), lanes), np.float32),
        )
        self.cut = np.zeros((len(task.senses), lanes), bool)
        self.cut[task.cut_senses] = True
        self._chance = np.array([one.chance for one in individuals]).T
        self._can_meet = engine == "pybullet" and self.count > 1
        headings = [one.heading for one in individuals]
        pose = placement.standing_poses(self.body, self._places(headings, spacing), headings, task.scenery)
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
        self._kept = {name: np.zeros((self._steps, *(one := self._reading(name)).shape), one.dtype) for name in reads}
        self._strengths, self._locked = (np.full((len(self.body.joints), self.count), one) for one in (1.0, False))

    def _places(self, headings: Sequence[float], spacing: float | None) -> np.ndarray:
        if spacing is None and self._can_meet and self._scenario.dynamics_version > 1:
            # The first heading is a random draw, so it gives each deme in each generation a stream of its own.
            rng = random_stream(self._scenario.seed or 0, f"places/{headings[0]}", 0)
            return placement.scattered(self.count, placement.start_spacing(self.body), rng)
        if spacing is None:
            spacing = placement.start_spacing(self.body) if self._can_meet else 0
        return placement.lattice(self.count, spacing)

    def _make_arena(self, pose: np.ndarray) -> Arena:
        if self.engine == "pybullet":
            from spider.engines.bullet import BulletArena

            physics, is_current = self._scenario.physics, self._scenario.dynamics_version > 1
            return BulletArena(physics, pose, self.signals.outputs, self.count, self._task.scenery, is_current)
        from spider.engines.batched import BatchedArena

        return BatchedArena(self._scenario.physics, pose, self.signals.outputs)

    @property
    def _frame(self) -> np.ndarray:
        return self._frames[self.step_count % len(self._frames), :, : self.count]

    def _reading(self, name: str) -> np.ndarray:
        return getattr(self.arena, name)()[:, : self.count]

    @property
    def moment(self) -> Trajectory:
        """The present step, as a task sees it. Its readings must be taken before the next."""
        parts = (*self._frame.copy(), self._chance.copy("K")) if self._copies_moments else (*self._frame, self._chance)
        return Trajectory(*parts).with_readings(self.body, self.step_count, lambda name: self._reading(name).copy())

    @property
    def exploded(self) -> np.ndarray:
        """For each spider, whether it has at any time moved as no real one could."""
        return np.isnan(self._frame[0])

    def _act(self) -> None:
        spiders, (shove, strength, locked) = self._task.effects(self.moment)
        if shove is not None:
            changes = np.zeros((3, self.count))
            changes[:, spiders] = shove
            self.arena.shove(changes)
        for now, new in (self._strengths, strength), (self._locked, locked):
            if new is not None:
                now[:, spiders] = new
                self.arena.impair(np.where(self._locked, LOCKED, self._strengths))

    def finish_sensing(self, cuts: bool = True) -> None:
        """Add the task's senses to the body's, and cut any that are cut."""
        if len(self._task.senses) > len(SENSES):
            self.signals.inputs[len(SENSES) :, : self.count] = self._task.added_senses(self.moment)
        if cuts:
            self.signals.inputs[self.cut] = 0

    def step(self, cuts: bool = True) -> None:
        """Think on what was last sensed, move, and sense again."""
        self.finish_sensing(cuts)
        self.brains.think(self.signals, self.step_count)
        self.move()

    def move(self) -> None:
        """One control step toward the commands in `signals.outputs`."""
        if self._task.acts:
            self._act()
        self.arena.step()
        for name, kept in self._kept.items():
            kept[self.step_count] = self._reading(name)
        self.step_count += 1
        sense(self._sensors, self.step_count % len(self._frames), (self.step_count - 1) % len(self._frames))
        if self._can_meet:
            for spider in np.flatnonzero(self.exploded).tolist():
                # Hold an exploded spider far above the arena, where it cannot hit the others.
                self.arena.place(spider, np.array([0, 1e6 + 1e3 * spider, 0, *upright(0), 0, 0, 0]))

    def run(self, interrupted: Callable[[], bool] = never) -> Trajectory:
        """Go on to the end of the trial."""
        cuts = bool(self.cut.any())
        while self.step_count < self._steps:
            if self.step_count % 16 == 0 and interrupted():
                raise TrialInterruptedError
            self.step(cuts)
        self._frames[..., np.flatnonzero(self.exploded)] = np.nan
        head = Trajectory(*(*self._frames[1:, :, : self.count].transpose(1, 0, 2), self._chance))
        return head.with_readings(self.body, np.arange(1, self._steps + 1)[:, None], self._kept.__getitem__)

    def skeletons(self) -> np.ndarray:
        return self.body.skeletons(self.arena.pose[:, : self.count], self._reading("angles"))

    def turn(self, spider: int, radians: float) -> None:
        """Pick a spider up, and set it down upright and turned to the right."""
        pose, now = self.arena.pose[:, spider].copy(), self.moment
        pose[ORIENTATION:VELOCITY] = upright(math.atan2(now.z_front[spider], now.x_front[spider]) + radians)
        pose[1] = self._task.scenery.height_near(pose[0], pose[2], self.body.span / 2) + self.body.standing_height + 0.2
        pose[VELOCITY:] = 0
        self.arena.place(spider, pose)

    def shove(self, spider: int, velocity: Sequence[float]) -> None:
        self.arena.shove(np.outer(velocity, np.arange(self.count) == spider))

    def close(self) -> None:
        self.arena.close()
