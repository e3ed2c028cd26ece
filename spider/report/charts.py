"""Charts of a run and of its champion."""

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from neurogeny import palette
from neurogeny.graphs import functional_core
from neurogeny.graphs.drawing import draw_brain
from neurogeny.reports.curves import binned
from neurogeny.reports.figures import INK, count_ticks, plot
from spider.body import CONTROL_RATE
from spider.tasks.trajectories import Trajectory

_KIND_COLOURS = {
    "input": palette.GREEN,
    "output": palette.ORANGE,
    "delay": palette.SKY,
    "sigmoid": palette.PURPLE,
    "oscillating": "#332288",
    "constant": palette.GREY,
}
_MOST_DEMES = 100


def core_figure(brain: nx.MultiDiGraph, title: str = "") -> Figure:
    """The functional core: the neurons that can move a joint."""
    return draw_brain(functional_core(brain), title)


def scores_figure(series: pd.DataFrame, demes: pd.DataFrame) -> Figure:
    by_deme = binned(demes[demes["deme"] < _MOST_DEMES].pivot(index="generation", columns="deme", values="mean_score"))
    means, marker = binned(series.set_index("generation")), "o" if len(series) < 5 else ""
    with plot(height=5.6, nrows=2, sharex=True, height_ratios=[3, 2]) as (figure, (scores, distances)):
        scores.plot(by_deme.index, by_deme.to_numpy(), color=palette.SKY, lw=0.6, alpha=0.7)
        scores.plot([], [], color=palette.SKY, lw=0.8, label="each deme's mean")
        scores.plot(means.index, means["mean_score"], color=INK, label="mean", marker=marker)
        scores.plot(means.index, means["best_score"], color=palette.ORANGE, label="champion", marker=marker)
        if "pybullet_score" in means:
            again = binned(series.set_index("generation")[["pybullet_score"]].dropna(), 100)
            scores.plot(again, "o", color=palette.VERMILION, ms=4, label="champion in PyBullet", clip_on=False)
        scores.set(title="Score")
        distances.plot(means.index, means["mean_distance"], label="from the start", marker=marker)
        distances.plot(means.index, means["mean_north"], color=palette.GREEN, label="to the north", marker=marker)
        distances.set(title="Mean final distance, metres", xlabel="generation")
        for axes in (scores, distances):
            axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1))
        count_ticks(distances.xaxis)
    return figure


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
    with plot(height=2.5) as (figure, axes):
        for leg, on_ground in enumerate(down.T):
            edges = np.flatnonzero(np.diff([False, *on_ground, False])).reshape(-1, 2) / CONTROL_RATE
            bars = [(start, end - start) for start, end in edges]
            axes.broken_barh(bars, (leg - 0.35, 0.7), color=palette.BLUE if legs[leg][0] == "R" else palette.GREEN)
        axes.set_yticks(range(len(legs)), legs)
        axes.set(title="Footfalls", xlabel="seconds", xlim=(0, len(down) / CONTROL_RATE), ylim=(len(legs) - 0.4, -0.6))
    return figure


def space_figure(brain: nx.MultiDiGraph) -> Figure:
    """An L-brain where it grew. What can move a joint is solid, and the rest is faint."""
    core = functional_core(brain)
    place = {number: (-neuron["x"], neuron["z"], neuron["y"]) for number, neuron in brain.nodes.items()}
    with plot(8, 5.6, subplot_kw={"projection": "3d"}) as (figure, axes):
        for part, size, opacity in (brain.nodes - core.nodes, 14, 0.3), (core.nodes, 50, 1.0):
            if part:
                colours = [_KIND_COLOURS[brain.nodes[number]["kind"]] for number in part]
                axes.scatter(
                    *np.transpose([place[n] for n in part]),
                    c=colours,
                    s=size,
                    alpha=opacity,
                    depthshade=False,
                    linewidths=0,
                )
        for source, target, weight in core.edges(data="weight"):
            style = {"color": palette.BLUE if weight > 0 else palette.VERMILION, "ls": "-" if weight > 0 else "--"}
            axes.plot(*np.transpose([place[source], place[target]]), lw=0.4 + 1.1 * abs(weight), **style)
        for number, sense in core.nodes(data="sense"):
            if sense:
                axes.text(*place[number], f"{sense}  ", ha="right", va="center", weight="bold")
        kinds = {kind for _, kind in brain.nodes(data="kind")}
        keys = [Line2D([], [], marker="o", ls="", color=c, label=k) for k, c in _KIND_COLOURS.items() if k in kinds]
        figure.legend(handles=keys, loc="outside right center")
        axes.set(title="The champion's brain in space", xticks=[], yticks=[], zticks=[], xlabel="from senses to joints")
        axes.set_box_aspect((9, 6, 7), zoom=1.08)
        axes.view_init(14, -68)
    return figure
