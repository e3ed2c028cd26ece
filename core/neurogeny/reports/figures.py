"""The style of every plot, and plots as files or as parts of a page.

pyplot is never used, so no display is needed and a user's own settings are left alone.
"""

import base64
import contextlib
import io
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import matplotlib.style
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import FuncFormatter, MaxNLocator

from neurogeny.outputs import PICTURE_FORMATS, format_of, written_whole
from neurogeny.palette import CATEGORIES

INK, MUTED, RULE = "#1c2430", "#66707d", "#d9dee4"

_STYLE = {
    "axes.axisbelow": True,
    "axes.edgecolor": RULE,
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.labelcolor": MUTED,
    "axes.prop_cycle": cycler(color=CATEGORIES),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "axes.titleweight": "bold",
    "axes.xmargin": 0.0,
    "figure.constrained_layout.use": True,
    "font.size": 9.5,
    "grid.color": "#edf0f3",
    "legend.frameon": False,
    "lines.linewidth": 1.6,
    "svg.hashsalt": "neurogeny",
    "text.color": INK,
    # A run may be named `$x^$`. Names are never formulas.
    "text.parse_math": False,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
}


class ShownFigure(Figure):
    """A notebook shows a plain `Figure` only once pyplot has been used."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return _as_png(self), {"width": shown_width(self)}


@contextlib.contextmanager
def plot_style() -> Iterator[None]:
    """Whatever is drawn inside this block has the project's style, and its text is never read as a formula."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


@contextlib.contextmanager
def plot(width: float = 9.0, height: float = 3.2, **grid: Any) -> Iterator[tuple[Figure, Any]]:
    """A styled figure, sized in inches, and its axes. `grid` goes to `Figure.subplots`. Draw inside the block.

    >>> with plot(nrows=2, sharex=True) as (figure, (upper, lower)):
    ...     lines = upper.plot([0, 1], [3, 4])
    """
    with plot_style():
        figure = ShownFigure(figsize=(width, height))
        yield figure, figure.subplots(**grid)


def count_ticks(axis: Axis) -> None:
    """Mark an axis of steps or other counts at whole numbers, written as 500, 20k or 1.5M."""
    axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    axis.set_major_formatter(FuncFormatter(_short_count))


def save_figure(figure: Figure, path: str | Path) -> None:
    """Write a .png or .svg file."""
    suffix = format_of(path, PICTURE_FORMATS)
    with written_whole(path) as draft:
        _render(figure, draft, suffix[1:])


def figure_uri(figure: Figure) -> str:
    """The figure as a PNG `data:` address. Unlike SVG, its size does not grow with the number of points plotted."""
    return "data:image/png;base64," + base64.b64encode(_as_png(figure)).decode()


def shown_width(figure: Figure) -> int:
    """In a page's pixels."""
    return round(figure.get_figwidth() * 108)


def _as_png(figure: Figure) -> bytes:
    _render(figure, picture := io.BytesIO(), "png")
    return picture.getvalue()


def _render(figure: Figure, target: Path | IO[bytes], kind: str) -> None:
    with plot_style():
        figure.savefig(target, format=kind, dpi=160, metadata={"Date": None} if kind == "svg" else None)


def _short_count(value: float, _: object) -> str:
    for size, letter in (1e9, "G"), (1e6, "M"), (1e3, "k"):
        if abs(value) >= size:
            return f"{value / size:.7g}{letter}"
    return f"{value:g}"
