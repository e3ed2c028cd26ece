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
from spider import body, demes
from spider.assignment import Assignment
from spider.engines import Arena, padded
from spider.engines.stability import speed_limit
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
    """An array of each, by spider. All three are nan for one that exploded."""

    scores: np.ndarray
    north: np.ndarray
    east: np.ndarray

    @property
    def exploded(self) -> np.ndarray:
        return np.isnan(self.scores)


class AbandonedError(Exception):
    """A trial was interrupted."""


class Rig:
    """A scenario's task and grammar, ready for trials. If it is `lenient`, no finite speed counts as an explosion."""

    def __init__(self, scenario: SpiderScenario, lenient: bool = False) -> None:
        self.scenario, self.assignment, self.lenient = scenario, Assignment(scenario), lenient
        # In version 1, what a task wrote to its arguments was part of the run.
        self.guarded = scenario.dynamics_version > 1
        self.grammar = grammar_for(scenario.brain, self.assignment.senses)

    def paths(
        self, entrants: Sequence[Entrant], engine: str | None = None, interrupted: Callable[[], bool] = never
    ) -> Trajectory:
        """Try spiders: all together if the scenario says so, and otherwise each alone. One that explodes is all nan."""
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
        ends = path.x[-1], path.z[-1]
        if self.guarded:
            ends = ends[0].copy(), ends[1].copy()
        # numpy adds up a lone column in another order, so a lone spider is scored as one of a pair.
        scored = path if len(entrants) > 1 else Trajectory(*(np.repeat(part, 2, axis=1) for part in path))
        return Outcome(self.assignment.scores(scored)[: len(entrants)], ends[0].astype(float), ends[1].astype(float))


@functools.lru_cache(maxsize=8)
def _rig_of(scenario: str, thread: int) -> Rig:
    return Rig(SpiderScenario.model_validate_json(scenario))


def outcome_of(scenario: str, entrants: Sequence[Entrant]) -> Outcome:
    """A worker's job. A rig has working space, so each thread has its own."""
    return _rig_of(scenario, threading.get_ident()).outcome(entrants)


class Trial:
    """Unless it `keeps` its trajectory, it can go on for ever.

    Spiders that can meet start at random in a square; or given a `spacing`, on a lattice.
    """

    def __init__(
        self, rig: Rig, entrants: Sequence[Entrant], engine: str, keeps: bool = True, spacing: float | None = None
    ) -> None:
        scenario, assignment, lanes = rig.scenario, rig.assignment, padded(len(entrants))
        self._assignment, self.count, self.step_count, self.engine = assignment, len(entrants), 0, engine
        self._steps, self._guarded = scenario.arena.steps, rig.guarded
        self.brains = rig.grammar.grow([one.genotype for one in entrants], [one.seed for one in entrants])
        self.signals = Signals(
            inputs=aligned_zeros((len(assignment.senses), lanes), np.float32),
            outputs=aligned_zeros((len(body.JOINTS), lanes), np.float32),
        )
        self.cut = np.zeros((len(assignment.senses), lanes), bool)
        self.cut[assignment.cut] = True
        self._chance = np.array([one.chance for one in entrants]).T
        self._shared = engine == "pybullet" and self.count > 1
        pose = self._starting_pose(entrants, self._places(scenario, entrants, spacing))
        self.origin = pose[:3] * np.array([[1], [0], [1]], np.float32)
        self.arena = self._make_arena(scenario, pose)
        self._frames = aligned_zeros((self._steps + 1 if keeps else 2, FRAME_ROWS, lanes), np.float32)
        self._observer = Observer(
            lanes=lanes,
            speed_gain=1 / scenario.body.full_speed,
            rate_gain=scenario.body.rate_gain,
            limit_gain=0.0 if rig.lenient else 1 / speed_limit(scenario.arena.gravity, assignment.scenery),
            pose=self.arena.pose,
            origin=self.origin,
            senses=self.signals.inputs,
            frames=self._frames.reshape(-1, lanes),
        )
        observe(self._observer, 0, 0)

    def _places(self, scenario: SpiderScenario, entrants: Sequence[Entrant], spacing: float | None) -> np.ndarray:
        if spacing is None and self._shared and scenario.dynamics_version > 1:
            # The first heading is drawn from the seed, and tells this deme and generation from all others.
            return demes.scattered(self.count, demes.stream(scenario.seed or 0, f"places/{entrants[0].heading}", 0))
        if spacing is None:
            spacing = demes.ELBOW_ROOM if self._shared else 0
        side = math.ceil(math.sqrt(self.count))
        return (np.array(np.divmod(np.arange(self.count), side)) - (side - 1) / 2) * spacing

    def _starting_pose(self, entrants: Sequence[Entrant], places: np.ndarray) -> np.ndarray:
        lanes = padded(self.count)
        pose = np.zeros((body.POSE_ROWS, lanes), np.float32)
        pose[[0, 2], : self.count] = places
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
        if len(self._assignment.senses) > len(body.SENSES):
            self.signals.inputs[len(body.SENSES) :, : self.count] = self._assignment.added_senses(self.moment)
        if cuts:
            self.signals.inputs[self.cut] = 0
        self.brains.think(self.signals, self.step_count)
        self.arena.step()
        self.step_count += 1
        observe(self._observer, self.step_count % len(self._frames), (self.step_count - 1) % len(self._frames))
        if self._shared:
            for spider in np.flatnonzero(self.exploded).tolist():
                # Held high and apart, a wreck cannot knock the others about.
                self.arena.place(spider, np.array([0, 1e6 + 1e3 * spider, 0, *body.turned(0), 0, 0, 0]))

    def run(self, interrupted: Callable[[], bool] = never) -> Trajectory:
        """Go on to the end of the trial."""
        cuts = bool(self.cut.any())
        while self.step_count < self._steps:
            if self.step_count % 16 == 0 and interrupted():
                raise AbandonedError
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
        pose[1] = self._assignment.scenery.height_near(pose[0], pose[2], body.SPAN / 2) + body.STANDING_HEIGHT + 0.2
        pose[body.VELOCITY :] = 0
        self.arena.place(spider, pose)

    def shove(self, spider: int, velocity: Sequence[float]) -> None:
        pose = self.arena.pose[:, spider].copy()
        pose[body.VELOCITY :] += velocity
        self.arena.place(spider, pose)

    def close(self) -> None:
        self.arena.close()
