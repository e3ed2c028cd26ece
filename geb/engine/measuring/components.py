"""The components of evolutionary activity: each kept rule's predecessor and link bits."""

import numpy as np

from geb.engine.brains.knock_outs import text_hash
from neurogeny.compiled.kernels import inline, kernel
from neurogeny.compiled.structs import Array, Struct
from neurogeny.compiled.words import low_bits
from neurogeny.grammars.bitstring.bits import Words, label_number, leading_symbols, word_at
from neurogeny.grammars.bitstring.decoding import LINK_BITS, rule_end, segment_end


@inline
def _component(text: Words, begin: int, end: int) -> int:
    """A rule's predecessor and link bits as a number: themselves under a leading 1, or if too long, a negative hash."""
    symbols = (segment_end(text, end, begin) - begin) >> 1
    links = word_at(text, end - LINK_BITS) & low_bits(LINK_BITS)
    if symbols > 32:
        return text_hash(text, begin, 2 * symbols, links) | -1 << 63
    return label_number(leading_symbols(text, begin), symbols) << LINK_BITS | links


class _Listing(Struct):
    text: Words
    components: Array[np.int64]
    starts: Array[np.int64]


@kernel
def _list_components(listing: _Listing, bits: int) -> int:
    begin = rules = 0
    while begin < bits:
        end = rule_end(listing.text, bits, begin)
        listing.components[rules], listing.starts[rules] = _component(listing.text, begin, min(end, bits)), begin >> 6
        begin, rules = (end + 63) & ~63, rules + 1
    return rules


def components_of(text: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each rule in rule sets that are written end to end, its component and the place of its rule set."""
    components, starts = np.empty((2, len(text)), np.int64)
    rules = _list_components(
        _Listing(text=np.append(text, [0, 0]), components=components, starts=starts), 64 * len(text)
    )
    return components[:rules], np.repeat(np.arange(len(lengths)), lengths)[starts[:rules]]
