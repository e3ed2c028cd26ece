"""The trial that a viewer or a film shows, and the ways to change it. Drawing and input are in other modules."""

import math
import time
from collections import deque

import numpy as np

from neurogeny.graphs import functional_core
from neurogeny.view.speed import PlaybackSpeed
from spider.body import CONTROL_RATE
from spider.engines import has_pybullet
from spider.run import SpiderRun

SPIDERS = 4
_SPEEDS = (3, 6, 15, 30, CONTROL_RATE, 120, 240)
_SPACING = 3.0
_SHORTEST_SHOWING = 6 * CONTROL_RATE


class SpiderPlayback:
    """Copies of one generation's champion. They run in PyBullet, the reference physics, if that is installed."""

    def __init__(self, run: SpiderRun, generation: int | None = None) -> None:
        self.run, self.speed, self.chosen = run, PlaybackSpeed(_SPEEDS, CONTROL_RATE), 0
        self.follows_latest = generation is None
        self.engine = "pybullet" if has_pybullet() else "batched"
        self.series, self._last_reopened, self.senses_cut = run.series, time.monotonic(), False
        self._show(run.at(generation))

    def _show(self, shown: SpiderRun) -> None:
        self.shown, self.brain, self.evaluator = shown, functional_core(shown.brain()), shown.evaluator()
        self.restart()

    def restart(self) -> None:
        self.trial = self.evaluator.trial(
            self.shown.champion_copies(SPIDERS), self.engine, keeps_trajectory=False, spacing=_SPACING
        )
        self.trails: deque[np.ndarray] = deque(maxlen=240)
        self._apply_cuts()

    @property
    def label(self) -> str:
        return f"{self.run.name}-generation-{self.shown.clock}"

    def levels(self) -> dict[int, float]:
        activity = self.trial.brains.activity(self.chosen)
        return {number: float(activity[slot]) for number, slot in self.brain.nodes(data="slot") if slot >= 0}

    def advance(self, steps: int) -> None:
        for _ in range(steps):
            self.trial.step()
            if self.trial.exploded.any():
                self.restart()
            if self.trial.step_count % 6 == 0:
                self.trails.append(self.trial.arena.pose[:3, :SPIDERS].T.copy())

    def work(self, elapsed: float, budget: float) -> bool:
        if time.monotonic() - self._last_reopened > 1:
            self._last_reopened, latest = time.monotonic(), self.run.reopened()
            self.series = latest.series if latest.clock > self.run.clock else self.series
            self.run = latest
            if self.follows_latest and latest.clock > self.shown.clock and self.trial.step_count > _SHORTEST_SHOWING:
                self._show(latest)
        self.advance(self.speed.due(elapsed))
        return False

    def seek(self, share: float) -> None:
        self.follows_latest = share > 0.99
        self._show(self.run.at(self.run.clock if self.follows_latest else round(share * self.run.clock)))

    def choose_next(self) -> None:
        self.chosen = (self.chosen + 1) % SPIDERS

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
