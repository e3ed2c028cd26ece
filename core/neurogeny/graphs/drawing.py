"""A brain as a matplotlib figure."""

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path

from neurogeny.graphs.layout import Caption, Layout, lay_out, link_shapes
from neurogeny.palette import BLUE, ROLE_COLOURS, VERMILION
from neurogeny.reports.figures import INK, MUTED, RULE, plot_style

# Lengths are in points.
_FONT, _GAP, _MARGIN, _LEGEND = 9, 5, 10, 26
_DASHES = (0, (3.5, 1.8))


def draw_brain(brain: nx.MultiDiGraph, title: str = "", core: nx.MultiDiGraph | None = None) -> Figure:
    """A figure sized to suit the brain. If its functional `core` is given, the rest is drawn faint."""
    layout = lay_out(brain)
    crowd = max(layout.rows, min(32, len(brain) // 2))
    tall, half = max(70, 26 * min(crowd, 11), 17 * crowd), 90 + 4 * crowd
    radius = float(
        np.clip(0.38 * tall / max(1, *(int(np.sum(side * layout.points[:, 0] > 0)) for side in (-1, 1))), 2, 6.5)
    )
    column = half + radius + 2 * _GAP
    left, right = (
        column + _MARGIN + max([70, *(_caption_width(caption) for caption in layout.captions if caption.side == side)])
        for side in (-1, 1)
    )
    top, bottom = _MARGIN + (22 if title else 0), tall + _MARGIN + _LEGEND
    points = layout.points * (half, tall)
    strong = np.array([core is None or neuron in core for neuron in layout.neurons], bool)
    with plot_style():
        figure = Figure(figsize=((left + right) / 72, (top + bottom) / 72))
        figure.set_layout_engine("none")
        axes = figure.add_axes((0, 0, 1, 1), xlim=(-left, right), ylim=(bottom, -top))
        axes.set_axis_off()
        _draw_links(axes, layout, points, radius, strong)
        _draw_neurons(axes, layout, points, radius, strong)
        for caption in layout.captions:
            _draw_caption(axes, caption, points[caption.places], column, caption.y * tall, any(strong[caption.places]))
        if title:
            axes.text(_MARGIN - left, _MARGIN - top, title, va="top", size=11, weight="bold")
        if layout.note:
            axes.text(0, tall + 4, layout.note, ha="center", va="center", size=7.5, color=MUTED)
        _draw_legend(axes)
    return figure


def _draw_links(axes: Axes, layout: Layout, points: np.ndarray, radius: float, strong: np.ndarray) -> None:
    curves, heads = link_shapes(layout, points, 0, radius)
    opacity = float(np.clip(7 / np.sqrt(len(curves) + 1), 0.16, 0.9))
    in_core = strong[layout.links].all(axis=1)
    for part, fade in (~in_core, 0.25), (in_core, 1):
        for kind, colour, dashes in (~layout.inhibitory, BLUE, "solid"), (layout.inhibitory, VERMILION, _DASHES):
            lines = LineCollection(list(curves[part & kind]), colors=colour, linewidths=0.4 + 0.8 * opacity)
            lines.set(linestyle=dashes, alpha=opacity * fade, zorder=1)
            axes.add_collection(lines)
            axes.add_collection(PolyCollection(list(heads[part & kind]), facecolors=colour, linewidths=0, alpha=fade))


def _draw_neurons(axes: Axes, layout: Layout, points: np.ndarray, radius: float, strong: np.ndarray) -> None:
    colours = [ROLE_COLOURS[role] for role in layout.roles]
    fills = [colour if filled else "white" for colour, filled in zip(colours, strong, strict=True)]
    discs = EllipseCollection(2 * radius, 2 * radius, 0, units="xy", offsets=points, offset_transform=axes.transData)
    discs.set(facecolor=fills, edgecolor=colours, linewidth=radius / 6, zorder=3)
    axes.add_collection(discs, autolim=False)


def _draw_caption(axes: Axes, caption: Caption, points: np.ndarray, column: float, y: float, strong: bool) -> None:
    x, align = caption.side * column, "left" if caption.side > 0 else "right"
    ends = points[[0, -1]] if len(points) > 1 else points
    leaders = [[(x - caption.side * _GAP, y), end] for end in ends]
    axes.add_collection(LineCollection(leaders, colors=RULE, linewidths=0.7, zorder=0))
    if caption.name:
        axes.text(x, y, caption.name, ha=align, va="center", size=_FONT, color=INK if strong else MUTED)
        x += caption.side * (_text_width(caption.name) + _GAP)
    if caption.meaning:
        axes.text(
            x, y, caption.meaning, ha=align, va="center", size=_FONT, weight="bold", color=INK if strong else MUTED
        )


def _draw_legend(axes: Axes) -> None:
    keys = [Line2D([], [], marker="o", ls="", color=colour, label=role) for role, colour in ROLE_COLOURS.items()]
    keys.append(Line2D([0, 1], [0, 0], color=BLUE, lw=1.2, marker=">", ms=4, label="excites"))
    keys.append(Line2D([0, 1], [0, 0], color=VERMILION, lw=1.2, ls=_DASHES, label="inhibits"))
    axes.legend(handles=keys, loc="lower center", ncols=5, fontsize=8, columnspacing=1, handletextpad=0.4)


def _caption_width(caption: Caption) -> float:
    return _text_width(caption.name) + _GAP + _text_width(caption.meaning, "bold")


def _text_width(text: str, weight: str = "normal") -> float:
    font = FontProperties(family="DejaVu Sans", size=_FONT, weight=weight)
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]
