"""Landmarks: a few rule sets that stand for all the rest when interactions are counted.

Species are found only afterwards, from the snapshots. So between two snapshots each organism counts as the landmark
that is most like it, and analysis later gives each landmark's counts to its species.
"""

import numpy as np

from geb.engine.brains.structs import CacheEntry
from geb.engine.specs import Census
from geb.engine.state import LANDMARKS, BrainCache, GrowthSettings
from neurogeny.compiled.kernels import inline, kernel, routine
from neurogeny.compiled.memory import at
from neurogeny.compiled.structs import Array, Rows, Struct
from neurogeny.compiled.words import count_bits
from neurogeny.grammars.bitstring.bits import Words

SIGNATURE_WORDS = 4


@inline
def sign(text: Words, words: int, signature: Words) -> None:
    """A sketch of a rule set, in which like sets differ in few bits: one bit for each word of its rules."""
    for word in range(SIGNATURE_WORDS):
        signature[word] = 0
    for word in range(words):
        bit = text[word] * 0x2545F4914F6CDD1D >> 56 & 255
        signature[bit >> 6] |= 1 << (bit & 63)


@routine
def _find_landmark(cache: BrainCache, entry: CacheEntry) -> None:
    growth, signature = cache.growth, cache.text
    sign(entry.text, entry.words, signature)
    nearest = 2**31 - 1
    for landmark in range(growth.landmark_count):
        distance = 0
        for word in range(SIGNATURE_WORDS):
            distance += count_bits(growth.landmarks[word][landmark] ^ signature[word])
        nearest = min(nearest, distance << 8 | landmark)
    entry.landmark, entry.landmark_epoch = nearest & 255, growth.landmark_epoch


@inline
def landmark_of(cache: BrainCache, address: int) -> int:
    """The landmark rule set that is most like the entry at this address; on a tie, the first."""
    entry = at(CacheEntry, address)
    if entry.landmark_epoch != cache.growth.landmark_epoch:
        _find_landmark(cache, entry)
    return entry.landmark


class _Candidates(Struct):
    """A census's rule sets, with working space."""

    count: int
    carriers: Array[np.int64]
    lengths: Array[np.int32]
    text: Words
    signatures: Rows[np.int64]
    distances: Array[np.int64]
    """From the nearest landmark so far."""
    chosen: Array[np.int64]


@kernel
def _choose(growth: GrowthSettings, sets: _Candidates) -> None:
    growth.landmark_count = start = 0
    growth.landmark_epoch += 1
    for index in range(sets.count):
        sign(sets.text[start:], sets.lengths[index], sets.signatures[index])
        sets.distances[index], start = 64 * SIGNATURE_WORDS, start + sets.lengths[index]
    while growth.landmark_count < LANDMARKS:
        chosen, most = 0, 0
        for index in range(sets.count):
            merit = sets.carriers[index] * sets.distances[index] ** 2
            if merit > most:
                chosen, most = index, merit
        if not most:
            break
        for word in range(SIGNATURE_WORDS):
            growth.landmarks[word][growth.landmark_count] = sets.signatures[chosen][word]
        sets.chosen[growth.landmark_count] = chosen
        growth.landmark_count += 1
        for index in range(sets.count):
            distance = 0
            for word in range(SIGNATURE_WORDS):
                distance += count_bits(sets.signatures[index][word] ^ sets.signatures[chosen][word])
            sets.distances[index] = min(sets.distances[index], distance)


def choose_landmarks(growth: GrowthSettings, census: Census) -> np.ndarray:
    """Take rule sets that are common and unlike those already taken, so that a rare species gets a landmark too."""
    count = len(census.counts)
    sets = _Candidates(count=count, carriers=census.counts, lengths=census.lengths, text=census.text)
    sets.signatures, sets.distances = np.empty((count, SIGNATURE_WORDS), np.int64), np.empty(count, np.int64)
    sets.chosen = np.zeros(LANDMARKS, np.int64)
    _choose(growth, sets)
    return sets.chosen[: growth.landmark_count]
