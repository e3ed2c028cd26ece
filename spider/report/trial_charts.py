"""Charts of a champion's trials: its paths, its footfalls, its traces, and what changes cost it."""

from collections.abc import Sequence

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from neurogeny import palette
from neurogeny.reports.figures import INK, MUTED, plot
from spider.analysis.gait import SETTLING
from spider.analysis.neurons import full_name
from spider.body import AXES, CONTROL_RATE, Body
from spider.report.brain_charts import kind_colour
from spider.tasks.trajectories import Trajectory

MOST_ROWS = 24
"""Of neurons in one chart."""
_SHOWN_STEPS = 4 * CONTROL_RATE


def paths_figure(paths: Trajectory, goals: np.ndarray | None) -> Figure:
    with plot(6, 5.4) as (figure, axes):
        for spider in range(paths.x.shape[1]):
            colour = palette.category_colour(spider % 6)
            axes.plot(paths.z[:, spider], paths.x[:, spider], color=colour, lw=1.1)
            axes.plot(paths.z[-1, spider], paths.x[-1, spider], "o", color=colour, ms=4)
            if goals is not None:
                axes.plot(goals[1, spider], goals[0, spider], "*", color=colour, ms=11)
        axes.plot(0, 0, "+", color=INK, ms=12)
        axes.set(title="The champion's paths from above", xlabel="metres east", ylabel="metres north", xmargin=0.05)
        axes.set_aspect("equal", "datalim")
        axes.grid(axis="x")
    return figure


def footfall_figure(down: np.ndarray, legs: tuple[str, ...]) -> Figure:
    with plot(height=1.2 + 0.22 * len(legs)) as (figure, axes):
        for leg, on_ground in enumerate(down.T):
            edges = np.flatnonzero(np.diff([False, *on_ground, False])).reshape(-1, 2) / CONTROL_RATE
            bars = [(start, end - start) for start, end in edges]
            axes.broken_barh(bars, (leg - 0.35, 0.7), color=palette.BLUE if legs[leg][0] == "R" else palette.GREEN)
        axes.set_yticks(range(len(legs)), legs)
        axes.set(title="Footfalls", xlabel="seconds", xlim=(0, len(down) / CONTROL_RATE), ylim=(len(legs) - 0.4, -0.6))
    return figure


def _settled(traces: pd.DataFrame) -> pd.DataFrame:
    """A few seconds, by second."""
    shown = traces.iloc[SETTLING : SETTLING + _SHOWN_STEPS]
    return shown.set_axis(shown.index / CONTROL_RATE)


def joints_figure(traces: pd.DataFrame, body: Body) -> Figure:
    """One plot for each axis, with the legs stacked in it: a plot for each joint would be slow to draw."""
    shown, rows = _settled(traces), np.arange(len(body.legs))
    with plot(height=0.9 + 0.5 * len(rows), ncols=len(AXES), sharey=True) as (figure, plots):
        for axes, axis, word, (low, high) in zip(plots, AXES, ("lift", "swing", "knee"), body.ranges, strict=True):
            for group, colour, width in ("target", palette.GREY, 0.8), ("angle", palette.BLUE, 1.3):
                angles = shown[group][[leg + axis for leg in body.legs]].to_numpy()
                shares = (angles - (low + high) / 2) / (high - low or 1)
                axes.plot(shown.index, rows - 0.8 * shares, color=colour, lw=width)
            axes.set(title=f"{axis}, {word}: {low:z.2f} to {high:.2f}", xlabel="seconds", ylim=(len(rows) - 0.4, -0.6))
            axes.set_yticks(rows, body.legs)
    return figure


def traced_neurons(traces: pd.DataFrame, brain: nx.MultiDiGraph) -> list[int]:
    """Senses, and then hidden neurons. Outputs are shown by the joints' targets, unless one drives several."""
    numbers = sorted(number for group, number in traces.columns if group == "neuron")
    order = {"input": 0, "hidden": 1, "output": 2}
    kept = [number for number in numbers if brain.nodes[number].get("kind") != "output"]
    return sorted(kept, key=lambda number: (order[brain.nodes[number]["role"]], -brain.nodes[number].get("x", 0)))


def neurons_figure(traces: pd.DataFrame, brain: nx.MultiDiGraph) -> Figure:
    shown, numbers = _settled(traces), traced_neurons(traces, brain)[:MOST_ROWS]
    with plot(height=1.0 + 0.3 * len(numbers)) as (figure, axes):
        for row, number in enumerate(numbers):
            axes.plot(shown.index, row - 0.42 * shown["neuron"][number], color=kind_colour(brain.nodes[number]), lw=1.1)
        axes.set_yticks(range(len(numbers)), [full_name(brain, number) for number in numbers])
        axes.set(title="Neurons", xlabel="seconds", ylim=(max(len(numbers), 1) - 0.4, -0.6))
    return figure


def losses_figure(losses: pd.DataFrame, names: Sequence[str], title: str, score: float) -> Figure:
    """A bar for each row's `loss`, with its interval, beside the whole `score`."""
    with plot(height=1.1 + 0.22 * len(losses)) as (figure, axes):
        loss, low, high = (losses[name].to_numpy(float) for name in ("loss", "low", "high"))
        axes.barh(range(len(losses)), loss, 0.65, color=palette.SKY)
        axes.hlines(range(len(losses)), low, high, color=INK, lw=1)
        for row in np.flatnonzero(np.isnan(loss)):
            axes.text(0, row, " explodes", va="center", color=MUTED)
        axes.axvline(0, color=INK, lw=0.7)
        if score > 0 and np.nan_to_num(loss).max() > score / 10:
            axes.axvline(score, color=palette.VERMILION, lw=1, ls="--", label="all of its score")
            axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1))
        axes.set_yticks(range(len(losses)), names)
        axes.set(title=title, xlabel="score lost", ylim=(len(losses) - 0.4, -0.6), xmargin=0.03)
        axes.grid(False)
        axes.grid(axis="x")
    return figure
