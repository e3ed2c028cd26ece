"""Spiders in an arena: sensing, thinking and moving, step by step, in either engine."""

import contextlib
import functools
import math
import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from neurogeny.compiled.structs import aligned_zeros
from neurogeny.errors import NeurogenyError
from neurogeny.neurons.signals import Signals
from neurogeny.runs.protocol import never
from spider import body
from spider.assignment import Assignment
from spider.engines import Arena, padded
from spider.grammars import Genotype, grammar_for
from spider.scenario import SpiderScenario
from spider.senses import Observer, observe
from spider.tasks import CHANCES, FRAME_ROWS, Trajectory


class Entrant(NamedTuple):
    genotype: Genotype
    seed: int
    """Of its development."""
    heading: float
    """At the start, in radians east of north."""
    chance: tuple[float, ...] = (0.5,) * CHANCES
    """For the task."""


class Outcome(NamedTuple):
    """An array of each, by spider."""

    scores: np.ndarray
    north: np.ndarray
    east: np.ndarray


class AbandonedError(Exception):
    """A trial was interrupted."""


class Rig:
    """A scenario's task and grammar, ready for trials."""

    def __init__(self, scenario: SpiderScenario) -> None:
        self.scenario, self.assignment = scenario, Assignment(scenario)
        self.grammar = grammar_for(scenario.brain, self.assignment.senses)

    def paths(
        self, entrants: Sequence[Entrant], engine: str | None = None, interrupted: Callable[[], bool] = never
    ) -> Trajectory:
        """Try spiders: all together if the scenario says so, and otherwise each alone."""
        engine = engine or self.assignment.engine
        alone = engine == "pybullet" and not self.scenario.arena.together
        paths = []
        for group in [[entrant] for entrant in entrants] if alone else [entrants]:
            with contextlib.closing(Trial(self, group, engine)) as trial:
                paths.append(trial.run(interrupted))
        return paths[0] if len(paths) == 1 else Trajectory(*map(np.hstack, zip(*paths, strict=True)))

    def outcome(
        self, entrants: Sequence[Entrant], engine: str | None = None, interrupted: Callable[[], bool] = never
    ) -> Outcome:
        path = self.paths(entrants, engine, interrupted)
        # numpy adds up a lone column in another order, so a lone spider is scored as one of a pair.
        scored = path if len(entrants) > 1 else Trajectory(*(np.repeat(part, 2, axis=1) for part in path))
        return Outcome(
            self.assignment.scores(scored)[: len(entrants)], path.x[-1].astype(float), path.z[-1].astype(float)
        )


@functools.lru_cache(maxsize=8)
def _rig_of(scenario: str, thread: int) -> Rig:
    return Rig(SpiderScenario.model_validate_json(scenario))


def outcome_of(scenario: str, entrants: Sequence[Entrant]) -> Outcome:
    """A worker's job. A rig has working space, so each thread has its own."""
    return _rig_of(scenario, threading.get_ident()).outcome(entrants)


