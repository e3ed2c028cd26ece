"""The hash table from a genotype's kept rules to their entry.

The key is the text that `write_rules` gives, so genotypes that differ only in bits that no kept rule uses find the same
entry. A new entry holds only that text. `growth` develops it when it is first needed.
"""

import numpy as np

from geb.engine.brains.structs import CacheEntry
from geb.engine.state import BrainCache
from neurogeny.compiled.draws import draw
from neurogeny.compiled.kernels import inline, kernel, routine
from neurogeny.compiled.memory import address_of, at, room, take
from neurogeny.compiled.words import low_bits
from neurogeny.errors import InputError
from neurogeny.grammars.bitstring.bits import Words
from neurogeny.grammars.bitstring.decoding import keep_listed, keep_reachable, write_rules


@inline
def hash_words(words: Words, count: int) -> int:
    mixed = count
    for word in range(count):
        mixed = (mixed ^ mixed >> 29) * 0x2545F4914F6CDD1D + words[word]
    return draw(mixed, 0)


@kernel
def bytes_left(cache: BrainCache) -> int:
    return room(cache.allocator)


@inline
def has_room(cache: BrainCache, size: int) -> bool:
    """Whether this many bytes can be taken, and still leave enough for an entry."""
    return (room(cache.allocator) >= size + cache.reserve) & (cache.vacancies > 0)


@routine
def find_entry(cache: BrainCache, genotype: Words, size: int) -> int:
    """The address of a genotype's entry. The cache has room."""
    if cache.growth.listed_rules:
        keep_listed(cache.decoder, genotype, size)
    else:
        keep_reachable(cache.decoder, genotype, size)
    words = write_rules(cache.decoder, genotype, cache.text, cache.text_room)
    if words > cache.text_room:
        raise InputError("a genotype's kept rules overlap so much that they are over eight times its length")
    code = hash_words(cache.text, words)
    # A slot holds an entry's offset in its low 40 bits. The hash's high bits are above, so a miss reads no entry.
    slot, tag = code & cache.table_mask, code & ~low_bits(40)
    while cache.table[slot]:
        listed = cache.table[slot]
        if listed & ~low_bits(40) == tag:
            known = at(CacheEntry, cache.allocator.end - (listed & low_bits(40)))
            differences = known.words ^ words
            for word in range(min(words, known.words)):
                differences |= known.text[word] ^ cache.text[word]
            if not differences:
                return address_of(known)
        slot = (slot + 1) & cache.table_mask

    cache.vacancies -= 1
    entry = take(cache.allocator, CacheEntry, 1)
    entry.hash, entry.words, entry.count = code, words, cache.decoder.count
    entry.first_stage = entry.prepared = entry.number = 0
    entry.text = take(cache.allocator, np.int64, words)
    for word in range(words):
        entry.text[word] = cache.text[word]
    cache.table[slot] = tag | cache.allocator.end - address_of(entry)
    return address_of(entry)
