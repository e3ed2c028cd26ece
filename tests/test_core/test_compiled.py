import numba
import numpy as np
import pytest

from neurogeny.compiled import vectors
from neurogeny.compiled.draws import draw
from neurogeny.compiled.kernels import kernel
from neurogeny.compiled.structs import Array, Constant, Rows, Struct, tuple_of

POINT = np.dtype([("x", np.int32), ("weight", np.float32)], align=True)
FLOATS = vectors.vector_type(np.float32, 16)
INTEGERS = vectors.vector_type(np.int32, 16)


class Inner(Struct):
    scale: float


class Lists(Struct):
    shorts: Array[np.int16]
    results: Array[np.int32]


class Sample(Struct):
    count: Constant
    total: int
    inner: Inner
    points: Array[POINT]
    table: Rows[np.float32]


@kernel
def weigh(sample):
    for index in range(sample.count):
        point = sample.points[index]
        sample.total += point.x
        point.weight = sample.table[1][2:][index] * sample.inner.scale


@kernel
def use_vectors(sample):
    row = vectors.load(FLOATS, sample.table[0], 0)
    row += 1
    vectors.store(sample.table[1], 0, vectors.where(row > 4, vectors.minimum(np.sqrt(row), 3.5), -abs(2 * row)))
    return vectors.total(vectors.convert(INTEGERS, row) << 1), vectors.bits_of(row <= 3)


@kernel
def first_draw(key):
    return draw(key, 0)


@pytest.fixture
def sample():
    points = np.array([(3, 0), (4, 0)], POINT)
    return Sample(count=2, inner=Inner(scale=0.5), points=points, table=np.arange(32, dtype=np.float32).reshape(2, 16))


def test_compiled_code_reads_and_writes_a_struct(sample):
    weigh(sample)
    assert sample.total == 7
    assert sample.points["weight"].tolist() == [9, 9.5]


def test_a_struct_refuses_an_array_of_the_wrong_type(sample):
    with pytest.raises(TypeError, match="table"):
        sample.table = np.zeros((2, 16))


def test_vectors_match_numpy(sample):
    row = sample.table[0] + 1
    assert use_vectors(sample) == (2 * row.sum(), 0b111)
    assert (sample.table[1] == np.where(row > 4, np.minimum(np.sqrt(row), 3.5), -2 * row)).all()


@pytest.mark.parametrize("has_avx512", [False, True])
def test_masks_pairs_and_halves_match_numpy(monkeypatch, has_avx512):
    monkeypatch.setattr(vectors, "HAS_AVX512", has_avx512)
    shorts = vectors.vector_type(np.int16, 32)

    @numba.njit
    def mixed(lists, bits):
        pairs = vectors.where(vectors.mask_of(shorts, bits), vectors.load(shorts, lists.shorts, 0), 0)
        products = vectors.pair_products(pairs, vectors.load(shorts, lists.shorts, 32))
        low, high = vectors.halves(vectors.where(vectors.mask_of(INTEGERS, bits >> 3), products, 7))
        vectors.store_whole(lists.results, 0, vectors.join(high, low))

    rng, bits = np.random.default_rng(1), 0xD1B54A33
    lists = Lists(shorts=rng.integers(-32_000, 32_000, 64, np.int16), results=np.zeros(16, np.int32))
    mixed(lists, bits)
    chosen = bits >> np.arange(32) & 1
    products = (chosen * lists.shorts[:32] * lists.shorts[32:]).reshape(16, 2).sum(axis=1)
    assert lists.results.tolist() == np.roll(np.where(chosen[3:19], products, 7), 8).tolist()
    assert "store volatile" in mixed.inspect_llvm(mixed.signatures[0])


def test_draws_are_splitmix64():
    assert first_draw(0) % 2**64 == 0xE220A8397B1DCDAF


def test_a_tuple_of_structs_is_passed_without_typing_each(monkeypatch):
    pair = tuple_of(Inner, 2)([Inner(scale=2), Inner(scale=3)])
    product = numba.njit(lambda both: both[0].scale * both[1].scale)
    assert product(pair) == 6
    monkeypatch.setattr(product, "typeof_pyval", None)
    assert product(pair) == 6
    with pytest.raises(TypeError):
        product(tuple(pair))
