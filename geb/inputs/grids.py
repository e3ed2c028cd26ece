"""Files with a row of the world's squares to a line: maps, and quantities' starting amounts."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from geb.engine import LARGEST_AMOUNT
from neurogeny.errors import InputError
from neurogeny.inputs import InputFile, read_lines

_LONGEST_LINE, _MOST_CHARACTERS = 10**5, 10**8


def _read(path: InputFile, length: int, parse: Callable[[str], Sequence[Any]]) -> np.ndarray:
    """Blank lines are skipped. `parse` gives a line's squares, or raises `ValueError` with the place in it."""
    rows = []
    for number, line in enumerate(read_lines(path, _MOST_CHARACTERS, _LONGEST_LINE), start=1):
        if not line.strip(' \t\n,;"'):
            continue
        try:
            rows.append(parse(line))
        except ValueError as error:
            raise InputError(f"{path}, line {number}, {error}") from None
        if len(rows[-1]) != length:
            raise InputError(f"{path}, line {number}: {len(rows[-1])} squares, but world.length is {length}")
        if len(rows) > length:
            raise InputError(f"{path}, line {number}: more than {length} rows, which is world.length")
    if len(rows) < length:
        raise InputError(f"{path} has {len(rows)} rows, but world.length is {length}")
    return np.array(rows)


def _cells(line: str) -> list[str]:
    """As a spreadsheet saves them, or else parted by spaces. With semicolons or tabs, a comma is part of a cell."""
    if not (separator := next((mark for mark in ";\t," if mark in line.strip()), "")):
        return line.split()
    return [cell.strip().strip('"') for cell in line.rstrip().rstrip(separator).split(separator)]


def _walls(line: str) -> Any:
    row = "".join(cell or "?" for cell in _cells(line)) if re.search("[;\t,]", line.strip()) else line.strip()
    if stray := re.search("[^.#]", row):
        raise ValueError(
            f"column {max(0, line.find(row)) + stray.start() + 1}: {stray[0]!r} is not . (open) or # (a wall)"
        )
    return np.frombuffer(row.encode(), np.uint8) == ord("#")


def _amounts(line: str) -> list[float]:
    amounts = []
    for place, text in enumerate(_cells(line), start=1):
        try:
            amounts.append(float(text))
        except ValueError:
            hint = ". Write numbers such as 0.5 and 1000, with one kind of separator" * bool(re.search("[, ]", text))
            raise ValueError(f"square {place}: {text[:20]!r} is not a number{hint}") from None
        if not abs(amounts[-1]) <= LARGEST_AMOUNT:
            raise ValueError(f"square {place}: {text[:20]} is not a finite number of up to {LARGEST_AMOUNT:g}")
    return amounts


def read_map(path: InputFile, length: int) -> np.ndarray:
    """By row and column, whether each square is a wall."""
    if (walls := _read(path, length, _walls)).all():
        raise InputError(f"{path} has no open square")
    return walls


def read_amounts(path: InputFile, length: int) -> np.ndarray:
    """Numbers, parted by spaces, tabs, commas or semicolons."""
    return _read(path, length, _amounts)
