"""Strings of bits packed in 64-bit words, first bit lowest."""

import numpy as np

from neurogeny.compiled.kernels import inline
from neurogeny.compiled.structs import Array
from neurogeny.compiled.vectors import Vector, load, vector_type
from neurogeny.compiled.words import funnel, low_bits

Words = Array[np.int64]

BLOCK = vector_type(np.uint64, 8)
BLOCK_BITS = 512
PADDING = 10
"""Words that must follow a string, since it is read and written in whole blocks."""


def words_for(bits: int) -> int:
    """The room that a string of this many bits needs."""
    return bits // 64 + 1 + PADDING


def is_bits(text: str) -> bool:
    return not text.encode(errors="replace").translate(None, b"01")


def pack(text: str) -> np.ndarray:
    """The words of a string of 0s and 1s, with their padding."""
    if not is_bits(text):
        raise ValueError("a genotype or label holds only 0s and 1s")
    return np.frombuffer(int(text[::-1] or "0", 2).to_bytes(8 * words_for(len(text)), "little"), np.int64).copy()


def unpack(words: np.ndarray, size: int) -> str:
    return (np.unpackbits(words.view(np.uint8), count=size, bitorder="little") + ord("0")).tobytes().decode()


@inline
def bit_at(words: Words, position: int) -> int:
    return (words[position >> 6] >> (position & 63)) & 1


@inline
def word_at(words: Words, position: int) -> int:
    """The 64 bits that start at any position."""
    return funnel(words[position >> 6], words[(position >> 6) + 1], position)


@inline
def block_at(words: Words, position: int) -> Vector:
    """The 512 bits that start at any position."""
    word, shift = position >> 6, position & 63
    return (load(BLOCK, words, word) >> shift) | ((load(BLOCK, words, word + 1) << 1) << (63 - shift))


@inline
def same_bits(first: Words, first_at: int, second: Words, second_at: int, count: int) -> bool:
    while count > 64:
        if word_at(first, first_at) != word_at(second, second_at):
            return False
        first_at, second_at, count = first_at + 64, second_at + 64, count - 64
    return (word_at(first, first_at) ^ word_at(second, second_at)) & low_bits(count) == 0


@inline
def label_number(symbols: int, count: int) -> int:
    """A number that only this label has: its `count` symbols, first one lowest, under a leading 1."""
    return 1 << count | symbols & low_bits(count)


@inline
def leading_symbols(words: Words, position: int) -> int:
    """The first 32 symbols of the segment at a position, first symbol lowest. Those past its end mean nothing."""
    symbols = word_at(words, position) >> 1 & 0x5555555555555555
    symbols = (symbols | symbols >> 1) & 0x3333333333333333
    symbols = (symbols | symbols >> 2) & 0x0F0F0F0F0F0F0F0F
    symbols = (symbols | symbols >> 4) & 0x00FF00FF00FF00FF
    symbols = (symbols | symbols >> 8) & 0x0000FFFF0000FFFF
    return (symbols | symbols >> 16) & 0xFFFFFFFF
