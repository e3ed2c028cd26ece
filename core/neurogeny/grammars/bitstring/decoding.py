"""Finding the rules of a genotype that development can reach, without listing all of its rules.

A rule is `11`, three segments and six link bits. A segment writes each symbol `s` of a label as `0s` and ends with `1`.
Rules may overlap, so the genotype 111011001011100000 holds two:

    start  predecessor  replacement  new node  links
    11     1            011          001       011100     any -> 1, 0    (from bit 0)
    11     011          001          011       100000     1 -> 0, 1      (from bit 1)

For each label that development can make, the rule with the longest predecessor that starts that label is kept:

1. The axiom's labels are `01`, `000` and `001`. None starts with `1`, so the first rule is kept.
2. That rule makes the labels `1` and `0`. For `1`, the second rule is the longer match, and is kept too.
3. The second rule makes no label that has not been seen, so the search ends.

`keep_reachable` is this loop, and `_keep_best` is the search for one label, which `matching` makes quick.
Labels are never copied out: each is a position and a size in the genotype, so it can be of any length.
"""

import numpy as np

from neurogeny.compiled.kernels import inline, routine
from neurogeny.compiled.structs import Array, Constant, Struct
from neurogeny.compiled.vectors import (
    bits_of,
    least,
    load,
    splat,
    store_whole,
    vector_type,
    where,
)
from neurogeny.compiled.words import count_bits, low_bits, lowest_bit, shift_down
from neurogeny.grammars.bitstring.bits import (
    BLOCK,
    BLOCK_BITS,
    Words,
    pack,
    word_at,
)
from neurogeny.grammars.bitstring.matching import Planes, forget_starts, longest_matches, next_block_with, write_planes

LINK_BITS = 6
AXIOM_LABELS = ("01", "000", "001")
AXIOM_TEXT = "".join("".join(f"0{symbol}" for symbol in label) + "1" for label in AXIOM_LABELS)
"""The axiom's labels as three segments."""

_SHORT_BITS = 11
_SHORTEST_RULE = 3 + LINK_BITS
_NO_POSITION = 2**32 - 1
_ALL_ONES = 2**32 - 1
_STOP_BITS = 0x5555555555555555
"""Every second bit: where a 1 ends a segment."""
_POSITIONS = vector_type(np.uint32, 16)


class Decoder(Struct):
    """The kept rules of the latest genotype, each as the positions where it begins (after its `11`) and ends."""

    overlapping: Constant
    axiom: Words
    planes: Planes
    genotypes: int
    """How many it has read."""
    searched: Array[np.int64]
    """By a short label's bits, the latest of those in which it was searched for."""
    count: int
    begins: Array[np.int32]
    ends: Array[np.int32]
    waiting: Array[np.int32]
    """Where those rules begin whose own labels have not been looked up yet."""
    order: Array[np.int32]
    """The kept rules in genotype order."""

    def __init__(self, bits: int, overlapping: bool) -> None:
        """With room for genotypes of up to `bits`."""
        lists = {name: np.zeros(bits + 32, np.int32) for name in ("begins", "ends", "waiting", "order")}
        super().__init__(overlapping=int(overlapping), axiom=pack(AXIOM_TEXT), planes=Planes(bits), **lists)
        self.searched = np.zeros(1 << _SHORT_BITS, np.int64)


@inline
def segment_end(words: Words, size: int, position: int) -> int:
    """Where the next segment starts. Past `size` if this one does not end."""
    while position < size:
        stops = word_at(words, position) & _STOP_BITS
        if stops:
            return position + lowest_bit(stops) + 1
        position += 64
    return size + 1


@inline
def rule_end(words: Words, size: int, begin: int) -> int:
    """The position after a rule's last link bit. It is past `size` if the genotype ends first."""
    word, used = word_at(words, begin), 0
    for _ in range(3):  # Nearly every rule fits in one word, where this needs no branch.
        used += lowest_bit(shift_down(word, min(used, 63)) & _STOP_BITS) + 1
    if used < 64:
        return begin + used + LINK_BITS
    return segment_end(words, size, segment_end(words, size, segment_end(words, size, begin))) + LINK_BITS


@inline
def _is_kept_or_overlaps(decoder: Decoder, begin: int, end: int) -> tuple[bool, bool]:
    """Whether a rule is kept already, and whether it shares a bit with a kept rule."""
    kept = shares = first = 0
    while first < decoder.count:
        begins, ends = load(_POSITIONS, decoder.begins, first), load(_POSITIONS, decoder.ends, first)
        kept |= bits_of(begins == begin)
        shares |= bits_of((begins < end) & (ends > begin))
        first += 16
    return kept != 0, shares != 0


@inline
def _first_allowed(decoder: Decoder, words: Words, size: int, block: int) -> tuple[int, int, bool]:
    """Of the longest matches, where the first that may be kept begins and ends (or -1), and whether it is kept."""
    starts = decoder.planes.found[8:]
    lanes = bits_of(load(BLOCK, starts, 0) != 0)
    while lanes:
        word = lowest_bit(lanes)
        bits = starts[word]
        while bits:
            begin = block + 64 * word + lowest_bit(bits) + 2
            end = rule_end(words, size, begin)
            kept, shares = _is_kept_or_overlaps(decoder, begin, end)
            if (end <= size) & (kept | (decoder.overlapping != 0) | (not shares)):
                return begin, end, kept
            bits &= bits - 1
        lanes &= lanes - 1
    return -1, -1, False


