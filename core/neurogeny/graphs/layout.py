"""Where a brain's neurons, captions and links go, in a figure and in a window alike.

Neurons stand on two facing arcs, inputs on the left and outputs on the right, with hidden ones above and below them.
Links run between the arcs and captions stand outside, each on its own row, so that nothing can cover one.
"""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from neurogeny.values import whole

if TYPE_CHECKING:
    import networkx as nx

MAX_LINKS = 1200
"""More than this would draw as a solid block, so an even sample stands for them."""
_LABEL_BITS = 8
_NAME_LETTERS = 26
_Neuron = Mapping[str, Any]


class Caption(NamedTuple):
    """The words beside one neuron, or beside a run of like ones when there are too many to name singly."""

    name: str
    """Such as `o100`, `i0110110…` or `sigmoid`, after a count if there are several."""
    meaning: str
    """The action or sense, if any."""
    side: int
    """-1 on the left and 1 on the right."""
    y: float
    places: list[int]
    """Its neurons, as indices into `Layout.neurons`."""


@dataclass(frozen=True)
class Layout:
    neurons: list[int]
    roles: list[str]
    points: np.ndarray
    """For each neuron, x from -1 to 1 and y from 0 at the top to 1."""
    captions: list[Caption]
    links: np.ndarray
    """For each link to draw, the places of its source and target."""
    inhibitory: np.ndarray
    """For each link to draw, whether it inhibits."""
    counts: np.ndarray
    """For each link to draw, how many it stands for: more than one only in a merged brain."""
    weights: np.ndarray
    """For each link to draw."""
    rows: int
    """The captions on the fuller side."""
    note: str
    """Says so if links were left out."""


def neuron_name(neuron: _Neuron) -> str:
    """As Channon & Damper write it, the role's initial and the label; for an L-brain neuron, its kind.

    A neuron that has been given a `caption` has that instead.
    """
    if "caption" in neuron:
        return str(neuron["caption"])
    label = str(neuron.get("label", ""))
    if "kind" in neuron:
        return "" if neuron_meaning(neuron) else str(neuron["kind"])
    return neuron["role"][0] + _shortened(label, _LABEL_BITS)


def neuron_meaning(neuron: _Neuron) -> str:
    """The action that a neuron drives or the sense that it reads."""
    return _shortened(neuron.get("action") or neuron.get("sense") or "", _NAME_LETTERS)


def lay_out(brain: "nx.MultiDiGraph", max_rows: int = 32) -> Layout:
    """The same brain always gets the same layout. Like neurons share a caption if a side would pass `max_rows`."""
    values, max_rows = dict(brain.nodes(data=True)), whole(max_rows, "max_rows")
    neurons: list[int] = []
    points: list[tuple[float, float]] = []
    captions: list[Caption] = []
    sides = [_groups(side, values, max_rows) for side in _sides(brain)]
    for side, groups in zip((-1, 1), sides, strict=True):
        count = sum(len(members) for *_, members in groups)
        # Every caption gets a row, and the rows left over go to the larger groups.
        spare = max(0, max_rows - len(groups)) / max(1, count - len(groups))
        heights = np.array([1 + min(1, spare) * (len(members) - 1) for *_, members in groups])
        edges = np.concatenate([[0], np.cumsum(heights) / heights.sum()])
        for (name, meaning, members), top, bottom in zip(groups, edges, edges[1:], strict=False):
            places = list(range(len(neurons), len(neurons) + len(members)))
            captions.append(Caption(name, meaning, side, float(top + bottom) / 2, places))
            neurons += members
            for y in top + (bottom - top) * (np.arange(len(members)) + 0.5) / len(members):
                points.append((side * (1 - 0.5 * (2 * y - 1) ** 2), y))
    place = {neuron: index for index, neuron in enumerate(neurons)}
    listed = [
        (place[source], place[target], link.get("kind") == "inhibitory", link.get("count", 1))
        for source, target, link in brain.edges(data=True)
    ]
    links, note = np.array(listed, int).reshape(-1, 4), ""
    drawn = np.lexsort(links.T)
    if len(links) > MAX_LINKS:
        note = f"{MAX_LINKS:,} of {len(links):,} links drawn"
        drawn = drawn[np.sort(np.random.default_rng(0).choice(len(links), MAX_LINKS, replace=False))]
    links, weights = links[drawn], np.array([weight for *_, weight in brain.edges(data="weight", default=1.0)])[drawn]
    roles = [values[neuron]["role"] for neuron in neurons]
    rows, ends, inhibitory, counts = max(map(len, sides)), links[:, :2], links[:, 2] > 0, links[:, 3]
    return Layout(
        neurons, roles, np.array(points).reshape(-1, 2), captions, ends, inhibitory, counts, weights, rows, note
    )


class LinkShapes(NamedTuple):
    curves: np.ndarray
    """For each link, the points of a line from the rim of its source to its head."""
    heads: np.ndarray
    """For each link, four corners: an arrow if it excites and a bar if it inhibits."""


