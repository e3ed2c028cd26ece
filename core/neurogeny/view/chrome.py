"""What surrounds either viewer's picture: buttons, the timeline, notices and help."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pygame
from pygame import Rect

from neurogeny.view.pen import ACCENT, BACKGROUND, INK, LINE, MUTED, PANEL, Pen

_NOTICE_SECONDS = 4


class Marks(NamedTuple):
    """Moments of a run, and their names."""

    clocks: np.ndarray
    names: list[str]

    @classmethod
    def of(cls, named: Mapping[int, str]) -> "Marks":
        return cls(np.array(list(named), int), list(named.values()))


class Command(NamedTuple):
    keys: tuple[int, ...]
    key_name: str
    help: str
    run: Callable[[], object]
    button: str = ""
    """Its label in the top bar, if it is there."""


class Chrome:
    """It remembers where it drew each thing, so that clicks can find them."""

    def __init__(self, interactive: bool) -> None:
        self.interactive, self.helping = interactive, False
        self.commands: Sequence[Command] = ()
        self.mouse_help: Sequence[tuple[str, str]] = ()
        self.buttons: list[tuple[Rect, Callable[[], object]]] = []
        self.timeline = Rect()
        self._notice, self._noticed = "", 0.0

    def notify(self, message: str) -> None:
        self._notice, self._noticed = message, time.monotonic()

    def begin(self, pen: Pen, title: str, status: str, paused: bool) -> Rect:
        """Clear the surface and draw the top bar. Returns the room for the picture."""
        pen.surface.fill(BACKGROUND)
        whole, margin, middle = pen.surface.get_rect(), pen.px(8), pen.px(20)
        self.buttons, left = [], whole.right - margin
        for command in reversed(self.commands if self.interactive else ()):
            if label := "Play" if command.button == "Pause" and paused else command.button:
                left -= pen.width_of(command.button) + pen.px(20)
                self.buttons.append((pen.button(label, left, middle, label == "Play"), command.run))
        named = pen.text(title, 14, bold=True, room=(left - margin) / 3, midleft=(margin, middle))
        pen.text(status, 12, MUTED, room=left - named.right - 3 * margin, midleft=(named.right + 2 * margin, middle))
        bottom = pen.px(32) if self.interactive else margin
        return Rect(margin, 2 * middle, whole.width - 2 * margin, whole.height - 2 * middle - bottom)

    def finish(
        self, pen: Pen, now: int, end: int, words: str, can_seek: bool, marks: Mapping[str, Marks] | None = None
    ) -> None:
        """Draw the timeline, and whatever lies over the picture. `marks` are by colour; pointing names one."""
        if not self.interactive:
            return
        whole = pen.surface.get_rect()
        middle, room = whole.bottom - pen.px(16), pen.px(400)
        track = Rect(pen.px(16), middle - pen.px(2), whole.width - room - pen.px(44), pen.px(4))
        pointed = max((self._draw_marks(pen, track, end, *kind) for kind in (marks or {}).items()), key=len, default="")
        fresh = time.monotonic() - self._noticed < _NOTICE_SECONDS
        shown = self._notice if fresh else pointed or words
        pen.text(shown, 11, ACCENT if fresh else MUTED, room=room, midright=(whole.right - pen.px(8), middle))
        knob = track.left + round(track.width * min(now / max(end, 1), 1))
        pygame.draw.rect(pen.surface, LINE, track, border_radius=2)
        pygame.draw.rect(pen.surface, ACCENT if can_seek else MUTED, (*track.topleft, knob - track.left, track.height))
        if can_seek:
            pygame.draw.aacircle(pen.surface, ACCENT, (knob, middle), pen.px(7))
        self.timeline = track.inflate(0, pen.px(22)) if can_seek else Rect()
        if self.helping:
            self._draw_help(pen)

    def _draw_marks(self, pen: Pen, track: Rect, end: int, colour: str, marks: Marks) -> str:
        """Gives the words for one that the pointer is on."""
        clocks, names = marks
        xs = np.where(clocks <= end, track.left + np.rint(track.width * clocks / max(end, 1)), -np.inf)
        for x in np.unique(xs[clocks <= end]).tolist():
            pygame.draw.rect(pen.surface, colour, (x - 1, track.top - pen.px(7), 2, track.height + pen.px(14)))
        x, y = pygame.mouse.get_pos()
        if abs(y - track.centery) > pen.px(12) or abs(xs - x).min(initial=np.inf) > pen.px(5):
            return ""
        return f"{names[(nearest := int(abs(xs - x).argmin()))]} at {clocks[nearest]:,}"

    def _draw_help(self, pen: Pen) -> None:
        rows = [*self.mouse_help, *((command.key_name, command.help) for command in self.commands)]
        area = Rect(0, 0, pen.px(560), pen.px(21) * len(rows) + pen.px(36))
        area.center = pen.surface.get_rect().center
        pygame.draw.rect(pen.surface, PANEL, area, border_radius=pen.px(8))
        pygame.draw.rect(pen.surface, INK, area, 1, pen.px(8))
        for row, (key, meaning) in enumerate(rows):
            y = area.top + pen.px(18) + pen.px(21) * row
            pen.text(key, 13, bold=True, topright=(area.left + pen.px(165), y))
            pen.text(meaning, 13, topleft=(area.left + pen.px(180), y))
