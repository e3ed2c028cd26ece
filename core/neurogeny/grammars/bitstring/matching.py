"""Finding the rules whose predecessor starts a label, at 512 starting bits at once.

Shifting a vector by some bits is slow, and loading it from any byte is not. So a genotype is first written out as
planes, each with a bit for every position: one for where a rule's `11` lies, and for each symbol, four for where it
lies 0, 2, 4 and 6 bits further on. Matching a symbol at any even distance is then one load.
"""

import numpy as np

from neurogeny.compiled.kernels import inline
from neurogeny.compiled.structs import Array, Constant, Struct, aligned_zeros
from neurogeny.compiled.vectors import bits_of, load, store
from neurogeny.compiled.words import low_bits, shift_down
from neurogeny.grammars.bitstring.bits import BLOCK, BLOCK_BITS, Words, bit_at

_BLOCK_BYTES = BLOCK_BITS // 8
_FILTERED_SYMBOLS = 6


class Planes(Struct):
    starts: Words
    symbols: Array[np.uint8]
    """Eight planes, end to end. Each is numbered by its distance plus its symbol."""
    stride: Constant
    offsets: Array[np.int32]
    """By twice its place in a predecessor plus the symbol, where the plane starts that shows which rules have it."""
    found: Words
    """Two blocks: one that is never read, and the starts of the latest longest matches."""

    def __init__(self, bits: int) -> None:
        stride = _BLOCK_BYTES * (bits // BLOCK_BITS + 3 | 1)  # Odd, so that planes fall in different cache sets.
        starts, symbols = aligned_zeros(stride // 8, np.int64), aligned_zeros(8 * stride, np.uint8)
        super().__init__(starts=starts, symbols=symbols, stride=stride, found=aligned_zeros(16, np.int64))
        distances = np.arange(2, bits + 4 * _FILTERED_SYMBOLS, dtype=np.int32)
        self.offsets = distances % 8 * stride + distances // 8


@inline
def write_planes(planes: Planes, words: Words, size: int) -> None:
    """Past the genotype's end they mean nothing."""
    for word in range(0, (size + 63) >> 6, 8):
        low, high = load(BLOCK, words, word), load(BLOCK, words, word + 1) << 1
        store(planes.starts, word, low & (low >> 1 | high << 62))
        for distance in range(0, 8, 2):
            goes_on = ~(low >> distance | high << 63 - distance)
            ones = goes_on & (low >> distance + 1 | high << 62 - distance)
            store(planes.symbols, distance * planes.stride + 8 * word, goes_on ^ ones)
            store(planes.symbols, (distance + 1) * planes.stride + 8 * word, ones)


@inline
def longest_matches(planes: Planes, block: int, text: Words, label: int, most: int) -> int:
    """The most symbols, up to `most`, that a predecessor in a block has if it starts the label, or else -1.

    The rules that have so many are left in `planes.found`.
    """
    matching, symbols, longest = load(BLOCK, planes.starts, block >> 6), planes.symbols[block >> 3 :], -1
    for place in range(most + 1):
        own = 2 * place + bit_at(text, label + 2 * place + 1)
        others = matching & ~load(BLOCK, symbols, planes.offsets[own ^ 1])
        matching &= load(BLOCK, symbols, planes.offsets[own])
        # Whether any stop here is a matter of chance, so nothing branches on it.
        stops = bits_of(others != matching) != 0
        store(planes.found, 8 * stops, others ^ matching)
        longest += (place - longest) * stops
        if place >= _FILTERED_SYMBOLS and not bits_of(matching != 0):
            break
    return longest


@inline
def next_block_with(planes: Planes, size: int, block: int, text: Words, label: int, count: int) -> int:
    """From this block on, the first in which a predecessor may have a label's first symbols, or else past the end."""

    def plane(place: int) -> Array[np.uint8]:
        place = min(place, count - 1)
        return planes.symbols[planes.offsets[2 * place + bit_at(text, label + 2 * place + 1)] :]

    six = plane(0), plane(1), plane(2), plane(3), plane(4), plane(5)
    while block < size:
        matching = load(BLOCK, planes.starts, block >> 6)
        for place in range(_FILTERED_SYMBOLS):
            matching &= load(BLOCK, six[place], block >> 3)
        if bits_of(matching != 0):
            break
        block += BLOCK_BITS
    return block


@inline
def forget_starts(planes: Planes, first: int, end: int) -> None:
    """Spare later searches some of the rules that start in a range: those in its first two words."""
    word, bits = first >> 6, low_bits(end - first)
    planes.starts[word] &= ~(bits << (first & 63))
    planes.starts[word + 1] &= ~shift_down(shift_down(bits, 1), 63 - (first & 63))
