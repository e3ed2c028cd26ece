"""Pictures of the ecology and the descent of species."""

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, FancyArrowPatch

from geb.analysis.ecology import RELATIONS
from geb.report.charts import mark_steps
from neurogeny.palette import BLUE, GREY, VERMILION
from neurogeny.reports.figures import INK, MUTED, plot

_IN_A_WEB, _IN_A_TREE = 8, 40
_SURPRISE = {"over 1.5 times chance": VERMILION, "not surely either": GREY, "under two thirds of chance": BLUE}


def _surprise_colour(edge: dict[str, float]) -> str:
    """Only if its interval bears that out."""
    count, expected = edge["count"], edge["expected"]
    is_more, is_less = (
        count > 1.5 * expected and edge["low"] > expected,
        1.5 * count < expected and edge["high"] < expected,
    )
    return VERMILION if is_more else BLUE if is_less else GREY


def _draw_relation(axes: Axes, graph: nx.MultiDiGraph, kind: str, places: dict[int, np.ndarray]) -> None:
    edges = [(actor, other, values) for actor, other, values in graph.edges(data=True) if values["kind"] == kind]
    most = max((values["count"] for *_, values in edges), default=1)
    for actor, other, values in edges:
        if actor in places and other in places:
            width = 0.5 + 5 * np.sqrt(values["count"] / most)
            style = {"color": _surprise_colour(values), "lw": width, "alpha": 0.85}
            if actor == other:
                axes.add_patch(Circle(places[actor] * 1.2, 0.19, fill=False, **style))
            else:
                bend = {"connectionstyle": "arc3,rad=0.15", "shrinkA": 11, "shrinkB": 12, "mutation_scale": 8 + width}
                axes.add_patch(
                    FancyArrowPatch(tuple(places[actor]), tuple(places[other]), arrowstyle="-|>", **bend, **style)
                )
    total = sum(values["count"] for *_, values in edges)
    axes.set(
        title=f"{kind.replace('_', ' ').capitalize()}: {total:,}", xlim=(-2.3, 2.3), ylim=(-1.75, 1.75), aspect="equal"
    )
    axes.set_axis_off()


def ecology_figure(graph: nx.MultiDiGraph) -> Figure:
    """A web for each relation. An arrow's width shows its count, and a ring is a species acting on itself."""
    sizes = dict(graph.nodes(data="mean_count"))
    shown = sorted(sorted(sizes, key=sizes.__getitem__)[-_IN_A_WEB:])
    angles = np.pi - 2 * np.pi * np.arange(len(shown)) / max(1, len(shown))
    places = dict(zip(shown, np.column_stack([np.cos(angles), np.sin(angles)]), strict=True))
    with plot(height=7.0, nrows=2, ncols=2) as (figure, grid):
        for axes, kind in zip(grid.flat, RELATIONS, strict=True):
            _draw_relation(axes, graph, kind, places)
            for species, (x, y) in places.items():
                colour = graph.nodes[species]["colour"]
                axes.scatter(
                    x, y, 50 + 250 * sizes[species] / max(sizes.values()), colour, zorder=3, edgecolors="white"
                )
                align = "center" if abs(x) < 0.3 else "left" if x > 0 else "right"
                axes.text(1.47 * x, 1.55 * y, graph.nodes[species]["name"], ha=align, va="center")
        keys = [Line2D([], [], color=colour, lw=3, label=label) for label, colour in _SURPRISE.items()]
        part = f"; the {len(shown)} commonest of {len(graph)} species" * (len(shown) < len(graph))
        span = f"Steps {graph.graph['first_step']:,} to {graph.graph['last_step']:,}{part}"
        figure.legend(handles=keys, loc="outside lower center", ncols=3, title=span)
    return figure


def descent_figure(graph: nx.DiGraph, last_step: int) -> Figure:
    """Each species' life as a bar, hanging from its nearest ancestor that is shown."""
    lives = dict(graph.nodes(data=True))
    shown = set(sorted(lives, key=lambda species: lives[species]["share"])[-_IN_A_TREE:])
    tree = nx.DiGraph()
    tree.add_node(0)
    for species in sorted(shown):
        parent = lives[species].get("parent", 0)
        while parent and parent not in shown:
            parent = lives[parent].get("parent", 0)
        tree.add_edge(parent, species)
    rows = {species: row for row, species in enumerate(list(nx.dfs_preorder_nodes(tree, 0))[1:])}
    with plot(height=1.3 + 0.24 * len(rows)) as (figure, axes):
        for species, row in rows.items():
            life, parent = lives[species], next(tree.predecessors(species))
            start, end = life["origin_step"], life.get("end_step", last_step)
            axes.plot([start, end], [row, row], color=life["colour"], lw=1)
            axes.plot(
                [life["first_counted"], end],
                [row, row],
                color=life["colour"],
                lw=2.5 + 8 * np.sqrt(life["share"]),
                solid_capstyle="butt",
            )
            axes.plot(start, row, "o", color=life["colour"], ms=3)
            if parent:
                # The line along the parent's row stands for ancestors that are not shown.
                steps = [min(start, lives[parent].get("end_step", start)), start, start]
                axes.plot(steps, [rows[parent], rows[parent], row], color=INK, lw=0.7, zorder=1)
                axes.plot(start, rows[parent], "o", color=INK, ms=2.5)
            if life.get("other_parent") in rows:
                axes.plot([start, start], [rows[life["other_parent"]], row], color=VERMILION, lw=0.9, ls="--", zorder=1)
            if life.get("merged_into") in rows:
                axes.plot([end, end], [row, rows[life["merged_into"]]], color=MUTED, lw=0.8, ls=":", zorder=1)
        axes.set_yticks(list(rows.values()), [lives[species]["name"] for species in rows])
        part = f" (the {len(rows)} commonest of {len(lives)})" * (len(rows) < len(lives))
        axes.set(title=f"Descent of species{part}", ylim=(len(rows) - 0.3, -0.7), xmargin=0.01)
        origins = [lives[species]["origin_step"] for species in rows]
        mark_steps(
            axes,
            origins,
            last_step,
            "step; a solid line is from a parent, a dashed one from a hybrid's other, and a dotted one is a merge",
        )
    return figure
