"""The whole picture: the arena, the scores so far, and the chosen spider's brain."""

import math

import numpy as np
from pygame import Rect, Surface

from neurogeny import palette
from neurogeny.view.brain_panel import BrainPanel
from neurogeny.view.chrome import Chrome
from neurogeny.view.pen import Pen
from spider.body import CONTROL_RATE
from spider.run import SpiderRun
from spider.view.playback import SpiderPlayback
from spider.view.scene import Scene


def _score_curves(run: SpiderRun) -> tuple[np.ndarray, list[tuple[str, str, np.ndarray]]]:
    rows = run.series.iloc[np.unique(np.linspace(0, len(run.series) - 1, 200).astype(int))]
    generations, champions = rows["generation"].to_numpy(), run.champion_scores
    curves = [
        (palette.GREY, "luckiest trial", rows["best_score"].to_numpy()),
        (palette.BLUE, "mean", rows["mean_score"].to_numpy()),
    ]
    # A curve cannot start late, as it would in a run that was begun before champions were recorded.
    if generations[0] in champions.index:
        curves.insert(0, (palette.ORANGE, "champion", np.interp(generations, champions.index, champions)))
    return generations, curves


class SpiderPainter:
    def __init__(self, playback: SpiderPlayback, interactive: bool = True) -> None:
        self.playback, self.chrome = playback, Chrome(interactive)
        self.brain, self.scene = BrainPanel(), Scene(playback, smooth=not interactive)
        self._charted, self._chart = playback.run.clock, _score_curves(playback.run)

    def draw(self, surface: Surface) -> None:
        pen, playback, now = Pen(surface), self.playback, self.playback.trial.moment
        engine = "PyBullet" if playback.engine == "pybullet" else "batched"
        status = f"champion of generation {playback.shown.clock:,}    {engine}"
        if self.chrome.interactive:
            status += f"    {playback.speed}"
        elif playback.speed.rate != CONTROL_RATE:
            status += f"    {playback.speed.rate / CONTROL_RATE:g}\N{MULTIPLICATION SIGN} speed"
        room, gap = self.chrome.begin(pen, playback.run.name, status, playback.speed.paused), pen.px(8)
        arena = Rect(room.topleft, (round(0.6 * room.width), room.height))
        self.scene.draw(pen, arena, playback)
        north, east = now.x[playback.chosen], now.z[playback.chosen]
        figures = [f"{playback.trial.step_count / CONTROL_RATE:.1f} s", f"{math.hypot(north, east):.1f} m out"]
        figures += [f"{north:z.1f} m north", *["senses cut"] * playback.senses_cut]
        pen.text("    ".join(figures), 12, topleft=(arena.left + gap, arena.top + gap))

        chart = Rect(arena.right + gap, room.top, room.right - arena.right - gap, pen.px(125))
        if self._charted != playback.run.clock:
            self._charted, self._chart = playback.run.clock, _score_curves(playback.run)
        pen.chart(chart, "Score by generation", *self._chart, playback.shown.clock)
        inner = pen.panel(Rect(chart.left, chart.bottom + gap, chart.width, room.bottom - chart.bottom - gap))
        head = pen.text("Functional core (black is negative)", 12, bold=True, room=inner.width, topleft=inner.topleft)
        if self.brain.graph is not playback.brain:
            self.brain.show(playback.brain)
        self.brain.draw(
            pen, Rect(inner.left, head.bottom + gap, inner.width, inner.bottom - head.bottom - gap), playback.levels()
        )
        state = "evolving; " * (playback.run.state == "running")
        self.chrome.finish(
            pen,
            playback.shown.clock,
            playback.run.clock,
            f"{state}the run has {playback.run.clock:,} generations",
            True,
        )
