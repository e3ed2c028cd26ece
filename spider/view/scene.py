"""The arena in perspective, drawn from back to front with nothing but circles and polygons."""

import itertools
import math

import numpy as np
import pygame
from pygame import Color, Rect, Surface, Vector2

from neurogeny import palette
from neurogeny.view.pen import INK, Pen
from spider.body import rotated
from spider.view.playback import SpiderPlayback

_SKY, _TILES, _SHADOW = Color("#e3edf5"), (Color("#ddd5c2"), Color("#d0c7b1")), Color("#aaa28e")
_COLOURS = palette.VERMILION, palette.BLUE, palette.GREEN, palette.PURPLE
_FRONT_LEG_COLOUR = "#fafafa"
"""White, as in the paper."""
_NEAREST, _FARTHEST, _TILES_OUT = 0.3, 60, 13
_CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
_FACES = [(0, 1, 3, 2), (4, 5, 7, 6), (0, 1, 5, 4), (2, 3, 7, 6), (0, 2, 6, 4), (1, 3, 7, 5)]


class Camera:
    """A camera that orbits a point, which follows the chosen spider with a lag."""

    def __init__(self, size: float, spiders: int) -> None:
        """It starts far enough away to see so many spiders, of this size beside the paper's."""
        self.bearing, self.tilt, self.distance = 0.6, 0.5, min(7.5 * size * (spiders / 4) ** 0.45, _FARTHEST)
        self.size = size
        self._target: np.ndarray | None = None

    def orbit(self, change: tuple[int, int]) -> None:
        self.bearing += change[0] / 150
        self.tilt = min(max(self.tilt + change[1] / 200, 0.15), 1.5)

    def zoom(self, factor: float) -> None:
        self.distance = min(max(self.distance / factor, 3 * self.size), _FARTHEST)

    def aim(self, place: np.ndarray, size: tuple[int, int]) -> None:
        far = self._target is None or np.linalg.norm(place - self._target) > 2.5 * max(self.size, 1)
        self.centre = self._target = (
            place if far or self._target is None else self._target + 0.15 * (place - self._target)
        )
        level = np.array([math.cos(self.bearing), 0, math.sin(self.bearing)])
        forward, right = level * math.cos(self.tilt) - (0, math.sin(self.tilt), 0), np.cross(level, (0, 1, 0))
        self._axes, self._eye = (
            np.array([right, np.cross(forward, right), forward]),
            self.centre - self.distance * forward,
        )
        self._middle, self.focal_length = np.divide(size, 2), 1.25 * min(size)

    def project(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Places on the surface, and depths."""
        seen = (points - self._eye) @ self._axes.T
        return self._middle + self.focal_length * seen[..., :2] / np.maximum(seen[..., 2:], _NEAREST), seen[..., 2]


def _capsule(surface: Surface, colour: Color, start: Vector2, end: Vector2, radii: tuple[float, float]) -> None:
    pygame.draw.circle(surface, colour, start, radii[0])
    pygame.draw.circle(surface, colour, end, radii[1])
    if start.distance_to(end) > 0.5:
        across = (end - start).normalize().rotate(90)
        near, far = across * (radii[0] - 0.5), across * (radii[1] - 0.5)
        pygame.draw.polygon(surface, colour, [start + near, end + far, end - far, start - near])


class Scene:
    def __init__(self, playback: SpiderPlayback, smooth: bool) -> None:
        """A scene that is `smooth`, or small, is drawn at twice the size and then shrunk."""
        self.camera = Camera(playback.size, playback.count)
        self.area, self._smooth, self._canvas = Rect(), smooth, Surface((1, 1))
        self.heads = np.zeros((0, 2))
        """Where each spider is on the screen."""

    def draw(self, pen: Pen, area: Rect, playback: SpiderPlayback) -> None:
        self.area, scale = area, 2 if self._smooth or area.width * area.height < 400_000 else 1
        if self._canvas.size != (scale * area.width, scale * area.height):
            self._canvas = Surface((scale * area.width, scale * area.height))
        skeletons, scenery = playback.skeletons(), playback.evaluator.task.scenery
        x, _, z = skeletons[playback.chosen, 0]
        self.camera.aim(
            np.array([x, 0.6 * playback.trial.body.standing_height + scenery.height_at(x, z), z]), self._canvas.size
        )
        self._canvas.fill(_SKY)
        self._draw_ground(playback)
        self._draw_marks(playback, scale)
        shadows = skeletons + skeletons[..., 1:2] * (0.25, 0, 0.2)
        shadows[..., 1] = scenery.height_at(shadows[..., 0], shadows[..., 2])
        self._draw_bodies(playback, shadows, as_shadows=True)
        self._draw_bodies(playback, skeletons, as_shadows=False)
        if scale == 1:
            pen.surface.blit(self._canvas, area)
        else:
            pygame.transform.smoothscale(self._canvas, area.size, pen.surface.subsurface(area))
        self.heads = self.camera.project(skeletons[:, 0])[0] / scale + area.topleft
        self._draw_compass(pen, area)

    def _draw_ground(self, playback: SpiderPlayback) -> None:
        scenery = playback.evaluator.task.scenery
        side = (2.0 if scenery.heights is None else scenery.spacing) * 2 ** int(self.camera.distance // 16)
        shift = 0 if scenery.heights is None else (np.array(scenery.heights.shape) - 1) / 2 % 1 * scenery.spacing
        middle = np.round(self.camera.centre[[0, 2]] / side).astype(int)
        cells = np.moveaxis(np.indices((2 * _TILES_OUT + 1,) * 2), 0, -1) - _TILES_OUT + middle
        x, z = np.moveaxis(cells * side + shift, -1, 0)
        heights = scenery.height_at(x, z)
        points, depths = self.camera.project(np.stack([x, heights, z], axis=-1))

        def around(grid: np.ndarray) -> np.ndarray:
            return np.stack([grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]], axis=2)

        quads, (width, height) = around(points), self._canvas.size
        away = np.hypot(x - self.camera.centre[0], z - self.camera.centre[2])[:-1, :-1] / (side * _TILES_OUT)
        shown = (around(depths).max(axis=2) > _NEAREST) & (away < 1) & (quads.max(axis=2) > 0).all(axis=2)
        shown &= (quads.min(axis=2) < (width, height)).all(axis=2)
        light = 1 + 0.7 * np.clip((heights[1:, 1:] - heights[:-1, :-1]) / side, -0.35, 0.15)
        fog = np.clip(2.2 * away - 1.2, 0, 1)[..., None]
        tints = np.array([tile[:3] for tile in _TILES])[cells[:-1, :-1].sum(axis=2) % 2] * light[..., None]
        colours = (tints * (1 - fog) + fog * _SKY[:3]).clip(0, 255).astype(int)[shown]
        order = np.argsort(-depths[:-1, :-1][shown])
        for colour, quad in zip(colours[order].tolist(), quads[shown][order].tolist(), strict=True):
            pygame.draw.polygon(self._canvas, colour, quad)

    def _draw_marks(self, playback: SpiderPlayback, scale: int) -> None:
        """Trails, and the chosen spider's goal."""
        scenery = playback.evaluator.task.scenery
        if len(playback.trails) > 1:
            trails = np.array(playback.trails).transpose(1, 0, 2)
            trails[..., 1] = scenery.height_at(trails[..., 0], trails[..., 2])
            for colour, points, depths in zip(itertools.cycle(_COLOURS), *self.camera.project(trails)):
                near = (depths > _NEAREST) & (depths < 3.2 * self.camera.distance)
                if len(recent := points[np.flatnonzero(~near).max(initial=-1) + 1 :]) > 1:
                    pygame.draw.lines(self._canvas, _TILES[1].lerp(colour, 0.5), False, recent.tolist(), 2 * scale)
        if (goals := playback.evaluator.task.goals(playback.trial.moment)) is not None:
            x, z = goals[:, playback.chosen] + playback.trial.origin[[0, 2], playback.chosen]
            (foot, top), depths = self.camera.project(np.array([[x, 0, z], [x, 2, z]]))
            if depths.min() > _NEAREST:
                pygame.draw.line(self._canvas, INK, foot, top, 2 * scale)
                pygame.draw.circle(
                    self._canvas,
                    _COLOURS[playback.chosen % len(_COLOURS)],
                    top,
                    0.25 * self.camera.focal_length / depths[1],
                )

    def _solid_faces(self, playback: SpiderPlayback) -> list[tuple[float, Color, list, float]]:
        """Each with its depth and colour, and either corners or a centre and a radius."""
        faces = []
        for solid, pose in zip(playback.evaluator.task.scenery.solids, playback.trial.arena.solids(), strict=True):
            points, depths = self.camera.project(rotated(_CORNERS * solid.size, pose[3:]) + pose[:3])
            if depths.min() > _NEAREST and solid.shape == "sphere":
                radius = solid.size[0] / 2 * self.camera.focal_length / depths.mean()
                faces.append((depths.mean(), Color(palette.ORANGE), points.mean(axis=0).tolist(), radius))
            elif depths.min() > _NEAREST:
                for place, face in enumerate(map(list, _FACES)):
                    shade = Color(palette.GREY).lerp("white" if place == 3 else INK, 0.08 * (1 + place))
                    faces.append((depths[face].mean(), shade, points[face].tolist(), 0.0))
        return faces

    def _draw_bodies(self, playback: SpiderPlayback, skeletons: np.ndarray, as_shadows: bool) -> None:
        points, depths = (part.tolist() for part in self.camera.project(skeletons))
        parts: list[tuple] = [] if as_shadows else self._solid_faces(playback)
        body = playback.trial.body
        for spider, (first, second, (radius, _, _), leg) in itertools.product(range(len(points)), body.bones):
            near, far = depths[spider][first], depths[spider][second]
            if min(near, far) > self.camera.size:
                colour = Color(
                    _FRONT_LEG_COLOUR
                    if leg is not None and body.legs[leg] in ("R0", "L0")
                    else _COLOURS[spider % len(_COLOURS)]
                )
                ends = Vector2(points[spider][first]), Vector2(points[spider][second])
                radii = radius * self.camera.focal_length / near, radius * self.camera.focal_length / far
                parts.append(((near + far) / 2, colour, ends, radii))
        for depth, colour, shape, size in sorted(parts, key=lambda part: -part[0]):
            if as_shadows:
                if depth < 3 * self.camera.distance:
                    _capsule(self._canvas, _SHADOW, shape[0], shape[1], (0.8 * size[0], 0.8 * size[1]))
            elif isinstance(size, tuple):
                self._draw_lit_capsule(colour, shape, size)
            elif size:
                pygame.draw.circle(self._canvas, colour, shape, size)
            else:
                pygame.draw.polygon(self._canvas, colour, shape)

    def _draw_lit_capsule(self, colour: Color, ends: tuple[Vector2, Vector2], radii: tuple[float, float]) -> None:
        """Narrower and lighter layers, shifted toward the light, make it look round."""
        layers = (
            (1, colour.lerp(INK, 0.45)),
            (0.84, colour.lerp(INK, 0.15)),
            (0.62, colour),
            (0.25, colour.lerp("white", 0.35)),
        )
        for share, tint in layers:
            start, end = (
                point - Vector2(0.35, 0.45) * radius * (1 - share) for point, radius in zip(ends, radii, strict=True)
            )
            _capsule(self._canvas, tint, start, end, (radii[0] * share, radii[1] * share))

    def _draw_compass(self, pen: Pen, area: Rect) -> None:
        centre, north = (
            Vector2(area.topright) + Vector2(-pen.px(36), pen.px(36)),
            Vector2(0, -1).rotate_rad(-self.camera.bearing),
        )
        pygame.draw.aacircle(pen.surface, "white", centre, pen.px(26))
        needle = [centre + north.rotate(turn) * pen.px(length) for turn, length in ((0, 11), (160, 14), (200, 14))]
        pygame.draw.polygon(pen.surface, palette.VERMILION, needle)
        pygame.draw.aalines(pen.surface, palette.VERMILION, True, needle)
        pen.text("N", 11, bold=True, center=centre + north * pen.px(18))
