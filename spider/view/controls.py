"""The spider viewer's own keys, and what the mouse does in the arena."""

import numpy as np
import pygame

from neurogeny.view.chrome import Command
from neurogeny.view.window import Controls, Point
from spider.view.painter import SpiderPainter


class SpiderControls(Controls):
    def __init__(self, painter: SpiderPainter) -> None:
        self._playback, self._scene = playback, scene = painter.playback, painter.scene

        def switch_engine() -> None:
            if not playback.switch_engine():
                painter.chrome.notify("Only one engine can run this here")

        commands = [
            Command((pygame.K_LEFT,), "left", "turn the spider to its left", lambda: playback.turn(-90)),
            Command((pygame.K_RIGHT,), "right", "turn the spider to its right", lambda: playback.turn(90), "Turn"),
            Command(
                (pygame.K_UP,), "up", "shove it away from you", lambda: playback.shove(scene.camera.bearing), "Shove"
            ),
            Command((pygame.K_TAB, pygame.K_n), "N", "follow the next spider", playback.choose_next),
            Command((pygame.K_x,), "X", "cut or restore the senses", playback.toggle_senses),
            Command((pygame.K_e,), "E", "switch engine", switch_engine),
            Command((pygame.K_r,), "R", "start again", playback.restart),
        ]
        super().__init__(playback, painter, commands, [("click", "follow a spider"), ("drag, wheel", "orbit and zoom")])

    def click(self, point: Point) -> None:
        distances = np.hypot(*(self._scene.heads - point).T)
        if self._scene.area.collidepoint(point) and distances.min() < 80:
            self._playback.chosen = int(distances.argmin())

    def drag(self, start: Point, change: Point) -> None:
        if self._scene.area.collidepoint(start):
            self._scene.camera.orbit(change)

    def scroll(self, point: Point, notches: float) -> None:
        self._scene.camera.zoom(1.15**notches)