class Trial:
    """Unless it `keeps` its trajectory, it can go on for ever. Spiders start in a square, `spacing` apart."""

    def __init__(
        self, rig: Rig, entrants: Sequence[Entrant], engine: str, keeps: bool = True, spacing: float | None = None
    ) -> None:
        scenario, assignment, lanes = rig.scenario, rig.assignment, padded(len(entrants))
        self._assignment, self.count, self.step_count, self.engine = assignment, len(entrants), 0, engine
        self._steps = scenario.arena.steps
        self.brains = rig.grammar.grow([one.genotype for one in entrants], [one.seed for one in entrants])
        self.signals = Signals(
            inputs=aligned_zeros((len(assignment.senses), lanes), np.float32),
            outputs=aligned_zeros((len(body.JOINTS), lanes), np.float32),
        )
        self.cut = np.zeros((len(assignment.senses), lanes), bool)
        self.cut[assignment.cut] = True
        self._chance = np.array([one.chance for one in entrants]).T
        if spacing is None:
            spacing = body.SPAN + 0.1 if engine == "pybullet" else 0
        pose = self._starting_pose(entrants, lanes, spacing)
        self.origin = pose[:3] * np.array([[1], [0], [1]], np.float32)
        self.arena = self._make_arena(scenario, pose)
        self._frames = aligned_zeros((self._steps + 1 if keeps else 2, FRAME_ROWS, lanes), np.float32)
        self._observer = Observer(
            lanes=lanes,
            speed_gain=1 / scenario.body.full_speed,
            rate_gain=scenario.body.rate_gain,
            pose=self.arena.pose,
            origin=self.origin,
            senses=self.signals.inputs,
            frames=self._frames.reshape(-1, lanes),
        )
        observe(self._observer, 0, 0)

    def _starting_pose(self, entrants: Sequence[Entrant], lanes: int, spacing: float) -> np.ndarray:
        """Standing in a square."""
        pose, side = np.zeros((body.POSE_ROWS, lanes), np.float32), math.ceil(math.sqrt(self.count))
        pose[[0, 2]] = (np.array(np.divmod(np.arange(lanes), side)) - (side - 1) / 2) * spacing
        pose[1] = body.STANDING_HEIGHT
        if self._assignment.scenery.heights is not None:
            pose[1] += [self._assignment.scenery.height_near(x, z, body.SPAN / 2) for x, z in pose[[0, 2]].T]
        headings = [one.heading for one in entrants] + [0.0] * (lanes - self.count)
        pose[body.ORIENTATION : body.VELOCITY] = body.turned(np.array(headings))
        return pose

    def _make_arena(self, scenario: SpiderScenario, pose: np.ndarray) -> Arena:
        if self.engine == "pybullet":
            from spider.engines.bullet import BulletArena

            return BulletArena(scenario, pose, self.signals.outputs, self.count, self._assignment.scenery)
        from spider.engines.batched import BatchedArena

        return BatchedArena(scenario, pose, self.signals.outputs)

    @property
    def moment(self) -> Trajectory:
        return Trajectory(*self._frames[self.step_count % len(self._frames), :, : self.count], self._chance)  # type: ignore[call-arg]

    def step(self, cuts: bool = True) -> None:
        """Think on what was last sensed, move, and sense again."""
        if len(self._assignment.senses) > len(body.SENSES):
            self.signals.inputs[len(body.SENSES) :, : self.count] = self._assignment.added_senses(self.moment)
        if cuts:
            self.signals.inputs[self.cut] = 0
        self.brains.think(self.signals, self.step_count)
        self.arena.step()
        self.step_count += 1
        observe(self._observer, self.step_count % len(self._frames), (self.step_count - 1) % len(self._frames))

    def run(self, interrupted: Callable[[], bool] = never) -> Trajectory:
        """Go on to the end of the trial."""
        cuts = bool(self.cut.any())
        while self.step_count < self._steps:
            if self.step_count % 16 == 0 and interrupted():
                raise AbandonedError
            self.step(cuts)
        if not np.isfinite(self._frames[-1]).all():
            raise NeurogenyError("the physics blew up: lower body.stiffness or body.damping, or raise arena.rate")
        return Trajectory(*self._frames[1:, :, : self.count].transpose(1, 0, 2), self._chance)  # type: ignore[call-arg]

    def skeletons(self) -> np.ndarray:
        return body.skeletons(self.arena.pose[:, : self.count], self.arena.angles()[:, : self.count])

    def turn(self, spider: int, radians: float) -> None:
        """Pick a spider up, and set it down upright and turned to the right."""
        pose, now = self.arena.pose[:, spider].copy(), self.moment
        pose[body.ORIENTATION : body.VELOCITY] = body.turned(
            math.atan2(now.z_front[spider], now.x_front[spider]) + radians
        )
        pose[1] = self._assignment.scenery.height_near(pose[0], pose[2], body.SPAN / 2) + body.STANDING_HEIGHT + 0.2
        pose[body.VELOCITY :] = 0
        self.arena.place(spider, pose)

    def shove(self, spider: int, velocity: Sequence[float]) -> None:
        pose = self.arena.pose[:, spider].copy()
        pose[body.VELOCITY :] += velocity
        self.arena.place(spider, pose)

    def close(self) -> None:
        self.arena.close()
