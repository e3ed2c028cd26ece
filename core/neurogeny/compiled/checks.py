"""The two ways in which mistakes in compiled code are caught: it fails to compile, or in checked mode it raises.

`NEUROGENY_CHECKED=1` turns checked mode on. Spans then know their lengths, and going past one raises `IndexError`.
When it is off, none of that is in the machine code.
"""

import os
from typing import Any

import numba
from numba import types

CHECKED = os.environ.get("NEUROGENY_CHECKED", "") not in ("", "0")


def require(condition: Any, message: str) -> None:
    """Refuse to compile something that is not supported."""
    if not condition:
        raise numba.TypingError(message)


def require_integers(*kinds: Any) -> None:
    """numba would round a float without a word, and it makes one of any mix of signed and unsigned words."""
    for kind in kinds:
        require(isinstance(kind, types.Integer | types.Boolean), f"expected an integer, not {kind}")


def require_index(kind: Any) -> None:
    require(isinstance(kind, types.Integer), f"an index must be an integer, not {kind}")
    require(getattr(kind, "literal_value", 0) >= 0, "an index cannot be negative: nothing counts from the end")
