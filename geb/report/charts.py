"""Charts of one run through time."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from neurogeny import palette
from neurogeny.reports.curves import binned
from neurogeny.reports.figures import count_ticks, plot

_EVENT_COLOUR, _MOST_NAMED_EVENTS = "#1f2933", 8
_MOST_BANDS = 400
_STRATEGY_COLOURS = {
    "spinner": palette.VERMILION,
    "rebel": palette.BLUE,
    "forward-and-kill": palette.ORANGE,
    "do-everything": palette.GREEN,
    "straight-fighter": palette.YELLOW,
    "turning-fighter": palette.PURPLE,
    "breeder": palette.SKY,
    "passive": palette.GREY,
    "unclassified": "#c9cfd6",
    "undeveloped": "#edf0f3",
}


def lines_figure(table: pd.DataFrame, panels: Mapping[str, Mapping[str, str]], points: int = 200) -> Figure:
    """Side by side, a panel for each title, with a line for each of its columns."""
    table = binned(table.set_index("step"), points)
    with plot(height=2.9, ncols=len(panels), squeeze=False) as (figure, (row,)):
        for axes, (title, columns) in zip(row, panels.items(), strict=True):
            for column, label in columns.items():
                axes.plot(table.index, table[column], label=label, marker="o" if len(table) < 8 else "", clip_on=False)
            axes.set(title=title, xlabel="step")
            axes.set_ylim(bottom=np.nanmin([0, *table[list(columns)].min()]))
            count_ticks(axes.xaxis)
            if len(columns) > 1:
                axes.margins(y=0.3)
                axes.set_ylim(top=1.3 * np.nanmax([1, *table[list(columns)].max()]))
                axes.legend(loc="upper left", ncols=3, columnspacing=1, handlelength=1.2)
    return figure


def with_events(figure: Figure, events: pd.DataFrame) -> Figure:
    """Mark them on each chart through time: a few as lines with their names, and many as ticks along the top."""
    names = events.groupby("step")["do"].first()
    for axes in figure.axes if len(names) else ():
        limits, place = axes.get_xlim(), axes.get_xaxis_transform()
        if len(names) > _MOST_NAMED_EVENTS:
            steps = names.index[:: 1 + len(names) // 500]
            axes.vlines(steps, 0.96, 1, colors=_EVENT_COLOUR, lw=0.8, transform=place)
        else:
            axes.vlines(names.index, 0, 1, colors=_EVENT_COLOUR, lw=0.8, linestyles="dashed", transform=place)
            apart = np.diff(names.index, prepend=-np.inf) > 0.015 * len(figure.axes) * (limits[1] - limits[0])
            for step, name in names[apart].items():
                label = axes.annotate(name, (step, 0.02), (-1, 0), place, "offset points", parse_math=False)
                label.set(rotation=90, fontsize=7, color=_EVENT_COLOUR, ha="right")
        axes.set_xlim(min(limits[0], names.index[0]), max(limits[1], names.index[-1]))
    return figure


def _root(steps: np.ndarray) -> np.ndarray:
    return np.sqrt(np.abs(steps))


def mark_steps(axes: Axes, origins: Iterable[int], end: float, label: str = "step") -> None:
    """In a long run most species arise early, so the start is then given more room."""
    origins = [origin for origin in origins if origin]
    if len(origins) > 4 and np.quantile(origins, 0.75) < end / 5:
        axes.set_xscale("function", functions=(_root, np.square))
        count_ticks(axes.xaxis)
        marks = [digit * 10**power for power in range(12) for digit in (1, 3)]
        axes.set_xticks([0, *(mark for mark in marks if end / 300 < mark <= end)])
        axes.set(xlim=(0, end), xlabel=label.replace("step", "step, on a square-root scale", 1))
    else:
        count_ticks(axes.xaxis)
        axes.set_xlabel(label)


def _widened(table: pd.DataFrame) -> pd.DataFrame:
    """One snapshot alone has no width to fill."""
    return table if len(table) > 1 else table.iloc[[0, 0]].set_axis([table.index[0], table.index[0] + 1])


def muller_figure(abundance: pd.DataFrame, lives: pd.DataFrame, named: Iterable[int]) -> Figure:
    """Shares of the population, with each species arising inside its parent. Of very many, the rarest count as it."""
    major, named = lives.nlargest(_MOST_BANDS, "share").index.union(list(named)), list(named)
    shown_as: dict[int, int] = {}
    children: dict[int, list[int]] = defaultdict(list)
    for species, parent in lives["parent"].items():
        above = 0 if pd.isna(parent) else shown_as.get(parent, 0)
        shown_as[species] = species if species in major or not above else above
        if shown_as[species] == species:
            children[above].append(species)
    counts = abundance.groupby(["step", abundance["species"].map(shown_as)])["count"].sum().unstack(fill_value=0)
    shares = _widened(binned(counts.div(counts.sum(axis=1), axis=0), 1500))
    order, waiting = [], children[0][::-1]
    while waiting:  # A species has a band on either side of its children. The far one is marked by a minus sign.
        order.append(abs(species := waiting.pop()))
        waiting += [-species, *children[species][::-1]] if species > 0 else []
    with plot(height=3.0) as (figure, axes):
        bands = [shares[species] / 2 for species in order]
        colours = [to_rgba(lives["colour"][one], 1 if one in named or len(counts.T) < 30 else 0.3) for one in order]
        axes.stackplot(shares.index, bands, colors=colours, lw=0, antialiased=False)
        tops = np.cumsum(bands, axis=0)
        for species in named:
            heights = shares[species].to_numpy()
            common = np.flatnonzero(heights >= heights.max() / 2)
            place = common[len(common) // 2]
            first, last = order.index(species), len(order) - 1 - order[::-1].index(species)
            is_whole = tops[last - 1, place] - tops[first, place] < 0.1
            y = tops[first, place] - heights[place] / 4 * (not is_whole)
            box = {"boxstyle": "round,pad=0.2", "fc": "white", "ec": "none", "alpha": 0.85}
            axes.text(
                shares.index[place], y, lives["name"][species], size=8, rotation=90, ha="center", va="center", bbox=box
            )
        axes.set(title="Species' shares of the population", ylim=(0, 1))
        mark_steps(axes, lives["origin"][major], shares.index[-1])
    return figure


def strategies_figure(shares: pd.DataFrame) -> Figure:
    shares = _widened(shares)
    with plot(height=2.9) as (figure, axes):
        colours = [_STRATEGY_COLOURS[name] for name in shares]
        axes.stackplot(shares.index, shares.T.to_numpy(), colors=colours, labels=list(shares), lw=0)
        figure.legend(loc="outside right center", reverse=True)
        axes.set(title="Strategies' shares of the population", xlabel="step", ylim=(0, 1))
        count_ticks(axes.xaxis)
    return figure
