"""The trial that a viewer or a film shows, and the ways to change it. Drawing and input are in other modules."""

import math
import time
from collections import deque

import numpy as np

from neurogeny.graphs import functional_core
from neurogeny.view.speed import PlaybackSpeed
from spider.analysis.neurons import core_slots
from spider.body import CONTROL_RATE, HEXAPOD
from spider.engines import has_pybullet
from spider.run import SpiderRun

SPIDERS = 4
_SPEEDS = (3, 6, 15, 30, CONTROL_RATE, 120, 240)
_SPACING = 3.0
_SHORTEST_SHOWING = 6 * CONTROL_RATE


class SpiderPlayback:
    """Copies of one generation's champion. They run in PyBullet, the reference physics, if that is installed."""

    def __init__(self, run: SpiderRun, generation: int | None = None, count: int = SPIDERS) -> None:
        self.run, self.speed, self.chosen = run, PlaybackSpeed(_SPEEDS, CONTROL_RATE), 0
        self.follows_latest, self.count = generation is None, count
        self.engine = "pybullet" if has_pybullet() else "batched"
        self._last_reopened, self.senses_cut = time.monotonic(), False
        self._show(run.at(generation))

    def _show(self, shown: SpiderRun) -> None:
        self.shown, self.brain, self.evaluator = shown, functional_core(shown.brain()), shown.evaluator()
        self._slots = core_slots(self.brain)
        body = self.evaluator.scenario.body.shape
        self.size = max(body.span / HEXAPOD.span, body.standing_height / HEXAPOD.standing_height)
        """Of the body, beside the paper's."""
        self.restart()

    def restart(self) -> None:
        self.trial = self.evaluator.trial(
            self.shown.champion_copies(self.count), self.engine, keeps_trajectory=False, spacing=_SPACING * self.size
        )
        self.trails: deque[np.ndarray] = deque(maxlen=240)
        self._ahead, self._before = 0.0, self.trial.skeletons()
        """In slow motion, the share of a step by which the trial is past the moment that is shown."""
        self._apply_cuts()

    @property
    def label(self) -> str:
        return f"{self.run.name}-generation-{self.shown.clock}"

    def levels(self) -> dict[int, float]:
        activity = self.trial.brains.activity(self.chosen)
        return {number: float(activity[slot]) for number, slot in self._slots.items()}

    def skeletons(self) -> np.ndarray:
        now = self.trial.skeletons()
        return now + self._ahead * (self._before - now)

    def advance(self, steps: float) -> None:
        due = round(steps - self._ahead, 9)
        self._ahead = math.ceil(due) - due
        for _ in range(math.ceil(due)):
            if self._ahead:
                self._before = self.trial.skeletons()
            self.trial.step()
            if self.trial.exploded.any():
                self.restart()
            if self.trial.step_count % 6 == 0:
                self.trails.append(self.trial.arena.pose[:3, : self.count].T.copy())

    def work(self, elapsed: float, budget: float) -> bool:
        if time.monotonic() - self._last_reopened > 1:
            self._last_reopened, latest = time.monotonic(), self.run.reopened()
            self.run = latest
            if self.follows_latest and latest.clock > self.shown.clock and self.trial.step_count > _SHORTEST_SHOWING:
                self._show(latest)
        self.advance(self.speed.due(elapsed))
        return False

    def seek(self, share: float) -> None:
        """To the nearest generation that has a recorded champion, if any has. Choosing one afresh takes trials."""
        self.follows_latest, wanted = share > 0.99, round(share * self.run.clock)
        nearest = min(self.run.champion_scores.index, key=lambda generation: abs(generation - wanted), default=wanted)
        self._show(self.run.at(self.run.clock if self.follows_latest else int(nearest)))

    def choose_next(self) -> None:
        self.chosen = (self.chosen + 1) % self.count

    def turn(self, degrees: float) -> None:
        self.trial.turn(self.chosen, math.radians(degrees))

    def shove(self, bearing: float) -> None:
        self.trial.shove(self.chosen, (4 * math.cos(bearing), 2.5, 4 * math.sin(bearing)))

    def toggle_senses(self) -> None:
        self.senses_cut = not self.senses_cut
        self._apply_cuts()

    def _apply_cuts(self) -> None:
        self.trial.cut[:] = self.senses_cut
        self.trial.cut[self.evaluator.task.cut_senses] = True

    def switch_engine(self) -> bool:
        if switches := has_pybullet() and not self.evaluator.task.needs_pybullet:
            self.engine = "batched" if self.engine == "pybullet" else "pybullet"
            self.restart()
        return switches
