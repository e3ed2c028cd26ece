"""The world's picture: organisms as filled arcs whose points give their headings, on a torus that can be zoomed."""

import functools
import itertools
import math

import numpy as np
import pygame
from pygame import Rect, Surface

from geb.engine import DEATH, KILL, Engine
from geb.organisms.population import Population
from geb.view.colours import Colouring
from geb.view.playback import GebPlayback
from neurogeny.palette import GREEN, PURPLE
from neurogeny.view.pen import ACCENT, INK, PANEL

BIRTH_COLOUR, DEATH_COLOUR, WALL_COLOUR = "#cfeedd", PURPLE, "#6b7580"
_HEADINGS, _SMOOTHING = 48, 4
_FEWEST_SQUARES = 4


@functools.lru_cache(maxsize=4 * _HEADINGS)
def _arc(size: int, heading: int) -> Surface:
    big, angle = size * _SMOOTHING, 2 * math.pi * heading / _HEADINGS
    surface = Surface((big, big), pygame.SRCALPHA)
    surface.fill((255, 255, 255, 0))
    tip = pygame.Vector2(0, -0.48 * big)
    outline = [tip, *(tip + pygame.Vector2(0, 0.84 * big).rotate(turn) for turn in range(-24, 25, 6))]
    pygame.draw.polygon(surface, "white", [point.rotate_rad(angle) + (big / 2, big / 2) for point in outline])  # noqa: RUF005
    return pygame.transform.smoothscale(surface, (size, size))


@functools.lru_cache(maxsize=16 * _HEADINGS)
def _sprite(size: int, colour: str, heading: int) -> Surface:
    sprite = _arc(size, heading).copy()
    sprite.fill(colour, special_flags=pygame.BLEND_RGBA_MULT)
    return sprite


