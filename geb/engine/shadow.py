"""The neutral shadow (Channon 2001): a bag of genotypes that copies the real births and deaths, with no selection."""

import numpy as np

from geb.engine.state import BIRTH
from neurogeny.compiled.draws import below, draw
from neurogeny.compiled.kernels import inline
from neurogeny.compiled.structs import Array, Constant, Struct
from neurogeny.grammars.bitstring.breeding import Pool, breed_into, prefetch_row


class Shadow(Struct):
    enabled: Constant
    seed: Constant
    pool: Pool
    rows: Array[np.int32]
    """The pool's rows: the first `count` are in the bag, and the rest are free."""
    count: int
    longest: int
    mirrored: int
    """Events of this step that it has copied."""


@inline
def _parents_places(count: int, parents: int, key: int) -> tuple[int, int]:
    bits = draw(key, -1)
    first, second = below(bits, count), below(bits << 32, count - 1)
    return first, min(second + (second >= first), count - 1) if parents == 2 else first


@inline
def _dead_place(count: int, key: int) -> int:
    return below(draw(key, -2), count)


@inline
def prefetch_parents(shadow: Shadow, count: int, kind: int, parents: int, key: int) -> int:
    """For an event that will find the bag with this count. Gives the count after it."""
    if count > 0:
        first, second = _parents_places(count, parents, key)
        prefetch_row(shadow.pool, shadow.rows[first])
        prefetch_row(shadow.pool, shadow.rows[second])
        prefetch_row(shadow.pool, shadow.rows[_dead_place(count, key)])  # The dead's will be a child's.
    return count + (kind == BIRTH) - (parents == 0)


@inline
def mirror(shadow: Shadow, kind: int, parents: int, key: int) -> None:
    """Copy one real birth or death among members chosen at random."""
    rows, count = shadow.rows, shadow.count
    if parents:
        first, second = _parents_places(count, parents, key)
        breed_into(shadow.pool, rows[count], rows[first], rows[second], key)
        shadow.longest = max(shadow.longest, shadow.pool.sizes[rows[count]])
    # The dead is swapped with the last member, or in a replacement with the child that lies just after that.
    last = count - (parents == 0)
    dead = last if kind == BIRTH else _dead_place(count, key)
    rows[dead], rows[last] = rows[last], rows[dead]
    shadow.count = last + (kind == BIRTH)
