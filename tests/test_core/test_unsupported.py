"""What `neurogeny.compiled` does not support fails to compile, and says why."""

import numba
import numpy as np
import pytest

from neurogeny.compiled import memory, vectors, words
from neurogeny.compiled.kernels import OPTIONS
from neurogeny.compiled.structs import Array, Constant, Rows, Struct

KINDS = {
    "FLOATS": vectors.vector_type(np.float32, 8),
    "INTEGERS": vectors.vector_type(np.int32, 8),
    "UNSIGNED": vectors.vector_type(np.uint32, 8),
    "FEWER": vectors.vector_type(np.int32, 4),
    "MANY": vectors.vector_type(np.int8, 128),
}


class Sample(Struct):
    limit: Constant
    span: Array[np.int32]
    rows: Rows[np.int32]


def run(statement):
    source = f"""def function(sample, n):
        span, rows, floats, integers = sample.span, sample.rows, splat(FLOATS, n), splat(INTEGERS, n)
        mask = integers > 0
        {statement}"""
    names = {**vars(memory), **vars(vectors), **vars(words), **KINDS, "Sample": Sample, "__name__": __name__}
    exec(source, names)
    sample = Sample(span=np.arange(16, dtype=np.int32), rows=np.zeros((2, 8), np.int32))
    return numba.njit(**OPTIONS)(names["function"])(sample, 2)


REFUSED = {
    "no stop and no step": [
        "span[1:2]",
        "span[0::2]",
        "span[:n]",
        "span[n : n + 1]",
        "span[n::n]",
        "span[::-1]",
        "span[slice(n)]",
        "span[slice(1, 2) if n else slice(1, None)]",
    ],
    "cannot be negative": [
        "span[-1]",
        "span[-1] = 0",
        "span[-1] += 1",
        "span[-2:]",
        "rows[-1]",
        "load(INTEGERS, span, -8)",
        "store(span, -8, integers)",
    ],
    "index must be an integer": [
        "span[n / 2]",
        "span[0.0] = 1",
        "span[n > 0]",
        "span[1:] = 0",
        "rows[1:]",
        "rows[0, 1]",
        "load(INTEGERS, span, n / 2)",
        "store(span, 0.0, integers)",
    ],
    "cannot be set to": ["span[0] = integers", "span[0] = span"],
    "cannot set": ["sample.limit = 1", "sample.limit += 1", "sample.span = span[1:]"],
    "expected a span": ["load(INTEGERS, rows, 0)", "store(sample, 0, integers)"],
    "cannot mix": [
        "floats + integers",
        "integers * 0.5",
        "integers < 0.5",
        "integers + splat(UNSIGNED, 1)",
        "integers + splat(FEWER, 1)",
        "mask & 2",
        "splat(INTEGERS, 0.5)",
        "splat(INTEGERS, floats)",
        "where(mask, integers, floats)",
        "join(integers, splat(UNSIGNED, 1))",
    ],
    "expected float lanes": [
        "integers / 2",
        "abs(integers)",
        "np.sqrt(integers)",
        "np.floor(integers)",
        "multiply_add(integers, 2, 1)",
    ],
    "expected integer lanes": [
        "floats << 1",
        "mask >> mask",
        "saturating_add(floats, 1)",
        "total(floats)",
        "least(mask)",
    ],
    "expected integer or boolean lanes": ["floats & floats", "~floats"],
    "expected float or integer lanes": ["mask + mask", "-mask", "minimum(mask, mask)", "store(span, 0, mask)"],
    "expected boolean lanes": ["where(integers, floats, 0)", "where(n > 0, floats, 0)", "bits_of(integers)"],
    "number of lanes": ["convert(FEWER, integers)", "where(mask, splat(FEWER, 1), 0)"],
    "differ in size": ["reinterpret(FEWER, integers)"],
    "only to signed": ["convert(UNSIGNED, floats)"],
    "no such lane": ["lane(integers, 8)", "lane(integers, -1)"],
    "more lanes than a word": ["bits_of(splat(MANY, 1) > 0)"],
    "too few bits": ["mask_of(MANY, n)"],
    "expected a vector_type": ["splat(np.int32, 1)"],
    "expected an integer": [
        "shift_down(n / 2, 1)",
        "count_bits(0.5)",
        "lowest_bit(0.5)",
        "funnel(n, n, 0.5)",
        "mask_of(INTEGERS, 0.5)",
        "lane(integers, 0.5)",
        "at(Sample, 0.5)",
        "prefetch(span)",
    ],
    "span of int64": ["publish(span, 1)", "published(span)"],
    "needs a length": ["at(np.int32, n)"],
    "neither a struct nor a span": ["address_of(rows)"],
    # numba's own refusals.
    "No implementation": ["len(span)", "rows[0] = span", "integers // 2", "bool(mask)", "integers[0]"],
    "Unknown attribute": ["sample.absent", "span.size"],
}


@pytest.mark.parametrize(("statement", "reason"), [(one, why) for why, many in REFUSED.items() for one in many])
def test_it_fails_to_compile(statement, reason):
    with pytest.raises(numba.TypingError, match=reason):
        run(statement)


def test_the_supported_neighbours_of_those_compile():
    tails = "span[:][1], span[1:][1], span[n:][1], span[n::][n - 1], span[n + 1 : None][0]"
    assert run(f"return {tails}, lane(floats * 0.5 + 1, 7), bits_of(mask & (n > 0))") == (1, 2, 3, 3, 3, 2.0, 255)
