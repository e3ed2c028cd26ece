"""Sorting genotypes into distinct rule sets."""

import numpy as np

from geb.engine import allocation
from geb.engine.brains.cache import find_entry, has_room
from geb.engine.brains.structs import CacheEntry
from geb.engine.specs import Census
from geb.engine.state import BrainCache, GrowthSettings
from geb.scenario import GebScenario
from neurogeny.compiled.kernels import kernel
from neurogeny.compiled.memory import at
from neurogeny.compiled.structs import Array, Struct
from neurogeny.grammars.bitstring.breeding import Pool

_BYTES_PER_ENTRY = 256


class _Sorting(Struct):
    """Genotypes, and the distinct rule sets among them in order of first appearance."""

    size: int
    rows: Array[np.int64]
    """Of the pool."""
    members: Array[np.int32]
    """Each genotype's rule set."""
    sets: int
    entries: Array[np.int64]
    lengths: Array[np.int32]
    """In words."""
    text: Array[np.int64]


@kernel
def _sort(cache: BrainCache, pool: Pool, sorting: _Sorting) -> bool:
    """The cache is empty, and serves as a set. False if the rule sets do not fit in it."""
    sorting.sets = 0
    for index in range(sorting.size):
        if not has_room(cache, 0):
            return False
        address = find_entry(cache, pool.words[sorting.rows[index]], pool.sizes[sorting.rows[index]])
        entry = at(CacheEntry, address)
        if not entry.number:
            sorting.entries[sorting.sets], sorting.lengths[sorting.sets] = address, entry.words
            sorting.sets += 1
            entry.number = sorting.sets
        sorting.members[index] = entry.number - 1
    return True


@kernel
def _join_texts(sorting: _Sorting) -> None:
    written = 0
    for index in range(sorting.sets):
        entry = at(CacheEntry, sorting.entries[index])
        for word in range(entry.words):
            sorting.text[written + word] = entry.text[word]
        written += entry.words


class CensusTaker:
    """It has a cache of its own, so that the world's is left as it is."""

    def __init__(self, scenario: GebScenario, growth: GrowthSettings) -> None:
        self._scenario, self._growth = scenario, growth
        self._bits, self._bytes = 0, 2**16 + _BYTES_PER_ENTRY * scenario.world.length**2
        self._cache: BrainCache | None = None

    def take(self, pool: Pool, rows: np.ndarray) -> tuple[Census, np.ndarray]:
        """The census of these rows of a pool, and which of its rule sets each has."""
        size = len(rows)
        sorting = _Sorting(size=size, rows=rows.astype(np.int64), entries=np.empty(size, np.int64))
        sorting.members, sorting.lengths = np.empty(size, np.int32), np.empty(size, np.int32)
        while not _sort(self._empty_cache(pool.capacity), pool, sorting):
            self._cache, self._bytes = None, 2 * self._bytes
        lengths = sorting.lengths[: sorting.sets]
        sorting.text = np.empty(lengths.sum(), np.int64)
        _join_texts(sorting)
        return Census(np.bincount(sorting.members), lengths, sorting.text), sorting.members

    def _empty_cache(self, bits: int) -> BrainCache:
        if self._cache is None or self._bits < bits:
            self._bits = bits
            self._cache = allocation.make_cache(self._scenario, self._growth, bits, self._bytes, _BYTES_PER_ENTRY)
        allocation.empty_cache(self._cache)
        return self._cache
