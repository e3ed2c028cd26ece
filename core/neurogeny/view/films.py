"""Writing frames as a GIF, an MP4 or a PNG, one at a time, so that memory stays flat."""

from collections.abc import Callable, Iterator
from pathlib import Path

import pygame
from PIL import GifImagePlugin, Image, ImageChops
from pygame import Surface

from neurogeny.errors import require
from neurogeny.outputs import format_of, written_whole
from neurogeny.runs.progress import progress_display


class Film:
    """Making one checks its format, before any work is done."""

    def __init__(self, path: Path, seconds: float, size: tuple[int, int]) -> None:
        self._path, self._seconds, self.format = path, seconds, format_of(path, (".gif", ".mp4", ".png"))
        self._size = (size[0] & ~1, size[1] & ~1) if self.format == ".mp4" else size
        if self.format == ".mp4":
            require("imageio_ffmpeg", "video", "an MP4 film")

    def shoot(self, rate: int, draw: Callable[[Surface], None], move_on: Callable[[], object]) -> None:
        """`rate` is in frames a second."""
        surface, count = Surface(self._size), 1 if self.format == ".png" else max(1, round(self._seconds * rate))

        def frames() -> Iterator[Image.Image]:
            with progress_display(quiet_seconds=1) as show:
                for frame in range(count):
                    if frame:
                        move_on()
                    draw(surface)
                    yield Image.frombytes("RGB", self._size, pygame.image.tobytes(surface, "RGB"))
                    show(lambda: (frame / count, f"frame {frame:,} of {count:,}"))  # noqa: B023

        with written_whole(self._path) as draft:
            if self.format == ".png":
                next(frames()).save(draft)
            else:
                (_write_gif if self.format == ".gif" else _write_mp4)(draft, frames(), self._size, rate)


def _write_gif(path: Path, frames: Iterator[Image.Image], size: tuple[int, int], rate: int) -> None:
    """Pillow's own `save` would hold every frame. Pixels that have not changed are transparent, to keep it small."""
    unchanged, previous = 255, None
    with path.open("wb") as file:
        for frame in frames:
            indexed = frame.quantize(unchanged, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
            palette = indexed.getpalette() or []
            indexed.putpalette(palette + [0] * (768 - len(palette)))
            if previous is None:
                file.writelines(GifImagePlugin.getheader(indexed, info={"loop": 0})[0])
            else:
                changes = ImageChops.difference(frame, previous).convert("L", (1, 1, 1, 0))
                indexed.paste(unchanged, changes.point(lambda change: 255 * (change == 0)))
            options = {"duration": 1000 / rate, "transparency": unchanged, "disposal": 1, "include_color_table": True}
            parts = GifImagePlugin.getdata(indexed, (0, 0), **options)
            file.writelines(parts)
            parts.clear()  # It belongs to a class, which would live until the next full collection.
            previous = frame
        file.write(b";")


def _write_mp4(path: Path, frames: Iterator[Image.Image], size: tuple[int, int], rate: int) -> None:
    ffmpeg = require("imageio_ffmpeg", "video", "an MP4 film")
    writer = ffmpeg.write_frames(str(path.absolute()), size, fps=rate, quality=7, macro_block_size=2)
    writer.send(None)
    try:
        for frame in frames:
            writer.send(frame.tobytes())
    finally:
        writer.close()
