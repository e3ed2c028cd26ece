"""The whole picture: the arena, the scores so far, and the chosen spider's brain."""

import math

import numpy as np
from pygame import Rect, Surface

from neurogeny import palette
from neurogeny.view.brain_panel import BrainPanel
from neurogeny.view.chrome import Chrome
from neurogeny.view.pen import Pen
from spider.body import CONTROL_RATE
from spider.view.scene import Scene
from spider.view.stage import Stage


class SpiderPainter:
    def __init__(self, stage: Stage, interactive: bool = True) -> None:
        self.stage, self.chrome, self.brain, self.scene = (
            stage,
            Chrome(interactive),
            BrainPanel(),
            Scene(not interactive),
        )

    def draw(self, surface: Surface) -> None:
        pen, stage, now = Pen(surface), self.stage, self.stage.trial.moment
        status = (
            f"champion of generation {stage.shown.clock:,}    {'PyBullet' if stage.engine == 'pybullet' else 'batched'}"
        )
        status += f"    {stage.speed}" * self.chrome.interactive
        room, gap = self.chrome.begin(pen, stage.run.name, status, stage.speed.paused), pen.px(8)
        arena = Rect(room.topleft, (round(0.6 * room.width), room.height))
        self.scene.draw(pen, arena, stage)
        north, east = now.x[stage.chosen], now.z[stage.chosen]
        figures = [f"{stage.trial.step_count / CONTROL_RATE:.1f} s", f"{math.hypot(north, east):.1f} m out"]
        figures += [f"{north:.1f} m north", *["senses cut"] * stage.blind]
        pen.text("    ".join(figures), 12, topleft=(arena.left + gap, arena.top + gap))

        chart = Rect(arena.right + gap, room.top, room.right - arena.right - gap, pen.px(125))
        rows = stage.series.iloc[np.unique(np.linspace(0, len(stage.series) - 1, 200).astype(int))]
        curves = [
            (palette.ORANGE, "champion", rows["best_score"].to_numpy()),
            (palette.BLUE, "mean", rows["mean_score"].to_numpy()),
        ]
        pen.chart(chart, "Score by generation", rows["generation"].to_numpy(), curves, stage.shown.clock)
        inner = pen.panel(Rect(chart.left, chart.bottom + gap, chart.width, room.bottom - chart.bottom - gap))
        head = pen.text("Functional core (black is negative)", 12, bold=True, room=inner.width, topleft=inner.topleft)
        if self.brain.graph is not stage.brain:
            self.brain.show(stage.brain)
        self.brain.draw(
            pen, Rect(inner.left, head.bottom + gap, inner.width, inner.bottom - head.bottom - gap), stage.levels()
        )
        state = "evolving; " * (stage.run.state == "running")
        self.chrome.finish(
            pen, stage.shown.clock, stage.run.clock, f"{state}the run has {stage.run.clock:,} generations", True
        )
