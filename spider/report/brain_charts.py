"""Pictures of a brain: its wiring, and for an L-brain its development, its shape and its activity."""

import io
import itertools
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from PIL import Image

from neurogeny import palette
from neurogeny.errors import InputError
from neurogeny.graphs import functional_core
from neurogeny.outputs import written_whole
from neurogeny.reports.figures import MUTED, RULE, plot
from spider.analysis.gait import SETTLING, gait
from spider.body import CONTROL_RATE

_KIND_COLOURS = {
    "input": palette.GREEN,
    "output": palette.ORANGE,
    "delay": palette.SKY,
    "sigmoid": palette.PURPLE,
    "oscillating": "#332288",
    "constant": palette.GREY,
}
_STAGES = "The first cells", *(f"Division {n}, along {axis}" for n, axis in enumerate("XXXYYYZ", 1)), "Neurons"
_HALF_BOX = 4.5, 4.0, 3.0
_TURN, _TILT = 0.5, 0.28
_MOMENTS, _FRAME_STEPS = 4, 3


def kind_colour(neuron: Mapping[str, Any]) -> str:
    return _KIND_COLOURS.get(neuron.get("kind", ""), palette.ROLE_COLOURS[neuron["role"]])


def is_in_space(brain: nx.MultiDiGraph) -> bool:
    return bool(brain) and all({"x", "y", "z"} <= neuron.keys() for neuron in brain.nodes.values())


def _seen(places: Any) -> np.ndarray:
    """Across, up and toward the eye, with the senses on the left. It is far quicker than matplotlib's 3D axes."""
    (turn_sine, turn_cosine), (tilt_sine, tilt_cosine) = ((math.sin(one), math.cos(one)) for one in (_TURN, _TILT))
    across, toward = np.array([-turn_cosine, 0, turn_sine]), np.array([-turn_sine, 0, -turn_cosine])
    up = np.array([0, 1, 0])
    axes = [across, tilt_cosine * up - tilt_sine * toward, tilt_sine * up + tilt_cosine * toward]
    return np.reshape(places, (-1, 3)) @ np.transpose(axes)


def _draw_box(axes: Axes, title: str) -> None:
    corners = np.array(list(itertools.product((-1, 1), repeat=3)))
    edges = [(a, b) for a, b in itertools.combinations(corners, 2) if (a != b).sum() == 1]
    lines = [_seen(np.multiply(edge, _HALF_BOX))[:, :2] for edge in edges]
    axes.add_collection(LineCollection(lines, colors=RULE, linewidths=0.7, zorder=0))
    axes.set(xlim=(-6.6, 5.8), ylim=(-5.4, 5.4), aspect="equal")
    axes.set_title(title, size=9.5)
    axes.set_axis_off()


def _draw_balls(axes: Axes, places: Any, colours: Any, sizes: Any, **style: Any) -> None:
    seen = _seen(places)
    order, sizes = np.argsort(seen[:, 2]), np.broadcast_to(sizes, len(seen))
    if len(seen):
        axes.scatter(
            seen[order, 0], seen[order, 1], c=np.array(colours)[order], s=sizes[order], ec="white", lw=0.4, **style
        )


def _add_key(figure: Figure, colours: Mapping[str, str]) -> None:
    keys = [Line2D([], [], marker="o", ls="", color=colour, label=name) for name, colour in colours.items()]
    figure.legend(handles=keys, loc="outside right center")


def _kinds_key(kinds: Any) -> dict[str, str]:
    return {kind: colour for kind, colour in _KIND_COLOURS.items() if kind in set(kinds)}


def development_figure(cells: pd.DataFrame) -> Figure:
    """Cells have the colours of their types, and neurons of their kinds."""
    types = sorted(set(cells["cell_type"][cells["kind"] == "cell"]))
    with plot(9, 7.4, nrows=3, ncols=3) as (figure, plots):
        for stage, (axes, title) in enumerate(zip(plots.flat, _STAGES, strict=True)):
            now = cells[cells["stage"] == stage]
            pairs = zip(now["kind"], now["cell_type"], strict=True)
            colours = [_KIND_COLOURS.get(kind) or palette.category_colour(number) for kind, number in pairs]
            _draw_box(axes, f"{title}: {len(now)}")
            _draw_balls(axes, now[["x", "y", "z"]].to_numpy(float), colours, 60 if len(now) <= 48 else 30)
        # The last stage has its own key, since its colours mean something else.
        kinds = [Line2D([], [], marker="o", ls="", color=c, label=k) for k, c in _kinds_key(cells["kind"]).items()]
        if kinds:
            figure.legend(handles=kinds, loc="outside right lower", title="neurons")
        _add_key(figure, {f"type {number}": palette.category_colour(number) for number in types[:20]})
    return figure


