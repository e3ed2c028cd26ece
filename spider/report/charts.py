"""Charts of a run: its scores, a deme's trial, and a selection's archive."""

from random import Random
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Rectangle

from neurogeny import palette
from neurogeny.reports.curves import binned
from neurogeny.reports.figures import INK, RULE, count_ticks, plot
from spider.body import Body
from spider.trials.placement import scattered, start_spacing

CHAMPION = ["champion_score", "champion_low", "champion_high"]
MOST_DRAWN = 100
"""Of demes, and of a deme's spiders."""
_MOST_BARS = 40


def _draw_champions(axes: Axes, champions: pd.DataFrame) -> None:
    """A few have a bar each for their intervals, and many have a band."""
    score, low, high = (champions[name] for name in CHAMPION)
    if len(champions) <= _MOST_BARS:
        style: dict[str, Any] = {"fmt": "o", "ms": 4, "capsize": 2, "clip_on": False}
        axes.errorbar(
            champions.index, score, [score - low, high - score], color=palette.ORANGE, label="champion", **style
        )
    else:
        means = binned(champions)
        axes.fill_between(
            means.index, means["champion_low"], means["champion_high"], color=palette.ORANGE, alpha=0.25, lw=0
        )
        axes.plot(means["champion_score"], color=palette.ORANGE, label="champion")


def scores_figure(series: pd.DataFrame, demes: pd.DataFrame) -> Figure:
    by_deme = binned(demes[demes["deme"] < MOST_DRAWN].pivot(index="generation", columns="deme", values="mean_score"))
    means, marker = binned(series.set_index("generation")), "o" if len(series) < 5 else ""
    with plot(height=5.6, nrows=2, sharex=True, height_ratios=[3, 2]) as (figure, (scores, distances)):
        scores.plot(by_deme.index, by_deme.to_numpy(), color=palette.SKY, lw=0.6, alpha=0.7)
        scores.plot([], [], color=palette.SKY, lw=0.8, label="each deme's mean")
        scores.plot(means.index, means["mean_score"], color=INK, label="mean", marker=marker)
        scores.plot(means["best_score"], color=palette.GREY, lw=1, label="best (luckiest) trial", marker=marker)
        if len(champions := series.set_index("generation").reindex(columns=CHAMPION).dropna()):
            _draw_champions(scores, champions)
        if "pybullet_score" in means and means["pybullet_score"].notna().any():
            again = binned(series.set_index("generation")[["pybullet_score"]].dropna(), 100)
            scores.plot(again, "x", color=palette.VERMILION, label="champion in PyBullet", clip_on=False, zorder=4)
        scores.set(title="Score")
        distances.plot(means.index, means["mean_distance"], label="from the start", marker=marker)
        distances.plot(means.index, means["mean_north"], color=palette.GREEN, label="to the north", marker=marker)
        distances.set(title="Mean final distance, metres", xlabel="generation")
        for axes in (scores, distances):
            axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1))
        count_ticks(distances.xaxis)
    return figure


def descent_figure(descent: pd.DataFrame, series: pd.DataFrame) -> Figure:
    with plot(height=2.8) as (figure, axes):
        axes.plot(series["generation"], series["mean_score"], color=INK, label="population's mean")
        axes.plot(descent["generation"], descent["score"], color=palette.ORANGE, label="ancestor", marker=".", lw=1)
        axes.set(title="Score along the champion's line of descent", xlabel="generation")
        axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1))
        count_ticks(axes.xaxis)
    return figure


def _draw_standing(axes: Axes, starts: np.ndarray, headings: np.ndarray, body: Body) -> None:
    for start, heading in zip(starts, headings, strict=True):
        bearings = heading + np.array(body.bearings)
        feet = start + body.span / 2 * np.column_stack([np.sin(bearings), np.cos(bearings)])
        colours = [palette.ORANGE if leg in ("R0", "L0") else palette.BLUE for leg in body.legs]
        axes.add_collection(LineCollection([[start, foot] for foot in feet], colors=colours, linewidths=1.4))
        axes.add_patch(Circle(start, body.head.radius, color=palette.BLUE, zorder=3))


def population_figure(population: pd.DataFrame, body: Body) -> Figure:
    """Spiders that were tried alone are set apart, as they would have been together."""
    shown = population[:MOST_DRAWN]
    starts = shown[["start_east", "start_north"]].to_numpy()
    if not starts.any():
        starts = scattered(len(shown), start_spacing(body), Random(0)).T
    ends, reach = starts + shown[["east", "north"]].to_numpy(), np.abs(starts).max() + body.span / 2
    with plot(9, 4.6, ncols=2) as (figure, (before, after)):
        _draw_standing(before, starts, shown["heading"].to_numpy(), body)
        after.add_collection(LineCollection(list(np.stack([starts, ends], axis=1)), colors=RULE, linewidths=0.8))
        after.add_patch(Rectangle((-reach, -reach), 2 * reach, 2 * reach, fill=False, color=INK, lw=0.7, ls=":"))
        figure.colorbar(after.scatter(*ends.T, c=shown["score"], s=22, zorder=3), label="score", shrink=0.8)
        farthest = 1.08 * np.nanmax([reach, *np.abs(ends).ravel()])
        for axes, title, side in (before, "Before the trial", reach), (after, "After it", farthest):
            axes.set(title=title, xlabel="metres east", xlim=(-side, side), ylim=(-side, side), aspect="equal")
            axes.grid(False)
        before.set(ylabel="metres north")
    return figure


def _edges(middles: pd.Index) -> np.ndarray:
    width = middles[1] - middles[0] if len(middles) > 1 else 1.0
    return np.append(middles, middles[-1] + width) - width / 2


def archive_figure(grid: pd.DataFrame) -> Figure:
    with plot(6.4, 5 if grid.index.name else 1.8) as (figure, axes):
        cells = axes.pcolormesh(_edges(grid.columns), _edges(grid.index), grid.to_numpy())
        figure.colorbar(cells, label="score")
        axes.yaxis.set_visible(bool(grid.index.name))
        axes.set(title="The archive", xlabel=grid.columns.name, ylabel=grid.index.name)
        axes.grid(False)
    return figure
