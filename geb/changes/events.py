"""What `kill` and `introduce` do, and calling an event that is a plugin."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from geb.changes.schedule import Event, InRegion
from geb.inputs.founders import read_genotypes
from neurogeny.errors import InputError, NeurogenyError
from neurogeny.runs.stopping import abandonable

if TYPE_CHECKING:
    from geb.changes.editor import Editor
    from geb.engine import Engine

_MOST_GENOTYPES = 10**6


def region_of(event: Event, options: InRegion, length: int) -> np.ndarray:
    """Whether each square is in it, row by row."""
    column, row, width, height = options.region or (0, 0, length, length)
    if not (width and height and column + width <= length and row + height <= length):
        fault = f"does not lie within the world, which is {length} squares a side" if width and height else "is empty"
        raise InputError(
            f"{event.place}: region: {options.region} {fault}. "
            "A region is [first column, first row, width, height], counted from 0"
        )
    inside = np.zeros((length, length), bool)
    inside[row : row + height, column : column + width] = True
    return inside.ravel()


def introduced_by(event: Event, room: int) -> list[str]:
    options = event.options()
    try:
        genotypes = options.file.parsed(read_genotypes, _MOST_GENOTYPES)
    except InputError as error:
        raise InputError(f"{event.place}: file: {error}") from None
    if (count := options.count or len(genotypes)) > room:
        raise InputError(
            f"{event.place}: {count:,} organisms do not fit in {room:,} open squares: give a lower `count`"
        )
    return genotypes


def kill(event: Event, editor: "Editor", engine: "Engine") -> None:
    """That share of those in the region, to the nearest whole organism, chosen at random."""
    options = event.options()
    ids = engine.ids(np.flatnonzero(region_of(event, options, editor.length)))
    editor.remove_organism(editor.shuffled(ids)[: math.floor(options.share * len(ids) + 0.5)].tolist())


def introduce(event: Event, editor: "Editor", engine: "Engine", genotypes: Sequence[str]) -> None:
    """Into the region's empty squares at random, and then in place of its occupants, for as long as there is room."""
    options = event.options()
    if options.count:
        genotypes = [genotypes[place] for place in np.resize(editor.shuffled(range(len(genotypes))), options.count)]
    inside = np.flatnonzero(region_of(event, options, editor.length) & ~editor.walls.ravel())
    is_taken = np.isin(inside, engine.living())
    squares = np.concatenate([editor.shuffled(inside[~is_taken]), editor.shuffled(inside[is_taken])])[: len(genotypes)]
    editor.remove_organism(engine.ids(squares).tolist())
    for genotype, square in zip(genotypes, squares.tolist(), strict=False):
        editor.add_organism(genotype, (square % editor.length + 0.5, square // editor.length + 0.5))


def call_plugin(title: str, step: int, function: Callable[..., Any], subject: Any, parameters: Iterable[Any]) -> Any:
    """Whatever an event or a measure raises is reported under its name."""
    try:
        with abandonable():
            return function(subject, *parameters)
    except Exception as error:
        raise NeurogenyError(f"the {title} failed in step {step}: {error!r}") from error
