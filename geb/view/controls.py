"""Geb's own keys, and what the mouse does on the torus."""

import itertools
from collections.abc import Callable

import numpy as np
import pygame

from geb.view.colours import colour_modes
from geb.view.painter import GebPainter
from neurogeny.view.chrome import Command
from neurogeny.view.window import Controls, Point


class GebControls(Controls):
    def __init__(self, painter: GebPainter) -> None:
        self._painter, self._playback, self._torus = painter, painter.playback, painter.torus
        playback = self._playback
        commands = [
            Command((pygame.K_c,), "C", "colour by action, species, age or genotype", self._next_colour, "Colour"),
            Command((pygame.K_o,), "O", "follow the oldest", playback.follow_oldest),
            Command(
                (pygame.K_k,), "K", "follow its child", self._or_say(playback.follow_child, "It has no living child")
            ),
            Command(
                (pygame.K_n,), "N", "follow the next of its species", self._or_say(playback.follow_kin, "None is left")
            ),
            Command((pygame.K_ESCAPE,), "Esc", "stop following", lambda: playback.follow(None)),
            Command((pygame.K_0, pygame.K_HOME), "0", "show the whole world", self._torus.reset),
        ]
        super().__init__(
            playback, painter, commands, [("click", "follow an organism"), ("drag, wheel", "pan and zoom")]
        )

    def _or_say(self, attempt: Callable[[], bool], message: str) -> Callable[[], object]:
        return lambda: None if attempt() else self._painter.chrome.notify(message)

    def _next_colour(self) -> None:
        modes = colour_modes(self._playback)
        # An event may have taken away the quantity that it showed.
        self._painter.mode = dict(itertools.pairwise(modes)).get(self._painter.mode, modes[0])

    def click(self, point: Point) -> None:
        population, length = self._playback.population, self._playback.run.scenario.world.length
        if self._torus.area.collidepoint(point) and len(population):
            offsets = np.column_stack([population.x, population.y]) - self._torus.place_at(point)
            distances = np.hypot(*((offsets + length / 2) % length - length / 2).T)
            self._playback.follow(int(distances.argmin()) if distances.min() < 1 else None)

    def drag(self, start: Point, change: Point) -> None:
        if self._torus.area.collidepoint(start):
            self._torus.pan(change)

    def scroll(self, point: Point, notches: float) -> None:
        if self._torus.area.collidepoint(point):
            self._torus.zoom(point, 1.25**notches)
