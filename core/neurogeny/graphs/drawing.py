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
from neurogeny.graphs.merging import merged
from neurogeny.palette import BLUE, ROLE_COLOURS, VERMILION
from neurogeny.reports.figures import INK, MUTED, RULE, ShownFigure, plot_style

# Lengths are in points.
_FONT, _TITLE_FONT, _SMALL_FONT = 9, 11, 7.5
_GAP, _MARGIN, _LEGEND = 5, 10, 26
_MERGED_ROW, _LOOP, _NOTE = 54, 26, 12
_DASHES = (0, (3.5, 1.8))
_MOST_NUMBERED = 60
"""With more links than this, their counts or weights could not be read."""


def draw_brain(
    brain: nx.MultiDiGraph,
    title: str = "",
    core: nx.MultiDiGraph | None = None,
    merge: bool = False,
    weights: bool = False,
    max_rows: int = 32,
) -> Figure:
    """A figure sized to suit the brain. If its functional `core` is given, the rest is drawn faint.

    With `merge`, like neurons are drawn as one: see `merged`. With `weights`, a link is as thick as it is strong, and
    any weight but ±1 is written if there is room. Past `max_rows` on a side, like neurons share a caption.
    """
    brain = merged(brain, core) if merge else brain
    layout = lay_out(brain, max_rows)
    crowd = max(layout.rows, min(32, len(brain) // 2))
    tall, half = max(70, 26 * min(crowd, 11), 17 * crowd), 90 + 4 * crowd
    has_loops, notes = nx.number_of_selfloops(brain) > 0, _notes(brain, layout)
    if weights:
        half += 50
    if has_loops or "exact" in brain.graph:  # A merged brain has few nodes, and needs room for its numbers.
        tall, half = max(tall, _MERGED_ROW * min(crowd, 9)), half + 20
    radius = float(
        np.clip(0.38 * tall / max(1, *(int(np.sum(side * layout.points[:, 0] > 0)) for side in (-1, 1))), 2, 6.5)
    )
    column = half + radius + 2 * _GAP + _LOOP * has_loops
    left, right = (
        column + _MARGIN + max([70, *(_caption_width(caption) for caption in layout.captions if caption.side == side)])
        for side in (-1, 1)
    )
    if title:
        right = max(right, 2 * _MARGIN + _text_width(title, "bold", _TITLE_FONT) - left)
    top, bottom = _MARGIN + (22 if title else 0), tall + _MARGIN + _LEGEND + _NOTE * len(notes)
    points = layout.points * (half, tall)
    strong = np.array([core is None or neuron in core for neuron in layout.neurons], bool)
    with plot_style():
        figure = ShownFigure(figsize=((left + right) / 72, (top + bottom) / 72))
        figure.set_layout_engine("none")
        axes = figure.add_axes((0, 0, 1, 1), xlim=(-left, right), ylim=(bottom, -top))
        axes.set_axis_off()
        _draw_links(axes, layout, points, radius, strong, weights)
        _draw_neurons(axes, layout, points, radius, strong)
        for caption in layout.captions:
            _draw_caption(axes, caption, points[caption.places], column, caption.y * tall, any(strong[caption.places]))
        if title:
            axes.text(_MARGIN - left, _MARGIN - top, title, va="top", size=_TITLE_FONT, weight="bold")
        if not brain:
            words = f"No neurons.\n{brain.graph.get('note', '')}".strip()
            axes.text((right - left) / 2, tall / 2, words, ha="center", va="center", size=_FONT, color=MUTED)
        if layout.note:
            axes.text(0, tall + 4, layout.note, ha="center", va="center", size=_SMALL_FONT, color=MUTED)
        for row, note in enumerate(notes, 1):
            axes.text((right - left) / 2, tall + 4 + _NOTE * row, note, ha="center", size=_SMALL_FONT, color=MUTED)
        _draw_legend(axes)
    return figure


def _notes(brain: nx.MultiDiGraph, layout: Layout) -> list[str]:
    """How to read a merged brain."""
    notes = []
    if len(layout.counts) <= _MOST_NUMBERED and (layout.counts > 1).any():
        notes.append("A number counts the links that a line stands for.")
    if "exact" in brain.graph and nx.number_of_selfloops(brain):
        notes.append("A loop stands for links within a group.")
    if not brain.graph.get("exact", True):
        notes.append("A group's neurons differ in their links, so a line may join only some of them.")
    return notes


def _draw_links(
    axes: Axes, layout: Layout, points: np.ndarray, radius: float, strong: np.ndarray, weights: bool
) -> None:
    curves, heads = link_shapes(layout, points, 0, radius)
    opacity = float(np.clip(7 / np.sqrt(len(curves) + 1), 0.16, 0.9))
    in_core = strong[layout.links].all(axis=1)
    widths, numbers = (
        np.full(len(curves), 0.4 + 0.8 * opacity),
        [str(count) * (count > 1) for count in layout.counts.tolist()],
    )
    if weights and layout.weights.any():
        widths = 0.25 + 1.25 * np.abs(layout.weights) / np.abs(layout.weights).max()
        numbers = ["" if round(abs(weight), 2) == 1 else f"{weight:.2f}" for weight in layout.weights]
    for part, fade in (~in_core, 0.25), (in_core, 1):
        for kind, colour, dashes in (~layout.inhibitory, BLUE, "solid"), (layout.inhibitory, VERMILION, _DASHES):
            if not (part & kind).any():
                continue
            lines = LineCollection(list(curves[part & kind]), colors=colour, linewidths=widths[part & kind])
            lines.set(linestyle=dashes, alpha=opacity * fade, zorder=1)
            axes.add_collection(lines)
            axes.add_collection(PolyCollection(list(heads[part & kind]), facecolors=colour, linewidths=0, alpha=fade))
    if len(curves) <= _MOST_NUMBERED:
        _draw_numbers(axes, layout, curves, in_core, numbers)


def _draw_numbers(axes: Axes, layout: Layout, curves: np.ndarray, in_core: np.ndarray, numbers: list[str]) -> None:
    """Each sits on its own line, where that is clearest of the other lines and numbers."""
    taken = [np.full(2, np.inf)]
    lines = curves[:, :-1, None] + np.diff(curves, axis=1)[:, :, None] * np.linspace(0, 1, 6)[:, None]
    for link in np.flatnonzero(list(map(len, numbers))):
        source, target = layout.links[link]
        spots = curves[link, 7:8] if source == target else lines[link, 3:-3].reshape(-1, 2)
        others = np.concatenate([np.delete(lines, link, axis=0).reshape(-1, 2), taken])
        apart = 16 if len(numbers[link]) < 4 else 30
        room = np.minimum(_nearest(spots, others), 9) + 3 * np.minimum(_nearest(spots, np.array(taken)), apart)
        # Of equally clear spots, the middle one.
        x, y = spot = spots[np.argmax(room - 1e-3 * np.abs(np.arange(len(spots)) - len(spots) / 2))]
        taken.append(spot)
        colour = (VERMILION if layout.inhibitory[link] else BLUE) if in_core[link] else MUTED
        words = axes.text(x, y, numbers[link], ha="center", va="center", size=_SMALL_FONT)
        words.set(color=colour, weight="bold" if in_core[link] else "normal")
        words.set_bbox({"boxstyle": "round,pad=0.1", "facecolor": "white", "linewidth": 0})


def _nearest(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.linalg.norm(points[:, None] - others, axis=2).min(axis=1)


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


def _text_width(text: str, weight: str = "normal", size: float = _FONT) -> float:
    font = FontProperties(family="DejaVu Sans", size=size, weight=weight)
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]
