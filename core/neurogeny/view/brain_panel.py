"""A brain with its live activity. Its neurons can be dragged."""

from typing import TYPE_CHECKING

import numpy as np
import pygame
from pygame import Rect, Surface

from neurogeny.graphs.layout import Layout, lay_out, link_shapes
from neurogeny.palette import BLUE, ROLE_COLOURS, VERMILION
from neurogeny.view.pen import INK, LINE, MUTED, PANEL, Pen

if TYPE_CHECKING:
    import networkx as nx

_SIZE = 10.5
_KEYS = [
    *((colour, role) for role, colour in ROLE_COLOURS.items()),
    (BLUE, "excites"),
    (VERMILION, "inhibits (dashed)"),
]


class BrainPanel:
    def __init__(self) -> None:
        self.graph: nx.MultiDiGraph | None = None
        self._dragged: dict[int, tuple[float, float]] = {}
        self._area, self._radius, self._points = Rect(), 0.0, np.zeros((0, 2))
        self._layout: Layout | None = None
        self._backdrop: Surface | None = None

    def show(self, graph: "nx.MultiDiGraph | None", same_brain: bool = False) -> None:
        """If it is the same brain, grown further, dragged neurons stay where they were put."""
        self.graph, self._layout, self._backdrop = graph, None, None
        self._dragged = self._dragged if same_brain else {}

    def neuron_at(self, point: tuple[int, int]) -> int | None:
        if not self._layout or not len(self._points):
            return None
        distances = np.hypot(*(self._points + self._area.topleft - point).T)
        return self._layout.neurons[distances.argmin()] if distances.min() <= self._radius + 4 else None

    def drag(self, neuron: int, point: tuple[int, int]) -> None:
        x, y = np.clip((np.subtract(point, self._area.topleft)) / self._area.size, 0.03, 0.97)
        self._dragged[neuron], self._backdrop = (x, y), None

    def draw(self, pen: Pen, area: Rect, levels: dict[int, float]) -> None:
        """A neuron fills up with the size of its level, in black if that is negative."""
        if self.graph is None:
            return
        pen.legend(_KEYS, Rect(area.left, area.bottom - pen.px(13), area.width, pen.px(12)), 10)
        area = Rect(area.topleft, (area.width, area.height - pen.px(16)))
        if self._layout is None or area != self._area:
            self._layout, self._backdrop = lay_out(self.graph, max(3, area.height // pen.px(_SIZE + 3.5))), None
        self._area = area
        if self._backdrop is None:
            self._backdrop = self._draw_wiring(pen, self._layout)
        pen.surface.blit(self._backdrop, area)
        for neuron, role, point in zip(
            self._layout.neurons, self._layout.roles, self._points + area.topleft, strict=True
        ):
            level = levels.get(neuron, 0.0)
            pygame.draw.aacircle(pen.surface, ROLE_COLOURS[role], point, self._radius)
            pygame.draw.aacircle(pen.surface, PANEL, point, self._radius - 1.5)
            if abs(level) > 0.02:
                colour = ROLE_COLOURS[role] if level > 0 else INK
                pygame.draw.aacircle(pen.surface, colour, point, (self._radius - 1) * min(1, abs(level)) ** 0.5)

    def _draw_wiring(self, outer: Pen, layout: Layout) -> Surface:
        surface = Surface(self._area.size)
        surface.fill(PANEL)
        pen, (width, height) = Pen(surface), surface.size
        pen.scale, gap = outer.scale, outer.px(5)
        widths = [(c.side, pen.width_of(c.name, _SIZE) + pen.width_of(c.meaning, _SIZE, True)) for c in layout.captions]
        left, right = (min(0.37 * width, max([0, *(w for s, w in widths if s == side)]) + 3 * gap) for side in (-1, 1))
        crowd = max(1, *(np.sum(side * layout.points[:, 0] > 0) for side in (-1, 1)))
        self._radius = radius = float(np.clip(0.4 * height / crowd, 2.5, outer.px(8)))
        middle, half = (left + width - right) / 2, (width - left - right) / 2 - radius - gap
        self._points = layout.points * (half, height) + (middle, 0)
        for place, neuron in enumerate(layout.neurons):
            if neuron in self._dragged:
                self._points[place] = np.multiply(self._dragged[neuron], (width, height))
        for caption in layout.captions:
            edge, y = (left if caption.side < 0 else width - right), caption.y * height
            for place in {caption.places[0], caption.places[-1]}:
                pygame.draw.aaline(surface, LINE, (edge, y), self._points[place])
            anchor, room = ("midright", left) if caption.side < 0 else ("midleft", right)
            x = edge + caption.side * gap
            used = pen.text(caption.name, _SIZE, MUTED, False, room - gap, **{anchor: (x, y)}).width + gap * bool(
                caption.name
            )
            pen.text(caption.meaning, _SIZE, INK, True, room - gap - used, **{anchor: (x + caption.side * used, y)})
        curves, heads = link_shapes(layout, self._points, middle, radius)
        strength = float(np.clip(7 / np.sqrt(len(curves) + 1), 0.3, 0.95))
        for curve, head, inhibits in zip(curves.tolist(), heads.tolist(), layout.inhibitory, strict=True):
            colour = VERMILION if inhibits else BLUE
            faint = pygame.Color(PANEL).lerp(colour, strength)
            for part in [curve[start : start + 2] for start in range(0, len(curve) - 1, 2)] if inhibits else [curve]:
                pygame.draw.aalines(surface, faint, False, part)
            pygame.draw.polygon(surface, colour, head)
        return surface