def link_shapes(layout: Layout, points: np.ndarray, middle: float, radius: float) -> LinkShapes:
    """The links of neurons drawn at `points` with this `radius`, either side of x = `middle`, all in the same units."""
    start, end = points[layout.links[:, 0]], points[layout.links[:, 1]]
    inhibitory = layout.inhibitory[:, None]
    chord, bend = end - start, (start + end) / 2
    # A link within one side bows inward, clear of the neurons between its ends and of their captions.
    one_side = (start[:, 0] - middle) * (end[:, 0] - middle) > 0
    width, height = np.ptp(points, axis=0) + 1 if len(points) else (1, 1)
    depth = np.minimum(0.7 * width, 1.5 * width * np.abs(chord[:, 1]) / max(height, 24 * radius) + 3 * radius)
    # Up to four links join one pair, and each takes its own path.
    lane = np.where(layout.inhibitory, 1.0, 0.35) * np.where(layout.links[:, 0] < layout.links[:, 1], 1, -1)
    bend[:, 0] += one_side * np.sign(middle - bend[:, 0]) * depth * (1 + 0.3 * lane)
    bend[:, 1] += ~one_side * 0.07 * lane * np.abs(chord[:, 0])
    # A link from a node to itself is a loop on the outer side, where no others run: above if it excites, else below.
    is_loop = layout.links[:, 0] == layout.links[:, 1]
    outward = np.column_stack([np.sign(start[:, 0] - middle), np.where(layout.inhibitory, 1, -1)])[is_loop]
    loop_bends = [start[is_loop] + radius * outward * reach for reach in ((1.6, 4.4), (5.2, 1.3))]
    bend[is_loop] = loop_bends[1]
    arriving = _unit(end - bend)
    head = min(radius, 7.0)
    tip = end - arriving * (radius + np.where(inhibitory, 0.45, 0.15) * head)
    base = tip - arriving * head * np.where(inhibitory, 0.3, 1.25)
    across = arriving[:, ::-1] * (1, -1) * head * np.where(inhibitory, 0.6, 0.45)
    heads = np.stack([base - across, tip - across * inhibitory, tip + across * inhibitory, base + across], axis=1)
    along = np.linspace(0, 1, 17)[None, :, None]
    start = start + _unit(bend - start) * radius
    curves = (1 - along) ** 2 * start[:, None] + 2 * along * (1 - along) * bend[:, None] + along**2 * base[:, None]
    leaving = end[is_loop] + _unit(loop_bends[0] - end[is_loop]) * radius
    curves[is_loop] = _cubic(along, leaving, *loop_bends, base[is_loop])
    return LinkShapes(curves, heads)


def _cubic(along: np.ndarray, *controls: np.ndarray) -> np.ndarray:
    """Points on Bézier curves."""
    weights = (1 - along) ** 3, 3 * along * (1 - along) ** 2, 3 * along**2 * (1 - along), along**3
    return np.sum([weight * control[:, None] for weight, control in zip(weights, controls, strict=True)], axis=0)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.hypot(*vectors.T), 1e-9)[:, None]


def _shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def _sides(brain: "nx.MultiDiGraph") -> tuple[list[int], list[int]]:
    def order(neuron: int) -> tuple[Any, ...]:
        values = brain.nodes[neuron]
        return not neuron_meaning(values), neuron_meaning(values), neuron_name(values), neuron

    ordered = sorted(brain, key=order)
    inputs, hidden, outputs = (
        [neuron for neuron in ordered if brain.nodes[neuron]["role"] == role] for role in ("input", "hidden", "output")
    )
    # With only one of the two roles there is nothing to keep apart, and two arcs are clearer than one.
    if not inputs and len(outputs) > len(hidden) + 4:
        half = (len(outputs) + len(hidden)) // 2 - len(hidden)
        return hidden + outputs[len(outputs) - half :], outputs[: len(outputs) - half]
    if not outputs and len(inputs) > len(hidden) + 4:
        half = (len(inputs) + len(hidden) + 1) // 2
        return inputs[:half], inputs[half:] + hidden
    # Signals in an L-brain run toward lesser x, so this lets them run from left to right.
    hidden.sort(key=lambda neuron: -brain.nodes[neuron].get("x", 0))
    share = min(len(hidden), max(0, (len(ordered) + 1) // 2 - len(inputs)))
    left, right = sorted(hidden[:share], key=order), sorted(hidden[share:], key=order)
    return (
        left[: len(left) // 2] + inputs + left[len(left) // 2 :],
        right[: len(right) // 2] + outputs + right[len(right) // 2 :],
    )


def _groups(side: list[int], values: Mapping[int, _Neuron], max_rows: int) -> list[tuple[str, str, list[int]]]:
    """A side's captions and their neurons, in as much detail as fits."""

    def counted(name: str, meaning: str, members: list[int]) -> tuple[str, str, list[int]]:
        count = sum(values[neuron].get("count", 1) for neuron in members)
        return f"{count}\N{MULTIPLICATION SIGN} {name}".strip() if count > 1 else name, meaning, members

    if len(side) <= max_rows:
        return [counted(neuron_name(values[neuron]), neuron_meaning(values[neuron]), [neuron]) for neuron in side]
    details: list[Callable[[_Neuron], tuple[str, str]]] = [
        lambda neuron: (neuron_name(neuron), neuron_meaning(neuron)),
        lambda neuron: ("" if neuron_meaning(neuron) else neuron["role"], neuron_meaning(neuron)),
        lambda neuron: (neuron["role"], ""),
    ]
    for detail in details:
        words = {neuron: detail(values[neuron]) for neuron in side}
        runs = [(*caption, list(members)) for caption, members in itertools.groupby(side, words.__getitem__)]
        if len(runs) <= max_rows:
            break
    return [counted(*run) for run in runs]