@functools.lru_cache(maxsize=8)
def _mark(size: int, colour: str) -> Surface:
    """A disc for a birth, and a cross for a death."""
    big = size * _SMOOTHING
    surface = Surface((big, big), pygame.SRCALPHA)
    surface.fill((*pygame.Color(colour)[:3], 0))
    if colour != BIRTH_COLOUR:
        for start, end in ((0.25, 0.25), (0.75, 0.75)), ((0.25, 0.75), (0.75, 0.25)):
            pygame.draw.line(surface, colour, pygame.Vector2(start) * big, pygame.Vector2(end) * big, max(3, big // 8))
    else:
        pygame.draw.circle(surface, BIRTH_COLOUR, (big / 2, big / 2), big / 2)
    return pygame.transform.smoothscale(surface, (size, size))


class Torus:
    def __init__(self, length: int) -> None:
        self._length, self.area = length, Rect(0, 0, 1, 1)
        self.reset()

    def reset(self) -> None:
        self._span, self._corner = float(self._length), np.zeros(2)

    @property
    def _pixels(self) -> float:
        """In a square's side."""
        return self.area.width / self._span

    def place_at(self, point: tuple[int, int]) -> np.ndarray:
        return (self._corner + np.subtract(point, self.area.topleft) / self._pixels) % self._length

    def look_at(self, place: tuple[float, float], span: float) -> None:
        self._span, self._corner = span, np.subtract(place, span // 2) % self._length

    def pan(self, change: tuple[int, int]) -> None:
        self._corner = (self._corner - np.divide(change, self._pixels)) % self._length

    def zoom(self, point: tuple[int, int], factor: float) -> None:
        """The place under the point stays there."""
        before = self.place_at(point)
        self._span = min(max(self._span / factor, _FEWEST_SQUARES), self._length)
        self._corner = (self._corner + before - self.place_at(point)) % self._length

    def _on_screen(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which places show, and at what points. One that crosses an edge of the torus shows on both sides."""
        which, offsets = np.arange(len(x)), (np.column_stack([x, y]) - self._corner + 0.5) % self._length - 0.5
        for axis in range(2):
            again = offsets[:, axis] + self._length < self._span + 0.5
            repeats = offsets[again] + np.eye(2)[axis] * self._length
            which, offsets = np.concatenate([which, which[again]]), np.concatenate([offsets, repeats])
        inside = (offsets < self._span + 0.5).all(axis=1)
        return which[inside], offsets[inside] * self._pixels + self.area.topleft

    def _centres(self, squares: np.ndarray) -> np.ndarray:
        return self._on_screen(squares % self._length + 0.5, squares // self._length + 0.5)[1]

    def _stamp(self, surface: Surface, images: object, points: np.ndarray, size: int) -> None:
        xs, ys = (points - size / 2 + 0.5).astype(int).T.tolist()
        surface.fblits(zip(images, zip(xs, ys, strict=True), strict=False))  # type: ignore[call-overload]

    def draw(self, surface: Surface, area: Rect, engine: Engine, population: Population, colouring: Colouring) -> None:
        self.area = area
        surface.set_clip(area)
        surface.fill(PANEL, area)
        self._draw_ground(surface, engine)
        size, events = max(2, round(self._pixels)), engine.events()
        if size >= 6:
            births = self._centres(events["square"][events["child"] >= 0])
            self._stamp(surface, itertools.repeat(_mark(size, BIRTH_COLOUR)), births, size)
        which, points = self._on_screen(population.x, population.y)
        headings = np.rint(population.headings[which] * _HEADINGS / 360).astype(int) % _HEADINGS
        kinds, members = np.unique(colouring.classes[which] * _HEADINGS + headings, return_inverse=True)
        grown = size + (size < 10)
        sprites = [_sprite(grown, colouring.keys[kind // _HEADINGS][0], kind % _HEADINGS) for kind in kinds.tolist()]
        self._stamp(surface, map(sprites.__getitem__, members.tolist()), points, grown)
        for kind, colour in (KILL, INK), (DEATH, DEATH_COLOUR):
            deaths = self._centres(events["square"][events["kind"] == kind])
            self._stamp(surface, itertools.repeat(_mark(size, colour)), deaths, size)
        surface.set_clip(None)

    def picture(self, pixels: int, engine: Engine, population: Population, colouring: Colouring) -> np.ndarray:
        """Red, green and blue, by row and column."""
        self.draw(surface := Surface((pixels, pixels)), surface.get_rect(), engine, population, colouring)
        return pygame.surfarray.array3d(surface).swapaxes(0, 1)

    def _draw_ground(self, surface: Surface, engine: Engine) -> None:
        """The grid, over the walls and the first quantity that a plugin keeps for squares."""
        pixels = self._pixels
        start = -(self._corner % 1) * pixels + self.area.topleft
        ground, walls = (
            [name for name, on_organisms in engine.quantities.items() if not on_organisms],
            engine.spec.walls,
        )
        if ground or walls is not None:
            columns, rows = (self._corner.astype(int)[:, None] + np.arange(math.ceil(self._span) + 1)) % self._length
            squares = rows * self._length + columns[:, None]
            amounts = engine.amounts(ground[0]) if ground else np.zeros(self._length**2)
            shades = np.clip(amounts[squares] / max(1, amounts.max()), 0, 1)
            colours = 255 - 0.3 * shades[..., None] * (255 - np.array(pygame.Color(GREEN)[:3]))
            if walls is not None:
                colours[walls.ravel()[squares]] = pygame.Color(WALL_COLOUR)[:3]
            tiles = pygame.surfarray.make_surface(colours)
            surface.blit(pygame.transform.scale(tiles, (round(len(rows) * pixels),) * 2), start)
        for line in range(math.ceil(self._span) + 1 if pixels >= 12 else 0):
            x, y = start + line * pixels
            pygame.draw.line(surface, "#edf0f3", (x, self.area.top), (x, self.area.bottom))
            pygame.draw.line(surface, "#edf0f3", (self.area.left, y), (self.area.right, y))

    def draw_followed(self, surface: Surface, playback: GebPlayback) -> None:
        if not (followed := playback.see_followed()):
            return
        seen, here = followed.seen, np.array([followed.seen.x[followed.place], followed.seen.y[followed.place]])
        offsets = np.zeros((0, 2))
        if not followed.fate:
            sensed = np.searchsorted(seen.squares, playback.sensed_squares(followed))
            offsets = (np.column_stack([seen.x[sensed], seen.y[sensed]]) - here + self._length / 2) % self._length
            offsets = (offsets - self._length / 2) * self._pixels
        surface.set_clip(self.area)
        for point in self._on_screen(here[:1], here[1:])[1]:
            for offset in offsets:
                pygame.draw.aaline(surface, INK, point, point + offset)
                pygame.draw.aacircle(surface, INK, point + offset, max(1.5, self._pixels / 12))
            pygame.draw.aacircle(surface, INK if followed.fate else ACCENT, point, max(8, 0.75 * self._pixels), 3)
        surface.set_clip(None)
