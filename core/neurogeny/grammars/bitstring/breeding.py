"""Crossover and mutation, over a pool of packed genotypes."""

import functools
from collections.abc import Sequence

import numpy as np

from neurogeny.compiled.draws import below, draw
from neurogeny.compiled.kernels import inline
from neurogeny.compiled.memory import address_of, prefetch
from neurogeny.compiled.structs import Array, Constant, Rows, Struct, aligned_zeros
from neurogeny.compiled.vectors import load, splat, store
from neurogeny.compiled.words import low_bits
from neurogeny.grammars.bitstring.bits import BLOCK, PADDING, block_at, pack, unpack, word_at, words_for


class Pool(Struct):
    """Genotypes, one to a row. The bits after a genotype's end are zero to the end of its last word."""

    words: Rows[np.int64]
    sizes: Array[np.int32]
    capacity: Constant
    """The longest genotype that a row can hold."""
    offset: Constant
    """How far the second parent's cut lies from the first's."""
    flips: Constant
    keeps_length: Constant
    """Both parents are cut at one place, which both have. The child is then as long as one of them."""

    def __init__(self, rows: int, bits: int, offset: int = 1, flips: int = 1) -> None:
        super().__init__(
            words=np.zeros((rows, 0), np.int64), sizes=np.zeros(rows, np.int32), offset=offset, flips=flips
        )
        self.keeps_length = int(offset == 0)
        self.reserve(bits)

    def reserve(self, bits: int) -> None:
        """Make every row hold this many bits, with some to spare."""
        if bits > self.capacity:
            old, width = self.words, row_width(bits)
            self.words = aligned_zeros((len(old), width), np.int64)
            self.words[:, : old.shape[1]] = old
            self.capacity = 64 * (width - PADDING) - 1

    def write(self, genotypes: Sequence[str]) -> None:
        """Fill the first rows."""
        self.reserve(max(map(len, genotypes), default=0))
        packed = functools.lru_cache(1024)(pack)
        for row, genotype in enumerate(genotypes):
            words = packed(genotype)
            self.words[row, : len(words)], self.sizes[row] = words, len(genotype)

    def write_row(self, row: int, genotype: str) -> None:
        """It has room."""
        words = pack(genotype)
        self.words[row, : len(words)], self.sizes[row] = words, len(genotype)

    def fill(self, words: np.ndarray, sizes: np.ndarray) -> None:
        """Fill the first rows with packed genotypes."""
        longest = int(sizes.max(initial=0))
        self.reserve(longest)
        used = min(longest // 64 + 1, words.shape[1])
        self.words[: len(sizes), :used], self.sizes[: len(sizes)] = words[:, :used], sizes

    def packed(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """These rows' words, with nothing after each genotype's end, and their sizes."""
        sizes = self.sizes[rows]
        words = self.words[rows, : sizes.max(initial=0) // 64 + 1]
        words[np.arange(words.shape[1]) > sizes[:, None] // 64] = 0
        return words, sizes

    def read(self, row: int) -> str:
        return unpack(self.words[row], self.sizes[row])


def row_width(bits: int) -> int:
    """Words in a row that holds this many bits, and some more: a whole number of cache lines."""
    return -(-words_for(bits + bits // 8) // 8) * 8


@inline
def prefetch_row(pool: Pool, row: int) -> None:
    """The processor fetches the rest of a long one by itself."""
    prefetch(address_of(pool.sizes[row:]))
    for line in range(min(pool.capacity >> 9, 8) + 2):
        prefetch(address_of(pool.words[row]) + 64 * line)


@inline
def choose_cut(pool: Pool, mother_bits: int, father_bits: int, key: int) -> tuple[bool, int, int]:
    """Whether the father's part comes first; where that part ends; and where the other parent's begins."""
    drawn = draw(key, 0)
    first, second = (father_bits, mother_bits) if drawn & 1 else (mother_bits, father_bits)
    if pool.keeps_length:
        cut = resume = below(drawn, min(first, second) + 1)
    else:
        cut = below(drawn, first + 1)
        resume = max(0, min(cut + (pool.offset if drawn & 2 else -pool.offset), second - 1))
    return drawn & 1 != 0, cut, resume


@inline
def choose_flip(key: int, flip: int, bits: int) -> int:
    return below(draw(key, 1 + flip), bits)


@inline
def breed_into(pool: Pool, child: int, mother: int, father: int, key: int) -> None:
    """Fill a row, which is neither parent's, with their child. It is at most `pool.offset` bits longer than they."""
    swapped, cut, resume = choose_cut(pool, pool.sizes[mother], pool.sizes[father], key)
    first, second = (father, mother) if swapped else (mother, father)
    size = cut + pool.sizes[second] - resume
    words, head, tail = pool.words[child], pool.words[first], pool.words[second]

    seam, last = cut >> 6, size >> 6
    for word in range(0, seam, 8):
        store(words, word, load(BLOCK, head, word))
    words[seam] = (head[seam] & low_bits(cut & 63)) | (word_at(tail, resume) << (cut & 63))
    for word in range(seam + 1, last + 1, 8):
        store(words, word, block_at(tail, 64 * word + resume - cut))
    words[last] &= low_bits(size & 63)
    store(words, last + 1, splat(BLOCK, 0))

    for flip in range(pool.flips):
        position = choose_flip(key, flip, size)
        words[position >> 6] ^= 1 << (position & 63)
    pool.sizes[child] = size
