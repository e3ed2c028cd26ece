"""Counter-based randomness: a draw is a hash of what it is for, so no draw depends on the order of others.

The hash is SplitMix64 (Steele, Lea & Flood 2014). Saved runs are replayed, so none of this may change.
"""

import numpy as np

from neurogeny.compiled.kernels import inline
from neurogeny.compiled.vectors import Vector, lane_numbers, vector_type
from neurogeny.compiled.words import shift_down

_GOLDEN = 0x9E3779B97F4A7C15 - 2**64
_FIRST = 0xBF58476D1CE4E5B9 - 2**64
_SECOND = 0x94D049BB133111EB - 2**64
_LANES = vector_type(np.uint64, 4)


@inline
def draw(key: int, counter: int) -> int:
    """64 random bits: number `counter` of the stream `key`. They can be the key of a further stream."""
    word = key + (counter + 1) * _GOLDEN
    word = (word ^ shift_down(word, 30)) * _FIRST
    word = (word ^ shift_down(word, 27)) * _SECOND
    return word ^ shift_down(word, 31)


@inline
def four_draws(key: int, first: int) -> Vector:
    """Those of a stream from number `first` on, at once."""
    words = (lane_numbers(_LANES) + 1) * _GOLDEN + (key + first * _GOLDEN)
    words = (words ^ words >> 30) * _FIRST
    words = (words ^ words >> 27) * _SECOND
    return words ^ words >> 31


@inline
def below(bits: int, limit: int) -> int:
    """A number from 0 to `limit - 1`, from a draw's high 32 bits."""
    return shift_down(shift_down(bits, 32) * limit, 32)


@inline
def uniform(bits: int) -> float:
    """A number in [0, 1), from a draw's high 53 bits."""
    return shift_down(bits, 11) * 2.0**-53
