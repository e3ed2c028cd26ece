"""Rules and the tokens of the paper's Table 1, as text and as the bytes that compiled code reads.

A genotype is a tuple of packed rules. Relatives share most of them, so a population costs little to keep or send.
"""

import itertools
import math
import re
import struct
from typing import NamedTuple

import numpy as np

from neurogeny.errors import InputError, suggestion
from neurogeny.grammars.lbrain.settings import MAX_TOKENS

OPERATORS = (
    *("+", "-", "*", "/", "enter", "roll", "swap", ">", "<", ">=", "<=", "=="),
    *("or", "and", "xor", "not", "enter-bool", "roll-bool", "swap-bool"),
)
CONSTANTS = ("float", "bool", "in", "out")
COUNTERS = ("ifjump", "nop", "end")
SPECIALS = ("xpos", "ypos", "zpos", "division-axis", "division-count", "is-synaptogenesis")
CLASSES = (OPERATORS, CONSTANTS, COUNTERS, SPECIALS)
TOKENS = tuple(itertools.chain(*CLASSES))
CODES = {name: code for code, name in enumerate(TOKENS)}
HEADER = 4
"""A packed rule is 32-bit floats: predicate, successors and the count of tokens, then each token's code and value."""

Genotype = tuple[bytes, ...]
Token = tuple[float, float]

_LARGEST = 1e30
_WORDS = {name: (CODES[name], 0) for name in TOKENS if name not in CONSTANTS}
_WORDS |= {word: (CODES["bool"], word[0] == "t") for word in ("true", "false", "t", "f")}


class Rule(NamedTuple):
    """A cell of type `predicate` divides into the two `successors` if the `condition` gives true."""

    predicate: int
    successors: tuple[int, int]
    condition: tuple[Token, ...]

    def packed(self) -> bytes:
        numbers = self.predicate, *self.successors, len(self.condition), *itertools.chain(*self.condition)
        return struct.pack(f"<{len(numbers)}f", *numbers)

    @classmethod
    def unpacked(cls, packed: bytes) -> "Rule":
        predicate, first, second, _, *rest = struct.unpack(f"<{len(packed) // 4}f", packed)
        return cls(int(predicate), (int(first), int(second)), tuple(zip(rest[::2], rest[1::2], strict=True)))

    def __str__(self) -> str:
        return (
            f"{self.predicate} -> {self.successors[0]} {self.successors[1]} if {' '.join(map(_word, self.condition))}"
        )

    @classmethod
    def parse(cls, text: str) -> "Rule":
        """Read what `str` gives, such as `0 -> 3 6 if xpos 1.5 > in:9 out:18`."""
        parts = re.fullmatch(r"\s*(\d{1,4})\s*->\s*(\d{1,4})[\s,]+(\d{1,4})\s+if\b(.*)", text.lower(), re.DOTALL)
        if not parts:
            raise InputError("a rule is written like `0 -> 3 6 if xpos 1.5 >`")
        return cls(int(parts[1]), (int(parts[2]), int(parts[3])), parse_condition(parts[4]))


def _word(token: Token) -> str:
    name, value = TOKENS[int(token[0])], token[1]
    if name == "float":
        return str(np.float32(value))
    return {"bool": "true" if value else "false", "in": f"in:{value:.0f}", "out": f"out:{value:.0f}"}.get(name, name)


def _token(word: str) -> Token:
    if word in _WORDS:
        return _WORDS[word]
    if want := re.fullmatch(r"(in|out):(\d{1,4})", word):
        return CODES[want[1]], int(want[2])
    try:
        value = float(word)
    except ValueError:
        raise InputError(f"{word[:40]!r} is not a token.{suggestion(word, _WORDS)}") from None
    if not math.isfinite(value) or abs(value) > _LARGEST:
        raise InputError(f"the constant {word[:40]} is not a number between -1e30 and 1e30")
    return CODES["float"], value


def parse_condition(text: str) -> tuple[Token, ...]:
    if len(words := text.lower().split()) > MAX_TOKENS:
        raise InputError(f"a condition has {MAX_TOKENS:,} tokens at most")
    return tuple(map(_token, words))