def _places(brain: nx.MultiDiGraph, numbers: Any) -> list[list[float]]:
    return [[brain.nodes[number][axis] for axis in "xyz"] for number in numbers]


def _draw_core(axes: Axes, core: nx.MultiDiGraph, title: str, sizes: Any) -> None:
    _draw_box(axes, title)
    for source, target, weight in core.edges(data="weight", default=1):
        style: dict[str, Any] = {
            "color": palette.BLUE if weight > 0 else palette.VERMILION,
            "ls": "-" if weight > 0 else "--",
        }
        axes.plot(*_seen(_places(core, (source, target)))[:, :2].T, lw=0.3 + 0.8 * abs(weight), zorder=2, **style)
    _draw_balls(axes, _places(core, core), [kind_colour(one) for one in core.nodes.values()], sizes, zorder=3)


def space_figure(brain: nx.MultiDiGraph) -> Figure:
    """An L-brain where it grew. What can move a joint is solid, and the rest is faint."""
    core = functional_core(brain)
    rest = sorted(brain.nodes - core.nodes)
    with plot(7.6, 5.4) as (figure, axes):
        _draw_balls(axes, _places(brain, rest), [kind_colour(brain.nodes[n]) for n in rest], 22, alpha=0.3, zorder=1)
        _draw_core(axes, core, "The champion's brain in space", 70)
        for number, sense in core.nodes(data="sense"):
            if sense:
                axes.text(*_seen(_places(core, [number]))[0, :2], f"{sense}  ", ha="right", va="center", weight="bold")
        axes.text(0, -5.4, "from senses to joints \N{RIGHTWARDS ARROW}", ha="center", va="top", color=MUTED)
        _add_key(figure, _kinds_key([kind for _, kind in brain.nodes(data="kind")]))
    return figure


def _moments_figure(core: nx.MultiDiGraph, traces: pd.DataFrame, steps: list[int]) -> Figure:
    side = math.isqrt(len(steps))
    with plot(1.4 + 3.8 * side, 3.5 * side, nrows=side, ncols=side, squeeze=False) as (figure, plots):
        for axes, step in zip(plots.flat, steps, strict=True):
            levels = np.array([traces.loc[step].get(("neuron", number), 0.0) for number in core], float)
            _draw_core(axes, core, f"{step / CONTROL_RATE:.2f} s", (8.5 + 5.5 * levels) ** 2)
        _add_key(figure, _kinds_key([kind for _, kind in core.nodes(data="kind")]))
    return figure


def _core_and_stride(brain: nx.MultiDiGraph, traces: pd.DataFrame) -> tuple[nx.MultiDiGraph, float]:
    """If there is no stride, the quickest oscillator's period stands in for it, or else a second."""
    if not is_in_space(brain):
        raise InputError("only an L-brain lies in space: export its neurons instead")
    core = functional_core(brain)
    quickest = min(nx.get_node_attributes(core, "period").values(), default=CONTROL_RATE)
    return core, np.nan_to_num(gait(traces["contact"])["period"].iloc[0], nan=quickest)


def activity_figure(brain: nx.MultiDiGraph, traces: pd.DataFrame) -> Figure:
    """Moments of one stride. As in Figure 10 of the paper, a neuron is large when its value is high."""
    core, stride = _core_and_stride(brain, traces)
    return _moments_figure(core, traces, [SETTLING + 1 + round(stride * n / _MOMENTS) for n in range(_MOMENTS)])


def save_activity_film(brain: nx.MultiDiGraph, traces: pd.DataFrame, path: Path) -> None:
    """A GIF at the speed of life, of whole strides that last a second or more."""
    (core, stride), frames = _core_and_stride(brain, traces), []
    for step in range(0, round(stride * math.ceil(0.95 * CONTROL_RATE / stride)), _FRAME_STEPS):
        _moments_figure(core, traces, [SETTLING + 1 + step]).savefig(picture := io.BytesIO(), format="png", dpi=120)
        frames.append(Image.open(picture).convert("RGB"))
    with written_whole(path) as draft:
        duration = 1000 * _FRAME_STEPS // CONTROL_RATE
        frames[0].save(draft, "GIF", save_all=True, append_images=frames[1:], duration=duration, loop=0)
