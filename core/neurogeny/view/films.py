"""Writing frames as a GIF, an MP4 or a PNG, one at a time, so that memory stays flat."""

import base64
import numbers
import tempfile
from collections.abc import Callable, Iterator, Sized
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pygame
from PIL import GifImagePlugin, Image, ImageChops
from pygame import Surface

from neurogeny.errors import InputError, require
from neurogeny.outputs import format_of, written_whole
from neurogeny.runs.progress import Describe, progress_display
from neurogeny.values import whole

_LONGEST_CLIP = 120


class Film:
    """Making one checks its format, before any work is done."""

    def __init__(self, path: Path, seconds: float, size: tuple[int, int]) -> None:
        if not (320 <= size[0] <= 3840 and 200 <= size[1] <= 2160):
            raise InputError(f"a film's size is from 320x200 to 3840x2160, not {size[0]}x{size[1]}")
        self._path, self._seconds, self.format = path, seconds, format_of(path, (".gif", ".mp4", ".png"))
        self._size = (size[0] & ~1, size[1] & ~1) if self.format == ".mp4" else size
        if self.format == ".mp4":
            require("imageio_ffmpeg", "an MP4 film")

    def shoot(self, rate: int, draw: Callable[[Surface], None], move_on: Callable[[], object]) -> None:
        """`rate` is in frames a second."""
        surface, count = Surface(self._size), 1 if self.format == ".png" else max(1, round(self._seconds * rate))

        def frames(show: Callable[[Describe], None]) -> Iterator[Image.Image]:
            for frame in range(count):
                show(lambda: (frame / count, f"frame {frame:,} of {count:,}"))  # noqa: B023
                if frame:
                    move_on()
                draw(surface)
                yield Image.frombytes("RGB", self._size, pygame.image.tobytes(surface, "RGB"))

        with written_whole(self._path) as draft, progress_display(quiet_seconds=1) as show:
            if self.format == ".png":
                next(frames(show)).save(draft)
            else:
                (_write_gif if self.format == ".gif" else _write_mp4)(draft, frames(show), self._size, rate)


@dataclass(frozen=True, repr=False)
class Clip:
    """A GIF in memory, which plays in a notebook."""

    data: bytes

    @classmethod
    def shot(cls, seconds: float, size: tuple[int, int], shoot: Callable[[Film], None]) -> Self:
        if not (isinstance(seconds, numbers.Real) and 0 < float(seconds) <= _LONGEST_CLIP):
            raise InputError(
                f"seconds is a number up to {_LONGEST_CLIP}, not {seconds!r}. The film command goes longer"
            )
        if isinstance(size, str) or not isinstance(size, Sized) or len(size) != 2:
            raise InputError(f"size is (width, height) in pixels, not {size!r}")
        with tempfile.TemporaryDirectory() as folder:
            shoot(Film(path := Path(folder, "clip.gif"), seconds, (whole(size[0], "size"), whole(size[1], "size"))))
            return cls(path.read_bytes())

    @property
    def uri(self) -> str:
        return "data:image/gif;base64," + base64.b64encode(self.data).decode()

    def save(self, path: str | Path) -> None:
        format_of(path, (".gif",))
        with written_whole(path) as draft:
            draft.write_bytes(self.data)

    def __repr__(self) -> str:
        return f"<GIF of {len(self.data) / 1000:,.0f} kB>"

    def _repr_html_(self) -> str:
        return f'<img src="{self.uri}" style="max-width: 100%" alt="">'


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
    ffmpeg = require("imageio_ffmpeg", "an MP4 film")
    writer = ffmpeg.write_frames(str(path.absolute()), size, fps=rate, quality=7, macro_block_size=2)
    writer.send(None)
    try:
        for frame in frames:
            writer.send(frame.tobytes())
    finally:
        writer.close()
