"""The window's loop, and the input that both viewers share."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

import pygame
from pygame import Surface

from neurogeny.errors import NeurogenyError
from neurogeny.graphs import write_graph
from neurogeny.outputs import unused_path, written_whole
from neurogeny.runs.stopping import stop_requested
from neurogeny.view.brain_panel import BrainPanel
from neurogeny.view.chrome import Chrome, Command
from neurogeny.view.pen import SMALLEST_WINDOW
from neurogeny.view.speed import PlaybackSpeed

_FRAME = 1 / 60
_SLICE = 0.04
"""The longest that input waits while a viewer works."""
_DRAWING_SHARE = 0.1
"""Of the time, when a viewer has more work than it can do."""

Point = tuple[int, int]


class Model(Protocol):
    speed: PlaybackSpeed

    @property
    def label(self) -> str:
        """For the names of files, such as `night-step-500`."""

    def work(self, elapsed: float, budget: float) -> bool:
        """Move on by `elapsed` seconds, in about `budget` seconds at most. True if it is in a hurry for more."""

    def seek(self, share: float) -> None: ...


class Painter(Protocol):
    chrome: Chrome
    brain: BrainPanel

    def draw(self, surface: Surface) -> None: ...


class Controls:
    """Turns events into calls. A viewer adds commands, and says what the mouse does in its own picture."""

    def __init__(
        self, model: Model, painter: Painter, commands: Sequence[Command], mouse_help: Sequence[tuple[str, str]]
    ):
        self.model, self.painter, self.open = model, painter, True
        self._pressed: Point | None = None
        self._neuron: int | None = None
        self._moved, speed = False, model.speed
        painter.chrome.mouse_help = [*mouse_help, ("drag a neuron", "move it"), ("click the timeline", "jump there")]
        painter.chrome.commands = [
            Command((pygame.K_SPACE,), "space", "pause or play", speed.toggle, "Pause"),
            Command((pygame.K_PERIOD,), ".", "take one step", speed.single_step, "Step"),
            Command((pygame.K_MINUS, pygame.K_KP_MINUS), "-", "slower", lambda: speed.change(-1), "Slower"),
            Command(
                (pygame.K_PLUS, pygame.K_EQUALS, pygame.K_KP_PLUS), "+", "faster", lambda: speed.change(1), "Faster"
            ),
            *commands,
            Command((pygame.K_g,), "G", "save the brain as GraphML", self._save_brain),
            Command((pygame.K_s,), "S", "save a screenshot", self._save_screenshot),
            Command((pygame.K_h, pygame.K_F1), "H", "show or hide this help", self._toggle_help, "Help"),
            Command((pygame.K_q,), "Q", "close the window", self._close),
        ]

    def click(self, point: Point) -> None: ...

    def drag(self, start: Point, change: Point) -> None: ...

    def scroll(self, point: Point, notches: float) -> None: ...

    def _close(self) -> None:
        self.open = False

    def _toggle_help(self) -> None:
        self.painter.chrome.helping = not self.painter.chrome.helping

    def _save(self, suffix: str, write: Callable[[Path], object]) -> None:
        path = unused_path(self.model.label + suffix)
        try:
            write(path)
            self.painter.chrome.notify(f"Saved {path}")
        except (NeurogenyError, pygame.error) as error:
            self.painter.chrome.notify(str(error))

    def _save_brain(self) -> None:
        if (graph := self.painter.brain.graph) is None:
            self.painter.chrome.notify("First click someone to follow")
        else:
            self._save(".graphml", lambda path: write_graph(graph, path))

    def _save_screenshot(self) -> None:
        def write(path: Path) -> None:
            surface = pygame.display.get_surface()
            assert surface
            with written_whole(path) as draft:
                pygame.image.save(surface, draft)

        self._save(".png", write)

    def handle(self, event: pygame.Event) -> None:
        chrome = self.painter.chrome
        if event.type == pygame.QUIT:
            self._close()
        elif event.type == pygame.KEYDOWN:
            chrome.helping &= event.key != pygame.K_ESCAPE
            for command in chrome.commands:
                if event.key in command.keys:
                    command.run()
        elif event.type == pygame.MOUSEWHEEL:
            self.scroll(pygame.mouse.get_pos(), event.precise_y)
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            self._pressed, self._moved, self._neuron = event.pos, False, self.painter.brain.neuron_at(event.pos)
        elif event.type == pygame.MOUSEMOTION and self._pressed:
            self._moved |= pygame.Vector2(event.pos).distance_to(self._pressed) > 4
            if self._neuron is not None:
                self.painter.brain.drag(self._neuron, event.pos)
            elif self._moved:
                self.drag(self._pressed, event.rel)
        elif event.type == pygame.MOUSEBUTTONUP and event.button == pygame.BUTTON_LEFT and self._pressed:
            self._release(self._pressed, event.pos)
            self._pressed = None

    def _release(self, start: Point, end: Point) -> None:
        chrome = self.painter.chrome
        if pressed := next((run for area, run in chrome.buttons if area.collidepoint(end) and not self._moved), None):
            pressed()
        elif chrome.helping:
            chrome.helping = False
        elif chrome.timeline.collidepoint(start):
            self.model.seek(min(max((end[0] - chrome.timeline.left) / chrome.timeline.width, 0), 1))
        elif not self._moved and self._neuron is None:
            self.click(end)


def run_window(title: str, controls: Controls, finished: Callable[[], bool] = bool) -> None:
    """Until the window is closed, a signal comes, or it is `finished`."""
    pygame.display.init()
    desktop = pygame.display.get_desktop_sizes()[0]
    size = [
        max(least, min(wanted, side - 80))
        for least, wanted, side in zip(SMALLEST_WINDOW, (1280, 800), desktop, strict=True)
    ]
    pygame.display.set_mode(size, pygame.RESIZABLE)
    pygame.display.set_caption(title)
    last = next_frame = time.perf_counter()
    hurried = False
    try:
        while controls.open and not stop_requested() and not finished():
            events = pygame.event.get()
            for event in events:
                controls.handle(event)
            started = time.perf_counter()
            answers = any(event.type != pygame.MOUSEMOTION or event.buttons[0] for event in events)
            if not (answers and hurried):
                hurried, last = controls.model.work(started - last, _SLICE if hurried else _FRAME / 2), started
            if answers or not hurried or time.perf_counter() >= next_frame:
                drawing, surface = time.perf_counter(), pygame.display.get_surface()
                assert surface
                controls.painter.draw(surface)
                pygame.display.flip()
                next_frame = drawing + (time.perf_counter() - drawing) / _DRAWING_SHARE
            if not hurried:
                time.sleep(max(0.0, started + _FRAME - 0.0005 - time.perf_counter()))
    finally:
        pygame.display.quit()
