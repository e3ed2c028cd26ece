"""Curves over a run's clock: thinned to what a plot can show, and compared over the replicates of a sweep."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from neurogeny.palette import category_colour
from neurogeny.reports import page
from neurogeny.reports.figures import count_ticks, plot
from neurogeny.runs.progress import figure_text

POINTS = 400
_MOST_CURVES = 11

Groups = Mapping[str, list[pd.DataFrame]]
"""For each combination of settings, a table by clock for each replicate."""


def binned(table: pd.DataFrame, points: int = POINTS) -> pd.DataFrame:
    """Means of runs of rows, at the mean of their index, so that there are no more than `points`."""
    bins = np.arange(len(table)) // max(1, -(-len(table) // points))
    return table.astype(float).groupby(bins).mean().set_axis(table.index.to_series().groupby(bins).mean())


def group_name(cell: Mapping[str, Any]) -> str:
    words = [cell["case"]] * bool(cell["case"])
    words += [f"{key.rpartition('.')[2]} {cell['settings'][key]}" for key in cell["grid"]]
    return ", ".join(words) or "all"


def spread_figure(groups: Groups, column: str, title: str, unit: str) -> Figure:
    """Each group's median, in a band from its least replicate to its greatest. A lone group shows every replicate."""
    shown = list(groups.items())[:_MOST_CURVES]
    with plot() as (figure, axes):
        for number, (name, tables) in enumerate(shown):
            together = pd.concat([one[column].dropna() for one in tables], axis=1).sort_index()
            together, colour = binned(together.interpolate("index", limit_area="inside"), 100), category_colour(number)
            if len(groups) == 1:
                axes.plot(together.index, together.to_numpy(), color=colour, lw=0.7, alpha=0.45)
            axes.fill_between(
                together.index, together.min(axis=1), together.max(axis=1), color=colour, alpha=0.12, lw=0
            )
            axes.plot(
                together.index, together.median(axis=1), color=colour, label=name[:40], marker="." * (len(together) < 3)
            )
        more = f" (the first {len(shown)} of {len(groups)})" * (len(shown) < len(groups))
        axes.set(title=title + more, xlabel=unit)
        count_ticks(axes.xaxis)
        if len(groups) > 1:
            figure.legend(loc="outside right upper")
    return figure


def late_means(groups: Groups, column: str, share: float) -> dict[str, np.ndarray]:
    """Each replicate's mean over the last `share` of its clock."""
    return {
        name: np.array([one[column][one.index >= (1 - share) * one.index.max()].mean() for one in tables])
        for name, tables in groups.items()
    }


def spread_table(groups: Groups, columns: list[str], share: float) -> page.Table:
    rows: dict[str, dict[str, Any]] = {name: {"cell": name, "runs": len(tables)} for name, tables in groups.items()}
    for column in columns:
        for name, means in late_means(groups, column, share).items():
            if len(means := means[~np.isnan(means)]):
                spread = f" ({figure_text(means.min())} to {figure_text(means.max())})" * (len(means) > 1)
                rows[name][column] = figure_text(float(np.median(means))) + spread
    return page.table(list(rows.values()))


def dot_figure(groups: Groups, column: str, title: str, share: float) -> Figure:
    """A row of dots for each group, one for each replicate."""
    means = list(late_means(groups, column, share).items())[:100]
    with plot(height=1.1 + 0.27 * len(means)) as (figure, axes):
        for row, (_, values) in enumerate(means):
            axes.plot(values, [row] * len(values), "o", color=category_colour(0), alpha=0.55)
            axes.plot(np.median(values), row, "|", color="black", ms=14)
        axes.set_yticks(range(len(means)), [name[:50] for name, _ in means])
        axes.set(title=title, ylim=(len(means) - 0.4, -0.6), xmargin=0.05)
    return figure
