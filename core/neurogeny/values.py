"""Numbers and paths as people have them: from numpy or pandas, written as 8.0 or 1e6, or starting with `~`."""

import hashlib
import numbers
import os
import random
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from neurogeny.errors import InputError

SEEDS = 2**63


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def plain(value: Any) -> Any:
    """The same value in Python's own types, with whole numbers as `int`.

    >>> plain({"steps": 1e6, "gains": (0.5, 2.0)})
    {'steps': 1000000, 'gains': [0.5, 2]}
    """
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [plain(inner) for inner in value]
    if isinstance(value, numbers.Real) and not isinstance(value, int):
        number = float(value)
        return int(number) if number.is_integer() and abs(number) < SEEDS else number
    return value


def whole(value: Any, name: str, least: int = 0) -> int:
    """An argument called `name` as an `int`, if it is a whole number from `least` up."""
    number = value if type(value) is int else plain(value)
    if type(number) is not int or number < least:
        raise InputError(f"{name} should be a whole number from {least} up, not {number!r}")
    return number


def as_path(path: str | os.PathLike[str]) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"a path is text or a Path, not {type(path).__name__}")
    return Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib raises for a name such as `~draft`)


def as_seed(value: Any, least: int = 0) -> int:
    """A seed that a run can record, from anything that Mesa takes as `rng` or `seed`.

    Whole numbers from `least` up to 2**63 stay as they are.
    """
    import numpy as np

    value = plain(value)
    if isinstance(value, int) and least <= value < SEEDS:
        return int(value)
    if isinstance(value, int | float | str | bytes | bytearray):
        return int.from_bytes(hashlib.sha256(repr(value).encode()).digest()[:8]) % SEEDS
    if isinstance(value, random.Random):
        return value.getrandbits(31)
    if isinstance(value, np.random.RandomState):
        return int(value.randint(2**31 - 1))
    try:
        return int(np.random.default_rng(value).integers(2**31))
    except (TypeError, ValueError) as error:
        raise InputError(f"seed: {value!r} cannot seed a run: {error}") from None
