"""Text and small widgets, at a scale that suits the surface."""

import functools
import importlib.util
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pygame
from pygame import Rect, Surface

BACKGROUND, PANEL, LINE, INK, MUTED, ACCENT = "#eef1f4", "#ffffff", "#d0d6dd", "#1c2430", "#5d6773", "#0072b2"
SMALLEST_WINDOW = 1024, 640


@functools.cache
def _font(pixels: int, bold: bool) -> pygame.font.Font:
    """matplotlib's, so that windows and reports look alike on every machine."""
    pygame.font.init()
    package = importlib.util.find_spec("matplotlib")
    assert package and package.origin
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    return pygame.font.Font(Path(package.origin).with_name("mpl-data") / "fonts" / "ttf" / name, pixels)


@functools.lru_cache(maxsize=1024)
def _rendered(text: str, pixels: int, bold: bool, colour: str, width: int) -> Surface:
    font, text = _font(pixels, bold), text[:400]
    if font.size(text)[0] > width:
        while text and font.size(text + "…")[0] > width:
            text = text[:-1]
        text += "…"
    return font.render(text, True, colour)


class Pen:
    """Sizes are given for the smallest window, and `px` scales them."""

    def __init__(self, surface: Surface) -> None:
        self.surface = surface
        self.scale = min(surface.width / SMALLEST_WINDOW[0], surface.height / SMALLEST_WINDOW[1]) ** (
            0.7 if surface.width > SMALLEST_WINDOW[0] and surface.height > SMALLEST_WINDOW[1] else 1
        )

    def px(self, size: float) -> int:
        return max(1, round(size * self.scale))

    def width_of(self, text: str, size: float = 12, bold: bool = False) -> int:
        return _rendered(text, self.px(size), bold, INK, 10_000).width

    def text(
        self, text: str, size: float = 12, colour: str = INK, bold: bool = False, room: float = 10_000, **anchor: object
    ) -> Rect:
        """One line, cut short to `room` pixels. The anchor is a `Rect` attribute, such as `topleft`."""
        image = _rendered(text, self.px(size), bold, colour, max(0, int(room)))
        return self.surface.blit(image, image.get_rect(**anchor))

    def lines(self, lines: Sequence[str], area: Rect, size: float = 11, colour: str = INK) -> None:
        """As many as fit, and then a count of the rest."""
        step = self.px(size + 3)
        fit = max(1, area.height // step)
        shown = lines if len(lines) <= fit else [*lines[: fit - 1], f"and {len(lines) - fit + 1} more"]
        for row, line in enumerate(shown):
            self.text(line, size, colour, room=area.width, topleft=(area.left, area.top + row * step))

    def panel(self, area: Rect) -> Rect:
        """A white card. Returns the room inside it."""
        pygame.draw.rect(self.surface, PANEL, area, border_radius=self.px(6))
        return area.inflate(-self.px(16), -self.px(12))

    def button(self, label: str, left: int, middle: int, lit: bool = False) -> Rect:
        area = Rect(left, 0, self.width_of(label) + self.px(16), self.px(24))
        area.centery = middle
        pygame.draw.rect(self.surface, ACCENT if lit else PANEL, area, border_radius=self.px(5))
        pygame.draw.rect(self.surface, ACCENT if lit else LINE, area, 1, self.px(5))
        self.text(label, colour=PANEL if lit else INK, center=area.center)
        return area

    def legend(self, keys: Iterable[tuple[str, str]], area: Rect, size: float = 11) -> None:
        """Colours and their names, in as many rows as fit."""
        x, y = area.left, area.top + self.px(size * 0.7)
        for colour, name in keys:
            width = self.px(size + 1) + self.width_of(name, size)
            if x + width > area.right and x > area.left:
                x, y = area.left, y + self.px(size + 4)
            if y > area.bottom:
                return
            pygame.draw.aacircle(self.surface, colour, (x + self.px(4), y), self.px(4))
            self.text(name, size, MUTED, room=area.width - self.px(size + 1), midleft=(x + self.px(size + 1), y))
            x += width + self.px(9)

    def chart(
        self,
        area: Rect,
        title: str,
        clocks: np.ndarray,
        curves: Sequence[tuple[str, str, np.ndarray]],
        now: int,
        stacked: bool = False,
    ) -> None:
        """Curves, each with a colour and a name, from the start of a run; and a line at `now`."""
        inner = self.panel(area)
        head = self.text(title, 12, bold=True, room=inner.width, topleft=inner.topleft)
        keys = [(colour, name) for colour, name, _ in curves if name]
        key_height = self.px(15) * bool(keys)
        self.legend(keys, Rect(inner.left, inner.bottom - key_height + self.px(2), inner.width, self.px(12)), 10)
        plot = Rect(
            inner.left, head.bottom + self.px(3), inner.width, inner.bottom - head.bottom - self.px(4) - key_height
        )
        pygame.draw.line(self.surface, LINE, plot.bottomleft, plot.bottomright)
        if len(clocks) < 2 or not curves:
            return
        values = np.nan_to_num([curve for *_, curve in curves])
        values = np.cumsum(values, axis=0) if stacked else values
        top, bottom, end = max(values.max(), 1e-9), min(values.min(), 0), max(clocks[-1], now)
        xs, ys = plot.left + clocks / end * plot.width, plot.bottom - (values - bottom) / (top - bottom) * plot.height
        for (colour, *_), heights in reversed(list(zip(curves, ys, strict=True))):
            points = np.column_stack([xs, heights]).tolist()
            if stacked:
                pygame.draw.polygon(self.surface, colour, [(xs[0], plot.bottom), *points, (xs[-1], plot.bottom)])
            else:
                pygame.draw.aalines(self.surface, colour, False, points)
        cursor = plot.left + now / end * plot.width
        pygame.draw.line(self.surface, MUTED, (cursor, plot.top), (cursor, plot.bottom))
        if not stacked and values.any() and inner.width - head.width > self.px(70):
            self.text(
                f"top {top:,.0f}" if top >= 10 else f"top {top:.2g}", 10, MUTED, midright=(inner.right, head.centery)
            )