@inline
def _keep(decoder: Decoder, begin: int, end: int) -> None:
    place = decoder.count
    if not place & 15:  # The lists are read a vector at a time.
        for positions in decoder.begins, decoder.ends, decoder.waiting:
            store_whole(positions, place, splat(_POSITIONS, _NO_POSITION))
    decoder.begins[place], decoder.ends[place], decoder.waiting[place], decoder.count = begin, end, begin, place + 1
    if not decoder.overlapping:
        forget_starts(decoder.planes, max(begin - 1 - _SHORTEST_RULE, 0), end - 2)
        decoder.planes.starts[begin - 2 >> 6] |= 1 << (begin - 2 & 63)


@inline
def _keep_best(decoder: Decoder, words: Words, size: int, text: Words, label: int, symbols: int) -> None:
    """Keep the rule with the longest predecessor that starts the label; on a tie, the earliest."""
    best, best_begin, best_end, already = -1, -1, -1, True
    block = 0
    while block < size:
        most = min(symbols, size - block >> 1)
        while most > best:
            longest = longest_matches(decoder.planes, block, text, label, most)
            if longest > best:
                begin, end, kept = _first_allowed(decoder, words, size, block)
                if begin >= 0:
                    best, best_begin, best_end, already = longest, begin, end, kept
            most = longest - 1
        block += BLOCK_BITS
        if (block >= size) | (best == symbols):
            break
        if best >= 0:  # Only a rule that matches one more symbol can do better, and few blocks have one.
            block = next_block_with(decoder.planes, size, block, text, label, best + 1)
    if not already:
        _keep(decoder, best_begin, best_end)


@inline
def _take_waiting(decoder: Decoder, cursor: int) -> int:
    """The first waiting rule from `cursor` on, going round to the genotype's start if need be."""
    distance = _NO_POSITION
    for first in range(0, decoder.count, 16):
        waiting = load(_POSITIONS, decoder.waiting, first)
        distance = min(distance, least(where(waiting == _NO_POSITION, _NO_POSITION, waiting - cursor)))
    begin = (cursor + distance) & _ALL_ONES
    for first in range(0, decoder.count, 16):
        waiting = load(_POSITIONS, decoder.waiting, first)
        store_whole(decoder.waiting, first, where(waiting == begin, _NO_POSITION, waiting))
    return begin


@inline
def _is_new(decoder: Decoder, text: Words, label: int, end: int) -> bool:
    """False if it is empty, and so makes no neuron, or is short and has been searched for already."""
    if end - label > _SHORT_BITS:
        return True
    bits = word_at(text, label) & (1 << end - label) - 1
    last, decoder.searched[bits] = decoder.searched[bits], decoder.genotypes
    return (last != decoder.genotypes) & (bits != 1)


@routine
def keep_reachable(decoder: Decoder, words: Words, size: int) -> None:
    """Find the rules that development can reach from the axiom."""
    decoder.count, decoder.genotypes = 0, decoder.genotypes + 1
    write_planes(decoder.planes, words, size)
    text, position, labels = decoder.axiom, 0, len(AXIOM_LABELS)
    followed = begin = 0
    while True:
        for _ in range(labels):
            end = segment_end(text, _NO_POSITION, position)
            if _is_new(decoder, text, position, end):
                _keep_best(decoder, words, size, text, position, (end - position) >> 1)
            position = end
        if followed == decoder.count:
            break
        begin = _take_waiting(decoder, begin)
        text, position, labels = words, segment_end(words, size, begin), 2
        followed += 1

    for rule in range(decoder.count):  # Sort them, by counting the rules that begin earlier.
        earlier = 0
        for first in range(0, decoder.count, 16):
            earlier += count_bits(bits_of(load(_POSITIONS, decoder.begins, first) < decoder.begins[rule]))
        decoder.order[earlier] = rule


@routine
def keep_listed(decoder: Decoder, words: Words, size: int) -> None:
    """Keep every rule of a text such as `write_rules` gives, in place of a genotype."""
    decoder.count = begin = 0
    while rule_end(words, size, begin) <= size:
        rule = decoder.count
        decoder.begins[rule], decoder.ends[rule], decoder.order[rule] = begin, rule_end(words, size, begin), rule
        begin, decoder.count = (decoder.ends[rule] + 63) & ~63, rule + 1


@inline
def write_rules(decoder: Decoder, words: Words, text: Words, room: int) -> int:
    """Write the kept rules in genotype order, each from the start of a word, as far as `room` words allow.

    Returns the words that they need. Two genotypes develop alike if these texts are equal.
    """
    used = 0
    for place in range(decoder.count):
        rule = decoder.order[place]
        position, end = decoder.begins[rule], decoder.ends[rule]
        while position < end:
            if used < room:
                text[used] = word_at(words, position) & low_bits(end - position)
            used, position = used + 1, position + 64
    return used
