"""Finding out whether a window can be shown."""

import os
import sys

import pygame

from neurogeny.errors import InputError


def require_display(command: str) -> None:
    asked = os.environ.get("SDL_VIDEODRIVER")
    # With no display SDL would fall back on drawing to nowhere, after complaining on stderr.
    if asked or sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        try:
            pygame.display.init()
            if asked or pygame.display.get_driver() not in ("offscreen", "dummy"):
                return
        except pygame.error:
            pass
    raise InputError(f"there is no display for a window; `{command} film RUN --out FILE.gif` needs none")
