"""Charts of what experiments found: behaviour by age, the innovations' advantages, and the tournament."""

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from geb.analysis.watching import FEWEST_TURNS, OLDEST
from neurogeny import palette
from neurogeny.reports.figures import INK, RULE, count_ticks, plot

_LINES = {"mating": palette.BLUE, "fighting": palette.ORANGE, "turning": palette.PURPLE, "moving": palette.GREEN}
_LABELS = {"turning": "turning, either way"}


def behaviour_figure(table: pd.DataFrame) -> Figure:
    seen = table[table["turns"] >= FEWEST_TURNS]
    plugins = dict(zip((name for name in table if name.startswith("fired_")), palette.CATEGORIES[7:], strict=False))
    with plot(width=5.8, height=3.2) as (figure, axes):
        axes.bar(table["age"], table["share"], color=RULE, label="share of the living")
        for column, colour in (_LINES | plugins).items():
            if seen[column].abs().max() > 0 or column == "fighting":
                label = _LABELS.get(column, column.removeprefix("fired_"))
                axes.plot(seen["age"], seen[column].abs(), "o-", ms=3, color=colour, label=label, clip_on=False)
        axes.set(xlabel="age", xlim=(-0.6, OLDEST + 0.6), ylim=(0, 1))
        axes.set_xticks(range(OLDEST + 1), [*map(str, range(OLDEST)), f"{OLDEST}+"])
        figure.legend(loc="outside upper center", ncols=3, fontsize=8)
    return figure


def innovations_figure(innovations: pd.DataFrame, last_step: int) -> Figure:
    tested = innovations.dropna(subset="advantage")
    with plot(height=2.9) as (figure, axes):
        for adaptive, colour, label in (False, palette.GREY, "no advantage shown"), (True, palette.GREEN, "adaptive"):
            part = tested[tested["adaptive"] == adaptive]
            axes.vlines(part["majority_step"], part["low"], part["high"], colors=colour, lw=0.8)
            axes.plot(part["majority_step"], part["advantage"], "o", ms=3.5, color=colour, label=label, clip_on=False)
        axes.axhline(0.5, color=INK, lw=0.7)
        axes.set(
            title="Carriers' share against the old rule", xlabel="step", xlim=(0, max(last_step, 1)), ylim=(0, 1.02)
        )
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        count_ticks(axes.xaxis)
        figure.legend(loc="outside right center")
    return figure


def tournament_figure(graph: nx.DiGraph) -> Figure:
    """A CIAO plot: each row's share against each earlier column."""
    order, side = list(graph), 2.6 + 0.36 * len(graph)
    shares = np.full((len(order),) * 2, np.nan)
    with plot(width=side + 2, height=side - 0.6) as (figure, axes):
        for winner, loser, match in graph.edges(data=True):
            column, row = sorted(map(order.index, (winner, loser)))
            shares[row, column] = share = match["share"] if order[row] == winner else 1 - match["share"]
            colour, weight = "white" if abs(share - 0.5) > 0.33 else INK, "bold" if match["decided"] else "normal"
            axes.text(
                column, row - 1, f"{100 * share:.0f}", ha="center", va="center", size=8, color=colour, weight=weight
            )
        image = axes.imshow(shares[1:, :-1] if len(order) > 1 else shares, "RdBu", vmin=0, vmax=1)
        names = [values["name"] for values in graph.nodes.values()]
        dated = [f"{values['name']}, {values['step']:,}" for values in graph.nodes.values()]
        axes.set_xticks(range(len(names[:-1])), names[:-1], rotation=45, ha="right")
        axes.set_yticks(range(len(names[1:])), dated[1:])
        axes.set(title="Shares against the earlier, %")
        axes.grid(False)
        axes.spines[:].set_visible(False)
        figure.colorbar(image, shrink=0.6, format=PercentFormatter(1))
    return figure


def contest_figure(history: pd.DataFrame) -> Figure:
    with plot(width=6.4, height=2.9) as (figure, axes):
        axes.plot(history.index, history.to_numpy(), color=palette.SKY, lw=0.7)
        axes.plot([], [], color=palette.SKY, lw=0.7, label="each replicate")
        axes.plot(history.mean(axis=1), color=palette.BLUE, label="mean")
        axes.axhline(0.5, color=INK, lw=0.7)
        axes.set(title="The first side's share of the rules", xlabel="step", ylim=(0, 1.02))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        count_ticks(axes.xaxis)
        figure.legend(loc="outside right center")
    return figure
